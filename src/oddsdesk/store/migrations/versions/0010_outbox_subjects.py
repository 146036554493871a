"""The outbox takes any subject and destination. Its messages keep their ids and their order."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    if any(each["name"] == "subject" for each in sa.inspect(op.get_bind()).get_columns("outbox")):
        return
    op.drop_index("ix_outbox_proposal", "outbox")
    op.drop_index("ix_outbox_waiting", "outbox")
    op.add_column("outbox", sa.Column("subject", sa.Text()))
    op.add_column("outbox", sa.Column("destination", sa.Text()))
    op.execute(
        "UPDATE outbox SET subject = proposal_id, "
        "destination = CASE WHEN to_webhook THEN 'boost webhook' ELSE 'boost journal' END"
    )
    with op.batch_alter_table("outbox") as table:
        table.drop_column("proposal_id")  # Its foreign key goes with it.
        table.drop_column("to_webhook")
        table.alter_column("subject", nullable=False)
        table.alter_column("destination", nullable=False)
    op.create_index("ix_outbox_subject", "outbox", ["subject"])
    op.create_index("ix_outbox_waiting", "outbox", ["delivered_at", "namespace"])
