"""Runs a strategy on the live feed, with the same rows that are being recorded."""

import secrets
import threading
import time
from bisect import bisect_right, insort
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from operator import itemgetter
from pathlib import Path

import msgspec

from oddsdesk.model.bundles import Spoken
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.tape import GAP, PhraseHeard, TapeFollow, TapeRow
from oddsdesk.model.time import MINUTE, SECOND, Instant, monotonic_seconds, system_clock
from oddsdesk.replay.coverage import Gap, gaps_within
from oddsdesk.replay.engine import Engine
from oddsdesk.replay.exchange import Exchange, fee_schedule
from oddsdesk.replay.market import Market
from oddsdesk.replay.matching import Simulated
from oddsdesk.replay.orders import Fill
from oddsdesk.replay.timeline import NEVER, Timeline
from oddsdesk.services.backtest.assumptions import Basis, assumptions
from oddsdesk.services.backtest.groups import MAX_MARKETS
from oddsdesk.services.backtest.inputs import BacktestScope
from oddsdesk.services.backtest.phrases import (
    NO_TRANSCRIPT,
    phrases_in,
    spoken_for,
    transcripts_for,
)
from oddsdesk.services.backtest.reports import SimulationMode, SimulationReport, report_of
from oddsdesk.services.backtest.strategies.files import StrategySource
from oddsdesk.services.backtest.strategies.parameters import read_parameters, with_parameters
from oddsdesk.services.backtest.strategies.replaying import StrategyConditions
from oddsdesk.services.backtest.sweeps import assigned
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import find_market
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.recording.selection import (
    MarketToRecord,
    markets_of,
    require_recordable,
    venue_event,
    wanted_now,
)
from oddsdesk.services.recording.session import Session
from oddsdesk.venues.registry import references_in

_TURN_SECONDS, _LISTEN_SECONDS, _SAVE_SECONDS = 0.005, 0.05, 1.0
_time = itemgetter(0)


class _Fixed:
    """Keeps the same markets in the same order, so the tape numbers them as the engine does."""

    def __init__(self, context: Context, market_ids: Sequence[str]) -> None:
        self.context, self.market_ids = context, market_ids
        self.last = self.wanted()

    def wanted(self) -> list[MarketToRecord]:
        self.last = wanted_now(self.context, self.market_ids)
        return self.last

    def has_changed(self) -> bool:
        return False

    def is_empty(self) -> bool:
        return all(each.result for each in self.last)


