"""Registers the commands. Each imports what it needs when it runs, so `serve` starts quickly."""

import atexit
import gc
import logging
from typing import Annotated

import typer

from oddsdesk.cli import (
    alerts,
    approvals,
    arbs,
    audit,
    bets,
    board,
    call,
    collect,
    config,
    edges,
    export,
    importing,
    imports,
    install,
    keys,
    match,
    moves,
    price,
    profile,
    search,
    serve,
    sql,
    strategies,
    transcripts,
    upkeep,
)
from oddsdesk.cli.demo import command as demo
from oddsdesk.model.version import VERSION

app = typer.Typer(
    help="A self-hosted odds desk for AI agents, served over MCP.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # A traceback that shows local variables could show a key.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"oddsdesk {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    pass


app.command()(demo.demo)
app.command(short_help="Serve MCP over stdio, or MCP, REST and the desk over HTTP.")(serve.serve)
app.command(short_help="Connect an MCP client, such as Claude Code.")(install.install)
app.command("import")(importing.import_files)
app.command(short_help="Run any tool that an agent has.")(call.call)
app.command()(search.search)
app.command()(edges.edges)
app.command()(arbs.arbs)
app.command(short_help="Match the held markets across venues, for arbs.")(match.match)
app.command()(moves.moves)
app.command()(price.price)
app.command()(board.board)
app.add_typer(bets.app, name="bets")
app.command()(bets.positions)
app.command()(alerts.alerts)
app.command()(sql.sql)
app.command(short_help="Show or set your books, odds format and time zone.")(profile.profile)
app.command(short_help="Confirm a match of events, contracts or a transcript.")(board.link)
app.command(short_help="Reject such a match.")(board.unlink)
app.command(short_help="Fetch the venues' markets or a sport's odds, once.")(collect.sync)
app.command()(collect.record)
app.command()(strategies.sim)
app.command(short_help="Run a strategy file on the live feed.")(strategies.run)
app.command(short_help="Feed a live transcript from text, captions or audio.")(transcripts.listen)
app.command("approve", help="Show a proposed boost, and approve it with your passphrase.")(
    approvals.decision_command("approve")
)
app.command("deny", help="Show a proposed boost, and deny it with your passphrase.")(
    approvals.decision_command("deny")
)
app.command("withdraw", help="Take back a published boost, with your passphrase.")(
    approvals.decision_command("withdraw")
)
app.command()(approvals.gate)
app.command()(audit.verify)
app.command(short_help="Check the settings, the store and the feeds.")(upkeep.doctor)
app.command(short_help="Copy the desk while it is in use, and verify the copy.")(upkeep.backup)
app.command(short_help="Take back in files that the database does not know.")(upkeep.recover)
app.command(short_help="Copy this home into PostgreSQL and S3.")(upkeep.migrate)
app.command(short_help="Remove old raw captures and leftovers. Prices stay.")(upkeep.prune)
app.add_typer(imports.app, name="imports")
app.add_typer(export.app, name="export")
app.add_typer(approvals.app, name="approver")
app.add_typer(audit.app, name="audit")
app.add_typer(keys.app, name="key")
app.add_typer(keys.namespaces, name="namespace")
app.add_typer(strategies.app, name="strategy")
app.add_typer(config.app, name="config")


def main() -> None:
    gc.set_threshold(50_000)  # Loading libraries makes many objects and no garbage.
    atexit.register(gc.freeze)  # Or Python would walk all of those objects as it exits.
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("stamina").setLevel(logging.ERROR)  # A retry's outcome is reported anyway.
    app(prog_name="oddsdesk")
