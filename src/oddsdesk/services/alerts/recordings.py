"""Starts the recording that an alert needs, and stops it with the last alert that does."""

from typing import NamedTuple

from oddsdesk.model.alerts import Alert, Target
from oddsdesk.model.records import Follow
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.tape import TapeFollow, venue_of
from oddsdesk.services.collect import following as odds
from oddsdesk.services.collect.fetch import require_feeds
from oddsdesk.services.collect.refresh import RefreshTarget
from oddsdesk.services.collect.status import RECORDER_LEASE
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.lookup import find_event
from oddsdesk.services.markets.session import why_not_called
from oddsdesk.services.recording.following import follow_books, followed_books
from oddsdesk.services.recording.recorder import DEFAULT_RECORDER, lease_of
from oddsdesk.venues.registry import adapter_of, venue_keys

LOOK_SECONDS = 30
"""How often each alert is looked at when nothing has announced a change."""
_MARKET = "market"


class Watching(NamedTuple):
    within_seconds: float | None
    """How soon a change can be noticed, or None if nothing fetches the prices."""
    missing: list[Missing]
    started: tuple[str, str] | None = None


def start_recording_for(context: Context, target: Target) -> Watching:
    if target.kind == "phrase":
        return Watching(2 if target.phrase else 0.1, [])
    watching = _books(context, target.market_id) if target.market_id else _odds(context, target)
    context.jobs.wake(lease_of(DEFAULT_RECORDER) if target.market_id else RECORDER_LEASE)
    return watching


def stop_recording_for(db: Transaction, alert: Alert) -> None:
    if alert.started and not any(it.started == alert.started for it in db.all_alerts.watching()):
        kind, value = alert.started
        if kind == _MARKET:
            db.tape_follows.remove(DEFAULT_RECORDER, TapeFollow("market", value))
        else:
            db.follows.remove(Follow(kind, value or None))


def _may_record(context: Context) -> bool:
    """Only a caller who has `set_recording` may spend the operator's credits and disk."""
    toolsets = context.settings.toolsets
    return context.key is None and (not toolsets or "collect" in toolsets)


def _begun_for_another(context: Context, *recordings: tuple[str, str]) -> tuple[str, str] | None:
    with context.store.read() as db:
        return next(
            (it.started for it in db.all_alerts.watching() if it.started in recordings), None
        )


def _books(context: Context, market_id: str) -> Watching:
    if why := why_not_called(context, venue := venue_of(market_id)):
        return Watching(None, [Missing(what="current prices", why=why)])
    follow, own = TapeFollow("market", market_id), (_MARKET, market_id)
    started = _begun_for_another(context, own)
    if follow not in followed_books(context, DEFAULT_RECORDER):
        if not _may_record(context):
            return Watching(LOOK_SECONDS, [])
        try:
            follow_books(context, DEFAULT_RECORDER, [follow])
        except Refusal as refusal:
            return Watching(LOOK_SECONDS, [Missing(what="a stream of prices", why=refusal.message)])
        started = own
    is_polled = adapter_of(venue).why_polled(venue_keys(context.settings)[venue])
    return Watching(context.settings.tape_poll_seconds + 0.1 if is_polled else 0.1, [], started)


def _odds(context: Context, target: Target) -> Watching:
    def followed() -> set[tuple[str, str]]:
        with context.store.read() as db:
            return {(it.sport, it.event_id or "") for it in db.follows.all()}

    with context.store.read() as db:
        game = find_event(db, target.event_id, context.clock()) if target.event_id else None
    sport, before, missing = game.sport if game else target.sport, followed(), []
    needed = {(sport or "", each) for each in ("", *(game.ids if game else ()))}
    if sport and not needed & before and _may_record(context):
        try:
            require_feeds(context.settings)
            odds.follow(
                context,
                RefreshTarget.of({"event_id": target.event_id} if game else {"sport": sport}),
            )
        except Refusal as refusal:
            missing.append(
                Missing(what="fresh odds", why=f"{refusal.message} Imports are still looked at.")
            )
    now, status = followed(), odds.current_status(context)
    if not (needed & now if sport else now) or status["offline"]:
        why = (
            "No odds are being recorded for this, so only imports, refreshes and the venues' "
            "prices are seen. Name a sport."
        )
        return Watching(
            None,
            missing
            or [
                Missing(what="fresh odds", why=why.removesuffix(" Name a sport.") if sport else why)
            ],
        )
    intervals = [seconds for feed in status["feeds"] if (seconds := feed["poll_interval_seconds"])]
    started = next(iter(needed & (now - before)), None) or _begun_for_another(context, *needed)
    return Watching(
        min(intervals, default=None), odds.shortfalls(status) if context.is_own else [], started
    )
