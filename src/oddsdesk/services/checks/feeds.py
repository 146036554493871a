"""Checks the routes of a live odds feed that cost no credit."""

from contextlib import suppress

import msgspec

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.feeds.formats.wire_survey import watching
from oddsdesk.model.responses import ParsedResponse
from oddsdesk.services.checks.results import Problem, RouteCheck, checking
from oddsdesk.services.context import Context


def check_feed(context: Context, feed: LiveFeed, checks: list[RouteCheck]) -> None:
    options, sports = feed.options(context.settings), list[str]()
    with checking(checks, feed.key, "sports") as check:
        if context.settings.offline or not options.is_configured:
            check.skip("The desk is offline." if context.settings.offline else feed.why_skipped)
            return
        sports = [each.sport for each in _ask(context, FeedRequest(feed, "sports"), check).sports]
        check.expect(sports, "Some sport is listed.")
    for sport in sports[:1]:
        for request in (
            FeedRequest(feed, "events", sport),
            FeedRequest(feed, "odds", sport, options.market_types, options.regions),
            FeedRequest(feed, "scores", sport),
        ):
            with checking(checks, feed.key, request.kind) as check:
                if request.credits:
                    check.skip("It costs credits.")
                else:
                    listed = _ask(context, request, check).listings
                    check.expect(listed, "The first sport lists some game.", surely=False)


def _ask(context: Context, request: FeedRequest, check: RouteCheck) -> ParsedResponse:
    feed = request.feed
    check.routes.append(feed.address(request).partition("?")[0])
    reply = feed.send(context.http, context.settings, request)
    if reply.refusal:
        raise reply.refusal
    check.expect(not reply.credits, "The route costs no credit.")
    if not feed.about.is_free:
        check.expect(reply.quota_remaining is not None, "A header states the credits left.")
    check.survey.note_envelope(reply.body)
    with suppress(msgspec.DecodeError, RecursionError):  # Reading the answer says so below.
        check.survey.compare(reply.body, feed.wire_type(request))
    with watching(check.survey):
        parsed = feed.read(request, reply.body, context.clock())
    for bad in parsed.bad_rows[:1]:
        check.problems.append(Problem("warning", "Every row can be read.", bad.why))
    return parsed
