"""Finds the rows of a table without times that an earlier version of it already held."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from oddsdesk.model.responses import FirstSeen
from oddsdesk.pricing.assembly import Price


class DatedRow(NamedTuple):
    line: int
    price: Price
    seen: FirstSeen


RowsByMarket = Mapping[Hashable, Sequence[DatedRow]]
"""Each source's rows for each market, in the order of the file."""


def earlier_times(
    markets: RowsByMarket, versions: Sequence[RowsByMarket], *, is_correction: bool
) -> dict[int, FirstSeen]:
    """Return, by line, the time of each row that is not new. The newest version comes first.

    A correction is not a new observation of a market, so a corrected row keeps its time too.
    """
    earlier = {market: rows for version in reversed(versions) for market, rows in version.items()}
    renamed = {_prices(rows): rows for market, rows in earlier.items() if market not in markets}
    times: dict[int, FirstSeen] = {}
    for market, rows in markets.items():
        if old := earlier.get(market) or (is_correction and renamed.get(_prices(rows))):
            times |= _times_in_market(old, rows, is_correction=is_correction)
    return times


def _times_in_market(
    old: Sequence[DatedRow], new: Sequence[DatedRow], *, is_correction: bool
) -> dict[int, FirstSeen]:
    if len(old) == len(new) and len({row.seen for row in old}) == 1:
        # Within one quote, the order of the sides means nothing.
        old, new = sorted(old, key=_side), sorted(new, key=_side)
    pairs = list(_pairs(old, new, is_correction=is_correction))
    times = {row.line: before.seen for before, row in pairs}
    if is_correction:
        return times | _completing(new, times)
    # Where one side has changed, the whole quote was looked at again.
    changed = {row.seen for row in set(old) - {before for before, _ in pairs}}
    return {line: seen for line, seen in times.items() if seen not in changed}


def _pairs(
    old: Sequence[DatedRow], new: Sequence[DatedRow], *, is_correction: bool
) -> Iterator[tuple[DatedRow, DatedRow]]:
    before, after = _prices(old), _prices(new)
    if after[: len(before)] == before:
        yield from zip(old, new, strict=False)
        return
    edits = SequenceMatcher(a=before, b=after, autojunk=False).get_opcodes()
    for edit, old_from, old_to, new_from, new_to in edits:
        if edit == "equal" or is_correction:
            yield from zip(old[old_from:old_to], new[new_from:new_to], strict=False)


def _completing(rows: Sequence[DatedRow], times: dict[int, FirstSeen]) -> dict[int, FirstSeen]:
    """Give a side that was missing or refused the time of the quote beside it."""
    known = dict(times)
    priced = {(times[row.line], row.price.outcome) for row in rows if row.line in times}
    for beside, row in (*pairwise(rows), *pairwise(reversed(rows))):
        seen = known.get(beside.line)
        if seen and row.line not in known and (seen, row.price.outcome) not in priced:
            known[row.line] = seen
            priced.add((seen, row.price.outcome))
    return known


def _prices(rows: Sequence[DatedRow]) -> tuple[Price, ...]:
    return tuple(row.price for row in rows)


def _side(row: DatedRow) -> tuple[str, float]:
    return row.price.outcome, row.price.line or 0
