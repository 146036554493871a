"""Finds the pairs and triples of bets that between them cover every value of one score."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

from oddsdesk.model.markets import H2H
from oddsdesk.model.quotes import DRAW, HOME, OVER
from oddsdesk.pricing.arbitrage.offers import ContractOffer, Offer
from oddsdesk.pricing.arbitrage.plans import are_independent
from oddsdesk.pricing.curves import LineBet

_SOURCES_KEPT = 2
"""The second best price stands in where one source has the best of every leg."""


class ScoreOffer(NamedTuple):
    """An offer with the bet that it backs or lays."""

    offer: Offer
    bet: LineBet
    market_type: str
    outcome: str
    """The market type and the outcome as the source lists them."""


class Position(NamedTuple):
    """Where a leg wins. A lay of home -3 and a bet on away +3 hold the same position."""

    wins: Literal["above", "below", "at", "apart"]
    threshold: float


class Cover(NamedTuple):
    offers: tuple[ScoreOffer, ...]
    positions: tuple[Position, ...]
    odds: tuple[float, ...]
    cost: float
    """The least outlay that pays 1 in any decided result, before depth and rounding count."""

    @property
    def is_middle(self) -> bool:
        return self.positions[0].threshold < self.positions[-1].threshold


class _Priced(NamedTuple):
    held: ScoreOffer
    position: Position
    odds: float


def covers_among(offers: Iterable[ScoreOffer], *, can_tie: bool, max_cost: float) -> list[Cover]:
    """Return the middles that cost `max_cost` at most and the other covers under 1, cheapest first.

    A cover is only a candidate. Its stakes, put through every result, decide what it is worth.
    """
    best = _best_at_each_position(offers, can_tie)
    above, below, at, apart = (
        [each for each in best if each.position.wins == wins]
        for wins in ("above", "below", "at", "apart")
    )
    pairs = [
        (high, low)
        for high, low in product(above, below)
        if high.position.threshold <= low.position.threshold
    ]
    costs: list[tuple[Sequence[_Priced], float]] = [
        (pair, 1 / pair[0].odds + 1 / pair[1].odds) for pair in (*pairs, *product(at, apart))
    ]
    costs += _with_the_draw(above, at, below)
    covers = (_cover(legs, cost) for legs, cost in costs if cost <= max_cost)
    return sorted(filter(_is_worth_staking, covers), key=lambda cover: cover.cost)


def _is_worth_staking(cover: Cover) -> bool:
    """Two rungs of one venue's ladder always make a middle, which only pays that venue's spread."""
    offers = [each.offer for each in cover.offers]
    is_middle = cover.is_middle and len({offer.source for offer in offers}) > 1
    return (cover.cost < 1 or is_middle) and are_independent(offers)


def _cover(legs: Sequence[_Priced], cost: float) -> Cover:
    offers, positions, odds = zip(*legs, strict=True)
    return Cover(offers, positions, odds, cost)


def _with_the_draw(
    above: Sequence[_Priced], at: Sequence[_Priced], below: Sequence[_Priced]
) -> Iterator[tuple[Sequence[_Priced], float]]:
    """Yield the triples in which a draw makes up what the two sides lose on a level score."""
    homes = [each for each in above if abs(each.position.threshold) <= 0.5]
    aways = [each for each in below if abs(each.position.threshold) <= 0.5]
    for home, draw, away in product(homes, at, aways):
        if home.position.threshold > away.position.threshold:
            short = 1 - _paid_if_level(home.odds, -home.position.threshold)
            short -= _paid_if_level(away.odds, away.position.threshold)
            if short > 0:
                yield (home, draw, away), 1 / home.odds + short / draw.odds + 1 / away.odds


def _paid_if_level(odds: float, handicap: float) -> float:
    """Return what a level score pays on a stake whose win pays 1."""
    won, lost = max(2 * handicap, 0), max(-2 * handicap, 0)
    return won + (1 - won - lost) / odds


def _best_at_each_position(offers: Iterable[ScoreOffer], can_tie: bool) -> list[_Priced]:
    """Keep the best fixed odds, and every contract, since the best of those may be thin."""
    priced = (_Priced(each, _position(each, can_tie), each.offer.best_odds) for each in offers)
    sources: dict[Position, set[str]] = {}
    kept = []
    for each in sorted(priced, key=lambda it: (-it.odds, -it.held.offer.seen_at)):
        offer, seen = each.held.offer, sources.setdefault(each.position, set())
        if isinstance(offer, ContractOffer):
            kept.append(each)
        elif len(seen) < _SOURCES_KEPT and offer.source not in seen:
            seen.add(offer.source)
            kept.append(each)
    return kept


def _position(held: ScoreOffer, can_tie: bool) -> Position:
    bet, is_lay = held.bet, held.offer.is_lay
    if bet.outcome == DRAW:
        return Position("apart" if is_lay else "at", 0.0)
    is_above, threshold = bet.outcome in (HOME, OVER), bet.threshold
    if bet.market_type == H2H and bet.three_way:
        threshold = 0.5 if is_above else -0.5
    if bet.kind == "margin" and not can_tie and abs(threshold) <= 0.5:
        threshold = 0.0
    return Position("above" if is_above != is_lay else "below", threshold)
