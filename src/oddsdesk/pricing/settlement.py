"""Settles a bet on the full game from its final score."""

from collections.abc import Collection
from typing import Literal

from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import AWAY, DRAW, OVER, own_line

BetResult = Literal["win", "loss", "push", "half_win", "half_loss"]


def settle(
    market_type: str,
    outcomes: Collection[str],
    outcome: str,
    line: float | None,
    score: tuple[int, int],
) -> BetResult | None:
    """Return a bet's result, if the score decides it. `line` is the home side's or the total."""
    home, away = score
    kind = market_type.removeprefix("alternate_")
    if kind == TOTALS and line is not None:
        return _by_margin(home + away - line if outcome == OVER else line - home - away)
    if kind not in (H2H, SPREADS):
        return None
    margin = (away - home if outcome == AWAY else home - away) + (own_line(outcome, line) or 0)
    if DRAW in outcomes:
        won = margin == 0 if outcome == DRAW else margin > 0
        return "win" if won else "loss"
    return _by_margin(margin)


def profit_per_unit(result: BetResult, odds: float) -> float:
    won, lost = {"win": (1, 0), "half_win": (0.5, 0), "half_loss": (0, 0.5), "loss": (0, 1)}.get(
        result, (0, 0)
    )
    return won * (odds - 1) - lost


def _by_margin(margin: float) -> BetResult:
    """Settle by the margin. A quarter line splits the stake over the two lines beside it."""
    if margin == 0:
        return "push"
    if abs(margin) == 0.25:
        return "half_win" if margin > 0 else "half_loss"
    return "win" if margin > 0 else "loss"
