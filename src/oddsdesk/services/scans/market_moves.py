"""Measures how far markets moved, always among the same sources and at the same line."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from oddsdesk.model.quotes import DRAW
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES, fair_chances
from oddsdesk.pricing.curves import LineBasis
from oddsdesk.pricing.leaders import Leaders, Observation, leaders_of
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.odds.lines import lines_of
from oddsdesk.services.odds.reference import reference_books
from oddsdesk.services.scans.price_history import (
    CaptureTimes,
    GameMarket,
    PriceHistory,
    SourcePrice,
)

MOST_MOMENTS = 24
"""A longer series is thinned, which can only put more sources level for first."""


class PricePair(NamedTuple):
    then: SourcePrice
    now: SourcePrice


class Comparison(NamedTuple):
    """One market at the two ends of a window."""

    market: GameMarket
    subject: str | None
    since: Instant
    times: CaptureTimes
    pairs: list[PricePair]
    """The reference's sources that have a usable price at both ends, one an operator."""
    latest: Mapping[str, SourcePrice]
    """Every source's price at the end."""

    @property
    def main_lines(self) -> tuple[float | None, float | None]:
        """Return the line that most of the pairs dealt then, and the one that most deal now."""
        then, now = zip(*self.pairs, strict=True)
        return _main_line(then), _main_line(now)

    @property
    def changed_lines(self) -> list[tuple[float, float]]:
        """Return the old and the new main line of each source that changed it."""
        lines = ((then.main_line, now.main_line) for then, now in self.pairs)
        return [(a, b) for a, b in lines if a is not None and b is not None and a != b]


class Move(NamedTuple):
    comparison: Comparison
    outcome: str
    """The outcome whose probability rose most."""
    line: float | None
    then: float
    now: float
    basis: LineBasis
    pairs: list[PricePair]

    @property
    def points(self) -> float:
        return round(100 * (self.now - self.then), 2)


class MoveSearch:
    """Finds the moves since `start`. Each step reads all its markets in the same few statements."""

    def __init__(
        self, history: PriceHistory, start: Instant, reference: Sequence[str] | None
    ) -> None:
        self._history, self._start, self._reference = history, start, reference

    def compare(self, markets: Sequence[GameMarket]) -> list[Comparison]:
        """Return each priced market. One that was not captured twice has no pairs.

        Where too few sources had a price at `start`, a market's first capture after it is used.
        """
        times = self._history.times(markets, self._start)
        for market, its in zip(markets, times, strict=True):
            self._history.expect(market, [*self._beginnings(its), market.end])
        return [each for both in zip(markets, times, strict=True) for each in self._compare(*both)]

    def measure(self, comparison: Comparison) -> Move | None:
        """Return the move at the old main line, or the new.

        Most sources must price it, unless as many raised their line as lowered it. Otherwise those
        that stayed would hide the move of those that left.
        """
        rises = [new > old for old, new in comparison.changed_lines]
        is_balanced = 0 < len(rises) == 2 * sum(rises)
        for line in dict.fromkeys(comparison.main_lines):
            priced = [
                (pair, then, now)
                for pair in comparison.pairs
                if (then := self._history.estimate(pair.then, line))
                and (now := self._history.estimate(pair.now, line))
                and then.chances.keys() == now.chances.keys()
            ]
            may_stand = is_balanced and len(priced) >= MIN_REFERENCE_SOURCES
            if 2 * len(priced) <= len(comparison.pairs) and not may_stand:
                continue
            pairs, *ends = zip(*priced, strict=True)
            needed = min(len(pairs), MIN_REFERENCE_SOURCES)
            old, new = (fair_chances([it.chances for it in end], needed=needed) for end in ends)
            if old:
                outcome = max(old, key=lambda name: new[name] - old[name])
                basis = max((it.basis for end in ends for it in end), key=get_args(LineBasis).index)
                return Move(
                    comparison, outcome, line, old[outcome], new[outcome], basis, list(pairs)
                )
        return None

    def leaders(self, moves: Sequence[Move]) -> list[Leaders]:
        """Follow every source, book or venue, through the captures of each move."""
        moments = [_moments(move.comparison) for move in moves]
        for move, its in zip(moves, moments, strict=True):
            self._history.expect(move.comparison.market, its)
        return [
            leaders_of(self._series(move, its), then=move.then, now=move.now)
            for move, its in zip(moves, moments, strict=True)
        ]

    def _beginnings(self, times: CaptureTimes) -> list[Instant]:
        return sorted({self._start, *times.at_books[:1], *times.at_venues[:1]})

    def _compare(self, market: GameMarket, times: CaptureTimes) -> Iterator[Comparison]:
        earlier = {at: self._prices(market, at) for at in self._beginnings(times)}
        for subject, latest in self._history.prices(market, market.end).items():
            options = (
                Comparison(
                    market, subject, at, times, self._pairs(its.get(subject), latest), latest
                )
                for at, its in earlier.items()
            )
            yield max(options, key=lambda it: min(len(it.pairs), MIN_REFERENCE_SOURCES))

    def _prices(self, market: GameMarket, at: Instant) -> dict[str | None, dict[str, SourcePrice]]:
        """Return the prices at a moment, less those from so long before that they say nothing."""
        oldest = self._start - max(market.end - self._start, STALE_AFTER)
        return {
            subject: {source: price for source, price in its.items() if price.seen_at >= oldest}
            for subject, its in self._history.prices(market, at).items()
        }

    def _pairs(
        self, earlier: Mapping[str, SourcePrice] | None, latest: Mapping[str, SourcePrice]
    ) -> list[PricePair]:
        both = {
            source: PricePair(then, latest[source])
            for source, then in (earlier or {}).items()
            if source in latest and latest[source].seen_at > max(then.seen_at, self._start)
        }
        quotes = [item for pair in both.values() for item in pair.now.quotes]
        sources = {item.quote.source for item in reference_books(quotes, self._reference)[0]}
        by_operator = {source_of(name).operator: name for name in sorted(sources, reverse=True)}
        return [both[name] for name in sorted(by_operator.values())]

    def _series(self, move: Move, moments: Sequence[Instant]) -> dict[str, list[Observation]]:
        market, subject = move.comparison.market, move.comparison.subject
        outcomes = move.pairs[0].now.quotes[0].quote.outcomes
        series: dict[str, dict[Instant, Observation]] = {}
        for at in moments:
            for source, price in self._prices(market, at).get(subject, {}).items():
                chances = (own := self._history.estimate(price, move.line)) and own.chances
                # A two-way and a three-way price of one side are different bets.
                if chances and move.outcome in chances and (DRAW in chances) == (DRAW in outcomes):
                    seen = Observation(price.seen_at, chances[move.outcome])
                    series.setdefault(source, {})[seen.at] = seen
        return {source: sorted(its.values()) for source, its in series.items()}


def _main_line(prices: Sequence[SourcePrice]) -> float | None:
    quotes = [item for price in prices for item in price.quotes]
    return lines_of(replace(prices[0].views[0], quotes=quotes))[0].line


def _moments(comparison: Comparison) -> list[Instant]:
    since, end = comparison.since, comparison.market.end
    between = sorted({at for its in comparison.times for at in its if since < at < end})
    return [since, *between[:: len(between) // MOST_MOMENTS + 1], end]
