"""Background work is held by a lease, so that one process does it and another can take over."""

from sqlalchemy import delete, or_, select, update

from oddsdesk.model.time import Instant
from oddsdesk.store.core.rows import Queries
from oddsdesk.store.core.tables import leases


class Leases(Queries):
    def take(self, name: str, holder: str, now: Instant, expires_at: Instant) -> bool:
        """Take or renew a lease, and return False if another process holds it."""
        self._insert_new(leases, [{"name": name, "holder": holder, "expires_at": expires_at}])
        free = or_(leases.c.holder == holder, leases.c.expires_at <= now)
        taken = update(leases).where(leases.c.name == name, free)
        return (
            self.connection.execute(taken.values(holder=holder, expires_at=expires_at)).rowcount > 0
        )

    def release(self, name: str, holder: str) -> None:
        self.connection.execute(
            delete(leases).where(leases.c.name == name, leases.c.holder == holder)
        )

    def is_held(self, name: str, now: Instant) -> bool:
        held = select(leases.c.name).where(leases.c.name == name, leases.c.expires_at > now)
        return self.connection.execute(held).first() is not None
