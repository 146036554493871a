"""A bettor's standing preferences. Each namespace has one profile."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo

from oddsdesk.model.responses import OddsFormat
from oddsdesk.model.sources import source_of


@dataclass(frozen=True)
class Profile:
    """Holds what a bettor would otherwise repeat in every call. An empty field is not set."""

    my_sources: tuple[str, ...] = ()
    reference: tuple[str, ...] = ()
    commissions: Mapping[str, float] = field(default_factory=dict)
    """Each exchange's commission, in percent of net winnings."""
    odds_format: OddsFormat | None = None
    timezone: str | None = None
    stake: float | None = None

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else UTC


def commission_pct(source: str, commissions: Mapping[str, float]) -> float | None:
    """Return an exchange's commission, or None if it is unknown.

    A rate for `betfair_ex` covers `betfair_ex_uk`, unless that site has a rate of its own.
    """
    exchange = source_of(source)
    if exchange.kind != "exchange":
        return None
    by_site = {source_of(name).site: rate for name, rate in commissions.items()}
    return by_site.get(exchange.site, by_site.get(exchange.brand))
