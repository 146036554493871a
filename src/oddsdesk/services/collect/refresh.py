"""`refresh_odds` fetches a sport's or an event's odds once, now."""

from collections import Counter
from typing import NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.feeds.registry import LIVE_FEEDS, feeds_to_ask
from oddsdesk.model.events import Event
from oddsdesk.model.markets import market_key
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.responses import ParsedResponse
from oddsdesk.model.time import Instant
from oddsdesk.pricing.current_quotes import current_quotes
from oddsdesk.pricing.moves import changes_between, prices_of
from oddsdesk.services.answers import Answer, Arguments, Names, Text
from oddsdesk.services.collect.fetch import Fetched, ask_each, check_affordable, fetch
from oddsdesk.services.collect.status import Quota, live_status, usual_types
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.lookup import at_the_books, find_event, find_sport, live_events


class RefreshTarget(Arguments):
    sport: Text | None = Field(None, description="A key or a common name, such as NFL.")
    event_id: Text | None = Field(None, description="One event, in place of a sport.")


class RefreshRequest(RefreshTarget):
    market_types: Names | None = Field(None, description="Props and periods need event_id.")
    regions: Names | None = Field(None, description="us, us2, us_ex, uk, eu, au and others.")
    scores: bool = Field(False, description="Also fetch three days of results, for 2 credits.")
    dry_run: bool = Field(False, description="Only say what it would cost.")


class RefreshCounts(TypedDict):
    events: int
    quotes: int
    offered: int
    changed: int
    withdrawn: int
    kept_out: int
    results: int


class Refreshed(TypedDict):
    sport: str
    event_id: str | None
    market_types: list[str]
    regions: list[str]
    dry_run: bool
    cost: int
    credits_spent: int
    credits_left: int
    quota: Quota
    changes: RefreshCounts | None


class _FeedRefresh(NamedTuple):
    odds: FeedRequest
    cost: int
    fetched: list[Fetched]


def refresh_odds(context: Context, request: RefreshRequest) -> Answer[Refreshed]:
    if not (request.sport or request.event_id):
        raise Refusal("invalid_argument", "Name a sport or an event_id. See list_sports.")
    if not request.dry_run:
        refresh_catalogue(context)
    settings = context.settings
    with context.store.read() as db:
        sport, events = find_target(db, request, context.clock())
    done, missing = ask_each(
        feeds_to_ask(settings, events),
        lambda feed: _refresh_feed(context, feed, request, sport, events[feed]),
    )
    wanted, fetched = done[0].odds, [each for one in done for each in one.fetched]
    event = events[wanted.feed]
    now = context.clock()
    with context.store.read() as db:
        quota = live_status(db, settings, now)["quota"]
        changes = _changes(db, done) if fetched else None
    data = Refreshed(
        sport=sport,
        event_id=event.event_id if event else None,
        market_types=list(wanted.market_types),
        regions=list(wanted.regions),
        dry_run=request.dry_run,
        cost=sum(each.cost for each in done),
        credits_spent=sum(each.credits for each in fetched),
        credits_left=quota["left"],
        quota=quota,
        changes=changes,
    )
    captures = [each.capture for each in fetched]
    missing += [
        Missing(what="part of the answer", why=row.why)
        for c in captures
        for row in c.parsed.bad_rows
    ]
    if changes and not changes["quotes"]:
        missing.append(Missing(what="prices", why="the feed has none for this request at present"))
    evidence = [Evidence(c.sha256, c.parsed.feed, c.parsed.captured_at) for c in captures]
    return Answer(data, now, missing, evidence)


def _refresh_feed(
    context: Context, feed: LiveFeed, request: RefreshRequest, sport: str, event: Event | None
) -> _FeedRefresh:
    settings, regions = context.settings, feed.options(context.settings).regions
    types = list(dict.fromkeys(map(market_key, request.market_types or ())))
    odds = FeedRequest(
        feed,
        "odds",
        sport,
        market_types=types or usual_types(feed, settings, sport),
        regions=regions and (request.regions or regions),
        event_key=event.feed_key if event else None,
    )
    feed.check(odds)
    planned = [odds, FeedRequest(feed, "scores", sport)] if request.scores else [odds]
    cost = sum(each.credits for each in planned)
    with context.store.read() as db:
        check_affordable(db, feed, settings, context.clock(), cost, "manual")
    fetched = [] if request.dry_run else [fetch(context, each, "manual") for each in planned]
    return _FeedRefresh(odds, cost, fetched)


def refresh_catalogue(context: Context, among: list[LiveFeed] = LIVE_FEEDS) -> int:
    """Fetch the free lists of sports, which update the quota. Return how many are in season."""
    lists, _ = ask_each(
        feeds_to_ask(context.settings, among),
        lambda feed: fetch(context, FeedRequest(feed, "sports"), "catalogue"),
    )
    return len({listed.sport for each in lists for listed in each.capture.parsed.sports})


def find_target(
    db: Transaction, target: RefreshTarget, now: Instant
) -> tuple[str, dict[LiveFeed, Event | None]]:
    """Return the sport and the live feeds that have the target, with each one's own event."""
    if target.event_id is None:
        sport = find_sport(db, target.sport or "", now)
        return sport, {feed: None for feed in LIVE_FEEDS if feed.covers(sport)}
    game = at_the_books(find_event(db, target.event_id, now))
    if not (events := live_events(db, game, now)):
        raise Refusal(
            "invalid_argument",
            f"This event came from {game.feed}, which has no live feed. Name its sport instead.",
            alternatives=[{"sport": game.sport}],
        )
    return next(iter(events.values())).sport, {**events}


def _changes(db: Transaction, done: list[_FeedRefresh]) -> RefreshCounts:
    priced = [one.fetched[0].capture for one in done]
    counts = sum((_price_changes(db, capture.parsed) for capture in priced), Counter[str]())
    fetched = [each for one in done for each in one.fetched]
    listings = [listing for each in fetched for listing in each.capture.parsed.listings]
    return RefreshCounts(
        events=sum(len(capture.parsed.listings) for capture in priced),
        quotes=sum(tally.quotes for capture in priced for tally in capture.tallies),
        offered=counts["offered"],
        changed=counts["changed"],
        withdrawn=counts["withdrawn"],
        kept_out=sum(len(capture.kept_out) for capture in priced),
        results=sum(listing.completed for listing in listings),
    )


def _price_changes(db: Transaction, parsed: ParsedResponse) -> Counter[str]:
    counts: Counter[str] = Counter()
    for snapshot in parsed.snapshots:
        old, new = (
            prices_of(
                current_quotes(
                    db.snapshots.latest(snapshot.event_id, snapshot.market_type, at), None
                )
            )
            for at in (parsed.captured_at - 1, parsed.captured_at)
        )
        counts.update(changes_between(old, new).values())
    return counts
