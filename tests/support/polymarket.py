"""A stand-in for Polymarket's Gamma, CLOB and Data APIs, and made-up payloads in their shapes."""

import hashlib
import json
from decimal import Decimal

from tests.support.clock import at, from_now
from tests.support.venue_server import Rejected, VenueServer, position_of, unix

WALLET = "0x" + "a1" * 20
DAYS_KEPT = {60: 7, 300: 60, 1800: 90, 10800: None, 43200: None}
"""The widths of price history that are served, in seconds, and for how long each is kept."""
UNSET_PRICE = "69"


def condition(slug):
    return "0x" + hashlib.sha256(slug.encode()).hexdigest()


def market_id(slug):
    return f"polymarket:{condition(slug)}"


def assets(slug):
    """Of 77 digits each."""
    return [str(10**76 + int(condition(f"{slug} {outcome}"), 16) % 10**76) for outcome in (0, 1)]


def event(slug="lighthouse-vote", title="Lighthouse vote", tags=("Politics",), **fields):
    number = str(int(condition(slug)[:12], 16))
    labels = [{"label": tag, "slug": tag.lower().replace(" ", "-")} for tag in tags]
    usual = {"tags": labels, "closed": False, "createdAt": at(-9000), "updatedAt": at(-9000)}
    return {"id": number, "slug": slug, "title": title} | usual | fields


def market(
    slug="lighthouse-stays",
    question="Will the lighthouse stay lit?",
    outcomes=("Yes", "No"),
    **fields,
):
    return {
        "conditionId": condition(slug),
        "slug": slug,
        "question": question,
        "description": "Made up. It resolves to the first outcome if that comes about.",
        "outcomes": json.dumps(outcomes),
        "outcomePrices": '["0.5", "0.5"]',
        "clobTokenIds": json.dumps(assets(slug)),
        "version": "v1",
        "active": True,
        "closed": False,
        "acceptingOrders": True,
        "enableOrderBook": True,
        "bestBid": 0.48,
        "bestAsk": 0.52,
        "volumeNum": 100,
        "orderPriceMinTickSize": 0.01,
        "orderMinSize": 5,
        "takerBaseFee": 1000,
        "feesEnabled": True,
        "feeSchedule": {"rate": 0.05, "exponent": 1, "takerOnly": True, "rebateRate": 0.2},
        "startDate": at(-9000),
        "endDate": at(9000),
        "createdAt": at(-9000),
        "updatedAt": at(-9000),
    } | fields


def book(slug, bids=(), asks=(), outcome=0, asset=None):
    """From the first outcome's levels. The best price is last on both sides."""
    if outcome:
        bids, asks = ([(str(1 - Decimal(p)), size) for p, size in side] for side in (asks, bids))
    return {
        "market": condition(slug),
        "asset_id": asset or assets(slug)[outcome],
        "timestamp": str(unix(at(-31)) * 1000),
        "hash": "",
        "bids": [{"price": price, "size": size} for price, size in sorted(bids)],
        "asks": [{"price": price, "size": size} for price, size in sorted(asks, reverse=True)],
        "last_trade_price": "",
    }


def trade(time, price=0.5, size=10, side="BUY", outcome=0, slug="lighthouse-stays"):
    return {
        "condition_id": condition(slug),
        "token_id": assets(slug)[outcome],
        "outcome_index": outcome,
        "side": side,
        "price": price,
        "size": size,
        "timestamp": unix(time),
        "proxy_wallet": WALLET,
        "name": "private-name",
        "pseudonym": "private-pseudonym",
        "bio": "private-bio",
        "profile_image": "private-image",
        "transaction_hash": "private-transaction",
    }


def _assets_of(its):
    return its["positionIds"] if its.get("version") == "v2" else json.loads(its["clobTokenIds"])


def _touched(row):
    """Gamma touches `updatedAt` on all that is open, whether or not it has changed."""
    return row if row.get("closed") else row | {"updatedAt": from_now(0)}


