"""Decides what only a whole table can show: its order of dates and each source's notation."""

from collections import defaultdict
from dataclasses import dataclass, field

from oddsdesk.feeds.formats.cells import date_order_of, numeric_date_in, read_number
from oddsdesk.feeds.tables.melting import GameRow
from oddsdesk.feeds.tables.notation import decimal_mark_of, notation_of
from oddsdesk.model.markets import family_of
from oddsdesk.model.responses import DateOrder, OddsFormat, Unreadable
from oddsdesk.model.sources import source_key

_ODDS_KEPT = 5000


@dataclass
class Survey:
    has_times: bool = False
    has_closes: bool = False
    _dates: dict[str, tuple[int, str]] = field(default_factory=dict)
    _odds: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _winners_lines: set[str] = field(default_factory=set)

    def add(self, row: GameRow) -> None:
        self.has_times |= bool(row.observed_at)
        for text in (row.starts_at, row.observed_at):
            if day := numeric_date_in(text):
                self._dates.setdefault(day, (row.number, text))
        for price in row.prices:
            self.has_closes |= price.timing == "closing"
            texts = self._odds[source_key(price.source)]
            if price.odds is not None and len(texts) < _ODDS_KEPT:
                texts.append(price.odds)
            if len(self._winners_lines) < 2 and family_of(price.market_type) == "winner":
                self._winners_lines.add(price.line)

    @property
    def has_filler_line(self) -> bool:
        """Whether every winner's price has one and the same line, which then means nothing."""
        return len(self._winners_lines) == 1

    def date_order(self, stated: DateOrder | None) -> DateOrder | None:
        return date_order_of(self._dates.values(), stated=stated)

    def decimal_marks(self) -> dict[str, str | None]:
        return {source: decimal_mark_of(odds) for source, odds in self._odds.items()}

    def notations(self, stated: OddsFormat | None) -> dict[str, OddsFormat | None]:
        """Return each source's odds format, since one sheet may mix American odds and fractions."""
        texts = self._odds
        notations = {source: notation_of(odds) for source, odds in texts.items()}
        if "fractional" in (stated, *notations.values()):
            for source, odds in texts.items():
                if notations[source] == "decimal" and all(text.isdigit() for text in odds if text):
                    notations[source] = "fractional"  # Its 3 may be 3/1, so it is refused.
        shown = {notation for notation in notations.values() if notation}
        if stated and stated not in shown and all(notations.values()) and shown:
            raise Unreadable(
                f"holds {' and '.join(sorted(shown))} odds, not {stated} as --odds-format says"
            )
        usual = stated or (shown.pop() if len(shown) == 1 else None)
        for source, notation in notations.items():
            if not (notation or usual) and any((read_number(t) or 0) >= 100 for t in texts[source]):
                raise Unreadable(
                    f"has prices of {source} that could be decimal or American odds. "
                    "Pass --odds-format"
                )
        return {source: notation or usual for source, notation in notations.items()}
