"""`compare_venues` finds the same question at the other venues, and what each side costs."""

from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.matching.clauses import opening_of, quoted
from oddsdesk.matching.deciding import deciding_sentences
from oddsdesk.matching.findings import Match, Relation
from oddsdesk.matching.questions import Question
from oddsdesk.model.amounts import ONE, float_micros
from oddsdesk.model.contracts import VENUES, ContractStatus, Listed, Terms, Venue
from oddsdesk.model.games import best_prices_of
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import seconds_since
from oddsdesk.model.trading import OrderBook
from oddsdesk.model.venues import profile_of
from oddsdesk.pricing.depth import Extent
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.board.depth import StoredContract, depth_of, with_books, worth_saying
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.markets.books import cost_of
from oddsdesk.services.markets.completeness import is_complete
from oddsdesk.services.markets.events import sync_if_due
from oddsdesk.services.markets.finding import MarketId, find_market
from oddsdesk.services.markets.own_search import OWN_SEARCH_SECONDS, start_own_searches
from oddsdesk.services.markets.session import VenueSession, expected_venues, why_not_called
from oddsdesk.services.matches.candidates import NEAR_MISSES, own_search_words
from oddsdesk.services.matches.comparer import Comparer
from oddsdesk.services.matches.matcher import Judged, Matcher
from oddsdesk.services.odds.refresh import refresh_books
from oddsdesk.venues.registry import url_of

_NEAR_MISSES_SHOWN = 4
_WEIGHTS = {"inverse": 0.99, "related": 0.9, "different": 0.8}
"""A twin comes before an inverse, and a stated conflict sets a near miss back."""


class CompareQuery(Paged):
    market_id: MarketId
    other_id: str | None = Field(None, max_length=1000, description="Compare with this one only.")
    size: float = Field(100, ge=0.01, le=10**9, description="Contracts to cost a buy of.")


class PriceWithFee(TypedDict):
    outcome: str
    ask: float
    price_with_fee: float | None
    """The average price, with fees, of the part of the size that fills."""
    filled: float | None
    depth: Extent
    age_seconds: int


class AlignedPrices(TypedDict):
    outcome: str
    this: PriceWithFee | None
    other: PriceWithFee | None


class RuleSentences(TypedDict):
    this: list[str]
    other: list[str]


class Comparison(TypedDict):
    market_id: str
    venue: Venue
    title: str
    label: str | None
    url: str | None
    status: ContractStatus
    relation: Relation
    likely: Match | None
    """What an `unsure` pair probably is. Read `sentences` before acting on its prices."""
    reasons: list[str]
    differences: list[str]
    rule: str | None
    """The sentence of its rules that states the question."""
    prices: list[AlignedPrices]
    sentences: NotRequired[RuleSentences]


ComparedPrices = tuple[list[PriceWithFee | None], list[Evidence]]


def compare_venues(context: Context, query: CompareQuery) -> Answer[list[Comparison]]:
    session = VenueSession(context)
    listed = find_market(session, query.market_id)
    named = find_market(session, query.other_id) if query.other_id else None
    if named and named.contract.market_id == listed.contract.market_id:
        raise Refusal("invalid_argument", "market_id and other_id name the same market.")
    venues = [venue for venue in VENUES if venue != listed.contract.venue]
    expected = expected_venues(context, venues)
    for venue in () if named else expected:
        session.missing += sync_if_due(context, venue)
    if not (named or query.cursor):
        _search_partial_catalogues(session, listed, expected)
    pager = Pager(query, context.clock())
    with context.store.read() as db:
        matcher = Matcher(Linker(db, pager.now))
        comparer = Comparer(matcher, listed)
        others = matcher.questions([named]) if named else _others(matcher, comparer, venues)
        compared = sorted(map(comparer.judge, others), key=_rank)
    shown = compared if named else _without_junk(comparer, compared)
    page = shown[pager.offset : pager.offset + pager.limit + 1]
    if has_match := any(each.judgement.match for each in page):
        ours = _prices(session, listed, comparer.question.terms, query.size)
    items = [
        _item(session, comparer.question, ours if has_match else ([], []), each, query.size)
        for each in page
    ]
    if not named and all(each.found.objections for each in compared):
        titles = " or ".join(profile_of(venue).title for venue in expected)
        why = f"Nothing that was found at {titles} is surely the same question."
        advice = "One in quite other words may exist: try search_markets."
        if any(each.judgement.likely for each in compared):
            advice = "Read the likely one's sentences. `oddsdesk link` confirms it."
        session.note("a match", f"{why} {advice}")
    meta = {
        "market_id": listed.contract.market_id,
        "title": listed.title,
        "label": listed.contract.label,
        "rule": _rule(comparer.question.terms),
        "compared": len(compared),
    }
    answer = pager.answer(
        items, context.clock(), worth_saying(session.missing), meta, already_offset=True
    )
    answer.evidence = [listed.evidence, *answer.evidence]
    return answer


