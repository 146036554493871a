"""Finds which capture files the database needs, and what killed imports have left in it."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, func, select, update

from oddsdesk.model.time import Instant
from oddsdesk.store.core.import_tables import IS_KEPT
from oddsdesk.store.core.rows import Queries
from oddsdesk.store.core.tables import captures, imports


class Leftovers(Queries):
    def wanted_captures(self, quiet_before: Instant) -> set[str]:
        """Return the hash of every capture that should have a file, running imports included."""
        wanted = select(captures.c.sha256).where(
            captures.c.pruned_at.is_(None), ~_is_abandoned(quiet_before)
        )
        return set(self.connection.scalars(wanted))

    def abandoned(self, quiet_before: Instant) -> dict[str, int]:
        """Count the hidden captures that each killed import has left."""
        found = select(captures.c.import_id, func.count()).where(_is_abandoned(quiet_before))
        return dict(self.connection.execute(found.group_by(captures.c.import_id)).all())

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


def _is_abandoned(quiet_before: Instant) -> ColumnElement[bool]:
    running = select(imports.c.id).where(imports.c.touched_at >= quiet_before)
    return ~IS_KEPT & captures.c.import_id.not_in(running)
