"""Stores proposals, boosts and approvers."""

from collections.abc import Collection, Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Row, delete, select, update

from oddsdesk.model.proposals import Approver, BoostTerms, Proposal, ProposalStatus
from oddsdesk.store.core.grants import OwnGrantedQueries
from oddsdesk.store.core.rows import OwnQueries, as_json
from oddsdesk.store.gate.tables import approvers, boosts, citations, proposals
from oddsdesk.store.notify.tables import outbox

_STATE = ("status", "holds_liability", *Proposal._fields[4:-2])

# Every step of the gate reads all open proposals, and their terms never change.
_terms = lru_cache(maxsize=4096)(msgspec.json.Decoder(BoostTerms).decode)


class Proposals(OwnGrantedQueries):
    def add(self, proposal: Proposal) -> None:
        fixed = {
            "id": proposal.id,
            "namespace": self.namespace,
            "event_id": proposal.terms.event_id,
            "terms": as_json(proposal.terms),
            "liability": int(proposal.liability * 100),
        }
        self._insert(proposals, [fixed | _state(proposal)])

    def change(self, before: Proposal, **changes: Any) -> Proposal:
        """Update a proposal, failing unless its status and token are still those of `before`."""
        after = before._replace(**changes)
        unchanged = update(proposals).where(
            proposals.c.id == before.id,
            proposals.c.status == before.status,
            proposals.c.token_hash.is_not_distinct_from(before.token_hash),
        )
        if self.connection.execute(unchanged.values(_state(after))).rowcount != 1:
            raise RuntimeError("a proposal changed under the write lock")
        return after

    def get(self, proposal_id: str) -> Proposal | None:
        return next(iter(self._find(proposals.c.id == proposal_id)), None)

    def holding_liability(self) -> list[Proposal]:
        return self._find(proposals.c.holds_liability)

    def undelivered(self) -> list[Proposal]:
        """Return the proposals with a message that has not been delivered."""
        waiting = select(outbox.c.subject).where(
            outbox.c.namespace == self.namespace, outbox.c.delivered_at.is_(None)
        )
        return self._find(proposals.c.id.in_(waiting))

    def published_on(self, event_ids: Collection[str]) -> list[Proposal]:
        return self._find(proposals.c.event_id.in_(event_ids) & (proposals.c.status == "published"))

    def namespace_of(self, proposal_id: str) -> str | None:
        return self._text(select(proposals.c.namespace).where(proposals.c.id == proposal_id))

    def newest(
        self, status: ProposalStatus | None, before: int | None, limit: int
    ) -> list[tuple[int, Proposal]]:
        """Return proposals with their positions, newest first. `before` is inclusive."""
        found = select(proposals).where(proposals.c.namespace == self.namespace)
        if status:
            found = found.where(proposals.c.status == status)
        if before is not None:
            found = found.where(proposals.c.position <= before)
        rows = self.connection.execute(found.order_by(proposals.c.position.desc()).limit(limit))
        return [(row.position, self._proposal(row)) for row in rows]

    def cite(self, proposal_id: str, hashes: Iterable[str]) -> None:
        self._insert_new(
            citations, [{"sha256": each, "proposal_id": proposal_id} for each in set(hashes)]
        )

    def add_boost(self, proposal_id: str, receipt: str) -> None:
        self._insert(boosts, [{"proposal_id": proposal_id, "receipt": receipt}])

    def receipt(self, proposal_id: str) -> str | None:
        found = select(boosts.c.receipt).where(boosts.c.proposal_id == proposal_id)
        return self._text(found)

    def _find(self, condition: ColumnElement[bool]) -> list[Proposal]:
        found = select(proposals).where(proposals.c.namespace == self.namespace, condition)
        return [self._proposal(row) for row in self.connection.execute(found.order_by("position"))]

    def _proposal(self, row: Row[*tuple[Any, ...]]) -> Proposal:
        held, terms = row._asdict(), _terms(row.terms)
        before = terms.price_before.sources if terms.price_before else ()
        return Proposal(
            terms=terms,
            liability=Decimal(held["liability"]) / 100,
            hides_fair_odds=not self.grants.has_sources(terms.reference),
            hides_price_before=not self.grants.has_sources(before),
            **{name: held[name] for name in _STATE},
        )


class Approvers(OwnQueries):
    def all(self) -> list[Approver]:
        found = select(*(approvers.c[name] for name in Approver._fields))
        own = found.where(approvers.c.namespace == self.namespace).order_by("name")
        return [Approver._make(row) for row in self.connection.execute(own)]

    def get(self, name: str) -> Approver | None:
        return next((approver for approver in self.all() if approver.name == name), None)

    def put(self, approver: Approver) -> None:
        self.remove(approver.name)
        self._insert(approvers, [{"namespace": self.namespace, **approver._asdict()}])

    def remove(self, name: str) -> None:
        self.connection.execute(
            delete(approvers).where(
                approvers.c.namespace == self.namespace, approvers.c.name == name
            )
        )


def _state(proposal: Proposal) -> dict[str, Any]:
    return {name: getattr(proposal, name) for name in _STATE}
