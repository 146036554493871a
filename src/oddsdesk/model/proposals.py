"""Boosts, from proposal to publication, and the people who decide on them."""

from decimal import Decimal
from typing import Literal, NamedTuple

from msgspec import Struct

from oddsdesk.model.time import Instant

ProposalStatus = Literal["pending", "approved", "published", "denied", "expired", "withdrawn"]


class Terms(Struct, frozen=True):
    """What a person approves. It never changes, and approvals and tokens are bound to its hash."""

    proposal_id: str
    namespace: str
    event_id: str
    event: str
    starts_at: Instant
    market_type: str
    subject: str | None
    outcome: str
    line: float | None
    """The outcome's own."""
    boosted_odds: Decimal
    max_stake: Decimal
    max_total_stake: Decimal
    currency: str
    note: str | None
    fair_odds: Decimal
    reference: tuple[str, ...]
    proposed_at: Instant


class Proposal(NamedTuple):
    terms: Terms
    status: ProposalStatus
    liability: Decimal
    holds_liability: bool
    expires_at: Instant
    """When it lapses unpublished or, once published, when the boost ends."""
    decided_by: str | None = None
    approved_terms: str | None = None
    token_hash: str | None = None
    token_expires_at: Instant | None = None

    @property
    def id(self) -> str:
        return self.terms.proposal_id


class Approver(NamedTuple):
    name: str
    passphrase_hash: str
    telegram_id: int | None = None
    failures: int = 0
    locked_until: Instant = 0


class Message(NamedTuple):
    """Something in the outbox."""

    id: str
    proposal_id: str
    body: str
    to_webhook: bool
    """Fixed when the boost is published, since processes may differ in their settings."""
    attempts: int = 0
    delivered_at: Instant | None = None
    last_error: str | None = None


class Card(NamedTuple):
    """A proposal as shown in one Telegram chat. `id` is the random value behind its buttons."""

    id: str
    proposal_id: str
    chat_id: int
    message_id: int | None = None
    shown_status: ProposalStatus | None = None
