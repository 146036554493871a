"""Records a person's decision. No operation calls this module, so no tool can reach it."""

from collections.abc import Callable
from typing import Literal

from oddsdesk.model.access import LOCAL
from oddsdesk.model.proposals import Approver, Proposal, ProposalStatus
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, rfc3339
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approval_messages import show_approval_messages
from oddsdesk.services.gate.approvers import TERMINAL, Credentials, authenticate
from oddsdesk.services.gate.audit_log import Attempt, attempt
from oddsdesk.services.gate.delivery import BOOSTS, enqueue_boost_message
from oddsdesk.services.gate.lifecycle import apply_lapses, find_proposal, gate_write, terms_hash
from oddsdesk.services.gate.listing import ListedProposal, listed
from oddsdesk.services.gate.outlook import outlook_of
from oddsdesk.services.gate.summary import for_a_person
from oddsdesk.services.gate.wording import offer_of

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
    credentials: Credentials,
    show: Callable[[str], None],
) -> ListedProposal:
    with context.store.read() as db:
        context = context.as_operator(db.proposals.namespace_of(proposal_id.strip()) or LOCAL)
    with attempt(context, TERMINAL, decision) as trying:
        apply_lapses(context)
        with context.store.read() as db:
            shown = find_proposal(db, proposal_id.strip(), trying)
            _check_move(shown, decision)
            summary = for_a_person(context, db, shown, outlook_of(context, db, shown))
        show("\n".join(summary).rstrip() + "\n\n" + _consequence(shown, decision))
        decided = decide(trying, decision, shown, authenticate(trying, credentials), "terminal")
    pass_on(context, decided)
    with context.store.read() as db:
        return listed(context, db, decided)


def decide(
    trying: Attempt,
    decision: Decision,
    shown: Proposal,
    approver: Approver,
    channel: str,
    *,
    only_if_pending: bool = False,
) -> Proposal:
    """Record a decision. Repeating one changes nothing and returns the proposal as it stands.

    The caller has established that `approver` is the one deciding, and has seen `shown`.
    """
    context = trying.context
    with gate_write(context) as db:
        proposal, now = find_proposal(db, shown.id, trying), context.clock()
        _check_move(proposal, decision)
        if _is_repeat(proposal, decision):
            trying.record(db, "unchanged", f"It is {proposal.status} already.")
            return proposal
        if only_if_pending and proposal.status != "pending":
            raise Refusal(
                "invalid_argument",
                f"This proposal is {proposal.status} already. To {decision} it all the same, use "
                "the browser or the terminal.",
            )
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
            enqueue_boost_message(
                context, db, decided.terms, "boost.withdrawn", {**offer_of(decided), **notice}
            )
        trying.details |= {"channel": channel, "terms_hash": terms_hash(shown.terms)}
        trying.succeed(db, f"It was {proposal.status}, and is now {decided.status}.")
    return decided


def pass_on(context: Context, decided: Proposal) -> None:
    BOOSTS.deliver_due(context, decided.id)
    show_approval_messages(context)


def decisions_open(proposal: Proposal) -> list[Decision]:
    return [decision for decision, (before, _) in _MOVES.items() if proposal.status in before]


def _is_repeat(proposal: Proposal, decision: Decision) -> bool:
    """Whether the decision has been made. An agent may publish between two clicks on Approve."""
    return proposal.status == _MOVES[decision][1] or (
        decision == "approve" and proposal.status == "published"
    )


def _consequence(proposal: Proposal, decision: Decision) -> str:
    if _is_repeat(proposal, decision):
        return f"It is {proposal.status} already, so nothing will change."
    for_good = "" if decision == "approve" else " That cannot be undone."
    return f"Your passphrase will {decision.upper()} this boost.{for_good}"


def _check_move(proposal: Proposal, decision: Decision) -> None:
    if decision not in decisions_open(proposal) and not _is_repeat(proposal, decision):
        hint = " `oddsdesk withdraw` takes it back." if proposal.status == "published" else ""
        raise Refusal(
            "expired" if proposal.status == "expired" else "invalid_argument",
            f"This proposal is {proposal.status} already.{hint}",
        )
