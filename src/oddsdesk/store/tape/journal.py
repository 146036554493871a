"""Keeps what a recorder has received on local disk until it is sealed into tape files.

A recorder holds a lock on its journal's folder, so a folder that can be locked is one whose
recorder died. Whoever finds one seals it, and marks the rest as a gap.
"""

import os
import struct
import threading
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from filelock import FileLock, Timeout

from oddsdesk.model import tape
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import GapReason, Recording, TapeMarket
from oddsdesk.model.time import Instant
from oddsdesk.replay.rows import MARKET, TapeRows, as_array
from oddsdesk.store.tape.journal_files import is_unknown, journal_file, remove_journal
from oddsdesk.store.tape.sealing import Sealer
from oddsdesk.store.tape.storage import TapeStorage

_HEAD = struct.Struct("<II")
_ROW = np.dtype("<i8")


class _Block(msgspec.Struct):
    until: Instant
    rows: bytes
    markets: list[TapeMarket]
    """The markets that no earlier block of the file has named."""
    known_until: dict[int, Instant] = {}
    """When each market's book was last known to be current, if changed since the last block."""


class JournalEntry(NamedTuple):
    rows: TapeRows
    markets: Sequence[TapeMarket]
    until: Instant
    known_until: Mapping[int, Instant]
    """When each book was last known to be current. Its tape ends there if the recorder dies."""


class Journal:
    """Writes one journal file for each future tape file, so an interrupted seal can be redone."""

    def __init__(self, store: TapeStorage, folder: Path) -> None:
        self.store, self.folder, self.recording = store, folder, folder.name
        self.lock = FileLock(folder.with_suffix(".lock"), thread_local=False)
        self.number, self.has_failed = 0, False
        self._named, self._stated = 0, dict[int, Instant]()
        self._known_until: dict[str, Instant] = {}
        self._appending, self._sealing = threading.Lock(), threading.RLock()

    def append(self, entry: JournalEntry, cut: bool) -> None:
        """Append an entry. `cut` ends the file and begins the next, as a sealed one is deleted."""
        with self._appending:
            self._write(entry, self.number)
            if cut:
                self._named, self._stated = 0, {}
                self._write(entry._replace(rows=as_array([])), self.number + 1)
                self.number += 1

    def _write(self, entry: JournalEntry, number: int) -> None:
        """Write one block. Nothing follows a failed write, so no hole can pass for a lull."""
        rows, markets, until, known_until = entry
        news = dict(known_until.items() - self._stated.items())
        block = _Block(until, rows.astype(_ROW).tobytes(), list(markets[self._named :]), news)
        body = msgspec.msgpack.encode(block)
        if self.has_failed:
            raise Refusal("internal", "Recording has stopped, because its journal failed.")
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with self._path(number).open("ab") as file:
                file.write(_HEAD.pack(len(body), zlib.crc32(body)) + body)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            self.has_failed = True
            raise unwritable(error) from None
        self._named, self._stated = len(markets), dict(known_until)

    def seal(self, served: int | None = None) -> None:
        """Turn finished journal files into tape files, and the open one if `served` is None.

        `served` is the count of readers' requests for a seal that this satisfies.
        """
        with self._sealing:
            while held := self._unended():
                is_cut = held.file_count < self.number
                if not (is_cut or (served is None and self._path(held.file_count).exists())):
                    break
                blocks, is_whole = _blocks(self._path(held.file_count))
                self._seal(held, blocks, None if is_whole else "interrupted")
            if served is not None:
                with self.store.write() as db:
                    db.recordings.change(self.recording, seals_served=served)

    def end(self, reason: GapReason) -> None:
        with self._sealing, self._appending:
            self.seal()
            if held := self._unended():
                self._seal(held, [], reason)
                with self.store.write() as db:
                    db.recordings.end(self.recording)
                    db.leases.release(held.origin, self.recording)
            remove_journal(self.folder)

    def _path(self, number: int) -> Path:
        return journal_file(self.folder, number)

    def _unended(self) -> Recording | None:
        with self.store.read() as db:
            held = db.recordings.get(self.recording)
        return held if held and held.alive_at is not None else None

    def _seal(self, held: Recording, blocks: list[_Block], ending: GapReason | None) -> None:
        """Seal blocks read from disk, so that a recovery takes the same path as any other."""
        with self.store.read() as db:
            open_runs = db.recordings.open_runs(self.recording)
            last_hash = db.recordings.last_hash(self.recording)
            earlier = db.recordings.described(self.recording) if ending else {}
        markets = [market for block in blocks for market in block.markets]
        until = max([held.sealed_until, *(block.until for block in blocks)])
        rows = np.frombuffer(b"".join(block.rows for block in blocks), _ROW).reshape(-1, 5)
        described = [markets[index] for index in np.unique(rows[:, MARKET])]
        for block in blocks:
            self._known_until |= {markets[n].market_id: at for n, at in block.known_until.items()}
        if ending:
            named = {market.market_id for market in markets}
            markets += [earlier[r.market_id] for r in open_runs if r.market_id not in named]
            known = {each.market_id for each in (*open_runs, *described)}
            gap = tape.GAP, tape.REASONS.index(ending)
            ends = [
                (until + 1, index, *gap, self._known_until.get(market.market_id, until))
                for index, market in enumerate(markets)
                if market.market_id in known
            ]
            rows = np.concatenate([rows, as_array(ends)])
        sealer = Sealer(self.store, self.recording, held.file_count, open_runs, last_hash)
        sealed = sealer.seal(rows, markets)
        with self.store.write() as db:
            db.recordings.describe(self.recording, described)
            db.recordings.index(sealed)
            db.recordings.change(self.recording, file_count=held.file_count + 1, sealed_until=until)
        self._path(held.file_count).unlink(missing_ok=True)


def unwritable(error: OSError) -> Refusal:
    return Refusal(
        "internal",
        f"Recording has stopped, because its journal cannot be written: {error.strerror}. What "
        "was recorded is safe. Free some space and start it again.",
    )


def recover(store: TapeStorage, folder: Path) -> None:
    """Seal a dead recorder's journal. One that the database does not know is left as it is."""
    journal = Journal(store, folder)
    with suppress(Timeout), journal.lock.acquire(blocking=False):
        if not is_unknown(store, folder):
            journal.end("interrupted")


def _blocks(path: Path) -> tuple[list[_Block], bool]:
    """Return the blocks before the first damaged one, and whether the file was whole."""
    content, at, blocks = path.read_bytes() if path.exists() else b"", 0, list[_Block]()
    while at + _HEAD.size < len(content):
        size, checksum = _HEAD.unpack_from(content, at)
        body = content[at + _HEAD.size : at + _HEAD.size + size]
        if not body or zlib.crc32(body) != checksum:
            break
        blocks.append(msgspec.msgpack.decode(body, type=_Block))
        at += _HEAD.size + size
    return blocks, 0 < at == len(content)
