"""Turns rows into tape files, for the recorder and for imports alike."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from oddsdesk.model.bundles import Spoken
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import Recording, Run, Sealed, TapeHeader, TapeMarket
from oddsdesk.model.time import MINUTE, Instant, system_clock
from oddsdesk.replay.rows import MARKET, Indexer, TapeRows
from oddsdesk.replay.tape_writer import TapeWriter
from oddsdesk.store.tape.files import TapeFileKey, encode
from oddsdesk.store.tape.storage import TapeStorage, TapeTransaction

ROWS_A_FILE = 50_000
"""The rows in one tape file. Rebuilding a past book reads about one file."""

_ROWS_BETWEEN_CHECKPOINTS = 2000
_FILES_BETWEEN_CHECKPOINTS = 5
_IMPORT_QUIET_FOR = 10 * MINUTE


class Sealer:
    def __init__(
        self,
        store: TapeStorage,
        recording: str,
        file_count: int = 0,
        open_runs: Iterable[Run] = (),
        last_hash: str | None = None,
    ) -> None:
        self.store, self.recording, self.file_count = store, recording, file_count
        self.indexer = Indexer(recording, {run.market_id: run for run in open_runs})
        self.written: list[TapeFileKey] = []
        self._last_hash = last_hash

    def seal(self, rows: TapeRows, markets: Sequence[TapeMarket]) -> Sealed:
        """Write rows as a tape file, which counts only once the result is added to the index."""
        if not len(rows):
            return Sealed([], [])
        ids = [market.market_id for market in markets]
        header = TapeHeader(self._last_hash, [markets[n] for n in np.unique(rows[:, MARKET])])
        file = self.store.tape_files.put(self.recording, self.file_count, encode(rows, ids, header))
        self.written.append(file)
        self.file_count, self._last_hash = file.number + 1, file.sha256
        return self.indexer.index(rows, ids, file.number, file.sha256)


class Checkpoints:
    """Repeats a book now and then at the start of a file, so that no rebuild reads far back."""

    def __init__(self) -> None:
        self._rows, self._files = Counter[int](), Counter[int]()

    def after_file(self, tape_writer: TapeWriter, rows_by_market: Counter[int]) -> None:
        self._rows.update(rows_by_market)
        self._files.update(rows_by_market.keys())
        for index in rows_by_market:
            has_many_rows = self._rows[index] >= _ROWS_BETWEEN_CHECKPOINTS
            if has_many_rows or self._files[index] >= _FILES_BETWEEN_CHECKPOINTS:
                tape_writer.checkpoint(tape_writer.book_states[index])
                self._rows[index] = self._files[index] = 0


class Import:
    """Writes an imported tape's files as they fill, and indexes them all in one transaction."""

    def __init__(self, store: TapeStorage, recording: str) -> None:
        self.sealer, self.sealed = Sealer(store, recording), list[Sealed]()

    def add(self, rows: TapeRows, markets: Sequence[TapeMarket]) -> None:
        key, now = self.sealer.recording, system_clock()
        with self.sealer.store.write() as db:  # The lease tells `prune` that the files are wanted.
            db.leases.take(key, key, now, now + _IMPORT_QUIET_FOR)
        self.sealed.append(self.sealer.seal(rows, markets))

    def finish(
        self,
        db: TapeTransaction,
        origin: str,
        markets: Sequence[TapeMarket],
        now: Instant,
        spoken: Sequence[Spoken] = (),
    ) -> None:
        """Index the imported recording, replacing an earlier import of it."""
        key, sealer = self.sealer.recording, self.sealer
        until = max((part.last_at for each in self.sealed for part in each.parts), default=0)
        db.recordings.remove(key)
        db.recordings.add(Recording(key, origin, sealer.file_count, until, imported_at=now))
        db.recordings.describe(key, markets)
        db.recordings.add_speech(key, spoken)
        for each in self.sealed:
            db.recordings.index(each)


@contextmanager
def importing(store: TapeStorage, recording: str) -> Iterator[Import]:
    """Yield an import, then remove its files if it was refused, or else those it replaced.

    A file that was there before and that the database did not know is left alone.
    """
    found_before = store.tape_files.stored(recording)
    with store.read() as db:
        indexed_before = set(db.recordings.files(recording))
    taking = Import(store, recording)
    try:
        yield taking
    finally:
        with suppress(Refusal), store.write() as db:
            ours = indexed_before | (set(taking.sealer.written) - found_before)
            store.tape_files.remove(ours - set(db.recordings.files(recording)))
            db.leases.release(recording, recording)
