"""Runs the tool behind a short command, and prints its answer as the profile asks."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.cli.output import open_context, say, show
from oddsdesk.cli.render import table

if TYPE_CHECKING:
    from oddsdesk.services.display import Display

Row = Mapping[str, Any]

Sport = Annotated[str | None, typer.Option(help="Such as NFL.")]
EventId = Annotated[str | None, typer.Option(help="From: call list_events")]
EveryType = Annotated[str | None, typer.Option(help="Default: all.")]
Sources = Annotated[str | None, typer.Option(help="Where you can bet, or all.")]
Stake = Annotated[str | None, typer.Option(help="Dollars, fees included. Default: 100.")]
StartsBefore = Annotated[str | None, typer.Option(help="A time, or +6h or today.")]
MaxAge = Annotated[str | None, typer.Option(help="Default: 900.")]
Notation = Annotated[str | None, typer.Option(help="decimal, american or fractional.")]
AsOf = Annotated[str | None, typer.Option(help="A time, or -2h.")]
Limit = Annotated[str | None, typer.Option(help="How many to show.")]
Cursor = Annotated[str | None, typer.Option(help="From the last page.")]


def run_tool(tool: str, options: Row, printer: Callable[[Row, "Display"], None]) -> None:
    """Call a tool with the options that were given. `options` also holds `as_json`."""
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.operations.remote import remote_of
    from oddsdesk.services.display import display_for

    given = {name: value for name, value in options.items() if value}
    as_json = given.pop("as_json", False)
    with open_context(as_json) as context:
        answer = (remote_of(context) or Pipeline(context)).call(tool, given)
        if as_json or not answer["ok"]:
            show(answer, as_json)
        else:
            printer(answer, display_for(context, given.get("odds_format", "").strip().lower()))


def print_noted_rows(rows: list[tuple[dict[str, str], str, list[str]]]) -> None:
    """Print rows of cells, each with its game under its `bet`, and then each note once."""
    notes: dict[str, int] = {}
    lines = []
    for cells, game, its_notes in rows:
        numbers = [notes.setdefault(text, len(notes) + 1) for text in its_notes]
        lines += [cells | {"notes": ",".join(map(str, numbers))}, {"bet": f"  {game}"}]
    if lines:
        say("\n".join([*table(lines), *(f"[{number}] {text}" for text, number in notes.items())]))


def game_line(row: Row, display: "Display") -> str:
    from oddsdesk.services.display import game_title

    return f"{game_title(row)}, {display.time(row['starts_at'])}"


def age_cell(row: Row) -> str:
    return "" if row["age_seconds"] is None else f"{row['age_seconds']}s"
