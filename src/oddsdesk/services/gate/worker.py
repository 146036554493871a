"""Defines the gate's background jobs: expiry, the outbox and Telegram."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, Instant
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approval_messages import show_approval_messages
from oddsdesk.services.gate.audit_log import gate_contexts
from oddsdesk.services.gate.button_callbacks import take_callbacks
from oddsdesk.services.gate.delivery import BOOSTS
from oddsdesk.services.gate.lifecycle import apply_lapses
from oddsdesk.services.notify.destinations import bot_of
from oddsdesk.services.worker import BackgroundJob, Lease

_LEASE = 30 * SECOND
_REVIEW_EVERY = 15 * SECOND


def gate_jobs(context: Context, poll_seconds: int = 2) -> list[BackgroundJob]:
    """Return the gate's jobs. None of them opens the database until the gate has been used."""

    def job(name: str, step: Callable[[], None], lease: Lease | None = None) -> BackgroundJob:
        def step_if_used() -> None:
            if context.settings.signing_key_path(context.home).exists():
                step()

        return BackgroundJob(name, step_if_used, lease=lease)

    approvals = _TelegramApprovals(context, poll_seconds)
    return [
        job("proposal expiry", partial(_expire_proposals, context)),
        job("boost delivery", partial(BOOSTS.deliver_all, context)),
        job("Telegram approvals", approvals.step, approvals.lease),
    ]


def _expire_proposals(context: Context) -> None:
    """Expire what is due in every namespace. One namespace's broken log stops no other."""
    failures = []
    for own in gate_contexts(context):
        try:
            apply_lapses(own)
        except Refusal as refusal:
            failures.append(refusal)
    if failures:
        raise Refusal(failures[0].code, " ".join(each.message for each in failures))


@dataclass
class _TelegramApprovals:
    context: Context
    poll_seconds: int
    lease: Lease = field(default_factory=lambda: Lease("telegram", _LEASE))
    _next_review: Instant = 0

    def step(self) -> None:
        """Bring the approval messages up to date, and take the decisions made on them."""
        context, now = self.context, self.context.clock()
        namespaces, failures, has_buttons = gate_contexts(context), [], False
        if review := now >= self._next_review:
            self._next_review = now + _REVIEW_EVERY
        for own in namespaces:
            failures += show_approval_messages(own, review=review)
            with own.store.read() as db:
                has_buttons |= db.approval_messages.any_with_buttons()
        if has_buttons and (bot := bot_of(context)) and self._take_lease():
            take_callbacks(context, bot, self.poll_seconds)
            failures += [failure for own in namespaces for failure in show_approval_messages(own)]
        if failures:
            raise Refusal("upstream_unavailable", " ".join(failures))

    def _take_lease(self) -> bool:
        with self.context.store.write() as db:
            return self.lease.take(db)
