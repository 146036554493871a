"""Bounds a consensus from above, so that a scan need not price offers that are plainly no edge."""

from collections.abc import Collection, Mapping, Sequence

from oddsdesk.model.quotes import AWAY, HOME, OVER, UNDER
from oddsdesk.pricing.consensus import Chances

Ceilings = dict[tuple[str, float | None], float]
"""Maps an outcome and a line to a probability that its fair one cannot exceed."""

_EASIER_AS_THE_LINE_RISES = {HOME: True, UNDER: True, AWAY: False, OVER: False}
_ROUNDING = 1e-9


def consensus_ceilings(
    estimates: Mapping[float | None, Sequence[Chances]], anchors: Collection[float | None]
) -> Ceilings:
    """Return the ceilings that hold for the median of any of these estimates, by line.

    `anchors` are the lines at which a consensus surely exists. A bet is no likelier than the same
    side at an easier anchor, and pooling lifts that no higher than the best estimate up to there.
    """
    shapes = {tuple(chances) for its in estimates.values() for chances in its}
    if len(shapes) != 1 or not anchors:
        return {}
    (outcomes,) = shapes
    if None in estimates:
        return _of_one_market(outcomes, estimates[None]) if len(estimates) == 1 else {}
    if outcomes not in ((HOME, AWAY), (OVER, UNDER)):
        return {}
    ceilings: Ceilings = {}
    lines = sorted(line for line in estimates if line is not None)
    for outcome in outcomes:
        highest, waiting = 0.0, []
        for line in lines if _EASIER_AS_THE_LINE_RISES[outcome] else reversed(lines):
            highest = max(highest, *[chances[outcome] for chances in estimates[line]])
            waiting.append((outcome, line))
            # With no ties, the handicaps nearest 0 are pooled even when they are in order.
            if line in anchors and abs(line) > 0.5:
                ceilings |= dict.fromkeys(waiting, highest + _ROUNDING)
                waiting = []
    return ceilings


def _of_one_market(outcomes: tuple[str, ...], estimates: Sequence[Chances]) -> Ceilings:
    """Allow for medians being scaled to sum to 1: one may be highest while the rest are lowest."""
    columns = list(zip(*[chances.values() for chances in estimates], strict=True))
    lowest = [min(column) for column in columns]
    total = sum(lowest)
    return {
        (outcome, None): high / (total - low + high) + _ROUNDING
        for outcome, low, high in zip(outcomes, lowest, map(max, columns), strict=True)
    }
