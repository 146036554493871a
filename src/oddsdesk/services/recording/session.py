"""Runs one recording, whose rows go from connections to a journal and then to sealed files."""

import asyncio
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from typing import Protocol

from msgspec.structs import replace

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import JOURNALS_FOLDER, LiveBook, Recording, TapeMarket, TapeRow
from oddsdesk.model.time import MINUTE, SECOND, Instant, monotonic_seconds, system_clock
from oddsdesk.replay.rows import as_array
from oddsdesk.replay.tape_writer import BookState, TapeWriter
from oddsdesk.replay.timeline import NEVER
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import why_not_called
from oddsdesk.services.recording.connections import (
    Connection,
    PollingConnection,
    RecorderState,
    StreamConnection,
)
from oddsdesk.services.recording.selection import MarketToRecord
from oddsdesk.services.worker import Lease
from oddsdesk.store.tape.journal import Journal, JournalEntry, unwritable
from oddsdesk.store.tape.sealing import ROWS_A_FILE, Checkpoints
from oddsdesk.venues.registry import adapter_of, venue_keys

LEASE = 20 * SECOND

_FLUSH_SECONDS, _STOP_SECONDS = 0.2, 0.05
_HEARTBEAT = SECOND
_ALERT_LOOKS = 20
_SEAL_EVERY = MINUTE
_SELECT_SECONDS, _LIST_AGAIN_SECONDS, _LIST_AT_MOST_SECONDS = 0.5, 300.0, 3.0

Tap = Callable[[Sequence[TapeRow], Instant], None]
"""A tap receives each row as it is written, and the time before which no more will come."""
_Live = dict[str, tuple[Instant, LiveBook | None]]


class Chooser(Protocol):
    def wanted(self) -> list[MarketToRecord]: ...
    def has_changed(self) -> bool: ...
    def is_empty(self) -> bool:
        """Whether nothing was followed at the last `wanted` call. Only this method never blocks."""


