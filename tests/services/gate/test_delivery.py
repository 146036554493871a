import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from oddsdesk.model.time import SECOND
from tests.support.clock import at
from tests.support.gate import PASSPHRASE
from tests.support.loopback import HANG_UP, Reply
from tests.support.programs import run_json
from tests.support.stores import everything_stored
from tests.support.webhook import SECRET
from tests.support.worker import GateWorker


def test_the_standard_library_for_webhooks_accepts_the_signature(receiver, live_gate, home):
    live_gate.publish(live_gate.approved())

    (request,) = receiver.requests
    message = Webhook(SECRET).verify(request.body, request.headers)
    assert (message["id"], message["data"]["boosted_odds"]) == (request.headers["webhook-id"], 2.1)
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(request.body.replace(b"2.1", b"3.1"), request.headers)
    assert live_gate.journal() == []
    assert SECRET.removeprefix("whsec_").encode() not in everything_stored(home)


def test_a_failed_delivery_is_retried_under_one_id_and_a_withdrawal_waits_for_it(
    receiver, gate, clock
):
    receiver.scripted = [Reply(status=500), HANG_UP, Reply(status=302, headers={"location": "/x"})]
    approved = gate.approved()

    answer = gate.publish(approved)
    gate.decide("withdraw", approved["proposal_id"])
    for _ in range(5):
        GateWorker(gate.context).step()
        clock.now += 30 * SECOND

    assert (answer["ok"], answer["missing"][0]["what"]) == (True, "delivery")
    assert len({request.headers["webhook-id"] for request in receiver.requests[:4]}) == 1
    assert [message["type"] for message in receiver.taken] == ["boost.published", "boost.withdrawn"]
    outcomes = [entry["outcome"] for entry in gate.log() if entry["action"] == "deliver"]
    assert outcomes == ["failed"] * 3 + ["ok"] * 2
    assert gate.row(approved["proposal_id"])["delivery"]["delivered"]


def test_a_retry_waits_its_turn(receiver, gate):
    receiver.scripted = [Reply(status=503)]
    gate.publish(gate.approved())

    GateWorker(gate.context).step()

    assert len(receiver.requests) == 1


def test_a_webhook_without_a_secret_stops_proposals(gate, configure):
    configure(webhook_url="http://127.0.0.1/boosts")

    assert "webhook_secret" in gate.propose()["message"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("webhook_url", "http://book.example/boosts"),
        ("webhook_url", "https://user:hunter2@book.example/boosts"),
        ("webhook_secret", "hunter2"),
        ("telegram_token", "hunter2"),
        ("gate_max_boost_pct", "NaN"),
        ("gate_max_stake", "-1"),
    ],
)
def test_an_unsafe_setting_is_refused_without_being_repeated(name, value):
    answer = run_json("config", "set", name, stdin=value)

    assert answer["error"] == "invalid_argument"
    assert "hunter2" not in answer["message"]


def test_half_a_line_left_by_a_crash_is_replaced_by_the_whole_one(gate, home):
    gate.publish(gate.approved())
    gate.publish(gate.approved())
    whole = (home / "boosts.jsonl").read_bytes()
    gate.sql("UPDATE outbox SET delivered_at = NULL")
    (home / "boosts.jsonl").write_bytes(whole[:-100])

    GateWorker(gate.context).step()

    assert (home / "boosts.jsonl").read_bytes() == whole


def test_a_line_written_just_before_a_crash_is_not_repeated_however_much_followed(gate, home):
    gate.publish(gate.approved())
    later = b'{"type": "boost.published", "data": "%b"}\n' % (b"x" * 2000) * 1000
    whole = (home / "boosts.jsonl").read_bytes() + later
    (home / "boosts.jsonl").write_bytes(whole)
    gate.sql("UPDATE outbox SET delivered_at = NULL")

    GateWorker(gate.context).step()

    assert (home / "boosts.jsonl").stat().st_size == len(whole)


def test_a_withdrawal_made_where_the_webhook_is_not_set_still_goes_to_it(
    receiver, live_gate, monkeypatch
):
    approved = live_gate.approved()
    live_gate.publish(approved)
    monkeypatch.delenv("ODDSDESK_WEBHOOK_URL")

    withdrawn = run_json(
        "withdraw", approved["proposal_id"], "--passphrase-stdin", stdin=PASSPHRASE
    )
    live_gate.context.clock.now += 60 * SECOND
    GateWorker(live_gate.context).step()

    assert withdrawn["data"]["delivery"]["delivered"] is False
    assert (receiver.taken[-1]["type"], live_gate.journal()) == ("boost.withdrawn", [])


def test_the_receiver_is_told_once_when_a_start_moves_earlier(gate, clock):
    gate.publish(gate.approved())
    clock.set(at(-29))
    gate.price(starts=at(-20))

    GateWorker(gate.context).step()
    GateWorker(gate.context).step()

    told = [(line["type"], line["data"]["ends_at"]) for line in gate.journal()]
    assert told == [("boost.published", at(0)), ("boost.shortened", at(-20))]
