"""Provides the requests, paging and row parsing that all prediction venues share."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, Protocol, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Meta, Raw

from oddsdesk.feeds.formats.documents import Document
from oddsdesk.feeds.formats.limits import WITHOUT_NUL
from oddsdesk.feeds.formats.wire_survey import decode as decode
from oddsdesk.model.contracts import CataloguePass, Contract, Listed, Terms
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.references import MarketReference
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import BadRow, Changed, ResponseSubject, Unreadable, VenueFacts
from oddsdesk.model.time import HOUR, Instant, parse_instant
from oddsdesk.model.trading import ResponseKind

T = TypeVar("T")
Fields = dict[str, Raw]

WireKey = Annotated[str, Meta(min_length=1, max_length=300, pattern=WITHOUT_NUL)]
Slug = Annotated[str, Meta(max_length=300, pattern=WITHOUT_NUL)]
WireTitle = Annotated[str, Meta(max_length=4000)]
Prose = Annotated[str, Meta(max_length=50_000)]

MOST_CHANGES, MOST_ENDED_AT_FIRST = 5000, 500
"""The markets at which a list of changes, and a first pass's list of ended markets, are cut."""

_FAULTS_THAT_MAKE_A_PATTERN = 3
_MOST_EMPTY_PAGES = 50
_UNSET_TIME = "0001-01-01"


@dataclass(frozen=True)
class VenueRequest:
    kind: ResponseKind
    base: str
    """The setting that holds the base address."""
    path: str
    query: Mapping[str, str | int | list[str]] = field(default_factory=dict)
    subject: ResponseSubject | None = None
    cursor_name: str = "cursor"
    pages_by_offset: bool = False
    """Whether the cursor is the number of rows read so far. An empty page ends such a list."""
    until: Instant | None = None
    """Paging stops at rows older than this, in a listing that has the latest change first."""
    by_creation: bool = False
    """Whether `until` applies to when the rows were created."""
    trim: Callable[[bytes], bytes] | None = None
    """Cuts the response down to what is read and stored, and raises `Changed` for a lost field."""
    then: Callable[[VenueFacts], Sequence["VenueRequest"]] = lambda facts: ()
    """Returns the requests that a page leads to, in a sync or a venue's own search."""
    covers: Literal["open", "new"] | None = None
    """What a sync has missed none of, once it has read this list to its end."""
    most_markets: int | None = None
    """A sync leaves the list after the page that brings it to this many markets."""
    is_sample: bool = False
    """Whether a sync may skip the list when it already has every open market."""
    is_awaited: bool = False
    """Whether a scan waits for the list, because it has the coming games."""
    is_optional: bool = False
    """Whether a sync goes on if the request fails, as an undocumented one may."""

    def after(self, cursor: str | None) -> "VenueRequest":
        return replace(self, query={**self.query, self.cursor_name: cursor}) if cursor else self

    def stamps_in(self, facts: VenueFacts) -> list[Instant]:
        """Return the times of a page's rows that `until` applies to."""
        return facts.creation_stamps if self.by_creation else facts.row_stamps

    def __str__(self) -> str:
        return f"{self.path}?{urlencode(self.query, doseq=True)}".rstrip("?")


class Page(NamedTuple):
    facts: VenueFacts
    evidence: Evidence


Ask = Callable[[VenueRequest], Page]
"""Sends a request and keeps what came. Refuses with `not_found` where the venue does."""


class VenueClient(Protocol):
    """Builds a venue's requests. Each venue's `client` module implements this."""

    HISTORY_STEPS: tuple[int, ...]

    def catalogue_requests(self, walk: CataloguePass) -> list[VenueRequest]: ...
    def look_up(self, ask: Ask, named: MarketReference) -> Page | None: ...
    def refresh(self, ask: Ask, contracts: Sequence[Contract]) -> None: ...
    def book(self, contract: Contract) -> VenueRequest: ...
    def history(
        self, ask: Ask, listed: Listed, terms: Terms, start: Instant, end: Instant, step: int
    ) -> list[VenueRequest]: ...
    def trades(
        self, ask: Ask, contract: Contract, start: Instant | None, end: Instant, limit: int
    ) -> Iterator[Page]: ...
    def probes(self, sample: Contract | None, now: Instant) -> dict[str, VenueRequest]: ...


