"""Turns a parsed response into a capture, with its hash, totals and kept-out quotes."""

import hashlib

from oddsdesk.model.names import tidy
from oddsdesk.model.records import Capture, KeptOut, Tally
from oddsdesk.model.responses import BadRow, ParsedResponse
from oddsdesk.model.time import Instant
from oddsdesk.pricing.screening import screen

MAX_BAD_ROWS_KEPT = 10_000


def bad_rows_kept(rows: list[BadRow], at: Instant) -> list[KeptOut]:
    kept = rows[:MAX_BAD_ROWS_KEPT]
    return [KeptOut("bad_row", at, row.line, detail=tidy(row.why)) for row in kept]


def capture_of(parsed: ParsedResponse, origin: str, read_as: str = "") -> Capture:
    listings = {listing.event_id: listing for listing in parsed.listings}
    kept_out = bad_rows_kept(parsed.bad_rows, parsed.captured_at)
    totals: dict[tuple[str, str], list[int]] = {}
    # Opening prices are repeated in every response and never count, so they are not tallied.
    for snapshot in (each for each in parsed.snapshots if each.timing != "opening"):
        listing, at = listings[snapshot.event_id], snapshot.known_at
        reasons = screen(
            snapshot.quotes,
            starts_at=listing.starts_at,
            sport=listing.sport,
            market_type=snapshot.market_type,
        ).reasons
        for quote, reason in zip(snapshot.quotes, reasons, strict=True):
            seen_at = min(quote.seen_at, at)
            total = totals.setdefault((listing.sport, quote.source), [0, 0, seen_at, seen_at])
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
    return Capture(
        sha256=hashlib.sha256(parsed.raw).hexdigest(),
        origin=origin,
        read_as=read_as,
        parsed=parsed,
        tallies=[Tally(*key, *total) for key, total in totals.items()],
        kept_out=kept_out,
    )
