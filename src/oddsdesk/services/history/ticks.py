"""`get_ticks`: price changes and withdrawals, derived from the sightings."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.events import Event
from oddsdesk.model.quotes import HOME, Reason, own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.pricing.moves import Change, PriceKey, changes_between, prices_of
from oddsdesk.pricing.standing import replay, standing_quotes
from oddsdesk.services.answers import Answer, Item, Paged, Pager, Time
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import at_the_books, find_event, header_of, outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.choosing import find_outcome, find_subject, find_types
from oddsdesk.services.odds.selection import EventMarkets, select_from
from oddsdesk.services.odds.source_names import absent_sources, check_source_names, is_shown
from oddsdesk.services.odds.view import View, screened, view_of, with_caveats
from oddsdesk.services.odds.wording import as_odds

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction


class TicksQuery(EventMarkets, Paged):
    start: Time | None = Field(None, description="RFC 3339 time, inclusive.")
    end: Time | None = Field(None, description="RFC 3339 time, inclusive.")
    sources: arguments.Sources = None


class Tick(TypedDict):
    at: str
    timed: bool
    phase: arguments.Phase
    source: str
    market_type: str
    subject: str | None
    line: float | None
    outcome: str
    change: Change
    odds: float | None
    previous_odds: float | None
    kept_out: Reason | None


@dataclass(frozen=True)
class _Filter:
    sources: list[str] | None
    subject: str | None
    outcome: str | None
    markets: set[tuple[str, str | None, float | None]] | None
    line: float | None

    def admits(self, market_type: str, key: PriceKey) -> bool:
        return (
            is_shown(key.source, self.sources)
            and self.subject in (None, key.subject)
            and self.line in (None, key.line)
            and self.outcome in (None, key.outcome)
            and (self.markets is None or (market_type, key.subject, key.line) in self.markets)
        )


def get_ticks(context: Context, query: TicksQuery) -> Answer[list[Tick]]:
    if query.start is not None and query.end is not None and query.start > query.end:
        raise Refusal("invalid_argument", "start is after end.")
    pager = Pager(query, context.clock())
    moment = pager.now if query.as_of is None else query.as_of
    until = moment if query.end is None else min(moment, query.end)
    since = query.start if pager.mark is None else pager.mark
    with context.store.read() as db:
        event = at_the_books(find_event(db, query.event_id, pager.now, query.as_of))
        types = find_types(db, event, query.market_type, moment)
        wanted, missing = _filter(db, event, types, query, pager.now, moment)
        streams = [_ticks(db, event, key, since, until, wanted) for key in types]
        ticks = heapq.merge(*streams, key=lambda item: item.mark or 0)
        answer = pager.answer(ticks, until, missing, {"event": header_of(event)})
    if not answer.data:
        why = "no price changed in the captures held for this span; see get_history_coverage"
        missing.append(Missing(what="ticks", why=why))
    return answer


def _filter(
    db: "Transaction",
    event: Event,
    types: list[str],
    query: TicksQuery,
    now: Instant,
    moment: Instant,
) -> tuple[_Filter, list[Missing]]:
    """Names are looked up in the whole history, since what they name may have been withdrawn."""
    names_something = query.subject or query.outcome or query.sources
    history = (s for key in types for s in db.linked.between(event, key, None, moment))
    seen = (
        {(q.source, q.subject, q.outcomes) for s in history for q in s.quotes}
        if names_something
        else set()
    )
    check_source_names(db, {source for source, *_ in seen}, sources=query.sources)
    outcome = find_outcome(event, (name for *_, names in seen for name in names), query.outcome)
    subject = find_subject((subject for _, subject, _ in seen), query.subject)
    markets = None
    if query.main_line and query.line is None:
        views = [view_of(db, event, key, now, query.as_of) for key in types]
        lines = select_from(event, views, query).lines
        markets = {(market.view.market_type, market.subject, market.line) for market in lines}
    wanted = _Filter(
        query.sources, subject, outcome, markets, own_line(outcome or HOME, query.line)
    )
    caveats = with_caveats(View(event, types[0], moment, "pre_game", [])).notes
    return wanted, caveats + absent_sources(query.sources, {source for source, *_ in seen})


def _ticks(
    db: "Transaction",
    event: Event,
    market_type: str,
    since: Instant | None,
    until: Instant,
    wanted: _Filter,
) -> Iterator[Item[Tick]]:
    before = [] if since is None else db.linked.latest(event, market_type, since - 1)
    sightings = db.linked.between(event, market_type, since, until)
    old = prices_of(standing_quotes(before, event.away))
    for arrived, standing in replay(before, sightings, event.away):
        new, at, timing = prices_of(standing), arrived[-1].known_at, arrived[-1].timing
        phase: arguments.Phase = "in_play" if at > event.starts_at else "pre_game"
        # Age is left out, since a tick is a price as it was when it was seen.
        judged = screened(standing, event, market_type)
        reasons = {item.quote: item.reason for item in judged if item.reason != "stale"}
        for key, change in changes_between(old, new).items():
            if not wanted.admits(market_type, key):
                continue
            source, subject, line, outcome = key
            row = Tick(
                at=rfc3339(at),
                timed=timing == "timed",
                phase="closing" if timing == "closing" else phase,
                source=source,
                market_type=market_type,
                subject=subject,
                line=own_line(outcome, line),
                outcome=outcome_name(event, outcome),
                change=change,
                odds=as_odds(new[key].odds) if key in new else None,
                previous_odds=as_odds(old[key].odds) if key in old else None,
                kept_out=reasons.get(new[key].standing.quote) if key in new else None,
            )
            shown_by = [new[key].standing.sighting] if key in new else arrived
            yield Item(row, [sighting.evidence for sighting in shown_by], at)
        old = new
