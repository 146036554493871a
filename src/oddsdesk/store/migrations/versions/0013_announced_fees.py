"""Keeps the fee changes that each venue has announced."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    columns = sa.inspect(op.get_bind()).get_columns("venue_states")
    if all(each["name"] != "announced_fees" for each in columns):
        op.add_column("venue_states", sa.Column("announced_fees", sa.Text()))
