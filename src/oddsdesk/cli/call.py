"""Implements `oddsdesk call`, which runs any operation and prints a table or JSON."""

from typing import Annotated

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_done, show


def call(
    tool: Annotated[str | None, typer.Argument(help="Leave it out to list the tools.")] = None,
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run any tool, such as: call get_fair_price event_id=evt_... market_type=spreads"""
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.operations.remote import remote_of

    given = _pairs(arguments or [])
    with open_context(as_json) as context:
        runner = remote_of(context) or Pipeline(context)
        if tool is not None:
            show(runner.call(tool.replace("-", "_"), given), as_json)
            return
        rows = [{"tool": name, "use": each.description} for name, each in runner.listed().items()]
        print_done(rows, as_json)


def _pairs(arguments: list[str]) -> dict[str, str]:
    given: dict[str, str] = {}
    for position, argument in enumerate(arguments, start=1):
        name, equals, value = argument.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or name in given:
            raise typer.BadParameter(f"argument {position} is not a new NAME=VALUE pair")
        given[name] = value
    return given
