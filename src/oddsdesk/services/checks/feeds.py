"""Checks the routes of a live odds feed that cost no credit."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

import msgspec

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.feeds.formats.wire_survey import watching
from oddsdesk.model.events import Event, Listing
from oddsdesk.model.responses import ParsedResponse
from oddsdesk.services.checks.results import RouteCheck, checking
from oddsdesk.services.context import Context

_MOST_PAGES = 8
"""A check reads on through the sports until one is in season, for at most this many pages."""
_SECONDS_AFTER_A_429 = 1


def check_feed(context: Context, feed: LiveFeed, checks: list[RouteCheck]) -> None:
    options, sports = feed.options(context.settings), list[str]()
    with checking(checks, feed.key, "sports") as check:
        if context.settings.offline or not options.is_configured:
            check.skip("The desk is offline." if context.settings.offline else feed.why_skipped)
            return
        sports = [each.sport for each in _ask(context, FeedRequest(feed, "sports"), check).sports]
        check.expect(sports, "Some sport is listed.")
    if not sports:
        return
    with checking(checks, feed.key, "events") as check:
        requests = [FeedRequest(feed, "events", sport) for sport in sports]
        if games := _find(context, requests, check, lambda page: page.listings, "a game"):
            sports.sort(key=lambda sport: sport != games[0].sport)
    with checking(checks, feed.key, "odds") as check:
        asked = options.market_types, options.regions
        requests = [FeedRequest(feed, "odds", sport, *asked) for sport in sports]
        _find(context, requests, check, _priced, "prices")
    finished: Sequence[Listing] = ()
    with checking(checks, feed.key, "scores") as check:
        requests = [FeedRequest(feed, "scores", sport) for sport in sports]
        finished = _find(context, requests, check, _scored, "a final score")
    if feed.keeps_closes:
        with checking(checks, feed.key, "closes") as check:
            _check_close(context, feed, finished, check)


def _find(
    context: Context,
    requests: Sequence[FeedRequest],
    check: RouteCheck,
    wanted_in: Callable[[ParsedResponse], Sequence[Listing]],
    what: str,
) -> Sequence[Listing]:
    """Return the wanted games of the first page that has any."""
    if requests[0].credits:
        check.skip("It costs credits.")
        return ()
    pages = (page for each in requests for page in each.feed.pages(each, context.clock()))
    for page in islice(pages, _MOST_PAGES):
        if found := wanted_in(_ask(context, page, check)):
            return found
    check.expect(False, f"One of the first sports has {what}.", surely=False)
    return ()


def _priced(page: ParsedResponse) -> list[Listing]:
    ids = {each.event_id for each in page.snapshots if each.timing == "timed"}
    return [listing for listing in page.listings if listing.event_id in ids]


def _scored(page: ParsedResponse) -> list[Listing]:
    return [listing for listing in page.listings if listing.home_score is not None]


def _check_close(
    context: Context, feed: LiveFeed, finished: Sequence[Listing], check: RouteCheck
) -> None:
    if not finished:
        check.skip("No finished game was listed.")
        return
    game = _event_of(feed, finished[0])
    snapshots = _ask(context, FeedRequest(feed, "close", game.sport, event=game), check).snapshots
    has_close = any(each.timing == "closing" for each in snapshots)
    check.expect(has_close, "A finished game keeps its closing prices.", surely=False)


def _event_of(feed: LiveFeed, listing: Listing) -> Event:
    fields = msgspec.structs.asdict(listing)
    listed_at = fields.pop("known_at")
    return Event(
        **fields,
        feed=feed.key,
        first_starts_at=listing.starts_at,
        first_listed_at=listed_at,
        last_listed_at=listed_at,
        status="finished",
    )


def _ask(context: Context, request: FeedRequest, check: RouteCheck) -> ParsedResponse:
    feed = request.feed
    parts = feed.address(request).partition("?")[0].split("/")
    check.routes.append("/".join("ID" if part == request.event_key else part for part in parts))
    reply = feed.send(context.http, context.settings, request)
    if reply.refusal and reply.refusal.code == "rate_limited":
        time.sleep(_SECONDS_AFTER_A_429)
        reply = feed.send(context.http, context.settings, request)
    if reply.refusal:
        raise reply.refusal
    check.expect(not reply.stated_credits, "The route costs no credit.")
    if not feed.about.is_free:
        check.expect(reply.quota_remaining is not None, "A header states the credits left.")
    check.survey.note_envelope(reply.body)
    with suppress(msgspec.DecodeError, RecursionError):  # Reading the answer says so below.
        check.survey.compare(reply.body, feed.wire_type(request))
    with watching(check.survey):
        parsed = feed.read(request, reply.body, context.clock())
    check.expect_readable(parsed.bad_rows)
    return parsed
