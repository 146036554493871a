"""Defines the interface for live orders, which a venue offers as `orders.order_client`.

It is kept apart from the adapter so that the layer check can prove that no tool reaches it.
"""

from decimal import Decimal
from typing import NamedTuple, Protocol, cast

from msgspec import Struct

from oddsdesk.model.amounts import Micros
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import Instant
from oddsdesk.model.venues import Venue
from oddsdesk.net.http import Http
from oddsdesk.venues.registry import modules_named


class Ticket(NamedTuple):
    client_id: str
    ticker: str
    is_bid: bool
    price: Micros
    size: Micros
    rests_until: Instant | None
    """The time at which a resting order expires, or None for immediate-or-cancel."""


class Accepted(Struct):
    order_id: str
    fill_count: Decimal
    remaining_count: Decimal
    average_fill_price: Decimal | None = None
    average_fee_paid: Decimal | None = None


class ListedOrder(NamedTuple):
    """An order as the venue lists it."""

    order_id: str
    client_id: str | None
    filled: Micros
    has_ended: bool


class OrderClient(Protocol):
    """Sends, reads and cancels orders. Prices are always those of the first outcome."""

    @property
    def venue(self) -> Venue: ...
    @property
    def base_url(self) -> str: ...
    def place(self, ticket: Ticket) -> Accepted: ...
    def cancel(self, ticker: str, order_id: str) -> None: ...
    def orders(self, ticker: str, since: Instant) -> list[ListedOrder]: ...


def live_venue() -> Venue:
    """Return the venue at which live mode trades: the first that takes orders."""
    return next(iter(modules_named("orders")))


def order_client(http: Http, settings: Settings) -> OrderClient:
    return cast(OrderClient, modules_named("orders")[live_venue()].order_client(http, settings))
