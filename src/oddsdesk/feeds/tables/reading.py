"""Recognises a table of prices, surveys all of its rows, and then reads them as prices."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from oddsdesk.feeds.formats.spill import Spill
from oddsdesk.feeds.formats.tables import HeaderTest, Table
from oddsdesk.feeds.tables.layout import Layout, layout_of
from oddsdesk.feeds.tables.melting import GameRow, Melter
from oddsdesk.feeds.tables.names import fields_named, price_name, squashed
from oddsdesk.feeds.tables.nested import unnested
from oddsdesk.feeds.tables.observations import Observation, RowReader
from oddsdesk.feeds.tables.public_sets import public_set_of, rewritten
from oddsdesk.feeds.tables.requests import Requests, add_mappings, constants_of
from oddsdesk.feeds.tables.survey import Survey
from oddsdesk.model.markets import H2H
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import DRAW, OVER, UNDER
from oddsdesk.model.responses import (
    BadRow,
    ParsedResponse,
    ReadOptions,
)

T = TypeVar("T")

_SURVEYED, READ_AS_PRICES = 0.25, 0.45
"""About how much of an import's time has gone when each step is done."""
_OF_A_GAME = ({"home", "away"}, {"team"}, {"game", "source"})
_PRICED = (DRAW, OVER, UNDER)


def header_test(options: ReadOptions, *, needs_a_game: bool = False) -> HeaderTest:
    """Return a test that counts the names in a row that the reader knows or was told of."""
    mapped = {squashed(column) for column in options.mappings.values()}

    def rating(cells: list[str]) -> int:
        names = {cell for cell in cells if any(map(str.isalpha, cell))}
        told = {name for name in names if squashed(name) in mapped}
        prices = {name for name in names if price_name(name)}
        fields = {key for name in names for key in fields_named(name)}
        known = told | prices | {name for name in names if fields_named(name)}
        if public_set_of(cells):
            return len(names)
        is_about_games = options.constants or told or any(map(fields.issuperset, _OF_A_GAME))
        if needs_a_game and not (is_about_games and (told or has_odds(prices))):
            return 0
        return len(known) if len(known) >= (2 if told else 3) and len(fields) + len(told) > 1 else 0

    return rating


def has_odds(names: Iterable[str]) -> bool:
    """Whether some name can only be that of a column of odds."""
    stated = filter(None, map(price_name, names))
    return any(it.measure == "odds" or it.market == H2H or it.side in _PRICED for it in stated)


def read_prices(
    table: Table, folder: Path, options: ReadOptions, parsed: ParsedResponse
) -> tuple[RowReader, Survey, Iterator[Observation]]:
    table, layout = _understood(table, options)
    parsed.columns, parsed.notes = layout.meanings, layout.notes
    rows, survey = Spill(folder / "rows", GameRow), Survey()
    for row in Melter(table, layout).rows(lambda share: options.progress(share * _SURVEYED)):
        if isinstance(row, BadRow):
            parsed.refuse(row)
        else:
            survey.add(row)
            rows.add(row)
    reader = RowReader(layout, survey, options)

    def prices() -> Iterator[Observation]:
        for row in counted(rows, len(rows), options, _SURVEYED, READ_AS_PRICES):
            for each in reader.read(row):
                if isinstance(each, BadRow):
                    parsed.refuse(each)
                else:
                    yield each

    return reader, survey, prices()


def _understood(table: Table, options: ReadOptions) -> tuple[Table, Layout]:
    known = public_set_of(table.header) or {}
    requests = Requests(known.get("set", {}) | constants_of(options.constants))
    table = unnested(rewritten(table, known, requests.constants))
    add_mappings(requests, table.header, options.mappings)
    add_mappings(requests, table.header, known.get("map", {}), is_usual=True)
    unwanted = re.compile(known.get("ignore", "$^."))
    aside = {at for at, name in enumerate(table.header) if unwanted.search(fold(name))}
    requests.ignored |= aside - requests.positions
    layout = layout_of(table, requests)
    if known:
        layout.notes.insert(0, f"It was read as a table of {known['title']}.")
    return table, layout


def counted(
    items: Iterable[T], count: int, options: ReadOptions, start: float, end: float
) -> Iterator[T]:
    for done, item in enumerate(items):
        if done % 8192 == 0:
            options.progress(start + (end - start) * done / count)
        yield item
