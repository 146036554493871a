"""`get_pipeline_health` reports what came in, how fresh it is, and what was kept out."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from typing_extensions import TypedDict

from oddsdesk.model.events import Event
from oddsdesk.model.quotes import WHY, Evidence, ExclusionReason
from oddsdesk.model.records import FeedTotals, KeptOut, SourceTotals
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import Instant, optional_time, rfc3339, seconds_since
from oddsdesk.pricing.screening import screen
from oddsdesk.services.answers import Answer, AnyCase, Item, Paged, Pager
from oddsdesk.services.collect.status import LiveStatus, live_status
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import emptiness, own_event
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.lines import why_kept_out
from oddsdesk.services.odds.slate import SlateLoader

EVENTS_COMPARED = 200


class HealthQuery(Paged):
    reason: Annotated[ExclusionReason, AnyCase] | None = None
    event_id: arguments.AnyEventId = None


class Counts(TypedDict):
    events: int
    captures: int
    quotes: int
    prices: int
    unfinished_imports: int | None


class FeedFreshness(TypedDict):
    feed: str
    captures: int
    last_captured_at: str
    last_price_at: str | None
    age_seconds: int | None


class Refused(TypedDict):
    reason: ExclusionReason
    why: str
    at: str
    event_id: str | None
    source: str | None
    market_type: str | None
    subject: str | None
    line: float | None
    origin: str | None
    origin_line: int | None


class Health(TypedDict):
    counts: Counts
    feeds: list[FeedFreshness]
    live: LiveStatus | None
    refused_by_reason: dict[str, int]
    refused: list[Refused]


def get_pipeline_health(context: Context, query: HealthQuery) -> Answer[Health]:
    pager = Pager(query, context.clock())
    now = pager.now
    with context.store.read() as db:
        event = own_event(db, query.event_id, now) if query.event_id else None
        event_id, missing = event.event_id if event else None, emptiness(db)
        compared = [event] if event else _events_to_compare(db, now, missing)
        across = [item for each in compared for item in _kept_out_across_captures(db, each, now)]
        by_reason = Counter(db.captures.kept_out_counts(event_id))
        by_reason.update(item.row["reason"] for item in across)
        across = [item for item in across if query.reason in (None, item.row["reason"])]
        offset = max(pager.offset - len(across), 0)
        stored = db.captures.kept_out(query.reason, event_id, offset, pager.limit + 1)
        feeds, sources = db.captures.feed_totals(), db.captures.source_totals()
        counts = Counts(
            events=sum(totals.events for totals in db.events.sport_totals(now)),
            captures=sum(feed.captures for feed in feeds),
            quotes=sum(source.quotes for source in sources),
            prices=sum(source.prices for source in sources),
            unfinished_imports=db.staging.unfinished() if db.hides_nothing else None,
        )
        live = live_status(db, context.settings, now) if db.hides_nothing else None
    items = across[pager.offset :] + [_item(*entry) for entry in stored]
    page = pager.answer(items, now, already_offset=True)
    data = Health(
        counts=counts,
        feeds=[_freshness(feed, sources, now) for feed in feeds],
        live=live,
        refused_by_reason=dict(sorted(by_reason.items())),
        refused=page.data,
    )
    return Answer(data, now, missing, page.evidence, page=page.page)


def _freshness(feed: FeedTotals, sources: list[SourceTotals], now: Instant) -> FeedFreshness:
    """Return a feed's age by its last price, since a fresh list of sports says nothing of odds."""
    seen_at = max((s.last_seen_at for s in sources if s.feed == feed.feed), default=None)
    return FeedFreshness(
        feed=feed.feed,
        captures=feed.captures,
        last_captured_at=rfc3339(feed.last_captured_at),
        last_price_at=optional_time(seen_at),
        age_seconds=None if seen_at is None else seconds_since(seen_at, now),
    )


def _events_to_compare(db: Transaction, now: Instant, missing: list[Missing]) -> list[Event]:
    ids = db.snapshots.with_several_scopes(EVENTS_COMPARED + 1)
    if len(ids) > EVENTS_COMPARED:
        why = (
            f"looked for in the latest {EVENTS_COMPARED} events only; name an event_id for another"
        )
        missing.append(
            Missing(what="quotes that are stale or suspect only beside another capture's", why=why)
        )
    return [event for event_id in ids[:EVENTS_COMPARED] if (event := db.events.get(event_id, now))]


def _kept_out_across_captures(
    db: Transaction, event: Event, now: Instant
) -> Iterator[Item[Refused]]:
    """Yield quotes kept out only beside other snapshots. An import checks each snapshot alone."""
    markets = [(event, name, now) for name in db.snapshots.market_types(event.event_id, now)]
    for view in SlateLoader(Linker(db, now)).views_at(markets):
        market_type = view.market_type
        for quote, snapshot, reason, disagreement in view.quotes:
            if reason is None or quote.fault:
                continue
            verdicts = screen(
                snapshot.quotes,
                starts_at=event.starts_at,
                sport=event.sport,
                market_type=market_type,
            )
            alone = zip(snapshot.quotes, verdicts.reasons, strict=True)
            if not any(found for other, found in alone if other == quote):
                entry = KeptOut(
                    reason=reason,
                    known_at=snapshot.known_at,
                    file_line=0,
                    event_id=event.event_id,
                    market_type=market_type,
                    source=quote.source,
                    subject=quote.subject,
                    line=quote.line,
                    detail=why_kept_out(reason, disagreement),
                )
                yield _item(entry, None, snapshot.evidence)


def _item(entry: KeptOut, origin: str | None, evidence: Evidence) -> Item[Refused]:
    row = Refused(
        reason=entry.reason,
        why=entry.detail or WHY[entry.reason],
        at=rfc3339(entry.known_at),
        event_id=entry.event_id,
        source=entry.source,
        market_type=entry.market_type,
        subject=entry.subject,
        line=entry.line,
        origin=origin,
        origin_line=entry.file_line or None,
    )
    return Item(row, [evidence])
