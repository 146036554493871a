"""`propose_boost` checks a boost against the limits and queues it for approval."""

import secrets
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from oddsdesk.model.names import tidy
from oddsdesk.model.proposals import BoostTerms, Proposal
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import SECOND, Instant
from oddsdesk.pricing.limits import CENT, liability_of
from oddsdesk.proof.credentials import without_tokens
from oddsdesk.services.answers import Answer, Arguments, Text
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approval_messages import add_approval_messages, show_approval_messages
from oddsdesk.services.gate.audit_log import agent_of, attempt
from oddsdesk.services.gate.delivery import check_receiver
from oddsdesk.services.gate.envelope import Arithmetic, check_envelope
from oddsdesk.services.gate.lifecycle import gate_write, terms_hash
from oddsdesk.services.gate.reference import (
    BoostSelection,
    GateReference,
    check_house_sources,
    reference_of,
    refresh,
)
from oddsdesk.services.gate.wording import ProposalRow, add_approver_command, how_to_approve, row_of
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.given_odds import OddsReading, format_caveats, reading_of

_ANY_STAKE = 1e9


class BoostRequest(Arguments):
    event_id: arguments.EventIdArgument
    market_type: Annotated[
        Text, Field(description="h2h, spreads, totals, or a key from list_markets.")
    ]
    outcome: Annotated[Text, Field(description="A name, or home, away, draw, over, under.")]
    boosted_odds: arguments.Odds = Field(description=arguments.ODDS_HELP)
    max_stake: float = Field(gt=0, le=_ANY_STAKE, description="For one bet.")
    max_total_stake: float | None = Field(
        None, gt=0, le=_ANY_STAKE, description="For the whole boost. The operator sets the default."
    )
    line: Annotated[float | None, Field(description="The total, or the outcome's handicap.")] = None
    subject: arguments.SubjectArgument = None
    note: str | None = Field(
        None, max_length=500, description="For the approver; 500 characters at most."
    )
    odds_format: arguments.Format = "decimal"


class Proposed(ProposalRow):
    odds_reading: OddsReading
    arithmetic: Arithmetic
    how_to_approve: str


def propose_boost(context: Context, request: BoostRequest) -> Answer[Proposed]:
    settings = context.settings
    with attempt(context, agent_of(context), "propose_boost") as trying:
        stakes = _stakes(request, settings.gate_default_total_stake)
        _check_set_up(context)
        selection = BoostSelection(
            request.event_id, request.market_type, request.subject, request.outcome, request.line
        )
        refresh(context, selection)
        with gate_write(context) as db:
            now = context.clock()
            reference = reference_of(db, settings, selection, now)
            terms = _terms(context, request, stakes, reference, now)
            try:
                arithmetic = check_envelope(db, settings, terms, reference, trying)
            except Refusal as refusal:
                raise _with_reading(refusal, request, reference) from None
            proposal = Proposal(
                terms=terms,
                status="pending",
                liability=liability_of(terms.boosted_odds, terms.max_total_stake),
                holds_liability=True,
                expires_at=min(now + settings.gate_proposal_seconds * SECOND, terms.starts_at),
            )
            db.proposals.add(proposal)
            db.proposals.cite(proposal.id, (evidence.sha256 for evidence in reference.evidence))
            missing = reference.missing + add_approval_messages(context, db, proposal)
            trying.proposal_id = proposal.id
            trying.details |= {"note": terms.note, "terms_hash": terms_hash(terms)}
            trying.succeed(db, "Inside the envelope, and waiting for a person.")
    missing += [
        Missing(what="Telegram card", why=f"{why} It will be sent again.")
        for why in show_approval_messages(context)
    ]
    data = Proposed(
        **row_of(proposal),
        odds_reading=reading_of(request.boosted_odds, request.odds_format),
        arithmetic=arithmetic,
        how_to_approve=how_to_approve(context, proposal.id),
    )
    return Answer(data, now, missing, reference.evidence)


def _with_reading(refusal: Refusal, request: BoostRequest, reference: GateReference) -> Refusal:
    """Add how the odds were read to a refusal, and keep its alternatives from being misread."""
    odds, odds_format = request.boosted_odds, request.odds_format
    caveats = format_caveats(odds, odds_format, float(reference.fair_odds))
    in_decimal = {"odds_format": "decimal"} if odds_format == "american" else {}
    return Refusal(
        refusal.code,
        " ".join([refusal.message, *(caveat["text"] for caveat in caveats)]),
        alternatives=[{**each, **in_decimal} for each in refusal.alternatives],
        missing=refusal.missing,
        meta={**refusal.meta, "odds_reading": reading_of(odds, odds_format), "caveats": caveats},
    )


def _stakes(request: BoostRequest, default_total: Decimal) -> tuple[Decimal, Decimal]:
    stake = Decimal(str(request.max_stake))
    total = (
        default_total if request.max_total_stake is None else Decimal(str(request.max_total_stake))
    )
    if stake % CENT or total % CENT:
        raise Refusal("invalid_argument", "A stake can have at most two decimal places.")
    if request.max_total_stake is not None and stake > total:
        raise Refusal(
            "invalid_argument", "max_stake is for one bet, so it cannot be over max_total_stake."
        )
    return stake, total


def _check_set_up(context: Context) -> None:
    with context.store.read() as db:
        if not db.approvers.all():
            raise Refusal(
                "not_configured",
                "Nobody can approve a boost yet. A person, in their own terminal, must run "
                f"{add_approver_command(context)}.",
            )
    check_receiver(context.settings)
    check_house_sources(context)


def _terms(
    context: Context,
    request: BoostRequest,
    stakes: tuple[Decimal, Decimal],
    reference: GateReference,
    now: Instant,
) -> BoostTerms:
    return BoostTerms(
        proposal_id=f"prop_{secrets.token_hex(6)}",
        namespace=context.namespace,
        event=reference.event.name,
        starts_at=reference.event.starts_at,
        **reference.selection._asdict(),
        boosted_odds=Decimal(str(request.boosted_odds.as_decimal(request.odds_format))),
        max_stake=stakes[0],
        max_total_stake=stakes[1],
        currency=context.settings.currency,
        note=without_tokens(tidy(request.note or "")) or None,
        fair_odds=reference.fair_odds,
        reference=tuple(reference.books),
        proposed_at=now,
        price_before=reference.price_before,
    )
