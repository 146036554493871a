"""Writes a file of whole books, with nothing between them, as a tape of samples."""

from collections.abc import Iterable

from oddsdesk.model import tape
from oddsdesk.model.tape import GapReason
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import OrderBook
from oddsdesk.replay.tape_writer import BookState, TapeWriter, whole_book

_OF_A_CONNECTION = ("silence", "missed_frames", "disconnected")


class SampleWriter(TapeWriter):
    """Keeps every book whole and marks it as a sample, so that a reader knows its true age."""

    def snapshot(self, book_state: BookState, book: OrderBook) -> None:
        if not book_state.is_settled:
            book_state.sides = dict(book.bids), dict(book.asks)
            book_state.is_known, book_state.gap, book_state.confirmed_at = True, None, self.now
            terms, sides = book_state.terms, book_state.sides
            self.rows += whole_book(
                self.now, book_state.index, terms, sides, tape.SNAPSHOT, self.now
            )

    def gap(
        self, book_states: Iterable[BookState], reason: GapReason, since: Instant | None = None
    ) -> None:
        if reason not in _OF_A_CONNECTION:  # Samples never claimed to be continuous.
            super().gap(book_states, reason, since)

    def hiccup(self, book_states: Iterable[BookState], reason: GapReason) -> None:
        pass

    def checkpoint(self, book_state: BookState) -> None:
        pass
