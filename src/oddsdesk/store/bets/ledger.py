"""Reads and writes a namespace's ledger."""

from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import ColumnElement, func, or_, select, update

from oddsdesk.model.bets import Bet
from oddsdesk.store.bets.tables import bets
from oddsdesk.store.core.given import given, is_given
from oddsdesk.store.core.rows import OwnQueries, as_json

_decode = msgspec.json.Decoder(Bet).decode


class Ledger(OwnQueries):
    def version(self) -> int:
        """Return a number that rises with every change."""
        return self.connection.scalar(select(func.max(bets.c.version)).where(self._own)) or 0

    def count(self) -> int:
        return self.connection.scalar(select(func.count()).where(self._own)) or 0

    def bets(self, *, removed: bool = False) -> list[Bet]:
        found = select(bets.c.body).where(self._own, bets.c.is_removed == removed)
        return list(map(_decode, self.connection.scalars(found)))

    def named(self, bet_ids: Collection[str]) -> dict[str, tuple[Bet, bool]]:
        """Return each of these bets that is held, and whether it has been removed."""
        found = select(bets.c.bet_id, bets.c.body, bets.c.is_removed)
        rows = self.connection.execute(
            found.where(self._own, is_given(bets.c.bet_id)), given(bet_ids)
        )
        return {key: (_decode(body), is_removed) for key, body, is_removed in rows}

    def put(self, changed: Sequence[Bet], batch: str = "") -> None:
        """Add or change bets. One that is held keeps its batch, and stays removed if it was."""
        own, version = {"namespace": self.namespace}, self.version() + 1
        rows = [
            own | {"bet_id": it.bet_id, "version": version, "body": as_json(it)} for it in changed
        ]
        held = self.named([bet.bet_id for bet in changed])
        new = {"batch": batch, "is_removed": False}
        self._insert(bets, [row | new for row in rows if row["bet_id"] not in held])
        for row in (row for row in rows if row["bet_id"] in held):
            self.connection.execute(
                update(bets).where(self._own, bets.c.bet_id == row["bet_id"]).values(row)
            )

    def set_removed(self, name: str, *, is_removed: bool) -> int:
        """Remove or restore a bet, or all that one import added. Return how many have the name."""
        named = update(bets).where(self._own, or_(bets.c.bet_id == name, bets.c.batch == name))
        changed = named.values(is_removed=is_removed, version=self.version() + 1)
        return self.connection.execute(changed).rowcount

    @property
    def _own(self) -> ColumnElement[bool]:
        return bets.c.namespace == self.namespace
