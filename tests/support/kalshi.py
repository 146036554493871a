"""A stand-in for Kalshi's public REST API, and made-up payloads in its shapes."""

from collections import defaultdict

from tests.support.clock import at
from tests.support.kalshi_keys import is_signed
from tests.support.venue_server import Rejected, VenueServer, position_of, unix

BASE = "/trade-api/v2"
FILTER_WORDS = {
    "initialized": "unopened",
    "active": "open",
    "inactive": "paused",
    **dict.fromkeys(("closed", "determined", "disputed", "amended"), "closed"),
    "finalized": "settled",
}


def series(ticker="KXGULLS", **fields):
    usual = {
        "title": "Harbour races",
        "category": "Sports",
        "tags": ["Sailing"],
        "frequency": "custom",
    }
    fees = {"fee_type": "quadratic", "fee_multiplier": 1, "last_updated_ts": at(-9000)}
    return {"ticker": ticker} | usual | fees | fields


def event(ticker="KXGULLS-25", title="Harbour regatta winner", **fields):
    usual = {"series_ticker": ticker.partition("-")[0], "title": title, "sub_title": ""}
    more = {"mutually_exclusive": True, "last_updated_ts": at(-9000)}
    return {"event_ticker": ticker} | usual | more | fields


def market(
    ticker="KXGULLS-25-GUL", label="Gulls", bid="0.4000", ask="0.4500", volume=100, **fields
):
    return {
        "ticker": ticker,
        "event_ticker": ticker.rpartition("-")[0],
        "market_type": "binary",
        "status": "active",
        "yes_sub_title": label,
        "no_sub_title": label,
        "yes_bid_dollars": bid,
        "yes_ask_dollars": ask,
        "yes_bid_size_fp": "0.00" if bid == "0.0000" else "10.00",
        "yes_ask_size_fp": "0.00" if ask == "1.0000" else "10.00",
        "previous_price_dollars": "0.0000",
        "expected_expiration_time": None,
        "last_price_dollars": "0.4200",
        "volume_fp": f"{volume:.2f}",
        "volume_24h_fp": "0.00",
        "open_interest_fp": "0.00",
        "rules_primary": "Made up. If the named side wins, the market resolves to Yes.",
        "rules_secondary": "",
        "open_time": at(-9000),
        "close_time": at(9000),
        "updated_time": at(-9000),
        "result": "",
        "price_ranges": [{"start": "0.0000", "end": "1.0000", "step": "0.0100"}],
    } | fields


def settled(minutes, result="yes"):
    """The fields of a market that was settled this long after the start."""
    times = dict.fromkeys(("close_time", "settlement_ts", "updated_time"), at(minutes))
    return {"status": "finalized", "result": result} | times


def book(yes=(), no=()):
    """Both lists are bids, and the best is last."""
    sides = {"yes_dollars": yes, "no_dollars": no}
    return {"orderbook_fp": {name: sorted(map(list, side)) for name, side in sides.items()}}


def candle(end, close=None, bid="0.4000", ask="0.4500", volume=5):
    def prices(dollars):
        return {f"{name}_dollars": dollars for name in ("open", "high", "low", "close")}

    return {
        "end_period_ts": unix(end),
        "price": prices(close) if close else {"previous_dollars": "0.4200"},
        "yes_bid": prices(bid),
        "yes_ask": prices(ask),
        "volume_fp": f"{volume if close else 0:.2f}",
        "open_interest_fp": "0.00",
    }


def trade(trade_id, time, price="0.4000", size="5.00", side="yes", ticker="KXGULLS-25-GUL"):
    return {
        "trade_id": str(trade_id),
        "ticker": ticker,
        "count_fp": size,
        "yes_price_dollars": price,
        "no_price_dollars": f"{1 - float(price):.4f}",
        "taker_outcome_side": side,
        "taker_book_side": "bid" if side == "yes" else "ask",
        "created_time": time,
        "is_block_trade": False,
    }


def _error(status, code):
    return Rejected(status, {"error": {"code": code, "message": code.replace("_", " ")}})


def _bare(value):
    """The historical routes drop the suffixes."""
    if not isinstance(value, dict):
        return value
    return {k.removesuffix("_dollars").removesuffix("_fp"): _bare(v) for k, v in value.items()}


