"""Sends one request to a live feed, charges it to the budget and stores the response."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar

from oddsdesk.feeds.base import FeedReply, FeedRequest, LiveFeed
from oddsdesk.feeds.registry import LIVE_FEEDS, configured_feeds
from oddsdesk.model.quotes import OddsSnapshot
from oddsdesk.model.records import Capture
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.responses import ParsedResponse
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import HOUR, Instant, rfc3339
from oddsdesk.services.collect.budget import budget_of
from oddsdesk.services.collect.status import demands_of, plan_of
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.ingest.batches import import_batch
from oddsdesk.services.ingest.captures import capture_of

Purpose = Literal[
    "catalogue", "schedule", "closing", "routine", "scores", "past_close", "manual", "read", "gate"
]

_MAY_STILL_BE_PRICED = 12 * HOUR

T = TypeVar("T")


class Fetched(NamedTuple):
    captures: list[Capture]
    """One for each page of the response."""
    credits: int

    @property
    def quotes(self) -> int:
        return sum(tally.quotes for capture in self.captures for tally in capture.tallies)


def require_feeds(settings: Settings, among: Sequence[LiveFeed] = LIVE_FEEDS) -> list[LiveFeed]:
    """Return the feeds that can be called now, or refuse with what to do about it."""
    if settings.offline:
        raise Refusal(
            "not_configured", "The desk is offline. Unset ODDSDESK_OFFLINE to call feeds."
        )
    if feeds := configured_feeds(settings, among):
        return feeds
    raise Refusal("not_configured", " ".join(feed.how_to_enable for feed in among))


def ask_each(
    feeds: Sequence[LiveFeed], ask: Callable[[LiveFeed], T]
) -> tuple[list[T], list[Missing]]:
    """Ask every feed, and note those that refuse. If all refuse, raise the first refusal."""
    answers, refusals = [], {}
    for feed in feeds:
        try:
            answers.append(ask(feed))
        except Refusal as refusal:
            refusals[feed.key] = refusal
    if refusals and not answers:
        raise next(iter(refusals.values()))
    return answers, [Missing(what=key, why=each.message) for key, each in refusals.items()]


def check_affordable(
    db: Transaction,
    feed: LiveFeed,
    settings: Settings,
    now: Instant,
    credits: int,
    purpose: Purpose,
) -> None:
    if credits == 0:
        return
    budget, reserve = budget_of(db, feed, settings, now), 0
    if purpose != "closing":
        reserve = plan_of(feed, demands_of(db, feed, settings, now), budget, settings, now).reserve
    if credits <= budget.left - reserve:
        return
    figures = {"cost": credits, "left": budget.left, "reserved_for_closes": reserve}
    until = f"until {rfc3339(budget.resets_at)}"
    if budget.plan_remaining is not None and credits > budget.plan_remaining:
        cause = f"the plan at {feed.about.title} has {budget.plan_remaining} left {until}"
        advice = "Ask for fewer market types, regions or bookmakers"
    elif credits > budget.left:
        cause = f"this desk's budget of {budget.limit} has {budget.left} left {until}"
        advice = f"Ask for less, or have the operator raise {feed.budget_setting}"
    else:
        cause = f"{reserve} of the {budget.left} left are reserved for closing polls"
        advice = "Ask for less, or follow less with set_recording"
    raise Refusal(
        "budget_exhausted",
        f"The request costs {credits} credits, and {cause}. Nothing was sent. {advice}.",
        meta=figures,
    )


def fetch(context: Context, request: FeedRequest, purpose: Purpose) -> Fetched:
    """Send a request and store its answer, page by page. The first page that fails ends it."""
    require_feeds(context.settings, [request.feed])
    pages = request.feed.pages(request, context.clock())
    fetched = [_fetch_page(context, page, purpose) for page in pages]
    return Fetched([capture for capture, _ in fetched], sum(credits for _, credits in fetched))


def _fetch_page(context: Context, request: FeedRequest, purpose: Purpose) -> tuple[Capture, int]:
    """Return a page's capture and cost. Credits are taken first, so no race can overspend."""
    settings, feed = context.settings, request.feed
    subject = request.event.event_id if request.event and purpose == "past_close" else request.sport
    with context.store.write() as db:
        check_affordable(db, feed, settings, context.clock(), request.credits, purpose)
        call_id = db.calls.open(feed.key, context.clock(), purpose, subject, request.credits)
    reply = None
    try:
        reply = feed.send(context.http, settings, request)
        if reply.refusal:
            raise reply.refusal
        capture = _store(context, request, feed.read(request, reply.body, context.clock()))
    except Refusal as refusal:
        # A request that was sent and never answered may have been charged.
        lost = request.credits if refusal.code == "outcome_uncertain" else 0
        _settle(context, call_id, reply or FeedReply(b"", credits=lost), refusal.message)
        raise
    _settle(context, call_id, reply, None)
    return capture, reply.credits


def _settle(context: Context, call_id: int, reply: FeedReply, error: str | None) -> None:
    with context.store.write() as db:
        db.calls.settle(call_id, reply.credits, reply.quota_remaining, reply.quota_used, error)


def _store(context: Context, request: FeedRequest, parsed: ParsedResponse) -> Capture:
    capture = capture_of(parsed, request.feed.address(request))
    if request.market_types and not parsed.bad_rows:
        with context.store.read() as db:
            parsed.snapshots += _absences(db, request, parsed)
    with import_batch(context) as batch:
        batch.add(capture)
    return capture


def _absences(db: Transaction, request: FeedRequest, parsed: ParsedResponse) -> list[OddsSnapshot]:
    """Return empty snapshots, which withdraw the prices of markets asked for and not returned."""
    at = parsed.captured_at
    if request.event:
        asked = {request.event.event_id}
    else:
        first, last = request.span or (0, None)
        recent = db.events.search(
            at,
            sport=request.sport,
            feed=request.feed.key,
            starts_after=max(first, at - _MAY_STILL_BE_PRICED),
            starts_before=last,
        )
        asked = {event.event_id for event in recent}
    given = {(s.event_id, s.market_type) for s in parsed.snapshots if s.scope == request.scope}
    wanted = {*request.market_types, *(f"{key}_lay" for key in request.market_types)}
    return [
        OddsSnapshot(event_id, market_type, request.scope, at, "timed", None, [])
        for event_id in sorted(asked)
        for market_type in db.snapshots.market_types(event_id, at)
        if market_type in wanted and (event_id, market_type) not in given
    ]
