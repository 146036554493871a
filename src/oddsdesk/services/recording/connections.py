"""Keeps a venue's books current through its stream, or else by polling."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from oddsdesk.model.contracts import Contract, Venue
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, Instant, monotonic_seconds
from oddsdesk.model.trading import BookSnapshot, OrderBook
from oddsdesk.net.sockets import open_socket, pauses
from oddsdesk.replay.tape_writer import BookState, TapeWriter
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import fetch
from oddsdesk.venues.base import VenueKey
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.streams import OutOfStep, StreamReader

_PING_EVERY = 5 * SECOND
_DEAD_AFTER = 20 * SECOND
_STALLED_AFTER = 5 * SECOND
_STEADY_AFTER = 5 * SECOND
"""Reconnection delays grow only while connections fail this soon, since each delay is a gap."""
_FIRST_PAUSE_SECONDS, _PAUSE_AFTER_STEADY_SECONDS = 0.2, 0.1
_TEND_SECONDS = 0.1
_IN_FLIGHT_SECONDS = 1.0
_LAST_CHECK_SECONDS = 1.5
"""The last check takes at most this long, since a closing server waits only two seconds."""
_LOOK_SECONDS = 0.02
_BOOKS_A_CHECK = 100
_TRIES_FOR_A_SNAPSHOT = 3
_LATEST_POLL = 10 * SECOND


@dataclass
class RecorderState:
    """Holds the state that the connections of one recording share."""

    context: Context
    tape_writer: TapeWriter
    keys: Mapping[Venue, VenueKey | None]
    deliver: Callable[[], None]
    """This callback runs after anything is written to the tape."""
    tell: Callable[[str], None]
    wants_listings: bool = False

    def now(self) -> Instant:
        return self.tape_writer.advance(self.context.clock())


class Connection(ABC):
    capacity: int

    def __init__(self, recorder: RecorderState, venue: Venue) -> None:
        self.recorder, self.venue, self.adapter = recorder, venue, adapter_of(venue)
        self.contracts: dict[str, Contract] = {}
        """Every market ever added to the connection, since one that is dropped stays subscribed."""
        self.book_states: dict[str, BookState] = {}

    def takes(self, contract: Contract) -> bool:
        has_room = bool(self.book_states) and len(self.contracts) < self.capacity
        return has_room and contract.venue == self.venue and contract.key not in self.contracts

    def add(self, contract: Contract, book_state: BookState) -> None:
        self.contracts[contract.key], self.book_states[contract.key] = contract, book_state

    @abstractmethod
    async def run(self) -> None:
        """Keep the books current until no market is left."""

    async def release(self, keys: Sequence[str], at: Instant) -> None:
        """End the markets' tapes at `at`, or earlier if their books cannot be confirmed then."""
        book_states, stale = {key: self.book_states[key] for key in keys}, set[BookState]()
        try:
            with suppress(TimeoutError, Refusal):
                async with asyncio.timeout(_LAST_CHECK_SECONDS):
                    await self._last_check(book_states, at, stale)
        finally:
            self.recorder.now()
            for key, book_state in book_states.items():
                if book_state in stale and book_state.known_until < at:
                    self.recorder.tape_writer.gap([book_state], "frozen", book_state.confirmed_at)
                self.recorder.tape_writer.gap(
                    [book_state], "stopped", min(book_state.known_until, at)
                )
                self.book_states.pop(key, None)

    async def _last_check(
        self, book_states: dict[str, BookState], at: Instant, stale: set[BookState]
    ) -> None:
        """Check the books against REST. Meanwhile a busy book's next frame also confirms it."""
        keys, size = list(book_states), self.adapter.books_a_request
        while keys := [
            key for key in keys if book_states[key].is_known and book_states[key].known_until < at
        ]:
            books, keys = await asyncio.to_thread(self._rest_books, keys[:size]), keys[size:]
            for key, book_state in book_states.items():
                if key not in books:
                    continue
                if book_state.about.is_sampled or book_state.matches(books[key]):
                    book_state.confirmed_at = max(book_state.confirmed_at, at)
                else:
                    stale.add(book_state)
        deadline = monotonic_seconds() + _IN_FLIGHT_SECONDS
        while monotonic_seconds() < deadline:
            if not any(book_state.is_known and book_state.known_until < at for book_state in stale):
                return
            await asyncio.sleep(_LOOK_SECONDS)

    def _rest_books(self, keys: Sequence[str]) -> dict[str, OrderBook]:
        """Fetch the books in a blocking call, leaving out markets that the venue does not know."""
        contracts, books = [self.contracts[key] for key in keys], {}
        for request in self.adapter.books(contracts):
            try:
                facts = fetch(self.recorder.context, self.venue, request, attempts=1).venue
            except Refusal as refusal:
                if refusal.code != "not_found" or self.adapter.books_a_request > 1:
                    raise
                continue
            for record in facts.records if facts else ():
                if isinstance(record, BookSnapshot):
                    books[record.market_id.partition(":")[2]] = record.book
        return books


