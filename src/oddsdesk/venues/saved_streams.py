"""Reads saved WebSocket streams, which have a frame a line, bare or as `{received_ms, frame}`."""

import hashlib
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO, NamedTuple, TextIO

import msgspec

from oddsdesk.feeds.formats import limits
from oddsdesk.feeds.formats.documents import instant_of
from oddsdesk.feeds.saved import unpacked
from oddsdesk.model.contracts import Venue
from oddsdesk.model.responses import BadRow, Unreadable
from oddsdesk.model.time import CLOCK_SKEW, MINUTE, Instant
from oddsdesk.replay.tape_writer import TapeWriter
from oddsdesk.venues.registry import adapters
from oddsdesk.venues.streams import Adopt, OutOfStep, StreamReader, is_plain_text

MAX_STREAM_BYTES = limits.MAX_SERIES_BYTES

_LINES_SNIFFED, _FRAMES_SNIFFED = 1000, 20
_FRAMES_AWAITING_A_TIME = 10_000
_SILENCE = 5 * MINUTE
_NOTICE = re.compile(rb"[A-Z ]*|p[io]ng")
"""The plain text that venues send among their frames, such as PONG or NO NEW ASSETS."""
_FAULTS = (msgspec.DecodeError, ValueError, ArithmeticError, RecursionError)


class Frame(NamedTuple):
    line: int
    body: bytes
    received_at: object = None


class _TimedFrame(msgspec.Struct, gc=False):
    frame: msgspec.Raw = msgspec.Raw()
    received_ms: object = None


@dataclass
class Survey:
    """Holds what one pass over a saved stream shows, before anything is stored."""

    venue: Venue
    stream: type[StreamReader]
    sha256: str = ""
    has_receipt_times: bool = False
    has_changes: bool = False
    yes_prices: bool | None = None


_wrapper = msgspec.json.Decoder(_TimedFrame).decode


def survey(file: BinaryIO) -> Survey | None:
    """Scan a saved stream, or return None for any other file. A lone frame may be a response."""
    head = list(islice(frames_in(file, _LINES_SNIFFED), _FRAMES_SNIFFED))
    found = next(filter(None, (_recognised(frame.body) for frame in head)), None)
    is_alone = len(head) == 1 and not head[0].received_at
    if found is None or (is_alone and found.stream.FRAME_IS_A_RESPONSE):
        return None
    digest = hashlib.sha256()
    for frame in frames_in(file):
        digest.update(b"%a %b\n" % (frame.received_at, frame.body))
        found.has_receipt_times |= frame.received_at is not None
        found.has_changes |= found.stream.CHANGE_MARK in frame.body
        if found.yes_prices is None and found.stream.UNSTATED_QUOTING:
            with suppress(*_FAULTS):
                found.yes_prices = found.stream.shows_yes_prices(frame.body)
    found.sha256 = digest.hexdigest()
    return found


def frames_in(file: BinaryIO, most_lines: int | None = None) -> Iterator[Frame]:
    with unpacked(file) as stream:
        encoding = json.detect_encoding(stream.read(4))
        stream.seek(0)
        text = io.TextIOWrapper(stream, encoding, "replace")
        try:
            yield from _frames(text, most_lines)
        finally:
            if not stream.closed:
                text.detach()


def _frames(text: TextIO, most_lines: int | None) -> Iterator[Frame]:
    size, empty, most = 0, 0, limits.MAX_CAPTURE_BYTES
    first, second = text.readline(most), text.readline(most)
    text.seek(0)
    if first.strip() in ("[", "{") or not second:
        yield from (_unwrapped(1, body) for body in _in_document(text.read(most).encode()))
        return
    for number, line in enumerate(islice(iter(lambda: text.readline(most), ""), most_lines), 1):
        if (size := size + len(line)) > MAX_STREAM_BYTES:
            raise Unreadable(f"is over the limit of {MAX_STREAM_BYTES // limits.MIB:,} MiB")
        if body := line.strip().encode():
            yield _unwrapped(number, body)
        elif (empty := empty + 1) > limits.MAX_SERIES_LINES:
            raise Unreadable(f"is over the limit of {limits.MAX_SERIES_LINES:,} empty lines")


