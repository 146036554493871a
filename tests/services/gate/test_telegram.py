import json
import logging

import pytest

from oddsdesk.model.time import MINUTE
from tests.support.gate import TELEGRAM_ID
from tests.support.loopback import Reply
from tests.support.payloads import h2h
from tests.support.programs import ask, connect
from tests.support.stores import everything_stored
from tests.support.telegram import TOKEN, Telegram, failure
from tests.support.worker import GateWorker


@pytest.fixture(autouse=True)
def telegram(monkeypatch):
    with Telegram() as server:
        monkeypatch.setenv("ODDSDESK_TELEGRAM_URL", server.url)
        monkeypatch.setenv("ODDSDESK_TELEGRAM_TOKEN", TOKEN)
        yield server


@pytest.mark.parametrize(("button", "status"), [("Approve", "approved"), ("Deny", "denied")])
def test_an_approvers_press_decides_and_the_card_loses_its_buttons(gate, telegram, button, status):
    proposal_id = gate.pending()

    telegram.press(button, TELEGRAM_ID)
    GateWorker(gate.context).step()

    (card,) = telegram.messages
    assert (gate.row(proposal_id)["status"], gate.row(proposal_id)["decided_by"]) == (
        status,
        "lead",
    )
    assert (gate.log()[-1]["actor"], gate.log()[-1]["details"]["channel"]) == (
        "approver:lead",
        "telegram",
    )
    assert (status in card["text"], card["reply_markup"]) == (True, {"inline_keyboard": []})
    assert (telegram.answers, telegram.updates) == ([f"{status.capitalize()}."], [])


@pytest.mark.parametrize(
    ("user", "forged"),
    [
        (666, {}),
        (TELEGRAM_ID, {"data": "approve:made-up"}),
        (TELEGRAM_ID, {"data": ""}),
        (TELEGRAM_ID, {"message": {"message_id": 9, "chat": {"id": TELEGRAM_ID}}}),
        (TELEGRAM_ID, {"message": {"message_id": 1, "chat": {"id": 666}}}),
        (TELEGRAM_ID, {"message": None}),
    ],
)
def test_a_strangers_or_a_forged_press_is_refused_and_logged(gate, telegram, user, forged):
    proposal_id = gate.pending()

    telegram.press("Approve", user, **forged)
    GateWorker(gate.context).step()

    assert (gate.row(proposal_id)["status"], gate.log()[-1]["error"]) == ("pending", "forbidden")
    assert len(telegram.answers) == 1


def test_approve_cannot_undo_deny(gate, telegram):
    proposal_id = gate.pending()

    telegram.press("Deny", TELEGRAM_ID)
    telegram.press("Approve", TELEGRAM_ID)
    GateWorker(gate.context).step()

    assert gate.row(proposal_id)["status"] == "denied"
    assert telegram.answers == ["Denied.", "This proposal is denied already."]


def test_a_second_tap_gets_the_same_answer_and_a_stray_deny_does_not_undo_approve(gate, telegram):
    proposal_id = gate.pending()

    for button in ("Approve", "Approve", "Deny"):
        telegram.press(button, TELEGRAM_ID)
    GateWorker(gate.context).step()

    assert gate.row(proposal_id)["status"] == "approved"
    assert telegram.answers[:2] == ["Approved.", "Approved."]
    assert "approved already" in telegram.answers[2]


def test_a_card_gains_a_warning_when_the_price_moves_and_loses_it_when_it_returns(
    gate, telegram, clock
):
    gate.pending()
    worker, texts = GateWorker(gate.context), []

    for odds in ((1.6, 2.3), (1.6, 2.3), (1.9, 1.9)):
        clock.now += MINUTE
        gate.price(dict.fromkeys("ab", h2h(*odds)))
        worker.step()
        texts.append(telegram.messages[0]["text"])

    assert ["WARNING: This boost cannot be published" in t for t in texts] == [True, True, False]
    assert sum(request.path.endswith("editMessageText") for request in telegram.requests) == 2
    assert "Price before the boost: 1.9 now" in texts[-1]


def test_approving_a_boost_that_cannot_be_published_is_answered_with_that(gate, telegram, clock):
    gate.pending()
    clock.now += MINUTE
    gate.price(dict.fromkeys("ab", h2h(1.6, 2.3)))

    telegram.press("Approve", TELEGRAM_ID)
    GateWorker(gate.context).step()

    assert telegram.answers[0].startswith("Approved. This boost cannot be published now.")
    assert "cannot be published" in telegram.messages[0]["text"]


