"""Hands a saved table to the reader of bet histories, of football-data or of any other odds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from oddsdesk.feeds.bets.histories import BetHistories
from oddsdesk.feeds.football_data import parse as football_data
from oddsdesk.feeds.football_data import wire as football_data_wire
from oddsdesk.feeds.formats.table_files import opened_table
from oddsdesk.feeds.tables import parse as any_table
from oddsdesk.feeds.tables.fields import is_standard
from oddsdesk.feeds.tables.reading import has_odds, header_test
from oddsdesk.model.responses import ParsedResponse, ReadOptions

_SURELY = 10**6


@contextmanager
def parsed_table(
    stream: BinaryIO, options: ReadOptions, histories: BetHistories | None, *, needs_a_game: bool
) -> Iterator[ParsedResponse | None]:
    """Yield the parsed table, or None if the file has none. Its temporary files then go."""
    rating = header_test(options, needs_a_game=needs_a_game)

    def is_header(cells: list[str]) -> int:
        if histories and histories.layout_of(cells):
            return _SURELY
        return len(cells) if _is_football_data(cells, options) else rating(cells)

    with opened_table(stream, is_header, options.sheet) as found:
        if found is None:
            yield None
            return
        table, raw = found
        if histories and (layout := histories.layout_of(table.header)):
            yield histories.parse(table, layout)
            return
        feed = football_data if _is_football_data(table.header, options) else any_table
        parsed = feed.parse(table, raw, options)
        if options.is_streamed:
            parsed.file = raw
        else:
            parsed.raw = raw.path.read_bytes()
            for fact in parsed.facts:
                parsed.add(fact)
        yield parsed


def _is_football_data(header: list[str], options: ReadOptions) -> bool:
    if options.mappings or not football_data_wire.is_header(header) or is_standard(header):
        return False
    return football_data_wire.has_prices(header) or not has_odds(header)
