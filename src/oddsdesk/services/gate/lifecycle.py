"""Finds proposals, and expires, shortens or releases them as time passes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import msgspec

from oddsdesk.model.events import Event
from oddsdesk.model.proposals import BoostTerms, Proposal, ProposalStatus
from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.time import DAY, Instant
from oddsdesk.proof.canonical import digest
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.audit_log import DESK, Attempt
from oddsdesk.services.gate.delivery import enqueue_earlier_end

_LONGEST_GAME = DAY
_LONGEST_TOURNAMENT = 7 * DAY

_WHY_NOT: dict[ProposalStatus, tuple[Code, str]] = {
    "pending": ("not_approved", "No person has approved this proposal."),
    "approved": ("invalid_argument", "This proposal is approved already."),
    "published": ("token_used", "This boost is published already. list_proposals shows it."),
    "denied": ("approval_denied", "A person denied this proposal. It cannot be published."),
    "withdrawn": ("approval_denied", "A person withdrew this proposal. It cannot be published."),
    "expired": ("expired", "This proposal has expired. Propose it again."),
}


@contextmanager
def gate_write(context: Context) -> Iterator[Transaction]:
    """Open a write with every status current. Expiries commit first, so a refusal keeps them."""
    with context.store.write() as db:
        if not _lapse(context, db):
            yield db
            return
    with context.store.write() as db:
        _lapse(context, db)
        yield db


def apply_lapses(context: Context) -> None:
    with context.store.read() as db:
        any_due = any(_lapsed(context, db))
    if any_due:
        with context.store.write() as db:
            _lapse(context, db)


def find_proposal(db: Transaction, proposal_id: str, trying: Attempt | None = None) -> Proposal:
    proposal = db.proposals.get(proposal_id)
    if proposal is None:
        raise Refusal("not_found", "No proposal has this id. See list_proposals.")
    if trying:
        trying.proposal_id = proposal.id
    return proposal


def refuse_for_status(proposal: Proposal) -> NoReturn:
    raise Refusal(*_WHY_NOT[proposal.status])


def terms_hash(terms: BoostTerms) -> str:
    return digest(msgspec.to_builtins(terms))


def _lapse(context: Context, db: Transaction) -> bool:
    """Apply the changes that time has made due, and return whether there were any."""
    due = list(_lapsed(context, db))
    for proposal, action, reason, starts_at in due:
        if action == "shorten":
            db.proposals.change(proposal, expires_at=starts_at)
            enqueue_earlier_end(context, db, proposal.terms, starts_at)
        else:
            status = "expired" if action == "expire" else proposal.status
            db.proposals.change(proposal, status=status, holds_liability=False)
        Attempt(context, DESK, action, proposal.id).succeed(db, reason)
    return bool(due)


def _lapsed(context: Context, db: Transaction) -> Iterator[tuple[Proposal, str, str, Instant]]:
    """Yield each proposal with the action that is due, why, and its event's current start."""
    now, holding = context.clock(), db.proposals.holding_liability()
    all_events = db.seen_by_operator().events  # One that a key cannot see is not gone.
    events = {each: all_events.get(each, now) for each in {p.terms.event_id for p in holding}}
    for proposal in holding:
        event = events[proposal.terms.event_id]
        starts_at = event.starts_at if event else proposal.terms.starts_at
        if proposal.status != "published":
            if now >= min(proposal.expires_at, starts_at):
                why = "The event began" if now >= starts_at else "Its time ran out"
                yield proposal, "expire", f"{why} before it was published.", starts_at
        elif starts_at < proposal.expires_at and now < proposal.expires_at:
            yield (
                proposal,
                "shorten",
                "The start moved earlier, and the boost ends at it.",
                starts_at,
            )
        elif _is_over(event, starts_at, now):
            yield (
                proposal,
                "release",
                "The event is over, so its liability no longer counts.",
                starts_at,
            )


def _is_over(event: Event | None, starts_at: Instant, now: Instant) -> bool:
    """Whether the event has a result, or has gone unlisted for longer than it could last."""
    if event is None:
        return now > starts_at + _LONGEST_GAME
    longest = _LONGEST_GAME if event.away else _LONGEST_TOURNAMENT
    return event.completed or now > max(starts_at, event.last_listed_at) + longest
