"""Which quotes are kept out of the consensus for how they compare with the others."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from oddsdesk.model.quotes import SIDES, Quote, Reason
from oddsdesk.model.time import MINUTE, SECOND, Instant
from oddsdesk.pricing.assembly import booksum

STALE_AFTER = 15 * MINUTE
STALE_IN_PLAY_AFTER = 90 * SECOND
MAX_UNPRICED_SHARE = 0.10
"""A book may omit long shots from a field, up to this share of the chance that others give it."""


def stale_after(in_play: bool) -> int:
    return STALE_IN_PLAY_AFTER if in_play else STALE_AFTER


def screen(quotes: Sequence[Quote], starts_at: Instant) -> list[Reason | None]:
    """For each quote of one market type, why it may not vote, or None.

    Age is judged across lines, or a line that only stale books still show would look live.
    """
    reasons = [quote.fault for quote in quotes]
    newest: dict[str | None, Instant] = {}
    for quote in quotes:
        if quote.fault is None and quote.seen_at >= newest.get(quote.subject, quote.seen_at):
            newest[quote.subject] = quote.seen_at
    oldest_allowed = {subject: at - stale_after(at > starts_at) for subject, at in newest.items()}
    shapes = set()
    for index, quote in enumerate(quotes):
        if quote.fault is None:
            if quote.seen_at < oldest_allowed[quote.subject]:
                reasons[index] = "stale"
            else:
                shapes.add(quote.outcomes)
    if len(shapes) > 1:
        _screen_shapes(quotes, reasons)
    return reasons


def _screen_shapes(quotes: Sequence[Quote], reasons: list[Reason | None]) -> None:
    markets: dict[tuple[str | None, float | None], list[int]] = {}
    for index, quote in enumerate(quotes):
        if reasons[index] is None:
            markets.setdefault((quote.subject, quote.line), []).append(index)
    for indexes in markets.values():
        market = [quotes[index] for index in indexes]
        is_field = any(outcome not in SIDES for quote in market for outcome in quote.outcomes)
        verdicts = _partial_fields(market) if is_field else _minority_shapes(market)
        for index, reason in zip(indexes, verdicts, strict=True):
            reasons[index] = reason


def _minority_shapes(market: list[Quote]) -> list[Reason | None]:
    """Some books price a hockey game with overtime and some without: two bets, never pooled."""
    counts = Counter(quote.outcomes for quote in market)
    usual = min(counts, key=lambda outcomes: (-counts[outcomes], len(outcomes), outcomes))
    return [None if quote.outcomes == usual else "different_outcomes" for quote in market]


def _partial_fields(market: list[Quote]) -> list[Reason | None]:
    """Only runners that at least half of the books price count against one that omits them."""
    chances: dict[str, list[float]] = {}
    for quote in market:
        total = booksum(quote.odds)
        for outcome, odds in zip(quote.outcomes, quote.odds, strict=True):
            chances.setdefault(outcome, []).append(1 / odds / total)
    field = {name: median(seen) for name, seen in chances.items() if 2 * len(seen) >= len(market)}
    unpriced = (sum(field[name] for name in field.keys() - quote.outcomes) for quote in market)
    return ["incomplete" if share > MAX_UNPRICED_SHARE else None for share in unpriced]
