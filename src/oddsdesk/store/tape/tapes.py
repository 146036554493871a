"""Reading the tape's index, as far as the caller's sight goes."""

from collections.abc import Collection

import msgspec
from sqlalchemy import ColumnElement, Select, Table, exists, func, select

from oddsdesk.model.bundles import Spoken
from oddsdesk.model.tape import LiveBook, Part, Run, TapeMarket, venue_of
from oddsdesk.model.time import Instant
from oddsdesk.store.core.given import given, is_given
from oddsdesk.store.core.grants import GrantedQueries, of_granted_venues
from oddsdesk.store.core.import_tables import REMOVED_RECORDINGS
from oddsdesk.store.core.rows import in_chunks
from oddsdesk.store.tape.tables import (
    live_books,
    recordings,
    tape_markets,
    tape_parts,
    tape_runs,
    tape_speech,
)

_parts = tape_parts.c
_PARTS = select(*(_parts[name] for name in Part._fields))
_TAPED = select(tape_runs.c.market_id).where(is_given(tape_runs.c.market_id)).distinct()

RUNS = select(
    tape_runs.c.recording,
    tape_runs.c.market_id,
    tape_runs.c.start_at,
    func.coalesce(tape_runs.c.end_at, recordings.c.sealed_until),
    tape_runs.c.ended_by,
).join(recordings)


def _counts(table: Table) -> ColumnElement[bool]:
    """Whether a recording is read. That of a removed import is kept, but is not."""
    return table.c.recording.not_in(REMOVED_RECORDINGS)


class Tapes(GrantedQueries):
    def market_ids(
        self,
        event_id: str | None = None,
        recording: str | None = None,
        listed: Collection[str] = (),
    ) -> list[str]:
        """Return the recorded markets. `listed` is what the catalogue holds for the event."""
        held = tape_markets.c
        has_a_book = exists().where(tape_runs.c.market_id == held.market_id, _counts(tape_runs))
        seen = of_granted_venues(held.venue, self.grants)
        found = select(held.market_id).where(has_a_book, _counts(tape_markets), *seen).distinct()
        if event_id:
            found = found.where((held.event_id == event_id) | held.market_id.in_(listed))
        if recording:
            found = found.where(held.recording == recording)
        return sorted(self.connection.scalars(found))

    def about(self, market_id: str) -> dict[str, TapeMarket]:
        """Return what each recording says of the market."""
        held = tape_markets.c
        found = select(held.recording, held.body)
        found = found.where(held.market_id == market_id, _counts(tape_markets))
        rows = self.connection.execute(found) if self._sees(market_id) else ()
        return {key: msgspec.json.decode(body, type=TapeMarket) for key, body in sorted(rows)}

    def runs(self, market_id: str) -> list[Run]:
        found = RUNS.where(tape_runs.c.market_id == market_id, _counts(tape_runs))
        rows = self.connection.execute(found) if self._sees(market_id) else ()
        return [Run(*row) for row in rows]

    def parts(self, market_id: str, recording: str, start: Instant, end: Instant) -> list[Part]:
        its = _PARTS.where(_parts.first_at <= end, _parts.last_at >= start)
        return self._parts(its.order_by(_parts.first_at, _parts.number), market_id, recording)

    def parts_since_whole(self, market_id: str, recording: str, at: Instant) -> list[Part]:
        """Return the files from which the book at that moment can be rebuilt."""
        by_then = _PARTS.where(_parts.first_at <= at)
        latest = by_then.where(_parts.whole_at <= at).order_by(
            _parts.first_at.desc(), _parts.number.desc()
        )
        if not (whole := self._parts(latest.limit(1), market_id, recording)):
            return []
        since = by_then.where(_parts.first_at >= whole[0].first_at, _parts.number > whole[0].number)
        return whole + self._parts(since.order_by(_parts.number), market_id, recording)

    def last_part(self, market_id: str) -> Part | None:
        found = self._parts(_PARTS.order_by(_parts.first_at.desc()).limit(1), market_id)
        return found[0] if found else None

    def taped(self, market_ids: Collection[str]) -> set[str]:
        """Return those of the markets that have a tape."""
        seen = [market_id for market_id in market_ids if self._sees(market_id)]
        return set(self.connection.scalars(_TAPED, given(seen)))

    def settling_part(self, market_id: str) -> Part | None:
        found = _PARTS.where(_parts.payout.is_not(None)).order_by(_parts.settled_at).limit(1)
        return next(iter(self._parts(found, market_id)), None)

    def citing(self, sha256: str) -> Part | None:
        found = self.connection.execute(_PARTS.where(_parts.sha256 == sha256))
        return next((part for part in map(Part._make, found) if self._sees(part.market_id)), None)

    def spoken(self, market_ids: Collection[str]) -> list[Spoken]:
        held = tape_markets.c
        theirs = select(held.recording).where(held.market_id.in_([*filter(self._sees, market_ids)]))
        found = select(tape_speech.c.body)
        found = found.where(tape_speech.c.recording.in_(theirs), _counts(tape_speech))
        bodies = self.connection.scalars(found.order_by(tape_speech.c.recording))
        return [each for body in bodies for each in msgspec.json.decode(body, type=list[Spoken])]

    def totals(self, market_id: str) -> tuple[int, int, int]:
        """Count a market's files, rows and trades."""
        if not self._sees(market_id):
            return 0, 0, 0
        sums = select(func.count(), func.sum(_parts.row_count), func.sum(_parts.trade_count))
        files, rows, trades = self.connection.execute(
            sums.where(_parts.market_id == market_id, _counts(tape_parts))
        ).one()
        return files, int(rows or 0), int(trades or 0)

    def live_book(self, market_id: str, alive_since: Instant) -> LiveBook | None:
        held = live_books.c
        found = select(held.body, recordings.c.heard_until).join(recordings)
        its = (held.market_id == market_id, held.body.is_not(None))
        newest = found.where(*its, recordings.c.alive_at >= alive_since).order_by(
            held.moved_at.desc()
        )
        row = self.connection.execute(newest).first() if self._sees(market_id) else None
        if row is None:
            return None
        book = msgspec.json.decode(row[0], type=LiveBook)
        book.at = max(book.at, row[1])  # A recorder writes every change, so silence is none.
        return book

    def moved_at(self, market_ids: Collection[str]) -> dict[str, Instant]:
        held, moved = live_books.c, dict[str, Instant]()
        for chunk in in_chunks(filter(self._sees, market_ids)):
            found = select(held.market_id, func.max(held.moved_at)).where(held.market_id.in_(chunk))
            moved.update(self.connection.execute(found.group_by(held.market_id)).all())
        return moved

    def moved_since(self, moment: Instant) -> dict[str, Instant]:
        held = live_books.c
        found = select(held.market_id, func.max(held.moved_at)).where(held.moved_at >= moment)
        rows = self.connection.execute(found.group_by(held.market_id))
        return {market_id: at for market_id, at in rows if self._sees(market_id)}

    def _sees(self, market_id: str) -> bool:
        return self.grants.has_venue(venue_of(market_id))

    def _parts(
        self, found: "Select[*tuple[object, ...]]", market_id: str, recording: str | None = None
    ) -> list[Part]:
        if not self._sees(market_id):
            return []
        its = _parts.recording == recording if recording else _counts(tape_parts)
        found = found.where(_parts.market_id == market_id, its)
        return [Part._make(row) for row in self.connection.execute(found)]
