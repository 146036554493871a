"""Finds the ladders in an event: markets that ask one question at different strikes or dates."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from oddsdesk.matching.clauses import opening_of
from oddsdesk.matching.periods import Period, take_periods
from oddsdesk.matching.thresholds import Threshold, take_thresholds
from oddsdesk.matching.vocabulary import listed
from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import YES_NO, Contract, Terms
from oddsdesk.model.ladders import Ladder, LadderKind, Rung
from oddsdesk.model.time import to_datetime
from oddsdesk.model.words import stem

_LONGEST_TEXT = 500
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_RISES = re.compile(r"\u2191|\b(?:reach|(?:rise|climb) to) \W?\d|\(high\)")
_FALLS = re.compile(r"\u2193|\b(?:dip|fall|drop|sink) to \W?\d|\(low\)")
_DEADLINE = re.compile(r"\b(?:by|before|prior to)\b")
_LASTS = re.compile(
    r"\b(?:remains?|stays?|still|continues?|survives?|lasts? (?:until|through)|holds? (?:by|until)"
    r"|avoids?|fails? to|keeps?|nothing|un\w+(?:ed|en)|(?:fewer|less) than|at most"
    r"|be the (?:\w+est|most|least|top))\b"
)
"""What must stay true until a day becomes less likely with time, and not more."""
_A_RANK = re.compile(r"#\d|\b(?:rank|seed|chart|finish)\w*\b.*\bor (?:higher|lower|above|below)")
_A_RACE = re.compile(r"\b(?:first|next|last) (?:\w+ )?to\b|\bfirst\?|\bbefore (?:it|they|he|she)\b")
_SURELY_BACKWARDS = 15 * ONE // 100
_CLOSE_SLACK = timedelta(days=2)
_FIRST_IS_YES = (YES_NO, ("Over", "Under"))


class _Parsed(NamedTuple):
    contract: Contract
    terms: Terms
    text: str
    thresholds: list[Threshold]
    periods: list[Period]


def ladders_in(markets: Sequence[tuple[Contract, Terms]], *, exclusive: bool) -> list[Ladder]:
    """Return the ladders among one event's markets. `exclusive` is whether at most one can pay.

    Markets are one ladder only if their texts are the same but for one number, or one deadline.
    """
    found = _ladders(markets, exclusive=exclusive)
    if exclusive and all(contract.label for contract, _ in markets):
        # Ranges imply nothing of each other, so their labels are enough where titles vary.
        labels = [(replace(contract, title=None), terms) for contract, terms in markets]
        found = max(found, _ladders(labels, exclusive=True), key=_longest)
    contracts = {contract.market_id: contract for contract, _ in markets}
    return [ladder for ladder in found if not _runs_backwards(ladder, contracts)]


def _runs_backwards(ladder: Ladder, contracts: Mapping[str, Contract]) -> bool:
    """Whether every easier rung is cheaper, and by much. Then the titles were misread."""
    rungs = [contracts[key] for key in ladder.hardest_first]
    mids = [(each.bid + each.ask) // 2 for each in rungs if each.bid and each.ask]
    falls = all(harder > easier for harder, easier in pairwise(mids))
    return len(mids) > 1 and falls and mids[0] - mids[-1] >= _SURELY_BACKWARDS


def _longest(ladders: Sequence[Ladder]) -> int:
    return max((len(ladder.rungs) for ladder in ladders), default=0)


def _ladders(markets: Sequence[tuple[Contract, Terms]], *, exclusive: bool) -> list[Ladder]:
    titles = Counter(contract.title for contract, _ in markets)
    alike: dict[tuple[str, ...], list[_Parsed]] = {}
    for contract, terms in markets:
        if contract.outcomes in _FIRST_IS_YES and not contract.is_combo:
            shape, parsed = _parse(contract, terms, is_title_own=titles[contract.title] == 1)
            if listed("negations").isdisjoint(shape) and not _A_RACE.search(parsed.text):
                alike.setdefault(shape, []).append(parsed)
    groups = (group for group in alike.values() if len(group) > 1)
    found = (ladder for group in groups for ladder in _ladders_of(group, exclusive=exclusive))
    return [ladder for ladder in found if len(ladder.rungs) > 1 and _is_in_order(ladder)]


def _parse(
    contract: Contract, terms: Terms, *, is_title_own: bool
) -> tuple[tuple[str, ...], _Parsed]:
    """Return a market's words without its numbers and dates, and what it states."""
    label = contract.label or ""
    if contract.title and is_title_own:
        label = "".join(re.findall("[\u2191\u2193]", label))
    text = f"{contract.title or ''} | {label}"[:_LONGEST_TEXT].lower().translate(_DASHES)
    periods, rest = take_periods(text)
    thresholds, rest = take_thresholds(rest)
    words = (word for word in re.findall(r"[^\W\d]+|[\u2191\u2193]", rest) if word != "between")
    return tuple(map(stem, words)), _Parsed(contract, terms, text, thresholds, periods)


