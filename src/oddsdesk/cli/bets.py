"""Implements `oddsdesk bets`, `positions` and `export bets`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli import short_forms as short
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_answer, print_done, say
from oddsdesk.cli.render import table
from oddsdesk.cli.short_forms import Row

if TYPE_CHECKING:
    from oddsdesk.services.display import Display

app = typer.Typer(
    help="How your bets have done. Short for: call get_bets", invoke_without_command=True
)

Paper = Annotated[bool, typer.Option("--paper", help="The paper account.")]
BetId = Annotated[str, typer.Argument(help="A bet's id, or the batch that an import printed.")]


@app.callback()
def bets(
    command: typer.Context,
    status: Annotated[
        str | None, typer.Option(help="Such as open, settled, win or removed.")
    ] = None,
    sport: short.Sport = None,
    source: Annotated[str | None, typer.Option(help="A book or a venue.")] = None,
    start: Annotated[str | None, typer.Option(help="Placed from then, as -30d.")] = None,
    end: Annotated[str | None, typer.Option(help="Placed by then.")] = None,
    group_by: Annotated[str | None, typer.Option(help="sport, book, market or month.")] = None,
    paper: Paper = False,
    odds_format: short.Notation = None,
    limit: short.Limit = None,
    cursor: short.Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    options = {name: value for name, value in locals().items() if name != "command"}
    if command.invoked_subcommand is None:
        short.run_tool("get_bets", options, partial(_print_bets, group_by=group_by or ""))


@app.command()
def remove(bet_id: BetId, as_json: JsonFlag = False) -> None:
    """Take a bet or an import's bets out of the ledger."""
    short.run_tool("log_bet", locals() | {"status": "removed"}, _print_change)


@app.command()
def restore(bet_id: BetId, as_json: JsonFlag = False) -> None:
    """Undo a removal."""
    short.run_tool("log_bet", locals() | {"status": "restored"}, _print_change)


@app.command()
def sync(as_json: JsonFlag = False) -> None:
    """Read new trades from the accounts in the setting bet_accounts."""
    from oddsdesk.services.bets.renewals import read_accounts

    with open_context(as_json) as context:
        added = read_accounts(context)
    print_done({"added": added}, as_json, f"{added:,} new trades. `oddsdesk bets` grades them.")


def positions(
    paper: Paper = False,
    limit: short.Limit = None,
    cursor: short.Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """What is open, and its worth. Short for: call get_positions"""
    short.run_tool("get_positions", locals(), _print_positions)


def export_bets(
    out: Annotated[Path, typer.Option(help="A name that ends in .csv or .parquet.")],
    as_json: JsonFlag = False,
) -> None:
    """A row a bet, with its result and closing line value."""
    from oddsdesk.services.research.own_bets import write_bets

    with open_context(as_json) as context:
        context.require_output_path(out)
        count = write_bets(context, out)
    print_done({"file": str(out), "rows": count}, as_json, f"Wrote {count:,} bets to {out}.")


def _print_change(answer: Row, _: "Display") -> None:
    data = answer["data"]
    undo = f" `oddsdesk bets restore {data['bet_id']}` undoes this." * (data["status"] == "removed")
    say(f"{data['count']:,} bet(s) {data['status']}.{undo}")


def _print_bets(answer: Row, display: "Display", group_by: str) -> None:
    from oddsdesk.model.sources import source_title

    if groups := answer["meta"].get("groups"):
        rows = [
            {"group": _group_title(it["group"], group_by), **_summary_cells(it)} for it in groups
        ]
        say("\n".join(table(rows)))
    else:
        short.print_noted_rows(
            [
                (
                    {
                        "placed": display.time(row["placed_at"], "%d %b %Y"),
                        "bet": _title(row),
                        "at": source_title(row["source"]) if row["source"] else "",
                        "odds": display.odds(row["odds"]),
                        "stake": _money(row["stake"]),
                        "result": row["status"],
                        "profit": _money(row["profit"], "+"),
                        "clv": _percent(row["clv_pct"]),
                    },
                    " ".join(filter(None, (_event(row), f"({row['bet_id']})"))),
                    [each["text"] for each in row.get("caveats", ())],
                )
                for row in answer["data"]
            ]
        )
    cells = _summary_cells(answer["meta"]["summary"])
    text = ", ".join(f"{name} {value}" for name, value in cells.items() if value)
    print_answer(
        {**answer, "data": f"In all: {text}.", **({"page": {}} if groups else {})}, "--cursor "
    )


def _group_title(group: str, group_by: str) -> str:
    from oddsdesk.model.sources import source_title
    from oddsdesk.model.titles import market_title
    from oddsdesk.services.bets.listing import OTHER_NAMES
    from oddsdesk.services.display import sport_title

    titles: dict[str, Callable[[str], str]] = {
        "source": source_title,
        "sport": sport_title,
        "market_type": market_title,
    }
    typed = group_by.strip().lower()
    return titles.get(OTHER_NAMES.get(typed, typed), str)(group)


def _print_positions(answer: Row, _: "Display") -> None:
    from oddsdesk.model.sources import source_title

    lines = []
    for row in answer["data"]:
        ends = {"best": _money(row["best_profit"], "+"), "worst": _money(row["worst_profit"], "+")}
        lines.append({"holding": _event(row), "at": "", **_worth(row), **ends})
        lines += (
            {"holding": f"  {_title(it)}", "at": source_title(it["source"] or ""), **_worth(it)}
            for it in row["holdings"]
        )
    if lines:
        say("\n".join(table(lines)))
    total = answer["meta"]["summary"]
    text = f"{_money(total['cost'])} is at risk on {total['events']} event(s)."
    print_answer({**answer, "data": text}, "--cursor ")


def _event(row: Row) -> str:
    from oddsdesk.services.display import game_title

    return game_title(row) if row["event"] else ""


def _title(row: Row) -> str:
    from oddsdesk.model.titles import bet_title

    is_plain = row["market_type"] in ("parlay", "contract") or row["market_type"].startswith(
        "other"
    )
    title = row.get("text") or (
        row["outcome"] if is_plain else bet_title({"subject": None, "sport": "", **row})
    )
    return str(title[:48])


def _worth(row: Row) -> dict[str, str]:
    return {
        "cost": _money(row["cost"]),
        "value": _money(row["value"]),
        "exit": _money(row["exit_value"]),
    }


def _summary_cells(row: Row) -> dict[str, str]:
    def estimate(name: str) -> str:
        ends = row[f"{name}_interval"]
        return _percent(row[f"{name}_pct"]) + (
            f" ({ends[0]:+.1f} to {ends[1]:+.1f})" if ends else ""
        )

    return {
        "bets": f"{row['count']:,}",
        "staked": _money(row["staked"]),
        "profit": _money(row["profit"], "+"),
        "ROI": estimate("roi"),
        "CLV": estimate("clv"),
    }


def _money(amount: float | None, sign: str = "") -> str:
    return "" if amount is None else f"{amount:{sign},.2f}"


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:+.1f}%"
