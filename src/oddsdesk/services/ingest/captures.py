"""Turns a parsed response into a capture, with its hash, totals and kept-out quotes."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from oddsdesk.model.events import Listing
from oddsdesk.model.names import tidy
from oddsdesk.model.records import Capture, KeptOut, Tally
from oddsdesk.model.responses import MAX_BAD_ROWS_KEPT, BadRow, ParsedResponse
from oddsdesk.model.time import Instant
from oddsdesk.pricing.screening import screen

_FACTS_AT_ONCE = 5000

_Totals = dict[str, dict[str, list[int]]]
"""By sport and source: the quotes, their prices, and when the first and the last were seen."""


def bad_rows_kept(rows: list[BadRow], at: Instant) -> list[KeptOut]:
    kept = rows[:MAX_BAD_ROWS_KEPT]
    return [KeptOut("bad_row", at, row.line, detail=tidy(row.why)) for row in kept]


def capture_of(parsed: ParsedResponse, origin: str, read_as: str = "") -> Capture:
    totals: _Totals = {}
    kept_out = _screened(parsed, {each.event_id: each for each in parsed.listings}, totals)
    return Capture(
        sha256=parsed.file.sha256 if parsed.file else hashlib.sha256(parsed.raw).hexdigest(),
        origin=origin,
        read_as=read_as,
        parsed=parsed,
        tallies=_tallies(totals),
        kept_out=bad_rows_kept(parsed.bad_rows, parsed.captured_at) + kept_out,
    )


def parts_of(capture: Capture) -> Iterator[Capture]:
    """Yield a streamed table's facts a few thousand at a time. The last part has the totals."""
    whole = capture.parsed
    totals: _Totals = {}
    while whole.file:
        part, listings = ParsedResponse(b"", whole.feed, whole.captured_at), {}
        for fact in islice(whole.facts, _FACTS_AT_ONCE):
            part.add(fact)
            listings[fact.listing.event_id] = fact.listing
        kept_out = _screened(part, listings, totals)
        tallies = [] if listings else _tallies(totals)
        yield replace(capture, parsed=part, tallies=tallies, kept_out=kept_out, is_continued=True)
        if not listings:
            return


def _tallies(totals: _Totals) -> list[Tally]:
    return [
        Tally(sport, source, *total)
        for sport, by_source in totals.items()
        for source, total in by_source.items()
    ]


def _screened(
    parsed: ParsedResponse, listings: Mapping[str, Listing], totals: _Totals
) -> list[KeptOut]:
    """Return the quotes that are kept out, and add all quotes to the totals."""
    kept_out = []
    # Opening prices are repeated in every response and never count, so they are not tallied.
    for snapshot in (each for each in parsed.snapshots if each.timing != "opening"):
        listing, at = listings[snapshot.event_id], snapshot.known_at
        by_source = totals.setdefault(listing.sport, {})
        reasons = screen(
            snapshot.quotes,
            starts_at=listing.starts_at,
            sport=listing.sport,
            market_type=snapshot.market_type,
        ).reasons
        for quote, reason in zip(snapshot.quotes, reasons, strict=True):
            seen_at = quote.seen_at if quote.seen_at < at else at
            if not (total := by_source.get(quote.source)):
                total = by_source[quote.source] = [0, 0, seen_at, seen_at]
            total[0] += 1
            total[1] += len(quote.odds)
            if seen_at < total[2]:
                total[2] = seen_at
            elif seen_at > total[3]:
                total[3] = seen_at
            if reason:
                line = parsed.lines.get((snapshot.event_id, snapshot.scope, at), parsed.line)
                kept_out.append(
                    KeptOut(
                        reason=reason,
                        known_at=at,
                        file_line=line,
                        event_id=snapshot.event_id,
                        market_type=snapshot.market_type,
                        source=quote.source,
                        subject=quote.subject,
                        line=quote.line,
                    )
                )
    return kept_out
