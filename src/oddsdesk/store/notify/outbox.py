"""Reads and writes the outbox."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, exists, func, select, update

from oddsdesk.model.messages import Message
from oddsdesk.model.time import Instant
from oddsdesk.store.core.rows import OwnQueries
from oddsdesk.store.notify.tables import outbox

_MESSAGES = select(*(outbox.c[name] for name in Message._fields)).order_by(outbox.c.position)


class Outbox(OwnQueries):
    def add(self, message: Message, now: Instant) -> None:
        self._insert(outbox, [{"namespace": self.namespace, "due_at": now, **message._asdict()}])

    def next_due(
        self, now: Instant, destinations: Collection[str], subject: str | None
    ) -> Message | None:
        """Return the oldest due message that is first in line for its subject and destination."""
        earlier = outbox.alias("earlier")
        is_blocked = exists().where(
            *(
                earlier.c[name] == outbox.c[name]
                for name in ("namespace", "subject", "destination")
            ),
            earlier.c.position < outbox.c.position,
            earlier.c.delivered_at.is_(None),
        )
        due = _MESSAGES.where(
            self._waiting,
            outbox.c.due_at <= now,
            outbox.c.destination.in_(destinations),
            ~is_blocked,
        )
        if subject:
            due = due.where(outbox.c.subject == subject)
        row = self.connection.execute(due.limit(1)).first()
        return Message._make(row) if row else None

    def change(self, message_id: str, **values: Any) -> None:
        self.connection.execute(update(outbox).where(outbox.c.id == message_id).values(values))

    def of_subject(self, subject: str) -> list[Message]:
        own = _MESSAGES.where(outbox.c.namespace == self.namespace, outbox.c.subject == subject)
        return [Message._make(row) for row in self.connection.execute(own)]

    def waiting(self) -> int:
        return self.connection.scalar(select(func.count()).where(self._waiting)) or 0

    def failing(self, destinations: Collection[str]) -> list[tuple[str, int, str]]:
        """Return each destination that messages have failed to reach, their count and an error."""
        name, error = outbox.c.destination, outbox.c.last_error
        found = select(name, func.count(), func.max(error)).group_by(name)
        failed = found.where(self._waiting, name.in_(destinations), error.is_not(None))
        return [(row[0], row[1], row[2]) for row in self.connection.execute(failed)]

    def namespaces_waiting(self) -> list[str]:
        found = select(outbox.c.namespace).where(outbox.c.delivered_at.is_(None)).distinct()
        return list(self.connection.scalars(found))

    @property
    def _waiting(self) -> ColumnElement[bool]:
        return (outbox.c.namespace == self.namespace) & outbox.c.delivered_at.is_(None)
