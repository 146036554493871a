"""Handles decisions that arrive as button callbacks from Telegram."""

from contextlib import suppress

from oddsdesk.model.access import LOCAL
from oddsdesk.model.names import tidy
from oddsdesk.model.refusal import Refusal
from oddsdesk.outlets.telegram import Bot, ButtonCallback
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approvers import actor_of
from oddsdesk.services.gate.audit_log import attempt
from oddsdesk.services.gate.decisions import Decision, decide
from oddsdesk.services.gate.lifecycle import find_proposal
from oddsdesk.services.gate.outlook import outlook_of

_BUTTONS: dict[str, Decision] = {"approve": "approve", "deny": "deny"}


def take_callbacks(context: Context, bot: Bot, wait_seconds: int) -> None:
    """Handle waiting callbacks. Call this only under the lease: Telegram allows one poller."""
    updates = bot.updates(None, wait_seconds)
    while updates:
        for update in updates:
            if callback := update.callback_query:
                text = _take(context, callback)
                with suppress(Refusal):  # A callback that waited for the desk is too old to answer.
                    bot.answer(callback, text)
        updates = bot.updates(updates[-1].update_id + 1, 0)


def _take(context: Context, callback: ButtonCallback) -> str:
    """Apply one callback and return the reply. Telegram authenticates only its sender's id."""
    button, _, approval_id = tidy(callback.data).partition(":")
    decision = _BUTTONS.get(button)
    with context.store.read() as db:
        context = context.as_operator(db.approval_messages.namespace_of(approval_id) or LOCAL)
    try:
        with attempt(context, f"telegram:{callback.user.id}", decision or "press") as trying:
            with context.store.read() as db:
                approval = db.approval_messages.get(approval_id)
                shown = approval and find_proposal(db, approval.proposal_id, trying)
                approver = next(
                    (a for a in db.approvers.all() if a.telegram_id == callback.user.id), None
                )
            if approver is None:
                raise Refusal("forbidden", "This Telegram account is not an approver's.")
            trying.actor = actor_of(approver)
            message = callback.message
            sent_from = message and (message.chat.id, message.message_id)
            is_ours = approval and sent_from == (approval.chat_id, approval.message_id)
            if not (decision and shown and is_ours):
                raise Refusal("forbidden", "This button is not on one of the desk's cards.")
            # The buttons outlast a decision by a moment, and a stray click must not undo it.
            decided = decide(trying, decision, shown, approver, "telegram", only_if_pending=True)
    except Refusal as refusal:
        return refusal.message
    with context.store.read() as db:
        caveats = outlook_of(context, db, decided).caveats
    return " ".join([f"{decided.status.capitalize()}.", *(caveat["text"] for caveat in caveats)])
