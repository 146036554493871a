"""Parses any venue's response, whether it is live or saved."""

from dataclasses import dataclass

import msgspec

from oddsdesk.feeds.formats.documents import Document, check_nesting, instant_of
from oddsdesk.model.contracts import Venue
from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.responses import (
    Changed,
    ParsedResponse,
    ReadOptions,
    ResponseSubject,
    Unreadable,
    VenueFacts,
)
from oddsdesk.model.time import CLOCK_SKEW, Instant, rfc3339
from oddsdesk.model.trading import ResponseKind
from oddsdesk.venues.registry import adapter_of, adapters
from oddsdesk.venues.requests import VenueRequest, first_row

BLOCKED = (401, 403, 451)

_CODES: dict[int, Code] = {404: "not_found", 429: "rate_limited"}
_REJECTED = (400, 405, 410, 422)


@dataclass
class VenueParser:
    """Parses the documents of a saved file."""

    options: ReadOptions

    def __call__(self, document: Document) -> ParsedResponse | None:
        for adapter in sorted(adapters(), key=lambda each: not each.recognises_strictly):
            if kind := adapter.recognise(document.body):
                parsed = _read(adapter.name, kind, document, self.options.subject, 0)
                return self._timed(parsed, document)
        if self.options.subject:
            raise Changed("it is not a book, a price history or a listing")
        return None

    def _timed(self, parsed: ParsedResponse, document: Document) -> ParsedResponse:
        now, document = self.options.now, _with_stated_time(document)
        if document.captured_at and document.captured_at > now + CLOCK_SKEW:
            raise Unreadable(
                f"claims to be captured in the future ({rfc3339(document.captured_at)})"
            )
        facts, subject = parsed.venue or VenueFacts(), self.options.subject
        if subject and any(record.market_id != subject.market_id for record in facts.records):
            parsed.notes.append("It names another market itself, so --market-id was not used.")
        stamps = facts.stamps
        newest = max((at for at in stamps if at <= now + CLOCK_SKEW), default=None)
        stated = document.captured_at or self.options.captured_at
        known = stated or newest
        parsed.captured_at, parsed.time_is_guessed = known or now, known is None
        parsed.notes += adapter_of(parsed.feed).import_notes(
            facts, subject, timed_by_stamps=bool(newest and not stated)
        )
        if known is None:
            parsed.notes.append(
                "It states no time, so it counts as of now. --captured-at gives one."
            )
        return parsed


def _with_stated_time(document: Document) -> Document:
    """Take the time from a `captured_at` field, which collectors add since a book has none."""
    stated = first_row(document.body).get("captured_at")
    if document.captured_at or stated is None:
        return document
    try:
        return document._replace(captured_at=instant_of(msgspec.json.decode(stated)))
    except ValueError:
        raise Unreadable("has a captured_at that is not an RFC 3339 or Unix time") from None


def read_live(
    venue: Venue, request: VenueRequest, status: int, body: bytes, at: Instant
) -> ParsedResponse:
    name = adapter_of(venue).title
    if status != 200:
        raise _refusal(name, request, status)
    try:
        check_nesting(body)
        body = _trimmed(request, body)
        parsed = _read(venue, request.kind, Document(body, body), request.subject, at)
    except Unreadable as error:
        raise Refusal(
            "upstream_changed", f"{name}'s answer to {request.path} {error}. Nothing was stored."
        ) from None
    if request.pages_by_offset and parsed.venue and (count := parsed.venue.row_count):
        parsed.venue.cursor = str(int(str(request.query.get(request.cursor_name, 0))) + count)
    return parsed


def _trimmed(request: VenueRequest, body: bytes) -> bytes:
    try:
        return request.trim(body) if request.trim else body
    except ValueError as error:
        raise Changed(str(error)) from None


def _read(
    venue: Venue,
    kind: ResponseKind,
    document: Document,
    subject: ResponseSubject | None,
    at: Instant,
) -> ParsedResponse:
    adapter = adapter_of(venue)
    try:
        facts = adapter.parse(kind, document, subject)
        raw = adapter.without_personal_fields(kind, document.raw)
    except (msgspec.DecodeError, ValueError, ArithmeticError) as error:
        raise Changed(str(error)) from None
    return ParsedResponse(raw, venue, at, document.line, venue=facts, bad_rows=facts.bad_rows)


def _refusal(name: str, request: VenueRequest, status: int) -> Refusal:
    """Return the error for an HTTP status. The body is not quoted: it may be a firewall's page."""
    code, advice = _CODES.get(status, "upstream_unavailable"), "Try again later."
    if status in BLOCKED:
        advice = "It blocks this network or country."
    elif status in _REJECTED:
        code, advice = "upstream_changed", "It rejects the request; upgrade oddsdesk."
    elif code == "not_found":
        advice = "It has no such thing."
    return Refusal(
        code, f"{name} answered {status} to {request.path}. {advice}", meta={"status": status}
    )
