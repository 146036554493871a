"""Reads the fee changes that a venue announces, and applies each from its own time."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from oddsdesk.model.contracts import AnnouncedFees, FeeChange, Series, Venue, VenueEvent
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import MINUTE, Instant
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import VenueSession, fetch_and_keep, why_not_called
from oddsdesk.venues.requests import VenueRequest, pages

_READ_AGAIN_AFTER = 5 * MINUTE
_MAY_LAG = MINUTE
"""A schedule read this soon after a change may be a cached one from before it."""
_MOST_PAGES = 10

Stated = TypeVar("Stated", Series, VenueEvent)


class FeeChanges:
    """Holds one venue's announced changes, by the series or event that each is for."""

    def __init__(self, announced: AnnouncedFees) -> None:
        self._changes = defaultdict[tuple[str, str], list[tuple[FeeChange, Evidence]]](list)
        for change, seen in announced.changes:
            self._changes[change.of, change.key].append((change, seen))

    def applied(
        self, stated: Stated, read_at: Instant, at: Instant
    ) -> tuple[Stated, list[Evidence]]:
        """Return a series or event with the last change between its reading and `at`, if any."""
        its = self._changes.get(("series" if isinstance(stated, Series) else "event", stated.key))
        if not (due := [each for each in its or () if read_at - _MAY_LAG < each[0].at <= at]):
            return stated, []
        change, seen = max(due, key=lambda each: each[0].at)
        changed = replace(stated, fee_type=change.fee_type, fee_multiplier=change.fee_multiplier)
        return changed, [seen]


def refresh_fee_changes(
    session: VenueSession, venue: Venue, requests: Sequence[VenueRequest]
) -> None:
    """Read the venue's announcements if they are old. A failure is noted, and stops nothing."""
    context = session.context
    if why_not_called(context, venue) or any(map(session.is_down, requests)):
        return
    with context.jobs.lock_for(f"fee changes of {venue}"):
        with context.store.read() as db:
            announced = db.venues.announced_fees(venue)
        if abs(context.clock() - announced.asked_at) > _READ_AGAIN_AFTER:
            announced = _read_again(context, venue, requests, announced)
            with context.store.write() as db:
                db.venues.save_announced_fees(venue, announced)
    if announced.failure:
        code, message = announced.failure
        why = f"{message} The fee may have changed within the last hour."
        note = Missing(what="announced fee changes", why=why, reason=code)
        session.missing += [] if note in session.missing else [note]


def _read_again(
    context: Context, venue: Venue, requests: Sequence[VenueRequest], held: AnnouncedFees
) -> AnnouncedFees:
    ask, first_seen, changes = partial(fetch_and_keep, context, venue), dict(held.changes), []
    try:
        for request in requests:
            for number, (facts, seen) in enumerate(pages(ask, request), 1):
                changes += [(each, first_seen.get(each, seen)) for each in facts.fee_changes]
                if number == _MOST_PAGES and facts.cursor:
                    raise Refusal("upstream_changed", f"{request.path} has too many pages.")
    except Refusal as refusal:
        if refusal.code == "internal":
            raise
        return AnnouncedFees(context.clock(), held.changes, (refusal.code, refusal.message))
    return AnnouncedFees(context.clock(), changes)
