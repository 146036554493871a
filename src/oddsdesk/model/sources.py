"""Identifies the books, exchanges and venues that make prices, and the rights of each feed."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from oddsdesk.model.feeds import ODDS_FEEDS, Rights
from oddsdesk.model.names import as_key
from oddsdesk.model.tables import shipped_table
from oddsdesk.model.venues import PROFILES

SourceKind = Literal["book", "exchange", "venue", "aggregate", "indicative"]

_LONGEST_ENDING = 3  # In words, as in "District of Columbia".


def feed_rights() -> dict[str, Rights]:
    """Return the rights of every odds feed and venue."""
    venues = {key: Rights(its.redistributable, its.terms) for key, its in PROFILES.items()}
    return {key: feed.rights for key, feed in ODDS_FEEDS.items()} | venues


if TYPE_CHECKING:
    FeedName = str
else:
    FeedName = Literal[*feed_rights()]


class Source(NamedTuple):
    key: str
    """The name as it is stored and granted."""
    title: str
    kind: SourceKind
    operator: str
    """The company behind the source. Its sources count once in a fair price."""
    operator_name: str
    """The operator as it is shown, which for an unknown brand keeps this key's spacing."""
    regions: frozenset[str]
    brand: str
    """A key that is the same for every spelling of the name, in any state or country."""
    site: str
    """The brand with its state or country. Keys with one site are spellings of one source."""
    is_known: bool
    """Whether the shipped table has the brand. Any other is taken for a book."""


@lru_cache(maxsize=4096)
def source_of(key: str) -> Source:
    """Return what is known of a stored key, however it spells its source.

    `unibet_nl` and `fanduel_sportsbook_nj` inherit from `unibet` and `fanduel`.
    """
    table = _table()
    stem, endings = _split_name(key)
    listed = _keys_by_spelling().get("".join(stem))
    entry: dict[str, Any] = _entries()[listed] if listed else {"title": "_".join(stem)}
    brand, title, kind = listed or "".join(stem), entry["title"], entry.get("kind", "book")
    operator = entry.get("operator", key if key in _operators() else brand)
    # A book's exchange or prediction market has prices of its own, and charges a fee.
    product = next((word for word in endings if word in table["kinds"]), None)
    if product and kind not in ("exchange", "venue"):
        kind, title = table["kinds"][product], f"{title} {product.title()}"
        brand = operator = f"{brand}_{kind}"
    places = [word for word in endings if word in table["places"]]
    site = "_".join([brand, *places])
    return Source(
        key=key,
        title=f"{title} ({' '.join(places).upper()})" if places else title,
        kind=kind,
        operator=operator,
        operator_name=operator if listed else operator.replace("".join(stem), entry["title"], 1),
        regions=frozenset(name for name, keys in table["regions"].items() if site in keys),
        brand=brand,
        site=site,
        is_known=listed is not None,
    )


@lru_cache(maxsize=4096)
def source_key(typed: str) -> str:
    """Return the key under which a typed name is stored: `William Hill` is `williamhill`.

    Stored rows and granted keys hold the result, so it must stay the same in every release.
    """
    key = as_key(typed)
    for known, entry in _table()["sources"].items():
        if _squashed(key) in (_squashed(known), _squashed(entry["title"])):
            return str(known)
    return key


def source_named(typed: str) -> Source:
    return source_of(source_key(typed))


def source_title(source: str) -> str:
    """Return a known source's title. Any other keeps the name that it was imported under."""
    known = source_of(source)
    return known.title if known.is_known else source


def is_listed(key: str) -> bool:
    """Whether this is the usual key of a known source, as a feed would give it."""
    source = source_of(key)
    return source.is_known and source.site == key


def listed_sources() -> list[str]:
    """Return the key of every source in the shipped table."""
    return list(_entries())


def listed_spellings() -> dict[str, str]:
    """Return the key of each shipped source by every spelling of its name, without spaces."""
    return _keys_by_spelling()


def known_regions() -> list[str]:
    return list(_table()["regions"])


def _split_name(key: str) -> tuple[list[str], list[str]]:
    """Split a key into the words of its brand and the endings that only qualify it."""
    table = _table()
    words = key.removeprefix("www_").split("_")
    for filler in table["joined_fillers"]:
        if words[0].endswith(filler) and words[0] != filler:
            words[:1] = [words[0].removesuffix(filler), filler]
    endings: list[str] = []
    while "".join(words) not in _keys_by_spelling():
        for size in range(min(len(words) - 1, _LONGEST_ENDING), 0, -1):
            if ending := _endings().get("".join(words[-size:])):
                words, endings = words[:-size], [ending, *endings]
                break
        else:
            break
    return words, endings


def _squashed(name: str) -> str:
    return as_key(name).replace("_", "")


def _table() -> dict[str, Any]:
    return shipped_table("oddsdesk.model", "data/sources.toml")


@cache
def _entries() -> dict[str, dict[str, Any]]:
    venues = {key: {"title": its.title, "kind": "venue"} for key, its in PROFILES.items()}
    return {**venues, **_table()["sources"], **_table()["more_sources"]}


@cache
def _operators() -> frozenset[str]:
    """Return the operators that the table names. A setting may use one for all of its sites."""
    return frozenset(entry["operator"] for entry in _entries().values() if "operator" in entry)


@cache
def _keys_by_spelling() -> dict[str, str]:
    return {
        _squashed(name): key
        for key, entry in _entries().items()
        for name in (key, entry["title"], *entry.get("also", ()))
    }


@cache
def _endings() -> dict[str, str]:
    """Map each way to write an ending to its usual form, as `newjersey` to `nj`."""
    table = _table()
    places = {
        _squashed(name): code for code, names in table["places"].items() for name in (code, *names)
    }
    return {word: word for word in (*table["fillers"], *table["kinds"])} | places
