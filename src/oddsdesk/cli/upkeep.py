"""Implements `oddsdesk doctor`, `backup`, `recover`, `migrate` and `prune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import (
    REFUSED,
    open_context,
    print_done,
    print_json,
    print_value,
    progress_bar,
)

if TYPE_CHECKING:
    from oddsdesk.services.upkeep.retention import Pruned

_FILES_SHOWN = 20


def doctor(
    venues: Annotated[
        bool, typer.Option("--venues", help="Instead check each route of the venues and feeds.")
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(help="As --venues, and write field names and types to this new file."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the settings, the store, the audit log, payments and feeds. It spends no credit."""
    if venues or report:
        from oddsdesk.cli.route_checks import check_venues

        raise typer.Exit(0 if check_venues(report, as_json) else REFUSED)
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
    """Copy the desk while it is in use, and verify the copy. It is a home of its own."""
    from oddsdesk.services.upkeep.backup import back_up

    with open_context(as_json) as context:
        report = back_up(context, folder)
    lines = [
        f"Copied and verified the database, {report['captures']:,} captures, "
        f"{report['tape_files']:,} tape files and {report['audit_entries']:,} audit entries in "
        f"{folder}, without feed keys.",
        *(f"Removed {draft}, which a killed backup left." for draft in report["drafts_removed"]),
    ]
    print_done(report, as_json, "\n".join(lines))


def recover(
    forget_damaged: Annotated[
        bool,
        typer.Option(
            "--forget-damaged", help="Also give up captures and tape files that are lost or broken."
        ),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Take back in the captures, tapes and journals that a lost or older database does not know."""
    from oddsdesk.services.upkeep.recovery import recover as take_back_in

    with open_context(as_json) as context, progress_bar("Captures") as progress:
        report = take_back_in(context, forget_damaged=forget_damaged, progress=progress)
    left_out = report["left_out"]
    lines = [
        f"Took back in {report['captures']:,} captures, {report['tape_files']:,} tape files and "
        f"{report['journals']:,} journals.",
        *report["notes"],
        *(f"Gave up {address}." for address in report["forgotten"]),
        *(f"Left out {each['file']}: {each['why']}" for each in left_out[:_FILES_SHOWN]),
    ]
    if len(left_out) > _FILES_SHOWN:
        lines.append(f"{len(left_out):,} files were left out in all; --json lists them.")
    lines.append(
        "Keys, credits, approvers, boosts, the audit log, manual links, what you follow, saved "
        "runs and live transcripts are only in the database. Only a backup restores them. "
        "An import that was removed or replaced may be back: see `oddsdesk imports`."
    )
    print_done(report, as_json, "\n".join(lines))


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
    unknown: Annotated[
        bool,
        typer.Option("--unknown", help="Also remove the files that the database does not know."),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove old raw captures, expired downloads and what killed imports left. Prices stay."""
    from oddsdesk.services.upkeep.retention import prune as apply_retention

    with open_context(as_json) as context:
        report = apply_retention(
            context, older_than, dry_run=dry_run, tape_days=tapes_older_than, remove_unknown=unknown
        )
    print_done(report, as_json, "\n".join(_pruned_lines(report, tapes_older_than is not None)))


def _pruned_lines(report: "Pruned", with_tapes: bool) -> list[str]:
    from oddsdesk.services.upkeep.inventory import advice_on, in_words

    verb = "Would remove" if report["dry_run"] else "Removed"
    lines = [
        *(report["files"] if report["dry_run"] else ()),
        f"{verb} {report['captures']:,} raw captures stored over {report['older_than_days']} "
        f"days ago ({report['raw_bytes'] / 2**20:,.1f} MiB uncompressed).",
    ]
    if with_tapes:
        lines.append(
            f"{verb} {report['recordings']:,} recordings of order books, in "
            f"{report['tape_files']:,} tape files."
        )
    if report["downloads"]:
        lines.append(f"{verb} {report['downloads']:,} expired downloads.")
    if report["staged_captures"]:
        lines.append(f"{verb} the hidden rows of {report['staged_captures']:,} staged captures.")
    if report["leftover_files"]:
        lines.append(f"{verb} {report['leftover_files']:,} files that unfinished work left.")
    if unknown := in_words(report["unknown"]):
        lines.append(
            f"{verb} {unknown} that the database does not know."
            if report["unknown_removed"]
            else advice_on(report["unknown"])
        )
    return lines
