"""Alerts, with the watcher stepped by hand, and then through real servers."""

import json
from contextlib import closing
from datetime import datetime

import anyio
import pytest
from standardwebhooks import Webhook

from oddsdesk.services.account import keys
from oddsdesk.services.alerts import firing, setting
from oddsdesk.services.alerts.watcher import Watcher
from oddsdesk.services.context import Context
from tests.support import kalshi as k
from tests.support.bets import some
from tests.support.clock import at
from tests.support.loopback import Reply
from tests.support.payloads import HOME, game, h2h, load
from tests.support.programs import ask, connect, run
from tests.support.sockets import eventually
from tests.support.speech import BRIEFING, kalshi_id, kalshi_mentions, say
from tests.support.telegram import TOKEN, Telegram
from tests.support.venues import TICKER, notes
from tests.support.webhook import SECRET, Receiver
from tests.support.worker import age_leases


class Watch:
    """Steps one process's jobs, a minute later each time, and returns the new firings."""

    def __init__(self, desk, context, clock):
        self.desk, self.clock, self.cursor, self.minutes = desk, clock, None, -300
        self.jobs = Watcher(context).jobs()
        clock.set(self.now)

    @property
    def now(self):
        return at(self.minutes)

    def set(self, **arguments):
        answer = self.desk.call("set_alert", **arguments)
        assert answer["ok"], answer
        return answer["data"]

    def __call__(self, minutes=1):
        self.minutes += minutes
        self.clock.set(self.now)
        for job in self.jobs:
            job.step()
        data = self.desk.call("watch_alerts", cursor=self.cursor, limit=100)["data"]
        self.cursor, self.alerts = data["cursor"], data["alerts"]
        return data["fired"]


@pytest.fixture
def watch(desk, context, clock):
    return Watch(desk, context, clock)


@pytest.fixture
def asking(save, watch):
    def asking(ask, bid="0.1000", **fields):
        save(
            {"event": k.event(), "markets": [k.market(bid=bid, ask=ask, **fields)]},
            captured_at=watch.now,
        )

    asking("0.5000")
    watch()
    return asking


@pytest.fixture
def quoting(desk, tmp_path, watch):
    """Three books are at evens, and a fourth has these odds on the home side."""

    def quoting(home, away=1.7, others=(1.95, 1.95)):
        books = {name: h2h(*others) for name in ("north", "south", "east")}
        return load(desk, tmp_path, {watch.now: game(books | {"west": h2h(home, away)})})

    quoting(1.95, 1.95)
    return quoting


def counts(watch, change, values):
    """Returns how many alerts fired after each change."""
    fired = []
    for each in values:
        change(each)
        fired.append(len(watch()))
    return fired


def test_a_level_fires_once_until_the_price_has_cleared_it_by_a_margin(watch, asking):
    watch.set(kind="price", market_id=TICKER, price_below=0.4)

    asks = ["0.4100", "0.4000", "0.3900", "0.4100", "0.3900", "0.4200", "0.4000"]

    assert counts(watch, asking, asks) == [0, 1, 0, 0, 0, 0, 1]


def test_the_other_outcome_is_watched_by_its_own_prices_and_an_alert_may_fire_just_once(
    watch, asking
):
    watch.set(
        kind="price", market_id=TICKER, outcome="no", price_above=0.6, repeat=False, note="sell"
    )

    asking("0.3500")

    (fired,) = watch()
    assert (fired["text"], fired["note"]) == (
        "Harbour regatta winner Gulls, No is bid at 0.65.",
        "sell",
    )
    assert watch.alerts[0]["status"] == "done"


def test_a_stale_or_crossed_price_never_fires_and_the_alert_says_that_it_is_blind(watch, asking):
    asking("0.3000")
    watch.set(kind="price", market_id=TICKER, price_below=0.4)

    assert watch(5) == []
    assert some(watch.alerts[0], "status", "why_blind") == (
        "blind",
        "No current price of this market is arriving.",
    )
    assert [[it["type"] for it in watch(25)] for _ in range(2)] == [["alert_blind"], []]
    assert counts(watch, lambda bid: asking("0.3000", bid), ["0.3500", "0.2500"]) == [0, 1]
    assert watch.alerts[0]["status"] == "watching"


