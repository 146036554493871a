"""Defines scopes: what a capture asked for, and so which absent quotes were withdrawn."""

from collections.abc import Iterable
from functools import lru_cache

from oddsdesk.model.sources import source_of

UNSTATED = ""
"""The scope of a saved response, whose request is unknown. It covers the whole market type."""

CONTRACTS = "contracts"
"""The scope of a quote built from a venue's linked contracts. Such quotes are not stored."""

OPENING = "opening"
"""The scope of a book's first prices, as a feed tells them later. They are never current."""

CLOSING = "closing"
"""The scope of a book's last prices before the start, as a feed tells them later."""

ONE_SOURCE = "source:"
_REGIONS = "regions:"
_BOOKMAKERS = "bookmakers:"
_UNDER_ID = "under "


def regions_scope(regions: Iterable[str]) -> str:
    return _REGIONS + ",".join(sorted(set(regions)))


def bookmakers_scope(bookmakers: Iterable[str]) -> str:
    return _BOOKMAKERS + ",".join(sorted(set(bookmakers)))


def source_scope(source: str, subject: str | None) -> str:
    """Return the scope of a row in a user's table, which covers only its book and subject."""
    return f"{ONE_SOURCE}{source}:{subject or ''}"


def source_in(scope: str) -> str | None:
    return scope.split(":")[1] if scope.startswith(ONE_SOURCE) else None


def under_id(event_id: str, scope: str) -> str:
    """Return a scope restricted to one of a game's event ids. Such scopes are not stored.

    A book that is absent under one id may still stand under another. A row of a user's table
    speaks for its book under any id.
    """
    return scope if source_in(scope) else f"{_UNDER_ID}{event_id} {scope}"


@lru_cache(maxsize=4096)
def covers(later: str, earlier: str, source: str) -> bool:
    """Whether a capture of scope `later` would hold the quote that `source` gave in `earlier`."""
    (later_id, later), (earlier_id, earlier) = _with_id(later), _with_id(earlier)
    if later_id != earlier_id:
        return False
    if later in (UNSTATED, earlier):
        return True
    if later.startswith(_BOOKMAKERS):
        named = later.removeprefix(_BOOKMAKERS).split(",")
        return source_of(source).site in {source_of(key).site for key in named}
    asked, asked_before = _regions(later), _regions(earlier)
    return bool(asked & source_of(source).regions) or bool(asked_before and asked_before <= asked)


def _with_id(scope: str) -> tuple[str | None, str]:
    if not scope.startswith(_UNDER_ID):
        return None, scope
    event_id, _, own = scope.removeprefix(_UNDER_ID).partition(" ")
    return event_id, own


def _regions(scope: str) -> set[str]:
    return set(scope.removeprefix(_REGIONS).split(",")) if scope.startswith(_REGIONS) else set()
