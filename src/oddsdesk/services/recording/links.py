"""One connection to a venue's stream, kept up for as long as it has markets; or else polling."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from oddsdesk.feeds.kalshi import client as kalshi_client
from oddsdesk.feeds.kalshi import stream as kalshi
from oddsdesk.feeds.polymarket import client as polymarket_client
from oddsdesk.feeds.polymarket import stream as polymarket
from oddsdesk.feeds.streams import OutOfStep, StreamReader
from oddsdesk.feeds.venues import FEEDS
from oddsdesk.model.contracts import KALSHI, Contract, Venue
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, Instant
from oddsdesk.model.trading import BookSnapshot, OrderBook
from oddsdesk.net.kalshi_key import KalshiKey
from oddsdesk.net.sockets import open_socket, pauses
from oddsdesk.replay.taping import BookState, TapeWriter
from oddsdesk.services.context import Context
from oddsdesk.services.markets.visit import fetch

_PING_EVERY = 5 * SECOND
_DEAD_AFTER = 20 * SECOND
_STALLED_AFTER = 5 * SECOND
_STEADY_AFTER = 5 * SECOND
"""Every pause is a gap, so pauses grow only while connections fail at once."""
_FIRST_PAUSE_SECONDS, _PAUSE_AFTER_STEADY_SECONDS = 0.2, 0.1
_TEND_SECONDS = 0.1
_IN_FLIGHT_SECONDS = 1.0
_LAST_CHECK_SECONDS = 1.5
"""A server that is closing waits two seconds for its recorder."""
_LOOK_SECONDS = 0.02
_BOOKS_A_REQUEST = 100
_TRIES_FOR_A_SNAPSHOT = 3
_LATEST_POLL = 10 * SECOND


@dataclass
class RecorderState:
    """What the links of one recording share."""

    context: Context
    taper: TapeWriter
    key: KalshiKey | None
    deliver: Callable[[], None]
    """Called after anything was put on the tape."""
    tell: Callable[[str], None]
    wants_listings: bool = False

    def now(self) -> Instant:
        return self.taper.advance(self.context.clock())


class Connection(ABC):
    CAPACITY = 200
    """Polymarket silently sends no snapshots past about 750 assets, and a market has two."""

    def __init__(self, deck: RecorderState, venue: Venue) -> None:
        self.deck, self.venue, self.name = deck, venue, FEEDS[venue].client.NAME
        self.contracts: dict[str, Contract] = {}
        """Every market that it was given, since one that is dropped stays subscribed."""
        self.tracks: dict[str, BookState] = {}

    def takes(self, contract: Contract) -> bool:
        has_room = bool(self.tracks) and len(self.contracts) < self.CAPACITY
        return has_room and contract.venue == self.venue and contract.key not in self.contracts

    def add(self, contract: Contract, track: BookState) -> None:
        self.contracts[contract.key], self.tracks[contract.key] = contract, track

    @abstractmethod
    async def run(self) -> None:
        """Until it has no markets."""

    async def release(self, keys: Sequence[str], at: Instant) -> None:
        """Ends their tapes at that moment, or as near to it as their books can be vouched for."""
        tracks, stale = {key: self.tracks[key] for key in keys}, set[BookState]()
        try:
            with suppress(TimeoutError, Refusal):
                async with asyncio.timeout(_LAST_CHECK_SECONDS):
                    await self._last_check(tracks, at, stale)
        finally:
            self.deck.now()
            for key, track in tracks.items():
                if track in stale and track.known_until < at:
                    self.deck.taper.gap([track], "frozen", track.confirmed_at)
                self.deck.taper.gap([track], "stopped", min(track.known_until, at))
                self.tracks.pop(key, None)

    async def _last_check(
        self, tracks: dict[str, BookState], at: Instant, stale: set[BookState]
    ) -> None:
        """The stream is still read meanwhile, so a busy book is vouched for by its next frame."""
        keys, size = list(tracks), _BOOKS_A_REQUEST if self.venue == KALSHI else 1
        while keys := [
            key for key in keys if tracks[key].is_known and tracks[key].known_until < at
        ]:
            books, keys = await asyncio.to_thread(self._rest_books, keys[:size]), keys[size:]
            for key, track in tracks.items():
                if key not in books:
                    continue
                if track.about.is_sampled or track.matches(books[key]):
                    track.confirmed_at = max(track.confirmed_at, at)
                else:
                    stale.add(track)
        deadline = asyncio.get_running_loop().time() + _IN_FLIGHT_SECONDS
        while asyncio.get_running_loop().time() < deadline:
            if not any(track.is_known and track.known_until < at for track in stale):
                return
            await asyncio.sleep(_LOOK_SECONDS)

    def _rest_books(self, keys: Sequence[str]) -> dict[str, OrderBook]:
        """Blocks. A market that the venue does not know is left out."""
        contracts, books = [self.contracts[key] for key in keys], {}
        requests = [kalshi_client.books(contracts)] if self.venue == KALSHI else []
        for request in requests or map(polymarket_client.book, contracts):
            try:
                facts = fetch(self.deck.context, self.venue, request, attempts=1).venue
            except Refusal as refusal:
                if refusal.code != "not_found" or self.venue == KALSHI:
                    raise
                continue
            for record in facts.records if facts else ():
                if isinstance(record, BookSnapshot):
                    books[record.market_id.partition(":")[2]] = record.book
        return books


class PollingConnection(Connection):
    CAPACITY = _BOOKS_A_REQUEST

    async def run(self) -> None:
        deck, failure = self.deck, ""
        while self.tracks:
            period = deck.context.settings.tape_poll_seconds
            try:
                books, failure = await asyncio.to_thread(self._rest_books, [*self.tracks]), ""
            except Refusal as refusal:
                if failure != refusal.message:
                    deck.tell(refusal.message)
                books, failure = {}, refusal.message
            late = deck.now() - _LATEST_POLL - period * SECOND
            for key, track in self.tracks.items():
                if key not in books or track.confirmed_at < late:
                    deck.taper.gap([track], "disconnected")
                if key in books:
                    deck.taper.snapshot(track, books[key])
            deck.deliver()
            await asyncio.sleep(period)


class StreamConnection(Connection):
    def __init__(self, deck: RecorderState, venue: Venue) -> None:
        super().__init__(deck, venue)
        self._sequencing = polymarket.Sequencing()
        self._alive_at: Instant = 0
        self._awake_at: Instant = 0
        self._subscribed_at: dict[str, Instant] = {}
        self._tries = Counter[str]()

    async def run(self) -> None:
        waits = pauses(_FIRST_PAUSE_SECONDS)
        while self.tracks:
            began = self.deck.now()
            try:
                await self._connect()
            except (Refusal, OutOfStep) as fault:
                if self.deck.now() - began > _STEADY_AFTER:
                    waits = pauses(_PAUSE_AFTER_STEADY_SECONDS)
                why, pause = str(fault).rstrip("."), next(waits)
                self.deck.tell(f"{self.name}: {why}. Connecting again in {pause:.1f} s.")
                await asyncio.sleep(pause)

    async def _connect(self) -> None:
        deck = self.deck
        url = getattr(deck.context.settings, f"{self.venue}_ws_url")
        headers = deck.key.headers("GET", url) if deck.key and self.venue == KALSHI else {}
        socket = await open_socket("its stream", url, headers)
        reader: StreamReader = (
            kalshi.KalshiStreamReader(deck.taper)
            if self.venue == KALSHI
            else polymarket.PolymarketStreamReader(deck.taper, sequencing=self._sequencing)
        )
        reader.tracks, self._subscribed_at = self.tracks, {}
        self._alive_at = self._awake_at = deck.now()
        jobs = self._receive(socket, reader), self._tend(socket, reader), self._check()
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            min(done, key=tasks.index).result()
        except ConnectionClosed:
            deck.now()
            raise reader.lose("disconnected", "the connection closed") from None
        except OutOfStep as fault:
            deck.taper.gap(self.tracks.values(), "disconnected")
            raise fault from None
        finally:
            for task in tasks:
                task.cancel()
            deck.deliver()
            try:
                await asyncio.gather(*tasks, return_exceptions=True)
                await socket.close()
            finally:
                socket.transport.abort()

    def _wake(self, reader: StreamReader) -> Instant:
        """Frames that waited while this process stood still would be taped at the wrong time."""
        before, self._awake_at = self._awake_at, self.deck.now()
        if self._awake_at - before > _STALLED_AFTER:
            raise reader.lose("interrupted", "the recorder was held up, as by sleep or overload")
        return self._awake_at

    async def _receive(self, socket: ClientConnection, reader: StreamReader) -> None:
        deck = self.deck
        while True:
            frame = await socket.recv(decode=False)
            self._alive_at = self._wake(reader)
            reader.read(frame)
            deck.deliver()

    async def _tend(self, socket: ClientConnection, reader: StreamReader) -> None:
        """Subscribes to what is added, and pings."""
        pinged_at = self.deck.now()
        while self.tracks:
            now, is_first = self._wake(reader), not self._subscribed_at
            if new := [
                self.contracts[key] for key in self.tracks if key not in self._subscribed_at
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
            self.deck.wants_listings |= reader.wants_listing
            reader.wants_listing = False
            await asyncio.sleep(_TEND_SECONDS)

    async def _ping(self, socket: ClientConnection) -> None:
        def note(answer: "asyncio.Future[float]") -> None:
            if not answer.cancelled() and not answer.exception():
                self._alive_at = self.deck.now()

        if self.venue == KALSHI:
            asyncio.ensure_future(await socket.ping()).add_done_callback(note)
        else:
            await socket.send(polymarket.PING)

    async def _check(self) -> None:
        """A socket can answer pings and send no data, so a quiet book is compared with REST.

        They take turns, or those that REST never confirms would fill every batch.
        """
        last_asked: dict[str, Instant] = {}
        while True:
            period = self.deck.context.settings.tape_check_seconds
            await asyncio.sleep(period / 2)
            asked_at = self.deck.now()
            quiet = sorted(
                (max(track.confirmed_at, self._subscribed_at.get(key, asked_at)), key)
                for key, track in self.tracks.items()
                if track.gap not in ("paused", "closed")
            )
            due = [key for at, key in quiet if asked_at - at >= period * SECOND]
            keys = sorted(due, key=lambda key: last_asked.get(key, 0))[:_BOOKS_A_REQUEST]
            last_asked |= dict.fromkeys(keys, asked_at)
            try:
                books = await asyncio.to_thread(self._rest_books, keys) if keys else {}
            except Refusal as refusal:
                self.deck.tell(f"Quiet books were not checked: {refusal.message}")
                continue
            await asyncio.sleep(min(_IN_FLIGHT_SECONDS, period))
            self._compare(books, asked_at)

    def _compare(self, books: dict[str, OrderBook], asked_at: Instant) -> None:
        stale = []
        for key, book in books.items():
            track = self.tracks.get(key)
            if track is None or track.confirmed_at >= asked_at:
                continue
            if track.is_known and track.matches(book):
                track.confirmed_at = asked_at
            elif track.is_known or (any(book) and self._tries[key] < _TRIES_FOR_A_SNAPSHOT):
                self._tries[key] += not track.is_known
                stale.append(track)
        if stale:
            self.deck.now()
            for track in stale:
                self.deck.taper.gap([track], "frozen", track.confirmed_at)
            self.deck.taper.gap(self.tracks.values(), "frozen")
            raise OutOfStep("the stream does not have the book that REST has", "frozen")
