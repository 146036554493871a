"""Works out which recording covers a market at each time, and where the gaps are."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from oddsdesk.model.tape import GapReason, Run
from oddsdesk.model.time import SECOND, Instant

_OPENING = SECOND
"""The delay allowed before a first book, since books subscribed to together arrive apart."""


class CoveredSpan(NamedTuple):
    run: Run
    start: Instant
    end: Instant

    @property
    def joins_late(self) -> bool:
        """Whether the span starts inside its run, so that its first book must be rebuilt."""
        return self.start > self.run.start


class Gap(NamedTuple):
    start: Instant
    end: Instant
    reason: GapReason


def pieces_of(runs: Iterable[Run], start: Instant = 0, end: Instant = 2**62) -> list[CoveredSpan]:
    """Return the spans that the runs cover. Where two overlap, the earlier is used to its end."""
    pieces: list[CoveredSpan] = []
    for run in sorted(runs, key=lambda run: (run.start, -run.end, run.recording)):
        first = max(run.start, start)
        if pieces and pieces[-1].run.recording != run.recording:
            first = max(first, pieces[-1].end + 1)
        if first <= min(run.end, end):
            pieces.append(CoveredSpan(run, first, min(run.end, end)))
    return pieces


def gaps_between(pieces: Sequence[CoveredSpan]) -> list[Gap]:
    """Return the gaps between spans. Even one within a millisecond may have lost trades."""
    return [
        Gap(before.end, after.start, before.run.ended_by or "interrupted")
        for before, after in pairwise(pieces)
        if after.start > before.end + 1 or after.run.recording == before.run.recording
    ]


def gaps_within(runs: Sequence[Run], start: Instant, end: Instant) -> list[Gap]:
    """Return every gap in a period, at its edges too. Time after the market's close is no gap."""
    pieces = pieces_of(runs, start, end)
    gaps, earlier = gaps_between(pieces), pieces_of(runs, 0, start - 1)
    reason = (earlier[-1].run.ended_by or "interrupted") if earlier else "stopped"
    first = pieces[0].start if pieces else end
    if first > start + (0 if earlier else _OPENING) and (pieces or reason != "closed"):
        gaps.insert(0, Gap(start, first, reason))
    if pieces and pieces[-1].end < end and pieces[-1].run.ended_by != "closed":
        gaps.append(Gap(pieces[-1].end, end, pieces[-1].run.ended_by or "stopped"))
    return gaps
