"""Which capture files the database accounts for, and what killed imports have left in it."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select, update

from oddsdesk.model.time import Instant
from oddsdesk.store.core.import_tables import IS_KEPT
from oddsdesk.store.core.rows import Queries
from oddsdesk.store.core.tables import captures, imports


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
        found = select(captures.c.sha256, captures.c.pruned_at).where(is_abandoned)
        rows = self.connection.execute(found).all()
        hashes = {row.sha256 for row in rows if row.pruned_at is None}
        needed = select(captures.c.sha256).where(~is_abandoned, captures.c.pruned_at.is_(None))
        return Abandoned(len(rows), hashes - set(self.connection.scalars(needed)))

    def spare_unknown(self, import_id: str, found: Collection[str], now: Instant) -> bool:
        """Keep a sweep from deleting those of the `found` files that only this import names.

        They were there before it, so its rows count as having no file until it is published.
        """
        if not found:
            return False
        known = select(captures.c.sha256).where(
            captures.c.sha256.in_(found),
            captures.c.pruned_at.is_(None),
            captures.c.import_id != import_id,
        )
        unknown = set(found) - set(self.connection.scalars(known))
        its = update(captures).where(captures.c.import_id == import_id)
        self.connection.execute(its.where(captures.c.sha256.in_(unknown)).values(pruned_at=now))
        return bool(unknown)

    def claim_spared(self, import_id: str) -> None:
        """Count the spared files as the import's own, as it is published."""
        its = update(captures).where(captures.c.import_id == import_id)
        self.connection.execute(its.values(pruned_at=None))
