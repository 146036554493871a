"""`get_board` returns a market's fair price beside what every book and venue charges."""

from collections.abc import Sequence
from itertools import groupby
from typing import NotRequired, cast

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.matching.team_aliases import League
from oddsdesk.model.events import Event
from oddsdesk.model.markets import market_key
from oddsdesk.model.methods import Method
from oddsdesk.model.quotes import Evidence, own_line
from oddsdesk.model.refusal import Missing, each_once
from oddsdesk.pricing.curves import NoPrice
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.board.depth import worth_saying
from oddsdesk.services.board.offers import LoadedMarket, MarketOffers, load_markets, price_markets
from oddsdesk.services.board.rows import BoardOutcome, outcome_row
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import EventHeader, find_game, header_of, outcome_name
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.choosing import only_market
from oddsdesk.services.odds.fair_price import FairPriceQuery
from oddsdesk.services.odds.lines import MarketLine, contradiction_in, price_lines, suspect_notes
from oddsdesk.services.odds.reference import sources_needed
from oddsdesk.services.odds.refresh import MAX_BOOKS_REFRESHED, read_refreshed, refresh_books
from oddsdesk.services.odds.selection import SelectedMarkets, select
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import absent_sources
from oddsdesk.services.odds.wording import FIELD_SHOWN


class BoardQuery(FairPriceQuery, Paged):
    market_type: arguments.MarketTypes = None
    stake: float = Field(100, ge=1, le=10**7, description="Dollars spent, fees included.")
    sources: arguments.Sources = None

    @property
    def is_for_all(self) -> bool:
        return market_key(self.market_type or "") == arguments.ALL_TYPES


class ContractRow(TypedDict):
    market_id: str
    outcome: str
    """The outcome on which the contract's first outcome (Yes) pays."""
    line: float | None


class MarketBoard(TypedDict):
    market_type: str
    subject: str | None
    line: float | None
    phase: arguments.Phase
    stale: bool
    reference: list[str]
    outcomes: list[BoardOutcome]


class Board(EventHeader, MarketBoard):
    stake: float
    devig: Method
    contracts: list[ContractRow]
    markets: NotRequired[list[MarketBoard]]
    """With `market_type=all`, the markets and each outcome's best offer, main lines first."""


def get_board(context: Context, query: BoardQuery) -> Answer[Board]:
    return _priced_board(context, query, with_contracts=True)


def get_books_board(context: Context, query: BoardQuery) -> Answer[Board]:
    """Return the board for a caller who may read odds, but not the venues' order books."""
    return _priced_board(context, query, with_contracts=False)


def _priced_board(context: Context, query: BoardQuery, *, with_contracts: bool) -> Answer[Board]:
    with read_refreshed(context, query, query.reference, as_bets=True) as read:
        slate, selection, missing = read
        loaded = _load(slate, selection, query)
        league = slate.linker.db.team_aliases.league(selection.event.sport)
    if not with_contracts:
        loaded = [each._replace(contracts=[], missing=[]) for each in loaded]
    session = VenueSession(context)
    current = [c.listed for each in loaded for c in each.contracts if c.as_of is None]
    if not query.cursor and refresh_books(session, current[:MAX_BOOKS_REFRESHED]):
        with context.store.read() as db:
            slate = SlateLoader(Linker(db, context.clock(), parsed=slate.linker.contracts.parsed))
            event = find_game(slate.linker, query.event_id)
            selection = select(slate, event, query, query.reference, as_bets=True)
            loaded = _load(slate, selection, query)
    prices = BetPrices(selection.related, reference=query.reference, devig=query.devig)
    exact = price_markets(context, loaded, {selection.event: prices}, stake=query.stake)
    present = selection.sources | {c.listed.contract.venue for it in loaded for c in it.linked}
    absent = absent_sources([*(query.sources or ()), *(query.reference or ())], present)
    if query.is_for_all:
        answer = _all_markets(query, selection, exact, league, Pager(query, slate.linker.now))
    else:
        answer = _one_market(query, selection, loaded[0], exact[0], league)
    notes = [note for view in selection.views for note in view.notes]
    unread = worth_saying(missing + session.missing)
    answer.missing = each_once([*notes, *absent, *unread, *answer.missing])
    answer.meta = {**answer.meta, "linked_ids": selection.event.ids[1:]}
    return answer


def _load(slate: SlateLoader, selection: SelectedMarkets, query: BoardQuery) -> list[LoadedMarket]:
    """Load the one market asked for, or a page of all of them and the one that follows it."""
    if query.is_for_all:
        pager = Pager(query, slate.linker.now)
        lines = _main_lines_first(selection.lines)[pager.offset : pager.offset + pager.limit + 1]
    elif len(selection.lines) == 1 and can_be_bought(selection.lines[0]):
        lines = selection.lines
    else:
        lines = [only_market(selection.lines, selection.outcome, or_one_sided=True)]
    return load_markets(slate, lines, query.sources)


def can_be_bought(market: MarketLine) -> bool:
    """Whether the market has an offer. A contract too wide for the consensus still is one."""
    return bool(market.offered) or any(item.is_contract for item in market.quotes)


