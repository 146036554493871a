"""Keeps the venues' events current for `list_events`."""

from collections.abc import Sequence

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.refusal import Missing
from oddsdesk.services.context import Context
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.markets.session import why_not_called
from oddsdesk.services.markets.sync import FIRST_WAIT_SECONDS, start_due_syncs, unsearched


def sync_if_due(context: Context, feed: str | None) -> Sequence[Missing]:
    """Start any sync that is due, and return what the catalogue lacks.

    A venue that is neither called nor held is not mentioned: the user has no use for it.
    """
    venues = [venue for venue in VENUES if feed in (None, venue)]
    if not venues or not (feed or context.store.venues_shown(venues)):
        return []
    with context.store.read() as db:
        states, is_held, has_odds = db.venues.syncs(), db.contracts.any(), db.events.any()
    if (first := start_due_syncs(context, states)) and (feed or not has_odds):
        wait_for(first, FIRST_WAIT_SECONDS)
        with context.store.read() as db:
            states = db.venues.syncs()
    in_use = [v for v in venues if feed or is_held or not why_not_called(context, v)]
    return unsearched(context, states, in_use) if in_use else []
