"""Writes the tape's index, and stores what recorders follow."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec
from sqlalchemy import delete, func, select, update

from oddsdesk.model.bundles import Spoken
from oddsdesk.model.imports import TAPE_KINDS
from oddsdesk.model.tape import (
    LiveBook,
    Recording,
    Run,
    Sealed,
    TapeFollow,
    TapeMarket,
    venue_of,
)
from oddsdesk.model.time import Instant
from oddsdesk.store.core.import_tables import REMOVED_RECORDINGS, file_imports
from oddsdesk.store.core.rows import Queries, as_json
from oddsdesk.store.tape.files import TapeFileKey
from oddsdesk.store.tape.tables import (
    live_books,
    recordings,
    tape_follows,
    tape_markets,
    tape_parts,
    tape_runs,
    tape_speech,
)
from oddsdesk.store.tape.tapes import RUNS


class Recordings(Queries):
    def add(self, recording: Recording) -> None:
        self._insert(recordings, [recording._asdict()])

    def get(self, key: str) -> Recording | None:
        row = self.connection.execute(select(recordings).where(recordings.c.id == key)).first()
        return Recording(*row) if row else None

    def unended(self) -> list[Recording]:
        found = select(recordings).where(recordings.c.alive_at.is_not(None))
        return [Recording(*row) for row in self.connection.execute(found)]

    def change(self, key: str, **columns: object) -> None:
        self.connection.execute(update(recordings).where(recordings.c.id == key).values(columns))

    def end(self, key: str) -> None:
        self.change(key, alive_at=None)
        self.connection.execute(delete(live_books).where(live_books.c.recording == key))

    def remove(self, key: str) -> None:
        self.clear_index(key)
        its_import = file_imports.c.key == key, file_imports.c.kind.in_(TAPE_KINDS)
        self.connection.execute(update(file_imports).where(*its_import).values(state="purged"))
        for table in (tape_markets, tape_speech):
            self.connection.execute(delete(table).where(table.c.recording == key))
        self.connection.execute(delete(recordings).where(recordings.c.id == key))

    def clear_index(self, key: str) -> None:
        """Forget a recording's files and runs, and keep what describes it."""
        for table in (live_books, tape_parts, tape_runs):
            self.connection.execute(delete(table).where(table.c.recording == key))

    def files(self, key: str | None = None) -> list[TapeFileKey]:
        held = tape_parts.c
        found = select(held.recording, held.number, held.sha256).distinct()
        found = found.where(held.recording == key) if key else found
        return [TapeFileKey(*row) for row in self.connection.execute(found)]

    def last_hash(self, key: str) -> str | None:
        """Return the hash of the recording's latest file."""
        its = select(tape_parts.c.sha256).where(tape_parts.c.recording == key)
        return self._text(its.order_by(tape_parts.c.number.desc()).limit(1))

    def described(self, key: str) -> dict[str, TapeMarket]:
        bodies = self.connection.scalars(select(tape_markets.c.body).filter_by(recording=key))
        markets = (msgspec.json.decode(body, type=TapeMarket) for body in bodies)
        return {market.market_id: market for market in markets}

    def ended_before(self, moment: Instant, alive_since: Instant) -> list[str]:
        """Return the recordings that ended before `moment`, or whose recorder has gone silent."""
        held = recordings.c
        is_in_use = held.id.not_in(REMOVED_RECORDINGS)
        old = func.coalesce(held.alive_at, 0) < min(moment, alive_since), held.sealed_until < moment
        return list(self.connection.scalars(select(held.id).where(*old, is_in_use)))

    def open_runs(self, key: str) -> list[Run]:
        found = RUNS.where(tape_runs.c.recording == key, tape_runs.c.end_at.is_(None))
        return [Run(*row) for row in self.connection.execute(found)]

    def describe(self, key: str, markets: Iterable[TapeMarket]) -> None:
        rows = [
            {"market_id": each.market_id, "recording": key, "venue": venue_of(each.market_id)}
            | {"event_id": each.event_id, "body": as_json(each)}
            for each in markets
        ]
        self._insert_new(tape_markets, rows)

    def add_speech(self, key: str, spoken: Sequence[Spoken]) -> None:
        self._insert(tape_speech, [{"recording": key, "body": as_json(spoken)}] if spoken else [])

    def index(self, sealed: Sealed) -> None:
        self._insert(tape_parts, [part._asdict() for part in sealed.parts])
        # Of two runs that begin in one millisecond, the later is the one that lasted.
        latest = {(run.market_id, run.start): run for run in sealed.runs}
        rows = [
            {"market_id": run.market_id, "recording": run.recording, "start_at": run.start}
            | {
                "end_at": max(run.end, run.start) if run.ended_by else None,
                "ended_by": run.ended_by,
            }
            for run in latest.values()
        ]
        self._upsert(tape_runs, rows)
        for run in sealed.runs:
            if run.end < run.start:
                self._take_back(run)

    def _take_back(self, run: Run) -> None:
        """Apply a backdated gap: cut short the run where it begins, and delete the runs in it."""
        held = tape_runs.c
        its = held.recording == run.recording, held.market_id == run.market_id
        holding = update(tape_runs).where(*its, held.start_at <= run.end, held.end_at >= run.end)
        if self.connection.execute(holding.values(end_at=run.end, ended_by=run.ended_by)).rowcount:
            later = held.start_at > run.end, held.end_at <= run.start
            self.connection.execute(delete(tape_runs).where(*its, *later))

    def publish(self, key: str, books: Mapping[str, tuple[Instant, LiveBook | None]]) -> None:
        rows = [
            {"market_id": market_id, "recording": key, "moved_at": moved_at}
            | {"body": book and as_json(book)}
            for market_id, (moved_at, book) in books.items()
        ]
        self._upsert(live_books, rows)


class TapeFollows(Queries):
    def recorders(self) -> list[str]:
        return sorted(self.connection.scalars(select(tape_follows.c.recorder).distinct()))

    def of(self, recorder: str) -> list[TapeFollow]:
        held = tape_follows.c
        found = select(held.kind, held.value).where(held.recorder == recorder)
        return sorted(TapeFollow(*row) for row in self.connection.execute(found))

    def add(self, recorder: str, follow: TapeFollow) -> None:
        self._insert_new(tape_follows, [{"recorder": recorder, **follow._asdict()}])

    def remove(self, recorder: str, follow: TapeFollow) -> None:
        self.connection.execute(
            delete(tape_follows).filter_by(recorder=recorder, **follow._asdict())
        )
