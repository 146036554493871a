"""Sends requests to The Odds API and interprets its responses."""

from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

import msgspec

from oddsdesk.feeds.base import DocumentParser, FeedOptions, FeedReply, FeedRequest, LiveFeed
from oddsdesk.feeds.formats.documents import Document, check_nesting
from oddsdesk.feeds.odds_api.parse import OddsApiParser
from oddsdesk.feeds.odds_api.wire import Book, Event, Outer, Sport
from oddsdesk.model.feeds import ODDS_API, ODDS_FEEDS
from oddsdesk.model.markets import FEATURED
from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.responses import OddsFormat, ParsedResponse, ReadOptions, Unreadable
from oddsdesk.model.settings import Settings
from oddsdesk.model.sources import known_regions, source_key, source_of
from oddsdesk.model.time import Instant

if TYPE_CHECKING:
    from oddsdesk.net.http import Http, Response

NAME = ODDS_FEEDS[ODDS_API].title

_OUT_OF_CREDITS = "OUT_OF_USAGE_CREDITS"
_ADVICE: dict[int, tuple[Code, str]] = {
    401: ("not_configured", "Store a working key with `oddsdesk config set odds_api_key`."),
    404: ("not_found", "The event may be over, or the sport unknown. See list_sports."),
    422: ("invalid_argument", "Check the market types, regions and bookmakers."),
    429: ("rate_limited", "Wait a few seconds and try again."),
}


class OddsApiFeed(LiveFeed):
    key = ODDS_API
    how_to_enable = (
        f"Live odds need a key for {NAME}; its free plan is enough. Store it with "
        "`oddsdesk config set odds_api_key` in a terminal, and never paste it into a chat."
    )
    why_skipped = "No key: `oddsdesk config set odds_api_key`."
    budget_setting = "odds_api_monthly_credits"

    def options(self, settings: Settings) -> FeedOptions:
        return FeedOptions(
            is_configured=settings.odds_api_key is not None,
            market_types=settings.odds_api_market_types,
            poll_seconds=settings.odds_api_poll_seconds,
            closing_lead_seconds=settings.odds_api_closing_lead_seconds,
            regions=settings.odds_api_regions,
            monthly_credits=settings.odds_api_monthly_credits,
            bookmakers=list(dict.fromkeys(map(source_key, settings.odds_api_bookmakers))),
            scores_seconds=86_400 if settings.odds_api_record_scores else None,
        )

    def check(self, request: FeedRequest) -> None:
        if not set(request.regions) <= set(known_regions()):
            regions = [{"region": region} for region in known_regions()]
            raise Refusal("invalid_argument", "A region is unknown.", alternatives=regions)
        if request.event_key is None and not set(request.market_types) <= set(FEATURED):
            raise Refusal(
                "invalid_argument",
                "For a whole sport the feed has only these market types. "
                "Name an event_id for others.",
                alternatives=[{"market_type": market_type} for market_type in FEATURED],
            )

    def address(self, request: FeedRequest) -> str:
        return f"{_path(request)}?{urlencode(_query(request), safe=',')}".removesuffix("?")

    def send(self, http: "Http", settings: Settings, request: FeedRequest) -> FeedReply:
        key = settings.odds_api_key.get_secret_value() if settings.odds_api_key else ""
        url, query = settings.odds_api_url + _path(request), {"apiKey": key, **_query(request)}
        response = http.get(NAME, url, query, [key])
        refusal = None if response.status == 200 else _refusal(response)
        charged = stated = _count(response, "x-requests-last")
        if charged is None or charged > request.credits:  # No request costs more than its price.
            charged = 0 if refusal else request.credits
        spent_out = refusal is not None and refusal.code == "credits_exhausted"
        remaining = _count(response, "x-requests-remaining")
        return FeedReply(
            body=response.body,
            credits=charged,
            quota_remaining=0 if spent_out and remaining is None else remaining,
            quota_used=_count(response, "x-requests-used"),
            refusal=refusal,
            stated_credits=stated,
        )

    def read(self, request: FeedRequest, body: bytes, received_at: Instant) -> ParsedResponse:
        options = ReadOptions(received_at, received_at, _odds_format(request))
        try:
            check_nesting(body)
            msgspec.json.decode(body, type=msgspec.Raw)
            parsed = OddsApiParser(options, request.scope)(Document(body, body))
        except (msgspec.DecodeError, Unreadable) as error:
            raise self.changed(error) from None
        if parsed is None:
            raise self.changed(Unreadable("has an unknown shape"))
        wanted = parsed.snapshots if request.market_types else parsed.listings or parsed.sports
        if parsed.bad_rows and not wanted:
            raise self.changed(ValueError(parsed.bad_rows[0].why))
        if request.market_types and parsed.listings and b'"bookmakers"' not in body:
            raise self.changed(ValueError("its events have no bookmakers field"))
        is_partial = request.event_key or request.kind == "scores" or parsed.bad_rows
        parsed.event_list_of = None if is_partial else request.sport
        parsed.event_list_is_whole = True
        parsed.time_is_guessed = request.sport is None  # The same catalogue again is nothing new.
        return parsed

    def wire_type(self, request: FeedRequest) -> object:
        return list[Sport] if request.kind == "sports" else list[Event[Book]]

    def saved_parser(self, options: ReadOptions) -> DocumentParser:
        return OddsApiParser(options)


def _path(request: FeedRequest) -> str:
    if request.sport is None:
        return "/v4/sports"
    event = f"/events/{quote(request.event_key, safe='')}" if request.event_key else ""
    return f"/v4/sports/{quote(request.sport, safe='')}{event}/{request.kind}"


def _query(request: FeedRequest) -> dict[str, str]:
    if request.kind != "odds":
        return {"daysFrom": "3"} if request.kind == "scores" else {}
    return {
        "bookmakers" if request.bookmakers else "regions": ",".join(
            request.bookmakers or request.regions
        ),
        "markets": ",".join(request.market_types),
        "oddsFormat": _odds_format(request),
    }


def _odds_format(request: FeedRequest) -> OddsFormat:
    """Choose American odds for US books, because decimal prices come cut to two places."""
    if request.bookmakers:
        regions = (region for key in request.bookmakers for region in source_of(key).regions)
        return "american" if any(region.startswith("us") for region in regions) else "decimal"
    is_us = request.kind == "odds" and all(region.startswith("us") for region in request.regions)
    return "american" if is_us else "decimal"


def _count(response: "Response", header: str) -> int | None:
    """Read a quota header, or return None if it is absent or no possible count."""
    try:
        count = int(float(response.headers[header]))
    except (KeyError, ValueError, OverflowError):
        return None
    return count if 0 <= count < 2**31 else None


def _refusal(response: "Response") -> Refusal:
    try:
        error_code = msgspec.json.decode(response.body, type=Outer).error_code
    except (msgspec.DecodeError, RecursionError):
        error_code = None  # A gateway answers in HTML.
    # Spent credits answer 401, like a wrong key.
    if error_code == _OUT_OF_CREDITS:
        return Refusal(
            "credits_exhausted", f"The plan at {NAME} has no credits left until the 1st."
        )
    code, advice = _ADVICE.get(response.status, ("upstream_unavailable", "Try again later."))
    named = f" {error_code[:60]}" if isinstance(error_code, str) else ""
    return Refusal(code, f"{NAME} answered {response.status}{named}. {advice}")
