"""Computes one market's fair price from the quotes of its reference books."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from statistics import median

from oddsdesk.model.methods import Method
from oddsdesk.model.quotes import SIDES, Quote
from oddsdesk.model.sources import source_of
from oddsdesk.pricing.assembly import outcome_order

MIN_REFERENCE_SOURCES = 2

_MOST_PRICES_REMEMBERED = 200

Chances = dict[str, float]
"""Maps each outcome to its probability."""


def demargin(quotes: Sequence[Quote], method: Method) -> list[Chances | None]:
    odds = tuple(quote.odds for quote in quotes)
    solve = _solved_before if sum(map(len, odds)) <= _MOST_PRICES_REMEMBERED else _solve
    solved = solve(odds, method)
    return [
        None if probabilities is None else dict(zip(quote.outcomes, probabilities, strict=True))
        for quote, probabilities in zip(quotes, solved, strict=True)
    ]


def _solve(odds: tuple[tuple[float, ...], ...], method: Method) -> list[list[float] | None]:
    from oddsdesk.pricing.devig import devig_each  # Loads numpy.

    return devig_each(odds, method)


# A team asks about the same games, and their prices change far less often than that.
_solved_before = lru_cache(maxsize=256)(_solve)


def one_an_operator(quotes: Iterable[Quote]) -> dict[str, Quote]:
    """Return each operator's most recently seen quote. Ties go to the first source key."""
    chosen: dict[str, Quote] = {}
    for quote in sorted(quotes, key=lambda quote: (-quote.seen_at, quote.source)):
        chosen.setdefault(source_of(quote.source).operator, quote)
    return chosen


def fair_chances(
    by_source: Sequence[Mapping[str, float]], *, needed: int = MIN_REFERENCE_SOURCES
) -> Chances:
    """Return the median of each outcome that at least `needed` sources price, scaled to sum to 1.

    Sides come in their usual order, and the runners of a field by falling chance.
    """
    seen: dict[str, list[float]] = {}
    for chances in by_source:
        for outcome, probability in chances.items():
            seen.setdefault(outcome, []).append(probability)
    medians = {name: median(seen[name]) for name in sorted(seen) if len(seen[name]) >= needed}
    total = sum(medians.values())
    if all(name in SIDES for name in medians):
        order = sorted(medians, key=outcome_order)
    else:
        order = sorted(medians, key=lambda name: -medians[name])
    return {name: medians[name] / total for name in order}


def percent_over(odds: float, fair_odds: float) -> float:
    return 100 * (odds / fair_odds - 1)


def imbalance(quote: Quote) -> float:
    """Return how far a quote is from even money. A book's main line is its most even one."""
    return 1 / min(quote.odds) - 1 / max(quote.odds)
