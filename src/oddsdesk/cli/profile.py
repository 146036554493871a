"""Implements `oddsdesk profile`."""

from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli import short_forms as short
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import print_missing, say
from oddsdesk.cli.short_forms import Row

if TYPE_CHECKING:
    from oddsdesk.services.display import Display


def profile(
    my_sources: Annotated[str | None, typer.Option(help="Such as draftkings,kalshi.")] = None,
    reference: Annotated[str | None, typer.Option(help="sharp, or the names of sources.")] = None,
    commissions: Annotated[str | None, typer.Option(help="In percent: matchbook=4")] = None,
    odds_format: short.Notation = None,
    timezone: Annotated[str | None, typer.Option(help="Such as America/New_York.")] = None,
    stake: short.Stake = None,
    clear: Annotated[str | None, typer.Option(help="The parts to unset, or all.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show or set your books, odds format and time zone. Short for: call set_profile"""
    short.run_tool("set_profile", locals(), _print_profile)


def _print_profile(answer: Row, _: "Display") -> None:
    from oddsdesk.model.sources import source_title

    held = answer["data"]
    rates = (f"{source_title(name)} {rate:g}%" for name, rate in held["commissions"].items())
    parts = {
        "my-sources": ", ".join(map(source_title, held["my_sources"])),
        "reference": ", ".join(map(source_title, held["reference"])),
        "commissions": ", ".join(rates),
        "odds-format": held["odds_format"],
        "timezone": held["timezone"],
        "stake": held["stake"] and f"${held['stake']:,.2f}",
    }
    say("\n".join(f"{name:<13}{text or 'not set'}" for name, text in parts.items()))
    print_missing(answer, stderr=False)
