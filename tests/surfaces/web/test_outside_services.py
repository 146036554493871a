"""What the pages say when a webhook, Telegram, a feed or a venue acts or fails, on stand-ins."""

import re

import pytest
import stamina

from oddsdesk.model.time import HOUR, MINUTE
from oddsdesk.services.alerts.watcher import Watcher
from tests.support import games
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.gate import PASSPHRASE, TELEGRAM_ID
from tests.support.loopback import Reply
from tests.support.odds_api import KEY, error
from tests.support.pages import hidden_in, rows, submit, words
from tests.support.payloads import HOME, game, h2h
from tests.support.telegram import TOKEN, Telegram, failure
from tests.support.venues import TICKER
from tests.support.webhook import SECRET, Receiver
from tests.support.worker import GateWorker


@pytest.fixture
def receiver(monkeypatch):
    with Receiver() as server:
        for name in ("WEBHOOK", "ALERT_WEBHOOK"):
            monkeypatch.setenv(f"ODDSDESK_{name}_URL", f"{server.url}/{name.lower()}")
            monkeypatch.setenv(f"ODDSDESK_{name}_SECRET", SECRET)
        yield server


@pytest.fixture
def telegram(monkeypatch):
    with Telegram() as server:
        monkeypatch.setenv("ODDSDESK_TELEGRAM_URL", server.url)
        monkeypatch.setenv("ODDSDESK_TELEGRAM_TOKEN", TOKEN)
        monkeypatch.setenv("ODDSDESK_ALERT_TELEGRAM_CHAT_ID", "7")
        yield server


@pytest.fixture
def decide(served, gate):
    """Draws the approvals page now, and returns a way to press its button later."""

    def drawn(decision):
        submit(served, "/login", name="lead", passphrase=PASSPHRASE)
        form = hidden_in(served.http.get("/approvals").text) | {"decision": decision}
        return lambda: words(served.http.post("/decide", data=form, follow_redirects=True).text)

    return drawn


def test_a_withdrawal_that_the_webhook_refuses_is_marked_until_it_arrives(
    receiver, page, gate, decide, clock
):
    gate.publish(gate.approved())
    receiver.scripted = [Reply(status=500)]

    refused = decide("withdraw")()
    clock.now += MINUTE
    GateWorker(gate.context).step()

    assert re.search("withdrawal not delivered .*answered 500", refused)
    assert "not delivered" not in words(page("/approvals"))
    assert [it["type"] for it in receiver.taken] == ["boost.published", "boost.withdrawn"]
    deliveries = rows(page("/audit?query=deliver"), f"Moneyline: {HOME}")
    assert ["deliver failed" in row for row in deliveries] == [False, True, False]


def test_a_decision_on_the_page_takes_the_buttons_off_the_telegram_message(telegram, gate, decide):
    gate.pending()

    assert "is approved" in decide("approve")()
    GateWorker(gate.context).step()

    (message,) = telegram.messages
    assert ("approved" in message["text"], message["reply_markup"]["inline_keyboard"]) == (True, [])


def test_a_denial_in_telegram_stands_against_a_page_drawn_before_it(telegram, page, gate, decide):
    proposal_id = gate.pending()
    press = decide("approve")
    telegram.press("Deny", TELEGRAM_ID)
    GateWorker(gate.context).step()

    assert "denied" in press()
    assert gate.row(proposal_id)["status"] == "denied"
    assert "denied by lead" in rows(page("/approvals"), HOME)[0]


def test_a_boost_that_expired_after_its_page_was_drawn_is_not_approved(page, gate, decide, clock):
    proposal_id = gate.pending()
    press = decide("approve")
    clock.now += HOUR

    assert "expired" in press()
    assert gate.row(proposal_id)["status"] == "expired"
    assert "0 waiting · 0.00 of" in words(page("/approvals"))


def test_a_fired_alert_says_where_it_was_not_delivered(
    receiver, telegram, page, gate, desk, context
):
    telegram.scripted = [failure(403, "Forbidden: bot was blocked by the user")]
    desk.call("set_alert", kind="price", event_id="game-1", outcome="home", min_odds=1.9)
    desk.call("set_alert", kind="edge", min_edge_pct=50, expires_at="+1m")

    for job in Watcher(context).jobs():
        job.step()
    context.clock.now += 2 * MINUTE

    shown = words(page("/alerts"))
    assert re.search("is 1.95 at b. Webhook: delivered Telegram: not delivered. .*blocked", shown)
    assert re.search("An edge of 50% or more .* expired", shown)
    assert TOKEN not in shown


def test_the_quota_counts_what_others_spent_with_the_same_key(odds_api, page, desk):
    odds_api.games, odds_api.used = [game({"a": h2h(1.9, 1.9)})], 122
    assert desk.call("refresh_odds", sport="NBA")["ok"]

    shown = page("/health")

    assert '<meter max="500" value="123"' in shown
    assert "The Odds API Used, of 500 123 By this desk 1 Left 377" in words(shown)


def test_a_failing_feed_is_marked_at_the_top_without_its_key(odds_api, page, desk):
    odds_api.games = [game({"a": h2h(1.9, 1.9)})]
    odds_api.scripted = [error(401, "DEACTIVATED_KEY", f"{KEY} is deactivated.")]
    assert not desk.call("refresh_odds", sport="NBA")["ok"]

    shown = page("/health")

    assert "The Odds API is failing." in words(shown).partition("What is held")[0]
    assert KEY not in shown


def test_a_note_on_a_book_that_cannot_be_read_names_its_contract(kalshi, page, save):
    save(games.at_books(), captured_at=at(-31))
    save(listed := games.at_kalshi(), captured_at=at(-90))
    kalshi.add(k.event(games.GAME, listed["events"][0]["title"]), *listed["events"][0]["markets"])
    kalshi.books[f"{games.GAME}-LAL"] = ["no book"]

    assert "The book of “Los Angeles L”: Kalshi's answer" in words(page("/game?event_id=game-1"))


@pytest.mark.parametrize("status", [503, 403])
def test_a_failing_venue_leaves_its_stored_prices_with_their_age_and_a_note(
    kalshi, page, save, status
):
    save(games.at_books(), captured_at=at(-31))
    save(games.at_kalshi(), captured_at=at(-90))
    kalshi.fail(status=status)
    paths = ("/game?event_id=game-1", "/", "/edges", "/markets", f"/market?market_id={TICKER}")

    with stamina.set_testing(True):
        shown = [page(path) for path in paths]

    assert [str(status) in words(each) for each in shown] == [True] * 5
    contracts = rows(shown[0], "Kalshi")
    assert [("60 min" in row, "Kalshi best" in row) for row in contracts] == [(True, False)] * 2
