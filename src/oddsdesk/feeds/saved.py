"""Recognises a saved file by its content, never its name, and hands it to its feed's parser."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, cast

import msgspec

from oddsdesk.feeds.base import DocumentParser
from oddsdesk.feeds.formats import limits
from oddsdesk.feeds.formats.documents import Document, is_json, opening_of, read_documents
from oddsdesk.feeds.registry import LIVE_FEEDS
from oddsdesk.model.responses import BadRow, ParsedResponse, ReadOptions, Unreadable

if TYPE_CHECKING:
    from oddsdesk.feeds.bets.histories import BetHistories

_JSON_BEGINS = re.compile(r'^[\[{][\s{]*"', re.MULTILINE)
_JSON_AFTER_TEXT = "has other text, such as HTTP headers, before its JSON. Remove that"
_UNKNOWN = (
    "is not in a format that oddsdesk knows. A table of prices needs a header with names such as "
    "home, away, date and odds, or --map for each; a transcript needs --event-id and --speaker"
)
_GZIP = b"\x1f\x8b"


def read_saved(
    file: BinaryIO,
    options: ReadOptions,
    *more_parsers: DocumentParser,
    histories: "BetHistories | None" = None,
) -> Iterator[ParsedResponse | BadRow]:
    """Yield each parsed response in a saved file, or a `BadRow` for a line that is unusable.

    It may raise `Unreadable` after some responses, and the caller must then keep none.
    """
    with unpacked(file) as stream:
        head = _peek(stream, 4096)
        if not (opening := opening_of(head)):
            raise Unreadable("is empty")
        if opening.startswith("<"):
            raise Unreadable("is a web page or XML, not data. Download it again")
        from oddsdesk.feeds.saved_tables import parsed_table  # Only an import needs it.

        with parsed_table(stream, options, histories, needs_a_game=is_json(head)) as table:
            if table:
                yield table
                return
        if not is_json(head):
            raise Unreadable(_JSON_AFTER_TEXT if _JSON_BEGINS.search(opening) else _UNKNOWN)
        with io.TextIOWrapper(stream, json.detect_encoding(head), newline="") as text:
            parsers = [*(feed.saved_parser(options) for feed in LIVE_FEEDS), *more_parsers]
            yield from _from_json(read_documents(text), parsers)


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
        raise Unreadable(
            "is JSON, but not a response of a feed that oddsdesk knows, nor a table with "
            "teams and odds"
        )
    return parsed