def test_a_contracts_move_is_measured_within_its_window(watch, asking):
    watch.set(kind="move", market_id=TICKER, min_move=5, within_seconds=150)

    def moving(cents):
        asking(f"0.{cents + 1}00", f"0.{cents - 1}00")

    assert counts(watch, moving, [40, 42, 44, 46, 52, 53, 53, 53, 47]) == [
        0,
        0,
        0,
        0,
        1,
        0,
        0,
        0,
        1,
    ]


def test_an_alert_ends_with_its_market_or_its_time_or_when_it_is_turned_off(watch, asking):
    usual = {"kind": "price", "market_id": TICKER, "price_below": 0.4}
    ids = [watch.set(**usual, **more)["alert_id"] for more in ({}, {"expires_at": "+30s"}, {})]
    watch.set(alert_id=ids[2], enabled=False)
    watch()

    asking("0.3000", **k.settled(-299))

    assert watch() == []
    assert [{it["alert_id"]: it["status"] for it in watch.alerts}[each] for each in ids] == [
        "done",
        "expired",
        "off",
    ]


def test_a_games_price_fires_at_its_best_book(watch, quoting):
    watch.set(kind="price", event_id="game-1", outcome="Gulls", min_odds="+105")

    assert counts(watch, quoting, [2.0, 2.05, 2.03, 2.1, 1.99]) == [0, 1, 0, 0, 0]
    quoting(2.1)
    (fired,) = watch()
    assert some(fired["found"], "source", "outcome", "odds") == ("west", HOME, 2.1)
    assert f" @ {HOME}. Moneyline: {HOME} is 2.10 at west." in fired["text"]


def test_an_edge_fires_once_even_if_its_price_grows_old_between_polls(watch, quoting):
    watch.set(kind="edge", sport="NBA", min_edge_pct=3)

    assert counts(watch, quoting, [2.04, 2.08, 2.05, 2.1]) == [0, 1, 0, 0]
    assert (watch(18), watch.alerts[0]["status"]) == ([], "blind")
    assert counts(watch, quoting, [2.1, 2.0, 2.1]) == [0, 0, 1]


@pytest.mark.parametrize(
    "alert",
    [
        {"kind": "edge"},
        {"kind": "arbitrage"},
        {"kind": "price", "outcome": "home", "min_odds": 2.5},
    ],
    ids=lambda alert: alert["kind"],
)
def test_a_suspect_price_never_fires(watch, quoting, alert):
    watch.set(event_id="game-1", **alert)

    assert counts(watch, lambda sides: quoting(*sides, others=(1.2, 5.0)), [(5.0, 1.2)]) == [0]


def test_an_arbitrage_and_a_move_fire_with_their_tools_rows(watch, quoting):
    (
        watch.set(kind="arbitrage", sport="NBA"),
        watch.set(kind="move", sport="NBA", within_seconds=300),
    )
    assert watch(5) == []

    quoting(2.15, 1.75)
    assert [it["found"]["return_pct"] > 2 for it in watch()] == [True]
    quoting(1.7, 2.25, others=(1.7, 2.25))
    assert [it["found"]["outcome"] for it in watch()] == [HOME]
    assert watch() == []


def test_a_phrase_fires_when_it_is_said_whether_or_not_a_market_has_it(watch, save, context):
    save(kalshi_mentions("Ferry", "Tide"), captured_at=watch.now)
    watch.set(kind="phrase", market_id=kalshi_id("Ferry"))
    watch.set(kind="phrase", event_id=BRIEFING, phrase="lighthouse")
    assert (watch(), {it["status"] for it in watch.alerts}) == ([], {"blind"})

    said = ["The tide is in.", "The ferry is late.", "The ferry and the lighthouse."]

    assert counts(watch, lambda text: say(context, text, "Next."), said) == [0, 1, 1]


