"""Implements `oddsdesk import`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli import transcripts
from oddsdesk.cli.imports import DryRunFlag, amounts_in_words, listed
from oddsdesk.cli.options import JsonFlag, checked
from oddsdesk.cli.output import REFUSED, open_context, print_json, print_value, progress_bar, say
from oddsdesk.model.contracts import VENUES
from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from oddsdesk.services.context import Context
    from oddsdesk.services.ingest.bets import BetCounts
    from oddsdesk.services.ingest.options import ImportOptions
    from oddsdesk.services.ingest.reports import FileReport
    from oddsdesk.services.mentions.importing import TranscriptReport

_ROWS_PRINTED = 20


def import_files(
    files: Annotated[
        list[Path],
        typer.Argument(
            help="Saved responses, streams, bundles, tables, transcripts or a folder of them."
        ),
    ],
    captured_at: Annotated[
        str | None,
        typer.Option(help="When it was saved. Default: the newest time in the file, else now."),
    ] = None,
    odds_format: Annotated[
        str | None,
        typer.Option(help="decimal, american or fractional, where the file does not show."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(help="For a table's times that have no zone. Default: UTC.")
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(help="dmy or mdy, where a table's dates do not show.")
    ] = None,
    market_id: Annotated[
        list[str] | None,
        typer.Option(help="Of a book or history that names none, or to take from an archive."),
    ] = None,
    constants: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="What a table lacks: --set sport=NFL."),
    ] = None,
    mappings: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="NAME=COLUMN", help="What a column holds: --map odds=Price."),
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(help="A workbook's sheet, by name or number.")
    ] = None,
    event_id: transcripts.LinkedEventOption = None,
    speaker: transcripts.Speaker = None,
    speaker_label: transcripts.SpeakerLabels = None,
    company: transcripts.CompanyOption = None,
    date: transcripts.Date = None,
    series: transcripts.SeriesOption = None,
    title: transcripts.TitleOption = None,
    rights: transcripts.RightsOption = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Read a file anew, in place of its earlier import.")
    ] = False,
    replaces: Annotated[
        list[int] | None,
        typer.Option(metavar="ID", help="The import to replace, where its file was moved."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace even where much would be lost.")
    ] = False,
    dry_run: DryRunFlag = False,
    yes_prices: Annotated[
        bool, typer.Option("--yes-prices", help="A Kalshi stream was recorded with use_yes_price.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Import odds, markets, order books or transcripts. Each file is stored whole, and once."""
    from oddsdesk.services.ingest.options import ImportOptions
    from oddsdesk.services.mentions.describing import Description

    given = {
        "captured_at": captured_at,
        "odds_format": odds_format,
        "timezone": timezone,
        "date_order": date_order,
        "market_id": ",".join(market_id or ()),
        "set": constants,
        "map": mappings,
        "sheet": sheet,
        "replace": replace,
        "replaces": replaces,
        "force": force,
        "dry_run": dry_run,
        "yes_prices": yes_prices,
    }
    options = checked(ImportOptions, given)
    names = {"speaker": speaker, "speaker_labels": speaker_label, "series": series, "title": title}
    stated = {"event_id": event_id, "company": company, "date": date, "rights": rights} | names
    described = {name: value for name, value in stated.items() if value}
    if event_id and (len(files) > 1 or not (speaker or company)):
        raise typer.BadParameter(
            "takes one file and --speaker or --company", param_hint="--event-id"
        )
    if event_id:
        checked(Description, described)
    if replaces and (len(files) > 1 or described):
        raise typer.BadParameter("takes one file, and no transcript", param_hint="--replaces")
    if force and not options.reads_anew:
        raise typer.BadParameter("needs --replace or --replaces", param_hint="--force")
    with open_context(as_json) as context:
        run = _Run(context, as_json)
        for path in files:
            with run.noting_refusal(path):
                run.take(path, options, described)
    reports, refused = run.reports, run.refused
    if as_json:
        causes = (
            {"error": refused[0]["error"], "message": " ".join(r["message"] for r in refused)}
            if refused
            else {}
        )
        print_json(
            {
                "ok": not refused,
                **causes,
                "data": {"files": [*reports, *run.transcripts], "refused_files": refused},
            }
        )
    elif len(run.transcripts) > 1 and not reports:
        say(f"{len(run.transcripts)} transcripts taken. Refused: {len(refused)}.")
    elif len(files) > 1:
        prices, rows = (sum(r[name] for r in reports) for name in ("prices", "refused_row_count"))
        markets = sum(report["venue_rows"].get("markets", 0) for report in reports)
        also = f" and {markets:,} prediction markets" if markets else ""
        say(
            f"{len(reports)} files taken, with {prices:,} new prices{also}. "
            f"Refused: {len(refused)} files, {rows:,} rows."
        )
    if dry_run and not as_json:
        apart = " Each file was compared with the store, not with the others." * (len(files) > 1)
        say(f"This was a dry run: nothing was stored or removed.{apart}")
    if refused:
        raise typer.Exit(REFUSED)


