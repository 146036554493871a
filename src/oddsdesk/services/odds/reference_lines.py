"""The lines that a reference quotes in one market, with any sources left out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant
from oddsdesk.pricing.ceilings import Ceilings, consensus_ceilings
from oddsdesk.pricing.consensus import Chances, fair_chances
from oddsdesk.services.odds.reference import (
    consensus_books,
    operator_count,
    sharp_books,
    sources_needed,
)
from oddsdesk.services.odds.source_names import is_sharp
from oddsdesk.services.odds.view import View

Operators = frozenset[str]


class QuotedLine(NamedTuple):
    """The reference's fair probabilities at one line, and the quotes behind them."""

    chances: Chances
    quotes: list[CurrentQuote]


QuotedLines = Mapping[float | None, QuotedLine]


class ReferenceLines:
    """One market type and subject of a game. Each answer is worked out once."""

    def __init__(
        self,
        view: View,
        estimates: Sequence[tuple[CurrentQuote, Chances]],
        reference: Sequence[str] | None,
    ) -> None:
        """`estimates` holds the usable quotes with their de-vigged probabilities."""
        self.view, self._reference, self._needed = view, reference, sources_needed(reference)
        self.newest: Instant = max(item.quote.seen_at for item, _ in estimates)
        self._chances = {id(item): chances for item, chances in estimates}
        self._by_line: dict[float | None, list[tuple[str, CurrentQuote]]] = {}
        for item, _ in sorted(estimates, key=lambda it: (-it[0].quote.seen_at, it[0].quote.source)):
            operator = source_of(item.quote.source).operator
            self._by_line.setdefault(item.quote.line, []).append((operator, item))
        self._operators = {
            line: frozenset(operator for operator, _ in its) for line, its in self._by_line.items()
        }
        self._consensus_at: dict[tuple[float | None, Operators], QuotedLine | None] = {}
        self._consensus: dict[Operators, QuotedLines] = {}
        self._sharp: dict[Operators, QuotedLines] = {}

    def sharp(self, left_out: Operators) -> QuotedLines:
        """Return the lines of the first sharp tier that is not left out."""
        if left_out not in self._sharp:
            self._sharp[left_out] = self._new_sharp(left_out)
        return self._sharp[left_out]

    def consensus(self, left_out: Operators) -> QuotedLines:
        """Return the lines at which enough operators are left to make a consensus."""
        if left_out not in self._consensus:
            lines = {}
            for line, operators in self._operators.items():
                key = line, left_out & operators
                if key not in self._consensus_at:
                    others = [item for name, item in self._by_line[line] if name not in left_out]
                    books = consensus_books(others, self._reference)
                    self._consensus_at[key] = self._quoted(
                        books, needed=self._needed_without(key[1])
                    )
                if quoted := self._consensus_at[key]:
                    lines[line] = quoted
            self._consensus[left_out] = lines
        return self._consensus[left_out]

    def ceilings(self) -> Ceilings:
        """Return bounds on the consensus that hold with any one operator left out."""
        estimates, anchors = {}, []
        for line, its in self._by_line.items():
            items = [item for _, item in its]
            estimates[line] = [self._chances[id(item)] for item in items]
            if operator_count(consensus_books(items, self._reference)) > self._needed:
                anchors.append(line)
        return consensus_ceilings(estimates, anchors)

    def _needed_without(self, left_out: Operators) -> int:
        """Return how many operators make a price. With no books, one venue may judge another."""
        if not left_out or (self._reference and not is_sharp(self._reference)):
            return self._needed
        quotes = (item.quote for its in self._by_line.values() for _, item in its)
        return 1 if all(source_of(it.source).kind == "venue" for it in quotes) else self._needed

    def _new_sharp(self, left_out: Operators) -> QuotedLines:
        if left_out:
            usual = self.sharp(frozenset())
            used = (item.quote.source for quoted in usual.values() for item in quoted.quotes)
            if left_out.isdisjoint(source_of(source).operator for source in used):
                return usual
        others = [i for its in self._by_line.values() for name, i in its if name not in left_out]
        by_line: dict[float | None, list[CurrentQuote]] = {}
        for item in sharp_books(others):
            by_line.setdefault(item.quote.line, []).append(item)
        return {
            line: quoted for line, its in by_line.items() if (quoted := self._quoted(its, needed=1))
        }

    def _quoted(self, newest_first: list[CurrentQuote], *, needed: int) -> QuotedLine | None:
        chosen: dict[str, CurrentQuote] = {}
        for item in newest_first:
            chosen.setdefault(source_of(item.quote.source).operator, item)
        if len(chosen) < needed:
            return None
        quotes = list(chosen.values())
        chances = fair_chances([self._chances[id(item)] for item in quotes], needed=needed)
        return QuotedLine(chances, quotes) if chances else None
