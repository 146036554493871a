"""Assembles one source's prices into markets, and notes any fault in each."""

from collections.abc import Iterable
from math import isfinite
from typing import NamedTuple

from oddsdesk.model.markets import H2H, family_of, has_one_winner, is_lay
from oddsdesk.model.quotes import (
    AWAY,
    DRAW,
    HOME,
    NO,
    OVER,
    SIDES,
    UNDER,
    YES,
    ExclusionReason,
    Quote,
    own_line,
)
from oddsdesk.model.sources import source_of
from oddsdesk.model.sports import always_three_way
from oddsdesk.pricing.formats import MAX_ODDS

MIN_BOOKSUM = 0.995  # Rounding to two decimals can take a market with no margin just under 1.
MAX_BOOKSUM = 1.30
MAX_EXCHANGE_BOOKSUM = 1.15  # Wider than this, an exchange's market is all but empty.
BOOKSUM_PER_RUNNER = 0.05
MAX_FIELD_BOOKSUM = 2.0
MAX_LINE = 10_000

_RANK = {side: rank for rank, side in enumerate((HOME, DRAW, AWAY, OVER, UNDER, YES, NO))}
_WHOLE = {(HOME, AWAY), (HOME, DRAW, AWAY), (OVER, UNDER), (YES, NO)}
_ALLOWED = {"winner": {HOME, DRAW, AWAY}, "handicap": {HOME, DRAW, AWAY}, "total": {OVER, UNDER}}


class Price(NamedTuple):
    """One outcome's decimal odds (None if the value is no price) and its own line."""

    outcome: str
    odds: float | None
    line: float | None = None
    subject: str | None = None


class AssembledMarket(NamedTuple):
    """The fields of a `Quote` that follow its source and time."""

    outcomes: tuple[str, ...]
    odds: tuple[float, ...]
    line: float | None
    subject: str | None
    fault: ExclusionReason | None


def assemble(
    sport: str, market_type: str, source: str, prices: Iterable[Price], *, has_draw: bool = False
) -> list[AssembledMarket]:
    """Group prices into markets. Home -1.5 pairs with away +1.5, and never with away -1.5."""
    groups: dict[tuple[str | None, float | None], list[Price]] = {}
    for price in prices:
        groups.setdefault((price.subject, own_line(price.outcome, price.line)), []).append(price)
    has_draw |= "3_way" in market_type or (market_type == H2H and always_three_way(sport))
    markets = []
    for (subject, line), group in groups.items():
        valid = {p.outcome: p.odds for p in group if p.odds and 1 < p.odds <= MAX_ODDS}
        outcomes = tuple(sorted(valid, key=outcome_order))
        odds = tuple([valid[outcome] for outcome in outcomes])
        fault = (
            _fault_of_origin(market_type, source)
            or _fault_of_prices(group, valid)
            or _fault_of_line(market_type, line)
            or _fault_of_outcomes(market_type, outcomes, has_draw)
            or _fault_of_margin(source, odds)
        )
        finite_line = line + 0.0 if line is not None and isfinite(line) else None
        markets.append(AssembledMarket(outcomes, odds, finite_line, subject, fault))
    return markets


def outcome_order(outcome: str) -> tuple[int, str]:
    return _RANK.get(outcome, len(_RANK)), outcome


def booksum(odds: Iterable[float]) -> float:
    return sum([1 / price for price in odds])


def current_fault(quote: Quote, market_type: str) -> ExclusionReason | None:
    """Return a stored quote's own fault, by what is known of its source today.

    A source that was taken for a book at the import may since have been listed as another kind.
    """
    if quote.fault or source_of(quote.source).kind == "book":
        return quote.fault
    return _fault_of_origin(market_type, quote.source) or _fault_of_margin(quote.source, quote.odds)


def _fault_of_origin(market_type: str, source: str) -> ExclusionReason | None:
    if is_lay(market_type):
        return "lay_price"
    return "not_a_book" if source_of(source).kind in ("aggregate", "indicative") else None


def _fault_of_prices(group: list[Price], valid: dict[str, float]) -> ExclusionReason | None:
    if len(group) == len(valid):
        return None
    if any(price.outcome not in valid for price in group):
        return "impossible_price"
    return "conflicting_prices" if any(p.odds != valid[p.outcome] for p in group) else None


def _fault_of_line(market_type: str, line: float | None) -> ExclusionReason | None:
    family = family_of(market_type)
    if line is None:
        return "impossible_line" if family in ("handicap", "total") else None
    if not abs(line) < MAX_LINE or family == "winner":
        return "impossible_line"
    if family != "other" and (line % 0.25 or (family == "total" and line <= 0)):
        return "impossible_line"
    return None


def _fault_of_outcomes(
    market_type: str, outcomes: tuple[str, ...], has_draw: bool
) -> ExclusionReason | None:
    family = family_of(market_type)
    if family != "other" and not _ALLOWED[family].issuperset(outcomes):
        return "unknown_outcome"
    if len(outcomes) < 2:
        ladder = family == "other" or "alternate" in market_type
        return "one_sided" if ladder else "incomplete"
    if outcomes not in _WHOLE and all(outcome in SIDES for outcome in outcomes):
        return "incomplete"
    if outcomes not in _WHOLE and not has_one_winner(market_type):
        return "several_winners"
    return "incomplete" if has_draw and DRAW not in outcomes else None


def _fault_of_margin(source: str, odds: tuple[float, ...]) -> ExclusionReason | None:
    if len(odds) > 3:
        ceiling = min(MAX_BOOKSUM + BOOKSUM_PER_RUNNER * (len(odds) - 3), MAX_FIELD_BOOKSUM)
    else:
        ceiling = MAX_BOOKSUM if source_of(source).kind == "book" else MAX_EXCHANGE_BOOKSUM
    return None if MIN_BOOKSUM <= booksum(odds) <= ceiling else "impossible_margin"
