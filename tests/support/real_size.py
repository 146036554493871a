"""Stand-ins for Kalshi's and Polymarket's catalogues at their real size.

Only a few numbers are held for each event, and its markets are made when they are asked for. Time
is read from a clock: each hour `TURNOVER` of the events end, the oldest first, and as many open.
"""

import heapq
import json
import random
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import msgspec

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.venue_server import Rejected, cursor_at, position_of, unix

TURNOVER = 0.005
"""An assumption: the venues publish no such figure."""

_HOURS_AROUND = 96
_TOPICS = ("election", "bitcoin", "inflation", "temperature", "oscars", "tariff", "senate", "fed")
_CITIES = (
    ("BOS", "Boston", "Celtics"),
    ("DEN", "Denver", "Nuggets"),
    ("MIA", "Miami", "Heat"),
    ("CHI", "Chicago", "Bulls"),
    ("DAL", "Dallas", "Mavericks"),
    ("UTA", "Utah", "Jazz"),
    ("PHX", "Phoenix", "Suns"),
    ("ORL", "Orlando", "Magic"),
)
GAMES = [(_CITIES[n], _CITIES[n + 1]) for n in range(0, len(_CITIES), 2)]
"""Tonight's games. Their events are the newest at the start, and are not busy."""
_SYLLABLES = [a + b for a in "bdgklmnprstvz" for b in "aeiou"]
_RULES = "Made up. The market resolves by the named source, as it stands at the close. "


