"""Chooses the `sharp` reference from the sources that have predicted results best, in order."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from oddsdesk.model.quotes import Quote
from oddsdesk.model.sources import source_of
from oddsdesk.model.tables import shipped_table
from oddsdesk.pricing.assembly import booksum


class SharpTier(NamedTuple):
    """One source, which stands for every key of its operator, such as `betfair_ex_uk`."""

    source: str
    max_margin_pct: float | None = None
    """The margin that a quote must be under. A wide exchange market is a thin one."""

    def accepts(self, quote: Quote) -> bool:
        if quote.fault or source_of(quote.source).operator != source_of(self.source).operator:
            return False
        return self.max_margin_pct is None or 100 * (booksum(quote.odds) - 1) < self.max_margin_pct


@cache
def sharp_tiers() -> tuple[SharpTier, ...]:
    """Return the shipped tiers, best first."""
    tiers = shipped_table("oddsdesk.pricing", "data/sharp.toml")["tiers"]
    return tuple(SharpTier(**tier) for tier in tiers)


@cache
def sharp_operators() -> frozenset[str]:
    return frozenset(source_of(tier.source).operator for tier in sharp_tiers())


def sharp_quotes(
    quotes: Iterable[Quote],
    *,
    leaving_out: Collection[str] = (),
    tiers: Sequence[SharpTier] | None = None,
) -> list[Quote]:
    """Return the usable quotes of the first tier that has any, or none if the consensus must serve.

    `quotes` are one market's, at any lines, with stale ones already removed. The sources in
    `leaving_out` and their sister brands are passed over, so none is judged against itself.
    """
    left_out = {source_of(source).operator for source in leaving_out}
    others = [quote for quote in quotes if source_of(quote.source).operator not in left_out]
    for tier in sharp_tiers() if tiers is None else tiers:
        if accepted := [quote for quote in others if tier.accepts(quote)]:
            return accepted
    return []
