"""Holding a boost to the operator's limits."""

from decimal import Decimal
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from oddsdesk.model.proposals import Terms
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.pricing.limits import Exposure, Limits, assess, plain
from oddsdesk.services.games import Linker
from oddsdesk.services.gate.ledger import Attempt
from oddsdesk.services.gate.reference import Reference
from oddsdesk.services.odds.wording import as_percent

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction


class Arithmetic(TypedDict):
    boosted_odds: float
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
    liability: float
    event_liability: float
    event_liability_cap: float
    total_liability: float
    total_liability_cap: float


def check_envelope(
    db: "Transaction", settings: Settings, terms: Terms, reference: Reference, trying: Attempt
) -> Arithmetic:
    """Under the write lock, so that racing proposals see each other. Totals include this one."""
    limits = Limits(
        boost_pct=settings.gate_max_boost_pct,
        stake=settings.gate_max_stake,
        event_liability=settings.gate_max_event_liability,
        total_liability=settings.gate_max_total_liability,
        pending=settings.gate_max_pending,
    )
    held = _exposure(db, terms, reference)
    found = assess(
        terms.boosted_odds,
        terms.max_stake,
        terms.max_total_stake,
        reference.fair_odds,
        limits,
        held,
    )
    arithmetic = Arithmetic(
        boosted_odds=float(terms.boosted_odds),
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
        liability=float(found.liability),
        event_liability=float(held.event + found.liability),
        event_liability_cap=float(limits.event_liability),
        total_liability=float(held.total + found.liability),
        total_liability_cap=float(limits.total_liability),
    )
    captures = sorted({f"sha256:{evidence.sha256}" for evidence in reference.evidence})
    trying.details = {**reference.selection._asdict(), **arithmetic, "captures": captures}
    if not found.breaches:
        return arithmetic
    highest, alternatives = found.highest_odds, []
    if held.pending >= limits.pending:
        advice = "Wait until a person has decided on some."
    elif highest is None:
        advice = "No odds would pass with this max_total_stake."
    else:
        advice = f"The highest odds that would pass are {plain(highest)}."
        alternatives.append(
            {
                "boosted_odds": float(highest),
                "max_stake": float(min(terms.max_stake, limits.stake)),
                "max_total_stake": float(terms.max_total_stake),
            }
        )
    raise Refusal(
        "outside_envelope",
        f"Outside the envelope: {'; '.join(found.breaches)}. {advice}",
        alternatives=alternatives,
        missing=reference.missing,
        meta={"arithmetic": arithmetic},
    )


def _exposure(db: "Transaction", terms: Terms, reference: Reference) -> Exposure:
    """A boost's liability is released when its event seems over, and a postponed one comes back."""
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
