"""`oddsdesk doctor`, `backup`, `migrate` and `prune`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import REFUSED, open_context, print_done, print_json, print_value


def doctor(as_json: JsonFlag = False) -> None:
    """Check the settings, the store, the audit log, payments and feeds. It spends no credit."""
    from oddsdesk.services.upkeep.doctor import diagnose

    with open_context(as_json) as context:
        checks = diagnose(context)
    healthy = all(check["status"] != "failed" for check in checks)
    print_json({"ok": healthy, "data": checks}) if as_json else print_value(checks)
    if not healthy:
        raise typer.Exit(REFUSED)


def backup(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    as_json: JsonFlag = False,
) -> None:
    """Copy the desk safely while it is in use. The copy is a home: point ODDSDESK_HOME at it."""
    from oddsdesk.services.upkeep.backup import back_up

    with open_context(as_json) as context:
        report = back_up(context, folder)
    text = (
        f"Copied the database, {report['captures']:,} captures and {report['tape_files']:,} tape "
        f"files to {folder}, without feed keys."
    )
    if lost := report["captures_lost"] + report["tape_files_lost"]:
        text += f" {lost:,} files were absent; run `oddsdesk doctor`."
    print_done(report, as_json, text)


def migrate(
    objects_only: Annotated[
        bool,
        typer.Option("--objects-only", help="Add this home's objects to a bucket that is in use."),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Copy this home into database_url and object_store_url, and verify it. Nothing is deleted."""
    from oddsdesk.services.upkeep.migration import migrate as copy_across

    with open_context(as_json) as context:
        report = copy_across(context, objects_only=objects_only)
    lines = []
    if report["database"]:
        rows = sum(report["rows"].values())
        lines.append(f"Copied and verified {rows:,} rows in {report['database']}.")
    if report["object_store"]:
        lines.append(
            f"Copied and verified {report['objects']:,} objects in {report['object_store']}."
        )
    if lost := report["captures_lost"] + report["tape_files_lost"]:
        lines.append(f"{lost:,} files were absent; run `oddsdesk doctor`.")
    lines.append("Give every server these settings and the same signing key, and start it again.")
    print_done(report, as_json, "\n".join(lines))


def prune(
    older_than: Annotated[
        int | None,
        typer.Option(
            min=0, max=100_000, metavar="DAYS", help="Default: the setting capture_retention_days."
        ),
    ] = None,
    tapes_older_than: Annotated[
        int | None,
        typer.Option(
            min=0, max=100_000, metavar="DAYS", help="Also remove order book recordings this old."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove old raw captures, expired downloads and what killed imports left. Prices stay."""
    from oddsdesk.services.upkeep.retention import prune as apply_retention

    with open_context(as_json) as context:
        report = apply_retention(context, older_than, dry_run=dry_run, tape_days=tapes_older_than)
    verb, size = "Would remove" if dry_run else "Removed", report["raw_bytes"] / 2**20
    text = (
        f"{verb} {report['captures']:,} raw captures stored over {report['older_than_days']} "
        f"days ago ({size:,.1f} MiB uncompressed)."
    )
    if tapes_older_than is not None:
        text += f" {verb} {report['recordings']:,} recordings of order books."
    print_done(report, as_json, text)
