"""Imports a saved stream or a replay bundle as a recording that can be removed again."""

from pathlib import Path
from typing import BinaryIO

from oddsdesk.model.responses import Unreadable
from oddsdesk.services.answers import Progress
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.bundles import import_bundle, is_bundle
from oddsdesk.services.ingest.changes import Change
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.ingest.reports import Totals
from oddsdesk.services.ingest.streams import import_stream
from oddsdesk.services.ingest.tape_target import TapeTarget
from oddsdesk.venues.saved_streams import survey


def import_tape(
    context: Context,
    file: BinaryIO,
    path: Path,
    options: ImportOptions,
    totals: Totals,
    progress: Progress | None,
) -> Change | None:
    """Import a saved stream or a replay bundle. Return None for a file that is neither."""
    if is_bundle(file):
        target = TapeTarget(context, path, "bundle", options, totals)
        taped = import_bundle(file, target)
    elif found := survey(file):
        if options.yes_prices and found.yes_prices is False:
            raise Unreadable("has crossed books if its NO side is read at YES prices")
        found.yes_prices = options.yes_prices or found.yes_prices
        target = TapeTarget(context, path, "stream", options, totals)
        taped = import_stream(
            context, file, found, target, captured_at=options.captured_at, progress=progress
        )
    else:
        return None
    totals.feed, totals.new.captures, totals.new.venue_rows = taped.feed, 1, taped.counts
    totals.note(*taped.notes)
    return target.change
