"""`get_ticks` lists price changes and withdrawals, at the odds feeds and at named venues."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.events import Event
from oddsdesk.model.quotes import HOME, ExclusionReason, own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.pricing.moves import PriceChangeKind, PriceKey, changes_between, prices_of
from oddsdesk.services.answers import Answer, Item, Paged, Pager, Time
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.game_contracts import LinkedContract
from oddsdesk.services.games import Linker
from oddsdesk.services.history.steps import Steps, contract_steps, feed_steps
from oddsdesk.services.lookup import at_the_books, find_game, header_of, outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.choosing import find_outcome, find_subject, find_types
from oddsdesk.services.odds.contract_quotes import outcomes_of
from oddsdesk.services.odds.selection import EventMarkets, select_from
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import absent_sources, check_source_names, is_shown
from oddsdesk.services.odds.view import View, validated, with_caveats
from oddsdesk.services.odds.wording import as_odds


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
    change: PriceChangeKind
    odds: float | None
    previous_odds: float | None
    kept_out: ExclusionReason | None


class _Seen(NamedTuple):
    market_type: str
    source: str
    subject: str | None
    outcomes: tuple[str, ...]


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
        slate = SlateLoader(Linker(db, pager.now, query.as_of))
        game = find_game(slate.linker, query.event_id)
        contracts = _named_contracts(slate.linker, game, query.sources, moment)
        event = game if contracts else at_the_books(game)
        types = find_types(slate.market_types([event])[0], query.market_type, moment)
        seen = _seen_at_feeds(db, event, types, query, moment)
        by_market = _not_relayed(contracts, types, seen)
        for (market_type, venue), its in by_market.items():
            seen.add(
                _Seen(market_type, venue, subject=None, outcomes=outcomes_of(market_type, its))
            )
        wanted, missing = _filter(slate, event, types, query, seen)
        markets = [(key, feed_steps(slate.linker, event, key, since, until)) for key in types] + [
            (key, contract_steps(slate.linker, event, its, since, until))
            for (key, _), its in by_market.items()
        ]
        streams = [_ticks(event, key, steps, wanted) for key, steps in markets]
        ticks = heapq.merge(*streams, key=lambda item: item.mark or 0)
        missing += [_between_listings(venue) for venue in dict.fromkeys(v for _, v in by_market)]
        answer = pager.answer(ticks, until, missing, {"event": header_of(event)})
    if not answer.data:
        why = "no price changed in the captures held for this span; see get_history_coverage"
        missing.append(Missing(what="ticks", why=why))
    return answer


def _named_contracts(
    linker: Linker, game: Event, sources: list[str] | None, moment: Instant
) -> list[LinkedContract]:
    """Return the game's contracts that had been seen by then, at the venues that are named."""
    linked = linker.contracts.of([game])[0] if sources else []
    named = [each for each in linked if is_shown(each.listed.contract.venue, sources)]
    return [each for each, _ in linker.contracts.best_prices(named, moment)]


def _seen_at_feeds(
    db: Transaction, event: Event, types: list[str], query: TicksQuery, moment: Instant
) -> set[_Seen]:
    """Return the names in the whole history, since a filter may name a withdrawn price."""
    if not (query.subject or query.outcome or query.sources):
        return set()
    return {
        _Seen(market_type, quote.source, quote.subject, quote.outcomes)
        for market_type in types
        for snapshot in db.linked.between(event, market_type, None, moment)
        for quote in snapshot.quotes
    }


def _not_relayed(
    contracts: list[LinkedContract], types: list[str], seen: set[_Seen]
) -> dict[tuple[str, str], list[LinkedContract]]:
    """Group contracts by market type and venue, except where an odds feed carries that venue."""
    relayed = {(each.market_type, each.source) for each in seen}
    by_market: dict[tuple[str, str], list[LinkedContract]] = {}
    for each in contracts:
        key = each.selection.market_type, each.listed.contract.venue
        if each.selection.market_type in types and key not in relayed:
            by_market.setdefault(key, []).append(each)
    return by_market


def _between_listings(venue: str) -> Missing:
    why = (
        "these are its best asks before fees, in the listings and books that were stored; "
        "get_board names its contracts, and get_market_history gives each one's whole past"
    )
    return Missing(what=f"other moves at {venue}", why=why)


def _filter(
    slate: SlateLoader,
    event: Event,
    types: list[str],
    query: TicksQuery,
    seen: set[_Seen],
) -> tuple[_Filter, list[Missing]]:
    db, moment = slate.linker.db, slate.linker.moment
    check_source_names(db, {each.source for each in seen}, sources=query.sources)
    outcome = find_outcome(event, (name for each in seen for name in each.outcomes), query.outcome)
    subject = find_subject((each.subject for each in seen), query.subject)
    markets = None
    if query.main_line and query.line is None:
        (game,) = slate.load([event], query.market_type, None)
        lines = select_from(event, game.views, query).lines
        markets = {(market.view.market_type, market.subject, market.line) for market in lines}
    wanted = _Filter(
        query.sources, subject, outcome, markets, own_line(outcome or HOME, query.line)
    )
    caveats = with_caveats(View(event, types[0], moment, "pre_game", [])).notes
    return wanted, caveats + absent_sources(query.sources, {each.source for each in seen})


def _ticks(event: Event, market_type: str, steps: Steps, wanted: _Filter) -> Iterator[Item[Tick]]:
    old = prices_of(steps.before)
    for at, timing, current, evidence in steps.steps:
        new = prices_of(current)
        phase: arguments.Phase = "in_play" if at > event.starts_at else "pre_game"
        # Age is left out, since a tick is a price as it was when it was seen.
        judged = validated(current, event, market_type)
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
                kept_out=reasons.get(new[key].current.quote) if key in new else None,
            )
            yield Item(row, new[key].current.snapshot.captures if key in new else evidence, at)
        old = new