class Kalshi(VenueServer):
    REQUESTS_PER_SECOND = 4
    SIGNED_REQUESTS_FOR_ONE = 5
    """An account's own limit is this many times that of an address without a key."""
    public_key = None
    TOO_MANY = 429, {"error": "too many requests"}, None
    ROUTES = (("/v1/search/series", "_site_search"),) + tuple(  # noqa: RUF005
        (BASE + pattern, name)
        for pattern, name in (
            ("/series", "_series_list"),
            ("/series/fee_changes", "_series_fee_changes"),
            ("/events/fee_changes", "_event_fee_changes"),
            ("/series/([^/]+)", "_one_series"),
            ("/series/([^/]+)/markets/([^/]+)/candlesticks", "_live_candles"),
            ("/events", "_events"),
            ("/events/([^/]+)", "_one_event"),
            ("/(portfolio|historical)/fills", "_fills"),
            ("/historical/cutoff", "_cutoff"),
            ("/(markets|historical)/trades", "_trades"),
            ("/markets/orderbooks", "_books"),
            ("(/historical|)/markets", "_markets"),
            ("(/historical|)/markets/([^/]+)", "_one_market"),
            ("/historical/markets/([^/]+)/candlesticks", "_old_candles"),
            ("/markets/([^/]+)/orderbook", "_book"),
        )
    )

    def __init__(self):
        super().__init__()
        self.series, self.events, self.markets, self.books = {}, {}, {}, {}
        self.candles = {}
        """By ticker and minutes a period."""
        self.trades, self.milestones, self.fills = [], [], []
        self.series_fee_changes, self.event_fee_changes = [], []
        self.cutoff = at(-90 * 1440)
        self._of_event = defaultdict(list)

    @property
    def environment(self):
        return {
            "ODDSDESK_KALSHI_URL": self.url + BASE,
            "ODDSDESK_KALSHI_SEARCH_URL": self.url + "/v1",
        }

    def add(self, its_event, *markets):
        self.events[its_event["event_ticker"]] = its_event
        self.series.setdefault(its_event["series_ticker"], series(its_event["series_ticker"]))
        for each in markets:
            if each["ticker"] not in self.markets:
                self._of_event[each["event_ticker"]].append(each["ticker"])
            self.markets[each["ticker"]] = each

    def refusal_of(self, request):
        if "kalshi-access-key" not in request.headers:
            is_private = request.path.endswith("/fills")
            return _error(401, "missing_key").reply if is_private else super().refusal_of(request)
        if self.public_key and is_signed(request.headers, "GET", request.path, self.public_key):
            return self.charge("account", self.requests_per_second * self.SIGNED_REQUESTS_FOR_ONE)
        return _error(401, "authentication_error").reply

    def _is_archived(self, its):
        return its["status"] == "finalized" and its["settlement_ts"] < self.cutoff

    def _nested(self, ticker):
        listed = filter(None, map(self.markets.get, self._of_event[ticker]))
        return [each for each in listed if not self._is_archived(each)]

    def _paged(self, name, rows, query, default, most):
        if (limit := int(query.get("limit", default))) > most:
            raise _error(400, "invalid_parameters")
        # A bad cursor silently gives the first page.
        page, cursor = self.page(rows, position_of(query.get("cursor", "")) or 0, limit)
        return {name: page, "cursor": cursor or ""}

    def _series_list(self, query):
        return {"series": _changed(self.series.values(), "last_updated_ts", query)}

    def _one_series(self, _, ticker):
        if ticker not in self.series:
            raise _error(404, "not_found")
        return {"series": self.series[ticker]}

    def _site_search(self, query):
        """Undocumented. It has the site's own fields, and matches words in titles and labels."""
        words, found = query.get("query", "").lower().split(), []
        for ticker, its in self.events.items():
            markets, its_series = self._nested(ticker), self.series.get(its["series_ticker"], {})
            text = " ".join([its["title"], *(each.get("yes_sub_title", "") for each in markets)])
            if (
                all(word in text.lower() for word in words)
                and query.get("category") in (None, its_series.get("category"))
                and ("status" not in query or any(m["status"] == "active" for m in markets))
            ):
                field = "volume_24h_fp" if query.get("order_by") == "trending" else "volume_fp"
                volume = sum(float(each.get(field, 0)) for each in markets)
                found.append({"event_ticker": ticker, "total_volume": volume})
        found.sort(key=lambda each: -each["total_volume"])
        position, size = position_of(query.get("cursor", "")) or 0, int(query.get("page_size", 25))
        page, cursor = self.page(found, position, size)
        return {"current_page": page, "total_results_count": len(found), "next_cursor": cursor}

    def _events(self, query):
        """No order can be asked for."""

        def matches(ticker):
            if ticker not in query.get("tickers", ticker).split(","):
                return False
            status, since = query.get("status"), int(query.get("min_close_ts", 0))
            if query.get("series_ticker") not in (None, ticker.partition("-")[0]):
                return False
            return not ticker.startswith("KXMVE") and any(
                status in (None, FILTER_WORDS.get(its["status"]))
                and (not since or unix(its["close_time"]) >= since)
                for its in self._nested(ticker)
            )

        changed = _changed(self.events.values(), "last_updated_ts", query)
        answer = self._paged(
            "events", [e for e in changed if matches(e["event_ticker"])], query, 200, 200
        )
        if query.get("with_nested_markets") == "true":
            answer["events"] = [
                e | {"markets": self._nested(e["event_ticker"])} for e in answer["events"]
            ]
        return answer | {"milestones": self.milestones if "with_milestones" in query else []}

    def _one_event(self, query, ticker):
        if ticker not in self.events:
            raise _error(404, "not_found")
        markets = [] if query.get("exclude_markets") == "true" else self._nested(ticker)
        if query.get("with_nested_markets") == "true":
            return {"event": self.events[ticker] | {"markets": markets}, "markets": []}
        return {"event": self.events[ticker], "markets": markets}

    def _markets(self, query, historical):
        if "min_updated_ts" in query and (
            query.get("mve_filter") != "exclude" or "status" in query
        ):
            raise _error(400, "invalid_parameters")
        named = query["tickers"].split(",") if "tickers" in query else self.markets
        rows = [
            its
            for its in _changed(filter(None, map(self.markets.get, named)), "updated_time", query)
            if self._is_archived(its) == bool(historical)
            and query.get("status") in (None, FILTER_WORDS.get(its["status"]))
            and query.get("event_ticker") in (None, its["event_ticker"])
            and query.get("series_ticker") in (None, its["ticker"].partition("-")[0])
            and not (query.get("mve_filter") == "exclude" and its["ticker"].startswith("KXMVE"))
        ]
        if query.keys() & {"tickers", "event_ticker"}:
            return {"markets": rows[::-1], "cursor": ""}
        return self._paged("markets", rows, query, 100, 1000)

    def _one_market(self, _, historical, ticker):
        if ticker not in self.markets or self._is_archived(self.markets[ticker]) != bool(
            historical
        ):
            raise _error(404, "not_found")
        return {"market": self.markets[ticker]}

    def _series_fee_changes(self, query):
        """Those that have been made by the tests' usual time are listed only on request."""
        earliest = "" if query.get("show_historical") == "true" else at(-30)
        listed = [each for each in self.series_fee_changes if each["scheduled_ts"] > earliest]
        return {"series_fee_change_arr": listed}

    def _event_fee_changes(self, query):
        return self._paged("event_fee_changes", self.event_fee_changes, query, 100, 1000)

    def _book(self, _, ticker):
        return self.books.get(ticker, book())

    def _books(self, query):
        if len(tickers := query.every["tickers"]) > 100:
            raise _error(400, "invalid_parameters")
        return {"orderbooks": [{"ticker": each} | self._book(query, each) for each in tickers]}

    def _fills(self, query, route):
        is_old = route == "historical"
        rows = [its for its in self.fills if (its["created_time"] < self.cutoff) == is_old]
        return self._paged("fills", rows, query, 100, 1000)

    def _cutoff(self, _):
        return dict.fromkeys(
            ("market_settled_ts", "trades_created_ts", "orders_updated_ts"), self.cutoff
        )

    def _trades(self, query, route):
        first, last = int(query.get("min_ts", 0)), int(query.get("max_ts", 2**40))
        rows = [
            its
            for its in sorted(self.trades, key=lambda its: its["created_time"], reverse=True)
            if (its["created_time"] < self.cutoff) == (route == "historical")
            and query.get("ticker") in (None, its["ticker"])
            and first <= unix(its["created_time"]) <= last
        ]
        return self._paged("trades", rows, query, 100, 1000)

    def _live_candles(self, query, series_ticker, ticker):
        its = self._one_market(query, "", ticker)["market"]
        if self.events[its["event_ticker"]]["series_ticker"] != series_ticker:
            raise _error(404, "not_found")
        return {"ticker": ticker, "candlesticks": self._candles(query, ticker)}

    def _old_candles(self, query, ticker):
        self._one_market(query, "/historical", ticker)
        return {"ticker": ticker, "candlesticks": [*map(_bare, self._candles(query, ticker))]}

    def _candles(self, query, ticker):
        first, last, minutes = (
            int(query.get(n, 0)) for n in ("start_ts", "end_ts", "period_interval")
        )
        if (
            minutes not in (1, 60, 1440)
            or last > 10**11
            or not 0 <= last - first < 5000 * 60 * minutes
        ):
            raise _error(400, "bad_request")
        return [
            c
            for c in self.candles.get((ticker, minutes), ())
            if first <= c["end_period_ts"] <= last
        ]


def _changed(rows, field, query):
    since = int(query.get("min_updated_ts", 0))
    return [row for row in rows if not since or unix(row[field]) >= since]
