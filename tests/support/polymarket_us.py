"""A stand-in for Polymarket US's gateway, and made-up listings in its form.

Like the venue, it lists closed events first, pages by offset, prunes an event's markets by type,
leaves out an empty side's quote, and puts the bid and the ask in the two sides' `price`.
"""

from decimal import Decimal

from tests.support.clock import at
from tests.support.venue_server import Rejected, VenueServer, unix

LAKERS = {"name": "Los Angeles Lakers", "safeName": "LA Lakers", "alias": "Lakers"}
CELTICS = {"name": "Celtics", "safeName": "Boston Celtics", "alias": "Celtics"}
GAME = "nba-bos-lal-2025-03-09"
RULES = (
    "Made up. Overtime is included if played. If the game is postponed for over two days, the "
    "market will settle to the last fair market price."
)
_NOT_FOUND = 404, {"code": 5, "message": "Not found.", "details": []}
_INVALID = 400, {"code": 3, "message": "Invalid.", "details": []}
_FIDELITY = {"INTERVAL_1D": "5", "INTERVAL_1W": "180", "INTERVAL_1M": "180", "INTERVAL_ALL": "180"}


def usd(value):
    return {"value": f"{Decimal(value):.4f}", "currency": "USD"}


def event(slug=GAME, teams=(CELTICS, LAKERS), **fields):
    return {
        "id": "7",
        "slug": slug,
        "title": " vs ".join(team["alias"] for team in teams),
        "category": "sports",
        "seriesSlug": "season-2025",
        "active": True,
        "closed": False,
        "startTime": at(0),
        "updatedAt": at(-600),
        "tags": [{"id": "2", "label": "Sports"}],
        "teams": list(teams),
    } | fields


def market(slug, kind, long, short, bid="0.59", ask="0.60", **fields):
    """`long` and `short` are each a side's description and its team, or None."""
    sides = [
        {"description": name, "long": is_long, "price": price} | ({"team": team} if team else {})
        for (name, team), is_long, price in ((long, True, bid), (short, False, ask))
    ]
    quotes = {"bestBidQuote": bid, "bestAskQuote": ask}
    usual = {
        "id": "11",
        "slug": slug,
        "question": "Who will win the upcoming game?",
        "title": "The game",
        "description": RULES,
        "active": True,
        "closed": False,
        "status": "MARKET_STATUS_OPEN",
        "startDate": at(-60 * 24 * 60),
        "endDate": at(14 * 24 * 60),
        "gameStartTime": at(0),
        "updatedAt": at(-600),
        "sportsMarketType": kind,
        "marketSides": sides,
        "outcomePrices": f'["{bid}","{ask}"]',
        "orderPriceMinTickSize": 0.005,
        "minimumTradeQty": 0.01,
        "feeCoefficient": 0.0695,
    }
    return usual | {name: usd(price) for name, price in quotes.items() if price} | fields


def winner(game=GAME, long=LAKERS, short=CELTICS, **fields):
    sides = (long["alias"], long), (short["alias"], short)
    return market(f"aec-{game}", "basketball_team_full_game_winner", *sides, **fields)


def spread(line, kind="basketball_team_full_game_spread", **fields):
    """The Celtics are the long side, with this handicap."""
    slug = f"asc-{GAME}-{'pos' if line > 0 else 'neg'}-{abs(line)}".replace(".", "pt")
    sides = (f"{line:+.2f}", CELTICS), (f"{-line:+.2f}", LAKERS)
    return market(slug, kind, *sides, **{"line": line} | fields)


def total(line, kind="basketball_team_full_game_total", **fields):
    slug = f"tsc-{GAME}-total-{line}".replace(".", "pt")
    return market(slug, kind, ("Over", None), ("Under", None), **{"line": line} | fields)


