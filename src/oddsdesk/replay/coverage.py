"""Which recording speaks for a market when, and where none does."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from oddsdesk.model.tape import Reason, Run
from oddsdesk.model.time import Instant


class Piece(NamedTuple):
    run: Run
    start: Instant
    end: Instant

    @property
    def joins_late(self) -> bool:
        """Its book at the start has to be rebuilt first."""
        return self.start > self.run.start


class Gap(NamedTuple):
    start: Instant
    end: Instant
    reason: Reason


def pieces_of(runs: Iterable[Run], start: Instant = 0, end: Instant = 2**62) -> list[Piece]:
    """Two recordings are never mixed. The one that began first holds until it ends."""
    pieces: list[Piece] = []
    for run in sorted(runs, key=lambda run: (run.start, -run.end, run.recording)):
        first = max(run.start, start)
        if pieces and pieces[-1].run.recording != run.recording:
            first = max(first, pieces[-1].end + 1)
        if first <= min(run.end, end):
            pieces.append(Piece(run, first, min(run.end, end)))
    return pieces


def gaps_between(pieces: Sequence[Piece]) -> list[Gap]:
    """A break within one millisecond counts too, since trades may have been lost in it."""
    return [
        Gap(before.end, after.start, before.run.ended_by or "interrupted")
        for before, after in pairwise(pieces)
        if after.start > before.end + 1 or after.run.recording == before.run.recording
    ]
