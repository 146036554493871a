"""Decodes a response's bytes into events, dropping only the parts that are malformed."""

from dataclasses import dataclass, field
from typing import cast

import msgspec
from msgspec import Raw, ValidationError

from oddsdesk.feeds.formats.documents import Document, instant_of
from oddsdesk.feeds.odds_api.wire import Book, Event, Outer, Sport
from oddsdesk.model.responses import BadRow, Unreadable
from oddsdesk.model.time import Instant

_EVENTS = msgspec.json.Decoder(list[Event[Book]], strict=False)
_LOOSE_EVENT = msgspec.json.Decoder(Event[Raw], strict=False)
_BOOK = msgspec.json.Decoder(Book, strict=False)


@dataclass
class Payload:
    is_list: bool
    timestamp: Instant | None = None
    events: list[Event[Book]] = field(default_factory=list)
    sports: list[Sport] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)


def decode_payload(document: Document) -> Payload | None:
    """Decode a document, or return None if it is not from The Odds API."""
    body, timestamp = document.body.strip(), None
    if body.startswith(b"{"):
        outer = msgspec.json.decode(body, type=Outer)
        if isinstance(outer.error_code, str) and outer.message is not None:
            raise Unreadable(f"is an error from The Odds API ({outer.error_code[:60]}), not odds")
        if outer.data and outer.timestamp is not None:
            try:
                body, timestamp = bytes(outer.data), instant_of(outer.timestamp)
            except ValueError:
                return None
    if not body.startswith((b"[", b"{")):
        return None
    payload = Payload(is_list=body.startswith(b"["), timestamp=timestamp)
    items = body if payload.is_list else b"[" + body + b"]"
    try:
        payload.events = _EVENTS.decode(items)
    except ValidationError:
        for item in msgspec.json.decode(items, type=list[Raw]):
            _salvage(document, item, payload)
        if not (payload.events or payload.sports or b'"sport_key"' in body):
            return None
    return payload


def _salvage(document: Document, item: Raw, payload: Payload) -> None:
    try:
        loose = _LOOSE_EVENT.decode(item)
    except ValidationError as error:
        try:
            payload.sports.append(msgspec.json.decode(item, type=Sport))
        except ValidationError:
            payload.bad_rows.append(BadRow(document.line_of(item), f"an event: {error}"))
        return
    books = []
    for raw_book in loose.bookmakers or ():
        try:
            books.append(_BOOK.decode(raw_book))
        except ValidationError as error:
            why = f"a bookmaker of event {loose.id}: {error}"
            payload.bad_rows.append(BadRow(document.line_of(raw_book), why))
    whole = msgspec.structs.replace(loose, bookmakers=loose.bookmakers and books)
    payload.events.append(cast("Event[Book]", whole))
