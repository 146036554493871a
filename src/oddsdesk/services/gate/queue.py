"""Serves the browser's approval queue, and takes a person's decisions from it."""

from datetime import UTC, tzinfo
from typing import NamedTuple

from oddsdesk.model.proposals import Approver, Proposal
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.approvers import actor_of
from oddsdesk.services.gate.audit_log import agent_of, attempt
from oddsdesk.services.gate.decisions import Decision, decide, decisions_open, pass_on
from oddsdesk.services.gate.lifecycle import apply_lapses, find_proposal, terms_hash
from oddsdesk.services.gate.listing import ListedProposal, listed
from oddsdesk.services.gate.outlook import outlook_of
from oddsdesk.services.gate.summary import Figure, figures_of


class Shown(NamedTuple):
    row: ListedProposal
    figures: list[Figure]
    terms_hash: str
    decisions: list[Decision]


def open_boosts(context: Context, zone: tzinfo = UTC) -> list[Shown]:
    """Return the open and the undelivered boosts: first the pending, by how soon they expire."""
    apply_lapses(context)
    with context.store.read() as db:
        undelivered = db.proposals.undelivered()
        held = {each.id: each for each in [*db.proposals.holding_liability(), *undelivered]}
        ranked = sorted(
            held.values(), key=lambda p: (p.status != "pending", p not in undelivered, p.expires_at)
        )
        return [_shown(context, db, proposal, zone) for proposal in ranked]


def one_boost(context: Context, proposal_id: str, zone: tzinfo = UTC) -> Shown | None:
    with context.store.read() as db:
        proposal = db.proposals.get(proposal_id)
        return _shown(context, db, proposal, zone) if proposal else None


def _shown(context: Context, db: Transaction, proposal: Proposal, zone: tzinfo) -> Shown:
    outlook = outlook_of(context, db, proposal)
    return Shown(
        row=listed(context, db, proposal, outlook),
        figures=figures_of(context, db, proposal, outlook, zone),
        terms_hash=terms_hash(proposal.terms),
        decisions=decisions_open(proposal),
    )


def decide_in_browser(
    context: Context, approver: Approver | None, decision: Decision, proposal_id: str, seen: str
) -> None:
    """Record a decision, if `seen` is the hash of the proposal's current terms."""
    with attempt(
        context, actor_of(approver) if approver else agent_of(context), decision
    ) as trying:
        if approver is None:
            raise Refusal("forbidden", "A key cannot decide. Log in as an approver.")
        with context.store.read() as db:
            shown = find_proposal(db, proposal_id, trying)
        if terms_hash(shown.terms) != seen:
            raise Refusal("invalid_argument", "These are not the terms that you were shown.")
        decided = decide(trying, decision, shown, approver, "browser")
    pass_on(context.as_operator(context.namespace), decided)
