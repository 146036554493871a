"""Writes an event's markets as a compact table, with its ladders and their percentiles."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from itertools import takewhile
from typing import Any

from typing_extensions import TypedDict

from oddsdesk.matching.event_structure import EventStructure
from oddsdesk.model.amounts import number
from oddsdesk.model.contracts import YES_NO, Contract, Listed
from oddsdesk.model.ladders import Ladder, LadderKind
from oddsdesk.pricing.distributions import BidAsk, percentile, rung_chances, shares_of_one

_PERCENTILES = (10, 25, 50, 75, 90)
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")

Row = dict[str, Any]


class LadderRow(TypedDict):
    kind: LadderKind
    title: str
    unit: str
    first_row: int
    """Where its rungs begin among all the event's rows, counting from 0."""
    rungs: int
    median: Any
    """A number or a day. It is null where it lies beyond the strikes, or the prices are wide."""
    percentiles: dict[str, Any]


def rows_of(
    markets: Mapping[str, Listed], structure: EventStructure
) -> tuple[list[Row], list[LadderRow]]:
    """Return a row for each market, with each ladder's rungs together and in order."""
    labels = Counter(listed.contract.label for listed in markets.values())
    rows = {key: _row(it, labels[it.contract.label] == 1) for key, it in markets.items()}
    ordered: list[Row] = []
    ladders, is_decided = [], any(it.contract.status != "open" for it in markets.values())
    for ladder in structure.ladders:
        keys = [rung.market_id for rung in ladder.rungs]
        chances = rung_chances(ladder, [_prices(markets[key].contract) for key in keys])
        if ladder.kind == "ranges" and not structure.why_exhaustive and not is_decided:
            chances = [None] * len(keys)  # Some of the chance lies outside these ranges.
        marks = {str(n): _value(ladder, percentile(ladder, chances, n / 100)) for n in _PERCENTILES}
        ladders.append(
            LadderRow(
                kind=ladder.kind,
                title=markets[keys[0]].title,
                unit=ladder.unit,
                first_row=len(ordered),
                rungs=len(keys),
                median=marks["50"],
                percentiles={name: value for name, value in marks.items() if value is not None},
            )
        )
        # Where the ends say all that the labels do, the labels would double the answer's size.
        is_plain = len(keys) == len(markets) and any(it.low != it.high for it in ladder.rungs)
        label = {"label": None} if is_plain else {}
        for rung, chance in zip(ladder.rungs, chances, strict=True):
            ends = {"low": _value(ladder, rung.low), "high": _value(ladder, rung.high)}
            ordered.append(rows.pop(rung.market_id) | ends | label | _chance(chance))
    if structure.why_exhaustive and not ladders:
        shares = shares_of_one([_prices(markets[key].contract) for key in rows])
        for row, share in zip(rows.values(), shares or (), strict=False):
            row |= _chance(share)
    return ordered + _in_order(list(rows.values())), ladders


def _in_order(rows: list[Row]) -> list[Row]:
    """Sort other markets by label where most have numbers, and else with favourites first."""
    if 2 * sum(bool(_NUMBER.search(row["label"])) for row in rows) <= len(rows):
        return sorted(rows, key=lambda row: -(row["bid"] or 0))
    return sorted(rows, key=lambda row: (_NUMBER.sub("", row["label"]), _numbers(row["label"])))


def _numbers(label: str) -> list[float]:
    return [float(each.replace(",", "")) for each in _NUMBER.findall(label)]


def id_prefix(rows: Sequence[Row]) -> str:
    """Return the start that all the ids share, up to a separator."""
    ids = [row["id"] for row in rows]
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(min(ids), max(ids), strict=False))
    shared = "".join(letter for letter, _ in pairs) if len(ids) > 1 else ""
    return shared[: max(shared.rfind(":"), shared.rfind("-")) + 1]


def columns_of(rows: Sequence[Row]) -> list[str]:
    """Return the names of the columns, leaving out those that no row fills."""
    return [
        name
        for name in rows[0]
        if name in ("bid", "ask") or any(row[name] is not None for row in rows)
    ]


def _row(listed: Listed, is_label_own: bool) -> Row:
    contract = listed.contract
    # A label such as "Assists O/U 2.5" lacks the name that the title has.
    is_clear = is_label_own and contract.outcomes == YES_NO
    label = contract.label if is_clear and contract.label else listed.title
    return {
        "id": contract.market_id,
        "label": label,
        "outcome": None if contract.outcomes == YES_NO else contract.outcomes[0],
        "low": None,
        "high": None,
        "bid": number(contract.bid),
        "ask": number(contract.ask),
        "probability": None,
        "status": None if contract.status == "open" else contract.status,
        "payout": number(contract.payout),
    }


def _prices(contract: Contract) -> BidAsk:
    if contract.payout is not None:
        return BidAsk(number(contract.payout), number(contract.payout))
    return BidAsk(number(contract.bid), number(contract.ask))


def _chance(chance: float | None) -> Row:
    return {"probability": None if chance is None else round(chance, 3) or 0}


def _value(ladder: Ladder, value: Decimal | float | None) -> str | float | None:
    if value is None:
        return None
    if ladder.kind == "by_date":
        return date.fromordinal(round(value)).isoformat()
    rounded = float(value) if isinstance(value, Decimal) else float(f"{value:.5g}")
    return int(rounded) if rounded % 1 == 0 else rounded
