"""Sends real orders, to a venue's demo unless production is asked for. No tool reaches it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.model.tape import venue_of
from oddsdesk.model.time import Instant, monotonic_seconds
from oddsdesk.model.venues import profile_of
from oddsdesk.replay.orders import Fill
from oddsdesk.replay.timeline import Timeline
from oddsdesk.services.backtest.inputs import BacktestScope
from oddsdesk.services.backtest.strategies.files import StrategySource
from oddsdesk.services.backtest.strategies.forward import Forward
from oddsdesk.services.backtest.strategies.live_orders import Caps, LiveOrders
from oddsdesk.services.backtest.strategies.replaying import StrategyConditions
from oddsdesk.services.context import Context
from oddsdesk.services.gate.audit_log import Attempt
from oddsdesk.store.layout import demo_folder
from oddsdesk.venues.orders import live_venue, order_client

_POLL_SECONDS, _UNREAD_SECONDS = 0.5, 10.0


class _Demo(Context):
    """Uses a separate home, because a demo environment has unreal prices under real tickers."""

    def __init__(self, own: Context) -> None:
        super().__init__(own.home / demo_folder(live_venue()), own.clock)
        self._own, self._venue = own, live_venue()

    @property
    def settings(self) -> Settings:
        own, venue = self._own.settings, self._venue
        addresses = {
            f"{venue}_{name}": own.address(venue, f"demo_{name}") for name in ("url", "ws_url")
        }
        return own.model_copy(update={**addresses, "database_url": None, "object_store_url": None})


@contextmanager
def environment(context: Context, *, production: bool) -> Iterator[Context]:
    if not context.settings.i_understand_live:
        raise Refusal(
            "not_configured",
            "Live mode sends real orders with your key, and has never been run against the "
            "venue. To go on, set ODDSDESK_I_UNDERSTAND_LIVE=1.",
        )
    if production:
        yield context
    else:
        with closing(_Demo(context)) as demo:
            yield demo


class Live(Forward):
    mode = "live"
    lag = 0
    exchange: LiveOrders

    def __init__(
        self,
        context: Context,
        source: StrategySource,
        scope: BacktestScope,
        conditions: StrategyConditions,
        tell: Callable[[str], None],
        feed: Context,
        caps: Caps,
    ) -> None:
        self.caps, self.venue = caps, order_client(feed.http, feed.settings)
        self._tell, self._is_ending = tell, False
        self._polled_at = self._read_at = monotonic_seconds()
        super().__init__(context, source, scope, conditions, tell, feed)

    def run(self, stop: threading.Event, show: Callable[[Fill], None] = lambda fill: None) -> None:
        # A run that could not read its orders back must not send any.
        self.venue.orders(self.markets[0].market_id.partition(":")[2], self.began_at)
        details = {name: str(value) for name, value in self.caps}
        details |= {"venue": self.venue.base_url, "strategy_sha256": self.source.sha256}
        self._audit("live_start", "ok", "The operator started it.", details)
        super().run(stop, show)

    def _exchange(self, timeline: Timeline) -> LiveOrders:
        return LiveOrders(timeline, self.venue, self.caps, self._audit, self.context.clock)

    def _market_ids(self) -> list[str]:
        ids = super()._market_ids()
        if any(venue_of(each) != self.venue.venue for each in ids):
            title = profile_of(self.venue.venue).title
            raise Refusal("invalid_argument", f"Live orders go to {title} only.")
        return ids

    def _turn(self, through: Instant) -> None:
        super()._turn(through)
        if self.engine and not (self._taped or self._waiting):
            self.engine.advance(self.context.clock() + 1)
        if (now := monotonic_seconds()) - self._polled_at >= _POLL_SECONDS:
            self._polled_at = now
            try:
                self.exchange.poll()
                self._read_at = now
            except Refusal as refusal:
                if refusal.code != "upstream_unavailable" or now - self._read_at > _UNREAD_SECONDS:
                    raise

    def _withdraw(self) -> None:
        self._is_ending = True
        self.exchange.withdraw()
        self._audit("live_stop", "ok", "No order of the run is open.", {})

    def _finish(self) -> None:
        """Skip the rows still to be played, since their orders may no longer be sent."""

    def _assumptions(self) -> list[str]:
        return [
            "A fill that was found by reading orders back is priced at its limit, with the "
            "schedule's fee. The venue's own statement is the record.",
            "Cash is the cap on loss, and only this run's orders count.",
        ]

    def _audit(self, action: str, outcome: str, reason: str, details: dict[str, str]) -> None:
        """Write an audit entry. A failure stops the run, but never the cancelling of its orders."""
        entry = Attempt(self.context, f"strategy:{self.id}", action, details=dict(details))
        try:
            with self.context.store.write() as db:
                entry.record(db, outcome, reason)
        except Refusal as refusal:
            if not self._is_ending:
                raise
            self._tell(f"{action} is not in the audit log: {refusal.message}")
