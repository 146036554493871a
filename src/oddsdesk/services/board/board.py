"""`get_board` returns one market's fair price beside what every book and venue charges."""

from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.matching.clauses import against_books
from oddsdesk.matching.team_aliases import League
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.methods import Method
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import seconds_since
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES
from oddsdesk.pricing.depth import Extent
from oddsdesk.pricing.offers import ExactOffer
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.answers import Answer
from oddsdesk.services.board.depth import worth_saying
from oddsdesk.services.board.offers import LoadedMarket, MarketOffers, load_markets, price_markets
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import EventHeader, find_game, header_of, outcome_name
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.choosing import only_market
from oddsdesk.services.odds.fair_price import FairPriceQuery
from oddsdesk.services.odds.lines import MarketLine, contradiction_in, suspect_notes
from oddsdesk.services.odds.refresh import read_refreshed, refresh_books
from oddsdesk.services.odds.selection import SelectedMarkets, select
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import absent_sources
from oddsdesk.services.odds.view import View
from oddsdesk.services.odds.wording import FIELD_SHOWN, as_odds, as_percent, as_probability


class BoardQuery(FairPriceQuery):
    stake: float = Field(100, ge=1, le=10**7, description="Dollars spent, fees included.")
    sources: arguments.Sources = None


class Offer(TypedDict):
    source: str
    market_id: str | None
    quoted_odds: float
    odds: float | None
    edge_pct: float | None
    age_seconds: int | None
    differences: list[str]
    caveats: list[Caveat]
    is_best: bool
    buy: NotRequired[str]
    """The contract's outcome to buy. This and the later fields are set only for a contract."""
    depth: NotRequired[Extent]
    filled_stake: NotRequired[float | None]


class BoardOutcome(TypedDict):
    name: str
    line: float | None
    probability: float | None
    fair_odds: float | None
    offers: list[Offer]


class ContractRow(TypedDict):
    market_id: str
    outcome: str
    """The outcome on which the contract's first outcome (Yes) pays."""
    line: float | None


class Board(EventHeader):
    market_type: str
    subject: str | None
    line: float | None
    phase: arguments.Phase
    stake: float
    devig: Method
    stale: bool
    reference: list[str]
    outcomes: list[BoardOutcome]
    contracts: list[ContractRow]


def get_board(context: Context, query: BoardQuery) -> Answer[Board]:
    with read_refreshed(context, query, query.reference) as (slate, selection, missing):
        (loaded,) = load_markets(slate, [_one_market(selection)], query.sources)
        league = slate.linker.db.team_aliases.league(selection.event.sport)
    session = VenueSession(context)
    if refresh_books(session, [each.listed for each in loaded.contracts if each.as_of is None]):
        with context.store.read() as db:
            slate = SlateLoader(Linker(db, context.clock(), parsed=slate.linker.contracts.parsed))
            event = find_game(slate.linker, query.event_id)
            selection = select(slate, event, query, query.reference)
            (loaded,) = load_markets(slate, [_one_market(selection)], query.sources)
    (exact,) = price_markets(
        context, [loaded], stake=query.stake, devig=query.devig, reference=query.reference
    )
    exact.missing[:0] = missing + session.missing
    return _answer(query, selection, loaded, exact, league)


def _answer(
    query: BoardQuery,
    selection: SelectedMarkets,
    loaded: LoadedMarket,
    exact: MarketOffers,
    league: League,
) -> Answer[Board]:
    market, linked, priced, notes = loaded.market, loaded.linked, exact.priced, exact.missing
    view, event, moment = market.view, selection.event, market.view.moment
    outcomes = [name for name in exact.offers if selection.outcome in (None, name)]
    if len(outcomes) > FIELD_SHOWN:
        why = "Only the favourites are shown. Name one."
        notes.append(Missing(what=f"{len(outcomes) - FIELD_SHOWN} outcomes", why=why))
    newest_reference = max(
        (item.quote.seen_at for item in priced.reference_quotes), default=exact.basis.newest
    )
    data = Board(
        **header_of(event),
        market_type=view.market_type,
        subject=market.subject,
        line=market.line,
        phase=view.phase,
        stake=query.stake,
        devig=query.devig,
        stale=moment - newest_reference > stale_after(moment > event.starts_at),
        reference=priced.reference if priced.fair else [],
        outcomes=[_row(exact, outcome, league) for outcome in outcomes[:FIELD_SHOWN]],
        contracts=[
            ContractRow(
                market_id=each.listed.contract.market_id,
                outcome=outcome_name(event, each.selection.pays_on[0]),
                line=own_line(each.selection.pays_on[0], each.selection.line),
            )
            for each in linked
        ],
    )
    if not priced.fair:
        count = len(priced.reference_quotes)
        why = f"it needs {MIN_REFERENCE_SOURCES} sources that may vote, and this has {count}"
        notes.append(Missing(what="the fair price", why=contradiction_in(market.quotes) or why))
    present = selection.sources | {each.listed.contract.venue for each in linked}
    missing = [
        *view.notes,
        *absent_sources([*(query.sources or ()), *(query.reference or ())], present),
        *priced.missing,
        *suspect_notes(view),
        *worth_saying(notes),
    ]
    evidence = [seen for item in market.usable for seen in item.snapshot.captures]
    evidence += [seen for depth in exact.depths for seen in depth.evidence]
    return Answer(data, moment, missing, evidence, {"linked_ids": event.ids[1:]})


def _one_market(selection: SelectedMarkets) -> MarketLine:
    if len(selection.views) > 1:
        raise Refusal(
            "invalid_argument",
            "A board is of one market type.",
            alternatives=[{"market_type": view.market_type} for view in selection.views],
        )
    # A contract that is too wide for the consensus can still be bought.
    if len(selection.lines) == 1 and any(item.is_contract for item in selection.lines[0].quotes):
        return selection.lines[0]
    return only_market(selection.lines, selection.outcome)


def _row(exact: MarketOffers, outcome: str, league: League) -> BoardOutcome:
    market, chance = exact.priced.market, exact.priced.fair.get(outcome)
    return BoardOutcome(
        name=outcome_name(market.view.event, outcome),
        line=own_line(outcome, market.line),
        probability=chance and as_probability(chance),
        fair_odds=chance and as_odds(1 / chance),
        offers=[_rendered(offer, market.view, league) for offer in exact.offers[outcome]],
    )


def _rendered(offer: ExactOffer, view: View, league: League) -> Offer:
    """Round an offer for an answer, and say how a contract settles differently from a bet."""
    row = Offer(
        source=offer.source,
        market_id=None,
        quoted_odds=as_odds(offer.quoted_odds),
        odds=offer.odds and as_odds(offer.odds),
        edge_pct=None if offer.edge_pct is None else as_percent(offer.edge_pct),
        age_seconds=None if offer.seen_at is None else seconds_since(offer.seen_at, view.moment),
        differences=[] if offer.odds else ["fee: the feed does not state its commission."],
        caveats=[caveat.rendered() for caveat in offer.caveats],
        is_best=offer.is_best,
    )
    if offer.order:
        depth, side, purchase = offer.order
        rules = against_books(league, view.market_type, depth.terms.rules)
        is_known = depth.fee and depth.is_sized(side)
        row["market_id"] = depth.contract.market_id
        row["differences"] = [*(limit.text for limit in offer.limits), *rules]
        row["buy"] = depth.contract.outcomes[side]
        row["depth"] = depth.extent
        row["filled_stake"] = float(round(purchase.cost, 2)) if is_known else None
    return row
