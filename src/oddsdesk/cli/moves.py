"""Implements `oddsdesk moves`."""

from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli import short_forms as short
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import print_answer
from oddsdesk.cli.short_forms import Row

if TYPE_CHECKING:
    from oddsdesk.services.display import Display

_NAMES_SHOWN = 2


def moves(
    sport: short.Sport = None,
    event_id: short.EventId = None,
    market_type: short.EveryType = None,
    start: Annotated[str | None, typer.Option(help="A time, or -6h. Default: -1h.")] = None,
    min_move: Annotated[str | None, typer.Option(help="Points of probability. Default: 1.")] = None,
    sources: short.Sources = None,
    reference: Annotated[str | None, typer.Option(help="Whose moves count. Default: all.")] = None,
    starts_before: short.StartsBefore = None,
    include_started: Annotated[bool, typer.Option("--include-started")] = False,
    odds_format: short.Notation = None,
    as_of: short.AsOf = None,
    limit: short.Limit = None,
    cursor: short.Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """What moved, who led and who is behind. Short for: call find_moves"""
    short.run_tool("find_moves", locals(), print_moves)


def print_moves(answer: Row, display: "Display") -> None:
    short.print_noted_rows(
        [
            (
                _cells(row, display),
                short.game_line(row, display),
                [c["text"] for c in row["caveats"]],
            )
            for row in answer["data"]
        ]
    )
    meta = answer["meta"]
    found = f"{meta['total']} move(s) in {meta['events_searched']} game(s)"
    print_answer({**answer, "data": f"{found} since {display.time(meta['start'])}."}, "--cursor ")


def _cells(row: Row, display: "Display") -> dict[str, str]:
    from oddsdesk.model.sources import source_title
    from oddsdesk.model.titles import bet_title

    def price(each: Row) -> str:
        line = "" if each["line"] == row["line"] else f" on {each['line']:g}"
        return f"{source_title(each['source'])} {display.odds(each['quoted_odds'])}{line}"

    has_moved = (
        None not in (row["line_then"], row["line_now"]) and row["line_then"] != row["line_now"]
    )
    return {
        "move": f"{row['move']:+.1f}",
        "bet": bet_title(row),
        "chance": f"{row['probability_then']:.1%} to {row['probability_now']:.1%}",
        "line": f"{row['line_then']:g} to {row['line_now']:g}" if has_moved else "",
        "first": _few([source_title(source) for source in row["moved_first"]]),
        "behind": _few([price(each) for each in row["behind"]]),
    }


def _few(texts: list[str]) -> str:
    more = [f"and {len(texts) - _NAMES_SHOWN} more"] if len(texts) > _NAMES_SHOWN else []
    return " ".join([", ".join(texts[:_NAMES_SHOWN]), *more])
