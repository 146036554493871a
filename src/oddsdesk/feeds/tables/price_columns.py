"""Finds the columns of odds, and the line that goes with each."""

from collections.abc import Mapping
from typing import NamedTuple

from oddsdesk.feeds.formats.cells import read_number
from oddsdesk.feeds.tables.contents import Contents
from oddsdesk.feeds.tables.fields import Fields
from oddsdesk.feeds.tables.names import PriceName, price_name, squashed
from oddsdesk.feeds.tables.requests import Requests
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER
from oddsdesk.model.responses import Unreadable

OPPONENT = "opponent"

_LINE_NAMES = ("line", "point", "handicap")
_BEST_NOTATION_FIRST = (None, "american", "decimal", "fractional")
"""Decimal odds beside American ones were usually worked out from them, and rounded."""


class LineColumn(NamedTuple):
    position: int
    name: PriceName


class PriceColumn(NamedTuple):
    position: int | None
    """None for a line that has no price in the table."""
    name: PriceName
    line: LineColumn | None


def find_prices(
    header: list[str], columns: list[Contents], fields: Fields, requests: Requests
) -> list[PriceColumn]:
    taken = fields.used | requests.positions
    has_own_side = bool(fields.positions.keys() & {"outcome", "team"}) or "outcome" in (
        requests.constants
    )
    free = {at: price_name(name) for at, name in enumerate(header) if at not in taken}
    named = {at: name for at, name in free.items() if name and (name.side or not _is_bare(name))}
    if fields.is_standard:
        named = _standard(header, named)
    stated = requests.prices
    measures = {at: _measure(name, columns[at], named, fields) for at, name in named.items()}
    odds = {at: named[at] for at, measure in measures.items() if measure == "odds"}
    lines = {at: named[at] for at, measure in measures.items() if measure == "line"}
    lines = {at: it for at, it in lines.items() if not _is_the_result(columns, at, fields)}
    asked = {at: _asked_measure(name, columns[at]) for at, name in stated.items()}
    odds = {at: stated[at] for at in stated if asked[at] == "odds"} | _usable(odds, has_own_side)
    lines = {at: stated[at] for at in stated if asked[at] == "line"} | lines
    has_market = "market_type" in fields.positions or "market_type" in requests.constants
    prices = [
        PriceColumn(at, name, _line_for(name, lines, header, has_market=has_market))
        for at, name in _each_once(odds, header, columns, stated).items()
    ]
    return prices + _unpriced(lines, prices, has_own_side)


def market_of(name: PriceName) -> str | None:
    return name.market or (TOTALS if name.side in (OVER, UNDER) or name.figure else None)


def _is_bare(name: PriceName) -> bool:
    return not (name.market or name.measure or name.book or name.timing)


def _standard(header: list[str], named: dict[int, PriceName]) -> dict[int, PriceName]:
    """Keep the standard layout's own odds and line, since its other columns are the user's."""
    kept: dict[int, PriceName] = {}
    for names, measure in ((("odds", "price"), "odds"), (_LINE_NAMES, "line")):
        by_name = [[at for at in named if squashed(header[at]) == name] for name in names]
        first = next(filter(None, by_name), [])
        if len(first) > 1:
            raise Unreadable(f"has two columns named {measure}")
        kept |= dict.fromkeys(first, PriceName(measure=measure))
    return kept


def _measure(
    name: PriceName, column: Contents, named: Mapping[int, PriceName], fields: Fields
) -> str | None:
    """Return whether a column holds odds or lines. `home_spread` and `over` may hold either."""
    if fields.is_standard:
        return name.measure
    if name.measure == "odds" or name.market == H2H:
        return "odds" if column.is_empty or column.are_prices else None
    if column.are_american:
        return "odds"
    alike = name._replace(measure="odds")
    has_odds_beside = any(each._replace(notation=None) == alike for each in named.values())
    if name.measure == "line" or (name.market in (SPREADS, TOTALS) and not name.side):
        return "line" if column.is_empty or column.are_lines else None
    if has_odds_beside or name.market == SPREADS:
        is_odds = column.are_prices and not column.are_lines
        return "odds" if is_odds else "line" if column.are_lines or column.is_empty else None
    is_total = name.side in (OVER, UNDER) and column.are_lines and column.mostly(_is_large)
    if is_total and not name.figure:
        return "line"
    return "odds" if column.are_prices or (column.is_empty and name.book) else None


