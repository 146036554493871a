"""Reads JSON as one document or one a line, with or without `{captured_at, response}` wrappers."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TextIO

import msgspec

from oddsdesk.feeds.formats import limits
from oddsdesk.model.responses import BadRow, Unreadable
from oddsdesk.model.time import Instant, from_epoch, parse_instant

_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_STRING = re.compile(rb'"[^"]*"')
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_ONE_BRACKET = bytes.maketrans(b"{}", b"[]")
_BYTE_OFFSET = re.compile(r"\(byte (\d+)\)")


class Document(NamedTuple):
    raw: bytes
    """The bytes that are stored as the capture."""
    body: bytes
    """The response itself, without any wrapper."""
    line: int = 1
    captured_at: Instant | None = None
    in_series: bool = False

    def line_of(self, part: msgspec.Raw) -> int:
        return self.line + self.raw.count(b"\n", 0, max(self.raw.find(part), 0))


class _Wrapper(msgspec.Struct):
    captured_at: object = None
    response: msgspec.Raw = msgspec.Raw()


def opening_of(head: bytes) -> str:
    return head[:4096].decode(json.detect_encoding(head), "ignore").lstrip()


def is_json(head: bytes) -> bool:
    # The first line of a series may be as bad as any other.
    opening = opening_of(head)
    return opening.startswith(("[", "{")) or opening.partition("\n")[2].startswith('{"')


def read_documents(stream: TextIO) -> Iterator[Document | BadRow]:
    """Yield each JSON document in a file, or a `BadRow` for one that cannot be read.

    A file that is cut off or past a limit raises `Unreadable`, possibly after some rows.
    """
    head = list(islice(_numbered_lines(stream), 2))
    stream.seek(0)
    if not _is_series(head):
        yield from _whole(stream.read(limits.MAX_CAPTURE_BYTES + 1).encode())
        return
    _check_length(stream)
    cut_at = None
    for number, line in _numbered_lines(stream):
        try:
            yield _unwrap(line.strip(), number, in_series=True)
            cut_at = None
        except msgspec.DecodeError as error:
            cut_at = number if _is_cut(error) else None
            yield BadRow(number, str(error))
    if cut_at:
        raise Unreadable(f"is cut off in its last line ({cut_at})")


def check_nesting(raw: bytes) -> None:
    """Refuse JSON that is nested too deeply. Each pass removes one level of brackets."""
    structure = _ESCAPE.sub(b"", raw).translate(_ONE_BRACKET, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = _STRING.sub(b"", structure)
    for _ in range(limits.MAX_NESTING):
        brackets = brackets.replace(b"[]", b"")
    if b"[]" in brackets or brackets.count(b"[") > limits.MAX_NESTING:
        raise Unreadable(f"is nested deeper than the limit of {limits.MAX_NESTING} levels")


def _check_length(stream: TextIO) -> None:
    """Refuse a series that is over the limits, before any of it is stored."""
    lines = size = 0
    while chunk := stream.read(limits.MIB):
        lines, size = lines + chunk.count("\n"), size + len(chunk)
        if lines > limits.MAX_SERIES_LINES or size > limits.MAX_SERIES_BYTES:
            raise Unreadable(limits.TOO_LONG)
    stream.seek(0)


def _numbered_lines(stream: TextIO) -> Iterator[tuple[int, bytes]]:
    number = size = 0
    while line := stream.readline(limits.MAX_CAPTURE_BYTES + 1).encode():
        number, size = number + 1, size + len(line)
        if len(line) > limits.MAX_CAPTURE_BYTES:
            raise Unreadable(f"has a line ({number}) that {limits.TOO_LARGE}")
        if number > limits.MAX_SERIES_LINES or size > limits.MAX_SERIES_BYTES:
            raise Unreadable(limits.TOO_LONG)
        if not line.isspace():
            yield number, line


def _is_series(head: list[tuple[int, bytes]]) -> bool:
    """Whether the file holds one JSON document a line.

    The second line decides where the first is damaged; an array's lines never do.
    """
    if len(head) < 2:
        return False
    (_, first), (_, second) = head
    return _is_json(first) or (
        first.lstrip()[:1] != b"[" and second[:1] == b"{" and _is_json(second)
    )


def _is_json(raw: bytes) -> bool:
    check_nesting(raw)
    try:
        msgspec.json.decode(raw, type=msgspec.Raw)
    except msgspec.DecodeError:
        return False
    return True


def _is_cut(error: msgspec.DecodeError) -> bool:
    return "truncated" in str(error)


def _whole(raw: bytes) -> Iterator[Document | BadRow]:
    if len(raw) > limits.MAX_CAPTURE_BYTES:
        raise Unreadable(limits.TOO_LARGE)
    try:
        document = _unwrap(raw, 1, in_series=False)
        items = msgspec.json.decode(raw, type=list[msgspec.Raw]) if _is_array(raw) else []
    except msgspec.DecodeError as error:
        if _is_cut(error):
            raise Unreadable("is cut off: its JSON does not end") from None
        offset = _BYTE_OFFSET.search(str(error))
        line = 1 + raw.count(b"\n", 0, int(offset[1])) if offset else 1
        raise Unreadable(f"cannot be read at line {line}: {error}") from None
    if not items or not _wrapper_of(bytes(items[0])).response:
        yield document
        return
    line, end = 1, 0
    for item in map(bytes, items):
        start = raw.index(item, end)
        line += raw.count(b"\n", end, start)
        try:
            yield _unwrap(item, line, in_series=True)
        except msgspec.DecodeError as error:
            yield BadRow(line, str(error))
        line, end = line + item.count(b"\n"), start + len(item)


def _is_array(raw: bytes) -> bool:
    return raw.lstrip().startswith(b"[")


def _wrapper_of(raw: bytes) -> _Wrapper:
    if raw.lstrip().startswith(b"{"):
        return msgspec.json.decode(raw, type=_Wrapper)
    msgspec.json.decode(raw, type=msgspec.Raw)
    return _Wrapper()


def _unwrap(raw: bytes, line: int, *, in_series: bool) -> Document:
    check_nesting(raw)
    wrapper = _wrapper_of(raw)
    if not wrapper.response:
        return Document(raw, raw, line, None, in_series)
    try:
        captured_at = instant_of(wrapper.captured_at)
    except ValueError:
        raise msgspec.ValidationError("captured_at is not an RFC 3339 or Unix time") from None
    return Document(raw, bytes(wrapper.response), line, captured_at, in_series)


def instant_of(stamp: object) -> Instant:
    if isinstance(stamp, str):
        return parse_instant(stamp)
    if isinstance(stamp, int | float):
        return from_epoch(stamp)
    raise ValueError("not a time")
