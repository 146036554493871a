"""A stand-in for ESPN's scoreboards and per-game odds, with the oddities of the real ones."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.clock import at
from tests.support.games import AWAY, HOME
from tests.support.loopback import Reply, StandIn

_BOARD = re.compile(r"/apis/site/v2/sports/(\w+/[\w.-]+)/scoreboard")
_ODDS = re.compile(r"/v2/sports/(\w+)/leagues/([\w.-]+)/events/(\d+)/competitions/\3/odds")
_GAME_LASTS = timedelta(hours=3)


def lines(home="-150", away="+130", spread=-3.5, total=220.5, draw=None):
    """Return each market's odds and line by outcome, written as ESPN writes them."""
    handicaps = ("PK", "PK") if spread == 0 else (f"{spread:+g}", f"{-spread:+g}")
    winner = {"home": (home, None), "away": (away, None)} | ({"draw": (draw, None)} if draw else {})
    return {
        "moneyline": winner,
        "pointSpread": {"home": ("-110", handicaps[0]), "away": ("-110", handicaps[1])},
        "total": {"over": ("-105", f"o{total:g}"), "under": ("-115", f"u{total:g}")},
    }


@dataclass
class Game:
    id: str = "401"
    league: str = "basketball/nba"
    home: str = HOME
    away: str = AWAY
    starts: str = at(0)
    open: dict = field(default_factory=lambda: lines("-120", "EVEN", 0, 224))
    current: dict | None = field(default_factory=lines)
    close: dict | None = field(default_factory=lambda: lines("-170", "+145", -4.5, 219.5))
    score: tuple = (110, 104)
    ending: str = "STATUS_FINAL"
    period: int = 4
    periods: int = 4
    has_time: bool = True

    def state(self, now):
        starts = datetime.fromisoformat(self.starts)
        if self.ending == "STATUS_POSTPONED" or now >= starts + _GAME_LASTS:
            return "post"
        return "pre" if now < starts or not self.has_time else "in"

    def on_scoreboard(self, now):
        state = self.state(now)
        name = {"pre": "STATUS_SCHEDULED", "in": "STATUS_IN_PROGRESS", "post": self.ending}[state]
        completed = state == "post" and name != "STATUS_POSTPONED"
        score = self.score if completed else (0, 0) if state != "in" else (31, 28)
        sides = zip(("away", "home"), (self.away, self.home), score[::-1], strict=True)
        competition = {
            "timeValid": self.has_time,
            "format": {"regulation": {"periods": self.periods}},
            "competitors": [
                {"homeAway": side, "score": str(points), "team": {"id": side, "displayName": team}}
                for side, team, points in sides
            ],
        }
        if state == "post":
            competition["odds"] = [None]
        elif state == "pre" and self.current:
            competition["odds"] = [self._entry("200", "DraftKings - Live Odds"), self._entry()]
        kind = {"name": name, "state": state, "completed": completed}
        return {
            "id": self.id,
            "date": self.starts[:16] + "Z",
            "status": {"period": self.period, "type": kind},
            "competitions": [competition],
        }

    def _entry(self, provider="100", name="Draft Kings"):
        """On a scoreboard, the current price is called `close`."""
        entry = {"provider": {"id": provider, "name": name}}
        stages = {"open": self.open, "close": self.current if provider == "100" else _IN_PLAY}
        for stage, markets in stages.items():
            for market, prices in markets.items():
                for outcome, (odds, line) in prices.items():
                    price = {"odds": odds} | ({"line": line} if line else {})
                    entry.setdefault(market, {}).setdefault(outcome, {})[stage] = price
        return entry | {"homeTeamOdds": {"team": {"id": "home"}}}

    def own_odds(self):
        """The response names no game, and after the start `current` is a price in play."""
        item = {"provider": {"id": "100", "name": "DraftKings"}}
        for stage, markets in {"open": self.open, "current": _IN_PLAY, "close": self.close}.items():
            if markets is None:
                continue
            (over, total), (under, _) = markets["total"].values()
            item[stage] = _figures(over=over, under=under, total=total[1:])
            for side in ("home", "away"):
                odds, line = markets["pointSpread"][side]
                item.setdefault(f"{side}TeamOdds", {})[stage] = _figures(
                    moneyLine=markets["moneyline"][side][0], spread=odds, pointSpread=line
                )
        return {"count": 1, "items": [item]}


_IN_PLAY = lines("-2000", "+900", -14.5, 201.5)


def _figures(**written):
    return {name: {"american": text, "decimal": 1.9} for name, text in written.items()}


def scoreboard(games, time, league="basketball/nba"):
    events = [game.on_scoreboard(datetime.fromisoformat(time)) for game in games]
    return {"leagues": [{"slug": league.partition("/")[2]}], "events": events}


class Espn(StandIn):
    def __init__(self, clock):
        super().__init__()
        self.clock, self.games, self.status = clock, [Game()], 200

    @property
    def dates(self):
        return [request.query["dates"] for request in self.requests if "dates" in request.query]

    @property
    def closes(self):
        return [found[3] for request in self.requests if (found := _ODDS.fullmatch(request.path))]

    def reply(self, request):
        if self.status != 200:
            return Reply(b"<HTML><H1>Access Denied</H1></HTML>", self.status)
        if found := _BOARD.fullmatch(request.path):
            return self._scoreboard(found[1], request.query)
        found = _ODDS.fullmatch(request.path)
        for game in self.games:
            if found and (game.league, game.id) == (f"{found[1]}/{found[2]}", found[3]):
                return Reply(game.own_odds())
        return Reply({"error": {"message": "no instance found", "code": 404}}, 404)

    def _scoreboard(self, league, query):
        """`dates` is a day or a month in New York. A range is refused; 100 games fill a page."""
        now = datetime.fromtimestamp(self.clock() / 1000, ZoneInfo("UTC")).isoformat()
        dates = query.get("dates", _date(now))
        if not re.fullmatch(r"\d{6}(\d\d)?", dates):
            return Reply({"code": 400, "message": "Failed to get events endpoint."}, 400)
        games = [g for g in self.games if g.league == league and _date(g.starts).startswith(dates)]
        return Reply(scoreboard(games[: int(query.get("limit", 100))], now, league))


def _date(time):
    return f"{datetime.fromisoformat(time).astimezone(ZoneInfo('America/New_York')):%Y%m%d}"


@pytest.fixture
def espn(clock, monkeypatch):
    """With one game, and turned on."""
    with Espn(clock) as server:
        monkeypatch.setenv("ODDSDESK_OFFLINE", "0")
        monkeypatch.setenv("ODDSDESK_ESPN", "true")
        monkeypatch.setenv("ODDSDESK_ESPN_PAUSE_SECONDS", "0")
        monkeypatch.setenv("ODDSDESK_ESPN_URL", server.url)
        monkeypatch.setenv("ODDSDESK_ESPN_ODDS_URL", server.url)
        yield server