def _main_lines_first(lines: Sequence[MarketLine]) -> list[MarketLine]:
    groups = groupby(filter(can_be_bought, lines), lambda it: (it.view.market_type, it.subject))
    ladders = [list(group) for _, group in groups]
    others = (sorted(ladder[1:], key=lambda it: it.line or 0.0) for ladder in ladders)
    return [ladder[0] for ladder in ladders] + [market for ladder in others for market in ladder]


def _one_market(
    query: BoardQuery,
    selection: SelectedMarkets,
    loaded: LoadedMarket,
    exact: MarketOffers,
    league: League,
) -> Answer[Board]:
    market, event = exact.market, selection.event
    board = market_board(exact, selection.outcome, league, best_only=False)
    board["market_type"] = market_key(query.market_type or board["market_type"])
    contracts = [
        ContractRow(
            market_id=each.listed.contract.market_id,
            outcome=outcome_name(event, each.selection.pays_on[0]),
            line=own_line(each.selection.pays_on[0], each.selection.line),
        )
        for each in loaded.linked
    ]
    data = _board(query, event, board, contracts)
    (priced,) = price_lines([market], query.devig, query.reference)
    notes = [*priced.missing, *suspect_notes(market.view), *worth_saying(exact.missing)]
    if selection.outcome is None and (more := len(exact.offers) - FIELD_SHOWN) > 0:
        why = "Only the favourites are shown. Name one."
        notes.append(Missing(what=f"{more} outcomes", why=why))
    refusals = [price for price in exact.fair.values() if isinstance(price, NoPrice)]
    if len(refusals) == len(exact.fair):
        needed, count = sources_needed(query.reference), len(priced.reference_quotes)
        why = f"it needs {needed} source{'s' * (needed > 1)} that may vote, and this has {count}"
        if refusals and refusals[0].reason != "no_reference":
            why = refusals[0].why if count >= needed else f"{why}; and {refusals[0].why}"
        notes.append(Missing(what="the fair price", why=contradiction_in(market.quotes) or why))
    return Answer(data, market.view.moment, notes + _unjudged([exact]), evidence_of(exact))


def _all_markets(
    query: BoardQuery,
    selection: SelectedMarkets,
    exact: Sequence[MarketOffers],
    league: League,
    pager: Pager,
) -> Answer[Board]:
    boards = (market_board(it, selection.outcome, league, best_only=True) for it in exact)
    items = (Item(board, evidence_of(it)) for board, it in zip(boards, exact, strict=True))
    page = pager.answer(items, selection.as_of, already_offset=True)
    summary = MarketBoard(
        market_type=arguments.ALL_TYPES,
        subject=None,
        line=None,
        phase=selection.views[0].phase,
        stale=any(board["stale"] for board in page.data),
        reference=sorted({source for board in page.data for source in board["reference"]}),
        outcomes=[],
    )
    data = _board(query, selection.event, summary, [])
    data["markets"] = page.data
    why = "Each outcome has only its best. Name a market_type and a line for the rest."
    notes = [Missing(what="other offers", why=why), *_unjudged(exact[: len(page.data)])]
    if unpriced := sum(not board["reference"] for board in page.data):
        why = "Too few sources quote both sides of these lines, and no checked model reaches them."
        notes.append(Missing(what=f"the fair price of {unpriced} market(s)", why=why))
    notes += [note for view in selection.views for note in suspect_notes(view)]
    meta = {"total": sum(map(can_be_bought, selection.lines))}
    return Answer(data, selection.as_of, notes, page.evidence, meta, page.page)


def _board(
    query: BoardQuery, event: Event, market: MarketBoard, contracts: list[ContractRow]
) -> Board:
    terms = {"stake": query.stake, "devig": query.devig, "contracts": contracts}
    return cast("Board", {**header_of(event), **market, **terms})


def market_board(
    exact: MarketOffers, only: str | None, league: League, *, best_only: bool
) -> MarketBoard:
    market, view = exact.market, exact.market.view
    prices = [price for price in exact.fair.values() if isinstance(price, BetPrice)]
    is_old = view.moment - exact.basis.newest > stale_after(view.moment > view.event.starts_at)
    outcomes = [name for name in exact.offers if only in (None, name)][:FIELD_SHOWN]
    return MarketBoard(
        market_type=view.market_type,
        subject=market.subject,
        line=market.line,
        phase=view.phase,
        stale=prices[0].is_stale if prices else is_old,
        reference=prices[0].sources if prices else [],
        outcomes=[outcome_row(exact, name, league, best_only=best_only) for name in outcomes],
    )


def _unjudged(markets: Sequence[MarketOffers]) -> list[Missing]:
    """Name the sources that have no edge because the fair price cannot do without them."""
    sources = {
        offer.source
        for exact in markets
        for outcome, offers in exact.offers.items()
        for offer, price in offers
        if isinstance(price, NoPrice) and isinstance(exact.fair[outcome], BetPrice)
    }
    why = "A source is not judged by its own prices, and without them there is no fair price."
    return [Missing(what=f"edge_pct of {', '.join(sorted(sources))}", why=why)] if sources else []


def evidence_of(exact: MarketOffers) -> list[Evidence]:
    fair = next((price for price in exact.fair.values() if isinstance(price, BetPrice)), None)
    quotes = (seen for item in exact.market.offered for seen in item.snapshot.captures)
    books = (seen for depth in exact.depths for seen in depth.evidence)
    return list(dict.fromkeys([*quotes, *books, *(fair.evidence if fair else ())]))
