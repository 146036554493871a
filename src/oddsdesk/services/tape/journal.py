"""The journal: what a recorder has received and not yet sealed, on its own machine's disk.

A recorder holds a lock on its journal's folder, so a folder that can be locked is one whose
recorder died. Whoever finds one seals it, and marks the rest as a gap.
"""

import os
import shutil
import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from filelock import FileLock, Timeout

from oddsdesk.model import tape
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import Reason, TapeMarket
from oddsdesk.model.time import Instant
from oddsdesk.replay.rows import Rows, as_array
from oddsdesk.services.tape.sealing import Sealer, remove_unindexed

if TYPE_CHECKING:
    from oddsdesk.store.home import Store

_HEAD = struct.Struct("<II")
_ROW = np.dtype("<i8")


class _Block(msgspec.Struct):
    until: Instant
    rows: bytes
    markets: list[TapeMarket]
    """Those that the file has not named yet."""


class Journal:
    """One file for each tape file to come, so that sealing twice is seen and passed over."""

    def __init__(self, store: "Store", folder: Path) -> None:
        self.store, self.folder, self.recording = store, folder, folder.name
        self.lock = FileLock(folder.with_suffix(".lock"), thread_local=False)
        self._named = 0
        self._number = 0

    def append(self, rows: Rows, markets: Sequence[TapeMarket], until: Instant) -> None:
        block = _Block(until, rows.astype(_ROW).tobytes(), list(markets[self._named :]))
        body = msgspec.msgpack.encode(block)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (self.folder / f"{self._number}.journal").open("ab") as file:
                file.write(_HEAD.pack(len(body), zlib.crc32(body)) + body)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise Refusal(
                "internal",
                f"Recording has stopped, because its journal cannot be written: {error.strerror}. "
                "What was recorded is safe. Free some space and start it again.",
            ) from None
        self._named = len(markets)

    def seal(self, ending: Reason | None = None) -> None:
        """From what is on disk, so that a recovery takes the same path as every other seal."""
        with self.store.read() as db:
            held, open_runs = (
                db.recordings.get(self.recording),
                db.recordings.open_runs(self.recording),
            )
        if held is None or held.alive_at is None:
            return
        path = self.folder / f"{held.file_count}.journal"
        blocks = list(_blocks(path))
        markets = [market for block in blocks for market in block.markets]
        until = max([held.sealed_until, *(block.until for block in blocks)])
        rows = np.frombuffer(b"".join(block.rows for block in blocks), _ROW).reshape(-1, 5)
        sealer = Sealer(self.store, self.recording, held.file_count, open_runs)
        sealed = [sealer.seal(rows, markets)]
        if ending:
            ends = [TapeMarket(market_id) for market_id in sealer.indexer.open_runs]
            gap = tape.GAP, tape.REASONS.index(ending), until
            sealed.append(
                sealer.seal(as_array([(until + 1, n, *gap) for n in range(len(ends))]), ends)
            )
        with self.store.write() as db:
            recorded = {part.market_id for part in sealed[0].parts}
            db.recordings.describe(self.recording, [m for m in markets if m.market_id in recorded])
            for each in sealed:
                db.recordings.index(each)
            db.recordings.change(
                self.recording, file_count=sealer.file_count, sealed_until=until, seal_wanted=False
            )
            if ending:
                db.recordings.end(self.recording)
                db.leases.release(held.origin, self.recording)
        path.unlink(missing_ok=True)
        self._number, self._named = sealer.file_count, 0

    def end(self, reason: Reason) -> None:
        self.seal(reason)
        shutil.rmtree(self.folder, ignore_errors=True)
        Path(self.lock.lock_file).unlink(missing_ok=True)


def recover(store: "Store", folder: Path) -> None:
    journal = Journal(store, folder)
    try:
        with journal.lock.acquire(blocking=False):
            journal.end("interrupted")
            remove_unindexed(store, journal.recording)
    except Timeout:
        return


def _blocks(path: Path) -> Iterator[_Block]:
    """Up to the first that is cut off or damaged."""
    content, at = path.read_bytes() if path.exists() else b"", 0
    while at + _HEAD.size < len(content):
        size, checksum = _HEAD.unpack_from(content, at)
        body, at = content[at + _HEAD.size : at + _HEAD.size + size], at + _HEAD.size + size
        if not body or zlib.crc32(body) != checksum:
            return
        yield msgspec.msgpack.decode(body, type=_Block)
