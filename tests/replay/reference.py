"""A slow, plain simulator of one Kalshi market, written from the manual's rules.

It shares no code with the engine, and keeps no book: whenever it needs a level or a queue, it
works that out from the whole history.
"""

from fractions import Fraction
from math import ceil

RATE, MAKER_SHARE = Fraction(7, 100), Fraction(1, 4)


def _up(amount, places):
    return Fraction(ceil(amount * 10**places), 10**places)


def _fee(cents, size, share=1):
    price = Fraction(cents, 100)
    return _up(size * RATE * share * price * (1 - price), 6)


class Reference:
    """Prices are cents and sizes whole contracts.

    An event is (at, "level", side, price, total), (at, "trade", side that was hit, price, size),
    (at, "book", bids, asks), (at, "gap") or (at, "settle", payout).
    """

    def __init__(self, events, orders, latency, cash):
        self.cash, self.held = Fraction(cash), {"Yes": 0, "No": 0}
        self.history, self.fills, self.resting, self.is_over = [], [], [], False
        arrivals = [
            (order["at"] + latency, "order", dict(order, id=number, left=order["size"]))
            for number, order in enumerate(sorted(orders, key=lambda o: o["at"]), 1)
        ]
        for event in sorted([*events, *arrivals], key=lambda e: (e[0], e[1] == "order")):
            if not self.is_over:
                self._happen(event)

    def _happen(self, event):
        at, kind, *details = event
        if kind == "order":
            self._arrive(at, *details)
        elif kind == "settle":
            self.cash += Fraction(details[0], 100) * self.held["Yes"]
            self.cash += Fraction(100 - details[0], 100) * self.held["No"]
            self.is_over = True
        elif kind in ("book", "gap") or self._is_known():
            if kind == "trade":
                self._trade(at, *details)
            self.history.append(event)

    def _is_known(self):
        return [e[1] for e in self.history if e[1] in ("book", "gap")][-1:] == ["book"]

    def _size(self, side, price, upto=None):
        total = taken = 0
        for _, kind, *details in self.history[:upto]:
            if kind == "book":
                total = details[side == "ask"].get(price, 0)
            elif kind == "level" and details[:2] == [side, price]:
                total = details[2]
            elif kind == "took" and details[:2] == [side, price]:
                taken += details[2]
            taken = min(taken, total)
        return total - taken

    def _levels(self, side):
        named = {e[3] for e in self.history if e[1] == "level"}
        named |= {p for e in self.history if e[1] == "book" for p in e[2] | e[3]}
        return [p for p in sorted(named, reverse=side == "bid") if self._size(side, p)]

    def _arrive(self, at, order):
        is_yes, is_buy = order["outcome"] == "Yes", order["side"] == "buy"
        order["on"], against = ("bid", "ask") if is_yes == is_buy else ("ask", "bid")
        order["limit"] = order["price"] if is_yes else 100 - order["price"]
        order["paid"] = order["fees"] = order["charged"] = 0
        bids, asks = self._levels("bid"), self._levels("ask")
        if not self._is_known() or (bids and asks and bids[0] >= asks[0]):
            return
        if any(o["on"] == against and _reaches(order, o["limit"]) for o in self.resting):
            return
        if not self._is_covered(order):
            return
        for price in self._levels(against):
            if order["left"] and _reaches(order, price):
                size = min(order["left"], self._size(against, price))
                self.history.append((at, "took", against, price, size))
                self._fill(at, order, price if is_yes else 100 - price, size, 1)
        if order["left"] and order["time_in_force"] == "gtc":
            order["ahead"] = self._size(order["on"], order["limit"])
            order["joined"] = len(self.history)
            self.resting.append(order)

    def _is_covered(self, order):
        same = [o for o in [*self.resting, order] if o["side"] == order["side"]]
        if order["side"] == "sell":
            offered = sum(o["left"] for o in same if o["outcome"] == order["outcome"])
            return offered <= self.held[order["outcome"]]
        costs = (
            Fraction(o["price"], 100) * o["left"] + _fee(min(o["price"], 50), o["left"])
            for o in same
        )
        return sum(_up(cost, 4) for cost in costs) <= self.cash

    def _trade(self, at, side, price, size):
        reached = [o for o in self.resting if o["on"] == side and _reaches(o, price)]
        reached = [order for order in reached if at - order["at"] >= 100]
        for order in sorted(reached, key=lambda o: o["limit"] * (-1 if side == "bid" else 1)):
            for number in range(order["joined"], len(self.history)):
                then, kind, *_ = self.history[number]
                if kind in ("level", "book") and then <= at - 1000:
                    stood = self._size(side, order["limit"], number + 1)
                    order["ahead"] = min(order["ahead"], stood)
            if price != order["limit"]:
                order["ahead"] = 0
            passed = min(order["ahead"], size)
            order["ahead"] -= passed
            if got := min(size - passed, order["left"]):
                size -= got
                self._fill(at, order, order["price"], got, MAKER_SHARE)
        self.resting = [order for order in self.resting if order["left"]]

    def _fill(self, at, order, cents, size, share):
        sign = 1 if order["side"] == "buy" else -1
        amount = sign * Fraction(cents, 100) * size
        order["paid"] += amount
        order["fees"] += _fee(cents, size, share)
        fee = _up(order["paid"] + order["fees"], 4) - order["paid"] - order["charged"]
        order["charged"] += fee
        order["left"] -= size
        self.cash -= amount + fee
        self.held[order["outcome"]] += sign * size
        self.fills.append((at, order["id"], cents / 100, size, float(fee)))


def _reaches(order, price):
    return price <= order["limit"] if order["on"] == "bid" else price >= order["limit"]
