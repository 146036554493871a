"""Computes the joint price of several legs of one game."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import compress, product
from math import prod
from typing import NamedTuple

from oddsdesk.model.quotes import DRAW
from oddsdesk.pricing.curves.curve import ModelledCurve
from oddsdesk.pricing.curves.game import GameCurves
from oddsdesk.pricing.curves.prices import LineBet, NoPrice, ResultChances
from oddsdesk.pricing.settlement import BetResult

JointResults = dict[tuple[BetResult, ...], float]

_MOST_ROUNDS = 200
_SETTLED = 1e-7
_MOST_LEFT_OVER = 0.002
_HALVES: dict[BetResult, list[tuple[bool, float]]] = {
    "win": [(True, 1)],
    "half_win": [(True, 0.5), (False, 0.5)],
    "push": [(False, 1)],
    "half_loss": [(False, 0.5)],
}
"""The parts of a stake that a result does not lose: whether each wins, and its share."""


class JointPrice(NamedTuple):
    """How the legs of a same-game parlay settle together. Its basis is always `modelled`."""

    results: JointResults
    """The probability of each combination of results, in the order of the legs."""

    @property
    def all_win(self) -> float:
        """The probability that every leg wins in full. It is 0 for legs that conflict."""
        return sum(chance for results, chance in self.results.items() if set(results) == {"win"})

    @property
    def probability(self) -> float:
        """The inverse of the fair odds, where a leg that pushes drops out and the rest stand.

        Independent legs then have the product of their own odds, as legs of different games do.
        """

        @cache
        def of(legs: frozenset[int]) -> float:
            if not legs:
                return 1.0
            winners = self._winners_among(legs)
            won = winners.pop(legs, 0.0)
            unpaid = 1 - sum(chance / of(rest) for rest, chance in winners.items())
            alone = (of(frozenset([leg])) for leg in legs if len(legs) > 1)
            # A leg that another implies must not make the parlay shorter than that other.
            return won and min([won / max(unpaid, won), *alone])

        return of(frozenset(range(len(next(iter(self.results))))))

    def _winners_among(self, legs: frozenset[int]) -> dict[frozenset[int], float]:
        """Return the chance that just these legs win, for each set whose other legs all push."""
        chances: dict[frozenset[int], float] = defaultdict(float)
        for results, chance in self.results.items():
            if chance > 0 and all(results[leg] != "loss" for leg in legs):
                for halves in product(*(_HALVES[results[leg]] for leg in legs)):
                    won = frozenset(compress(legs, (has_won for has_won, _ in halves)))
                    chances[won] += chance * prod(share for _, share in halves)
        return chances

    @property
    def no_loss(self) -> float:
        return self._mean_product({"win": 1, "half_win": 1, "push": 1, "half_loss": 1})

    @property
    def no_loss_or_push(self) -> float:
        return self._mean_product({"win": 1, "half_win": 1, "half_loss": 1})

    def _mean_product(self, shares: Mapping[BetResult, float]) -> float:
        return sum(
            chance * prod(shares.get(result, 0) for result in results)
            for results, chance in self.results.items()
        )


def joint_price(
    game: GameCurves, legs: Sequence[LineBet], alone: Sequence[ResultChances] = ()
) -> JointPrice | NoPrice:
    """Price legs together from the game's score model. Their chances are never multiplied.

    Soccer's model covers any mix of winner, spread and total. The others cover legs that all
    settle on the margin, or all on the total. `alone` holds each leg's own price, where that is
    not the model's.
    """
    if not legs:
        return NoPrice("invalid_bet")
    singles = []
    for leg in legs:
        price = game.price(leg)
        if isinstance(price, NoPrice):
            return price
        curve = game.curve_of(leg.kind)
        if not isinstance(curve, ModelledCurve):
            return NoPrice("not_joint")
        if price.results is None or not curve.fits_quotes:
            return NoPrice("prices_disagree")
        singles.append(price.results)
    scores = _scores(game, legs)
    if scores is None:
        return NoPrice("not_joint")
    results: JointResults = defaultdict(float)
    for margin, total, chance in scores:
        if chance > 0:
            settled = (leg.result(margin if leg.kind == "margin" else total) for leg in legs)
            results[tuple(settled)] += chance
    scaled = _scaled_to(alone or singles, results)
    return NoPrice("prices_disagree") if scaled is None else JointPrice(scaled)


def _scores(game: GameCurves, legs: Sequence[LineBet]) -> Iterable[tuple[int, int, float]] | None:
    """Return margins and totals with their chances, or None where no model covers the legs."""
    if game.goals:
        return ((home - away, home + away, chance) for home, away, chance in game.goals.scores())
    curve = game.curve_of(legs[0].kind)
    is_covered = all(
        leg.kind == curve.kind and not leg.three_way and leg.outcome != DRAW for leg in legs
    )
    if not (is_covered and isinstance(curve, ModelledCurve)):
        return None
    masses = enumerate(curve.distribution.masses, start=curve.distribution.lowest)
    return ((score, score, chance) for score, chance in masses)


def _scaled_to(singles: Sequence[ResultChances], results: JointResults) -> JointResults | None:
    """Rescale the joint results until each leg has its own price (iterative proportional fitting).

    Return None where no joint distribution has these prices.
    """
    targets = [single._asdict() for single in singles]
    for _ in range(_MOST_ROUNDS):
        error = 0.0
        for index, target in enumerate(targets):
            held: defaultdict[str, float] = defaultdict(float)
            for settled, chance in results.items():
                held[settled[index]] += chance
            error = max(error, *(abs(held[result] - target[result]) for result in target))
            results = {
                settled: chance * target[settled[index]] / held[settled[index]]
                for settled, chance in results.items()
                if chance > 0
            }
        if error < _SETTLED:
            break
    return results if error <= _MOST_LEFT_OVER else None
