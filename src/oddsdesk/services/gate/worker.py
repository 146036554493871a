"""The gate's background work: expiry, the outbox and Telegram."""

import logging
import threading
from dataclasses import dataclass, field

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, Instant
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approval_messages import bot_of, show_approval_messages
from oddsdesk.services.gate.audit_log import gate_contexts
from oddsdesk.services.gate.button_callbacks import take_callbacks
from oddsdesk.services.gate.delivery import deliver_due
from oddsdesk.services.gate.lifecycle import apply_lapses
from oddsdesk.services.leases import Lease

LEASE = 30 * SECOND

_POLLER = "telegram"
_REVIEW_EVERY = 15 * SECOND
_POLL_SECONDS = 2
_REST_SECONDS = 1.0
_REST_AFTER_FAILURE_SECONDS = 5.0

log = logging.getLogger(__name__)


@dataclass
class Worker:
    context: Context
    _lease: Lease = field(default_factory=lambda: Lease(_POLLER, LEASE))
    _next_review: Instant = 0

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set. A failure that lasts is logged once."""
        reported: list[str] = []
        while not stop.is_set():
            try:
                failures = self.step(_POLL_SECONDS)
            except Refusal as refusal:
                failures = [refusal.message]
            except Exception:
                log.exception("The gate's worker failed and will try again")
                failures = reported = ["logged above"]
            if failures and failures != reported:
                log.warning("The gate's worker: %s", " ".join(failures))
            reported = failures
            stop.wait(_REST_AFTER_FAILURE_SECONDS if failures else _REST_SECONDS)
        self._lease.release(self.context)

    def step(self, wait_seconds: int = 0) -> list[str]:
        """Returns what went wrong."""
        context = self.context
        if not context.settings.signing_key_path(context.home).exists():
            return []  # The gate was never used, so nothing need be opened.
        namespaces, failures, has_buttons = gate_contexts(context), [], False
        if review := context.clock() >= self._next_review:
            self._next_review = context.clock() + _REVIEW_EVERY
        for own in namespaces:
            try:
                apply_lapses(own)
            except Refusal as refusal:  # One namespace's broken log must not stop the others.
                failures.append(refusal.message)
            deliver_due(own)
            failures += show_approval_messages(own, review=review)
            with own.store.read() as db:
                has_buttons |= db.approval_messages.any_with_buttons()
        if has_buttons and (bot := bot_of(context)) and self._take_lease():
            take_callbacks(context, bot, wait_seconds)
            failures += [failure for own in namespaces for failure in show_approval_messages(own)]
        return failures

    def _take_lease(self) -> bool:
        with self.context.store.write() as db:
            return self._lease.take(db, self.context.clock())
