"""Reading what the database accounts for, and what killed imports have left in it."""

from typing import NamedTuple

from sqlalchemy import select

from oddsdesk.model.time import Instant
from oddsdesk.store.import_schema import IS_KEPT
from oddsdesk.store.rows import Queries
from oddsdesk.store.schema import captures, imports


class Abandoned(NamedTuple):
    captures: int
    """How many hidden captures a sweep would remove, with their rows."""
    hashes: set[str]
    """The capture files that nothing would need afterwards."""


class Leftovers(Queries):
    def wanted_captures(self) -> set[str]:
        """Return the hash of every capture that should have a file, hidden ones included."""
        wanted = select(captures.c.sha256).where(captures.c.pruned_at.is_(None))
        return set(self.connection.scalars(wanted))

    def abandoned(self, quiet_before: Instant) -> Abandoned:
        """Return what a sweep would remove now, without writing."""
        running = select(imports.c.id).where(imports.c.touched_at >= quiet_before)
        is_abandoned = ~IS_KEPT & captures.c.import_id.not_in(running)
        hashes = self.connection.scalars(select(captures.c.sha256).where(is_abandoned)).all()
        needed = select(captures.c.sha256).where(~is_abandoned, captures.c.pruned_at.is_(None))
        return Abandoned(len(hashes), set(hashes) - set(self.connection.scalars(needed)))
