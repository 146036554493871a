"""Finds the events of a series, open and ended, and reads them from the venue on demand."""

from itertools import islice

from oddsdesk.services.markets.session import VenueSession, expected_venues
from oddsdesk.venues.registry import adapters
from oddsdesk.venues.requests import if_found, pages

_MOST_PAGES = 3
"""Of each list, which has the newest first."""


def fetch_series(session: VenueSession, series: str, *, is_asked: bool) -> list[str]:
    """Return the ids of the series' events. If `is_asked`, read the venue's lists first."""
    for adapter in adapters() if is_asked else ():
        if (client := adapter.series_client) and expected_venues(session.context, [adapter.name]):
            key, ask = adapter.reference(series).key, session.asker(adapter.name)
            with session.or_from_store("the series"):
                for request in client.markets_of(key) if if_found(ask, client.series(key)) else ():
                    list(islice(pages(ask, request), _MOST_PAGES))
    with session.context.store.read() as db:
        return db.contracts.events_in({series.upper(), series.lower()})
