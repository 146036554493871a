"""Sends firings to the destinations that the operator has set, through the outbox."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.alerts import AlertKind, Firing
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import rfc3339
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.notify.destinations import Destination, TelegramChat, Webhook
from oddsdesk.services.notify.outbox import Notifier, enqueue

DELIVERY_JOB = "alert delivery"
_WEBHOOK, _TELEGRAM = "alert_webhook", "alert_telegram"


class Delivery(TypedDict):
    destination: str
    delivered: bool
    attempts: int
    last_error: str | None


class FiredRow(TypedDict):
    type: str
    cursor: str
    alert_id: str
    kind: AlertKind
    at: str
    text: str
    note: str | None
    found: dict[str, Any]
    """The row of the tool that found it."""
    deliveries: NotRequired[list[Delivery]]


def cursor_of(position: int) -> str:
    return f"a{position}"


def fired_row(position: int, firing: Firing) -> FiredRow:
    return FiredRow(
        type=firing.type,
        cursor=cursor_of(position),
        alert_id=firing.alert_id,
        kind=firing.kind,
        at=rfc3339(firing.at),
        text=firing.text,
        note=firing.note,
        found=firing.found,
    )


def destinations(context: Context) -> dict[str, Destination]:
    settings, found = context.settings, dict[str, Destination]()
    if context.namespace in settings.alert_namespaces:
        if settings.alert_webhook_url and not _takes_boosts(context):
            found[_WEBHOOK] = Webhook(
                "The alerts' webhook", settings.alert_webhook_url, settings.alert_webhook_secret
            )
        if settings.alert_telegram_chat_id is not None:
            found[_TELEGRAM] = TelegramChat(settings.alert_telegram_chat_id, _chat_text)
    return found


ALERTS = Notifier(destinations)


def announce(context: Context, db: Transaction, position: int, firing: Firing) -> None:
    subject = _subject(position, firing)
    for name in destinations(context):
        data = fired_row(position, firing) | {"namespace": context.namespace}
        enqueue(
            context,
            db,
            message_id=f"{subject}_{name}",
            subject=subject,
            destination=name,
            kind=firing.type,
            data=data,
        )


def deliveries_of(db: Transaction, position: int, firing: Firing) -> list[Delivery]:
    return [
        Delivery(
            destination=it.destination,
            delivered=it.delivered_at is not None,
            attempts=it.attempts,
            last_error=it.last_error,
        )
        for it in db.outbox.of_subject(_subject(position, firing))
    ]


def delivery_notes(context: Context, db: Transaction) -> list[Missing]:
    notes = [
        Missing(
            what=f"delivery to {name}",
            why=f"{error} It is tried again.",
            reason="delivery_failed",
            count=count,
        )
        for name, count, error in db.outbox.failing([_WEBHOOK, _TELEGRAM])
    ]
    if context.is_own and _takes_boosts(context):
        why = "alert_webhook_url is the address that takes boosts, so no alert is sent to it."
        notes.append(Missing(what=f"delivery to {_WEBHOOK}", why=why))
    return notes


def _subject(position: int, firing: Firing) -> str:
    return f"{firing.alert_id}_{position}"


def _takes_boosts(context: Context) -> bool:
    urls = context.settings.alert_webhook_url, context.settings.webhook_url
    return (
        all(urls) and len({(url or "").partition("?")[0].rstrip("/").lower() for url in urls}) == 1
    )


def _chat_text(body: dict[str, Any]) -> str:
    return "\n".join(filter(None, (body["data"]["note"], body["data"]["text"])))
