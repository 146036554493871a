"""Declares the tables of keys and of what they spend."""

from sqlalchemy import BigInteger, Column, ForeignKey, Table, Text

from oddsdesk.store.core.tables import metadata

own_namespaces = Table("own_namespaces", metadata, Column("namespace", Text, primary_key=True))

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("namespace", Text, nullable=False),
    Column("toolsets", Text, nullable=False),
    Column("sources", Text, nullable=False),
    Column("credits", BigInteger),
    Column("created_at", BigInteger, nullable=False),
    Column("expires_at", BigInteger),
    Column("revoked_at", BigInteger),
)
"""Each row is an API key. `toolsets` and `sources` are names separated by spaces."""

key_usage = Table(
    "key_usage",
    metadata,
    Column("key_id", Text, ForeignKey("api_keys.id"), primary_key=True),
    Column("day", BigInteger, primary_key=True),
    Column("tool", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("credits", BigInteger, nullable=False),
    Column("paid_micro_usd", BigInteger, nullable=False),
)

payments = Table(
    "payments",
    metadata,
    Column("id", Text, primary_key=True),
    Column("key_id", Text, ForeignKey("api_keys.id"), nullable=False),
    Column("tool", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("micro_usd", BigInteger, nullable=False),
    Column("settlement", Text),
)
"""Each row is an x402 payment.

`id` is a hash of the payer and the nonce. A row with no settlement is under way or in doubt.
"""

logins = Table(
    "logins",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("approver", Text),
    Column("proof", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)

downloads = Table(
    "downloads",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("sight", Text, primary_key=True),
    Column("open_texts", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)
"""Each row is a downloadable file. `sight` is a hash of the grants that it was made with."""

profiles = Table(
    "profiles",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("profile", Text, nullable=False),
)
