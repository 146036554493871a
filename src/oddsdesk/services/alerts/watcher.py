"""Runs the background jobs that look at alerts. An idle look reads a few indexed numbers."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from oddsdesk.model.alerts import Alert
from oddsdesk.model.contracts import Listed
from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, Instant, system_clock
from oddsdesk.services.alerts.contracts import Midpoints, Touch, look_at_contract, touch_of
from oddsdesk.services.alerts.delivery import ALERTS, DELIVERY_JOB
from oddsdesk.services.alerts.firing import apply_look
from oddsdesk.services.alerts.looks import Look
from oddsdesk.services.alerts.phrases import look_at_speech, look_in_log
from oddsdesk.services.alerts.recordings import LOOK_SECONDS
from oddsdesk.services.alerts.scans import look_at_games
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import VenueSession, why_not_called
from oddsdesk.services.odds.refresh import refresh_listings
from oddsdesk.services.worker import BackgroundJob, Lease

QUICK_JOB, SLOW_JOB = "alerts", "alert scans"
LEASE = "alerts"

_QUICK_REST, _COUNT_EVERY, _RENEW_EVERY = 15, 2 * SECOND, 2 * SECOND
_STAMPS_OVERLAP = 10 * SECOND

log = logging.getLogger(__name__)


class Watcher:
    """One process holds the lease and looks. Firing once rests on the store, and not on that."""

    def __init__(self, context: Context) -> None:
        self._context, self._lease = context, Lease(LEASE, 8 * SECOND)
        self._is_leading, self._renewed_at = False, 0
        self._version, self._alerts = 0, dict[str, Alert]()
        self._of_market: dict[str, list[str]] = {}
        self._listed: dict[str, Listed] = {}
        self._stamps, self._midpoints = dict[str, Instant](), Midpoints()
        self._last_move = self._last_detection = 0
        self._looked: dict[str, tuple[object, Instant]] = {}

    def jobs(self) -> list[BackgroundJob]:
        return [
            BackgroundJob(QUICK_JOB, self.look_at_streams, lease=self._lease),
            BackgroundJob(SLOW_JOB, self.look_at_the_rest),
            BackgroundJob(DELIVERY_JOB, partial(ALERTS.deliver_all, self._context)),
        ]

    def look_at_streams(self) -> Instant | None:
        """Look at the alerts whose market has moved, or for which something has been said."""
        with self._context.store.read() as db:
            changed = db.all_alerts.changed_since(self._version)
            stamps = (
                db.tapes.moved_since(self._last_move - _STAMPS_OVERLAP) if self._of_market else {}
            )
            detection = db.detections.latest()
        self._take(changed)
        if not self._leads():
            return None
        self._last_move = max([self._last_move, *stamps.values()])
        moved = [
            key
            for key, at in stamps.items()
            if key in self._of_market and self._stamps.get(key) != at
        ]
        self._stamps = stamps
        self._look_at_contracts(self._alerts[it] for key in moved for it in self._of_market[key])
        if detection != self._last_detection:
            self._last_detection = detection
            for alert in list(self._alerts.values()):
                if alert.target.kind == "phrase" and not alert.target.phrase:
                    self._look(alert, partial(_look_between_checks, alert))
        return self._context.clock() + _QUICK_REST

    def look_at_the_rest(self) -> None:
        """Look at each alert that is new, has new odds to see, or has waited long enough."""
        if not self._is_leading:
            return
        with self._context.store.read() as db:
            odds = db.changes.newest(ODDS_FEEDS)
        now, due, looked = self._context.clock(), list[Alert](), {}
        for alert in list(self._alerts.values()):
            target = alert.target
            state = (
                target,
                alert.created_at,
                None if target.market_id or target.kind == "phrase" else odds,
            )
            last, at = looked[alert.alert_id] = self._looked.get(alert.alert_id, (None, 0))
            rest = _COUNT_EVERY if target.phrase else LOOK_SECONDS * SECOND
            if last != state or not 0 <= now - at < rest or at < (alert.expires_at or 0) <= now:
                due.append(alert)
                looked[alert.alert_id] = state, now
        self._looked = looked
        on_contracts = [it for it in due if it.target.priced_market]
        self._renew_listings({it.target.market_id or "" for it in on_contracts})
        self._look_at_contracts(on_contracts)
        for alert in (it for it in due if not it.target.priced_market):
            look_at = look_at_speech if alert.target.kind == "phrase" else look_at_games
            self._look(alert, partial(look_at, alert=alert))

    def _take(self, changed: list[tuple[int, Alert]]) -> None:
        if not changed:
            return
        self._version = max(version for version, _ in changed)
        alerts = self._alerts | {alert.alert_id: alert for _, alert in changed}
        watching = {key: alert for key, alert in alerts.items() if alert.status == "watching"}
        of_market = defaultdict(list)
        for key, alert in watching.items():
            if market_id := alert.target.priced_market:
                of_market[market_id].append(key)
        self._alerts, self._of_market = watching, of_market

    def _leads(self) -> bool:
        if not self._alerts:
            self._lease.release(self._context)
            self._is_leading, self._renewed_at = False, 0
        elif system_clock() - self._renewed_at > _RENEW_EVERY:
            with self._context.store.write(alone=False) as db:
                self._is_leading, self._renewed_at = self._lease.take(db), system_clock()
        return self._is_leading

    def _renew_listings(self, market_ids: set[str]) -> None:
        def read() -> None:
            with context.store.read() as db:
                found = db.contracts.with_terms(market_ids)
            kept = {key: its for key, its in self._listed.items() if key in self._of_market}
            self._listed = kept | {its.contract.market_id: its for its, _ in found}

        if not market_ids:
            return
        context = self._context.in_background()
        read()
        held = (its for key in market_ids if (its := self._listed.get(key)))
        old = [
            it.contract
            for it in held
            if context.clock() - it.evidence.at > LOOK_SECONDS * SECOND / 2
            and not why_not_called(context, it.contract.venue)
        ]
        if old:
            refresh_listings(VenueSession(context), old)
            read()
        self._midpoints.keep_only(set(self._of_market))

    def _look_at_contracts(self, alerts: Iterable[Alert]) -> None:
        touches: dict[str, tuple[Instant, Touch | str]] = {}
        for alert in alerts:
            if listed := self._listed.get(market_id := alert.target.market_id or ""):
                if market_id not in touches:
                    touches[market_id] = (
                        system_clock(),
                        touch_of(VenueSession(self._context), listed),
                    )
                began_at, touch = touches[market_id]
                self._look(alert, partial(self._at_contract, alert, listed, touch), began_at)

    def _at_contract(
        self, alert: Alert, listed: Listed, touch: Touch | str, context: Context
    ) -> Look:
        if not context.store.venues_shown([listed.contract.venue]):
            return Look(blind="The key that set it is no longer granted this venue.")
        return look_at_contract(alert.target, listed, touch, self._midpoints, context.clock())

    def _look(
        self, alert: Alert, look_at: Callable[[Context], Look], began_at: Instant = 0
    ) -> None:
        """Look with the grants of whoever set the alert. One that fails holds up no other."""
        own, began_at = self._context.as_operator(alert.namespace), began_at or system_clock()
        try:
            look = look_at(_as_its_owner(own, alert))
        except Refusal as refusal:
            look = Look(blind=refusal.message)
        except Exception:
            if alert.blind is None:
                log.exception("The alert %s failed", alert.alert_id)
            look = Look(blind="The desk failed to look; its log has the cause.")
        apply_look(own, alert, look, began_at)


def has_alerts(context: Context) -> bool:
    with context.store.read() as db:
        return bool(db.all_alerts.watching())


def _look_between_checks(alert: Alert, context: Context) -> Look:
    """Read the log alone, which ends an alert's blindness only if it finds the phrase."""
    look = look_in_log(context, alert)
    return look if look.finds else look._replace(blind=alert.blind)


def _as_its_owner(context: Context, alert: Alert) -> Context:
    if alert.key_id is None:
        return context
    with context.store.read() as db:
        keys = db.keys.all([alert.key_id])
    if not keys or keys[0].status(context.clock()) != "active" or "alerts" not in keys[0].toolsets:
        raise Refusal(
            "forbidden", "The key that set it no longer works. Set it again with another."
        )
    return context.acting_for(keys[0])