class Outline(NamedTuple):
    number: int
    markets: int
    volume_24h: float
    days_traded: float
    trend: float
    """What a site's "trending" order multiplies the day's volume by."""

    @property
    def name(self):
        """A word that no other event has."""
        return "".join(_SYLLABLES[self.number // 65**place % 65] for place in range(3)) + "x"

    @property
    def title(self):
        return f"{_TOPICS[self.number % len(_TOPICS)].title()} result in {self.name.title()}"

    def volume_of(self, place):
        return round(self.volume_24h / (place + 1) ** 1.5, 2)


def _time(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _unused(count):
    return {f"unusedField{n}": "made up, and never read" for n in range(count)}


class Outlines:
    """Event `n` opens at `opened_at(n)`, and ends when event `n + count` opens."""

    def __init__(self, count, mean_markets, clock, seed):
        self.count, self._clock, self.began = count, clock, clock() // 1000
        self._gap, noise = 3600 / (count * TURNOVER), random.Random(seed)
        self._spare = round(_HOURS_AROUND * count * TURNOVER)
        self.all = [
            Outline(
                number,
                1 + round(noise.expovariate(1 / (mean_markets - 1))),
                noise.lognormvariate(3, 3),
                noise.lognormvariate(2, 1),
                noise.lognormvariate(0, 0.5),
            )
            for number in range(count + 2 * self._spare)
        ]
        self.games = {self._spare + count - 1 - n: game for n, game in enumerate(GAMES)}
        for number in self.games:
            self.all[number] = Outline(number, 2, 1, 1, 1)
        self.tip_off = (self.began // 3600 + 4) * 3600

    @property
    def first_open(self):
        return self._spare + int((self._clock() / 1000 - self.began) / self._gap)

    def open(self):
        return self.all[self.first_open : self.first_open + self.count]

    def ended(self):
        return self.all[: self.first_open]

    def opened_at(self, number):
        return self.began + (number + 1 - self._spare - self.count) * self._gap

    def ended_at(self, number):
        return self.opened_at(number + self.count)

    def changed_at(self, number):
        return self.ended_at(number) if number < self.first_open else self.opened_at(number)

    def matching(self, words):
        return [each for each in self.open() if all(w in each.title.lower() for w in words)]

    def busiest(self, count):
        """Return the open markets with the most volume in a day, as events with places."""
        events = heapq.nlargest(count, self.open(), key=lambda each: each.volume_24h)
        return heapq.nlargest(count, _places(events), key=lambda at: at[0].volume_of(at[1]))


def _places(outlines):
    return ((each, place) for each in outlines for place in range(each.markets))


def _bytes_of(outlines, shown):
    """Estimate the size of these events from the size of a market in every fiftieth."""
    sample = outlines[::50]
    size = len(msgspec.json.encode([*map(shown, sample)]))
    return size * sum(each.markets for each in outlines) / sum(each.markets for each in sample)


def _page(rows, cursor, limit):
    position = position_of(cursor or "") or 0
    page = list(islice(rows, position, position + limit + 1))
    return page[:limit], cursor_at(position + limit) if len(page) > limit else None


class RealKalshi(k.Kalshi):
    """An event has 8 markets of 2 KB on average, and `/series` is 1.2 KB for each event."""

    _UNUSED_OF_A_MARKET, _UNUSED_OF_A_SERIES = _unused(16), _unused(24)

    def __init__(self, clock, events=15_000):
        super().__init__()
        self.outlines, self._series_count = Outlines(events, 8, clock, seed=11), events * 96 // 100

    def event_ticker(self, outline):
        if game := self.outlines.games.get(outline.number):
            day = datetime.fromtimestamp(self.outlines.tip_off - 5 * 3600, UTC)
            return f"KXNBAGAME-{day:%y%b%d}{game[0][0]}{game[1][0]}".upper()
        return f"KXS{outline.number % self._series_count}-{outline.number}"

    def market_id(self, outline, place):
        return f"kalshi:{self._market(outline, place)['ticker']}"

    def bytes_of_open_lists(self):
        series = len(msgspec.json.encode(self._series_list({})))
        return series + _bytes_of(self.outlines.open(), self._event)

    @cached_property
    def _by_ticker(self):
        return {self.event_ticker(each): each for each in self.outlines.all}

    def _market(self, outline, place):
        number, outlines, volume = outline.number, self.outlines, outline.volume_of(place)
        game = outlines.games.get(number)
        suffix, label = game[place][:2] if game else (f"M{place}", f"Choice {place}")
        ended = {"status": "finalized", "result": "no", "settlement_value_dollars": "0.0000"}
        return k.market(
            f"{self.event_ticker(outline)}-{suffix}",
            label,
            volume=volume * outline.days_traded,
            volume_24h_fp=f"{volume:.2f}",
            rules_primary=_RULES * 10,
            open_time=_time(outlines.opened_at(number)),
            close_time=_time(outlines.ended_at(number)),
            updated_time=_time(outlines.changed_at(number)),
            **(ended if number < outlines.first_open else {}),
            **self._UNUSED_OF_A_MARKET,
        )

    def _event(self, outline):
        game = self.outlines.games.get(outline.number)
        return k.event(
            self.event_ticker(outline),
            f"{game[0][1]} at {game[1][1]}" if game else outline.title,
            markets=[self._market(*at) for at in _places([outline])],
        )

    def _one_series(self, _, ticker):
        return {"series": k.series(ticker, **self._UNUSED_OF_A_SERIES)}

    def _series_list(self, query):
        numbers = () if "min_updated_ts" in query else range(self._series_count)
        return {"series": [self._one_series(query, f"KXS{n}")["series"] for n in numbers]}

    def _one_event(self, query, ticker):
        if ticker not in self._by_ticker:
            raise Rejected(404, "not found")
        return {"event": self._event(self._by_ticker[ticker]), "markets": []}

    def _events(self, query):
        outlines, status = self.outlines, query.get("status")
        if "tickers" in query:
            rows = list(filter(None, map(self._by_ticker.get, query["tickers"].split(","))))
        elif status in ("closed", "settled"):
            ended = outlines.ended() if status == "settled" else []
            rows = [e for e in ended if outlines.ended_at(e.number) >= int(query["min_close_ts"])]
        elif "series_ticker" in query:
            is_games = query["series_ticker"] == "KXNBAGAME"
            rows = [outlines.all[number] for number in outlines.games if is_games]
        else:
            since = int(query.get("min_updated_ts", 0))
            rows = [each for each in outlines.open() if outlines.opened_at(each.number) >= since]
        page, cursor = _page(reversed(rows), query.get("cursor"), int(query["limit"]))
        milestones = [
            {
                "id": f"game-{each.number}",
                "start_date": _time(outlines.tip_off),
                "related_event_tickers": [self.event_ticker(each)],
            }
            for each in page
            if each.number in outlines.games
        ]
        return {
            "events": [*map(self._event, page)],
            "milestones": milestones,
            "cursor": cursor or "",
        }

    def _markets(self, query, historical):
        outlines = self.outlines
        if "tickers" in query:
            named = set(query["tickers"].split(","))
            events = {self._by_ticker[each.rpartition("-")[0]] for each in named}
            rows = (self._market(*at) for at in _places(events))
            return {"markets": [each for each in rows if each["ticker"] in named], "cursor": ""}
        since, listed = int(query["min_updated_ts"]), outlines.ended() + outlines.open()
        changed = (each for each in reversed(listed) if outlines.changed_at(each.number) >= since)
        page, cursor = _page(_places(changed), query.get("cursor"), int(query["limit"]))
        return {"markets": [self._market(*at) for at in page], "cursor": cursor or ""}

    def _trades(self, query, route):
        listed = self.outlines.open()
        weights = [each.volume_24h for each in listed]
        traded = random.Random(self.outlines.first_open).choices(
            listed, weights, k=int(query["limit"])
        )
        trades = [
            k.trade(n, _time(self.outlines.began), ticker=f"{self.event_ticker(each)}-M0")
            for n, each in enumerate(traded)
        ]
        return {"trades": trades, "cursor": cursor_at(len(trades))}

    def _site_search(self, query):
        """Neither order is that of the day's volume: one is a life's, and the other is noisy."""
        found = self.outlines.matching(query.get("query", "").lower().split())
        found = [] if "category" in query else found
        is_trending = query["order_by"] == "trending"
        found.sort(key=lambda e: -e.volume_24h * (e.trend if is_trending else e.days_traded))
        page, cursor = _page(found, query.get("cursor"), int(query["page_size"]))
        rows = [{"event_ticker": self.event_ticker(each), **_unused(80)} for each in page]
        return {"current_page": rows, "next_cursor": cursor}


class RealPolymarket(p.Polymarket):
    """An event has 25 markets of 3.5 KB on average. One that is listed alone is 5.5 KB."""

    _UNUSED_OF_A_MARKET, _UNUSED_OF_AN_EVENT = _unused(37), _unused(44)

    def __init__(self, clock, events=19_000):
        super().__init__()
        self.outlines, self._clock = Outlines(events, 25, clock, seed=2), clock

    def market_id(self, outline, place):
        return f"polymarket:0x{outline.number:032x}{place:032x}"

    def bytes_of_open_lists(self):
        return _bytes_of(self.outlines.open(), self._with_markets)

    def _slug(self, outline):
        if game := self.outlines.games.get(outline.number):
            day = datetime.fromtimestamp(self.outlines.tip_off - 5 * 3600, UTC)
            return f"nba-{game[0][0]}-{game[1][0]}-{day:%Y-%m-%d}".lower()
        return f"event-{outline.number}"

    def _market(self, outline, place):
        number, outlines, volume = outline.number, self.outlines, outline.volume_of(place)
        fields = {
            "conditionId": self.market_id(outline, place).partition(":")[2],
            "question": f"{outline.title}: choice {place}?",
            "description": _RULES * 14,
            "volume24hr": volume,
            "volumeNum": round(volume * outline.days_traded, 2),
            "spread": 0.04,
            "createdAt": _time(outlines.opened_at(number)),
            "endDate": _time(outlines.ended_at(number)),
            "updatedAt": _time(self._clock() / 1000),
        }
        if number < outlines.first_open:
            result = {"umaResolutionStatus": "resolved", "outcomePrices": '["0", "1"]'}
            fields |= result | {"closed": True, "updatedAt": fields["endDate"]}
        if (game := outlines.games.get(number)) and not place:
            fields |= {
                "question": f"{game[0][2]} vs. {game[1][2]}",
                "sportsMarketType": "moneyline",
                "gameStartTime": _time(outlines.tip_off),
            }
            return (
                self._made(outline, place) | fields | {"outcomes": json.dumps([t[2] for t in game])}
            )
        return self._made(outline, place) | fields

    def _made(self, outline, place):
        return p.market(f"{self._slug(outline)}-{place}", **self._UNUSED_OF_A_MARKET)

    def _event(self, outline):
        fields = {"id": str(outline.number), "updatedAt": _time(self._clock() / 1000)}
        title, tags = outline.title, ("Politics",)
        if game := self.outlines.games.get(outline.number):
            title, tags = f"{game[0][2]} vs. {game[1][2]}", ("Sports", "NBA", "Games")
            fields |= {"startTime": _time(self.outlines.tip_off), "gameId": outline.number}
        return p.event(self._slug(outline), title, tags, **fields, **self._UNUSED_OF_AN_EVENT)

    def _with_markets(self, outline):
        return self._event(outline) | {"markets": [self._market(*at) for at in _places([outline])]}

    def _alone(self, outline, place):
        event = self._event(outline)
        return self._market(outline, place) | {"tags": event.pop("tags"), "events": [event]}

    def _listed(self, name, rows, query, shown):
        page, cursor = _page(rows, query.get("after_cursor"), min(int(query["limit"]), 100))
        return {name: [*map(shown, page)]} | ({"next_cursor": cursor} if cursor else {})

    def _events(self, query):
        rows = self.outlines.open()
        if "tag_slug" in query:
            rows = self._games(query) if query["tag_slug"] == "games" else []
        if query.get("order") == "volume24hr":
            rows.sort(key=lambda each: -each.volume_24h)
        return self._listed("events", rows, query, self._with_markets)

    def _games(self, query):
        """Besides tonight's, 3% of the events stand for other leagues' games of the next hours."""
        outlines = self.outlines
        is_due = unix(query["start_time_min"]) <= outlines.tip_off <= unix(query["start_time_max"])
        return [
            each
            for each in outlines.open()
            if (is_due and each.number in outlines.games) or each.number % 33 == 0
        ]

    def _markets(self, query):
        outlines, is_closed = self.outlines, query["closed"] == "true"
        if named := query.every.get("condition_ids"):
            places = ((outlines.all[int(key[2:34], 16)], int(key[34:], 16)) for key in named)
            rows = [at for at in places if (at[0].number < outlines.first_open) == is_closed]
        elif query.get("order") == "volume24hr":
            rows = outlines.busiest((position_of(query.get("after_cursor", "")) or 0) + 101)
        else:
            rows = _places(reversed(outlines.ended() if is_closed else outlines.open()))
        return self._listed("markets", rows, query, lambda at: self._alone(*at))

    def _by_slug(self, _, kind, slug):
        listed = self.outlines.open() if kind == "events" else ()
        if (found := next((each for each in listed if self._slug(each) == slug), None)) is None:
            raise Rejected(404, "not found")
        return self._with_markets(found)

    def _search(self, query):
        found = self.outlines.matching(query["q"].lower().split())
        shown = heapq.nlargest(int(query["limit_per_type"]), found, key=lambda e: e.volume_24h)
        paging = {"hasMore": len(shown) < len(found), "totalResults": len(found)}
        events = {"events": [*map(self._with_markets, shown)]} if shown else {}
        return events | {"pagination": paging}