class PollingConnection(Connection):
    def __init__(self, recorder: RecorderState, venue: Venue) -> None:
        super().__init__(recorder, venue)
        # With one request for each poll, no book is taped later than it was read.
        self.capacity = self.adapter.books_a_request

    async def run(self) -> None:
        recorder, failure = self.recorder, ""
        while self.book_states:
            period, is_put_off = recorder.context.settings.tape_poll_seconds, False
            try:
                books, failure = await asyncio.to_thread(self._rest_books, [*self.book_states]), ""
            except Refusal as refusal:
                if failure != refusal.message:
                    recorder.tell(refusal.message)
                books, failure = {}, refusal.message
                is_put_off = refusal.code == "rate_limited"  # That only makes the next sample late.
            late = recorder.now() - _LATEST_POLL - period * SECOND
            for key, book_state in self.book_states.items():
                if (key not in books and not is_put_off) or book_state.confirmed_at < late:
                    recorder.tape_writer.gap([book_state], "disconnected")
                if key in books:
                    recorder.tape_writer.snapshot(book_state, books[key])
            recorder.deliver()
            await asyncio.sleep(period)


class StreamConnection(Connection):
    def __init__(self, recorder: RecorderState, venue: Venue) -> None:
        super().__init__(recorder, venue)
        if (stream := self.adapter.stream()) is None:
            raise Refusal("internal", f"{self.adapter.title} has no stream.")
        self.capacity, self._reader = stream.CAPACITY, stream(recorder.tape_writer)
        self._alive_at: Instant = 0
        self._awake_at: Instant = 0
        self._subscribed_at: dict[str, Instant] = {}
        self._tries = Counter[str]()

    async def run(self) -> None:
        waits = pauses(_FIRST_PAUSE_SECONDS)
        while self.book_states:
            began = self.recorder.now()
            try:
                await self._connect()
            except (Refusal, OutOfStep) as fault:
                if self.recorder.now() - began > _STEADY_AFTER:
                    waits = pauses(_PAUSE_AFTER_STEADY_SECONDS)
                why, pause = str(fault).rstrip("."), next(waits)
                self.recorder.tell(
                    f"{self.adapter.title}: {why}. Connecting again in {pause:.1f} s."
                )
                await asyncio.sleep(pause)

    async def _connect(self) -> None:
        recorder = self.recorder
        url = recorder.context.settings.address(self.venue, "ws_url")
        headers = key.headers("GET", url) if (key := recorder.keys[self.venue]) else {}
        socket = await open_socket("its stream", url, headers)
        reader = self._reader = self._reader.for_next_connection()
        reader.book_states, self._subscribed_at = self.book_states, {}
        self._alive_at = self._awake_at = recorder.now()
        jobs = self._receive(socket, reader), self._tend(socket, reader), self._check()
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            min(done, key=tasks.index).result()
        except ConnectionClosed:
            recorder.now()
            raise reader.lose("disconnected", "the connection closed") from None
        except OutOfStep as fault:
            recorder.tape_writer.gap(self.book_states.values(), "disconnected")
            raise fault from None
        finally:
            for task in tasks:
                task.cancel()
            recorder.deliver()
            try:
                await asyncio.gather(*tasks, return_exceptions=True)
                await socket.close()
            finally:
                socket.transport.abort()

    def _wake(self, reader: StreamReader) -> Instant:
        """Return the time, or drop the connection after a stall, which would mistime frames."""
        before, self._awake_at = self._awake_at, self.recorder.now()
        if self._awake_at - before > _STALLED_AFTER:
            raise reader.lose("interrupted", "the recorder was held up, as by sleep or overload")
        return self._awake_at

    async def _receive(self, socket: ClientConnection, reader: StreamReader) -> None:
        recorder = self.recorder
        while True:
            frame = await socket.recv(decode=False)
            self._alive_at = self._wake(reader)
            reader.read(frame)
            recorder.deliver()

    async def _tend(self, socket: ClientConnection, reader: StreamReader) -> None:
        """Subscribe to newly added markets, send pings, and drop a silent connection."""
        pinged_at = self.recorder.now()
        while self.book_states:
            now, is_first = self._wake(reader), not self._subscribed_at
            if new := [
                self.contracts[key] for key in self.book_states if key not in self._subscribed_at
            ]:
                self._subscribed_at |= {contract.key: now for contract in new}
                assets = [contract.assets or (contract.key,) for contract in new]
                for message in reader.subscription(assets, is_first=is_first):
                    await socket.send(json.dumps(message))
            if now - self._alive_at > _DEAD_AFTER:
                raise reader.lose("disconnected", "the connection is silent")
            if now - pinged_at >= _PING_EVERY:
                pinged_at = now
                await self._ping(socket)
            self.recorder.wants_listings |= reader.wants_listing
            reader.wants_listing = False
            await asyncio.sleep(_TEND_SECONDS)

    async def _ping(self, socket: ClientConnection) -> None:
        def note(answer: "asyncio.Future[float]") -> None:
            if not answer.cancelled() and not answer.exception():
                self._alive_at = self.recorder.now()

        if self._reader.PING:
            await socket.send(self._reader.PING)
        else:
            asyncio.ensure_future(await socket.ping()).add_done_callback(note)

    async def _check(self) -> None:
        """Compare quiet books with REST, since a socket can answer pings and send no data.

        Books take turns, or those that REST never confirms would fill every batch.
        """
        last_asked: dict[str, Instant] = {}
        while True:
            period = self.recorder.context.settings.tape_check_seconds
            await asyncio.sleep(period / 2)
            asked_at = self.recorder.now()
            quiet = sorted(
                (max(book_state.confirmed_at, self._subscribed_at.get(key, asked_at)), key)
                for key, book_state in self.book_states.items()
                if book_state.gap not in ("paused", "closed")
            )
            due = [key for at, key in quiet if asked_at - at >= period * SECOND]
            keys = sorted(due, key=lambda key: last_asked.get(key, 0))[:_BOOKS_A_CHECK]
            last_asked |= dict.fromkeys(keys, asked_at)
            try:
                books = await asyncio.to_thread(self._rest_books, keys) if keys else {}
            except Refusal as refusal:
                self.recorder.tell(f"Quiet books were not checked: {refusal.message}")
                continue
            await asyncio.sleep(min(_IN_FLIGHT_SECONDS, period))
            self._compare(books, asked_at)

    def _compare(self, books: dict[str, OrderBook], asked_at: Instant) -> None:
        stale = []
        for key, book in books.items():
            book_state = self.book_states.get(key)
            if book_state is None or book_state.confirmed_at >= asked_at:
                continue
            if book_state.is_known and book_state.matches(book):
                book_state.confirmed_at = asked_at
            elif book_state.is_known or (any(book) and self._tries[key] < _TRIES_FOR_A_SNAPSHOT):
                self._tries[key] += not book_state.is_known
                stale.append(book_state)
        if stale:
            self.recorder.now()
            for book_state in stale:
                self.recorder.tape_writer.gap([book_state], "frozen", book_state.confirmed_at)
            self.recorder.tape_writer.gap(self.book_states.values(), "frozen")
            raise OutOfStep("the stream does not have the book that REST has", "frozen")
