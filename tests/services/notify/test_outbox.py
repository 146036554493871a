"""The outbox with subjects and destinations that are not the gate's."""

import json

import pytest
import standardwebhooks
from pydantic import SecretStr

from oddsdesk.model.time import HOUR, SECOND, system_clock
from oddsdesk.services.notify.destinations import JournalFile, TelegramChat, Webhook
from oddsdesk.services.notify.outbox import Notifier, enqueue
from oddsdesk.services.worker import BackgroundJob, start_jobs
from tests.support.loopback import Reply
from tests.support.sockets import eventually
from tests.support.telegram import TOKEN, Telegram, failure, flooded
from tests.support.webhook import SECRET
from tests.support.worker import GateWorker


@pytest.fixture
def telegram(monkeypatch):
    with Telegram() as server:
        monkeypatch.setenv("ODDSDESK_TELEGRAM_URL", server.url)
        monkeypatch.setenv("ODDSDESK_TELEGRAM_TOKEN", TOKEN)
        yield server


@pytest.fixture
def notifier(receiver, home):
    return Notifier(
        lambda own: {
            "hook": Webhook("The alert webhook", f"{receiver.url}/alerts", SecretStr(SECRET)),
            "chat": TelegramChat(42, wording=lambda body: body["data"]["text"]),
            "file": JournalFile(home / f"alerts-{own.namespace}.jsonl"),
        }
    )


def add(context, message_id, destination, subject="alert_1", text=None):
    with context.store.write() as db:
        enqueue(
            context,
            db,
            message_id=message_id,
            subject=subject,
            destination=destination,
            kind="alert.fired",
            data={"text": text or message_id},
        )


def states(context, subject="alert_1"):
    with context.store.read() as db:
        return [(each.id, each.attempts, each.last_error) for each in db.outbox.of_subject(subject)]


def test_a_subjects_messages_arrive_in_order_after_retries(context, clock, notifier, receiver):
    clock.now = system_clock()  # The receiver checks the signature's age.
    receiver.scripted = [Reply(status=500), Reply(status=503)]
    add(context, "first", "hook")
    add(context, "second", "hook")

    sent = []
    for wait in (0, 1, 1, 9):
        clock.now += wait * SECOND
        notifier.deliver_all(context)
        sent.append(len(receiver.requests))
    waiting = states(context)
    clock.now += SECOND
    notifier.deliver_all(context)

    assert sent == [1, 1, 2, 2]
    assert waiting == [("first", 2, "The alert webhook answered 503."), ("second", 0, None)]
    verify = standardwebhooks.Webhook(SECRET).verify
    ids = [verify(request.body, request.headers)["id"] for request in receiver.requests]
    assert ids == ["first", "first", "first", "second"]
    assert states(context) == [("first", 3, None), ("second", 1, None)]


def test_a_failure_holds_up_no_other_subject_destination_or_namespace(
    telegram, context, clock, notifier
):
    telegram.scripted = [failure(502, f"Bad gateway for /bot{TOKEN}/sendMessage")]
    add(context, "first", "chat")
    add(context, "second", "chat")
    add(context, "other subject", "chat", subject="alert_2")
    add(context, "other destination", "file")
    add(context.as_operator("team"), "other namespace", "chat")

    notifier.deliver_all(context)
    meanwhile, (_, _, error) = {each["text"] for each in telegram.messages}, states(context)[0]
    line = json.loads((context.home / "alerts-local.jsonl").read_text())
    clock.now += HOUR
    notifier.deliver_all(context)

    assert (meanwhile, line["id"]) == ({"other subject", "other namespace"}, "other destination")
    assert "502" in error
    assert TOKEN not in error
    later = [(each["chat_id"], each["text"]) for each in telegram.messages[2:]]
    assert later == [(42, "first"), (42, "second")]


def test_nothing_is_sent_to_telegram_for_as_long_as_it_asks(telegram, context, clock, notifier):
    telegram.scripted = [flooded(40)]
    add(context, "first", "chat")
    add(context, "other subject", "chat", subject="alert_2")

    for _ in range(4):
        notifier.deliver_all(context)
        clock.now += 12 * SECOND
    meanwhile = len(telegram.requests)
    clock.now += 10 * SECOND
    notifier.deliver_all(context)

    assert meanwhile == 1
    assert {each["text"] for each in telegram.messages} == {"first", "other subject"}


def test_a_message_follows_a_group_that_became_a_supergroup(telegram, context, notifier, caplog):
    telegram.upgraded[42] = -1001234567890
    add(context, "first", "chat")

    notifier.deliver_all(context)

    assert [each["chat_id"] for each in telegram.messages] == [-1001234567890]
    assert "-1001234567890" in caplog.text


def test_a_text_too_long_for_telegram_is_cut_and_delivered(telegram, context, notifier):
    add(context, "long", "chat", text="a" + "🎉" * 5000)

    notifier.deliver_all(context)

    assert [each["text"] for each in telegram.messages] == ["a" + "🎉" * 2047]


def test_the_gate_and_another_notifier_leave_each_others_messages_alone(notifier, receiver, gate):
    receiver.scripted = [Reply(status=500)]
    gate.publish(gate.approved())
    gate.context.clock.now += 5 * SECOND

    notifier.deliver_all(gate.context)
    assert receiver.taken == []

    add(gate.context, "alert", "hook")
    GateWorker(gate.context).step()
    assert [each["type"] for each in receiver.taken] == ["boost.published"]

    notifier.deliver_all(gate.context)
    assert (receiver.taken[1]["id"], receiver.requests[-1].path) == ("alert", "/alerts")


def test_a_background_job_delivers_when_it_is_woken(context, notifier, receiver):
    steps = []
    job = BackgroundJob("alerts", lambda: steps.append(notifier.deliver_all(context)), 3600)
    start_jobs(context, [job], context.jobs.stopping)
    eventually(lambda: steps)

    add(context, "first", "hook")
    eventually(lambda: context.jobs.wake("alerts"))

    assert eventually(lambda: receiver.taken)[0]["id"] == "first"
