"""A stand-in for Kalshi's order routes, in front of the one for its public routes."""

import json
from decimal import Decimal

import httpx2

from tests.support.kalshi import BASE
from tests.support.kalshi_keys import is_signed
from tests.support.loopback import Reply, StandIn

_REQUIRED = {"ticker", "side", "count", "price", "time_in_force", "self_trade_prevention_type"}


def error(status, code):
    return Reply({"error": {"code": code, "message": code.replace("_", " ")}}, status)


class KalshiTrading(StandIn):
    def __init__(self, stream):
        super().__init__()
        self.stream, self.orders = stream, {}
        self.after_placing = []
        """Replies that take the place of the usual one, though the order was taken."""
        self.instead_of_placing = []
        self.reads_behind = 0
        """So many lists of orders still leave the newest out."""

    @property
    def placed(self):
        return [json.loads(each.body) for each in self.requests if each.method == "POST"]

    def statuses(self):
        return [order["status"] for order in self.orders.values()]

    def reply(self, request):
        path = request.path.removeprefix(BASE)
        if not path.startswith("/portfolio"):
            public = httpx2.get(self.stream.rest.url + request.path, params=dict(request.query))
            return Reply(public.content, public.status_code)
        if not is_signed(request.headers, request.method, request.path, self.stream.public_key):
            return error(401, "authentication_error")
        if (request.method, path) == ("GET", "/portfolio/orders"):
            listed = [o for o in self.orders.values() if o["ticker"] == request.query["ticker"]]
            if listed and self.reads_behind:
                self.reads_behind -= 1
                listed.pop()
            return Reply({"orders": listed, "cursor": ""})
        if (request.method, path) == ("POST", "/portfolio/events/orders"):
            if self.instead_of_placing:
                return self.instead_of_placing.pop(0)
            usual = self._place(json.loads(request.body))
            return self.after_placing.pop(0) if self.after_placing else usual
        order = self.orders.get(path.removeprefix("/portfolio/events/orders/"))
        if request.method != "DELETE" or not order or order["status"] != "resting":
            return error(404, "not_found")
        if request.query.get("market_ticker") != order["ticker"]:
            return error(404, "not_found")
        order["status"] = "canceled"
        return Reply({"order_id": order["order_id"]})

    def _place(self, sent):
        """It trades with the best level alone, and leaves the book as it is."""
        if not all(isinstance(sent.get(name), str) for name in _REQUIRED):
            return error(400, "invalid_parameters")
        is_bid, limit, count = sent["side"] == "bid", Decimal(sent["price"]), Decimal(sent["count"])
        sides = self.stream.rest.books[sent["ticker"]]["orderbook_fp"]
        best, size = map(Decimal, sides["no_dollars" if is_bid else "yes_dollars"][-1])
        price = 1 - best if is_bid else best
        filled = min(count, size) if (price <= limit if is_bid else price >= limit) else 0
        rests = filled < count and sent["time_in_force"] == "good_till_canceled"
        key = f"order-{len(self.orders) + 1}"
        self.orders[key] = {
            "order_id": key,
            "client_order_id": sent.get("client_order_id"),
            "ticker": sent["ticker"],
            "status": "resting" if rests else "executed" if filled == count else "canceled",
            "fill_count_fp": f"{filled:.2f}",
        }
        left = count - filled if rests else 0
        counts = {"fill_count": f"{filled:.2f}", "remaining_count": f"{left:.2f}"}
        prices = {"average_fill_price": f"{price:.4f}", "average_fee_paid": "0.0170"}
        return Reply({"order_id": key} | counts | (prices if filled else {}), 201)
