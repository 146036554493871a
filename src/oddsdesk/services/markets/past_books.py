"""Rebuilds a market's book at a past moment from the nearest snapshot before it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from oddsdesk.model.quotes import Evidence
from oddsdesk.model.records import CaptureRecord
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import FAULTS, GapReason, Part, Run, TapeMarket, venue_of
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.replay.coverage import CoveredSpan, pieces_of
from oddsdesk.services.context import Context
from oddsdesk.services.markets.live_books import catch_up, live_book

if TYPE_CHECKING:
    from oddsdesk.replay.rows import ReplayedBook


class PastBook(NamedTuple):
    state: "ReplayedBook"
    about: TapeMarket
    evidence: list[Evidence]
    at: Instant


class UnknownBook(NamedTuple):
    """The tape has no book at the requested moment, though it has the market earlier."""

    last: CoveredSpan
    before: Instant | None
    after: Instant | None
    """The nearest moments at which the tape has the book."""
    following: CoveredSpan | None

    @property
    def is_gap(self) -> bool:
        """Whether `list_recordings` counts this as a gap. Otherwise the tape has merely ended."""
        return self.following is not None or self.reason in FAULTS

    @property
    def reason(self) -> GapReason:
        return self.last.run.ended_by or "interrupted"

    def refusal(self, fetched_at: Instant | None = None) -> Refusal:
        """Return the error for the gap. `fetched_at` is when a stored book was fetched in it."""
        until = f"to {rfc3339(self.following.start)}" if self.following else "on"
        moments = filter(None, (self.before, fetched_at, self.after))
        return Refusal(
            "not_found",
            f"The tape has a gap from {rfc3339(self.last.end)} {until} ({self.reason}), so the "
            "book then is unknown. Ask for a moment outside it; list_recordings shows the spans.",
            alternatives=[{"as_of": rfc3339(at)} for at in moments],
            meta={"gap_reason": self.reason},
        )


def book_at(context: Context, market_id: str, at: Instant) -> PastBook | UnknownBook | None:
    catch_up(context, at)
    with context.store.read() as db:
        pieces, about = pieces_of(db.tapes.runs(market_id)), db.tapes.about(market_id)
    if not (before := [piece for piece in pieces if piece.start <= at]):
        return None
    last, later = before[-1], pieces[len(before) :]
    # A caller's clock may run ahead of a recorder that has the book now.
    if at <= last.end or (not (last.run.ended_by or later) and live_book(context, market_id)):
        known_at = min(at, last.end)
        state, parts = state_at(context, last.run, known_at)
        if state:
            known_at = state.sampled_at or known_at
            cited = [Evidence(part.sha256, venue_of(market_id), known_at) for part in parts]
            return PastBook(state, about[last.run.recording], cited, known_at)
    # The row that ends a run may be in the run's last millisecond.
    ends = ((its, end) for its in reversed(before) for end in (its.end, its.end - 1))
    starts = ((its, its.start) for its in later)
    return UnknownBook(
        last=last,
        before=_first_known(context, ends),
        after=_first_known(context, starts),
        following=next(iter(later), None),
    )


def _first_known(
    context: Context, moments: Iterable[tuple[CoveredSpan, Instant]]
) -> Instant | None:
    known = (at for its, at in moments if at >= its.start and state_at(context, its.run, at)[0])
    return next(known, None)


def state_at(context: Context, run: Run, at: Instant) -> tuple["ReplayedBook | None", list[Part]]:
    import numpy as np

    from oddsdesk.replay.rows import AT, as_array, state_after

    with context.store.read() as db:
        parts = db.tapes.parts_since_whole(run.market_id, run.recording, at)
    files = context.store.tape_files
    read = [files.get(p.recording, p.number, p.sha256, [p.market_id]) for p in parts]
    rows = np.concatenate([as_array([]), *read])
    return state_after(rows[rows[:, AT] <= at], venue_of(run.market_id)), parts


def tape_file(context: Context, sha256: str) -> list[CaptureRecord]:
    """Return the tape file that evidence cites, as `get_provenance` lists it."""
    with context.store.read() as db:
        part = db.tapes.citing(sha256)
        held = part and db.recordings.get(part.recording)
    if not (part and held):
        return []
    content, at = context.store.tape_files.read(held.id, part.number, sha256), part.last_at
    record = CaptureRecord(
        sha256=sha256,
        feed=venue_of(part.market_id),
        origin=f"{held.origin} ({held.id})",
        captured_at=at,
        time_is_guessed=False,
        stored_at=held.imported_at or at,
        size=len(content or b""),
        pruned_at=None if content else at,
    )
    with context.store.read() as db:
        return [db.provenance.shown(record)]
