"""Finds the events of a series, open and ended, and reads them from the venue on demand."""

from itertools import islice

from oddsdesk.model.contracts import Venue
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import VenueSession, expected_venues
from oddsdesk.venues.registry import adapters
from oddsdesk.venues.requests import if_found, pages

_MOST_PAGES = 3
"""Of each list, which has the newest first."""


def fetch_series(
    session: VenueSession, series: str, *, is_asked: bool, max_age: int | None = None
) -> list[str]:
    """Return the ids of the series' events.

    If `is_asked`, read the venue's lists first, unless any process has done so within `max_age`.
    """
    context = session.context
    for adapter in adapters() if is_asked else ():
        if (client := adapter.series_client) and expected_venues(context, [adapter.name]):
            key, ask = adapter.reference(series).key, session.asker(adapter.name)
            with context.jobs.lock_for(f"series {key}"), session.or_from_store("the series"):
                if max_age is not None and is_read(context, adapter.name, key, max_age):
                    continue
                for request in client.markets_of(key) if if_found(ask, client.series(key)) else ():
                    list(islice(pages(ask, request), _MOST_PAGES))
                with context.store.write() as db:
                    db.venues.save_series_read(adapter.name, key, context.clock())
    with context.store.read() as db:
        return db.contracts.events_in({series.upper(), series.lower()})


def is_read(context: Context, venue: Venue, key: str, max_age: int) -> bool:
    with context.store.read() as db:
        read_at = db.venues.series_read_at(venue, key)
    return read_at is not None and 0 <= context.clock() - read_at <= max_age
