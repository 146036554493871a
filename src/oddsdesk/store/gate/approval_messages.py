"""Stores the Telegram messages that show proposals to their approvers."""

from typing import Any

from sqlalchemy import ColumnElement, select, update

from oddsdesk.model.proposals import ApprovalMessage
from oddsdesk.model.time import Instant
from oddsdesk.store.core.rows import OwnQueries
from oddsdesk.store.gate.tables import approval_messages, proposals

_APPROVAL_MESSAGES = (
    select(*(approval_messages.c[name] for name in ApprovalMessage._fields))
    .join(proposals)
    .order_by(proposals.c.position)
)


class ApprovalMessages(OwnQueries):
    def add(self, message: ApprovalMessage, now: Instant) -> None:
        self._insert(
            approval_messages, [{"namespace": self.namespace, "due_at": now, **message._asdict()}]
        )

    def get(self, key: str) -> ApprovalMessage | None:
        return self._first(approval_messages.c.id == key)

    def namespace_of(self, key: str) -> str | None:
        return self._text(
            select(approval_messages.c.namespace).where(approval_messages.c.id == key)
        )

    def next_outdated(self, now: Instant) -> ApprovalMessage | None:
        """Return a due message that is unsent for a pending proposal, or shows an old status."""
        unsent = approval_messages.c.message_id.is_(None) & (proposals.c.status == "pending")
        outdated = ~approval_messages.c.shown_status.startswith(proposals.c.status)
        return self._first((approval_messages.c.due_at <= now) & (unsent | outdated))

    def any_with_buttons(self) -> bool:
        return self._first(approval_messages.c.shown_status.startswith("pending")) is not None

    def subject_to_caveats(self) -> list[ApprovalMessage]:
        """Return the sent messages that may gain or lose a caveat while their status stays."""
        found = _APPROVAL_MESSAGES.where(
            approval_messages.c.namespace == self.namespace,
            approval_messages.c.message_id.is_not(None),
            proposals.c.holds_liability | approval_messages.c.shown_status.contains(":"),
        )
        return [ApprovalMessage._make(row) for row in self.connection.execute(found)]

    def change(self, key: str, **values: Any) -> None:
        self.connection.execute(
            update(approval_messages).where(approval_messages.c.id == key).values(values)
        )

    def _first(self, condition: ColumnElement[bool]) -> ApprovalMessage | None:
        found = _APPROVAL_MESSAGES.where(
            approval_messages.c.namespace == self.namespace, condition
        ).limit(1)
        row = self.connection.execute(found).first()
        return ApprovalMessage._make(row) if row else None
