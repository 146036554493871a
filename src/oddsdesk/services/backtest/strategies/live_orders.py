"""Sends a live run's real orders within caps, writing each to the audit log before it is sent."""

import secrets
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from decimal import Decimal
from functools import partial

from pydantic import Field

from oddsdesk.model.amounts import ONE, Micros, exact, float_micros, micros, price_micros
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import BID
from oddsdesk.model.time import CLOCK_SKEW, MINUTE, SECOND, Clock
from oddsdesk.model.trading import Level
from oddsdesk.model.venues import profile_of
from oddsdesk.replay.exchange import Exchange
from oddsdesk.replay.market import Market
from oddsdesk.replay.orders import DOLLAR, Liquidity, Order, money
from oddsdesk.replay.timeline import Timeline
from oddsdesk.services.answers import Arguments
from oddsdesk.venues.orders import Accepted, ListedOrder, OrderClient, Ticket

RESTS_FOR = 15 * MINUTE
"""The venue ends a resting order by then, in case this process is killed and cannot."""

_STALE_AFTER = 3 * SECOND
_PAUSES_BEFORE_READS = (0.0, 0.1, 0.3, 0.6, 1.0, 2.0)
"""A venue's reads lag its writes, so orders are read back after each of these pauses."""

AuditWriter = Callable[[str, str, str, dict[str, str]], None]
"""An audit writer takes an action, its outcome, the reason and the details."""


class Caps(Arguments):
    max_order_size: float = Field(gt=0, le=10**6)
    max_position: float = Field(gt=0, le=10**7)
    max_loss: float = Field(gt=0, le=10**7)


