"""Implements `list_proposals` and `get_audit_trail`."""

from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, cast

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.proposals import Proposal, ProposalStatus
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.proof.canonical import read_head
from oddsdesk.services.answers import Answer, AnyCase, Item, Paged, Pager, Text
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.delivery import Delivery, delivery_of
from oddsdesk.services.gate.lifecycle import apply_lapses, find_proposal
from oddsdesk.services.gate.outlook import Outlook, outlook_of
from oddsdesk.services.gate.wording import ProposalRow, row_of


class ProposalsQuery(Paged):
    status: Annotated[ProposalStatus, AnyCase] | None = None


class ListedProposal(ProposalRow):
    delivery: Delivery | None
    publishable: bool | None
    caveats: list[Caveat]


def list_proposals(context: Context, query: ProposalsQuery) -> Answer[list[ListedProposal]]:
    pager, settings = Pager(query, context.clock()), context.settings
    apply_lapses(context)
    with context.store.read() as db:
        items = [
            Item(listed(context, db, proposal), mark=position)
            for position, proposal in db.proposals.newest(query.status, pager.mark, pager.limit + 1)
        ]
        holding, undelivered = db.proposals.holding_liability(), db.proposals.undelivered()
        no_approver = (
            []
            if db.approvers.all()
            else [Missing(what="approvers", why="see `oddsdesk approver add`")]
        )
    meta = {
        "currency": settings.currency,
        "total_liability": float(sum((proposal.liability for proposal in holding), Decimal(0))),
        "total_liability_cap": float(settings.gate_max_total_liability),
        "pending": sum(proposal.status == "pending" for proposal in holding),
        "undelivered": len(undelivered),
    }
    return pager.answer(items, context.clock(), no_approver, meta)


def listed(
    context: Context, db: Transaction, proposal: Proposal, outlook: Outlook | None = None
) -> ListedProposal:
    outlook = outlook or outlook_of(context, db, proposal)
    return ListedProposal(
        **row_of(proposal),
        delivery=delivery_of(db, proposal.id),
        publishable=outlook.publishable,
        caveats=outlook.caveats,
    )


class TrailQuery(Paged):
    proposal_id: Text | None = None
    newest_first: bool = Field(False, description="Begin at the end of the log.")


class AuditEntry(TypedDict):
    seq: int
    namespace: str
    at: str
    actor: str
    action: str
    outcome: str
    error: str | None
    reason: str
    proposal_id: str | None
    details: dict[str, Any]
    previous: str
    hash: str


def get_audit_trail(context: Context, query: TrailQuery) -> Answer[list[AuditEntry]]:
    pager = Pager(query, context.clock())
    apply_lapses(context)
    with context.store.read() as db:
        proposal_id = query.proposal_id and find_proposal(db, query.proposal_id).id
        rows = db.audit.read(
            proposal_id, newest_first=query.newest_first, from_seq=pager.mark, limit=pager.limit + 1
        )
        items = [Item(cast(AuditEntry, entry), mark=seq) for seq, entry in rows]
        head = read_head(db.audit.head()) or None
    return pager.answer(items, pager.now, meta={"head": head})


class TrailSearch(Paged):
    proposal_id: Text | None = None
    query: Text | None = None
    """Words that an entry's actor, action, outcome, reason or boost must have."""


class EntryWithBoost(AuditEntry):
    boost: ProposalRow | None


def search_audit_trail(context: Context, query: TrailSearch) -> Answer[list[EntryWithBoost]]:
    """Return the entries that fit, newest first, each with the boost that it concerns."""
    pager, words = Pager(query, context.clock()), (query.query or "").casefold().split()
    apply_lapses(context)
    with context.store.read() as db:

        @cache
        def boost(proposal_id: str | None) -> ProposalRow | None:
            with suppress(Refusal):
                return row_of(find_proposal(db, proposal_id)) if proposal_id else None
            return None

        proposal_id = query.proposal_id and find_proposal(db, query.proposal_id).id
        items = []
        for seq, entry in db.audit.read(
            proposal_id, newest_first=True, from_seq=pager.mark, limit=None
        ):
            its = boost(entry["proposal_id"])
            said = [entry[name] for name in ("actor", "action", "outcome", "reason")]
            text = " ".join([*said, *([its["event"], its["outcome"]] if its else [])]).casefold()
            if all(word in text for word in words):
                items.append(Item(cast(EntryWithBoost, entry | {"boost": its}), mark=seq))
                if len(items) > pager.limit:
                    break
    return pager.answer(items, pager.now)
