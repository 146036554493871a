"""Sends requests to ESPN, one at a time and with a pause between them."""

import threading
import time
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

import msgspec

from oddsdesk.feeds.base import (
    RESULTS_REACH,
    DocumentParser,
    FeedOptions,
    FeedReply,
    FeedRequest,
    LiveFeed,
)
from oddsdesk.feeds.espn.game_odds import parse_game_odds
from oddsdesk.feeds.espn.leagues import League, leagues
from oddsdesk.feeds.espn.scoreboard import ScoreboardParser
from oddsdesk.feeds.formats.documents import Document, check_nesting
from oddsdesk.model.feeds import ESPN
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.responses import ParsedResponse, ReadOptions, SportListing, Unreadable
from oddsdesk.model.settings import Settings
from oddsdesk.model.sports import sport_names
from oddsdesk.model.time import DAY, Instant, monotonic_seconds

if TYPE_CHECKING:
    from oddsdesk.net.http import Http

_MARKET_TYPES = (H2H, SPREADS, TOTALS)
_PAGE_LIMIT = 500  # Without a limit, a page stops at 100 games and does not say so.
_PROBED_SPORT = "basketball_nba"
_ADVICE: dict[int, tuple[Code, str]] = {
    403: ("upstream_unavailable", "It turns some networks away, such as those of data centres."),
    404: ("not_found", "It has no such league or game."),
    429: ("rate_limited", "Wait some minutes, or raise espn_pause_seconds."),
}


class EspnFeed(LiveFeed):
    key = ESPN
    how_to_enable = (
        "ESPN gives results and DraftKings' lines with no key. It is undocumented, so it is off "
        "until the user runs `oddsdesk config set espn true`."
    )
    why_skipped = "Off: `oddsdesk config set espn true`."
    has_fixed_sports = True
    keeps_closes = True

    def __init__(self) -> None:
        self._turn, self._answered_at = threading.Lock(), -float("inf")

    def options(self, settings: Settings) -> FeedOptions:
        return FeedOptions(
            is_configured=settings.espn,
            market_types=_MARKET_TYPES,
            poll_seconds=settings.espn_poll_seconds,
            closing_lead_seconds=180,
            scores_seconds=3600,
            on_demand_seconds=120,
        )

    def covers(self, sport: str) -> bool:
        return sport in leagues()

    def check(self, request: FeedRequest) -> None:
        if not set(request.market_types) <= set(_MARKET_TYPES):
            choices = [{"market_type": name} for name in _MARKET_TYPES]
            raise Refusal(
                "invalid_argument", "ESPN has only these market types.", alternatives=choices
            )

    def pages(self, request: FeedRequest, now: Instant) -> list[FeedRequest]:
        """Split a request into scoreboard pages. Each has every market type of all its games."""
        if request.kind in ("sports", "close"):
            return [request]
        league = _league(request)
        ahead = now, now + (DAY if league.daily else 8 * DAY)
        span = request.span or ((now - RESULTS_REACH, now) if request.kind == "scores" else ahead)
        if request.event:
            span = request.event.starts_at, request.event.starts_at
        return [
            replace(request, span=each, market_types=_MARKET_TYPES, event=None)
            for each in league.page_spans(*span)
        ]

    def address(self, request: FeedRequest) -> str:
        return f"{_path(request)}?{urlencode(_query(request))}".removesuffix("?")

    def send(self, http: "Http", settings: Settings, request: FeedRequest) -> FeedReply:
        host = settings.espn_odds_url if request.kind == "close" else settings.espn_url
        with self._turn:
            pause = self._answered_at + settings.espn_pause_seconds - monotonic_seconds()
            time.sleep(max(pause, 0))
            try:
                url = host + _path(request)
                response = http.request(self.about.title, "GET", url, params=_query(request))
            finally:
                self._answered_at = monotonic_seconds()
        if response.status == 200:
            return FeedReply(response.body)
        code, advice = _ADVICE.get(response.status, ("upstream_unavailable", "Try again later."))
        message = f"ESPN answered {response.status}. {advice}"
        return FeedReply(b"", refusal=Refusal(code, message, meta={"status": response.status}))

    def read(self, request: FeedRequest, body: bytes, received_at: Instant) -> ParsedResponse:
        try:
            check_nesting(body)
            if request.event:
                return parse_game_odds(body, request.event, received_at)
            parsed = ScoreboardParser(ReadOptions(received_at, received_at))(Document(body, body))
        except (msgspec.DecodeError, Unreadable) as error:
            raise self.changed(error) from None
        if parsed is None or parsed.sports[0].sport != (request.sport or _PROBED_SPORT):
            raise self.changed(Unreadable("is not the scoreboard that was asked for"))
        if request.kind == "sports":
            sports = [SportListing(sport, sport_names()[sport][0]) for sport in leagues()]
            return ParsedResponse(body, ESPN, received_at, time_is_guessed=True, sports=sports)
        return parsed

    def saved_parser(self, options: ReadOptions) -> DocumentParser:
        return ScoreboardParser(options)


def _league(request: FeedRequest) -> League:
    return leagues()[request.sport or _PROBED_SPORT]


def _path(request: FeedRequest) -> str:
    path = _league(request).path
    if request.event is None:
        return f"/apis/site/v2/sports/{path}/scoreboard"
    game = quote(request.event.feed_key, safe="")
    return f"/v2/sports/{path.replace('/', '/leagues/')}/events/{game}/competitions/{game}/odds"


def _query(request: FeedRequest) -> dict[str, str]:
    if request.event or request.span is None:
        return {}
    league = _league(request)
    groups = {"groups": league.groups} if league.groups else {}
    return {"dates": league.dates(request.span[0]), "limit": str(_PAGE_LIMIT), **groups}
