"""Declares the reads that only the pages make. They are granted and charged as tools are."""

from functools import partial

from oddsdesk.operations.operation import FromProfile, Operation
from oddsdesk.operations.table import GATE
from oddsdesk.services.backtest.overview import list_simulations
from oddsdesk.services.bets.listing import get_bets_over_time
from oddsdesk.services.board.board import get_books_board
from oddsdesk.services.gate.listing import search_audit_trail
from oddsdesk.services.history.movement import get_movement
from oddsdesk.services.matches.likely import list_likely_matches
from oddsdesk.services.scans.screen import get_books_screen, get_screen

_AS_A_BOARD: tuple[FromProfile, ...] = ("sources", "reference", "stake", "commissions")
_read = partial(Operation, description="", is_bounded=False)

PAGE_READS = {
    each.name: each
    for each in (
        _read(get_screen, "markets", from_profile=_AS_A_BOARD),
        _read(get_books_screen, "odds", from_profile=_AS_A_BOARD),
        _read(get_books_board, "odds", from_profile=_AS_A_BOARD),
        _read(get_movement, "history", from_profile=("reference",)),
        _read(get_bets_over_time, "bets", from_profile=("reference",)),
        _read(list_likely_matches, "markets"),
        _read(list_simulations, "sim"),
        _read(search_audit_trail, GATE, credits=0),
    )
}
