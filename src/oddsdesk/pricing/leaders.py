"""Tells which sources led a move and which have not followed, from each one's own series."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from oddsdesk.model.time import Instant

SHARE_OF_MOVE = 0.5
"""A source has moved once its own probability has gone, and stayed, this share of the way."""


class Observation(NamedTuple):
    at: Instant
    probability: float


class Leaders(NamedTuple):
    first: list[str]
    """The sources that may have been first. There are several if no capture tells them apart."""
    first_at: Instant | None
    behind: list[str]
    """The sources that have not followed, the furthest behind first."""


def leaders_of(series: Mapping[str, Sequence[Observation]], *, then: float, now: float) -> Leaders:
    """Judge each source's observations, oldest first, against a rise from `then` to `now`.

    A source moved at some time between two of its observations. So it is known to have been later
    than another only if it was seen unmoved when the other had moved.
    """
    needed = SHARE_OF_MOVE * (now - then)
    spans = {name: span for name, its in series.items() if (span := _moved_between(its, needed))}
    if not spans:
        return Leaders([], None, [])
    moved_at = sorted(by for _, by in spans.values())
    behind = [
        name
        for name, its in series.items()
        if name not in spans and now - its[-1].probability >= needed
        if its[0].at < moved_at[-1] and its[-1].at >= moved_at[0] and len(its) > 1
    ]
    return Leaders(
        first=sorted(name for name, (after, _) in spans.items() if after < moved_at[0]),
        first_at=moved_at[0],
        behind=sorted(behind, key=lambda name: (series[name][-1].probability, name)),
    )


def _moved_between(series: Sequence[Observation], needed: float) -> tuple[Instant, Instant] | None:
    """Return when a source was last seen unmoved and next seen, or None if it is unmoved still."""
    level = series[0].probability + needed
    last = max(index for index, each in enumerate(series) if each.probability < level)
    return None if last == len(series) - 1 else (series[last].at, series[last + 1].at)
