"""Computes one market's fair price from the quotes of its reference books."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from statistics import median

from oddsdesk.model.methods import Method
from oddsdesk.model.quotes import SIDES, Quote
from oddsdesk.model.sources import source_of
from oddsdesk.pricing.assembly import outcome_order

MIN_REFERENCE_SOURCES = 2

_MOST_MARKETS_REMEMBERED = 20_000
_MOST_OUTCOMES_REMEMBERED = 3

Chances = dict[str, float]
"""Maps each outcome to its probability."""
Prices = tuple[float, ...]

_SOLVED: dict[Method, dict[Prices, list[float] | None]] = {}
"""Books choose from few prices, so most recur from game to game."""


def demargin(quotes: Sequence[Quote], method: Method) -> list[Chances | None]:
    solved = solved_prices([quote.odds for quote in quotes], method)
    return [
        None if found is None else dict(zip(quote.outcomes, found, strict=True))
        for quote, found in zip(quotes, solved, strict=True)
    ]


def solved_prices(markets: Sequence[Prices], method: Method) -> list[list[float] | None]:
    """De-vig each market's prices. The new ones are solved together, and then remembered.

    One batch costs little more than one market, so a scan passes all its prices here first.
    """
    known = _SOLVED.setdefault(method, {})
    if new := [prices for prices in dict.fromkeys(markets) if prices not in known]:
        from oddsdesk.pricing.devig import devig_each  # Loads numpy.

        solved = dict(zip(new, devig_each(new, method), strict=True))
        if len(known) + len(new) > _MOST_MARKETS_REMEMBERED:
            _SOLVED[method] = {}  # Other threads may still be reading the old one.
        short = {key: its for key, its in solved.items() if len(key) <= _MOST_OUTCOMES_REMEMBERED}
        _SOLVED[method].update(islice(short.items(), _MOST_MARKETS_REMEMBERED))
        return [solved[prices] if prices in solved else known[prices] for prices in markets]
    return [known[prices] for prices in markets]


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
