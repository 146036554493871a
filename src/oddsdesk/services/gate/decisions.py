"""A person's decision. No operation calls this module, so no tool can reach it."""

from collections.abc import Callable
from typing import Literal

from oddsdesk.model.access import LOCAL
from oddsdesk.model.proposals import Approver, Proposal, ProposalStatus
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, rfc3339
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approvers import TERMINAL, Claim, authenticate
from oddsdesk.services.gate.cards import show_cards
from oddsdesk.services.gate.delivery import deliver_due, delivery_of, enqueue
from oddsdesk.services.gate.ledger import Attempt, attempt
from oddsdesk.services.gate.lifecycle import apply_lapses, find_proposal, gate_write, terms_hash
from oddsdesk.services.gate.listing import ListedProposal
from oddsdesk.services.gate.wording import for_a_person, offer_of, row_of

Decision = Literal["approve", "deny", "withdraw"]

_MOVES: dict[Decision, tuple[tuple[ProposalStatus, ...], ProposalStatus]] = {
    "approve": (("pending",), "approved"),
    "deny": (("pending", "approved"), "denied"),
    "withdraw": (("pending", "approved", "published"), "withdrawn"),
}


def decide_at_terminal(
    context: Context,
    decision: Decision,
    proposal_id: str,
    claim: Claim,
    show: Callable[[str], None],
) -> ListedProposal:
    with context.store.read() as db:
        context = context.as_operator(db.proposals.namespace_of(proposal_id.strip()) or LOCAL)
    with attempt(context, TERMINAL, decision) as trying:
        apply_lapses(context)
        with context.store.read() as db:
            shown = find_proposal(db, proposal_id.strip(), trying)
            _check_move(shown, decision)
            show("\n".join(for_a_person(context, db, shown)).rstrip())
        decided = decide(trying, decision, shown, authenticate(trying, claim), "terminal")
    pass_on(context, decided)
    with context.store.read() as db:
        return ListedProposal(**row_of(context, decided), delivery=delivery_of(db, decided.id))


def decide(
    trying: Attempt, decision: Decision, shown: Proposal, approver: Approver, channel: str
) -> Proposal:
    """The caller has established that `approver` is the one deciding, and has seen `shown`."""
    context = trying.context
    with gate_write(context) as db:
        proposal, now = find_proposal(db, shown.id, trying), context.clock()
        _check_move(proposal, decision)
        decided = db.proposals.change(
            proposal,
            status=_MOVES[decision][1],
            decided_by=approver.name,
            holds_liability=decision == "approve",
            approved_terms=terms_hash(shown.terms) if decision == "approve" else None,
            # The agent gets a whole period to publish in, however late the person came.
            expires_at=min(
                now + context.settings.gate_proposal_seconds * SECOND, shown.terms.starts_at
            ),
        )
        if proposal.status == "published":
            notice = {"withdrawn_at": rfc3339(now), "withdrawn_by": approver.name}
            enqueue(context, db, decided.terms, "boost.withdrawn", {**offer_of(decided), **notice})
        trying.details |= {"channel": channel, "terms_hash": terms_hash(shown.terms)}
        trying.succeed(db, f"It was {proposal.status}, and is now {decided.status}.")
    return decided


def pass_on(context: Context, decided: Proposal) -> None:
    deliver_due(context, decided.id)
    show_cards(context)


def decisions_open(proposal: Proposal) -> list[Decision]:
    return [decision for decision, (before, _) in _MOVES.items() if proposal.status in before]


def _check_move(proposal: Proposal, decision: Decision) -> None:
    if decision not in decisions_open(proposal):
        hint = " `oddsdesk withdraw` takes it back." if proposal.status == "published" else ""
        raise Refusal(
            "expired" if proposal.status == "expired" else "invalid_argument",
            f"This proposal is {proposal.status} already.{hint}",
        )
