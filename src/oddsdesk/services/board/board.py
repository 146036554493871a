"""`get_board`: one market's fair price beside what every book and venue charges for it."""

from collections.abc import Sequence
from decimal import Decimal

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.matching.clauses import against_books
from oddsdesk.model.contracts import VENUES
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.methods import Method
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import Instant
from oddsdesk.pricing.assembly import outcome_order
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.answers import Answer
from oddsdesk.services.board.depth import depth_of, notes_of
from oddsdesk.services.board.offers import Held, Offer, Setting, book_offer, venue_offer
from oddsdesk.services.context import Context
from oddsdesk.services.game_contracts import GameContracts, LinkedContract
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import EventHeader, header_of, outcome_name
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.choosing import only_market
from oddsdesk.services.odds.contract_quotes import outcomes_of
from oddsdesk.services.odds.fair_price import FairPriceQuery
from oddsdesk.services.odds.lines import (
    MarketLine,
    PricedMarket,
    contradiction_in,
    price_lines,
    suspect_notes,
)
from oddsdesk.services.odds.renewal import read_renewed
from oddsdesk.services.odds.selection import SelectedMarkets
from oddsdesk.services.odds.source_names import absent_sources, is_shown
from oddsdesk.services.odds.wording import FIELD_SHOWN, as_odds, as_probability

_NONE_LINKED = (
    "No contract that is held is surely on this market of this game. search_markets may find one, "
    "and `oddsdesk link` confirms it."
)


class BoardQuery(FairPriceQuery):
    stake: float = Field(100, ge=1, le=10**7, description="Dollars spent, fees included.")
    sources: arguments.Sources = None


class BoardOutcome(TypedDict):
    name: str
    line: float | None
    probability: float | None
    fair_odds: float | None
    offers: list[Offer]


