"""The live service: one request, and what its answer means."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from oddsdesk.feeds.formats.documents import Document, check_nesting
from oddsdesk.feeds.odds_api.parse import OddsApiParser
from oddsdesk.feeds.odds_api.requests import OddsApiRequest
from oddsdesk.feeds.odds_api.wire import Outer
from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.responses import OddsFormat, ParsedResponse, ReadOptions, Unreadable
from oddsdesk.model.scopes import regions_scope
from oddsdesk.model.time import Instant

if TYPE_CHECKING:
    from oddsdesk.net.http import Http, Response

NAME = "The Odds API"

_OUT_OF_CREDITS = "OUT_OF_USAGE_CREDITS"
_ADVICE: dict[int, tuple[Code, str]] = {
    401: ("not_configured", "Store a working key with `oddsdesk config set odds_api_key`."),
    404: ("not_found", "The event may be over, or the sport unknown. See list_sports."),
    422: ("invalid_argument", "Check the market types and the regions."),
    429: ("rate_limited", "Wait a few seconds and try again."),
}


@dataclass(frozen=True)
class Reply:
    body: bytes
    credits: int
    quota_remaining: int | None
    quota_used: int | None
    refusal: Refusal | None


def send(http: "Http", base_url: str, key: str, request: OddsApiRequest) -> Reply:
    response = http.get(NAME, base_url + request.path, {"apiKey": key, **request.query}, [key])
    refusal = None if response.status == 200 else _refusal(response)
    charged = _count(response, "x-requests-last")
    spent_out = refusal is not None and refusal.code == "credits_exhausted"
    remaining = _count(response, "x-requests-remaining")
    return Reply(
        body=response.body,
        credits=(0 if refusal else request.credits) if charged is None else charged,
        quota_remaining=0 if spent_out and remaining is None else remaining,
        quota_used=_count(response, "x-requests-used"),
        refusal=refusal,
    )


def read(request: OddsApiRequest, body: bytes, received_at: Instant) -> ParsedResponse:
    """A live answer that cannot be read in the main means that the format has changed."""
    odds_format: OddsFormat = (
        "american" if request.query.get("oddsFormat") == "american" else "decimal"
    )
    options = ReadOptions(received_at, received_at, odds_format)
    try:
        check_nesting(body)
        msgspec.json.decode(body, type=msgspec.Raw)
        parsed = OddsApiParser(options, regions_scope(request.regions))(Document(body, body))
    except (msgspec.DecodeError, Unreadable) as error:
        raise _changed(f"it {error}" if isinstance(error, Unreadable) else str(error)) from None
    if parsed is None:
        raise _changed("it has an unknown shape")
    wanted = parsed.snapshots if request.market_types else parsed.listings or parsed.sports
    if parsed.bad_rows and not wanted:
        raise _changed(parsed.bad_rows[0].why)
    if request.market_types and parsed.listings and b'"bookmakers"' not in body:
        raise _changed("its events have no bookmakers field")
    lists_whole_sport = request.sport and not (
        request.event_key or request.days_from or parsed.bad_rows
    )
    parsed.roster_of, parsed.roster_is_whole = request.sport if lists_whole_sport else None, True
    parsed.time_is_guessed = request.sport is None  # The same catalogue again is nothing new.
    return parsed


def _changed(cause: str) -> Refusal:
    return Refusal(
        "upstream_changed",
        f"{NAME} answered in a form that this version cannot read ({cause}). Nothing was stored. "
        "Upgrade oddsdesk.",
    )


def _count(response: "Response", header: str) -> int | None:
    try:
        return min(max(int(float(response.headers[header])), 0), 2**31 - 1)
    except (KeyError, ValueError, OverflowError):
        return None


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
