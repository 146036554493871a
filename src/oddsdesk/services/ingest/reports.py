"""Counts what a file holds, and reports what its import did."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.imports import TABLE_FEEDS, Amounts
from oddsdesk.model.quotes import AWAY, HOME
from oddsdesk.model.records import Capture
from oddsdesk.model.responses import BadRow, ColumnMeaning, ParsedResponse, SamplePrice
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.services.ingest.bets import BetCounts
from oddsdesk.services.ingest.changes import Change
from oddsdesk.services.ingest.venue_files import venue_rows

ROWS_REPORTED = 100


class RefusedRow(TypedDict):
    file: str
    line: int
    reason: str


class ColumnRow(TypedDict):
    column: str
    read_as: str | None


class SampleRow(TypedDict):
    file_line: int
    sport: str
    event: str
    starts_at: str
    score: str | None
    source: str
    market_type: str
    subject: str | None
    outcome: str
    line: float | None
    odds: float | None
    timing: str
    observed_at: str | None


class FileReport(TypedDict):
    file: str
    status: Literal["imported", "unchanged"]
    import_id: int | None
    dry_run: bool
    feed: str
    captures: int
    captures_already_held: int
    events: int
    quotes: int
    prices: int
    prices_already_held: int
    venue_rows: dict[str, int]
    replaced_imports: list[int]
    removed: Amounts
    quotes_kept_out: dict[str, int]
    refused_row_count: int
    refused_rows: list[RefusedRow]
    notes: list[str]
    columns: list[ColumnRow]
    sample: list[SampleRow]
    bets: NotRequired[BetCounts]


@dataclass
class ImportCounts:
    """Totals the size of some captures."""

    captures: int = 0
    size: int = 0
    prices: int = 0
    span: tuple[Instant, Instant] | None = None
    events: set[str] = field(default_factory=set)
    venue_rows: Counter[str] = field(default_factory=Counter)

    def add(self, capture: Capture) -> None:
        parsed = capture.parsed
        self.captures += not capture.is_continued
        self.size += parsed.size
        self.prices += sum(tally.prices for tally in capture.tallies)
        self.events.update(listing.event_id for listing in parsed.listings)
        self.venue_rows += venue_rows(parsed)
        times = [parsed.captured_at, *(self.span or ())]
        if parsed.feed in TABLE_FEEDS:
            times += (listing.known_at for listing in parsed.listings)
        self.span = min(times), max(times)


@dataclass
class Totals:
    """Totals what has been found in a file so far."""

    feed: str = ""
    whole: ImportCounts = field(default_factory=ImportCounts)
    new: ImportCounts = field(default_factory=ImportCounts)
    held: int = 0
    bad_row_count: int = 0
    has_facts: bool = False
    kept_out: Counter[str] = field(default_factory=Counter)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    columns: list[ColumnMeaning] = field(default_factory=list)
    sample: list[SamplePrice] = field(default_factory=list)
    bets: BetCounts | None = None

    def refuse(self, rows: list[BadRow]) -> None:
        self.bad_row_count += len(rows)
        self.bad_rows += rows[: ROWS_REPORTED - len(self.bad_rows)]

    def note(self, *notes: str) -> None:
        self.notes |= dict.fromkeys(notes)

    def see(self, parsed: ParsedResponse) -> None:
        self.feed = parsed.feed
        self.has_facts |= bool(parsed.listings or parsed.sports or venue_rows(parsed))
        self.note(*parsed.notes)
        self.refuse(parsed.bad_rows)
        self.bad_row_count += parsed.more_bad_rows
        self.columns, self.sample = parsed.columns or self.columns, parsed.sample or self.sample

    def take(self, capture: Capture) -> None:
        self.new.add(capture)
        self.kept_out.update(entry.reason for entry in capture.kept_out if entry.event_id)


def report_of(path: Path, totals: Totals, change: Change, *, dry_run: bool) -> FileReport:
    captures = change.added["captures"] + change.added["recordings"]
    has_news = totals.bets and totals.bets["added"] + totals.bets["updated"]
    report = FileReport(
        file=str(path),
        status="imported" if captures or change.going or has_news else "unchanged",
        import_id=change.coming[0].id if change.coming and not dry_run else None,
        dry_run=dry_run,
        feed=totals.feed,
        captures=captures,
        captures_already_held=totals.held + totals.new.captures - captures,
        events=len(totals.new.events),
        quotes=change.added["quotes"],
        prices=change.added["prices"],
        prices_already_held=totals.whole.prices - change.added["prices"],
        venue_rows=dict(totals.new.venue_rows),
        replaced_imports=[each.id for each in change.going],
        removed=change.removed,
        quotes_kept_out=dict(totals.kept_out.most_common()),
        refused_row_count=totals.bad_row_count,
        refused_rows=[RefusedRow(file=str(path), line=n, reason=why) for n, why in totals.bad_rows],
        notes=[*totals.notes, *change.notes],
        columns=[ColumnRow(column=name, read_as=meaning) for name, meaning in totals.columns],
        sample=[_sample_row(price) for price in totals.sample],
    )
    if totals.bets:
        report["bets"] = totals.bets
    return report


def _sample_row(price: SamplePrice) -> SampleRow:
    game = price.game
    return SampleRow(
        file_line=price.file_line,
        sport=game.sport,
        event=game.name,
        starts_at=rfc3339(game.starts_at),
        score=f"{game.home_score}-{game.away_score}" if game.completed else None,
        source=price.source,
        market_type=price.market_type,
        subject=price.subject,
        outcome={HOME: game.home, AWAY: game.away}.get(price.outcome) or price.outcome,
        line=price.line,
        odds=price.odds and round(price.odds, 6),
        timing=price.timing,
        observed_at=rfc3339(price.at) if price.timing == "timed" else None,
    )
