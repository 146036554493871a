"""Imports a saved WebSocket stream as a recording."""

import hashlib
from collections import Counter
from typing import BinaryIO

from oddsdesk.model import tape
from oddsdesk.model.responses import BadRow, Changed, Unreadable
from oddsdesk.model.tape import TapeMarket
from oddsdesk.model.time import Instant
from oddsdesk.replay.sampled import SampleWriter
from oddsdesk.replay.tape_writer import BookState, TapeWriter
from oddsdesk.services.answers import Progress
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.tape_target import Taped, TapeTarget
from oddsdesk.venues.registry import references_in
from oddsdesk.venues.saved_streams import Playback, Survey


def recording_id(sha256: str) -> str:
    return f"rec_{hashlib.sha256(sha256.encode()).hexdigest()[:16]}"


def import_stream(
    context: Context,
    file: BinaryIO,
    found: Survey,
    target: TapeTarget,
    *,
    captured_at: Instant | None,
    progress: Progress | None,
) -> Taped:
    from oddsdesk.replay.rows import as_array
    from oddsdesk.store.tape.sealing import ROWS_A_FILE, Checkpoints

    key, taped, size = recording_id(found.sha256), Taped(found.venue), file.seek(0, 2)
    if target.is_held(key):
        return taped
    tape_writer, checkpoints = TapeWriter() if found.has_changes else SampleWriter(), Checkpoints()

    def adopt(market_id: str, asset: str | None) -> BookState:
        return tape_writer.book_state(_described(context, market_id, asset, found))

    playback = Playback(found, tape_writer, adopt, context.clock(), captured_at)
    with target.importing(key) as tape_import:

        def seal() -> None:
            rows = tape_writer.take_rows()
            tape_import.add(
                as_array(rows), [book_state.about for book_state in tape_writer.book_states]
            )
            checkpoints.after_file(tape_writer, Counter(row[1] for row in rows))
            if progress:
                progress(file.tell(), size)

        for bad in playback.play(file):
            if bad:
                target.totals.refuse([bad])
            if len(tape_writer.rows) >= ROWS_A_FILE:
                seal()
        if not tape_writer.book_states:
            raise _no_book(target.totals.bad_rows)
        last = tape_writer.now
        tape_writer.advance(last + 1)
        tape_writer.gap(tape_writer.book_states, "stopped", last)
        seal()
        taped.markets = [book_state.about for book_state in tape_writer.book_states]
        target.finish(tape_import, taped)
    parts = [part for each in tape_import.sealed for part in each.parts]
    ended_by = [run.ended_by for each in tape_import.sealed for run in each.runs]
    taped.notes = _notes(found)
    taped.counts = +Counter(
        frames=playback.frame_count,
        books=len(tape_writer.book_states),
        trades=sum(part.trade_count for part in parts),
        gaps=sum(reason in tape.FAULTS for reason in ended_by),
    )
    return taped


def _described(context: Context, market_id: str, asset: str | None, found: Survey) -> TapeMarket:
    with context.store.read() as db:
        listed = next(filter(None, map(db.contracts.named, references_in(market_id))), None)
    if listed and asset in listed.contract.assets:
        asset = listed.contract.assets[0]
    return TapeMarket(
        market_id,
        asset,
        is_sampled=not found.has_changes,
        has_venue_times=not found.has_receipt_times,
    )


def _no_book(bad_rows: list[BadRow]) -> Unreadable:
    if bad_rows:
        return Changed(
            f"no book in the stream can be read. Line {bad_rows[0].line}: {bad_rows[0].why}"
        )
    return Unreadable("is a stream with no snapshot in it, so no book can be rebuilt")


def _notes(found: Survey) -> list[str]:
    notes = []
    if not found.has_changes:
        notes.append("It has only whole books, so each is a sample that ages until the next.")
    if not found.has_receipt_times:
        notes.append("It has no times of receipt, so the venue's own stamps stand for them.")
    if found.yes_prices is None and found.stream.UNSTATED_QUOTING:
        notes.append(found.stream.UNSTATED_QUOTING)
    return notes
