"""Takes an uploaded history of bets. An upload can add to its caller's ledger and nothing else."""

from contextlib import closing
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple, cast

from oddsdesk.feeds.saved import read_saved
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import BadRow, ParsedResponse, Unreadable
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.bets import BetCounts, take_bets
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.ingest.reports import Totals
from oddsdesk.venues.registry import adapters

if TYPE_CHECKING:
    from collections.abc import Generator


class Upload(NamedTuple):
    counts: BetCounts
    refused_count: int
    refused: list[BadRow]
    notes: list[str]


def take_upload(context: Context, content: bytes, options: ImportOptions) -> Upload:
    from oddsdesk.feeds.bets.histories import BetHistories  # Only an import needs it.

    reading = options.for_reading(context.clock())
    histories = BetHistories(reading, [its for each in adapters() for its in each.bet_layouts()])
    saved = read_saved(BytesIO(content), reading, histories=histories)
    try:
        with closing(cast("Generator[ParsedResponse | BadRow]", saved)) as items:
            first = next(items, None)
    except Unreadable as error:
        raise Refusal("invalid_argument", f"The file {error}. Nothing was added.") from None
    if first is None or isinstance(first, BadRow) or not first.bets:
        raise Refusal(
            "invalid_argument",
            "No bet could be read from this file, so nothing was added. Odds are imported with "
            "`oddsdesk import`.",
        )
    totals = Totals()
    totals.see(first)
    return Upload(
        take_bets(context, first.bets),
        totals.bad_row_count,
        list(totals.bad_rows),
        list(totals.notes),
    )
