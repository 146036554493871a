"""Messages that were waiting when the outbox could hold only a proposal's."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory

from oddsdesk import store
from oddsdesk.model.time import HOUR
from oddsdesk.services.context import Context
from oddsdesk.services.gate.delivery import BOOSTS
from tests.support.loopback import Reply
from tests.support.stores import run_sql

FIRST_RELEASE = Path(__file__).parents[2] / "compatibility" / "0.1.0" / "home"

BACK_TO_THE_EARLIER_SCHEMA = (
    "ALTER TABLE outbox ADD COLUMN proposal_id TEXT REFERENCES proposals (id)",
    "ALTER TABLE outbox ADD COLUMN to_webhook BOOLEAN",
    "UPDATE outbox SET proposal_id = subject, to_webhook = (destination = 'boost webhook')",
    "DROP INDEX ix_outbox_subject",
    "ALTER TABLE outbox DROP COLUMN subject",
    "ALTER TABLE outbox DROP COLUMN destination",
    "CREATE INDEX ix_outbox_proposal ON outbox (proposal_id)",
)


def test_the_migration_keeps_every_message_and_its_place_in_line(receiver, gate, home):
    receiver.scripted = [Reply(status=500)]
    approved = gate.approved()
    gate.publish(approved)
    gate.decide("withdraw", approved["proposal_id"])
    before = run_sql(home, "SELECT * FROM outbox ORDER BY position")
    for statement in BACK_TO_THE_EARLIER_SCHEMA:
        run_sql(home, statement)

    scripts = ScriptDirectory(str(Path(store.__file__).parent / "migrations"))
    with (
        gate.context.store.database.transaction(write=True) as connection,
        Operations.context(MigrationContext.configure(connection)),
    ):
        scripts.get_revision("0010").module.upgrade()

    assert run_sql(home, "SELECT * FROM outbox ORDER BY position") == before
    gate.context.clock.now += HOUR
    BOOSTS.deliver_all(gate.context)
    assert [(each["id"], each["type"]) for each in receiver.taken] == [
        (before[0][1], "boost.published"),
        (before[1][1], "boost.withdrawn"),
    ]


@pytest.mark.one_machine
@pytest.mark.parametrize("to_webhook", [True, False])
def test_a_message_waiting_in_a_home_of_the_first_release_goes_where_it_was_going(
    receiver, home, to_webhook
):
    shutil.copytree(FIRST_RELEASE, home)
    for key in home.glob("*.key"):
        key.chmod(0o600)
    (home / "boosts.jsonl").write_text("")
    run_sql(home, f"UPDATE outbox SET delivered_at = NULL, due_at = 0, to_webhook = {to_webhook}")
    ((body,),) = run_sql(home, "SELECT body FROM outbox")

    with closing(Context(home)) as context:
        BOOSTS.deliver_all(context)

    posted = [request.body.decode() for request in receiver.requests]
    written = (home / "boosts.jsonl").read_text().splitlines()
    assert (posted, written) == (([body], []) if to_webhook else ([], [body]))