def test_it_fires_once_across_restarts_and_among_processes(watch, asking, home, clock):
    watch.set(kind="price", market_id=TICKER, price_below=0.4)
    watch()
    with closing(Context(home, clock)) as other:
        age_leases(home, 60_000)  # Both now think that they lead.
        watch.jobs += Watcher(other).jobs()
        watch.jobs = [watch.jobs[at] for at in (0, 3, 1, 4)]
        assert counts(watch, asking, ["0.3000"]) == [1]

        age_leases(home, 60_000)
        watch.jobs = Watcher(other).jobs()
        assert counts(watch, asking, ["0.3000", "0.5000", "0.3000"]) == [0, 0, 1]


def test_a_namespace_is_limited_in_alerts_and_in_firings(watch, asking, desk, monkeypatch):
    monkeypatch.setattr(setting, "MAX_ALERTS", 3)
    monkeypatch.setattr(firing, "MOST_A_MINUTE", 2)
    answers = [
        desk.call("set_alert", kind="price", market_id=TICKER, price_below=0.4) for _ in range(4)
    ]

    assert answers[-1]["error"] == "rate_limited"
    assert counts(watch, asking, ["0.3000"] * 3) == [2, 1, 0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "Give a kind"),
        ({"kind": "price", "market_id": TICKER}, "price_below or price_above"),
        ({"kind": "edge", "price_below": 0.4}, "and no price_below"),
        ({"kind": "price", "event_id": "game-1", "outcome": "Terns", "min_odds": 2}, "outcome"),
        ({"kind": "edge", "sources": ["wset"]}, "wset"),
        ({"kind": "edge", "expires_at": "-1h"}, "has passed"),
        ({"kind": "edge", "webhook": "http://127.0.0.1:1"}, "Bad arguments"),
    ],
)
def test_a_bad_alert_is_refused(desk, asking, quoting, given, message):
    assert message in desk.call("set_alert", **given)["message"]


@pytest.fixture
def receiver(monkeypatch):
    with Receiver() as server:
        monkeypatch.setenv("ODDSDESK_OFFLINE", "0")
        monkeypatch.setenv("ODDSDESK_ALERT_WEBHOOK_URL", server.url)
        monkeypatch.setenv("ODDSDESK_ALERT_WEBHOOK_SECRET", SECRET)
        yield server


@pytest.fixture
def telegram(monkeypatch):
    with Telegram() as server:
        settings = {
            "OFFLINE": "0",
            "TELEGRAM_URL": server.url,
            "TELEGRAM_TOKEN": TOKEN,
            "ALERT_TELEGRAM_CHAT_ID": "7",
        }
        for name, value in settings.items():
            monkeypatch.setenv(f"ODDSDESK_{name}", value)
        yield server


def test_a_failed_delivery_is_shown_and_tried_again(receiver, telegram, watch, asking, desk):
    assert watch.set(kind="price", market_id=TICKER, price_below=0.4)["destinations"][1:] == [
        "alert_webhook",
        "alert_telegram",
    ]
    receiver.scripted = [Reply(status=500)]
    asking("0.3000")

    assert [it["delivered"] for it in watch()[0]["deliveries"]] == [False, True]
    assert "answered 500. It is tried again" in notes(desk.call("watch_alerts"))
    watch()
    assert "delivery" not in notes(desk.call("watch_alerts"))
    sent = receiver.requests[-1]
    signature = Webhook(SECRET).sign(
        sent.headers["webhook-id"], datetime.fromisoformat(watch.now), sent.body.decode()
    )
    assert (sent.headers["webhook-signature"], json.loads(sent.body)["data"]["found"]["ask"]) == (
        signature,
        0.3,
    )
    assert ["offered at 0.3" in it.body.decode() for it in telegram.requests] == [True]


@pytest.fixture
def shared_with_boosts(receiver, monkeypatch):
    monkeypatch.setenv("ODDSDESK_WEBHOOK_URL", receiver.url + "/")
    monkeypatch.setenv("ODDSDESK_WEBHOOK_SECRET", SECRET)


