"""Calls the venues on behalf of one answer, and stores their responses."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from oddsdesk.model.contracts import Venue
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.responses import ParsedResponse, VenueFacts
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import Cited, R
from oddsdesk.model.venues import profile_of
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.captures import capture_of
from oddsdesk.services.markets.pacing import send
from oddsdesk.venues.requests import Ask, Page, VenueRequest, pages
from oddsdesk.venues.responses import read_live

FIRST_WAIT_SECONDS = 3.0
"""An answer waits this long for the background requests that it started."""


def why_not_called(context: Context, venue: Venue) -> str | None:
    if not context.may_call(venue):
        return "This key is not granted that venue."
    settings = context.settings
    if settings.offline:
        return "The desk is offline (ODDSDESK_OFFLINE)."
    if context.is_stored_only:
        return "The venue was not waited for."
    return None if venue in settings.venues else f"The setting `venues` leaves out {venue}."


def expected_venues(context: Context, venues: Sequence[Venue]) -> list[Venue]:
    """Return the venues that an answer must account for, which is always so of one named alone."""
    return [
        venue
        for venue in venues
        if len(venues) == 1
        or not (profile_of(venue).is_optional and why_not_called(context, venue))
    ]


def fetch(
    context: Context, venue: Venue, request: VenueRequest, attempts: int = 4
) -> ParsedResponse:
    """Send one request to a venue and parse the response, without storing it."""
    if why := why_not_called(context, venue):
        raise Refusal("not_configured", why)
    try:
        response = send(context, venue, request, attempts)
        parsed = read_live(venue, request, response.status, response.body, context.clock())
    except Refusal as refusal:
        if refusal.code == "upstream_unavailable":
            context.last_errors[venue] = refusal.message
        raise
    context.last_errors[venue] = None
    return parsed


def fetch_and_keep(context: Context, venue: Venue, request: VenueRequest) -> Page:
    parsed, store = fetch(context, venue, request), context.as_operator().store
    capture, facts = capture_of(parsed, str(request)), parsed.venue or VenueFacts()
    seen = Evidence(capture.sha256, venue, parsed.captured_at)
    if request.kind in ("cutoff", "ranking"):
        return Page(facts, seen)  # It only chooses what to ask for, so no answer rests on it.
    store.files.put(capture.sha256, parsed.raw)
    with store.write() as db:
        db.staging.add_answer(capture, context.clock(), is_catalogue=request.kind == "catalogue")
        store.files.put(capture.sha256, parsed.raw)  # Pruning may have taken it meanwhile.
    for part in facts.listings():
        with store.write() as db:
            db.catalogue.put(part, seen)
    return Page(facts, seen)


class VenueSession:
    """Makes one answer's venue calls, notes failures in `missing`, and skips dead servers."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.missing: list[Missing] = []
        self.failure: Refusal | None = None
        self._down: dict[str, Refusal] = {}

    def asker(self, venue: Venue) -> Ask:
        def ask(request: VenueRequest) -> Page:
            if request.base in self._down:
                raise self._down[request.base]
            try:
                page = fetch_and_keep(self.context, venue, request)
            except Refusal as refusal:
                if refusal.code in ("upstream_unavailable", "rate_limited"):
                    self._down[request.base] = refusal
                raise
            if bad := page.facts.bad_rows:
                self.note(f"{len(bad)} malformed row(s) from {venue}", bad[0].why[:300])
            return page

        return ask

    @contextmanager
    def or_from_store(self, what: str, *, unless_changed: bool = False) -> Iterator[None]:
        """End the block if a venue fails, and note that the answer uses stored data instead."""
        self.failure = None
        try:
            yield
        except Refusal as refusal:
            if refusal.code == "internal" or (
                unless_changed and refusal.code == "upstream_changed"
            ):
                raise
            self.failure = refusal
            why = f"{refusal.message} This answer rests on what was stored before."
            self.missing.append(Missing(what=what, why=why, reason=refusal.code))

    def records(
        self, kind: type[R], market_id: str, venue: Venue, request: VenueRequest, since: Instant
    ) -> list[Cited[R]]:
        """Return a request's records, reusing a stored response if it is from `since` or later."""
        with self.context.jobs.lock_for(str(request)):
            with self.context.store.read() as db:
                held = db.records.answers_to(kind, market_id, str(request), since)
            if held and not why_not_called(self.context, venue):
                return held
            return [
                Cited(record, page.evidence)
                for page in pages(self.asker(venue), request)
                for record in page.facts.records
                if isinstance(record, kind) and record.market_id == market_id
            ]

    def is_down(self, request: VenueRequest) -> bool:
        """Whether the request's server has already failed in this session."""
        return request.base in self._down

    def note(self, what: str, why: str) -> None:
        self.missing.append(Missing(what=what, why=why))

    def nothing_held(self, what: str) -> Refusal:
        """Return the error for having no data, with the venue's failure if there was one."""
        if self.failure is None:
            return Refusal("not_found", f"No {what} is held.", missing=self.missing)
        if self.failure.code == "not_configured":
            local = self.context.key is None
            advice = "`oddsdesk import` takes saved responses." if local else "See get_coverage."
            return Refusal("not_found", f"No {what} is held. {self.failure.message} {advice}")
        return Refusal(self.failure.code, f"{self.failure.message} No {what} is held.")
