"""Implements `oddsdesk install`, which makes an MCP client start this desk."""

import os
import shlex
import sys
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.cli.options import (
    AudienceName,
    AudienceOption,
    JsonFlag,
    ReadOnlyFlag,
    Toolsets,
    toolset_names,
)
from oddsdesk.cli.output import REFUSED, print_json, print_refusal, refusals_exit, say
from oddsdesk.model.refusal import Missing, Refusal

if TYPE_CHECKING:
    from oddsdesk.outlets.clients.entry import ServerEntry
    from oddsdesk.outlets.clients.locations import McpClient

_KEY = "odds_api_key"
_KEY_COMMAND = f"`oddsdesk config set {_KEY}`"
_KEY_HINT = f"Kalshi, Polymarket and ESPN need no key. For more books, run {_KEY_COMMAND}."


class InstallTarget(StrEnum):
    CLAUDE_CODE = "claude-code"
    CLAUDE_DESKTOP = "claude-desktop"
    CURSOR = "cursor"
    CODEX = "codex"
    VSCODE = "vscode"
    ALL = "all"


def install(
    client: Annotated[
        InstallTarget,
        typer.Argument(case_sensitive=False, help="A client, or all that are on this machine."),
    ],
    demo: Annotated[
        bool, typer.Option("--demo", help="Add a separate entry that serves made-up data.")
    ] = False,
    read_only: ReadOnlyFlag = False,
    toolsets: Toolsets = None,
    audience: AudienceOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add oddsdesk to an MCP client's configuration, after backing the file up."""
    from oddsdesk.outlets.clients.entry import server_entry

    with refusals_exit(as_json):
        is_on_a_terminal = sys.stdin.isatty() and sys.stdout.isatty()
        if is_on_a_terminal and not (audience or toolsets or demo or dry_run or as_json):
            audience = _asked_audience()
        names = toolset_names(toolsets)
        entry = server_entry(demo=demo, read_only=read_only, toolsets=names, audience=audience)
        reports = [_report(chosen, entry, dry_run) for chosen in _clients(client)]
        refused = [report for report in reports if report["status"] == "refused"]
        if as_json:
            data = {"name": entry.name, "dry_run": dry_run, "clients": reports}
            if refused:
                raise _refusal(refused, data)
            print_json({"ok": True, "data": data | {"hint": None if demo else _key_hint()}})
            return
        for report in reports:
            _print_report(report, entry.name, dry_run)
        if not demo and len(refused) < len(reports):
            _settle_key(may_ask=not dry_run and is_on_a_terminal)
        if refused:
            raise typer.Exit(REFUSED)


def _asked_audience() -> AudienceName | None:
    say("A shorter list of tools leaves an agent more room.")
    choices = [*AudienceName, "all"]
    while (
        typed := typer.prompt(f"Is it for {', '.join(choices)}?", "all").strip().lower()
    ) not in choices:
        say("Type one of those.")
    return None if typed == "all" else AudienceName(typed)


def _clients(target: InstallTarget) -> "list[McpClient]":
    from oddsdesk.outlets.clients.locations import is_present, known_clients

    known = known_clients(sys.platform, Path.home(), os.environ)
    if target is not InstallTarget.ALL:
        return [client for client in known if client.name == target]
    if present := [client for client in known if is_present(client)]:
        return present
    raise Refusal(
        "not_found",
        "No MCP client was found on this machine. Start yours once, or name it in place of `all`.",
        alternatives=[{"client": client.name, "file": str(client.file)} for client in known],
    )


def _report(client: "McpClient", entry: "ServerEntry", dry_run: bool) -> dict[str, Any]:
    from oddsdesk.outlets.clients.register import register

    report = {"client": client.name, "file": str(client.file)}
    try:
        done = register(client, entry, dry_run=dry_run)
    except Refusal as refusal:
        return report | {"status": "refused", "error": refusal.code, "message": refusal.message}
    return report | {
        "status": done.status,
        "entry": done.fields,
        "backup": done.backup and str(done.backup),
        "notes": done.notes,
    }


def _refusal(refused: list[dict[str, Any]], data: Mapping[str, object]) -> Refusal:
    return Refusal(
        refused[0]["error"],
        " ".join(report["message"] for report in refused),
        missing=[Missing(what=report["client"], why=report["message"]) for report in refused],
        meta=data,
    )


def _print_report(report: dict[str, Any], name: str, dry_run: bool) -> None:
    client, status = report["client"], report["status"]
    if status == "refused":
        print_refusal(report | {"message": f"{client}: {report['message']}"})
        return
    verb = "is" if status == "unchanged" else "would be" if dry_run else "was"
    say(f"{client}: {name} {verb} {status} in {report['file']}")
    entry = report["entry"]
    variables = [f"{key}={shlex.quote(value)}" for key, value in entry.get("env", {}).items()]
    say(f"  Runs: {' '.join([*variables, shlex.join([entry['command'], *entry['args']])])}")
    if report["backup"]:
        say(f"  Backup: {report['backup']}")
    for note in report["notes"]:
        say(f"  {note}")
    if status != "unchanged" and not dry_run:
        say("  Restart the client to load it.")


def _key_hint() -> str | None:
    from oddsdesk.model.settings import ENV_PREFIX, default_home, read_config

    try:
        if read_config(default_home()).get(_KEY):
            return None
    except Refusal as refusal:
        # The client's file is written by now, so this is no reason to report a failure.
        return refusal.message
    if os.environ.get(ENV_PREFIX + _KEY.upper()):
        return f"A client may not see the key in this shell. Store it with {_KEY_COMMAND}."
    return _KEY_HINT


def _settle_key(*, may_ask: bool) -> None:
    from oddsdesk.model.settings import CONFIG_FILE, default_home
    from oddsdesk.services.upkeep.config_file import store_setting

    hint = _key_hint()
    if hint == _KEY_HINT and may_ask and (key := _ask_for_key()):
        home = default_home()
        try:
            store_setting(home, _KEY, key)
        except OSError as error:
            raise Refusal(
                "not_configured",
                f"The key cannot be stored in {home}: {error.strerror}. "
                f"Fix that and run {_KEY_COMMAND}.",
            ) from None
        say(f"The key is stored in {home / CONFIG_FILE}.")
    elif hint:
        say(hint)


def _ask_for_key() -> str:
    question = "Your key for The Odds API (hidden; Enter skips)"
    try:
        return str(typer.prompt(question, default="", hide_input=True, show_default=False)).strip()
    except typer.Abort:
        return ""
