"""Stores keys, their usage and payments, and browser logins."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Row, bindparam, delete, func, or_, select, update

from oddsdesk.model.access import LOCAL, Key, Login, Usage
from oddsdesk.model.time import DAY, Instant
from oddsdesk.store.accounts.tables import api_keys, key_usage, logins, own_namespaces, payments
from oddsdesk.store.core.rows import Queries, insert_for

_is_own = api_keys.c.namespace.in_(select(own_namespaces)) | (api_keys.c.namespace == LOCAL)
_KEYS = select(*(api_keys.c[name] for name in Key._fields[:-1]), _is_own.label("is_own"))
_BY_HASH = _KEYS.where(api_keys.c.hash == bindparam("hash"))
_SPEND = (
    update(api_keys)
    .where(api_keys.c.id == bindparam("key_id"))
    .where(or_(api_keys.c.credits.is_(None), api_keys.c.credits >= bindparam("cost")))
    .values(credits=api_keys.c.credits - bindparam("cost"))
    .returning(api_keys.c.credits)
)
_TOTALS = Usage._fields[1:]
_COUNT = (
    update(key_usage)
    .where(*(column == bindparam(f"its_{column.name}") for column in key_usage.primary_key))
    .values({name: key_usage.c[name] + bindparam(f"its_{name}") for name in _TOTALS})
)


class Keys(Queries):
    def add(self, key: Key, secret_hash: str) -> None:
        row = {name: getattr(key, name) for name in Key._fields[:-1]}
        self._insert(api_keys, [row | _grants(key) | {"hash": secret_hash}])

    def by_hash(self, secret_hash: str) -> Key | None:
        row = self.connection.execute(_BY_HASH, {"hash": secret_hash}).first()
        return _key(row) if row else None

    def all(self, ids: Collection[str] | None = None) -> list[Key]:
        found = _KEYS if ids is None else _KEYS.where(api_keys.c.id.in_(ids))
        return list(
            map(_key, self.connection.execute(found.order_by("namespace", "created_at", "id")))
        )

    def change(self, key: Key) -> None:
        """Save a key's grants and times, but not its credits, which others may be spending."""
        times = {"expires_at": key.expires_at, "revoked_at": key.revoked_at}
        self.connection.execute(update(api_keys).filter_by(id=key.id).values(_grants(key) | times))

    def add_credits(self, key_id: str, credits: int | None) -> None:
        """Add credits to a key, or lift its limit if `credits` is None."""
        total = None if credits is None else func.coalesce(api_keys.c.credits, 0) + credits
        self.connection.execute(update(api_keys).filter_by(id=key_id).values(credits=total))

    def spend(self, key_id: str, cost: int) -> tuple[bool, int | None]:
        """Spend credits atomically, and return whether the key could pay and what it has left."""
        row = self.connection.execute(_SPEND, {"key_id": key_id, "cost": cost}).first()
        return (True, row.credits) if row else (False, 0)

    def count(self, key_id: str, at: Instant, usage: Usage) -> None:
        row = {"key_id": key_id, "day": at - at % DAY, **usage._asdict()}
        added = {f"its_{name}": value for name, value in row.items()}
        if not self.connection.execute(_COUNT, added).rowcount:
            self._insert_new(key_usage, [row | dict.fromkeys(_TOTALS, 0)])
            self.connection.execute(_COUNT, added)

    def usage(self, key_id: str, since: Instant) -> list[Usage]:
        totals = select(key_usage.c.tool, *(func.sum(key_usage.c[name]) for name in _TOTALS))
        own = totals.where(key_usage.c.key_id == key_id, key_usage.c.day >= since)
        rows = self.connection.execute(own.group_by("tool").order_by("tool"))
        return [Usage(tool, *map(int, sums)) for tool, *sums in rows]

    def own_namespaces(self) -> list[str]:
        return sorted({LOCAL, *self.connection.scalars(select(own_namespaces))})

    def mark_own(self, namespace: str, is_own: bool) -> None:
        self.connection.execute(delete(own_namespaces).filter_by(namespace=namespace))
        self._insert(own_namespaces, [{"namespace": namespace}] if is_own else [])


class Payments(Queries):
    def claim(self, payment_id: str, key_id: str, tool: str, at: Instant, micro_usd: int) -> bool:
        """Record a payment atomically, or return False if it has been presented before."""
        row = {"id": payment_id, "key_id": key_id, "tool": tool, "at": at, "micro_usd": micro_usd}
        claimed = insert_for(self.connection, payments).values(row).on_conflict_do_nothing()
        return self._text(claimed.returning(payments.c.id)) is not None

    def release(self, payment_id: str) -> None:
        self.connection.execute(delete(payments).filter_by(id=payment_id))

    def settle(self, payment_id: str, settlement: str) -> None:
        self.connection.execute(
            update(payments).filter_by(id=payment_id).values(settlement=settlement)
        )

    def in_doubt(self, claimed_before: Instant) -> int:
        unsettled = payments.c.settlement.is_(None), payments.c.at < claimed_before
        return self.connection.scalar(select(func.count()).where(*unsettled)) or 0


class Logins(Queries):
    def add(self, token_hash: str, login: Login, now: Instant) -> None:
        self.connection.execute(delete(logins).where(logins.c.expires_at <= now))
        self._insert(logins, [{"hash": token_hash, **login._asdict()}])

    def get(self, token_hash: str) -> Login | None:
        found = select(*(logins.c[name] for name in Login._fields)).filter_by(hash=token_hash)
        row = self.connection.execute(found).first()
        return Login(*row) if row else None

    def remove(self, token_hash: str) -> None:
        self.connection.execute(delete(logins).filter_by(hash=token_hash))


def _grants(key: Key) -> dict[str, Any]:
    return {"toolsets": " ".join(sorted(key.toolsets)), "sources": " ".join(sorted(key.sources))}


def _key(row: Row[*tuple[Any, ...]]) -> Key:
    key_id, namespace, toolsets, sources, *rest = row
    return Key(key_id, namespace, frozenset(toolsets.split()), frozenset(sources.split()), *rest)
