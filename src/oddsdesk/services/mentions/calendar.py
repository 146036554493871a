"""`get_calendar` lists transcripts, and the venues' coming events of mention markets."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.amounts import number
from oddsdesk.model.contracts import ListedEvent
from oddsdesk.model.refusal import Missing
from oddsdesk.model.speech import (
    LAST_TIME_ZONE,
    LONGEST_EVENT,
    MentionMarket,
    TextRights,
    Transcript,
    TranscriptCoverage,
)
from oddsdesk.model.time import DAY, Instant, optional_time, parse_instant
from oddsdesk.services.answers import Answer, AnyCase, Item, Paged, Pager, Text
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.markets.events import sync_if_due
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions.linking import markets_of
from oddsdesk.services.mentions.prices import is_live, price_of, renew_prices
from oddsdesk.services.mentions.record import Listening, listening
from oddsdesk.speech.companies import is_short_for
from oddsdesk.speech.labels import same_person

CalendarStatus = Literal["live", "upcoming", "finished"]

_MARKETS_SHOWN = 3


class CalendarQuery(Paged):
    status: Annotated[Literal[CalendarStatus, "all"] | None, AnyCase] = Field(
        None, description="Default: live and upcoming."
    )
    days: int | None = Field(None, ge=1, le=100_000, description="How far from now.")
    speaker: Text | None = None


class CalendarMarket(TypedDict):
    market_id: str
    phrase: str
    bid: float | None
    ask: float | None
    stale: bool


class CalendarRow(TypedDict):
    event_id: str | None
    title: str | None
    status: CalendarStatus
    starts_at: str | None
    date: str | None
    likely_date: str | None
    closes_at: str | None
    speakers: list[str]
    listening: Listening | None
    coverage: TranscriptCoverage
    rights: TextRights | None
    market_count: int
    markets: list[CalendarMarket]


class _CalendarEntry(NamedTuple):
    status: CalendarStatus
    starts_at: Instant | None
    day: str | None
    markets: list[MentionMarket]
    transcript: Transcript | None = None
    listed: ListedEvent | None = None

    @property
    def at(self) -> Instant | None:
        return self.starts_at or (parse_instant(self.day) if self.day else None)

    @property
    def likely_day(self) -> str | None:
        return self.day or (self.markets[0].likely_day if self.markets else None)

    @property
    def speakers(self) -> list[str]:
        if self.transcript and self.transcript.speaker:
            return [self.transcript.speaker]
        return list(dict.fromkeys(name for market in self.markets for name in market.speakers))


def get_calendar(context: Context, query: CalendarQuery) -> Answer[list[CalendarRow]]:
    missing, pager = list(sync_if_due(context, None)), Pager(query, context.clock())
    now, wants_past = context.clock(), query.status in ("finished", "all")
    with context.store.read() as db:
        held = list(_entries(db, now, 0 if wants_past else now - 2 * DAY))
        chosen = sorted((each for each in held if _is_wanted(each, query, now)), key=_order)
        if not held and not db.transcripts.any():
            why = "None is held. `oddsdesk sync` fetches markets, and `oddsdesk listen` records."
            missing.append(Missing(what="open mention markets and transcripts", why=why))
    session = VenueSession(context)
    live = [market for each in chosen if is_live(each.transcript, now) for market in each.markets]
    renew_prices(session, live, live=True)
    missing += session.missing
    with context.store.read() as db:
        rows = (_row(db, each, now) for each in chosen[pager.offset :])
        return pager.answer(rows, now, missing, already_offset=True)


def _entries(db: Transaction, now: Instant, ended_since: Instant) -> Iterator[_CalendarEntry]:
    recorded: set[str] = set()
    for transcript in db.transcripts.unended_or_since(ended_since):
        markets = markets_of(db, transcript)
        recorded.update(market.market_id for market in markets if market.scope != "period")
        status = _recording_status(transcript, now)
        yield _CalendarEntry(status, transcript.starts_at, transcript.day, markets, transcript)
    events: dict[str, list[MentionMarket]] = {}
    for market in db.mention_markets.unsettled():
        if market.market_id not in recorded:
            events.setdefault(market.event_id or market.market_id, []).append(market)
    for event_id, markets in events.items():
        listed, day = db.contracts.event(event_id, now), markets[0].day
        is_past = day is not None and parse_instant(day) + DAY + LAST_TIME_ZONE < now
        theirs = listed.status if listed else "upcoming"
        status = "finished" if is_past or theirs not in ("live", "upcoming") else theirs
        yield _CalendarEntry(
            status, listed.event.starts_at if listed else None, day, markets, None, listed
        )


def _recording_status(transcript: Transcript, now: Instant) -> CalendarStatus:
    start = transcript.starts_at or (parse_instant(transcript.day) if transcript.day else 0)
    if not transcript.seq and start > now:
        return "upcoming"
    is_over = transcript.ended_at is not None or now - (transcript.heard_at or 0) > LONGEST_EVENT
    return "finished" if is_over else "live"


def _is_wanted(entry: _CalendarEntry, query: CalendarQuery, now: Instant) -> bool:
    """Whether the entry fits the query. An undated one is kept: its close can be months later."""
    statuses = (query.status,) if query.status else ("live", "upcoming")
    is_near = query.days is None or entry.at is None or abs(entry.at - now) <= query.days * DAY
    companies = (each.company for each in (entry.transcript, *entry.markets[:1]) if each)
    is_theirs = (
        not query.speaker
        or any(same_person(query.speaker, name) for name in entry.speakers)
        or any(is_short_for(query.speaker, company) for company in companies)
    )
    is_wanted = query.status == "all" or entry.status in statuses
    return is_wanted and is_theirs and (is_near or entry.status == "live")


def _order(entry: _CalendarEntry) -> tuple[int, bool, int, str]:
    at = entry.at or (parse_instant(entry.likely_day) if entry.likely_day else None)
    at = at or (entry.listed.closes_at if entry.listed else None)
    name = entry.transcript.event_id if entry.transcript else entry.markets[0].market_id
    rank = ("live", "upcoming", "finished").index(entry.status)
    return rank, at is None, (at or 0) * (-1 if entry.status == "finished" else 1), name


def _row(db: Transaction, entry: _CalendarEntry, now: Instant) -> Item[CalendarRow]:
    transcript, written = entry.transcript, {m.market_id: m.written for m in entry.markets}
    listed = sorted(
        db.contracts.by_ids(db.mention_markets.row_ids(written)),
        key=lambda each: (-(each.contract.volume or 0), each.contract.market_id),
    )
    theirs = (listed[0].event.title if listed[0].event else listed[0].title) if listed else None
    closes = [each.contract.closes_at for each in listed if each.contract.closes_at]
    row = CalendarRow(
        event_id=transcript.event_id if transcript else entry.markets[0].event_id,
        title=(transcript.title if transcript else None) or theirs,
        status=entry.status,
        starts_at=optional_time(entry.starts_at),
        date=entry.day,
        likely_date=entry.likely_day,
        closes_at=optional_time(max(closes, default=None)),
        speakers=entry.speakers,
        listening=listening(transcript, now) if transcript else None,
        coverage=transcript.coverage if transcript else "none",
        rights=transcript.rights if transcript else None,
        market_count=len(listed),
        markets=[
            CalendarMarket(
                market_id=each.contract.market_id,
                phrase=written[each.contract.market_id],
                bid=number(each.contract.bid),
                ask=number(each.contract.ask),
                stale=bool(price_of(each, now, live=is_live(transcript, now))["price_stale"]),
            )
            for each in listed[:_MARKETS_SHOWN]
        ],
    )
    return Item(row, [each.evidence for each in listed[:_MARKETS_SHOWN]])
