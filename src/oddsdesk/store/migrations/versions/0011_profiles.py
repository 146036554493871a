"""Adds the table that holds each namespace's profile."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "profiles",
        sa.Column("namespace", sa.Text(), primary_key=True),
        sa.Column("profile", sa.Text(), nullable=False),
        if_not_exists=True,
    )
