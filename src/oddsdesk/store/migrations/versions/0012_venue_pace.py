"""Keeps each venue's whole pace, in place of the time of its next request alone."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    columns = sa.inspect(op.get_bind()).get_columns("venue_states")
    if all(each["name"] != "pace" for each in columns):
        op.add_column("venue_states", sa.Column("pace", sa.Text()))
        op.drop_column("venue_states", "next_request_at")
