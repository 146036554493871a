"""Checks a boost against the operator's limits."""

from decimal import Decimal

from typing_extensions import TypedDict

from oddsdesk.model.proposals import BoostTerms
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.pricing.limits import (
    Assessment,
    Exposure,
    Limits,
    assess,
    expected_cost_of,
    largest_total_stake,
    plain,
    price_limit,
    smallest_boost,
)
from oddsdesk.services.context import Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.gate.audit_log import Attempt
from oddsdesk.services.gate.reference import GateReference, selection_of
from oddsdesk.services.odds.wording import as_percent


class Arithmetic(TypedDict):
    boosted_odds: float
    odds_before: float
    odds_before_basis: str
    odds_before_sources: list[str]
    fair_odds: float
    over_fair_pct: float
    max_over_fair_pct: float
    highest_odds: float | None
    devig: str
    reference: list[str]
    currency: str
    max_stake: float
    max_stake_cap: float
    max_total_stake: float
    expected_cost: float
    liability: float
    event_liability: float
    event_liability_cap: float
    total_liability: float
    total_liability_cap: float


def check_before_publishing(
    db: Transaction,
    settings: Settings,
    terms: BoostTerms,
    reference: GateReference,
    trying: Attempt | None = None,
) -> Arithmetic:
    """Check that the market is still the proposed one, and the boost still inside the envelope."""
    if reference.selection != selection_of(terms):
        raise Refusal(
            "outside_envelope", "The market is not the approved one any more. Propose again."
        )
    # The last books on a line that the rest have left are slow, and their price is not fair.
    left = sum(book in reference.elsewhere for book in terms.reference)
    if 2 * left > len(terms.reference):
        raise Refusal(
            "outside_envelope",
            f"{left} of the {len(terms.reference)} books behind the approved price have moved to "
            "another line. Propose again.",
        )
    return check_envelope(db, settings, terms, reference, trying)


def check_envelope(
    db: Transaction,
    settings: Settings,
    terms: BoostTerms,
    reference: GateReference,
    trying: Attempt | None,
) -> Arithmetic:
    """Return the arithmetic, or refuse. Totals include this boost.

    An attempt holds the write lock, so that racing proposals see each other.
    """
    limits = Limits(
        boost_pct=settings.gate_max_boost_pct,
        stake=settings.gate_max_stake,
        event_liability=settings.gate_max_event_liability,
        total_liability=settings.gate_max_total_liability,
        pending=settings.gate_max_pending,
        odds_before=reference.price_before.odds,
    )
    held, before = _exposure(db, terms, reference), reference.price_before
    found = assess(
        odds=terms.boosted_odds,
        stake=terms.max_stake,
        total_stake=terms.max_total_stake,
        fair_odds=reference.fair_odds,
        limits=limits,
        held=held,
    )
    arithmetic = Arithmetic(
        boosted_odds=float(terms.boosted_odds),
        odds_before=float(before.odds),
        odds_before_basis=before.basis,
        odds_before_sources=list(before.sources),
        fair_odds=float(reference.fair_odds),
        over_fair_pct=as_percent(float(found.over_fair_pct)),
        max_over_fair_pct=float(limits.boost_pct),
        highest_odds=None if found.highest_odds is None else float(found.highest_odds),
        devig=settings.gate_devig,
        reference=reference.books,
        currency=terms.currency,
        max_stake=float(terms.max_stake),
        max_stake_cap=float(limits.stake),
        max_total_stake=float(terms.max_total_stake),
        expected_cost=float(
            expected_cost_of(terms.boosted_odds, terms.max_total_stake, reference.fair_odds)
        ),
        liability=float(found.liability),
        event_liability=float(held.event + found.liability),
        event_liability_cap=float(limits.event_liability),
        total_liability=float(held.total + found.liability),
        total_liability_cap=float(limits.total_liability),
    )
    if trying:
        captures = sorted({f"sha256:{evidence.sha256}" for evidence in reference.evidence})
        trying.details = {**reference.selection._asdict(), **arithmetic, "captures": captures}
    if not found.breaches:
        return arithmetic
    advice, alternatives = _advice(terms, reference, limits, found)
    if held.pending >= limits.pending:
        advice, alternatives = "Wait until a person has decided on some.", []
    if terms.boosted_odds <= before.odds:
        advice = f"The price before the boost is {before.origin}. {advice}"
    raise Refusal(
        "outside_envelope",
        f"Outside the envelope: {'; '.join(found.breaches)}. {advice}",
        alternatives=alternatives,
        missing=reference.missing,
        meta={"arithmetic": arithmetic},
    )


def _advice(
    terms: BoostTerms, reference: GateReference, limits: Limits, found: Assessment
) -> tuple[str, list[dict[str, float]]]:
    """Return what to do about a refused boost, and terms that would pass, the nearest first."""

    def passing(odds: Decimal, total_stake: Decimal = terms.max_total_stake) -> dict[str, float]:
        return {
            "boosted_odds": float(odds),
            "max_stake": float(min(terms.max_stake, limits.stake, total_stake)),
            "max_total_stake": float(total_stake),
        }

    before, highest = reference.price_before.odds, found.highest_odds
    if highest is not None:
        advice = f"The highest odds that would pass are {plain(highest)}."
        if terms.boosted_odds <= before and smallest_boost(before) < highest:
            return advice, [passing(smallest_boost(before)), passing(highest)]
        return advice, [passing(highest)]
    limit = price_limit(reference.fair_odds, limits.boost_pct)
    if limit <= before:
        return f"No odds would pass, since the limit of {plain(limit)} is no boost.", []
    odds = min(terms.boosted_odds if terms.boosted_odds > before else smallest_boost(before), limit)
    total_stake = largest_total_stake(odds, found.liability_left)
    smaller = [passing(odds, total_stake)] if total_stake > 0 else []
    return "No odds would pass with this max_total_stake.", smaller


def _exposure(db: Transaction, terms: BoostTerms, reference: GateReference) -> Exposure:
    """Sum the other boosts' liability, counting released ones if their game was postponed."""
    # What a key may not see is the same game all the same.
    game = Linker(db.seen_by_operator(), terms.proposed_at).find(terms.event_id)
    ids = {terms.event_id, *(game.ids if game else ()), *reference.event.ids}
    released = [p for p in db.proposals.published_on(ids) if not p.holds_liability]
    holding = db.proposals.holding_liability() + released
    others = [proposal for proposal in holding if proposal.id != terms.proposal_id]
    is_new = len(others) == len(holding)
    return Exposure(
        event=sum((p.liability for p in others if p.terms.event_id in ids), Decimal(0)),
        total=sum((p.liability for p in others), Decimal(0)),
        pending=sum(p.status == "pending" for p in others) if is_new else 0,
    )