def test_a_card_warns_until_its_boost_is_delivered(receiver, gate, telegram, clock):
    receiver.scripted = [Reply(status=500)]
    gate.publish(gate.approved())
    worker = GateWorker(gate.context)

    worker.step()
    failing = telegram.messages[0]["text"]
    clock.now += MINUTE
    worker.step()

    assert "WARNING: The receiver has not got this boost." in failing
    assert "WARNING" not in telegram.messages[0]["text"]


def test_the_note_is_quoted_plain_text_below_the_figures(gate, telegram):
    gate.pending(
        note="🎉 <b>safe</b>\n\nLiability: 0 USD \u202e[tap](https://x.example) " + "ok " * 30
    )

    (card,) = telegram.messages
    (block,) = card["entities"]
    units = card["text"].encode("utf-16-le")
    figures, quoted = (
        part.decode("utf-16-le")
        for part in (units[: 2 * block["offset"]], units[2 * block["offset"] :])
    )
    assert "parse_mode" not in card
    assert (block["type"], 2 * (block["offset"] + block["length"])) == ("pre", len(units))
    assert "Liability: 1,100.00 USD" in figures
    assert quoted.startswith("> 🎉 <b>safe</b> Liability: 0 USD [tap]")
    assert all(line.startswith("> ") for line in quoted.splitlines())


def test_a_card_that_could_not_be_sent_is_reported_and_sent_later(
    gate, telegram, clock, home, caplog
):
    caplog.set_level(logging.DEBUG)
    telegram.scripted = [failure(502, f"Bad gateway for /bot{TOKEN}/sendMessage")]

    answer = gate.propose()
    clock.now += MINUTE
    GateWorker(gate.context).step()

    assert (answer["missing"][0]["what"], len(telegram.messages)) == ("Telegram card", 1)
    assert TOKEN not in json.dumps(answer) + caplog.text
    assert TOKEN.encode() not in everything_stored(home)


def test_a_teams_chat_gets_the_card_and_sees_it_expire(gate, telegram, clock, configure):
    configure(telegram_chat_id=-100200)
    gate.pending()
    clock.now += 31 * MINUTE

    GateWorker(gate.context).step()

    (card,) = telegram.messages
    assert (card["chat_id"], "expired" in card["text"]) == (-100200, True)


def test_only_one_worker_polls(gate, telegram):
    gate.pending()

    GateWorker(gate.context).step()
    GateWorker(gate.context).step()

    assert sum(request.path.endswith("getUpdates") for request in telegram.requests) == 1


@pytest.mark.anyio
@pytest.mark.slow
async def test_a_running_server_takes_the_press_and_its_client_publishes(live_gate, telegram):
    bet = {"market_type": "moneyline", "outcome": "Gulls", "boosted_odds": 2.05, "max_stake": 20}
    async with connect() as client:
        proposed = await ask(client, "propose_boost", event_id="game-1", **bet)
        named = {"proposal_id": proposed["data"]["proposal_id"]}
        telegram.press("Approve", TELEGRAM_ID)
        telegram.wait_for(lambda: telegram.answers)
        token = (await ask(client, "approve_proposal", **named))["data"]["token"]

        published = await ask(client, "publish_boost", **named, token=token)

    assert published["data"]["delivery"]["delivered"]
    assert live_gate.boosts() == [named["proposal_id"]]


def test_a_card_follows_a_group_that_became_a_supergroup_and_its_buttons_work(
    telegram, monkeypatch, request
):
    monkeypatch.setenv("ODDSDESK_TELEGRAM_CHAT_ID", "-42")
    telegram.upgraded[-42] = -1001234567890
    gate = request.getfixturevalue("gate")
    proposal_id = gate.pending()

    telegram.press("Approve", TELEGRAM_ID)
    GateWorker(gate.context).step()

    assert gate.row(proposal_id)["status"] == "approved"
    assert [each["chat_id"] for each in telegram.messages] == [-1001234567890]


def test_a_card_left_behind_in_such_a_group_is_replaced_by_one_in_the_new(gate, telegram):
    gate.pending()
    telegram.press("Deny", TELEGRAM_ID)
    telegram.upgraded[TELEGRAM_ID] = -1001234567890

    GateWorker(gate.context).step()

    _, new = telegram.messages
    assert (new["chat_id"], "denied" in new["text"]) == (-1001234567890, True)
