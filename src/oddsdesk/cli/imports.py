"""Implements `oddsdesk imports`, which lists, removes, restores and purges imports."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_done

if TYPE_CHECKING:
    from oddsdesk.model.imports import Amounts
    from oddsdesk.services.ingest.imports import ChangeReport, ImportRow

app = typer.Typer(help="List imported files, and remove or restore one.")

ImportId = Annotated[int, typer.Argument(metavar="ID", help="As `oddsdesk imports` shows it.")]
DryRunFlag = Annotated[
    bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")
]


@app.callback(invoke_without_command=True)
def list_all(invocation: typer.Context, as_json: JsonFlag = False) -> None:
    if invocation.invoked_subcommand:
        if as_json:
            raise typer.BadParameter("goes after the command", param_hint="--json")
        return
    from oddsdesk.services.ingest.imports import list_imports

    with open_context(as_json) as context:
        rows = list_imports(context)
    empty = None if rows else "Nothing has been imported."
    print_done(rows if as_json else [_brief(row) for row in rows], as_json, empty)


@app.command()
def remove(import_id: ImportId, dry_run: DryRunFlag = False, as_json: JsonFlag = False) -> None:
    """Take an import out of every answer. It can be restored."""
    from oddsdesk.services.ingest.imports import remove_import

    with open_context(as_json) as context:
        report = remove_import(context, import_id, dry_run=dry_run)
    print_done(report, as_json, _in_words(report, f"restore {import_id}"))


@app.command()
def restore(import_id: ImportId, dry_run: DryRunFlag = False, as_json: JsonFlag = False) -> None:
    """Bring back a removed import, or a replaced one in place of its replacement."""
    from oddsdesk.services.ingest.imports import restore_import

    with open_context(as_json) as context:
        report = restore_import(context, import_id, dry_run=dry_run)
    displaced = report["removed_imports"]
    print_done(report, as_json, _in_words(report, f"restore {displaced[-1]}" if displaced else ""))


@app.command()
def purge(import_id: ImportId, dry_run: DryRunFlag = False, as_json: JsonFlag = False) -> None:
    """Delete a removed or replaced import for good."""
    from oddsdesk.services.ingest.imports import purge_import

    with open_context(as_json) as context:
        report = purge_import(context, import_id, dry_run=dry_run)
    text = (
        f"{'Would purge' if dry_run else 'Purged'} import {import_id} ({report['file']}): "
        f"{report['captures']:,} capture(s) and {report['tape_files']:,} tape file(s)."
    )
    print_done(report, as_json, text)


def amounts_in_words(amounts: "Amounts") -> str:
    counts = {
        "events": amounts["events"],
        "prices": amounts["prices"],
        "venue records": amounts["venue_records"],
        "capture(s)": amounts["captures"],
        "recording(s)": amounts["recordings"],
    }
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "nothing"


def listed(ids: Iterable[int]) -> str:
    return ", ".join(map(str, ids))


def _brief(row: "ImportRow") -> dict[str, object]:
    state = f"replaced by {row['replaced_by']}" if row["state"] == "replaced" else row["state"]
    return {
        "id": row["id"],
        "imported_at": row["imported_at"],
        "state": state,
        "feed": row["feed"],
        "events": row["events"],
        "rows": row["prices"] + row["other_rows"],
        "refused": row["refused_rows"],
        "file": row["file"],
    }


def _in_words(report: "ChangeReport", undoing: str) -> str:
    dry_run, lines = report["dry_run"], []
    if ids := listed(report["restored_imports"]):
        verb = "Would restore" if dry_run else "Restored"
        lines.append(f"{verb} import {ids}: {amounts_in_words(report['added'])}.")
    if ids := listed(report["removed_imports"]):
        verb = "Would remove" if dry_run else "Removed"
        lines.append(f"{verb} import {ids}: {amounts_in_words(report['removed'])}.")
    lines += (f"  {note}" for note in report["notes"])
    if undoing and not dry_run:
        lines.append(f"  `oddsdesk imports {undoing}` undoes this.")
    return "\n".join(lines)