def _sort_key(order):
    """`volume` is text, and sorts as text."""
    is_text = order.endswith(("At", "Date")) or order == "volume"
    return lambda row: (str if is_text else float)(row.get(order) or 0)


def _invalid(parameter):
    body = {"error": "invalid", "code": "invalid_request", "retryable": False}
    return Rejected(400, body | {"parameter": parameter})


class Polymarket(VenueServer):
    TOO_MANY = 429, {"error": "rate limited", "retryable": True}, {"retry-after": "1"}
    ROUTES = (
        ("/gamma/events/keyset", "_events"),
        ("/gamma/markets/keyset", "_markets"),
        ("/gamma/(events|markets)/slug/([^/]+)", "_by_slug"),
        ("/gamma/public-search", "_search"),
        ("/clob/book", "_book"),
        ("/data/v2/activity", "_activity"),
        ("/data/v2/trades", "_trades"),
        ("/data/v2/prices-history", "_prices"),
        ("/data/v2/resolutions", "_resolutions"),
    )

    def __init__(self):
        super().__init__()
        self.events, self.markets = {}, {}
        self.books = {}
        """By slug: the first outcome's bids and asks."""
        self.prices = {}
        """By slug and seconds a bucket: times, each with the first outcome's price."""
        self.payouts, self.trades, self.activity = {}, [], []
        self.now = at(-30)
        self._event_of, self._of_event = {}, {}

    @property
    def environment(self):
        services = ("gamma", "clob", "data")
        return {f"ODDSDESK_POLYMARKET_{s.upper()}_URL": f"{self.url}/{s}" for s in services}

    def add(self, its_event, *markets):
        self.events[its_event["slug"]] = its_event
        for each in markets:
            self.markets[each["slug"]] = each
            self._event_of[each["slug"]] = its_event["slug"]
            self._of_event.setdefault(its_event["slug"], {})[each["slug"]] = None

    def _whole(self, its_event, versions=("v1", "v2")):
        listed = filter(None, map(self.markets.get, self._of_event.get(its_event["slug"], ())))
        return its_event | {"markets": [m for m in listed if m.get("version", "v1") in versions]}

    def _with_event(self, its, include_tag=False):
        """An event within a market has no tags. The market has them if they are asked for."""
        parent = dict(self.events[self._event_of[its["slug"]]])
        tags = {"tags": parent.pop("tags", [])}
        return its | {"events": [parent]} | (tags if include_tag else {})

    def _keyset(self, name, rows, query, shown):
        """A parameter named `cursor` is ignored, and a limit over 100 is cut without a word."""
        if "closed" in query:
            rows = [row for row in rows if row["closed"] == (query["closed"] == "true")]
        rows = list(map(_touched, rows))
        if order := query.get("order"):
            rows.sort(key=_sort_key(order), reverse=query.get("ascending") == "false")
        position = position_of(query["after_cursor"]) if "after_cursor" in query else 0
        if position is None:
            raise Rejected(422, {"type": "validation error", "error": "invalid cursor"})
        page, cursor = self.page(list(rows), position, min(int(query.get("limit", 20)), 100))
        return {name: [*map(shown, page)]} | ({"next_cursor": cursor} if cursor else {})

    def _events(self, query):
        versions = query.every.get("version", ["v1"])
        rows = list(self.events.values())
        if tag := query.get("tag_slug"):
            rows = [e for e in rows if tag in (each.get("slug") for each in e.get("tags", ()))]
        if query.keys() & {"start_time_min", "start_time_max"}:
            first, last = query.get("start_time_min", "1"), query.get("start_time_max", "9")
            rows = [e for e in rows if first <= (e.get("startTime") or "") <= last]
        return self._keyset("events", rows, query, lambda e: self._whole(e, versions))

    def _markets(self, query):
        versions = query.every.get("version", ["v1"])
        rows = [its for its in self.markets.values() if its.get("version", "v1") in versions]
        for name, values_of in {
            "condition_ids": lambda its: [its["conditionId"].ljust(66, "0")],
            "clob_token_ids": lambda its: json.loads(its["clobTokenIds"]),
            "position_ids": lambda its: its.get("positionIds", ()),
        }.items():
            if wanted := set(query.every.get(name, ())):
                rows = [its for its in rows if wanted.intersection(values_of(its))]
        include_tag = query.get("include_tag") == "true"
        return self._keyset("markets", rows, query, lambda m: self._with_event(m, include_tag))

    def _by_slug(self, _, kind, slug):
        if slug not in getattr(self, kind):
            raise Rejected(404, "not found")
        return (
            self._whole(self.events[slug])
            if kind == "events"
            else self._with_event(self.markets[slug])
        )

    def _search(self, query):
        words, only_open = query["q"].lower().split(), query.get("events_status") == "active"
        found = [
            its
            for its in self.events.values()
            if all(word in its["title"].lower() for word in words)
            and not (only_open and its["closed"])
        ]
        shown = [*map(self._whole, found[: int(query.get("limit_per_type", 5))])]
        paging = {"hasMore": len(shown) < len(found), "totalResults": len(found)}
        return ({"events": shown} if shown else {}) | {"pagination": paging}

    def _with_asset(self, asset):
        for slug, its in self.markets.items():
            if asset in _assets_of(its):
                return slug, _assets_of(its).index(asset)
        return None, 0

    def _book(self, query):
        slug, outcome = self._with_asset(query["token_id"])
        if slug is None or self.markets[slug]["closed"]:
            raise Rejected(404, {"error": "No orderbook exists for the requested token id"})
        return book(slug, *self.books.get(slug, ((), ())), outcome, query["token_id"])

    def _data(self, rows, query, most):
        if (limit := int(query.get("limit", 100))) > most:
            raise _invalid("limit")
        page, cursor = self.page(rows, position_of(query.get("cursor", "")) or 0, limit)
        return {
            "data": page,
            "pagination": {"limit": limit, "has_more": bool(cursor), "next_cursor": cursor},
        }

    def _activity(self, query):
        if "user" not in query:
            raise _invalid("user")
        return self._data(self.activity, query, 1000)

    def _trades(self, query):
        """`start` and `end` work only with `user`."""
        rows = [
            its for its in self.trades if query.get("condition_id") in (None, its["condition_id"])
        ]
        return self._data(sorted(rows, key=lambda its: -its["timestamp"]), query, 1000)

    def _prices(self, query):
        bucket, first = int(query.get("bucket_seconds", 60)), int(query.get("start", 0))
        last = int(query.get("end", 2**40))
        if len(query.keys() & {"interval", "start", "as_of"}) != 1:
            raise _invalid("interval")
        if "end" in query and last - first > 15 * 86400:
            raise _invalid("end")
        least = {"1w": 300, "1m": 600, "max": 600, "all": 600}.get(query.get("interval"), 60)
        if not least <= bucket <= 86400:
            raise _invalid("bucket_seconds")
        slug, outcome = self._with_asset(query["token_id"])
        if days := DAYS_KEPT.get(bucket):
            days = min(days, 30) if "interval" in query else days
            first = max(first, unix(self.now) - days * 86400)
        rows = [
            {
                "timestamp": unix(time),
                "price": round(abs(outcome - price), 6),
                "resolution_seconds": bucket,
            }
            for time, price in self.prices.get((slug, bucket), ())
            if first <= unix(time) < last and bucket in DAYS_KEPT
        ]
        return self._data(rows, query, 10_000)

    def _resolutions(self, query):
        asked = query["condition_id"].split(",")
        if len(asked) > 20 or any(len(each) != 66 for each in asked):
            raise _invalid("condition_id")
        rows = [
            {"condition_id": condition(slug), "status": status} | self._result(slug, payouts)
            for slug, (status, payouts) in self.payouts.items()
            if condition(slug) in asked
        ]
        return {"data": rows}

    def _result(self, slug, payouts):
        """An ordinary market states the oracle's price for the first outcome, and no payouts."""
        if self.markets[slug].get("version") == "v2":
            return {"payouts": payouts}
        return {"price": str(payouts[0] * 10**12) if payouts else UNSET_PRICE}