def _in_document(document: bytes, depth: int = 2) -> Iterator[bytes]:
    """Yield the frames in one JSON list, or in an object whose fields are frames or such lists."""
    with suppress(*_FAULTS):
        value = msgspec.json.decode(document, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
        if isinstance(value, dict) and value.keys() & {"frame", "type", "event_type", "asset_id"}:
            yield msgspec.json.format(document, indent=-1)
        elif depth and (isinstance(value, list) or "response" not in value):
            for each in value.values() if isinstance(value, dict) else value:
                yield from _in_document(bytes(each), depth - 1)


def _unwrapped(line: int, body: bytes) -> Frame:
    if b'"frame"' in body:
        with suppress(*_FAULTS):
            if inner := bytes((wrapper := _wrapper(body)).frame):
                is_text = inner.startswith(b'"')
                frame = msgspec.json.decode(inner, type=str).encode() if is_text else inner
                return Frame(line, frame, wrapper.received_ms)
    return Frame(line, body)


def _recognised(frame: bytes) -> Survey | None:
    for adapter in adapters():
        with suppress(*_FAULTS):
            if (stream := adapter.stream()) and stream.recognises(frame):
                return Survey(adapter.name, stream)
    return None


@dataclass
class Playback:
    """Reads a saved stream onto a tape as if it were arriving."""

    found: Survey
    tape_writer: TapeWriter
    adopt: Adopt
    now: Instant
    untimed_at: Instant | None
    """The time to use if nothing in the file has one."""
    frame_count: int = 0
    reader: StreamReader = field(init=False)

    def __post_init__(self) -> None:
        yes_prices = bool(self.found.yes_prices)
        self.reader = self.found.stream.for_file(
            self.tape_writer, self.adopt, yes_prices=yes_prices
        )

    def play(self, file: BinaryIO) -> Iterator[BadRow | None]:
        """Read the frames, yielding after each. One with no time takes the next one's."""
        waiting: list[Frame] = []
        for frame in frames_in(file):
            if _NOTICE.fullmatch(frame.body):
                continue
            waiting.append(frame)
            at = self._time_of(frame)
            if at is not None or len(waiting) > _FRAMES_AWAITING_A_TIME:
                yield from self._read(waiting, at)
                waiting = []
        yield from self._read(waiting, None)

    def _time_of(self, frame: Frame) -> Instant | None:
        try:
            if (stamp := frame.received_at) is not None:
                is_digits = isinstance(stamp, str) and stamp.isdigit()
                at: Instant | None = instant_of(int(str(stamp)) if is_digits else stamp)
            elif self.found.has_receipt_times:
                return None
            else:
                at = self.reader.stamp_of(frame.body)
        except _FAULTS:
            return None
        if at is not None and at > self.now + CLOCK_SKEW:
            raise Unreadable(f"has a frame from the future in line {frame.line}")
        if (
            at is not None
            and at < self.tape_writer.now - _SILENCE
            and frame.received_at is not None
        ):
            raise Unreadable(f"goes back in time at line {frame.line}. Import its parts apart")
        return at

    def _read(self, frames: list[Frame], at: Instant | None) -> Iterator[BadRow | None]:
        before = self.tape_writer.now
        if frames and not self.tape_writer.advance(at or before or self.untimed_at or 0):
            raise Unreadable("has no times in it. Pass --captured-at")
        for frame in frames:
            self.frame_count += 1
            yield self._read_one(frame, before, is_timed=frame is frames[-1])

    def _read_one(self, frame: Frame, before: Instant, *, is_timed: bool) -> BadRow | None:
        if self.tape_writer.now - before > _SILENCE:
            with suppress(*_FAULTS):  # No frame marks a reconnection, but new books follow one.
                if self.reader.may_begin_connection(frame.body):
                    self.tape_writer.gap(self.reader.book_states.values(), "silence", before)
        if is_plain_text(frame.body):
            return BadRow(frame.line, "it is not JSON")
        try:
            self.reader.read(frame.body, self.tape_writer.now if is_timed else before)
        except OutOfStep as fault:
            return BadRow(frame.line, str(fault)) if fault.reason == "unreadable_frame" else None
        return None
