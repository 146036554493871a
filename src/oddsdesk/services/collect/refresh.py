"""`refresh_odds` fetches a sport's or an event's odds once, now."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.feeds.base import RESULTS_REACH, FeedRequest, LiveFeed
from oddsdesk.feeds.registry import LIVE_FEEDS, feeds_to_ask
from oddsdesk.model.events import Event
from oddsdesk.model.markets import market_key
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.responses import ParsedResponse
from oddsdesk.model.sources import source_key
from oddsdesk.model.time import Instant
from oddsdesk.pricing.current_quotes import current_quotes
from oddsdesk.pricing.moves import changes_between, prices_of
from oddsdesk.services.answers import Answer, Arguments, Names, Text
from oddsdesk.services.collect.fetch import (
    Fetched,
    ask_each,
    check_affordable,
    fetch,
    require_feeds,
)
from oddsdesk.services.collect.results import closes_to_fetch
from oddsdesk.services.collect.status import Quota, live_status, usual_poll
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.lookup import at_the_books, find_event, find_sport, live_events

_CLOSES_A_CALL = 10


class RefreshTarget(Arguments):
    sport: Text | None = Field(None, description="A key or a common name, such as NFL.")
    event_id: Text | None = Field(None, description="One event, in place of a sport.")


class RefreshRequest(RefreshTarget):
    market_types: Names | None = Field(None, description="Props and periods need event_id.")
    regions: Names | None = Field(None, description="us, us2, us_ex, uk, eu, au and others.")
    bookmakers: Names | None = Field(None, description="In place of regions. Ten cost one region.")
    feed: Text | None = Field(None, description="the-odds-api or espn. By default, all set up.")
    scores: bool = Field(False, description="Also fetch three days of results.")
    dry_run: bool = Field(False, description="Only say what it would cost.")


class RefreshCounts(TypedDict):
    events: int
    quotes: int
    offered: int
    changed: int
    withdrawn: int
    kept_out: int
    results: int


class FeedRefreshed(TypedDict):
    feed: str
    cost: int
    credits_spent: int
    credits_left: int | None
    """It is None for a free feed."""


class Refreshed(TypedDict):
    sport: str
    event_id: str | None
    market_types: list[str]
    regions: list[str]
    bookmakers: list[str]
    dry_run: bool
    cost: int
    credits_spent: int
    credits_left: int
    quota: Quota
    changes: RefreshCounts | None
    feeds: list[FeedRefreshed]
    """The feeds that answered. The request and quota above are those of the first."""


class _FeedRefresh(NamedTuple):
    odds: FeedRequest
    cost: int
    fetched: list[Fetched]
    missing: list[Missing]


def refresh_odds(context: Context, request: RefreshRequest) -> Answer[Refreshed]:
    if not (request.sport or request.event_id):
        raise Refusal("invalid_argument", "Name a sport or an event_id. See list_sports.")
    if request.regions and request.bookmakers:
        raise Refusal("invalid_argument", "Name regions or bookmakers, not both.")
    settings, chosen = context.settings, _feeds_named(request.feed)
    if not request.dry_run:
        learn_sports(context, chosen)
    with context.store.read() as db:
        sport, events = find_target(db, request, context.clock())
    if not (feeds := feeds_to_ask(settings, [feed for feed in events if feed in chosen])):
        raise Refusal(
            "not_found",
            f"{chosen[0].about.title} does not list this. Leave feed out.",
            alternatives=[{"feed": feed.key} for feed in events],
        )
    done, missing = ask_each(
        feeds, lambda feed: _refresh_feed(context, feed, request, sport, events[feed])
    )
    wanted, fetched = done[0].odds, [each for one in done for each in one.fetched]
    now = context.clock()
    with context.store.read() as db:
        statuses = [live_status(db, settings, now, [one.odds.feed]) for one in done]
        changes = _changes(db, done) if fetched else None
    data = Refreshed(
        sport=sport,
        event_id=wanted.event.event_id if wanted.event else None,
        market_types=list(wanted.market_types),
        regions=list(wanted.regions),
        bookmakers=list(wanted.bookmakers),
        dry_run=request.dry_run,
        cost=sum(each.cost for each in done),
        credits_spent=sum(each.credits for each in fetched),
        credits_left=statuses[0]["quota"]["left"],
        quota=statuses[0]["quota"],
        changes=changes,
        feeds=[_feed_row(one, its["quota"]) for one, its in zip(done, statuses, strict=True)],
    )
    captures = [capture for each in fetched for capture in each.captures]
    missing += [note for one in done for note in one.missing]
    problems = [row.why for c in captures for row in c.parsed.bad_rows]
    problems += dict.fromkeys(note for c in captures for note in c.parsed.notes)
    missing += [Missing(what="part of the answer", why=why) for why in problems]
    if changes and not changes["quotes"]:
        missing.append(Missing(what="prices", why="the feed has none for this request at present"))
    evidence = [Evidence(c.sha256, c.parsed.feed, c.parsed.captured_at) for c in captures]
    return Answer(data, now, missing, evidence)


def _feeds_named(name: str | None) -> list[LiveFeed]:
    named = [
        f for f in LIVE_FEEDS if name is None or fold(name) in (fold(f.key), fold(f.about.title))
    ]
    if not named:
        choices = [{"feed": feed.key} for feed in LIVE_FEEDS]
        raise Refusal("invalid_argument", "No live odds feed has this name.", alternatives=choices)
    return named


def _feed_row(done: _FeedRefresh, quota: Quota) -> FeedRefreshed:
    return FeedRefreshed(
        feed=done.odds.feed.key,
        cost=done.cost,
        credits_spent=sum(each.credits for each in done.fetched),
        credits_left=None if done.odds.feed.about.is_free else quota["left"],
    )


def _refresh_feed(
    context: Context, feed: LiveFeed, request: RefreshRequest, sport: str, event: Event | None
) -> _FeedRefresh:
    odds = replace(usual_poll(feed, context.settings, sport), event=event)
    if request.market_types:
        odds = replace(
            odds, market_types=list(dict.fromkeys(map(market_key, request.market_types)))
        )
    if (request.regions or request.bookmakers) and feed.options(context.settings).regions:
        bookmakers = list(dict.fromkeys(map(source_key, request.bookmakers or ())))
        odds = replace(odds, regions=request.regions or (), bookmakers=bookmakers)
    feed.check(odds)
    scores = FeedRequest(feed, "scores", sport)
    cost = odds.credits + (scores.credits if request.scores else 0)
    with context.store.read() as db:
        check_affordable(db, feed, context.settings, context.clock(), cost, "manual")
    done = _FeedRefresh(odds, cost, [], [])
    if not request.dry_run:
        done.fetched.append(fetch(context, odds, "manual"))
        done.missing.extend(_absent_books(odds, done.fetched[0]))
        if request.scores:
            done.fetched.append(fetch(context, scores, "scores"))
        if feed.keeps_closes and (request.scores or event):
            _add_closes(context, done)
    return done


def _absent_books(request: FeedRequest, fetched: Fetched) -> list[Missing]:
    """Name the bookmakers that gave nothing, since a misspelt key is no error to the feed."""
    given = {tally.source for capture in fetched.captures for tally in capture.tallies}
    why = "the feed gave no price under this key; it may be misspelt, or not on the plan"
    return [Missing(what=key, why=why) for key in request.bookmakers if given and key not in given]


def _add_closes(context: Context, done: _FeedRefresh) -> None:
    """Fetch the closes of the finished games that were asked for. A failure loses only those."""
    feed, sport, now = done.odds.feed, done.odds.sport, context.clock()
    with context.store.read() as db:
        if done.odds.event:
            event = db.events.get(done.odds.event.event_id, now)
            is_over = event and event.completed
            due = [FeedRequest(feed, "close", sport, event=event)] if is_over else []
        else:
            games = db.events.search(
                now, sport=sport, feed=feed.key, starts_after=now - RESULTS_REACH
            )
            due = closes_to_fetch(db, feed, games, now)
    left, why = len(due), f"one call fetches {_CLOSES_A_CALL}; call again for the rest"
    try:
        for request in due[:_CLOSES_A_CALL]:
            done.fetched.append(fetch(context, request, "past_close"))
            left -= 1
    except Refusal as refusal:
        why = refusal.message
    if left:
        done.missing.append(Missing(what=f"closing prices of {left} game(s)", why=why))


def learn_sports(context: Context, among: list[LiveFeed]) -> None:
    """Fetch the lists of sports that may have changed. A feed that needs none carries on alone."""
    feeds = require_feeds(context.settings, among)
    listing = [feed for feed in feeds if not feed.has_fixed_sports]
    try:
        if listing:
            refresh_catalogue(context, listing)
    except Refusal:
        if listing == feeds:
            raise


def refresh_catalogue(context: Context, among: list[LiveFeed] = LIVE_FEEDS) -> int:
    """Fetch the free lists of sports, which update the quota. Return how many are in season."""
    lists, _ = ask_each(
        require_feeds(context.settings, among),
        lambda feed: fetch(context, FeedRequest(feed, "sports"), "catalogue"),
    )
    return len({s.sport for each in lists for c in each.captures for s in c.parsed.sports})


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
    priced = [capture for one in done for capture in one.fetched[0].captures]
    counts = sum((_price_changes(db, capture.parsed) for capture in priced), Counter[str]())
    captures = [capture for one in done for each in one.fetched for capture in each.captures]
    listings = [listing for capture in captures for listing in capture.parsed.listings]
    return RefreshCounts(
        events=sum(len(capture.parsed.listings) for capture in priced),
        quotes=sum(one.fetched[0].quotes for one in done),
        offered=counts["offered"],
        changed=counts["changed"],
        withdrawn=counts["withdrawn"],
        kept_out=sum(len(capture.kept_out) for capture in priced),
        results=len({listing.event_id for listing in listings if listing.completed}),
    )


def _price_changes(db: Transaction, parsed: ParsedResponse) -> Counter[str]:
    counts: Counter[str] = Counter()
    for snapshot in (each for each in parsed.snapshots if each.timing == "timed"):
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
