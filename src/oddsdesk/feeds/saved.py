"""Recognises a saved file by its content, never its name, and hands it to its feed's parser."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

import msgspec

from oddsdesk.feeds.base import DocumentParser
from oddsdesk.feeds.formats import limits
from oddsdesk.feeds.formats.documents import Document, read_documents
from oddsdesk.feeds.formats.tables import decode, find_table
from oddsdesk.feeds.own_csv import wire as own_csv_wire
from oddsdesk.feeds.registry import LIVE_FEEDS, table_formats
from oddsdesk.model.responses import BadRow, ParsedResponse, ReadOptions, Unreadable

_JSON_BEGINS = re.compile(r'^[\[{][\s{]*"', re.MULTILINE)
_KNOWN_MISTAKES = {
    "<": "is a web page or XML, not data. Download it again",
    "PK\x03\x04": "is a workbook or a zip archive. Save it as CSV, or unpack it",
}
_GZIP = b"\x1f\x8b"


def read_saved(
    file: BinaryIO, options: ReadOptions, *more_parsers: DocumentParser
) -> Iterator[ParsedResponse | BadRow]:
    """Yield each parsed response in a saved file, or a `BadRow` for a line that is unusable.

    It may raise `Unreadable` after some responses, and the caller must then keep none.
    """
    with unpacked(file) as stream:
        head = _peek(stream, 4096)
        encoding = json.detect_encoding(head)
        opening = head.decode(encoding, "ignore").lstrip()
        if not opening:
            raise Unreadable("is empty")
        for mark, cause in _KNOWN_MISTAKES.items():
            if opening.startswith(mark):
                raise Unreadable(cause)
        # The first line of a series may be as bad as any other.
        if opening.startswith(("[", "{")) or opening.partition("\n")[2].startswith('{"'):
            with io.TextIOWrapper(stream, encoding, newline="") as text:
                parsers = [*(feed.saved_parser(options) for feed in LIVE_FEEDS), *more_parsers]
                yield from _from_json(read_documents(text), parsers)
        else:
            yield _from_table(stream.read(limits.MAX_CAPTURE_BYTES + 1), options)


@contextmanager
def unpacked(file: BinaryIO) -> Iterator[BinaryIO]:
    """Open a file from its start, unpacking gzip. Bad packing or encoding raises `Unreadable`."""
    if file.seek(0, io.SEEK_END) > limits.MAX_SERIES_BYTES:
        raise Unreadable(limits.TOO_LONG)
    file.seek(0)
    try:
        yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if _peek(file, 2) == _GZIP else file
    except EOFError:
        raise Unreadable("is cut off: its gzip stream does not end") from None
    except (gzip.BadGzipFile, zlib.error):
        raise Unreadable("is a damaged gzip file") from None
    except UnicodeError:
        raise Unreadable("is JSON that is not in UTF-8 or UTF-16, or is cut off") from None


def _peek(stream: BinaryIO, size: int) -> bytes:
    head = stream.read(size)
    stream.seek(0)
    return head


def _from_json(
    documents: Iterator[Document | BadRow], parsers: list[DocumentParser]
) -> Iterator[ParsedResponse | BadRow]:
    for document in documents:
        if isinstance(document, BadRow):
            yield document
            continue
        try:
            parsed = _parsed(document, parsers)
        except Unreadable as error:
            if not document.in_series:
                raise
            yield BadRow(document.line, f"it {error}")
        else:
            yield parsed


def _parsed(document: Document, parsers: list[DocumentParser]) -> ParsedResponse:
    """Parse with the first feed that knows the document. Valid JSON may hold too large a number."""
    try:
        parsed = next(filter(None, (parse(document) for parse in parsers)), None)
    except msgspec.DecodeError as error:
        raise Unreadable(f"cannot be read: {error}") from None
    if parsed is None:
        raise Unreadable("is JSON, but not a response of a feed that oddsdesk knows")
    return parsed


def _from_table(raw: bytes, options: ReadOptions) -> ParsedResponse:
    if len(raw) > limits.MAX_CAPTURE_BYTES:
        raise Unreadable(limits.TOO_LARGE)
    text = decode(raw)
    for is_header, parse in table_formats():
        if table := find_table(raw, text, is_header):
            if not table.rows:
                raise Unreadable("has a header and no rows")
            return parse(table, options)
    if _JSON_BEGINS.search(text[:4096]):
        raise Unreadable("has other text, such as HTTP headers, before its JSON. Remove that")
    columns = ", ".join(own_csv_wire.PriceRow._fields)
    raise Unreadable(
        f"is not in a format that oddsdesk knows. A table of prices has the columns {columns}; "
        "a transcript needs --event-id and --speaker"
    )
