"""Describes a proposal for an agent."""

import os
import shlex

from typing_extensions import TypedDict

from oddsdesk.model.access import LOCAL
from oddsdesk.model.proposals import Proposal, ProposalStatus
from oddsdesk.model.settings import HOME_VARIABLE
from oddsdesk.model.time import rfc3339
from oddsdesk.pricing.limits import expected_cost_of
from oddsdesk.services.context import Context


class BoostOffer(TypedDict):
    proposal_id: str
    event_id: str
    event: str
    market_type: str
    subject: str | None
    outcome: str
    line: float | None
    boosted_odds: float
    max_stake: float
    max_total_stake: float
    currency: str
    liability: float


class ProposalRow(BoostOffer):
    status: ProposalStatus
    holds_liability: bool
    fair_odds: float | None
    odds_before: float | None
    expected_cost: float | None
    starts_at: str
    proposed_at: str
    expires_at: str | None
    decided_by: str | None
    note: str | None


def offer_of(proposal: Proposal) -> BoostOffer:
    terms = proposal.terms
    return BoostOffer(
        proposal_id=terms.proposal_id,
        event_id=terms.event_id,
        event=terms.event,
        market_type=terms.market_type,
        subject=terms.subject,
        outcome=terms.outcome,
        line=terms.line,
        boosted_odds=float(terms.boosted_odds),
        max_stake=float(terms.max_stake),
        max_total_stake=float(terms.max_total_stake),
        currency=terms.currency,
        liability=float(proposal.liability),
    )


def row_of(proposal: Proposal) -> ProposalRow:
    terms, fair, before = proposal.terms, proposal.fair_odds, proposal.price_before
    cost = expected_cost_of(terms.boosted_odds, terms.max_total_stake, terms.fair_odds)
    can_lapse = proposal.status in ("pending", "approved", "expired")
    return ProposalRow(
        **offer_of(proposal),
        status=proposal.status,
        holds_liability=proposal.holds_liability,
        fair_odds=float(fair) if fair else None,
        odds_before=float(before.odds) if before else None,
        expected_cost=float(cost) if fair else None,
        starts_at=rfc3339(terms.starts_at),
        proposed_at=rfc3339(terms.proposed_at),
        expires_at=rfc3339(proposal.expires_at) if can_lapse else None,
        decided_by=proposal.decided_by,
        note=terms.note,
    )


def _command(context: Context, arguments: str) -> str:
    """Return a command for a person's terminal, which lacks the server's environment."""
    is_named = os.environ.get(HOME_VARIABLE) and context.key is None  # Others get no path of ours.
    home = f"{HOME_VARIABLE}={shlex.quote(str(context.home))} " if is_named else ""
    return f"`{home}oddsdesk {arguments}`"


def add_approver_command(context: Context) -> str:
    where = "" if context.namespace == LOCAL else f" --namespace {context.namespace}"
    return _command(context, f"approver add NAME{where}")


def how_to_approve(context: Context, proposal_id: str) -> str:
    card = "presses Approve on its Telegram card, or " if context.settings.telegram_token else ""
    return (
        f"A person {card}runs {_command(context, f'approve {proposal_id} --as NAME')} in their own "
        "terminal. Tell them so, and never ask for their passphrase. Then call approve_proposal."
    )
