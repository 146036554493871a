"""Defines the base class for readers of the venues' WebSocket streams."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, Self

import msgspec

from oddsdesk.model.tape import GapReason
from oddsdesk.model.time import Instant
from oddsdesk.replay.tape_writer import BookState, TapeWriter

Adopt = Callable[[str, str | None], BookState | None]
"""Returns a wanted market's book state, given its id and the asset of its first book."""


def no_others(market_id: str, asset: str | None) -> None:
    """Adopt no market. This suits a reader whose book states are set by its owner."""


def is_plain_text(frame: bytes) -> bool:
    """Whether a frame is neither JSON nor what is left of JSON that lost its beginning."""
    return not frame.lstrip().startswith((b"[", b"{")) and b"}" not in frame


class OutOfStep(Exception):
    """Some books are no longer known, and only a new connection will bring them back."""

    def __init__(self, message: str, reason: GapReason) -> None:
        super().__init__(message)
        self.reason = reason


class StreamReader(ABC):
    """Reads the frames of one connection, or of one saved file, onto a tape."""

    CAPACITY: ClassVar[int] = 200
    """One connection takes at most this many markets."""
    PING: ClassVar[str | None] = None
    """The text to send as a ping, if the protocol's own ping is not used."""
    PONG: ClassVar[bytes | None] = None
    """The text that answers `PING`."""
    FRAME_IS_A_RESPONSE: ClassVar[bool] = False
    """Whether a file of one frame without a time is to be read as an ordinary response."""
    CHANGE_MARK: ClassVar[bytes] = b""
    """A file with this in no frame has only whole books, and is a series of samples."""
    UNSTATED_QUOTING: ClassVar[str | None] = None
    """The note to give if `shows_yes_prices` cannot tell how a saved stream is quoted."""

    def __init__(self, tape_writer: TapeWriter, adopt: Adopt = no_others) -> None:
        self.tape_writer, self.adopt = tape_writer, adopt
        self.book_states: dict[str, BookState] = {}
        """The state of each market's book, by the venue's key."""
        self.wants_listing = False
        """Whether the stream reported a change whose details only the listing has."""

    @classmethod
    def for_file(cls, tape_writer: TapeWriter, adopt: Adopt, *, yes_prices: bool) -> Self:
        return cls(tape_writer, adopt)

    def for_next_connection(self) -> Self:
        return type(self)(self.tape_writer)

    @staticmethod
    @abstractmethod
    def recognises(frame: bytes) -> bool:
        """Whether a saved frame is of this venue's stream."""

    @staticmethod
    @abstractmethod
    def stamp_of(frame: bytes) -> Instant | None:
        """Return the venue's own time in a frame."""

    @staticmethod
    def shows_yes_prices(frame: bytes) -> bool | None:
        """Whether the NO side is quoted at YES prices. None where the frame does not show it."""
        return None

    @staticmethod
    def may_begin_connection(frame: bytes) -> bool:
        """Whether a saved frame that follows a long silence is the sign of a reconnection."""
        return False

    def read(self, frame: bytes, earliest: Instant | None = None) -> None:
        """Read one frame. If it is unreadable, the gap starts at `earliest` where that is given."""
        try:
            self._read(frame)
        except (msgspec.DecodeError, ValueError, ArithmeticError, RecursionError) as error:
            why = f"a frame cannot be read: {error}"
            raise self.lose("unreadable_frame", why, earliest) from None

    def lose(self, reason: GapReason, why: str, since: Instant | None = None) -> OutOfStep:
        self.tape_writer.gap(self.book_states.values(), reason, since)
        return OutOfStep(why[:300], reason)

    @abstractmethod
    def subscription(self, assets: Sequence[Sequence[str]], *, is_first: bool) -> list[object]:
        """Return the messages that subscribe to more markets, given by ticker or by assets."""

    @abstractmethod
    def _read(self, frame: bytes) -> None: ...

    def _book_state(self, venue: str, key: str, asset: str | None = None) -> BookState | None:
        if key not in self.book_states and (book_state := self.adopt(f"{venue}:{key}", asset)):
            self.book_states[key] = book_state
        return self.book_states.get(key)
