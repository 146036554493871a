"""Turns a look into firings, in one write, so that each happens once among all processes."""

from msgspec.structs import replace

from oddsdesk.model.alerts import Alert, Firing
from oddsdesk.model.time import MINUTE, Instant
from oddsdesk.services.alerts.delivery import DELIVERY_JOB, announce
from oddsdesk.services.alerts.looks import Find, Look
from oddsdesk.services.alerts.recordings import stop_recording_for
from oddsdesk.services.context import Context

MOST_A_MINUTE = 120
"""Firings of one namespace. A condition that is held back fires once there is room."""
_MOST_OF_A_LOOK = 10
_SAYS_BLIND_AFTER = 20 * MINUTE
_HELD_BACK = f"This namespace has fired {MOST_A_MINUTE} times in a minute, so more must wait."


def apply_look(context: Context, alert: Alert, look: Look, began_at: Instant) -> None:
    """Store what a look changes. `alert` may be out of date, since it only saves idle writes."""
    now = context.clock()
    if _after(alert, look, now, _MOST_OF_A_LOOK)[0] == alert:
        return
    with context.store.write() as db:
        held = db.alerts.get(alert.alert_id)
        if (
            not held
            or held.status != "watching"
            or held.target != alert.target
            or held.looked_at > began_at
        ):
            return
        room = min(_MOST_OF_A_LOOK, MOST_A_MINUTE)
        while room and (db.firings.time_of(MOST_A_MINUTE - room) or 0) > now - MINUTE:
            room -= 1
        changed, firings = _after(held, look, now, room)
        if changed == held:
            return
        db.alerts.put(replace(changed, looked_at=began_at))
        for firing in firings:
            announce(context, db, db.firings.add(firing), firing)
        if changed.status != "watching":
            stop_recording_for(db, changed)
    context.jobs.wake(DELIVERY_JOB)


def _after(alert: Alert, look: Look, now: Instant, room: int) -> tuple[Alert, list[Firing]]:
    if alert.expires_at is not None and now >= alert.expires_at:
        return replace(alert, status="expired", blind=None), []
    found = {find.key: find for find in reversed(look.finds)}
    met = alert.met if look.near is None else alert.met & {*look.near, *found}
    new = [find for key, find in reversed(found.items()) if key not in met]
    taken = new[: room if alert.repeat else min(room, 1)]
    firings = [_fired(alert, find, now) for find in taken]
    is_done = bool(taken) and not alert.repeat
    blind = _HELD_BACK if new and not room else look.blind
    since = (alert.blind_since or now) if blind else None
    is_news = bool(
        room and blind and since and now - since >= _SAYS_BLIND_AFTER and not alert.has_said_blind
    )
    if is_news and (alert.target.kind != "phrase" or alert.fired_count):
        firings.append(
            Firing(
                alert.alert_id,
                alert.target.kind,
                "alert_blind",
                now,
                f"This alert is blind. {blind}",
                note=alert.note,
            )
        )
    has_waiting = len(taken) < len(new)
    return replace(
        alert,
        status="done" if is_done or (look.is_over and not has_waiting) else alert.status,
        met=met | {find.key for find in taken},
        position=alert.position if has_waiting or look.position is None else look.position,
        blind=None if look.is_over else blind,
        blind_since=since,
        has_said_blind=bool(blind) and (alert.has_said_blind or is_news),
        fired_count=alert.fired_count + len(taken),
        fired_at=now if taken else alert.fired_at,
    ), firings


def _fired(alert: Alert, find: Find, now: Instant) -> Firing:
    rests_on = sorted(find.sources), sorted(find.feeds)
    return Firing(
        alert.alert_id,
        alert.target.kind,
        "alert_fired",
        now,
        find.text,
        dict(find.row),
        *rests_on,
        alert.note,
    )
