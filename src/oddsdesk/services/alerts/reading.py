"""`watch_alerts` waits for what has fired, and shows the alerts that stand."""

import re
from collections import Counter
from contextlib import closing
from itertools import islice
from typing import Any, Literal

import msgspec
from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.alerts import Alert, AlertKind, AlertStatus
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import monotonic_seconds, optional_time, system_clock
from oddsdesk.services.alerts.delivery import (
    FiredRow,
    cursor_of,
    deliveries_of,
    delivery_notes,
    fired_row,
)
from oddsdesk.services.alerts.watcher import LEASE
from oddsdesk.services.answers import MAX_LIMIT, Answer, Arguments, Text
from oddsdesk.services.context import Context, Transaction

NEEDS_A_SERVER = "Alerts are looked at only while a server or `oddsdesk record` is running."
_CURSOR = re.compile(r"a(\d{1,18})", re.ASCII)
_POLL_SECONDS = 0.015


class AlertsQuery(Arguments):
    cursor: Text | None = Field(None, description="From the last call. Default: the latest few.")
    wait_seconds: float = Field(0, ge=0, le=55)
    limit: int = Field(10, ge=1, le=MAX_LIMIT)


class AlertRow(TypedDict):
    alert_id: str
    kind: AlertKind
    target: dict[str, Any]
    status: Literal[AlertStatus, "blind"]
    why_blind: str | None
    repeat: bool
    expires_at: str | None
    note: str | None
    fired_count: int
    fired_at: str | None


class Watched(TypedDict):
    fired: list[FiredRow]
    alerts: list[AlertRow]
    cursor: str
    has_more: bool


def alert_row(alert: Alert, now: int, *, is_looked_at: bool) -> AlertRow:
    status = (
        "expired"
        if alert.status == "watching" and (alert.expires_at or now + 1) <= now
        else alert.status
    )
    blind = (alert.blind if is_looked_at else NEEDS_A_SERVER) if status == "watching" else None
    target = msgspec.to_builtins(alert.target)
    return AlertRow(
        alert_id=alert.alert_id,
        kind=target.pop("kind"),
        target=target,
        status="blind" if blind else status,
        why_blind=blind,
        repeat=alert.repeat,
        expires_at=optional_time(alert.expires_at),
        note=alert.note,
        fired_count=alert.fired_count,
        fired_at=optional_time(alert.fired_at),
    )


def is_looked_at(context: Context, db: Transaction) -> bool:
    return bool(context.jobs.running(LEASE)) or db.leases.is_held(LEASE, system_clock())


def alert_rows(context: Context) -> list[AlertRow]:
    """Return the namespace's alerts: the blind ones, then the others that stand, then the rest."""
    with context.store.read() as db:
        alerts, is_seen, now = db.alerts.all(), is_looked_at(context, db), context.clock()
    rows = [alert_row(alert, now, is_looked_at=is_seen) for alert in alerts]
    return sorted(rows, key=lambda row: (row["status"] != "blind", row["status"] != "watching"))


def start_position(context: Context, cursor: str | None, *, back: int = 0) -> int:
    with context.store.read() as db:
        if cursor is None:
            return db.firings.position_before(back)
        if not (found := _CURSOR.fullmatch(cursor)) or int(found[1]) > db.firings.latest():
            raise Refusal("invalid_argument", "This is no cursor of these alerts. Leave it out.")
    return int(found[1])


def fired_after(
    context: Context, position: int, limit: int = MAX_LIMIT
) -> tuple[list[FiredRow], int, bool]:
    """Return the next firings that the caller may see, the position after them, and any more."""
    with context.store.read() as db:
        if (latest := db.firings.latest()) <= position:
            return [], position, False
        with closing(db.firings.after(position)) as later:
            found = list(islice(later, limit + 1))
        rows = [fired_row(*each) for each in found[:limit]]
        for row, each in zip(rows, found, strict=False):
            if deliveries := deliveries_of(db, *each):
                row["deliveries"] = deliveries
    has_more = len(found) > limit
    return (
        rows,
        found[limit - 1][0] if has_more else max([latest, *(at for at, _ in found)]),
        has_more,
    )


def watch_alerts(context: Context, query: AlertsQuery) -> Answer[Watched]:
    deadline = monotonic_seconds() + query.wait_seconds
    position = start_position(context, query.cursor, back=query.limit)
    while True:
        fired, position, has_more = fired_after(context, position, query.limit)
        left = deadline - monotonic_seconds()
        if fired or left <= 0 or context.jobs.stopping.wait(min(left, _POLL_SECONDS)):
            break
        context.progress(0, 0)  # It raises once the call is cancelled.
    rows = alert_rows(context)
    counts = Counter(row["status"] for row in rows)
    with context.store.read() as db:
        missing = delivery_notes(context, db)
    if counts["blind"]:
        why = f"They cannot fire now. The first says: {rows[0]['why_blind']}"
        missing.append(
            Missing(
                what=f"{counts['blind']} alert(s)", why=why, reason="blind", count=counts["blind"]
            )
        )
    if not rows:
        missing.append(Missing(what="alerts", why="None is set. set_alert sets one."))
    elif more := len(rows[query.limit :]):
        missing.append(
            Missing(what=f"{more} more alerts", why="Raise limit, or run `oddsdesk alerts`.")
        )
    data = Watched(
        fired=fired, alerts=rows[: query.limit], cursor=cursor_of(position), has_more=has_more
    )
    return Answer(data, context.clock(), missing, meta={"alert_counts": dict(counts)})