def _search_partial_catalogues(session: VenueSession, listed: Listed, venues: list[Venue]) -> None:
    """Ask the own search of each venue whose match a sync may not have brought."""
    context, is_open = session.context, listed.contract.status == "open"
    if not (called := [venue for venue in venues if not why_not_called(context, venue)]):
        return
    with context.store.read() as db:
        states, now = db.venues.syncs(), context.clock()
        partial = [venue for venue in called if not is_complete(states[venue], now)]
        words = own_search_words(Matcher(Linker(db, now)).question(listed)) if partial else ""
    if words:
        searches = start_own_searches(session, words, partial, open_only=is_open)
        wait_for(searches, OWN_SEARCH_SECONDS)


def _others(matcher: Matcher, comparer: Comparer, venues: list[Venue]) -> list[Question]:
    """Return the markets with a manual override, and those on the same game or in like words."""
    found = matcher.read(matcher.db.contracts.with_terms(comparer.overridden))
    own = comparer.on_game.get(comparer.question.listed.contract.market_id)
    for venue in venues:
        on_game = [
            each.listed
            for each in comparer.on_game.values()
            if own and each.listed.contract.venue == venue
            if each.selection.market_type == own.selection.market_type
        ]
        found += matcher.questions(on_game) or matcher.of_rows(
            matcher.candidates.of(comparer.question, venue, NEAR_MISSES)
        )
    return list({each.listed.contract.market_id: each for each in found}.values())


def _rank(each: Judged) -> tuple[bool, bool, float]:
    relation, _, score = each.judgement
    return not each.judgement.match, bool(each.found.objections), -score * _WEIGHTS.get(relation, 1)


def _without_junk(comparer: Comparer, compared: list[Judged]) -> list[Judged]:
    """Keep the matches, what a person or a game has linked, and the few nearest misses."""
    linked, misses, kept = {*comparer.overridden, *comparer.on_game}, 0, []
    for each in compared:
        is_wanted = each.judgement.match or each.question.listed.contract.market_id in linked
        misses += not (is_wanted or each.judgement.is_junk)
        if is_wanted or (not each.judgement.is_junk and misses <= _NEAR_MISSES_SHOWN):
            kept.append(each)
    return kept


def _item(
    session: VenueSession, own: Question, ours: ComparedPrices, judged: Judged, size: float
) -> Item[Comparison]:
    """Return one comparison, with prices side by side only for a sure or a likely match."""
    other, found, judgement = judged
    listed, terms, outcomes = other.listed, other.terms, own.listed.contract.outcomes
    contract, prices, evidence = listed.contract, [], [listed.evidence]
    if judgement.match:
        theirs, seen = _prices(session, listed, terms, size)
        aligned = zip(outcomes, ours[0], theirs[:: -1 if found.is_inverse else 1], strict=True)
        prices = [AlignedPrices(outcome=name, this=a, other=b) for name, a, b in aligned]
        evidence += ours[1] + seen
    row = Comparison(
        market_id=contract.market_id,
        venue=contract.venue,
        title=listed.title,
        label=contract.label,
        url=url_of(listed),
        status=contract.status,
        relation=found.relation,
        likely=judgement.likely,
        reasons=found.reasons,
        differences=found.differences,
        rule=None if found.relation == "different" else _rule(terms),
        prices=prices,
    )
    if judgement.likely:
        this, that = (deciding_sentences(each, found) for each in (own, other))
        row["sentences"] = RuleSentences(this=this, other=that)
    return Item(row, evidence)


def _rule(terms: Terms) -> str | None:
    return quoted(opening_of(terms.rules))[1:-1] or None


def _prices(session: VenueSession, listed: Listed, terms: Terms, size: float) -> ComparedPrices:
    context, contract = session.context, listed.contract
    refresh_books(session, [listed])
    with context.store.read() as db:
        current = StoredContract(listed, terms, best_prices_of(listed), as_of=None)
        (stored,) = with_books(Linker(db, context.clock()), [current])
    depth = depth_of(session, stored)
    if depth is None:
        return [None, None], []
    prices: list[PriceWithFee | None] = []
    for index, name in enumerate(contract.outcomes):
        asks, whole_cents = depth.asks(index), context.settings.kalshi_whole_cents
        cost = cost_of(OrderBook((), asks), float_micros(size), depth.fee, whole_cents)
        prices.append(
            PriceWithFee(
                outcome=name,
                ask=asks[0].price / ONE,
                price_with_fee=cost["average_price_with_fee"],
                filled=cost["filled"] if depth.is_sized(index) else None,
                depth=depth.extent,
                age_seconds=seconds_since(depth.seen.at, context.clock()),
            )
            if asks
            else None
        )
    return prices, depth.evidence
