"""Builds SQL conditions that hide the odds, captures and events that a caller is not granted."""

from sqlalchemy import exists, false, or_

from oddsdesk.model.access import Grants
from oddsdesk.model.scopes import ONE_SOURCE, source_scope
from oddsdesk.store.core.grants import SqlConditions, among
from oddsdesk.store.core.tables import captures
from oddsdesk.store.odds.tables import events, scopes, tallies


def seen_tallies(grants: Grants) -> SqlConditions:
    """Return the grant conditions for `tallies` joined to `captures`."""
    return among(captures.c.feed, grants.feeds) + among(tallies.c.source, grants.sources)


def seen_captures(grants: Grants) -> SqlConditions:
    if grants.sources is None:
        return among(captures.c.feed, grants.feeds)
    return [
        exists()
        .where(tallies.c.capture_id == captures.c.id, *seen_tallies(grants))
        .correlate(captures)
    ]


def seen_events(grants: Grants) -> SqlConditions:
    """Return conditions that hide an event of a hidden feed, or one only hidden sources list."""
    conditions = among(events.c.feed, grants.feeds)
    if grants.sources is None:
        return conditions
    if not grants.sources:
        return [false()]
    own_rows = (
        scopes.c.scope.startswith(source_scope(source, None), autoescape=True)
        for source in sorted(grants.sources)
    )
    speaks = or_(~scopes.c.scope.startswith(ONE_SOURCE), *own_rows)
    return [*conditions, exists().where(scopes.c.event_id == events.c.event_id, speaks)]