def test_no_alert_goes_to_the_webhook_that_takes_boosts(
    receiver, shared_with_boosts, watch, asking, desk
):
    watch.set(kind="price", market_id=TICKER, price_below=0.4)

    assert (counts(watch, asking, ["0.3000"]), receiver.requests) == ([1], [])
    assert "takes boosts" in notes(desk.call("watch_alerts"))


def test_a_key_gets_only_its_namespaces_alerts_and_only_what_it_is_granted(
    receiver, watch, asking, served
):
    alert = {"kind": "price", "market_id": TICKER, "price_below": 0.4}
    own, narrow, other = (
        served.key("team"),
        served.key("team", sources=["north"]),
        served.key("other"),
    )
    alert_id = served.ask(own, "set_alert", **alert)["data"]["alert_id"]
    with served.stream(own, "alerts=1") as socket:
        assert json.loads(socket.recv(10))["type"] == "subscribed"
        asking("0.3000")

        assert (watch(), receiver.requests) == ([], [])
        assert json.loads(socket.recv(10))["alert_id"] == alert_id
    assert [
        len(served.ask(key, "watch_alerts")["data"]["fired"]) for key in (own, narrow, other)
    ] == [1, 0, 0]
    assert served.ask(other, "set_alert", alert_id=alert_id, enabled=False)["error"] == "not_found"
    keys.revoke_key(served.context, own)
    watch()
    assert "no longer works" in served.ask(narrow, "watch_alerts")["data"]["alerts"][0]["why_blind"]


def test_with_no_server_an_alert_says_that_nothing_looks(desk, asking):
    answer = desk.call("set_alert", kind="price", market_id=TICKER, price_below=0.4)

    assert some(answer["data"], "status", "notices_within_seconds") == ("blind", None)
    assert "oddsdesk record" in answer["data"]["why_blind"]
    assert str(answer).count(answer["data"]["why_blind"]) == 1
    assert " off " in run("alerts", "--off", answer["data"]["alert_id"]).stdout


def test_a_sports_alert_starts_its_recording_and_the_last_one_stops_it(odds_api, desk, context):
    def followed():
        with context.store.read() as db:
            return len(db.follows.all())

    alerts = [desk.call("set_alert", kind=kind, sport="NBA")["data"] for kind in ("edge", "move")]
    seen = [followed()]
    for alert in alerts:
        desk.call("set_alert", alert_id=alert["alert_id"], enabled=False)
        seen.append(followed())

    assert seen == [1, 1, 0]


@pytest.mark.anyio
@pytest.mark.one_machine
async def test_a_streamed_price_reaches_a_waiting_agent_and_a_subscriber(kalshi_socket):
    async with connect() as client:
        alert = await ask(client, "set_alert", kind="price", market_id=TICKER, price_above=0.43)
        await anyio.to_thread.run_sync(eventually, lambda: kalshi_socket.following(TICKER))
        async with client.listen(resource_subscriptions=["oddsdesk://alerts"]) as updates:
            kalshi_socket.set_level("yes", "0.4400", "5.00")

            answer = await ask(client, "watch_alerts", wait_seconds=20)
            with anyio.fail_after(10):
                assert (await anext(updates)).uri == "oddsdesk://alerts"

    assert alert["data"]["notices_within_seconds"] < 1
    assert answer["data"]["fired"][0]["found"]["bid"] == 0.44


def test_an_edge_that_appears_only_as_other_books_grow_stale_does_not_fire(watch, desk, tmp_path):
    lately = at(watch.minutes - 10)
    books = {name: h2h(2.1, 1.8, seen=lately) for name in ("north", "south", "east")}
    books |= {"one": h2h(1.9, 2.0), "two": h2h(1.9, 2.0), "west": h2h(2.05, 1.8)}
    load(desk, tmp_path, {watch.now: game(books)})
    watch.set(kind="edge", sport="NBA", sources=["west"], min_edge_pct=2)

    assert (watch(), watch(6)) == ([], [])
    assert desk.call("find_edges", sources=["west"], min_edge_pct=2)["data"]
