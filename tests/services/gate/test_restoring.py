"""A message keeps its id when a restored desk sends it again."""

import json
import shutil
from contextlib import ExitStack, closing
from itertools import count

import pytest

from oddsdesk import Desk
from oddsdesk.services.context import Context
from oddsdesk.services.upkeep.backup import back_up
from tests.support.clock import at
from tests.support.gate import Gate
from tests.support.loopback import Reply
from tests.support.worker import GateWorker

pytestmark = pytest.mark.one_machine


@pytest.fixture
def backed_up(gate, clock, tmp_path):
    """Takes a backup at each call, and returns the gate of a desk that runs on it."""
    numbers = count()
    with ExitStack() as stack:

        def taken():
            home = tmp_path / f"backup-{next(numbers)}"
            back_up(gate.context, home)
            desk = stack.enter_context(Desk(home, clock=clock))
            return Gate(desk, stack.enter_context(closing(Context(home, clock))), tmp_path)

        yield taken


def publish_and_withdraw(gate, approved):
    assert gate.publish(approved)["ok"]
    gate.decide("withdraw", approved["proposal_id"])
    GateWorker(gate.context).step()


def test_the_webhook_gets_a_repeated_boost_and_withdrawal_under_their_first_ids(
    receiver, gate, backed_up, clock
):
    approved = gate.approved()
    restored = backed_up()
    publish_and_withdraw(gate, approved)
    clock.set(at(-29))

    publish_and_withdraw(restored, approved | {"token": restored.token(approved["proposal_id"])})

    ids = [request.headers["webhook-id"] for request in receiver.requests]
    assert ids == [message["id"] for message in receiver.taken]
    assert (len(set(ids)), ids[2:]) == (2, ids[:2])


def test_the_journal_gets_no_second_line_after_a_restore(gate, backed_up, clock, home):
    approved = gate.approved()
    restored = backed_up()
    publish_and_withdraw(gate, approved)
    shutil.copy(home / "boosts.jsonl", restored.context.home)
    clock.set(at(-29))

    publish_and_withdraw(restored, approved)

    assert restored.journal() == gate.journal()
    assert restored.row(approved["proposal_id"])["delivery"]["delivered"]


def test_two_boosts_with_the_same_terms_and_row_numbers_have_two_ids(receiver, gate, backed_up):
    restored = backed_up()

    for each in (gate, restored):
        each.publish(each.approved())

    assert gate.sql("SELECT position FROM outbox") == restored.sql("SELECT position FROM outbox")
    assert len({message["id"] for message in receiver.taken}) == 2


def test_a_receiver_that_drops_the_repeat_still_learns_of_an_earlier_end(
    receiver, gate, backed_up, clock
):
    approved = gate.approved()
    restored = backed_up()
    gate.publish(approved)
    clock.set(at(-29))
    restored.price(starts=at(-10))

    restored.publish(approved)

    first_of_each = {message["id"]: message for message in reversed(receiver.taken)}.values()
    assert {(message["type"], message["data"]["ends_at"]) for message in first_of_each} == {
        ("boost.published", at(0)),
        ("boost.shortened", at(-10)),
    }


def test_a_waiting_message_keeps_the_random_id_that_an_older_version_gave_it(receiver, gate, clock):
    receiver.scripted = [Reply(status=503)]
    new, old = gate.publish(gate.approved())["data"]["delivery"]["message_id"], "msg_" + "0" * 24
    gate.sql(f"UPDATE outbox SET id = '{old}', body = replace(body, '{new}', '{old}')")
    clock.set(at(-29))

    GateWorker(gate.context).step()

    sent = receiver.requests[-1]
    assert (sent.headers["webhook-id"], json.loads(sent.body)["id"]) == (old, old)