def pages(ask: Ask, request: VenueRequest, cursor: str | None = None) -> Iterator[Page]:
    """Yield every page of a list. Only a missing cursor ends it; a short page does not."""
    used: set[object] = {cursor}
    empty = 0
    while True:
        page = ask(request.after(cursor))
        yield page
        if not (cursor := next_cursor(request, page.facts)):
            return
        # A venue that ignores a cursor sends its first page again, and maybe a new cursor with it.
        facts = page.facts
        listed = (*(contract.market_id for contract, _ in facts.contracts), *facts.ranked_events)
        marks = {cursor, hash(listed)} if listed else {cursor}
        if marks & used:
            raise Refusal(
                "upstream_changed",
                f"The venue gave the same cursor or page twice for {request.path}, so that "
                "list would never end. Try again later; if it lasts, upgrade oddsdesk.",
            )
        used |= marks
        empty = 0 if listed or facts.records or facts.row_stamps else empty + 1
        if empty >= _MOST_EMPTY_PAGES:
            raise Refusal(
                "upstream_changed",
                f"The venue gave {empty} empty pages in a row for {request.path}, each with a "
                "cursor. Try again later; if it lasts, upgrade oddsdesk.",
            )


def next_cursor(request: VenueRequest, facts: VenueFacts) -> str | None:
    """Return the next cursor, or None past `until`. Rows out of order are read to the end."""
    stamps = request.stamps_in(facts)
    if request.until is None or not stamps or stamps != sorted(stamps, reverse=True):
        return facts.cursor
    return None if stamps[-1] < request.until else facts.cursor


def if_found(ask: Ask, request: VenueRequest) -> Page | None:
    try:
        return ask(request)
    except Refusal as refusal:
        if refusal.code != "not_found":
            raise
        return None


def spans(start: Instant, end: Instant, longest: int) -> Iterator[tuple[Instant, Instant]]:
    return ((at, min(at + longest, end)) for at in range(start, end, longest))


def first_row(raw: bytes | Raw) -> Fields:
    """Return the fields of an object, or of a list's first object, to recognise a file by."""
    try:
        top = msgspec.json.decode(raw, type=Fields | list[Fields | None])
    except msgspec.DecodeError:
        return {}
    return top if isinstance(top, dict) else next(filter(None, top), {})


def rows_in(body: bytes | Raw, *names: str) -> list[Raw]:
    """Return the body's list, the list under the first of `names` present, or its one object."""
    top = msgspec.json.decode(body, type=Fields | list[Raw])
    if isinstance(top, list):
        return top
    for name in names:
        if name in top:
            return msgspec.json.decode(top[name], type=list[Raw] | None) or []
    return [Raw(bytes(body))]


@dataclass
class RowReader:
    """Reads the rows of one response, so that a malformed one is refused alone."""

    document: Document
    facts: VenueFacts = field(default_factory=VenueFacts)
    _good: set[str] = field(default_factory=set)
    _bad: dict[str, str] = field(default_factory=dict)
    _faults: Counter[str] = field(default_factory=Counter)

    def each(
        self, noun: str, rows: Sequence[Raw] | None, shape: type[T], take: Callable[[T], object]
    ) -> None:
        for row in rows or ():
            try:
                take(decode(row, shape))
                self._good.add(noun)
            except ValueError as error:
                fields = first_row(row)
                name = next((fields[key] for key in ("ticker", "slug") if key in fields), b"")
                why = f"{noun} {bytes(name).decode()[:120]}".strip() + f": {error}"
                is_misshapen = isinstance(error, msgspec.DecodeError)
                self._faults[noun] += 1
                if is_misshapen or self._faults[noun] >= _FAULTS_THAT_MAKE_A_PATTERN:
                    self._bad.setdefault(noun, why)
                self.facts.bad_rows.append(BadRow(self.document.line_of(row), why))

    def done(self) -> VenueFacts:
        """Return the facts. If no row of some kind could be read, raise that the format changed."""
        for noun, why in self._bad.items():
            if noun not in self._good:
                raise Changed(why)
        return self.facts

    def stamp(self, text: str | None) -> Instant | None:
        if (at := time_of(text)) is not None:
            self.facts.stamps.append(at)
        return at


def time_of(text: str | None) -> Instant | None:
    return parse_instant(text) if text and not text.startswith(_UNSET_TIME) else None


def game_end(start: str | None) -> Instant | None:
    """Return about when a game ends, where the end date may be its start or a week later."""
    return (at := time_of(start)) and at + 3 * HOUR


def factor(amount: Decimal | None) -> Decimal | None:
    if amount is not None and not (amount.is_finite() and 0 <= amount <= 100):
        raise ValueError(f"{str(amount)[:40]} cannot be part of a fee")
    return amount


def subject_of(subject: ResponseSubject | None, venue: str) -> ResponseSubject:
    """Return the market that the caller named, for a response that does not name its own."""
    if subject is None or not subject.market_id.startswith(f"{venue}:"):
        raise Unreadable(f"does not name its market. Pass --market-id {venue}:ID")
    return subject
