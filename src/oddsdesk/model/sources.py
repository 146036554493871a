"""Who makes prices, and the feeds through which they arrive."""

from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from oddsdesk.model.names import as_key
from oddsdesk.model.tables import shipped_table

Kind = Literal["book", "exchange", "venue", "aggregate", "indicative"]

ODDS_API = "the-odds-api"
FOOTBALL_DATA = "football-data"
OWN_CSV = "csv"
Venue = Literal["kalshi", "polymarket"]
VENUES: tuple[Venue, ...] = get_args(Venue)


class Rights(NamedTuple):
    redistributable: bool
    terms: str


RIGHTS = {
    ODDS_API: Rights(False, "Keep, show and derive from it; do not pass it on as a data product."),
    FOOTBALL_DATA: Rights(False, "For private individuals only."),
    OWN_CSV: Rights(True, "Your own data."),
    "kalshi": Rights(True, "Public market data. Check Kalshi's terms before you sell it."),
    "polymarket": Rights(True, "Public market data. Check Polymarket's terms before you sell it."),
}


class Source(NamedTuple):
    key: str
    title: str
    kind: Kind
    operator: str
    """Sources with one operator share one vote."""
    regions: frozenset[str]


@lru_cache(maxsize=4096)
def source_of(key: str) -> Source:
    """A key that the table lacks is a book. `unibet_nl` inherits from `unibet`."""
    table = shipped_table("oddsdesk.model", "data/sources.toml")
    stem, _, country = key.rpartition("_")
    national = key not in table["sources"] and bool(stem) and country in table["countries"]
    entry = table["sources"].get(stem if national else key, {})
    title = entry.get("title", stem if national else key)
    return Source(
        key=key,
        title=f"{title} ({country.upper()})" if national else title,
        kind=entry.get("kind", "book"),
        operator=entry.get("operator", stem if national else key),
        regions=frozenset(name for name, keys in table["regions"].items() if key in keys),
    )


@lru_cache(maxsize=4096)
def source_key(typed: str) -> str:
    """`William Hill`, `williamhill` and `WILLIAM-HILL` are one source."""
    key = as_key(typed)
    squashed = key.replace("_", "")
    for known, entry in shipped_table("oddsdesk.model", "data/sources.toml")["sources"].items():
        if squashed in (known.replace("_", ""), as_key(entry["title"]).replace("_", "")):
            return str(known)
    return key


def is_listed(key: str) -> bool:
    source = source_of(key)
    listed = shipped_table("oddsdesk.model", "data/sources.toml")["sources"]
    return key in listed or source.operator in listed


def known_regions() -> list[str]:
    return list(shipped_table("oddsdesk.model", "data/sources.toml")["regions"])
