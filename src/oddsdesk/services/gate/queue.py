"""The approval queue in a browser: what a person is shown, and their decision on it."""

from typing import NamedTuple

from oddsdesk.model.proposals import Approver
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approvers import actor_of
from oddsdesk.services.gate.decisions import Decision, decide, decisions_open, pass_on
from oddsdesk.services.gate.ledger import agent_of, attempt
from oddsdesk.services.gate.lifecycle import apply_lapses, find_proposal, terms_hash
from oddsdesk.services.gate.wording import ProposalRow, figures_of, row_of


class Shown(NamedTuple):
    row: ProposalRow
    figures: list[tuple[str, str]]
    terms_hash: str
    decisions: list[Decision]


def open_boosts(context: Context) -> list[Shown]:
    """Those that wait for a person come first, and the most urgent of them on top."""
    apply_lapses(context)
    with context.store.read() as db:
        held = db.proposals.holding_liability()
        return [
            Shown(
                row_of(context, proposal),
                figures_of(context, db, proposal, is_renewed=True),
                terms_hash(proposal.terms),
                decisions_open(proposal),
            )
            for proposal in sorted(held, key=lambda p: (p.status != "pending", p.expires_at))
        ]


def decide_in_browser(
    context: Context, approver: Approver | None, decision: Decision, proposal_id: str, seen: str
) -> None:
    """`seen` is the hash of the terms that were on the page."""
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