def _ladders_of(group: Sequence[_Parsed], *, exclusive: bool) -> Iterator[Ladder]:
    shared = set(group[0].thresholds).intersection(*(each.thresholds for each in group))
    fixed = set(group[0].periods).intersection(*(each.periods for each in group))
    by_strike: dict[tuple[LadderKind, str, frozenset[Period]], list[Rung]] = {}
    by_date: list[Rung] = []
    is_count = all(it.is_whole for each in group for it in each.thresholds if it not in shared)
    for each in group:
        own = [it for it in each.thresholds if it not in shared]
        dates = [it for it in each.periods if it not in fixed]
        if len(own) == 1:
            kind, low, high = _span(own[0], each.text, exclusive=exclusive)
            if kind:
                rung = Rung(each.contract.market_id, low, high, own[0].closed().is_strict)
                by_strike.setdefault((kind, own[0].unit, frozenset(dates)), []).append(rung)
        elif not (own or exclusive) and len(dates) == 1 and (day := _deadline(each, dates[0])):
            by_date.append(Rung(each.contract.market_id, None, Decimal(day.toordinal())))
    for (kind, unit, _), rungs in by_strike.items():
        yield Ladder(kind, unit, sorted(rungs, key=_position), is_count)
    yield Ladder("by_date", "", sorted(by_date, key=_position))


def _span(
    threshold: Threshold, text: str, *, exclusive: bool
) -> tuple[LadderKind | None, Decimal | None, Decimal | None]:
    low, high = threshold.closed()[:2]
    if exclusive:
        return "ranges", low, high
    if _A_RANK.search(text):  # A higher rank has a lower number.
        return None, low, high
    if low is None or high is None:
        return "above" if high is None else "below", low, high
    if low == high and bool(rises := _RISES.search(text)) != bool(_FALLS.search(text)):
        return ("above", low, None) if rises else ("below", None, high)
    return None, low, high


def _deadline(market: _Parsed, period: Period) -> date | None:
    """Return the last day on which something may happen. What must last has no such day."""
    if period.kind != "by" or not _DEADLINE.search(market.text) or _LASTS.search(market.text):
        return None
    month, day = period.last_day
    ruled = take_periods(opening_of(market.terms.rules).lower())[0]
    years = {it.year for it in ruled if it.year and it.last_day == period.last_day}
    if year := period.year or (years.pop() if len(years) == 1 else None):
        return date(year, month, 1) + timedelta(days=day - 1)
    if market.contract.closes_at is None:
        return None
    closes = to_datetime(market.contract.closes_at).date()
    near = (date(closes.year + n, month, 1) + timedelta(days=day - 1) for n in (0, -1))
    return next((each for each in near if abs(each - closes) <= _CLOSE_SLACK), None)


def _position(rung: Rung) -> tuple[Decimal, bool]:
    return (rung.high or Decimal(0)) if rung.low is None else rung.low, rung.low is not None


def _is_in_order(ladder: Ladder) -> bool:
    """Whether no two rungs share a strike, and no two ranges overlap by more than an edge."""
    if ladder.kind != "ranges":
        return len({rung[1:3] for rung in ladder.rungs}) == len(ladder.rungs)
    return all(
        one.high is not None and other.low is not None and one.high <= other.low
        for one, other in pairwise(ladder.rungs)
    )
