"""A market's book at a past moment, rebuilt from the nearest snapshot before it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from oddsdesk.model.quotes import Evidence
from oddsdesk.model.records import CaptureRecord
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import Part, Run, TapeMarket, venue_of
from oddsdesk.model.time import MINUTE, Instant, rfc3339
from oddsdesk.replay.coverage import Piece, pieces_of
from oddsdesk.services.context import Context
from oddsdesk.services.tape.current import catch_up

if TYPE_CHECKING:
    from oddsdesk.replay.rows import State

_LAST_BOOK_SERVES = MINUTE
"""Just after a tape's end, its last book is served with its age, like any stored one."""


class PastBook(NamedTuple):
    state: "State"
    about: TapeMarket
    evidence: list[Evidence]
    at: Instant


class Unknown(NamedTuple):
    """The market had been recorded before that moment, but was not then."""

    at: Instant
    """When its book was last known."""
    refusal: Refusal


def book_at(context: Context, market_id: str, at: Instant) -> PastBook | Unknown | None:
    catch_up(context, at)
    with context.store.read() as db:
        pieces, about = pieces_of(db.tapes.runs(market_id)), db.tapes.about(market_id)
    if not (before := [piece for piece in pieces if piece.start <= at]):
        return None
    last, later = before[-1], pieces[len(before) :]
    has_just_ended = last.run.ended_by in ("stopped", None) and at - last.end <= _LAST_BOOK_SERVES
    if at <= last.end or (has_just_ended and not later):
        known_at = min(at, last.end)
        state, parts = state_at(context, last.run, known_at)
        if state:
            cited = [Evidence(part.sha256, venue_of(market_id), known_at) for part in parts]
            return PastBook(state, about[last.run.recording], cited, known_at)
    return Unknown(last.end, _in_a_gap(last, later))


def state_at(context: Context, run: Run, at: Instant) -> tuple["State | None", list[Part]]:
    import numpy as np

    from oddsdesk.replay.rows import AT, as_array, state_after

    with context.store.read() as db:
        parts = db.tapes.parts_since_whole(run.market_id, run.recording, at)
    files = context.store.tape_files
    read = [files.get(p.recording, p.number, p.sha256, [p.market_id]) for p in parts]
    rows = np.concatenate([as_array([]), *read])
    return state_after(rows[rows[:, AT] <= at], venue_of(run.market_id)), parts


def _in_a_gap(last: Piece, later: Sequence[Piece]) -> Refusal:
    reason = last.run.ended_by or "interrupted"
    until = f"to {rfc3339(later[0].start)}" if later else "on"
    ends = [max(last.end - 1, last.start), *(piece.start for piece in later[:1])]
    return Refusal(
        "not_found",
        f"The tape has a gap from {rfc3339(last.end)} {until} ({reason}), so the book then is "
        "unknown. Ask for a moment outside it; list_recordings shows the spans.",
        alternatives=[{"as_of": rfc3339(at)} for at in ends],
        meta={"gap_reason": reason},
    )


def tape_file(context: Context, sha256: str) -> list[CaptureRecord]:
    """What evidence cites, as `get_provenance` lists it. A recorder stores what it receives."""
    with context.store.read() as db:
        part = db.tapes.citing(sha256)
        held = part and db.recordings.get(part.recording)
    if not (part and held):
        return []
    content, at = context.store.tape_files.read(held.id, part.number, sha256), part.last_at
    names = sha256, venue_of(part.market_id), f"{held.origin} ({held.id})"
    times = at, False, held.imported_at or at
    return [CaptureRecord(*names, *times, len(content or b""), None if content else at)]
