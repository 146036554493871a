"""Finding a proposal, and what time alone does to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import msgspec

from oddsdesk.model.events import Event
from oddsdesk.model.proposals import Proposal, ProposalStatus, Terms
from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.time import DAY, Instant
from oddsdesk.proof.canonical import digest
from oddsdesk.services.context import Context
from oddsdesk.services.gate.ledger import DESK, Attempt

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

_VANISHED_FOR = DAY
"""An event that the feed dropped may still be played, so its liability is held this much longer."""

_WHY_NOT: dict[ProposalStatus, tuple[Code, str]] = {
    "pending": ("not_approved", "No person has approved this proposal."),
    "approved": ("invalid_argument", "This proposal is approved already."),
    "published": ("token_used", "This boost is published already. list_proposals shows it."),
    "denied": ("approval_denied", "A person denied this proposal. It cannot be published."),
    "withdrawn": ("approval_denied", "A person withdrew this proposal. It cannot be published."),
    "expired": ("expired", "This proposal has expired. Propose it again."),
}


@contextmanager
def gate_write(context: Context) -> Iterator["Transaction"]:
    """A write in which every status is current. Lapses commit first, so a refusal keeps them."""
    apply_lapses(context)
    with context.store.write() as db:
        _lapse(context, db)
        yield db


def apply_lapses(context: Context) -> None:
    with context.store.read() as db:
        any_due = any(_lapsed(db, context.clock()))
    if any_due:
        with context.store.write() as db:
            _lapse(context, db)


def find_proposal(db: "Transaction", proposal_id: str, trying: Attempt | None = None) -> Proposal:
    proposal = db.proposals.get(proposal_id)
    if proposal is None:
        raise Refusal("not_found", "No proposal has this id. See list_proposals.")
    if trying:
        trying.proposal_id = proposal.id
    return proposal


def refuse_for_status(proposal: Proposal) -> NoReturn:
    raise Refusal(*_WHY_NOT[proposal.status])


def terms_hash(terms: Terms) -> str:
    return digest(msgspec.to_builtins(terms))


def _lapse(context: Context, db: "Transaction") -> None:
    for proposal, reason in list(_lapsed(db, context.clock())):
        is_boost = proposal.status == "published"
        status = proposal.status if is_boost else "expired"
        db.proposals.change(proposal, status=status, holds_liability=False)
        Attempt(context, DESK, "release" if is_boost else "expire", proposal.id).succeed(db, reason)


def _lapsed(db: "Transaction", now: Instant) -> Iterator[tuple[Proposal, str]]:
    events: dict[str, Event | None] = {}
    for proposal in db.proposals.holding_liability():
        event_id = proposal.terms.event_id
        if event_id not in events:
            events[event_id] = db.events.get(event_id, now)
        event = events[event_id]
        starts_at = event.starts_at if event else proposal.terms.starts_at
        if proposal.status == "published":
            is_gone = event is None or event.status == "vanished"
            if (event and event.status == "finished") or (
                is_gone and now > starts_at + _VANISHED_FOR
            ):
                yield proposal, "The event is over, so its liability no longer counts."
        elif now >= min(proposal.expires_at, starts_at):
            why = "The event began" if now >= starts_at else "Its time ran out"
            yield proposal, f"{why} before it was published."
