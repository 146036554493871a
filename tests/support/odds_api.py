"""A stand-in for The Odds API v4, with its costs, quota headers and errors."""

import json
import math
import re
from datetime import UTC, datetime

from tests.support.loopback import Reply, StandIn

KEY = "5ecre7-0dd5-key-0123456789abcdef"
SPORTS = {
    "basketball_nba": "NBA",
    "americanfootball_nfl": "NFL",
    "baseball_mlb": "MLB",
    "soccer_epl": "EPL",
}
FEATURED = {"h2h", "spreads", "totals", "outrights"}

_REGIONS = {"pinnacle": "eu", "williamhill": "uk"}
_ROUTE = re.compile(r"/v4/sports/([^/]+)/(?:events/([^/]+)/)?(odds|events|scores)")
_LISTED_FROM_DAYS, _LISTED_UNTIL_HOURS = 7, 3


def error(status, code, message="It went wrong."):
    return Reply({"message": message, "error_code": code, "details_url": "/errors"}, status)


class OddsApi(StandIn):
    """`games` and `results` are payloads with decimal prices."""

    def __init__(self, clock):
        super().__init__()
        self.clock = clock
        self.games, self.results = [], []
        self.plan, self.used = 500, 0
        self.sends_quota = True

    @property
    def polls(self):
        return [request for request in self.requests if request.path.endswith("/odds")]

    def reply(self, request):
        if request.query.get("apiKey") != KEY:
            return error(401, "INVALID_KEY", "API key is not valid.")
        reply, cost = self._route(request)
        if cost > self.plan - self.used:
            reply, cost = error(401, "OUT_OF_USAGE_CREDITS", "Usage quota has been reached."), 0
        self.used += cost
        if self.sends_quota:
            reply.headers = {
                "x-requests-remaining": self.plan - self.used,
                "x-requests-used": self.used,
                "x-requests-last": cost,
            }
        return reply

    def _route(self, request):
        if request.path == "/v4/sports":
            flags = {"group": "Sport", "description": "", "active": True, "has_outrights": False}
            return Reply([{"key": key, "title": SPORTS[key], **flags} for key in SPORTS]), 0
        sport, event_key, resource = _ROUTE.fullmatch(request.path).groups()
        if sport not in SPORTS:
            return error(404, "UNKNOWN_SPORT"), 0
        if resource == "scores":
            return Reply(self.results), 2 if "daysFrom" in request.query else 1
        games = [game for game in self.games if game["sport_key"] == sport and self._lists(game)]
        if resource == "events":
            return Reply([{k: v for k, v in g.items() if k != "bookmakers"} for g in games]), 0
        return self._odds(games, event_key, request.query)

    def _odds(self, games, event_key, query):
        """Named bookmakers outrank regions, and each started ten of them costs one region."""
        markets, asked = set(query["markets"].split(",")), query.get("bookmakers")
        if not (asked or "regions" in query):
            return error(422, "MISSING_REGION"), 0
        names = set((asked or query["regions"]).split(","))
        regions = math.ceil(len(names) / 10) if asked else len(names)

        def is_asked(book):
            return (book if asked else _REGIONS.get(book, "us")) in names

        priced = [self._priced(game, markets, is_asked, query.get("oddsFormat")) for game in games]
        if event_key is None:
            if not markets <= FEATURED:
                return error(422, "INVALID_MARKET"), 0
            return Reply(priced), len(markets) * regions if priced else 0
        for game in priced:
            if game["id"] == event_key:
                given = {market["key"] for book in game["bookmakers"] for market in book["markets"]}
                return Reply(game), len(given) * regions
        return error(404, "EVENT_NOT_FOUND"), 0

    def _lists(self, game):
        hours = (datetime.fromisoformat(game["commence_time"]) - self._now).total_seconds() / 3600
        return -_LISTED_UNTIL_HOURS < hours < 24 * _LISTED_FROM_DAYS

    def _priced(self, game, markets, is_asked, odds_format):
        books = []
        for book in json.loads(json.dumps(game["bookmakers"])):
            book["markets"] = [market for market in book["markets"] if market["key"] in markets]
            for market in book["markets"]:
                market["last_update"] = market["last_update"] or f"{self._now:%Y-%m-%dT%H:%M:%SZ}"
                for outcome in market["outcomes"] if odds_format == "american" else ():
                    profit = outcome["price"] - 1
                    outcome["price"] = round(100 * profit if profit >= 1 else -100 / profit)
            if book["markets"] and is_asked(book["key"]):
                books.append(book)
        return game | {"bookmakers": books}

    @property
    def _now(self):
        return datetime.fromtimestamp(self.clock() // 1000, UTC)
