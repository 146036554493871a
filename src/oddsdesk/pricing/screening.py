"""Decides which quotes to keep out of the consensus, by comparing them with the others."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from oddsdesk.model.quotes import AWAY, HOME, SIDES, ExclusionReason, Quote
from oddsdesk.model.time import MINUTE, SECOND, Instant
from oddsdesk.pricing.assembly import current_fault
from oddsdesk.pricing.suspects import (
    BEFORE_START,
    IN_PLAY,
    Tolerance,
    all_agree,
    implied_chances,
    prices_of,
    suspects_across_lines,
    suspects_at_one_line,
)

STALE_AFTER = 15 * MINUTE
STALE_IN_PLAY_AFTER = 90 * SECOND
MAX_UNPRICED_SHARE = 0.10
"""A book may omit long shots from a field, up to this share of the chance that others give it."""


class Verdicts(NamedTuple):
    reasons: list[ExclusionReason | None]
    """The reason why each quote is kept out of the consensus, or None."""
    rivals: dict[int, list[int]]
    """The position of each suspect quote, with the positions of the quotes that contradict it."""

    def usable(self, indexes: Sequence[int]) -> list[int]:
        return [index for index in indexes if self.reasons[index] is None]

    def add_suspects(self, indexes: Sequence[int], found: dict[int, list[int]]) -> None:
        """Record suspects whose positions count within `indexes`."""
        for at, rivals in found.items():
            self.reasons[indexes[at]] = "suspect"
            self.rivals[indexes[at]] = [indexes[rival] for rival in rivals]


def stale_after(in_play: bool) -> int:
    return STALE_IN_PLAY_AFTER if in_play else STALE_AFTER


def screen(
    quotes: Sequence[Quote], *, starts_at: Instant, sport: str, market_type: str
) -> Verdicts:
    """Decide which quotes of one market type may count towards the consensus.

    Age is judged across lines, or a line that only stale books still show would look live.
    """
    verdicts = Verdicts(reasons=[current_fault(quote, market_type) for quote in quotes], rivals={})
    if len(quotes) < 2 or (
        not any(verdicts.reasons) and _are_fresh_and_agree(quotes, starts_at, sport, market_type)
    ):
        return verdicts
    if "incomplete" in verdicts.reasons:
        for index in _same_sign_halves(quotes):
            verdicts.reasons[index] = "same_sign"
    subjects: dict[str | None, list[int]] = {}
    for index in verdicts.usable(range(len(quotes))):
        subjects.setdefault(quotes[index].subject, []).append(index)
    for indexes in subjects.values():
        newest = max([quotes[index].seen_at for index in indexes])
        oldest_allowed = newest - stale_after(newest > starts_at)
        tolerance = IN_PLAY if newest > starts_at else BEFORE_START
        lines: dict[float | None, list[int]] = {}
        for index in indexes:
            if quotes[index].seen_at < oldest_allowed:
                verdicts.reasons[index] = "stale"
            else:
                lines.setdefault(quotes[index].line, []).append(index)
        for at_line in lines.values():
            if len(at_line) > 1:
                _screen_market(quotes, at_line, tolerance, verdicts)
        if len(lines) > 1:
            left = verdicts.usable(indexes)
            found = suspects_across_lines(
                [quotes[index] for index in left], tolerance, sport=sport, market_type=market_type
            )
            verdicts.add_suspects(left, found)
    return verdicts


def _are_fresh_and_agree(
    quotes: Sequence[Quote], starts_at: Instant, sport: str, market_type: str
) -> bool:
    """Whether no quote needs a look of its own, which is so in most snapshots."""
    times = sorted([quote.seen_at for quote in quotes])
    in_play = times[-1] > starts_at
    return times[-1] - times[0] <= stale_after(in_play) and all_agree(
        frozenset(map(prices_of, quotes)), IN_PLAY if in_play else BEFORE_START, sport, market_type
    )


def _screen_market(
    quotes: Sequence[Quote], indexes: list[int], tolerance: Tolerance, verdicts: Verdicts
) -> None:
    market = [quotes[index] for index in indexes]
    if len({quote.outcomes for quote in market}) > 1:
        is_field = any(outcome not in SIDES for quote in market for outcome in quote.outcomes)
        reasons = _partial_fields(market) if is_field else _minority_shapes(market)
        for index, reason in zip(indexes, reasons, strict=True):
            verdicts.reasons[index] = reason
        indexes = verdicts.usable(indexes)
        market = [quotes[index] for index in indexes]
    verdicts.add_suspects(indexes, suspects_at_one_line(market, tolerance))


def _same_sign_halves(quotes: Sequence[Quote]) -> list[int]:
    """Find the spreads that give both sides one handicap. Each is stored as two half markets."""
    halves: dict[tuple[str, str | None, float], dict[str, int]] = {}
    for index, quote in enumerate(quotes):
        sides = {HOME, AWAY}.intersection(quote.outcomes)
        if quote.fault == "incomplete" and quote.line and len(sides) == 1:
            side = sides.pop()
            handicap = quote.line if side == HOME else -quote.line
            halves.setdefault((quote.source, quote.subject, handicap), {})[side] = index
    return [index for pair in halves.values() if len(pair) == 2 for index in pair.values()]


def _minority_shapes(market: list[Quote]) -> list[ExclusionReason | None]:
    """Exclude quotes whose outcomes differ from most, as hockey's do with and without overtime."""
    counts = Counter(quote.outcomes for quote in market)
    usual = min(counts, key=lambda outcomes: (-counts[outcomes], len(outcomes), outcomes))
    return [None if quote.outcomes == usual else "different_outcomes" for quote in market]


def _partial_fields(market: list[Quote]) -> list[ExclusionReason | None]:
    """Exclude quotes that omit too much of the field that at least half of the books price."""
    chances: dict[str, list[float]] = {}
    for quote in market:
        for outcome, chance in implied_chances(quote).items():
            chances.setdefault(outcome, []).append(chance)
    field = {name: median(seen) for name, seen in chances.items() if 2 * len(seen) >= len(market)}
    unpriced = (sum(field[name] for name in field.keys() - quote.outcomes) for quote in market)
    return ["incomplete" if share > MAX_UNPRICED_SHARE else None for share in unpriced]
