"""Finds the markets of trades, and the pick that a lot on a game amounts to."""

from collections.abc import Sequence

from msgspec.structs import replace

from oddsdesk.matching.queries import query_terms
from oddsdesk.model.bets import Bet, Trade
from oddsdesk.model.contracts import ContractFilters, Listed
from oddsdesk.model.names import fold
from oddsdesk.model.time import Instant
from oddsdesk.model.words import SearchWords
from oddsdesk.services.bets.lots import Lot
from oddsdesk.services.bets.ties import Pick
from oddsdesk.services.context import Transaction
from oddsdesk.services.odds.slate import SlateLoader

_MOST_ALIKE = 200
_Titled = list[tuple[Listed, Instant, Instant]]
"""The markets that have one title, each with the times between which it traded."""


def listings_of(db: Transaction, trades: Sequence[tuple[Bet, Trade]]) -> dict[str, Listed]:
    """Return the market of each entry that has one held, with its result if that is known."""
    ids = {trade.market_id for _, trade in trades if trade.market_id}
    held = {it.contract.market_id: it for it, _ in db.contracts.with_terms(ids)} if ids else {}
    found, titled, last = (
        dict[str, Listed](),
        dict[tuple[str, str], _Titled](),
        dict[object, Listed](),
    )
    for bet, trade in sorted(trades, key=lambda each: each[0].placed_at):
        listed, title = held.get(trade.market_id or ""), (bet.source or "", trade.title or "")
        if not trade.market_id and trade.side == "redeem":
            listed = last.get(title)
        elif not trade.market_id:
            if title not in titled:
                titled[title] = _with_title(db, *title)
            trading = [it for it, first, end in titled[title] if first <= bet.placed_at <= end]
            listed = trading[0] if len(trading) == 1 else None
            last.pop(title, None)
        if listed:
            found[bet.bet_id] = last[title] = listed
    unpaid = {it.contract.market_id for it in found.values() if it.contract.payout is None}
    payouts = db.records.payouts(unpaid)
    for key, listed in found.items():
        if (payout := payouts.get(listed.contract.market_id)) is not None:
            found[key] = listed._replace(contract=replace(listed.contract, payout=payout))
    return found


def _with_title(db: Transaction, venue: str, title: str) -> _Titled:
    terms = [term.same for term in query_terms(db.synonyms, title) if not term.is_light]
    ids = (
        db.search.ids(SearchWords(tuple(terms)), ContractFilters(venue), _MOST_ALIKE)
        if terms
        else []
    )
    alike = [
        it.contract.market_id for it in db.contracts.by_ids(ids) if fold(it.title) == fold(title)
    ]
    return [
        (
            listed,
            its.opens_at or 0,
            its.settled_at or (listed.contract.has_ended and listed.contract.closes_at) or 2**62,
        )
        for listed, its in db.contracts.with_terms(alike)
    ]


def picks_of(loader: SlateLoader, lots: Sequence[Lot]) -> dict[str, Pick]:
    """Return the pick of each lot whose market is linked to a game, by its bet's id."""
    ids = {lot.listed.contract.event_id or "" for lot in lots if lot.listed}
    games = loader.linker.find_all(sorted(ids)) if ids else []
    linked = {
        each.listed.contract.market_id: (game, each.selection)
        for game, by_type in zip(games, loader.contracts(games), strict=True)
        for its in by_type.values()
        for each in its
    }
    picks = {}
    for lot in lots:
        if lot.listed and lot.index is not None and lot.listed.contract.market_id in linked:
            game, (market_type, line, pays_on) = linked[lot.listed.contract.market_id]
            side = pays_on[lot.index]
            picks[lot.bet.bet_id] = Pick(
                game, market_type, side or pays_on[0], line, is_against=not side
            )
    return picks
