"""Recognises a bet history among tables, and reads its bets."""

from collections.abc import Sequence

from oddsdesk.feeds.bets import spreadsheet, trackers
from oddsdesk.feeds.bets.rows import History, Layout, words_of
from oddsdesk.feeds.formats.tables import Table
from oddsdesk.model.bets import Bet, numbered, profit_fault
from oddsdesk.model.responses import BadRow, ColumnMeaning, ParsedResponse, ReadOptions, Unreadable


class BetHistories:
    def __init__(self, options: ReadOptions, of_venues: Sequence[Layout]) -> None:
        self._options = options
        self._layouts = (*trackers.LAYOUTS, *of_venues, spreadsheet.LAYOUT)

    def layout_of(self, header: list[str]) -> Layout | None:
        return next((it for it in self._layouts if it.columns(header, self._options)), None)

    def parse(self, table: Table, layout: Layout) -> ParsedResponse:
        """Return the bets without the file's bytes, which may hold names."""
        history, bets, others = History(table, layout, self._options), list[Bet](), 0
        parsed = ParsedResponse(b"", layout.origin, self._options.now)
        for row in history:
            try:
                if len(row.cells.cells) > history.width:
                    raise ValueError("it has more cells than the header")
                if bet := layout.bet(row):
                    if fault := profit_fault(bet):
                        raise ValueError(fault)
                    bets.append(bet)
                others += not bet
            except ValueError as error:
                parsed.bad_rows.append(BadRow(row.line, str(error)))
        if parsed.bad_rows and not bets:
            line, why = parsed.bad_rows[0]
            raise Unreadable(f"is a bet history with no usable row. In line {line}, {why}")
        if not bets:
            raise Unreadable("is a bet history with no bets")
        if others:
            parsed.notes.append(f"{others:,} row(s) are no bets, such as deposits.")
        if history.has_local_times and not self._options.zone:
            parsed.notes.append("Times with no zone were read as UTC. --timezone says otherwise.")
        if layout is spreadsheet.LAYOUT:
            fields = {at: name for name, at in history.positions.items()}
            spelled = {name.replace("_", ""): name for name in words_of("columns")}
            parsed.columns = [
                ColumnMeaning(name, spelled.get(fields.get(at, "")))
                for at, name in enumerate(table.header)
            ]
            if unused := [name for name, meaning in parsed.columns if name and not meaning]:
                parsed.notes.append(f"Not used: {', '.join(unused[:20])}.")
        parsed.bets = numbered(bets)
        return parsed
