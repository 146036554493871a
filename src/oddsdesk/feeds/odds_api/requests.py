"""The requests that the desk makes, and the most that each can cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode


@dataclass(frozen=True)
class OddsApiRequest:
    path: str
    sport: str | None = None
    market_types: Sequence[str] = ()
    regions: Sequence[str] = ()
    event_key: str | None = None
    days_from: int | None = None

    @property
    def credits(self) -> int:
        return 2 if self.days_from else len(self.market_types) * len(self.regions)

    @property
    def query(self) -> dict[str, str]:
        if self.days_from:
            return {"daysFrom": str(self.days_from)}
        if not self.market_types:
            return {}
        # Decimal prices come cut to two places, so American ones are the exact ones for US books.
        exact = "american" if all(region.startswith("us") for region in self.regions) else "decimal"
        return {
            "regions": ",".join(self.regions),
            "markets": ",".join(self.market_types),
            "oddsFormat": exact,
        }

    def __str__(self) -> str:
        return f"{self.path}?{urlencode(self.query, safe=',')}".removesuffix("?")


def sports() -> OddsApiRequest:
    return OddsApiRequest("/v4/sports")


def events(sport: str) -> OddsApiRequest:
    return OddsApiRequest(f"{_sport_path(sport)}/events", sport)


def scores(sport: str) -> OddsApiRequest:
    return OddsApiRequest(f"{_sport_path(sport)}/scores", sport, days_from=3)


def odds(
    sport: str, market_types: Sequence[str], regions: Sequence[str], event_key: str | None = None
) -> OddsApiRequest:
    event = f"/events/{quote(event_key, safe='')}" if event_key else ""
    return OddsApiRequest(
        f"{_sport_path(sport)}{event}/odds", sport, market_types, regions, event_key
    )


def _sport_path(sport: str) -> str:
    return f"/v4/sports/{quote(sport, safe='')}"
