"""Joins a market type with its alternate lines, which are the same bets under another key."""

from collections.abc import Sequence
from dataclasses import replace

from oddsdesk.model.markets import main_market_type
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.pricing.current_quotes import in_one_spelling
from oddsdesk.services.odds.view import View, validated, with_contracts


def with_alternates(views: Sequence[View]) -> list[View]:
    """Return one game's views under their main keys, each with its alternate lines in it.

    Prices from before the start are never joined with prices in play. Such a ladder keeps its key.
    """
    joined: dict[str, View] = {}
    for view in sorted(views, key=lambda it: it.market_type != main_market_type(it.market_type)):
        key = main_market_type(view.market_type)
        if key not in joined:
            joined[key] = view if key == view.market_type else replace(view, market_type=key)
        elif (view.phase == "in_play") == (joined[key].phase == "in_play"):
            joined[key] = _joined(joined[key], view)
        else:
            joined[view.market_type] = view
    return list(joined.values())


def _joined(main: View, alternate: View) -> View:
    """Validate both keys' quotes together. Of a source's two at one line, the later is kept."""
    chosen: dict[tuple[str, str, float | None], CurrentQuote] = {}
    at_books = [item for item in main.quotes if not item.is_contract] + alternate.quotes
    for item in at_books:
        key = item.quote.source, fold(item.quote.subject or ""), item.quote.line
        if key not in chosen or _merit(item) > _merit(chosen[key]):
            chosen[key] = item
    quotes = validated(in_one_spelling(list(chosen.values())), main.event, main.market_type)
    notes = main.notes + [note for note in alternate.notes if note not in main.notes]
    contracts = [item for item in main.quotes if item.is_contract]
    return with_contracts(replace(main, quotes=quotes, notes=notes), contracts)


def _merit(item: CurrentQuote) -> tuple[bool, int]:
    return item.quote.fault is None, item.quote.seen_at
