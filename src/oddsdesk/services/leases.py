"""Holding the lease on some background work, from one step of it to the next."""

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from oddsdesk.model.time import Instant
from oddsdesk.services.context import Context

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction


@dataclass
class Lease:
    name: str
    lasts: int
    _holder: str = field(default_factory=lambda: secrets.token_hex(8))
    _is_held: bool = False

    def take(self, db: "Transaction", now: Instant) -> bool:
        """Takes or renews it. False where another process has it."""
        self._is_held = db.leases.take(self.name, self._holder, now, now + self.lasts)
        return self._is_held

    def release(self, context: Context) -> None:
        """Lets another process take over at once."""
        if self._is_held:
            with context.store.write() as db:
                db.leases.release(self.name, self._holder)
            self._is_held = False
