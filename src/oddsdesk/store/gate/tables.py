"""Declares the gate's tables. Every row belongs to a namespace. Money is in hundredths."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table, Text

from oddsdesk.store.core.tables import RowId, metadata


def _proposal_id(*, primary_key: bool = False) -> Column[str]:
    return Column(
        "proposal_id", Text, ForeignKey("proposals.id"), nullable=False, primary_key=primary_key
    )


approvers = Table(
    "approvers",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("passphrase_hash", Text, nullable=False),
    Column("telegram_id", BigInteger),
    Column("failures", Integer, nullable=False),
    Column("locked_until", BigInteger, nullable=False),
)

proposals = Table(
    "proposals",
    metadata,
    Column("position", RowId, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("namespace", Text, nullable=False),
    Column("event_id", Text, nullable=False, index=True),
    Column("terms", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("liability", BigInteger, nullable=False),
    Column("holds_liability", Boolean, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
    Column("decided_by", Text),
    Column("approved_terms", Text),
    Column("token_hash", Text),
    Column("token_expires_at", BigInteger),
    Index("ix_proposals_open", "namespace", "holds_liability"),
)

boosts = Table(
    "boosts", metadata, _proposal_id(primary_key=True), Column("receipt", Text, nullable=False)
)
"""Each row is a published boost. Its key backs up the spent token against publishing twice."""

citations = Table(
    "citations", metadata, Column("sha256", Text, primary_key=True), _proposal_id(primary_key=True)
)
"""The captures behind a proposal's prices, which pruning spares."""

approval_messages = Table(
    "cards",
    metadata,
    Column("id", Text, primary_key=True),
    Column("namespace", Text, nullable=False),
    _proposal_id(),
    Column("chat_id", BigInteger, nullable=False),
    Column("message_id", BigInteger),
    Column("shown_status", Text),
    Column("due_at", BigInteger, nullable=False),
)

audit_entries = Table(
    "audit_entries",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("proposal_id", Text, index=True),
    Column("entry", Text, nullable=False),
)
"""Each row is an audit entry. Triggers refuse every update and delete."""

audit_heads = Table(
    "audit_heads",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("head", Text, nullable=False),
)
