"""Keeps each proposal's approval messages in Telegram in step with it."""

import secrets

from oddsdesk.model.proposals import ApprovalMessage, Proposal
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import SECOND
from oddsdesk.outlets import telegram
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.lifecycle import find_proposal
from oddsdesk.services.gate.outlook import Outlook, outlook_of
from oddsdesk.services.gate.summary import for_a_person
from oddsdesk.services.notify.destinations import bot_of

_RETRY_AFTER = 20 * SECOND


def add_approval_messages(context: Context, db: Transaction, proposal: Proposal) -> list[Missing]:
    """Queue an approval message for the operator's team chat, or else for each approver."""
    settings = context.settings
    if settings.telegram_token is None:
        return []
    users = [approver.telegram_id for approver in db.approvers.all() if approver.telegram_id]
    if not users:
        why = "no approver has a Telegram id; see `oddsdesk approver update --help`"
        return [Missing(what="Telegram card", why=why)]
    team_chat = settings.telegram_chat_id if context.is_own else None
    for chat_id in [team_chat] if team_chat else users:
        db.approval_messages.add(
            ApprovalMessage(secrets.token_urlsafe(16), proposal.id, chat_id), context.clock()
        )
    return []


def show_approval_messages(context: Context, *, review: bool = False) -> list[str]:
    """Send and edit the messages that are due. Stop at the first failure, and return it.

    A `review` also edits the messages whose caveats have changed with a price or a delivery.
    """
    try:
        bot = bot_of(context)
        while bot and _show_next(context, bot):
            pass
        if bot and review:
            for approval in _with_other_caveats(context):
                _show(context, bot, approval)
    except Refusal as failure:
        return [failure.message]
    return []


def _show_next(context: Context, bot: telegram.Bot) -> bool:
    now = context.clock()
    with context.store.read() as db:
        if db.approval_messages.next_outdated(now) is None:
            return False
    with context.store.write() as db:
        approval = db.approval_messages.next_outdated(now)
        if approval is None:
            return False
        db.approval_messages.change(
            approval.id, due_at=now + _RETRY_AFTER
        )  # Keeps other processes off it.
    _show(context, bot, approval)
    return True


def _with_other_caveats(context: Context) -> list[ApprovalMessage]:
    with context.store.read() as db:
        approval_messages = db.approval_messages.subject_to_caveats()
        proposals = (
            find_proposal(db, each)
            for each in {approval.proposal_id for approval in approval_messages}
        )
        states = {each.id: _state(each, outlook_of(context, db, each)) for each in proposals}
    return [
        approval
        for approval in approval_messages
        if approval.shown_status != states[approval.proposal_id]
    ]


def _state(proposal: Proposal, outlook: Outlook) -> str:
    return ":".join([proposal.status, *(caveat["code"] for caveat in outlook.caveats)])


def _show(context: Context, bot: telegram.Bot, approval: ApprovalMessage) -> None:
    now = context.clock()
    with context.store.read() as db:
        proposal = find_proposal(db, approval.proposal_id)
        outlook = outlook_of(context, db, proposal)
        buttons = {"Approve": f"approve:{approval.id}", "Deny": f"deny:{approval.id}"}
        text = telegram.ChatText(
            *for_a_person(context, db, proposal, outlook),
            buttons if proposal.status == "pending" else {},
        )
    if approval.message_id is None:
        sent = bot.send(approval.chat_id, text)
    else:
        sent = telegram.SentMessage(approval.chat_id, approval.message_id)
        try:
            sent = bot.edit(sent, text)
        except Refusal as failure:
            if failure.code != "invalid_argument":  # It was deleted, or says this already.
                raise
    with context.store.write() as db:
        db.approval_messages.change(
            approval.id, **sent._asdict(), shown_status=_state(proposal, outlook), due_at=now
        )