class PolymarketUs(VenueServer):
    ROUTES = (
        ("/v1/events", "_events"),
        ("/v1/events/slug/(.+)", "_event"),
        ("/v1/markets", "_markets"),
        ("/v1/market/slug/(.+)", "_market"),
        ("/v1/markets/(.+)/book", "_book"),
        ("/v1/markets/(.+)/settlement", "_settlement"),
        ("/v1/search", "_search"),
        ("/v1/price-history", "_history"),
    )
    NO_SUCH_ROUTE = _NOT_FOUND

    def __init__(self):
        super().__init__()
        self.events, self.markets, self.books, self.states, self.settlements = {}, {}, {}, {}, {}
        self.quotes = {}
        """Each market's observations, as Unix seconds, a bid and an ask."""

    @property
    def environment(self):
        return {"ODDSDESK_POLYMARKET_US_URL": f"{self.url}/v1"}

    def add(self, its_event, *markets):
        self.events[its_event["slug"]] = its_event | {"markets": list(markets)}
        self.markets |= {each["slug"]: each for each in markets}

    def _listed(self, rows, query):
        if "slug" in query:
            rows = [row for row in rows if row["slug"] in query.every["slug"]]
        if "closed" in query:
            rows = [row for row in rows if str(row["closed"]).lower() == query["closed"]]
        rows = sorted(rows, key=lambda row: not row["closed"])
        return self.page(rows, int(query.get("offset", 0)), int(query.get("limit", 20)))[0]

    def _events(self, query):
        rows = list(self.events.values())
        if kinds := query.every.get("sportsMarketTypes"):
            pruned = ([m for m in e["markets"] if m["sportsMarketType"] in kinds] for e in rows)
            rows = [e | {"markets": its} for e, its in zip(rows, pruned, strict=True) if its]
        if "startTimeMin" in query:
            rows = [row for row in rows if unix(row["startTime"]) >= unix(query["startTimeMin"])]
        if "startTimeMax" in query:
            rows = [row for row in rows if unix(row["startTime"]) <= unix(query["startTimeMax"])]
        return {"events": self._listed(rows, query)}

    def _markets(self, query):
        return {"markets": self._listed(self.markets.values(), query)}

    def _event(self, query, slug):
        return {"event": _found(self.events, slug)}

    def _market(self, query, slug):
        return {"market": _found(self.markets, slug)}

    def _search(self, query):
        found = [e for e in self.events.values() if query["query"].lower() in e["title"].lower()]
        return {"events": found[: int(query.get("limit", 20))]}

    def _book(self, query, slug):
        _found(self.markets, slug)
        bids, offers = (
            [{"px": usd(price), "qty": f"{Decimal(size):.4f}"} for price, size in side]
            for side in self.books.get(slug, ((), ()))
        )
        book = {"marketSlug": slug, "bids": bids, "offers": offers}
        state = {"state": f"MARKET_STATE_{self.states.get(slug, 'OPEN')}"}
        stats = {"stats": {"settlementPx": usd(0)}}  # Also while the market is open.
        return {"marketData": book | state | stats | {"transactTime": at(-600)}}

    def _settlement(self, query, slug):
        return {"slug": slug, "settlement": _found(self.settlements, slug)}

    def _history(self, query):
        quotes = self.quotes.get(query["symbol"], [])
        if "fixedInterval" in query:
            if query.get("fidelity") != _FIDELITY[query["fixedInterval"]]:
                raise Rejected(*_INVALID)
            is_long = quotes and quotes[-1][0] - quotes[0][0] > 30 * 86400
            step = 86400 if is_long and query["fixedInterval"] == "INTERVAL_ALL" else 10800
            quotes = [each for each in quotes if each[0] % step == 0]
        else:
            start, end = (int(query[f"timestamp.{edge}Timestamp"]) for edge in ("start", "end"))
            if end - start > 86400 or query.get("fidelity") != "1":
                raise Rejected(*_INVALID)
            quotes = [each for each in quotes if start <= each[0] <= end]
        points = ((second, ask, round(1 - bid, 4)) for second, bid, ask in quotes)
        return {
            "history": [{"timestamp": t, "longPrice": a, "shortPrice": b} for t, a, b in points]
        }


def _found(rows, slug):
    if slug not in rows:
        raise Rejected(*_NOT_FOUND)
    return rows[slug]
