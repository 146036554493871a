"""Defines the quotes that a curve is fitted to, and the prices that it returns."""

from typing import Literal, NamedTuple

from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER
from oddsdesk.pricing.settlement import BetResult, settle

LineBasis = Literal["quoted", "interpolated", "modelled"]
ScoreKind = Literal["margin", "total"]
"""The number that settles a bet: the home side's margin, or a count such as the game's total."""

NoPriceReason = Literal[
    "invalid_bet",
    "no_reference",
    "no_model",
    "no_ladder",
    "unusual_game",
    "too_far",
    "prices_disagree",
    "not_joint",
]

_EXPLANATIONS: dict[NoPriceReason, str] = {
    "invalid_bet": "the outcome or the line is not one that this market can have",
    "no_reference": "the reference does not price the markets that this line is derived from",
    "no_model": "no score model has been checked for this market, and no quoted lines are close "
    "enough on both sides",
    "no_ladder": "no score model has been checked for this market, and no one source quotes the "
    "lines on both sides of that score",
    "unusual_game": "the score model has not been checked on games with prices like these",
    "too_far": "the line is further from the reference's lines than the model has been checked",
    "prices_disagree": "the reference's prices at different lines contradict each other",
    "not_joint": "no score model covers these legs together",
}
_OUTCOMES = {H2H: (HOME, AWAY, DRAW), SPREADS: (HOME, AWAY), TOTALS: (OVER, UNDER)}


class LineQuote(NamedTuple):
    """The reference's de-margined probability at one line, with a push left out."""

    line: float
    """The home side's handicap, or the total."""
    probability: float
    """The probability of the home side or the over."""
    weight: float = 1.0
    """How much this quote counts when quotes are pooled, such as the number of books behind it."""


class WinnerQuote(NamedTuple):
    """The reference's de-margined winner market. A two-way market has no `draw`."""

    home: float
    away: float
    draw: float | None = None


class LineBet(NamedTuple):
    """A bet on the winner, the spread or the total of a full game."""

    market_type: str
    outcome: str
    line: float | None = None
    """The home side's handicap, whichever side is backed, or the total."""
    three_way: bool = False
    """Whether a winner market has a draw, so that a tie loses and does not push."""

    @property
    def main_type(self) -> str:
        return self.market_type.removeprefix("alternate_")

    @property
    def kind(self) -> ScoreKind:
        return "total" if self.main_type == TOTALS else "margin"

    @property
    def threshold(self) -> float:
        """The margin or total that the home side or the over has to beat."""
        return threshold_of(self.kind, self.line or 0.0)

    @property
    def is_valid(self) -> bool:
        if self.outcome not in _OUTCOMES.get(self.main_type, ()):
            return False
        if self.main_type == H2H:
            return self.line is None
        return self.line is not None and is_line(self.line) and not self.three_way

    def result(self, score: int) -> BetResult:
        """Settle a valid bet on the home side's margin, or on the total for a bet on that."""
        result = settle(
            market_type=self.market_type,
            outcomes=(DRAW,) if self.three_way or self.outcome == DRAW else (),
            outcome=self.outcome,
            line=self.line,
            score=(score, 0),
        )
        if result is None:
            raise ValueError(f"a score does not settle a bet on {self.market_type}")
        return result


class ResultChances(NamedTuple):
    """The probability of each way in which a bet can settle. They sum to 1."""

    win: float
    half_win: float
    push: float
    half_loss: float
    loss: float

    def opposite(self) -> "ResultChances":
        """Return the chances of the other side of the same line."""
        return ResultChances(
            win=self.loss,
            half_win=self.half_loss,
            push=self.push,
            half_loss=self.half_win,
            loss=self.win,
        )

    def expected_profit(self, odds: float) -> float:
        """Return the expected profit of a stake of 1 at these decimal odds."""
        return (self.win + self.half_win / 2) * (odds - 1) - self.loss - self.half_loss / 2


class LinePrice(NamedTuple):
    """The fair price of one side of one line."""

    probability: float
    """The chance with refunds left out, so the fair odds are 1 / probability on any line."""
    basis: LineBasis
    results: ResultChances | None
    """None where the line can push and nothing says how often."""
    is_pooled: bool = False
    """Whether the quote at this line was out of order, and was averaged with its neighbours."""

    @property
    def push_probability(self) -> float | None:
        """The chance that the whole stake is refunded. On a quarter line that is 0."""
        return None if self.results is None else self.results.push

    def opposite(self) -> "LinePrice":
        """Return the price of the other side of the same line."""
        results = self.results and self.results.opposite()
        return LinePrice(1 - self.probability, self.basis, results, self.is_pooled)


class NoPrice(NamedTuple):
    """A refusal to price. It is returned and not raised, because a scan meets many."""

    reason: NoPriceReason

    @property
    def why(self) -> str:
        return _EXPLANATIONS[self.reason]


def is_line(line: float) -> bool:
    """Whether a number is a whole, half or quarter line."""
    return line * 4 % 1 == 0


def threshold_of(kind: ScoreKind, line: float) -> float:
    """Return the score to beat: a home handicap of -3 needs a margin above 3."""
    return 0.0 - line if kind == "margin" else line
