"""Parses a table of prices in bounded memory, whatever the order of its rows.

The rows are read once and surveyed, then read as prices and sorted, and then grouped into quotes.
"""

from oddsdesk.feeds.formats.spill import Spill
from oddsdesk.feeds.formats.tables import Table
from oddsdesk.feeds.tables.observations import PLACES_IN_A_LINE, Observation, RowReader
from oddsdesk.feeds.tables.reading import READ_AS_PRICES, counted, read_prices
from oddsdesk.feeds.tables.snapshots import facts_of
from oddsdesk.feeds.tables.untimed import with_import_times
from oddsdesk.model.feeds import OWN_CSV
from oddsdesk.model.responses import (
    ParsedResponse,
    RawFile,
    ReadOptions,
    SamplePrice,
)

_SAMPLE_PRICES = 12


def parse(table: Table, raw: RawFile, options: ReadOptions) -> ParsedResponse:
    parsed = ParsedResponse(b"", OWN_CSV, options.now, time_is_guessed=not options.captured_at)
    reader, survey, prices = read_prices(table, raw.path.parent, options, parsed)
    if not survey.has_times:
        versions = options.versions_of(raw) if options.versions_of else ()
        prices = with_import_times(prices, reader, versions, options, parsed)
    ordered = Spill(raw.path.with_name("prices"), Observation, is_sorted=True)
    last, unpriced = None, 0
    for price in prices:
        if len(parsed.sample) < _SAMPLE_PRICES:
            parsed.sample.append(_as_sample(price, reader))
        if price.odds is None:
            unpriced += 1
        else:
            ordered.add(price)
            last = price.at if last is None or price.at > last else last
    if unpriced:
        reader.notes.add(
            "Some lines have no price in the table, and so are no quotes. --set odds=-110 would "
            "count them at that price."
        )
    parsed.captured_at = options.now if last is None else last
    parsed.bad_rows.sort()
    parsed.notes += sorted(reader.notes)
    parsed.facts = facts_of(
        reader.games, counted(ordered, len(ordered), options, READ_AS_PRICES, 1)
    )
    return parsed


def _as_sample(price: Observation, reader: RowReader) -> SamplePrice:
    game, line = reader.games[price.game], price.place // PLACES_IN_A_LINE
    market = price.source, price.market_type, price.subject or None, price.outcome
    return SamplePrice(line, game, *market, price.line, price.odds, price.timing, price.at)
