"""`approve_proposal` turns a person's approval into a token, and `publish_boost` spends it."""

from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.proposals import Proposal
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import SECOND, Instant, rfc3339
from oddsdesk.proof.canonical import canonical, read_object
from oddsdesk.proof.credentials import hash_token, new_token, token_matches
from oddsdesk.proof.signatures import sign
from oddsdesk.services.answers import Answer, Arguments, Text
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.audit_log import Attempt, agent_of, attempt
from oddsdesk.services.gate.delivery import (
    BOOSTS,
    Delivery,
    check_receiver,
    delivery_caveats,
    delivery_of,
    enqueue_boost_message,
    enqueue_earlier_end,
)
from oddsdesk.services.gate.envelope import Arithmetic, check_before_publishing
from oddsdesk.services.gate.lifecycle import (
    find_proposal,
    gate_write,
    refuse_for_status,
    terms_hash,
)
from oddsdesk.services.gate.outlook import outlook_of
from oddsdesk.services.gate.reference import reference_of, refresh, selection_of
from oddsdesk.services.gate.wording import BoostOffer, how_to_approve, offer_of

RECEIPT = "oddsdesk.boost-receipt.v1"


class TokenRequest(Arguments):
    proposal_id: Annotated[Text, Field(description="From propose_boost.")]


class PublishToken(TypedDict):
    proposal_id: str
    token: str
    expires_at: str
    approved_by: str | None
    publishable: bool | None
    caveats: list[Caveat]


class PublishRequest(TokenRequest):
    token: Annotated[Text, Field(description="From approve_proposal.", repr=False)]


class Boost(BoostOffer):
    published_at: str
    ends_at: str
    approved_by: str | None


class Published(Boost):
    status: str
    arithmetic: Arithmetic
    receipt: dict[str, Any]
    delivery: Delivery | None
    caveats: list[Caveat]


def approve_proposal(context: Context, request: TokenRequest) -> Answer[PublishToken]:
    """Issue a token for a proposal that a person has approved. This approves nothing itself."""
    with (
        attempt(context, agent_of(context), "approve_proposal") as trying,
        gate_write(context) as db,
    ):
        proposal = find_proposal(db, request.proposal_id, trying)
        if proposal.status == "pending":
            raise Refusal(
                "approval_pending",
                f"No person has decided yet. {how_to_approve(context, proposal.id)}",
                meta={"expires_at": rfc3339(proposal.expires_at)},
            )
        now, token = context.clock(), new_token()
        expires_at = min(now + context.settings.gate_token_seconds * SECOND, proposal.expires_at)
        stored = hash_token(token, _approved_terms(proposal))
        db.proposals.change(proposal, token_hash=stored, token_expires_at=expires_at)
        trying.succeed(
            db, "The earlier token was replaced." if proposal.token_hash else "A token was issued."
        )
    with context.store.read() as db:
        outlook = outlook_of(context, db, proposal)
    data = PublishToken(
        proposal_id=proposal.id,
        token=token,
        expires_at=rfc3339(expires_at),
        approved_by=proposal.decided_by,
        publishable=outlook.publishable,
        caveats=outlook.caveats,
    )
    return Answer(data, now)


def publish_boost(context: Context, request: PublishRequest) -> Answer[Published]:
    settings = context.settings
    with attempt(context, agent_of(context), "publish_boost") as trying:
        # Checked before the refresh so that a guess spends no credit, and again after it.
        with gate_write(context) as db:
            proposal = _authorised(db, request, context.clock(), trying)
        check_receiver(settings)
        refresh(context, selection_of(proposal.terms))
        with gate_write(context) as db:
            now = context.clock()
            proposal = _authorised(db, request, now, trying)
            reference = reference_of(db, settings, selection_of(proposal.terms), now)
            arithmetic = check_before_publishing(db, settings, proposal.terms, reference, trying)
            ends_at = min(reference.event.starts_at, proposal.terms.starts_at)
            boost = Boost(
                **offer_of(db.proposals.change(proposal, status="published", expires_at=ends_at)),
                published_at=rfc3339(now),
                ends_at=rfc3339(ends_at),
                approved_by=proposal.decided_by,
            )
            db.proposals.cite(proposal.id, (evidence.sha256 for evidence in reference.evidence))
            receipt = _store_boost(db, boost, arithmetic, trying)
            enqueue_boost_message(
                context, db, proposal.terms, "boost.published", {**boost, "receipt": receipt}
            )
            if ends_at < proposal.terms.starts_at:
                # After a restore the receiver drops the publication, and would miss its new end.
                enqueue_earlier_end(context, db, proposal.terms, ends_at)
    BOOSTS.deliver_due(context, proposal.id)
    with context.store.read() as db:
        delivery = delivery_of(db, proposal.id)
    missing = list(reference.missing)
    if delivery and not delivery["delivered"]:
        cause = delivery["last_error"] or "It is under way."
        why = f"{cause} The boost is published, and the desk keeps trying."
        missing.append(Missing(what="delivery", why=why))
    data = Published(
        **boost,
        status="published",
        arithmetic=arithmetic,
        receipt=receipt,
        delivery=delivery,
        caveats=delivery_caveats(delivery),
    )
    return Answer(data, now, missing, reference.evidence)


def _approved_terms(proposal: Proposal) -> str:
    if proposal.status != "approved":
        refuse_for_status(proposal)
    if proposal.approved_terms != terms_hash(proposal.terms):
        raise Refusal("not_approved", "These terms are not the ones that a person approved.")
    return proposal.approved_terms


def _authorised(
    db: Transaction, request: PublishRequest, now: Instant, trying: Attempt
) -> Proposal:
    proposal = find_proposal(db, request.proposal_id, trying)
    receipt = db.proposals.receipt(proposal.id)
    bound_to = terms_hash(proposal.terms) if receipt else _approved_terms(proposal)
    if not token_matches(request.token, bound_to, proposal.token_hash):
        raise Refusal(
            "invalid_token", "This is not the proposal's current token. See approve_proposal."
        )
    if receipt:
        raise Refusal(
            "token_used",
            "This token has published its boost already. The receipt is in meta.",
            meta={"status": proposal.status, "receipt": read_object(receipt)},
        )
    if now >= (proposal.token_expires_at or 0):
        raise Refusal("expired", "This token has expired. approve_proposal gives a new one.")
    return proposal


def _store_boost(
    db: Transaction, boost: Boost, arithmetic: Arithmetic, trying: Attempt
) -> dict[str, Any]:
    context = trying.context
    trying.details |= {"approved_by": boost["approved_by"], "ends_at": boost["ends_at"]}
    entry = trying.succeed(db, "Approved, and inside the envelope at the current price.")
    statement = {
        "namespace": context.namespace,
        "boost": boost,
        "arithmetic": arithmetic,
        "captures": trying.details["captures"],
        "audit": {"seq": entry["seq"], "hash": entry["hash"]},
    }
    receipt = sign(context.store.signing_key.load(), RECEIPT, statement)
    db.proposals.add_boost(boost["proposal_id"], canonical(receipt).decode())
    return receipt
