"""Stores the audit log. Entries and heads are kept as the JSON text that was hashed."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import delete, func, select

from oddsdesk.model.refusal import Refusal
from oddsdesk.proof.canonical import read_object
from oddsdesk.store.core.grants import OwnGrantedQueries
from oddsdesk.store.gate.tables import audit_entries, audit_heads

_WITHHELD = "Withheld: it rests on a source that this key lacks."


class AuditLog(OwnGrantedQueries):
    def namespaces(self, *, with_unsigned: bool = False) -> list[str]:
        """Return the namespaces with an audit log. `with_unsigned` adds any that lost its head."""
        tables = (audit_heads, audit_entries) if with_unsigned else (audit_heads,)
        found = (self.connection.scalars(select(t.c.namespace).distinct()) for t in tables)
        return sorted(set[str]().union(*found))

    def head(self) -> str | None:
        own = audit_heads.c.namespace == self.namespace
        return self._text(select(audit_heads.c.head).where(own))

    def last_seq(self) -> int:
        own = audit_entries.c.namespace == self.namespace
        return self.connection.scalar(select(func.max(audit_entries.c.seq)).where(own)) or 0

    def append(self, seq: int, proposal_id: str | None, entry: str, head: str) -> None:
        own = {"namespace": self.namespace}
        self._insert(
            audit_entries, [own | {"seq": seq, "proposal_id": proposal_id, "entry": entry}]
        )
        self.connection.execute(
            delete(audit_heads).where(audit_heads.c.namespace == self.namespace)
        )
        self._insert(audit_heads, [own | {"head": head}])

    def read(
        self,
        proposal_id: str | None,
        *,
        newest_first: bool,
        from_seq: int | None,
        limit: int | None,
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield numbered entries, less any details that rest on a source the reader lacks."""
        rows = self.entries(proposal_id, newest_first=newest_first, from_seq=from_seq, limit=limit)
        for seq, _, text in rows:
            try:
                entry = read_object(text)
            except ValueError:
                message = f"Audit entry {seq} is damaged. Run `oddsdesk audit verify`."
                raise Refusal("internal", message) from None
            details = entry["details"]
            sources = [*details.get("reference", ()), *details.get("odds_before_sources", ())]
            if not self.grants.has_sources(sources):
                entry |= {"details": {}, "reason": _WITHHELD}
            yield seq, entry

    def entries(
        self,
        proposal_id: str | None = None,
        *,
        newest_first: bool = False,
        from_seq: int | None = None,
        limit: int | None = None,
    ) -> Iterator[tuple[int, str | None, str]]:
        """Yield each entry's number, proposal and hashed text, for verifying the chain."""
        seq = audit_entries.c.seq
        found = select(seq, audit_entries.c.proposal_id, audit_entries.c.entry).where(
            audit_entries.c.namespace == self.namespace
        )
        if proposal_id:
            found = found.where(audit_entries.c.proposal_id == proposal_id)
        if from_seq is not None:
            found = found.where(seq <= from_seq if newest_first else seq >= from_seq)
        ordered = found.order_by(seq.desc() if newest_first else seq).limit(limit)
        with self.connection.execute(ordered.execution_options(yield_per=500)) as rows:
            yield from rows
