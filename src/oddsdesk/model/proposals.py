"""Defines boost proposals and the approvers who decide on them."""

from decimal import Decimal
from typing import Literal, NamedTuple

from msgspec import Struct

from oddsdesk.model.sources import source_title
from oddsdesk.model.time import Instant

ProposalStatus = Literal["pending", "approved", "published", "denied", "expired", "withdrawn"]


class PriceBefore(Struct, frozen=True):
    """The price that a boost improves on: the operator's own, or else the median of the books."""

    odds: Decimal
    basis: Literal["house", "books"]
    sources: tuple[str, ...]

    @property
    def origin(self) -> str:
        if self.basis == "house":
            return f"the house's own price at {source_title(self.sources[0])}"
        if len(self.sources) == 1:
            return f"the price at {source_title(self.sources[0])}"
        return f"the median of {len(self.sources)} books"


class BoostTerms(Struct, frozen=True, omit_defaults=True):
    """The fixed terms of a boost. Approvals and tokens are bound to their hash.

    A field at its default is left out of the hash, so older proposals keep theirs.
    """

    proposal_id: str
    namespace: str
    event_id: str
    event: str
    starts_at: Instant
    market_type: str
    subject: str | None
    outcome: str
    line: float | None
    """The line from this outcome's side, which for an away handicap is not the home line."""
    boosted_odds: Decimal
    max_stake: Decimal
    max_total_stake: Decimal
    currency: str
    note: str | None
    fair_odds: Decimal
    reference: tuple[str, ...]
    proposed_at: Instant
    price_before: PriceBefore | None = None


class Proposal(NamedTuple):
    terms: BoostTerms
    status: ProposalStatus
    liability: Decimal
    holds_liability: bool
    expires_at: Instant
    """When the proposal expires unpublished or, once published, when the boost ends."""
    decided_by: str | None = None
    approved_terms: str | None = None
    token_hash: str | None = None
    token_expires_at: Instant | None = None
    hides_fair_odds: bool = False
    hides_price_before: bool = False
    """The store sets both `hides_` flags when the price uses a source the reader lacks."""

    @property
    def fair_odds(self) -> Decimal | None:
        """Return the fair odds when proposed, if the reader may see them."""
        return None if self.hides_fair_odds else self.terms.fair_odds

    @property
    def price_before(self) -> PriceBefore | None:
        return None if self.hides_price_before else self.terms.price_before

    @property
    def id(self) -> str:
        return self.terms.proposal_id

    @property
    def awaits_publication(self) -> bool:
        return self.status in ("pending", "approved")


class Approver(NamedTuple):
    name: str
    passphrase_hash: str
    telegram_id: int | None = None
    failures: int = 0
    locked_until: Instant = 0


class ApprovalMessage(NamedTuple):
    """A proposal as shown in one Telegram chat. `id` is the random value behind its buttons."""

    id: str
    proposal_id: str
    chat_id: int
    message_id: int | None = None
    shown_status: str | None = None
    """The proposal's status, followed by a colon and the code of each caveat shown."""