def _is_large(text: str) -> bool:
    return 5 < (read_number(text) or 0) < 100 or (read_number(text) or 0) % 1 == 0.5


def _asked_measure(name: PriceName, column: Contents) -> str:
    is_a_line = name.market in (SPREADS, TOTALS) and column.are_lines
    return name.measure or ("line" if is_a_line else "odds")


def _is_the_result(columns: list[Contents], at: int, fields: Fields) -> bool:
    """Whether a column such as `total` is only the sum of the scores."""
    if "home_score" not in fields.positions:
        return False
    sides = (columns[fields.positions[key]].cells for key in ("home_score", "away_score"))
    rows = (list(map(read_number, row)) for row in zip(columns[at].cells, *sides, strict=True))
    sums = [total == (home or 0) + (away or 0) for total, home, away in rows if total is not None]
    return bool(sums) and all(sums)


def _usable(odds: dict[int, PriceName], has_own_side: bool) -> dict[int, PriceName]:
    """Keep the columns whose side is known. A mere `h` or `no` needs its other side beside it."""

    def has_other_side(name: PriceName) -> bool:
        others = (each for each in odds.values() if each.side not in (None, name.side))
        return any(each._replace(side=name.side) == name for each in others)

    return {
        at: name
        for at, name in odds.items()
        if (has_own_side or name.side not in (None, OPPONENT))
        and (name.side is None or name.measure or name.market or has_other_side(name))
    }


def _each_once(
    odds: dict[int, PriceName],
    header: list[str],
    columns: list[Contents],
    stated: Mapping[int, PriceName],
) -> dict[int, PriceName]:
    """Keep one column where several give the same price, as in two notations."""
    chosen: dict[PriceName, int] = {}

    def merit(at: int) -> tuple[bool, bool, bool, int]:
        name = odds[at]
        notation = _BEST_NOTATION_FIRST.index(name.notation)
        return at not in stated, columns[at].is_empty, name.measure != "odds", notation

    for at in sorted(odds, key=merit):
        key = odds[at]._replace(measure=None, notation=None, market=market_of(odds[at]))
        first = chosen.setdefault(key, at)
        is_twin = squashed(header[first]) == squashed(header[at])
        if is_twin and columns[first].cells != columns[at].cells and first not in stated:
            raise Unreadable(f"has two columns named {header[at]}")
    return {at: odds[at] for at in sorted(chosen.values())}


def _line_for(
    price: PriceName, lines: Mapping[int, PriceName], header: list[str], *, has_market: bool
) -> LineColumn | None:
    """Return the line column that says the most about this price, and nothing against it."""
    market = market_of(price)
    if price.figure or price.side == DRAW or market not in (None, SPREADS, TOTALS):
        return None
    if market is None and price.side in (HOME, AWAY, OPPONENT) and not has_market:
        return None

    def fit(at: int) -> tuple[bool, ...] | None:
        line = lines[at]
        its_market = market_of(line) or (SPREADS if line.side else None)
        is_against = (
            line.book not in (None, price.book)
            or line.period != price.period
            or (line.timing != price.timing and "opening" in (line.timing, price.timing))
            or (its_market and market and its_market != market)
            or (its_market and not market and not has_market and not price.side)
        )
        same = (line.book == price.book, line.timing == price.timing, its_market == market)
        own = line.side == price.side, line.measure == "line", squashed(header[at]) in _LINE_NAMES
        return None if is_against else (*same, *own)

    fits = {at: found for at in lines if (found := fit(at))}
    best = max(fits, key=fits.__getitem__, default=None)
    return None if best is None else LineColumn(best, lines[best])


def _unpriced(
    lines: Mapping[int, PriceName], prices: list[PriceColumn], has_own_side: bool
) -> list[PriceColumn]:
    """Return a column without a position for each side of a line that the table does not price."""

    def kind(name: PriceName) -> PriceName:
        market = market_of(name) or (SPREADS if name.side else None)
        return PriceName(market=market, timing=name.timing, period=name.period, book=name.book)

    done = {kind(each.line.name) for each in prices if each.line}
    unpriced = []
    for at, name in lines.items():
        if (its := kind(name)).market in (SPREADS, TOTALS) and its not in done:
            done.add(its)
            own = (None,) if has_own_side and not name.side else (HOME, AWAY)
            sides = (OVER, UNDER) if its.market == TOTALS else own
            unpriced += [
                PriceColumn(None, its._replace(side=s), LineColumn(at, name)) for s in sides
            ]
    return unpriced
