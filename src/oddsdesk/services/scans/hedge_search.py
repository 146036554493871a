"""Shortlists, by listed prices, the hedges on matched questions and inside one event."""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import Contract, ContractFilters
from oddsdesk.model.pairs import KeptPair
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.words import SearchWords
from oddsdesk.pricing.arbitrage import hedges
from oddsdesk.pricing.arbitrage.hedges import Hedge
from oddsdesk.services.context import Transaction
from oddsdesk.services.markets.market_ids import EVERY_ROW
from oddsdesk.services.matches.comparer import CONTRACTS
from oddsdesk.services.odds.source_names import is_shown

MOST_PRICED = 200


class HedgeRule(NamedTuple):
    category: str | None
    event_id: str | None
    sources: Sequence[str] | None
    include_likely: bool
    wants_gaps: bool
    """Whether to list where the venues disagree, and not only what makes a profit."""
    min_return_pct: float


class Lead(NamedTuple):
    """A hedge that the listed prices make worth pricing at depth."""

    hedge: Hedge
    merit: float
    pair: KeptPair | None = None


class Shortlist(NamedTuple):
    leads: list[Lead]
    pairs: int
    events: int
    left_out: Counter[str]
    beyond: int
    """How many further leads there are."""


def shortlist(db: Transaction, rule: HedgeRule) -> Shortlist:
    events = _events_in_scope(db, rule)

    def is_wanted(contracts: Sequence[Contract]) -> bool:
        return all(is_shown(each.venue, rule.sources) for each in contracts) and (
            events is None or any(each.event_id in events for each in contracts)
        )

    pairs = [each for each in _pairs(db) if is_wanted(each[1:])]
    found = [lead for each in pairs if (lead := _across_venues(*each, rule))]
    leads = [it for it in found if rule.include_likely or not (it.pair and it.pair.is_likely)]
    left_out, searched = Counter(likely=len(found) - len(leads)), 0
    left_out["no_quotes"] = sum(not all(it.bid or it.ask for it in each[1:]) for each in pairs)
    for dependencies, contracts in () if rule.wants_gaps else db.matches.open_events(events):
        if is_wanted(contracts):
            asks, searched = hedges.listed_asks(contracts), searched + 1
            leads += [
                Lead(it, it.return_at(asks)) for it in hedges.inside_event(dependencies, asks)
            ]
    best = nlargest(MOST_PRICED, sorted(leads, key=lambda it: it.hedge), key=lambda it: it.merit)
    return Shortlist(best, len(pairs), searched, left_out, len(leads) - len(best))


def gap_between(one: Contract, other: Contract, *, is_inverse: bool) -> float | None:
    """Return the points of probability between two markets' mids. Each needs both prices."""
    if not (one.bid and one.ask and other.bid and other.ask):
        return None
    ours, theirs = (one.bid + one.ask) / 2, (other.bid + other.ask) / 2
    return 100 * abs(ours - (ONE - theirs if is_inverse else theirs)) / ONE


def _events_in_scope(db: Transaction, rule: HedgeRule) -> set[str | None] | None:
    if not rule.category:
        return {rule.event_id} if rule.event_id else None
    tagged = ContractFilters(status="open", category=rule.category, event_id=rule.event_id)
    events = {event for _, event in db.search.in_order(SearchWords(), tagged, "volume", EVERY_ROW)}
    if not events:
        raise Refusal(
            "not_found",
            "No open market that is held has this category or tag. Leave it out, or try "
            "Politics, Economics, Crypto or Sports.",
        )
    return events - {None}


def _pairs(db: Transaction) -> Iterator[tuple[KeptPair, Contract, Contract]]:
    """Yield the open pairs that matching has kept, as a person's overrides amend them."""
    overrides = {tuple(sorted(each[1:3])): each.verdict for each in db.overrides.of_kind(CONTRACTS)}
    yield from (each for each in db.matches.open_pairs() if each[0][:2] not in overrides)
    named = db.contracts.with_terms({market_id for pair in overrides for market_id in pair})
    held = {it.contract.market_id: it.contract for it, _ in named if it.contract.status == "open"}
    for (one, other), verdict in overrides.items():
        if verdict != "different" and one in held and other in held:
            yield KeptPair(one, other, verdict == "inverse", False), held[one], held[other]


def _across_venues(pair: KeptPair, one: Contract, other: Contract, rule: HedgeRule) -> Lead | None:
    asks = hedges.listed_asks([one, other])
    hedge = hedges.across_venues(pair.one, pair.other, asks, is_inverse=pair.is_inverse)
    gain = hedge.return_at(asks)
    if not rule.wants_gaps:
        return Lead(hedge, gain, pair) if gain > 0 else None
    gap = gap_between(one, other, is_inverse=pair.is_inverse)
    return Lead(hedge, gap, pair) if gap and 100 * gain >= rule.min_return_pct else None
