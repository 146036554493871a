"""What every command shares: `--json`, printing, and the exit status of a refusal."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from rich.console import Console

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]

REFUSED = 1
_CONTROL_CHARACTERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPE_WIDTH = 200


def console(*, stderr: bool = False) -> "Console":
    """Markup is off, because most of what is printed is text from a feed or a user."""
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def inert(text: str) -> str:
    """Text that cannot move the cursor or recolour a terminal."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def say(text: str, *, stderr: bool = False) -> None:
    typer.echo(inert(text), err=stderr)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".")
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {cell(item)}" for key, item in value.items() if item is not None)
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, Mapping) for item in value)
        return ("\n" if nested else ", ").join(map(cell, value))
    return inert(str(value))


def print_table(rows: Sequence[Mapping[str, Any]], *, stderr: bool = False) -> None:
    """Columns that are empty in every row are left out."""
    from rich import box
    from rich.table import Table

    names = list(dict.fromkeys(name for row in rows for name in row if cell(row[name])))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in names:
        table.add_column(name, overflow="fold", no_wrap=name.endswith("_id"))
    for row in rows:
        table.add_row(*(cell(row.get(name)) for name in names))
    console(stderr=stderr).print(table)


def print_refusal(envelope: Mapping[str, Any]) -> None:
    say(f"Refused ({envelope['error']}): {envelope['message']}", stderr=True)
    for entry in envelope.get("missing", ()):
        say(f"  {entry['what']}: {entry['why']}", stderr=True)
    if alternatives := envelope.get("alternatives"):
        print_table(alternatives, stderr=True)


@contextmanager
def refusals_exit(as_json: bool) -> Iterator[None]:
    """Prints a refusal raised inside, and ends the command with status 1."""
    try:
        yield
    except Refusal as refusal:
        from oddsdesk.operations.envelope import refusal_envelope

        (print_json if as_json else print_refusal)(refusal_envelope(refusal))
        raise typer.Exit(REFUSED) from None