@dataclass
class _Run:
    context: "Context"
    as_json: bool
    reports: "list[FileReport]" = field(default_factory=list)
    transcripts: "list[TranscriptReport]" = field(default_factory=list)
    refused: list[dict[str, str]] = field(default_factory=list)

    def take(self, path: Path, options: "ImportOptions", described: Mapping[str, object]) -> None:
        from oddsdesk.services.ingest.files import import_file
        from oddsdesk.services.mentions.batches import transcript_imports

        spoken = transcript_imports(self.context, path, described, options)
        if spoken is None:
            with progress_bar(path.name) as progress:
                self.reports.append(import_file(self.context, path, options, progress))
            if not self.as_json:
                _print_report(self.reports[-1])
        for take_one in spoken or ():
            with self.noting_refusal(path):
                self.transcripts.append(take_one())
                if not self.as_json:
                    transcripts.print_transcript_report(self.transcripts[-1])

    @contextmanager
    def noting_refusal(self, path: Path) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.refused.append(
                {"file": str(path), "error": refusal.code, "message": refusal.message}
            )
            if not self.as_json:
                say(f"Refused: {refusal.message}", stderr=True)


def _print_report(report: "FileReport") -> None:
    if bets := report.get("bets"):
        _print_bets(f"{report['file']}: {report['feed']}", bets)
    elif report["status"] == "unchanged":
        say(f"{report['file']}: already imported; nothing changed.")
    elif report["feed"] in VENUES:
        rows = ", ".join(f"{count:,} {name}" for name, count in report["venue_rows"].items())
        say(f"{report['file']}: {report['feed']}, {rows or 'no rows'}.")
    else:
        held = report["captures_already_held"]
        say(
            f"{report['file']}: {report['feed']}, {report['events']:,} events, "
            f"{report['quotes']:,} quotes, {report['prices']:,} prices "
            f"from {report['captures']:,} capture(s)"
            + (f"; {held:,} more were held already." if held else ".")
        )
    if report["status"] == "imported" and (held := report["prices_already_held"]):
        say(f"  {held:,} more prices in it were held already.")
    if replaced := report["replaced_imports"]:
        verbs = ("would replace", "would remove") if report["dry_run"] else ("replaces", "removes")
        removed = amounts_in_words(report["removed"])
        say(f"  It {verbs[0]} import {listed(replaced)}, which {verbs[1]} {removed}.")
        if not report["dry_run"]:
            say(f"  `oddsdesk imports restore {replaced[-1]}` undoes this.")
    if kept_out := report["quotes_kept_out"]:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in kept_out.items())
        say(f"  Kept out of the consensus: {counts}.")
    for row in report["refused_rows"][:_ROWS_PRINTED]:
        say(f"  Refused {row['file']}, line {row['line']}: {row['reason']}")
    if (more := report["refused_row_count"] - _ROWS_PRINTED) > 0:
        where = "--json" if bets else "oddsdesk call get_pipeline_health reason=bad_row"
        say(f"  And {more:,} more: `{where}` lists them.")
    for note in report["notes"]:
        say(f"  {note}")
    if report["dry_run"] and report["columns"]:
        _print_reading(report)


def _print_bets(name: str, bets: "BetCounts") -> None:
    say(
        f"{name}, {bets['added']:,} new bets, {bets['updated']:,} updated, "
        f"{bets['already_held']:,} held already. `oddsdesk bets` grades them."
    )
    if bets["batch"]:
        say(f"  `oddsdesk bets remove {bets['batch']}` takes the new ones back.")
    if bets["removed_earlier"]:
        say(f"  {bets['removed_earlier']:,} stay removed. See `oddsdesk bets --status removed`.")


def _print_reading(report: "FileReport") -> None:
    """Show how a table's columns were understood, and its first prices."""
    used = [each for each in report["columns"] if each["read_as"]]
    unused = [each["column"] for each in report["columns"] if not each["read_as"]]
    say("")
    print_value(used)
    if any(unused):
        say(f"Not used: {', '.join(filter(None, unused))}.")
    rows = [dict(row) for row in report["sample"]]
    shown = [name for name in (rows or [{}])[0] if any(row[name] is not None for row in rows)]
    if shown:
        say("")
        print_value([{name: row[name] for name in shown} for row in rows])