class Session:
    def __init__(
        self,
        context: Context,
        origin: str,
        chooser: Chooser,
        tell: Callable[[str], None],
        tap: Tap | None = None,
    ) -> None:
        """Record for one strategy if there is a `tap`, or else under the lease named `origin`."""
        self.context, self.origin, self.chooser, self.tap = context, origin, chooser, tap
        self.id, self.tape_writer = f"rec_{secrets.token_hex(8)}", TapeWriter()
        self.recorder = RecorderState(
            context, self.tape_writer, venue_keys(context.settings), self._deliver, tell
        )
        self.journal = Journal(context.store, context.home / JOURNALS_FOLDER / self.id)
        self._lease = Lease(origin, LEASE, holder=self.id)  # Ending the journal releases it.
        self._connections: dict[Connection, asyncio.Task[None]] = {}
        self._checkpoints, self._in_file = Checkpoints(), Counter[int]()
        self._changed: set[int] = set()
        self._best_prices: dict[int, tuple[object, Instant]] = {}
        self._delivered = 0
        self._cut_at = monotonic_seconds()
        self._flushing = asyncio.Lock()
        self._is_over = False
        self._alerted, self._alerted_at = set[str](), 0

    def run(self, stop: threading.Event) -> None:
        """Record until `stop` is set, or a leased recording has no markets or loses its lease."""
        try:
            self.journal.folder.parent.mkdir(mode=0o700, exist_ok=True)
            self.journal.lock.acquire()
        except OSError as error:
            raise unwritable(error) from None
        try:
            with self.context.store.write() as db:
                if not (self.tap or self._lease.take(db)):
                    return
                db.recordings.add(Recording(self.id, self.origin, alive_at=system_clock()))
            asyncio.run(self._record(stop))
        finally:
            self.journal.lock.release()

    async def _record(self, stop: threading.Event) -> None:
        jobs = self._keep_journal(), self._keep_index(), self._keep_selection(), self._end(stop)
        tasks = [asyncio.create_task(job) for job in jobs]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        async with self._flushing:  # Cancelling a flush would lose its rows.
            for task in (tasks := [*tasks, *self._connections.values()]):
                task.cancel()
        try:
            for task in done:
                task.result()
            await self._flush()
            self.journal.end("stopped")
        except Exception:
            with suppress(Refusal):  # On a full disk, the next start seals the journal.
                self.journal.end("interrupted")
            raise
        finally:
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _end(self, stop: threading.Event) -> None:
        while not self._is_over:
            await asyncio.sleep(_STOP_SECONDS)
            self._is_over |= stop.is_set()
        await self._release_all_but(())

    async def _release_all_but(self, kept: Container[str]) -> None:
        at = self.recorder.now()

        async def release(connection: Connection) -> None:
            book_states = connection.book_states.items()
            await connection.release(
                [key for key, its in book_states if its.about.market_id not in kept], at
            )

        await asyncio.gather(*map(release, self._connections))
        self._deliver()

    async def _keep_journal(self) -> None:
        """Flush rows to the journal, without waiting for the database or the object store."""
        while True:
            await asyncio.sleep(_FLUSH_SECONDS)
            await self._flush()
            for connection, task in list(self._connections.items()):
                if task.done():
                    self._connections.pop(connection).result()

    async def _flush(self, *, cut: bool = False) -> None:
        async with self._flushing:
            until = self.recorder.now()
            self._deliver()
            rows, self._delivered = self.tape_writer.take_rows(), 0
            counts = Counter(row[1] for row in rows)
            self._in_file += counts
            self._changed.update(counts)
            is_old = monotonic_seconds() - self._cut_at >= _SEAL_EVERY / SECOND
            if cut := cut or is_old or self._in_file.total() >= ROWS_A_FILE:
                self._checkpoints.after_file(self.tape_writer, self._in_file)
                self._in_file, self._cut_at = Counter(), monotonic_seconds()
            markets = [book_state.about for book_state in self.tape_writer.book_states]
            known = {
                its.index: its.known_until for its in self.tape_writer.book_states if its.is_known
            }
            entry = JournalEntry(as_array(rows), markets, until, known)
            await asyncio.to_thread(self.journal.append, entry, cut)

    def _deliver(self) -> None:
        if self.tap:
            self.tap(self.tape_writer.rows[self._delivered :], self.tape_writer.now)
            self._delivered = len(self.tape_writer.rows)

    async def _keep_index(self) -> None:
        """Publish live books and seal files. While the store fails, the journal keeps the rows."""
        reported_at, unsent = 0, _Live()
        while True:
            await self._until_there_is_news()
            unsent |= self._live_books()
            try:
                if unsent or system_clock() - reported_at >= _HEARTBEAT:
                    await asyncio.to_thread(self._report, unsent, self.recorder.now())
                    reported_at, unsent = system_clock(), {}
                await self._seal()
            except Refusal as refusal:
                if self.journal.has_failed:
                    raise
                self.recorder.tell(
                    f"{refusal.message} The journal keeps what is received meanwhile."
                )
                await asyncio.sleep(_LIST_AT_MOST_SECONDS)

    async def _until_there_is_news(self) -> None:
        """Wait the usual time, or only until the best price moves in a market with an alert."""
        for _ in range(_ALERT_LOOKS if self._alerted else 1):
            await asyncio.sleep(_FLUSH_SECONDS / (_ALERT_LOOKS if self._alerted else 1))
            changed = (
                self._changed | {row[1] for row in self.tape_writer.rows} if self._alerted else ()
            )
            for its in map(self.tape_writer.book_states.__getitem__, changed):
                last = self._best_prices.get(its.index, (None, 0))[0]
                if its.about.market_id in self._alerted and _best_prices(its) != last:
                    return

    async def _seal(self) -> None:
        def asked() -> Recording | None:
            with self.context.store.read() as db:
                return db.recordings.get(self.id)

        held = await asyncio.to_thread(asked)
        if held and held.seals_wanted > held.seals_served:
            await self._flush(cut=True)
            await asyncio.to_thread(self.journal.seal, held.seals_wanted)
        elif held and held.file_count < self.journal.number:
            await asyncio.to_thread(self.journal.seal, held.seals_served)

    def _live_books(self) -> _Live:
        live, now = _Live(), self.recorder.now()
        changed, self._changed = self._changed | {row[1] for row in self.tape_writer.rows}, set()
        for book_state in (self.tape_writer.book_states[index] for index in changed):
            bids, asks = book_state.sides
            best = _best_prices(book_state)
            last, moved_at = self._best_prices.get(book_state.index, (None, 0))
            moved_at = moved_at if best == last else max(now, moved_at + 1)
            self._best_prices[book_state.index] = best, moved_at
            book = (
                LiveBook(now, dict(bids), dict(asks), book_state.about)
                if book_state.is_known
                else None
            )
            live[book_state.about.market_id] = moved_at, book
        return live

    def _report(self, live: _Live, heard_until: Instant) -> None:
        with self.context.store.write() as db:
            now, held = system_clock(), db.recordings.get(self.id)
            if held is None or held.alive_at is None:
                return
            if not (self.tap or self._lease.take(db)):
                self._is_over = True
            db.recordings.change(self.id, alive_at=now, heard_until=heard_until)
            db.recordings.publish(self.id, live)
            if now - self._alerted_at >= _HEARTBEAT:
                self._alerted, self._alerted_at = db.all_alerts.markets(), now

    async def _keep_selection(self) -> None:
        due_at = listed_at = 0.0
        while True:
            now = monotonic_seconds()
            is_asked = self.recorder.wants_listings and now - listed_at >= _LIST_AT_MOST_SECONDS
            try:
                if now >= due_at or is_asked or await asyncio.to_thread(self.chooser.has_changed):
                    self.recorder.wants_listings, listed_at = False, now
                    due_at = now + _LIST_AGAIN_SECONDS
                    await self._follow(await asyncio.to_thread(self.chooser.wanted))
                    self._is_over |= self.chooser.is_empty()
            except Refusal as refusal:
                self.recorder.tell(f"What to record could not be read: {refusal.message}")
                due_at = now + _LIST_AT_MOST_SECONDS
            await asyncio.sleep(_SELECT_SECONDS)

    async def _follow(self, wanted: Sequence[MarketToRecord]) -> None:
        if not self._is_over:
            self.recorder.now()
            await self._release_all_but({e.contract.market_id for e in wanted if self._apply(e)})

    def _apply(self, wanted: MarketToRecord) -> bool:
        """Apply a market's listing to its tape, and return whether its book is still wanted."""
        contract, terms, result = wanted
        adapter = adapter_of(contract.venue)
        is_sampled = adapter.why_polled(self.recorder.keys[contract.venue]) is not None
        asset = next(iter(contract.assets), None)
        book_state = self.tape_writer.book_state(
            TapeMarket(contract.market_id, asset, is_sampled, event_id=contract.event_id)
        )
        if asset and book_state.is_known and book_state.terms.ticks:  # Its listing lags its stream.
            terms = replace(terms, ticks=book_state.terms.ticks)
        self.tape_writer.set_terms(book_state, terms)
        if contract.has_ended:
            self.tape_writer.gap(
                [book_state], "closed", min(book_state.known_until, terms.closes_at or NEVER)
            )
            if result:
                self.tape_writer.settle(book_state, result.payout)
            return False
        if contract.status == "paused" and is_sampled:
            self.tape_writer.gap([book_state], "paused")
            return False
        if adapter.has_book(contract) and not why_not_called(self.context, contract.venue):
            self._connect(wanted, book_state)
        return not book_state.is_settled

    def _connect(self, wanted: MarketToRecord, book_state: BookState) -> None:
        contract = wanted.contract
        if any(
            connection.book_states.get(contract.key) is book_state
            for connection in self._connections
        ):
            return
        connection = next((each for each in self._connections if each.takes(contract)), None)
        if connection is None:
            connection = (PollingConnection if book_state.about.is_sampled else StreamConnection)(
                self.recorder, contract.venue
            )
            self._connections[connection] = asyncio.create_task(connection.run())
        connection.add(contract, book_state)


def _best_prices(book_state: BookState) -> tuple[int, int] | bool:
    bids, asks = book_state.sides
    return book_state.is_known and (max(bids, default=0), min(asks, default=0))
