"""Gives the prices of a table without times the time at which each was first imported."""

import io
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from oddsdesk.feeds.formats.table_files import opened_table
from oddsdesk.feeds.tables.first_seen import DatedRow, RowsByMarket, earlier_times
from oddsdesk.feeds.tables.observations import UNTIMED, Observation, RowReader
from oddsdesk.feeds.tables.reading import header_test, read_prices
from oddsdesk.model.feeds import OWN_CSV
from oddsdesk.model.responses import (
    FirstSeen,
    ParsedResponse,
    ReadOptions,
    Unreadable,
    Version,
)
from oddsdesk.model.time import rfc3339
from oddsdesk.pricing.assembly import Price

_UNTIMED = (
    "No row has observed_at, so prices for games that had begun count as untimed pre-game prices, "
    "known from the start. If you know when they were seen, pass --captured-at with --replace."
)


def with_import_times(
    prices: Iterable[Observation],
    reader: RowReader,
    versions: Sequence[Version],
    options: ReadOptions,
    parsed: ParsedResponse,
) -> Iterator[Observation]:
    fresh = FirstSeen(options.captured_at or options.now, bool(options.captured_at))
    kept: dict[int, FirstSeen] = {}
    if versions:
        prices = list(prices)
        kept = earlier_times(
            _by_market(prices, reader, {0: fresh}),
            [_rows_of(version, options) for version in versions],
            is_correction=options.is_correction,
        )
    last, count = None, 0
    for price in prices:
        if price.timing != UNTIMED:
            yield price
            continue
        count, game = count + 1, reader.games[price.game]
        if (seen := kept.get(price.place, fresh)) != last:
            parsed.row_times[price.place] = last = seen
        if not seen.is_stated and seen.at > game.starts_at:
            reader.notes.add(_UNTIMED)
            yield price._replace(timing="pre_closing", at=reader.last_moment_before(game))
            continue
        if not seen.is_stated and not kept:
            reader.notes.add("No row has observed_at, so the prices count as seen at the import.")
        yield price._replace(timing="timed", at=seen.at)
    if kept:
        reader.notes.add(
            f"No row has observed_at. {len(kept):,} row(s) keep the time of an earlier import, and "
            f"{count - len(kept):,} count from {rfc3339(fresh.at)}."
        )


def _rows_of(version: Version, options: ReadOptions) -> RowsByMarket:
    """Read an earlier version with today's options, so that the same row means the same."""
    quiet = replace(options, progress=lambda share: None)
    file, unused = io.BytesIO(version.raw), ParsedResponse(b"", OWN_CSV, options.now)
    with suppress(Unreadable), opened_table(file, header_test(quiet), quiet.sheet) as found:
        if found:
            reader, survey, prices = read_prices(found[0], found[1].path.parent, quiet, unused)
            return {} if survey.has_times else _by_market(prices, reader, version.row_times)
    return {}


def _by_market(
    prices: Iterable[Observation], reader: RowReader, row_times: dict[int, FirstSeen]
) -> RowsByMarket:
    places, times = list(row_times), list(row_times.values())
    markets: defaultdict[Hashable, list[DatedRow]] = defaultdict(list)
    for each in prices:
        if each.timing == UNTIMED:
            seen = times[bisect_right(places, each.place, lo=1) - 1]
            price = Price(each.outcome, each.odds, each.line, each.subject)
            markets[reader.games[each.game].event_id, *each[1:4]].append(
                DatedRow(each.place, price, seen)
            )
    return markets
