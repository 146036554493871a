"""Checks the names, rates and zone of a profile, and refuses a bad one with alternatives."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from zoneinfo import available_timezones

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.sources import listed_sources, source_key, source_of

MAX_COMMISSION_PCT = 20
_LOOKS_LIKE_A_FRACTION = 0.1
_ALTERNATIVES_SHOWN = 8
_COMMON_ZONES = (
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "Europe/London",
    "Europe/Berlin",
    "Australia/Sydney",
    "UTC",
)


def checked_sources(
    argument: str, names: Iterable[str], held: Collection[str], groups: Collection[str]
) -> tuple[str, ...]:
    """Return the key of each name. A source must be one that the desk knows or has prices from."""
    keys = {source_key(name): name for name in names}
    sites = {source_of(key).site for key in held}
    for key, name in keys.items():
        if not (key in groups or source_of(key).is_known or source_of(key).site in sites):
            raise Refusal(
                "invalid_argument",
                f"{argument} names {name!r}, and no such source is known or has prices. Name "
                "sources from list_sources. The profile is unchanged.",
                alternatives=_nearest(key, [*sorted(held), *groups], listed_sources()),
            )
    return tuple(keys)


def checked_commissions(rates: Mapping[str, float], held: Collection[str]) -> dict[str, float]:
    """Return the rates by source key. Each must be an exchange's, and a believable percentage."""
    checked = {}
    for name, rate in rates.items():
        key = source_key(name)
        if source_of(key).kind != "exchange":
            raise Refusal(
                "invalid_argument",
                f"commissions names {name!r}, which is not a known exchange. A sportsbook charges "
                "no commission, and a prediction venue's fee is read from the venue. The profile "
                "is unchanged.",
                alternatives=_nearest(key, _exchanges(held), _exchanges(listed_sources())),
            )
        if not (rate == 0 or _LOOKS_LIKE_A_FRACTION < rate <= MAX_COMMISSION_PCT):
            meant = [rate * 100] if 0 < rate <= _LOOKS_LIKE_A_FRACTION else [0, 2, 5]
            raise Refusal(
                "invalid_argument",
                f"{rate:g} is not a believable commission. Give a percentage of net winnings, so 2 "
                f"for 2%. It is 0, or above {_LOOKS_LIKE_A_FRACTION} and at most "
                f"{MAX_COMMISSION_PCT}. The profile is unchanged.",
                alternatives=[{"commissions": f"{key}={each:g}"} for each in meant],
            )
        checked[key] = rate
    return checked


def checked_timezone(typed: str) -> str:
    """Return the zone's proper name. `EST` is refused, because it ignores daylight saving."""
    zones = {name.lower(): name for name in available_timezones() if "/" in name} | {"utc": "UTC"}
    wanted = typed.lower().replace(" ", "_")
    if wanted in zones:
        return zones[wanted]
    cities = {lowered.rpartition("/")[2]: name for lowered, name in sorted(zones.items())}
    nearest = get_close_matches(wanted.rpartition("/")[2], cities, cutoff=0.88)
    raise Refusal(
        "invalid_argument",
        f"{typed!r} is not a time zone. Name a region and a city. The profile is unchanged.",
        alternatives=[{"timezone": name} for name in [*map(cities.get, nearest)] or _COMMON_ZONES],
    )


def _exchanges(keys: Iterable[str]) -> list[str]:
    return [key for key in keys if source_of(key).kind == "exchange"]


def _nearest(key: str, usual: list[str], listed: list[str]) -> list[dict[str, str]]:
    """Offer the most similar names, then the usual ones."""
    similar = get_close_matches(key, {*usual, *listed})
    names = list(dict.fromkeys([*similar, *(usual or listed)]))
    return [{"source": name} for name in names[:_ALTERNATIVES_SHOWN]]