class LiveOrders(Exchange):
    """Trades with the loss cap as its cash, so the run stays within it if every position loses."""

    def __init__(
        self, timeline: Timeline, venue: OrderClient, caps: Caps, audit: AuditWriter, clock: Clock
    ) -> None:
        """Assume fees round up to whole cents, since the account's own rounding is not known."""
        super().__init__(timeline, float_micros(caps.max_loss) * ONE, whole_cents=True)
        self.venue, self.caps, self.audit, self.clock = venue, caps, audit, clock
        self._run, self._title = secrets.token_hex(8), profile_of(venue.venue).title
        self._at_venue: dict[Order, str | None] = {}
        """The orders that may be open at the venue, with the venue's id where it is known."""
        self._refused: set[tuple[Market, str]] = set()

    def submit(self, order: Order) -> None:
        self.timeline.call_at(order.sent_at, partial(self._place, order))

    def cancel(self, order: Order) -> None:
        self.timeline.call_at(
            self.timeline.now, partial(self._cancel, [order], "The strategy asked.")
        )

    def traded(self, market: Market, side: int, price: Micros, size: Micros) -> None:
        """Ignore public trades, since only the venue says what filled."""

    def lost_book(self, market: Market) -> None:
        self._cancel(list(self.resting[market]), f"The book is not known ({market.gap}).")

    def poll(self) -> None:
        self._read_back(list(self._at_venue))

    def withdraw(self) -> None:
        """Cancel every order, with the strategy's callbacks off so that it cannot interfere."""
        self.on_fill = lambda fill: None
        self._cancel(list(self._at_venue), "The run is ending.")
        for order in list(self.open_orders.values()):
            self.close(order, "after_end")

    def _place(self, order: Order) -> None:
        if fault := self._objection(order):
            self.close(order, fault)
            if (order.market, fault) not in self._refused:  # A strategy may try on every frame.
                self._refused.add((order.market, fault))
                self.audit("live_order", "refused", fault, self._details(order))
            return
        self.audit("live_order", "ok", "It is being sent.", self._details(order))
        self._at_venue[order] = None
        self.rest(order)
        try:
            accepted = self.venue.place(self._ticket(order))
        except Refusal as refusal:
            self._not_accepted(order, refusal)
        else:
            self._accepted(order, accepted)

    def _objection(self, order: Order) -> str | None:
        if fault := self.fault_of(order):
            return "over_cap" if fault == "insufficient_cash" else fault
        if self.clock() - order.sent_at > _STALE_AFTER:
            return "stale"
        market, caps = order.market, self.caps
        held = sum(self.account.held(market, outcome) for outcome in (0, 1))
        coming = sum(each.left for each in (order, *self.resting[market]) if each.side == "buy")
        is_over = order.side == "buy" and held + coming > float_micros(caps.max_position)
        return "over_cap" if is_over or order.size > float_micros(caps.max_order_size) else None

    def _ticket(self, order: Order) -> Ticket:
        rests_until = self.clock() + RESTS_FOR if order.time_in_force == "gtc" else None
        return Ticket(
            client_id=self._client_id(order),
            ticker=_ticker(order.market),
            is_bid=order.book_side == BID,
            price=order.book_price,
            size=order.size,
            rests_until=rests_until,
        )

    def _accepted(self, order: Order, accepted: Accepted) -> None:
        self._at_venue[order] = accepted.order_id
        average, each = accepted.average_fill_price, accepted.average_fee_paid
        price = order.price if average is None else order.converted(price_micros(average))
        fee = None if each is None else each * accepted.fill_count
        is_over = order.time_in_force == "ioc" or not accepted.remaining_count
        self._update(order, Level(price, micros(accepted.fill_count)), fee, "taker", is_over)

    def _not_accepted(self, order: Order, refusal: Refusal) -> None:
        """Handle a failed send. An order that may exist is looked for, and is never sent again."""
        is_uncertain = refusal.code == "outcome_uncertain"
        if not is_uncertain:
            del self._at_venue[order]
            self.close(order, "rejected")
        outcome = "failed" if is_uncertain else "refused"
        self.audit("live_reply", outcome, refusal.message, self._details(order))
        if is_uncertain and not self._read_until([order], lambda: self._at_venue.get(order, True)):
            raise Refusal(
                "outcome_uncertain",
                f"{self._title} may or may not have order {self._client_id(order)}, so the run "
                "has stopped. Check your orders and positions there.",
            )

    def _cancel(self, orders: Collection[Order], why: str) -> None:
        """Cancel the orders, and raise unless the venue then shows each one as ended."""

        def ask() -> bool:
            for order in orders:
                if order_id := self._at_venue.get(order):
                    with suppress(Refusal):
                        self.venue.cancel(_ticker(order.market), order_id)
            return not any(order in self._at_venue for order in orders)

        if not (orders := [order for order in orders if order in self._at_venue]):
            return
        ask()
        is_done = self._read_until(orders, ask)
        for order in orders:
            outcome = "failed" if order in self._at_venue else "ok"
            self.audit("live_cancel", outcome, why, self._details(order))
        if not is_done:
            names = ", ".join(self._client_id(order) for order in orders if order in self._at_venue)
            raise Refusal(
                "outcome_uncertain",
                f"{self._title} has not confirmed that these orders have ended: {names}. Check "
                "your orders and positions there.",
            )

    def _read_until(self, orders: Collection[Order], is_done: Callable[[], object]) -> bool:
        for pause in _PAUSES_BEFORE_READS:
            time.sleep(pause)
            with suppress(Refusal):
                self._read_back(orders)
            if is_done():
                return True
        return False

    def _read_back(self, orders: Collection[Order]) -> None:
        listed: dict[str | None, ListedOrder] = {}
        for market in dict.fromkeys(order.market for order in orders):
            since = min(order.sent_at for order in orders) - CLOCK_SKEW
            listed |= {its.client_id: its for its in self.venue.orders(_ticker(market), since)}
        for order in orders:
            if order in self._at_venue and (its := listed.get(self._client_id(order))):
                is_maker = self._at_venue[order] is not None and order.time_in_force == "gtc"
                self._at_venue[order] = its.order_id
                level = Level(order.price, its.filled - order.filled)
                self._update(order, level, None, "maker" if is_maker else "taker", its.has_ended)

    def _update(
        self,
        order: Order,
        level: Level,
        fee: Decimal | None,
        liquidity: Liquidity,
        is_over: bool,
    ) -> None:
        """Book any new fill, with the schedule's fee if the venue gave none, and close if over."""
        fill = None
        if (level := level._replace(size=min(level.size, order.left))).size > 0:
            owed = self.scheduled_fee(order, level, liquidity)
            owed = max(owed, 0) if fee is None else money(fee)
            fill = self.book_fill(order, level, owed, liquidity)
            self.account.mark(order.market, self.timeline.now)
        if is_over or not order.left:
            del self._at_venue[order]
            self.close(order, "no_liquidity" if order.time_in_force == "ioc" else "cancelled")
        if fill:
            self.timeline.call_at(self.timeline.now, lambda: self.on_fill(fill))
            facts = {"price": str(fill.price), "size": str(fill.size), "fee": str(fill.fee)}
            self.audit("live_fill", "ok", "The venue reported it.", self._details(order) | facts)

    def _client_id(self, order: Order) -> str:
        return f"oddsdesk-{self._run}-{order.order_id}"

    def _details(self, order: Order) -> dict[str, str]:
        return {
            "client_order_id": self._client_id(order),
            "market_id": order.market.market_id,
            "outcome": order.market.outcomes[order.outcome],
            "side": order.side,
            "price": str(exact(order.price)),
            "size": str(exact(order.size)),
            "cash_left": str(self.account.cash / DOLLAR),
        }


def _ticker(market: Market) -> str:
    return market.market_id.partition(":")[2]
