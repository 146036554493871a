"""Sending, reading and cancelling orders at Kalshi. Prices are always those of YES."""

from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct

from oddsdesk.model.amounts import exact, micros
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import Instant, seconds
from oddsdesk.model.venues import Venue
from oddsdesk.net.http import Http, Response
from oddsdesk.venues.kalshi.ids import KALSHI
from oddsdesk.venues.kalshi.key import KalshiKey, kalshi_key
from oddsdesk.venues.orders import Accepted, ListedOrder, Ticket

T = TypeVar("T")

_ORDERS = "/portfolio/events/orders"
_MOST_PAGES = 20
_ENDED = ("canceled", "executed")


class _WireOrder(Struct):
    order_id: str
    status: str
    fill_count_fp: Decimal
    client_order_id: str | None = None


class _Page(Struct):
    orders: list[_WireOrder]
    cursor: str | None = None


class _Error(Struct):
    code: str = ""


class _Failure(_Error):
    error: _Error | str = ""


@dataclass(frozen=True)
class KalshiOrders:
    http: Http
    base_url: str
    key: KalshiKey
    venue: Venue = KALSHI

    def place(self, ticket: Ticket) -> Accepted:
        """Send an order once. Only after `outcome_uncertain` may a refused order exist."""
        body: dict[str, object] = {
            "client_order_id": ticket.client_id,
            "ticker": ticket.ticker,
            "side": "bid" if ticket.is_bid else "ask",
            "price": f"{exact(ticket.price):.4f}",
            "count": f"{exact(ticket.size):.2f}",
            "time_in_force": "good_till_canceled" if ticket.rests_until else "immediate_or_cancel",
            "self_trade_prevention_type": "taker_at_cross",
        }
        if ticket.rests_until:
            body |= {"expiration_time": seconds(ticket.rests_until), "cancel_order_on_pause": True}
        reply = self._send("POST", _ORDERS, {}, msgspec.json.encode(body))
        if 400 <= reply.status < 500 and reply.status != 408:
            if (code := _code_of(reply)) != "order_already_exists":
                raise Refusal("invalid_argument", f"Kalshi answered {reply.status} {code}".strip())
        elif reply.status in (200, 201) and (accepted := _decoded(reply, Accepted)):
            return accepted
        raise Refusal("outcome_uncertain", f"Kalshi's answer ({reply.status}) does not tell.")

    def cancel(self, ticker: str, order_id: str) -> None:
        """Ask to cancel an order. Only reading it back shows the effect.

        Without the ticker, the request would go to the first shard.
        """
        self._send("DELETE", f"{_ORDERS}/{quote(order_id, safe='')}", {"market_ticker": ticker})

    def orders(self, ticker: str, since: Instant) -> list[ListedOrder]:
        query = {"ticker": ticker, "min_ts": str(seconds(since)), "limit": "1000"}
        found: list[ListedOrder] = []
        for _ in range(_MOST_PAGES):
            reply = self._send("GET", "/portfolio/orders", query)
            if reply.status != 200:
                raise Refusal("upstream_unavailable", f"Kalshi answered {reply.status} for orders.")
            if (page := _decoded(reply, _Page)) is None:
                break
            found += [
                ListedOrder(
                    order_id=each.order_id,
                    client_id=each.client_order_id,
                    filled=micros(each.fill_count_fp),
                    has_ended=each.status in _ENDED,
                )
                for each in page.orders
            ]
            if not page.cursor:
                return found
            query["cursor"] = page.cursor
        raise Refusal("upstream_changed", "Kalshi's list of orders cannot be read.")

    def _send(self, method: str, path: str, query: dict[str, str], body: bytes = b"") -> Response:
        url = self.base_url + path
        headers = {"content-type": "application/json", **self.key.headers(method, url)}
        return self.http.request(
            "Kalshi", method, url, params=query or None, content=body, headers=headers
        )


def order_client(http: Http, settings: Settings) -> KalshiOrders:
    if (key := kalshi_key(settings)) is None:
        raise Refusal("not_configured", "Live mode needs kalshi_key_id and kalshi_key_file.")
    return KalshiOrders(http, settings.address(KALSHI, "url"), key)


def _decoded(reply: Response, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(reply.body, type=shape)
    except msgspec.DecodeError:
        return None


def _code_of(reply: Response) -> str:
    failure = _decoded(reply, _Failure) or _Failure()
    code = failure.error.code if isinstance(failure.error, _Error) else failure.code
    return code[:60] if code.isidentifier() else ""