class ContractRow(TypedDict):
    market_id: str
    outcome: str
    """What its first outcome (Yes) pays on."""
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
    session = VenueSession(context)
    with read_renewed(context, query, query.reference) as (slate, selection, unrenewed):
        session.missing += unrenewed
        market = _one_market(selection)
        linked = _contracts_on(slate.linker, session, market, query.as_of)
    view, event = market.view, selection.event
    (priced,) = price_lines([market], query.devig, query.reference)
    held = _held(session, market, query, linked)
    is_now = query.as_of is None and view.moment != event.starts_at
    moment = context.clock() if is_now else view.moment
    seen = [item.quote.seen_at for item in market.usable] + [each.depth.seen.at for each in held]
    setting = Setting(
        stake=Decimal(str(query.stake)),
        whole_cents=context.settings.kalshi_whole_cents,
        moment=moment,
        starts_at=event.starts_at,
        newest=max(seen, default=moment),
        suspects=frozenset(item.quote.source for item in market.quotes if item.reason == "suspect"),
    )
    outcomes = _outcomes(session, priced, selection.outcome, linked)
    newest_reference = max(
        (item.quote.seen_at for item in priced.reference_quotes), default=setting.newest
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
        outcomes=[_row(priced, outcome, held, query, setting) for outcome in outcomes],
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
        session.note("the fair price", contradiction_in(market.quotes) or why)
    present = selection.sources | {each.listed.contract.venue for each in linked}
    missing = [
        *view.notes,
        *absent_sources([*(query.sources or ()), *(query.reference or ())], present),
        *priced.missing,
        *suspect_notes(view),
        *notes_of(session),
    ]
    evidence = [seen for item in market.usable for seen in item.snapshot.captures]
    evidence += [seen for each in held for seen in each.depth.evidence]
    return Answer(data, moment, missing, evidence, {"linked_ids": event.ids[1:]})


def _one_market(selection: SelectedMarkets) -> MarketLine:
    if len(selection.views) > 1:
        raise Refusal(
            "invalid_argument",
            "A board is of one market type.",
            alternatives=[{"market_type": view.market_type} for view in selection.views],
        )
    # A contract that is too wide to vote can still be bought.
    if len(selection.lines) == 1 and any(item.is_contract for item in selection.lines[0].quotes):
        return selection.lines[0]
    return only_market(selection.lines, selection.outcome)


def _contracts_on(
    linker: Linker, session: VenueSession, market: MarketLine, as_of: Instant | None
) -> list[LinkedContract]:
    """Says in `missing` why a venue has nothing here."""
    view = market.view
    if view.market_type not in (H2H, SPREADS, TOTALS):
        session.note("contracts", "Only a whole game's winner, spreads and totals are linked.")
        return []
    of_type = [
        c
        for c in linker.contracts.of([view.event])[0]
        if c.selection.market_type == view.market_type
    ]
    if as_of is not None:
        of_type = [each for each, _ in linker.contracts.best_prices(of_type, as_of)]
    at_books = {item.quote.outcomes for item in market.usable if not item.is_contract}
    found = []
    for venue in session.context.store.venues_shown(VENUES):
        its = [each for each in of_type if each.listed.contract.venue == venue]
        here = [each for each in its if each.selection.line == market.line]
        if not its:
            session.note(venue, _NONE_LINKED)
        elif not here:
            session.note(venue, _why_not_at(market.line or 0.0, its))
        elif at_books and outcomes_of(view.market_type, here) not in at_books:
            session.note(
                venue, "Its contracts and the books differ on whether a draw is an outcome."
            )
        else:
            found += here
    return found


def _why_not_at(line: float, linked: Sequence[LinkedContract]) -> str:
    lines = {each.selection.line or 0.0 for each in linked}
    nearest = sorted(sorted(lines, key=lambda other: (abs(other - line), other))[:2])
    push = "" if line % 1 == 0.5 else "This line can push, and no contract can. "
    return f"{push}Its nearest lines are {' and '.join(f'{each:g}' for each in nearest)}."


def _held(
    session: VenueSession, market: MarketLine, query: BoardQuery, linked: Sequence[LinkedContract]
) -> list[Held]:
    """The prices of the board's own moment, which for a close is the start."""
    view, event = market.view, market.view.event
    by = view.moment if view.phase == "in_play" else min(view.moment, event.begins_by)
    is_past = query.as_of is not None or by == event.begins_by
    shown = [each for each in linked if is_shown(each.listed.contract.venue, query.sources)]
    with session.context.store.read() as db:
        priced, league = (
            GameContracts(db).best_prices(shown, by),
            db.team_aliases.league(event.sport),
        )
    if late := len(shown) - len(priced):
        session.note(f"{late} contract(s)", "They were first seen after the moment of this board.")
    return [
        Held(each, depth, against_books(league, view.market_type, each.terms.rules))
        for each, best in priced
        if (depth := depth_of(session, each.listed, each.terms, best, by if is_past else None))
    ]


def _outcomes(
    session: VenueSession, priced: PricedMarket, only: str | None, linked: Sequence[LinkedContract]
) -> list[str]:
    market = priced.market
    quoted = {outcome for item in market.usable for outcome in item.quote.outcomes}
    quoted |= set(outcomes_of(market.view.market_type, linked) if linked else ())
    names = list(dict.fromkeys([*priced.fair, *sorted(quoted, key=outcome_order)]))
    names = [name for name in names if only in (None, name)]
    if len(names) > FIELD_SHOWN:
        session.note(
            f"{len(names) - FIELD_SHOWN} outcomes", "Only the favourites are shown. Name one."
        )
    return names[:FIELD_SHOWN]


def _rank(offer: Offer) -> tuple[bool, bool, float, float]:
    """Sort the best offer first. One whose cost is unknown follows all whose cost is known."""
    is_suspect = any(caveat["code"] == "suspect" for caveat in offer["caveats"])
    return is_suspect, offer["edge_pct"] is None, -(offer["odds"] or 0), -offer["quoted_odds"]


def _row(
    priced: PricedMarket, outcome: str, held: Sequence[Held], query: BoardQuery, setting: Setting
) -> BoardOutcome:
    market, chance = priced.market, priced.fair.get(outcome)
    at_venues = (
        venue_offer(its, outcome, chance, setting)
        for venue in VENUES
        if (its := [each for each in held if each.linked.listed.contract.venue == venue])
    )
    offers = list(filter(None, at_venues))
    direct = {offer["source"] for offer in offers}
    offers += [
        book_offer(item, outcome, chance, setting)
        for item in market.usable
        if not item.is_contract and item.quote.source not in direct
        if outcome in item.quote.outcomes and is_shown(item.quote.source, query.sources)
    ]
    offers.sort(key=_rank)
    return BoardOutcome(
        name=outcome_name(market.view.event, outcome),
        line=own_line(outcome, market.line),
        probability=chance and as_probability(chance),
        fair_odds=chance and as_odds(1 / chance),
        offers=offers,
    )