class Forward:
    """Runs a strategy on paper. Orders are simulated exactly as in a replay."""

    mode: SimulationMode = "paper"
    lag = SECOND
    """The run lags by this much, so that late phrases and gaps are still played in order."""

    def __init__(
        self,
        context: Context,
        source: StrategySource,
        scope: BacktestScope,
        conditions: StrategyConditions,
        tell: Callable[[str], None],
        feed: Context | None = None,
    ) -> None:
        """Set up the run. `feed` lists and records the markets, if that is another home."""
        self.context, self.feed = context, feed or context
        self.source, self.scope, self.conditions = source, scope, conditions
        self.id, self.began_at = f"sim_{secrets.token_hex(8)}", context.clock()
        with source.blamed():
            loaded = source.load()
            params = assigned(conditions.params)
            self.strategy = with_parameters(loaded, read_parameters(loaded, params))()
        self.chooser = _Fixed(self.feed, self._market_ids())
        self.markets = [
            Market(
                its.market_id, its.outcomes, conditions.terms_for(its.market_id, terms), its.slug
            )
            for its, terms, _ in self.chooser.last
        ]
        self._opening = [
            (market.terms, its.terms)
            for market, its in zip(self.markets, self.chooser.last, strict=True)
        ]
        for market in self.markets:
            fee_schedule(market)
        self._taped = deque[tuple[Sequence[TapeRow], Instant]]()
        self._waiting, self._taped_until = list[TapeRow](), self.began_at
        origin = f"{self.mode} {Path(source.path).name}"
        self.session = Session(self.feed, origin, self.chooser, tell, self._tap)
        self.exchange = self._exchange(Timeline(self.began_at))
        self.engine: Engine | None = None
        self._until, self._listened_at = self.began_at, 0.0
        self._heard, self._heads, self._spoken = Counter[PhraseHeard](), list[str](), list[Spoken]()

    def run(self, stop: threading.Event, show: Callable[[Fill], None] = lambda fill: None) -> None:
        """Run until stopped or until the markets have settled, and save the report either way."""
        failure: str | None = "It ended with an error."
        try:
            with ThreadPoolExecutor(1) as pool, self.source.blamed():
                recording = pool.submit(self.session.run, stop)
                try:
                    self._follow(lambda: stop.is_set() or recording.done(), show)
                finally:
                    stop.set()
                    self._withdraw()
                recording.result()
                self._finish()
            failure = None
        except Refusal as refusal:
            failure = refusal.message
            raise
        finally:
            with suppress(Refusal):
                self.save(is_running=False, failure=failure)

    def save(self, *, is_running: bool = True, failure: str | None = None) -> bool:
        """Save the report, and return whether someone has asked the run to stop."""
        report = self._report(self._until - MINUTE if is_running else 0)
        report.recording, report.failure = self.session.id, failure
        body = msgspec.json.encode(report).decode()
        with self.context.store.write() as db:
            db.simulations.save(self.id, body, system_clock(), is_running=is_running)
            return db.simulations.is_asked_to_stop(self.id)

    def _exchange(self, timeline: Timeline) -> Exchange:
        cash, whole_cents = self.conditions.opening_cash, self.context.settings.kalshi_whole_cents
        return Simulated(timeline, cash, self.conditions.latency_ms, whole_cents=whole_cents)

    def _withdraw(self) -> None:
        """Cancel the open orders, of which a paper run has none at a venue."""

    def _finish(self) -> None:
        self._listened_at = 0.0
        self._collect()
        ends = (at - (kind == GAP) for at, _, kind, _, _ in self._waiting)
        self._turn(max(ends, default=self._until))  # Where its tape ends, and so a replay.
        if self.engine:
            self.engine.finish(self._until)

    def _market_ids(self) -> list[str]:
        typed, event_id = self.scope.market_ids or self.strategy.markets, self.scope.event_id
        if not typed and (named := event_id and venue_event(self.feed, event_id)):
            typed = markets_of(self.feed, TapeFollow("event", named))
        if not 0 < len(typed) <= MAX_MARKETS:
            raise Refusal("invalid_argument", f"Name from 1 to {MAX_MARKETS} open markets.")
        contracts = [find_market(VenueSession(self.feed), each).contract for each in typed]
        for contract in contracts:
            require_recordable(self.feed, contract)
        return sorted({contract.market_id for contract in contracts})

    def _tap(self, rows: Sequence[TapeRow], until: Instant) -> None:
        self._taped.append((rows, until))

    def _follow(self, is_over: Callable[[], bool], show: Callable[[Fill], None]) -> None:
        saved_at, shown = 0.0, 0
        while not is_over():
            self._turn(self.context.clock() - self.lag)
            for fill in self.exchange.fills[shown:]:
                show(fill)
                shown += 1
            if monotonic_seconds() - saved_at >= _SAVE_SECONDS:
                if self.save():
                    return
                saved_at = monotonic_seconds()
            time.sleep(_TURN_SECONDS)

    def _turn(self, through: Instant) -> None:
        if self.engine and monotonic_seconds() - self._listened_at >= _LISTEN_SECONDS:
            self.engine.hear(self._new_phrases())
        self._collect()
        self._until = max(self._until, min(through, self._taped_until))
        count = bisect_right(self._waiting, self._until, key=_time)
        rows, self._waiting = self._waiting[:count], self._waiting[count:]
        if rows and not self.engine:  # A replay begins at the first book too.
            self.began_at = self.exchange.timeline.now = rows[0][0]
            self.engine = Engine(
                self.markets,
                self.strategy,
                self.exchange,
                self._new_phrases(),
                references_in=references_in,
            )
        if self.engine:
            self.engine.play(rows)
            self.engine.advance(self._until)

    def _collect(self) -> None:
        for _ in range(len(self._taped)):
            rows, self._taped_until = self._taped.popleft()
            for row in rows:
                if row[2] == GAP and row[4] < row[0]:
                    self._backdate(row)
                else:
                    self._waiting.append(row)

    def _backdate(self, gap: TapeRow) -> None:
        """Move a gap back to where a replay has it, as far as that has not been played yet."""
        _, market, _, reason, since = gap
        start = bisect_right(self._waiting, since, key=_time)
        self._waiting[start:] = [row for row in self._waiting[start:] if row[1] != market]
        insort(self._waiting, (max(since + 1, self._until), market, GAP, reason, since), key=_time)

    def _new_phrases(self) -> list[PhraseHeard]:
        self._listened_at = monotonic_seconds()
        if not self.strategy._listens():
            return []
        ids, event_id = self.chooser.market_ids, self.scope.event_id
        with self.context.store.read() as db:
            transcripts = transcripts_for(db, ids, event_id, self.context.clock())
        if (heads := [each.last_hash for each in transcripts]) == self._heads:
            return []
        self._heads, self._spoken = heads, spoken_for(self.context, ids, event_id)
        typed = self.strategy.phrases if self._spoken else ()
        heard = Counter(phrases_in(self.context, self._spoken, typed))
        new, self._heard = heard - self._heard, self._heard | heard
        return list(new.elements())

    def _report(self, cited_since: Instant) -> SimulationReport:
        key, gaps, evidence = self.session.id, [], []
        with self.feed.store.read() as db:
            held = db.recordings.get(key)
            end = min(self._until, held.sealed_until if held else 0)
            for market in self.markets:
                runs = [run for run in db.tapes.runs(market.market_id) if run.recording == key]
                gaps += [(market.market_id, gap) for gap in gaps_within(runs, self.began_at, end)]
                parts = db.tapes.parts(market.market_id, key, cited_since, NEVER)
                evidence += [Evidence(part.sha256, market.venue, part.last_at) for part in parts]
        latency = self.conditions.latency_ms if self.mode == "paper" else None
        span = self.began_at, self._until
        report = report_of(self.mode, self.exchange, span, latency, gaps, self._assumptions())
        report.evidence = evidence
        if self.mode == "paper":
            report.missing = _doubts(report.fills, gaps)
        report.missing += [NO_TRANSCRIPT] if self.strategy._listens() and not self._spoken else []
        return report

    def _assumptions(self) -> list[str]:
        tapes = [book_state.about for book_state in self.session.tape_writer.book_states]
        bases = [
            Basis(market, used, tapes[place : place + 1], used.fee is not listed.fee)
            for place, (market, (used, listed)) in enumerate(
                zip(self.markets, self._opening, strict=True)
            )
        ]
        return assumptions(
            exchange=self.exchange,
            bases=bases,
            spoken=self._spoken,
            has_trades=not all(tape.is_sampled for tape in tapes),
            has_fee_rate=self.conditions.fee_rate is not None,
        )


def _doubts(fills: Sequence[Fill], gaps: Sequence[tuple[str, Gap]]) -> list[Missing]:
    """Note fills inside a gap, since a frozen or dead feed is only detected afterwards."""
    count = sum(
        any(
            market_id == fill.market_id and gap.start < fill.at < gap.end for market_id, gap in gaps
        )
        for fill in fills
    )
    why = "They are in a gap that was found afterwards. A replay of the recording leaves them out."
    return [Missing(what=f"a known book for {count} fill(s)", why=why)] if count else []
