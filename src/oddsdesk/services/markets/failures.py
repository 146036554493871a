"""Says which venues are failing."""

from oddsdesk.model.contracts import Venue
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import why_not_called


def venue_failures(context: Context) -> dict[Venue, str]:
    """Return why each venue's last call from here, or else its last sync, failed."""
    with context.store.read() as db:
        states = db.venues.syncs()
    found = {
        venue: context.last_errors.get(venue, state.error and state.error[1])
        for venue, state in states.items()
        if not why_not_called(context, venue)
    }
    return {venue: why for venue, why in found.items() if why}
