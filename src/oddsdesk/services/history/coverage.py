"""`get_history_coverage` reports which odds history is stored, and where it has gaps."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from typing_extensions import TypedDict

from oddsdesk.model.events import Event
from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import Instant, rfc3339, seconds
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import at_the_books, emptiness, find_event, find_sport, header_of
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.slate import SlateLoader

_GAP_IN_INTERVALS = 3
_GAPS_SHOWN = 5


class CoverageQuery(Paged):
    event_id: arguments.AnyEventId = None
    sport: arguments.SportArgument = None


class HistoryGap(TypedDict):
    start: str
    end: str
    seconds: int


class Span(TypedDict):
    first_at: str | None
    last_at: str | None
    usual_interval_seconds: int | None
    gap_count: int
    gaps: list[HistoryGap]


class HistoryCoverage(Span):
    sport: str
    feed: str
    capture_count: int
    source_count: int
    event_count: int
    market_type: str | None
    timed: bool
    has_close: bool | None


def get_history_coverage(context: Context, query: CoverageQuery) -> Answer[list[HistoryCoverage]]:
    pager = Pager(query, context.clock())
    now, meta = pager.now, {}
    with context.store.read() as db:
        if query.event_id:
            event = at_the_books(find_event(db, query.event_id, now))
            items, meta = list(_of_event(db, event, now)), {"event": header_of(event)}
        else:
            items = list(_of_sports(db, query.sport and find_sport(db, query.sport, now), now))
        missing = emptiness(db)
    if not items and not missing:
        missing = [Missing(what="prices", why="none have been imported or fetched for this")]
    return pager.answer(items, now, missing, meta)


def _of_event(db: Transaction, event: Event, now: Instant) -> Iterator[Item[HistoryCoverage]]:
    slate = SlateLoader(Linker(db, now))
    starts = [(event, name, event.starts_at) for name in slate.market_types([event])[0]]
    for close in slate.closes(slate.views_at(starts), None):
        market_type = close.market_type
        snapshots = list(db.linked.between(event, market_type, None, now))
        timed = all(snapshot.timing == "timed" for snapshot in snapshots)
        times = sorted({snapshot.known_at for snapshot in snapshots})
        # Silence from the last capture to the start, or to now, is a hole like any other.
        wanted_until = min(now, event.starts_at) if event.status != "vanished" else times[-1]
        row = HistoryCoverage(
            sport=event.sport,
            feed=event.feed,
            event_count=1,
            market_type=market_type,
            capture_count=len({snapshot.evidence.sha256 for snapshot in snapshots}),
            source_count=len({quote.source for snapshot in snapshots for quote in snapshot.quotes}),
            timed=timed,
            has_close=now >= event.starts_at and close.phase == "closing",
            **_span(times, wanted_until if timed else None),
        )
        yield Item(row, [snapshots[0].evidence, snapshots[-1].evidence])


def _of_sports(db: Transaction, sport: str | None, now: Instant) -> Iterator[Item[HistoryCoverage]]:
    for totals in db.events.sport_totals(now):
        if sport not in (None, totals.sport):
            continue
        spans = db.captures.priced_spans(totals.sport, totals.feed)
        evidence: list[Evidence] = [capture for _, capture in spans]
        times = sorted({capture.at for capture in evidence})
        # A table is one capture of many moments, so the time between captures says nothing.
        is_polled = not ODDS_FEEDS[totals.feed].is_table and bool(times)
        row = HistoryCoverage(
            sport=totals.sport,
            feed=totals.feed,
            event_count=totals.events,
            market_type=None,
            timed=ODDS_FEEDS[totals.feed].is_timed,
            has_close=None,
            capture_count=len(spans),
            source_count=sum(
                s.feed == totals.feed for s in db.captures.source_totals(totals.sport)
            ),
            **_span(times, times[-1])
            if is_polled
            else _span(sorted([*times, *(at for at, _ in spans)]), None),
        )
        yield Item(row, evidence[:1] + evidence[-1:])


def _span(times: Sequence[Instant], wanted_until: Instant | None) -> Span:
    """Summarise the capture times and, if `wanted_until` is given, list the longest gaps."""
    usual, gaps = None, []
    if wanted_until is not None:
        intervals = [later - earlier for earlier, later in pairwise(times)]
        usual = round(median(intervals)) if intervals else None
        longest_normal = max(_GAP_IN_INTERVALS * (usual or 0), STALE_AFTER)
        steps = pairwise([*times, max(wanted_until, times[-1])])
        gaps = [(start, end) for start, end in steps if end - start > longest_normal]
    longest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:_GAPS_SHOWN])
    return Span(
        first_at=rfc3339(times[0]) if times else None,
        last_at=rfc3339(times[-1]) if times else None,
        usual_interval_seconds=usual and seconds(usual),
        gap_count=len(gaps),
        gaps=[
            HistoryGap(start=rfc3339(a), end=rfc3339(b), seconds=seconds(b - a)) for a, b in longest
        ],
    )
