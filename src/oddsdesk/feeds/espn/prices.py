"""Reads ESPN's providers, prices and lines into quotes."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from oddsdesk.feeds.espn.wire import Provider
from oddsdesk.model.markets import H2H
from oddsdesk.model.quotes import Quote
from oddsdesk.model.sources import source_named
from oddsdesk.model.tables import shipped_table
from oddsdesk.model.time import Instant
from oddsdesk.pricing.assembly import Price, assemble
from oddsdesk.pricing.formats import from_american

Written = str | float | None

_NUMBER = re.compile(r"[ou]?([+-]?\d{1,9}(?:\.\d+)?)", re.ASCII)
_NOT_OFFERED = ("", "off", "none", "-", "--")
_EVEN_MONEY = ("even", "ev", "evs")
_NO_HANDICAP = ("pk", "pick", "even")


class WrittenPrice(NamedTuple):
    outcome: str
    odds: Written
    line: Written = None


def book_of(provider: Provider) -> str | None:
    """Return the provider's source, or None if it is not known to be a pre-game book."""
    table, key = shipped_table("oddsdesk.feeds.espn", "data.toml"), str(provider.id)
    if key in table["not_books"]:
        return None
    source = source_named(table["books"].get(key, provider.name))
    return source.key if source.is_known and source.kind == "book" else None


def quotes_of(
    sport: str, market_type: str, book: str, written: Iterable[WrittenPrice], seen_at: Instant
) -> list[Quote]:
    """Return one book's quotes. A price that cannot be read makes its quote a faulty one."""
    prices = [
        Price(outcome, _odds(odds), None if market_type == H2H else _line(line))
        for outcome, odds, line in written
        if _text(odds) not in _NOT_OFFERED
    ]
    return [Quote(book, seen_at, *each) for each in assemble(sport, market_type, book, prices)]


def _text(written: Written) -> str:
    return str(written).strip().lower()


def _number(written: Written) -> float | None:
    found = _NUMBER.fullmatch(_text(written))
    return float(found[1]) if found else None


def _odds(written: Written) -> float | None:
    american = 100 if _text(written) in _EVEN_MONEY else _number(written)
    return None if american is None else from_american(american)


def _line(written: Written) -> float | None:
    return 0.0 if _text(written) in _NO_HANDICAP else _number(written)
