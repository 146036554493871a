"""Finds the price changes between two sets of current quotes."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.pricing.assembly import outcome_order

PriceChangeKind = Literal["offered", "changed", "withdrawn"]


class PriceKey(NamedTuple):
    source: str
    subject: str | None
    line: float | None
    outcome: str


class OfferedPrice(NamedTuple):
    odds: float
    current: CurrentQuote


def prices_of(current: Iterable[CurrentQuote]) -> dict[PriceKey, OfferedPrice]:
    return {
        PriceKey(item.quote.source, item.quote.subject, item.quote.line, outcome): OfferedPrice(
            odds, item
        )
        for item in current
        for outcome, odds in zip(item.quote.outcomes, item.quote.odds, strict=True)
    }


def changes_between(
    old: Mapping[PriceKey, OfferedPrice], new: Mapping[PriceKey, OfferedPrice]
) -> dict[PriceKey, PriceChangeKind]:
    """Return the changes by source, withdrawals first, so that a moved line reads as a move."""
    changes: dict[PriceKey, PriceChangeKind] = dict.fromkeys(old.keys() - new.keys(), "withdrawn")
    for key, offer in new.items():
        if key not in old:
            changes[key] = "offered"
        elif offer.odds != old[key].odds:
            changes[key] = "changed"
    order = sorted(
        changes,
        key=lambda k: (k.source, k.subject or "", k in new, k.line or 0, outcome_order(k.outcome)),
    )
    return {key: changes[key] for key in order}
