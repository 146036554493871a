"""Writes the caller's own bets as a flat table, for one query or one export."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from oddsdesk.model.research import Column
from oddsdesk.model.tables import shipped_table
from oddsdesk.outlets.tables import write_table
from oddsdesk.services.bets.ledger import graded_ledger
from oddsdesk.services.bets.rows import bet_row, sport_of
from oddsdesk.services.context import Context
from oddsdesk.services.profile import read_profile

BETS = "bets"


def declared() -> tuple[str, list[Column]]:
    table = shipped_table("oddsdesk.services.research", "data/tables.toml")[BETS]
    return table["about"], [Column(name, *its) for name, its in table["columns"].items()]


def write_bets(context: Context, path: Path) -> int:
    """Return the count. These rows are a namespace's own, so they never join the shared files."""
    columns, reference = declared()[1], list(read_profile(context).reference or ()) or None
    is_granted = context.key is None or BETS in context.key.toolsets
    graded = graded_ledger(context, reference).bets if is_granted else []

    def rows() -> Iterator[Sequence[object]]:
        for each in reversed(graded):
            bet, legs = each.bet, each.bet.legs
            row = dict(bet_row(each)) | {
                "sport": sport_of(each),
                "origin": bet.origin,
            }
            row |= {
                "paper": bet.is_paper,
                "free_bet": bet.is_free,
                "text": " | ".join(leg.text for leg in legs) or None,
            }
            yield [row.get(column.name) for column in columns]

    return write_table(path, columns, rows())
