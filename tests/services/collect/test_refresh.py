import json
import logging
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.clock import at
from tests.support.loopback import HANG_UP, Reply
from tests.support.odds_api import KEY, error
from tests.support.payloads import final_score, game, h2h, market, spread, total
from tests.support.stores import everything_stored

BOOKS = {"draftkings": h2h(1.5, 2.7), "fanduel": h2h(1.5, 2.75), "pinnacle": h2h(1.53, 2.7)}


@pytest.fixture(autouse=True)
def _one_game(odds_api):
    odds_api.games = [game(BOOKS)]


def sources(desk, **arguments):
    rows = desk.call("get_odds", event_id="game-1", **arguments)["data"]
    return sorted(row["source"] for row in rows)


def quota(desk):
    return desk.call("refresh_odds", sport="NBA", dry_run=True)["data"]["quota"]


def test_a_refresh_gives_a_fair_price_that_cites_its_capture(desk):
    refreshed = desk.call("refresh_odds", sport="NBA")
    fair = desk.call("get_fair_price", event_id="game-1")

    assert (refreshed["data"]["credits_spent"], refreshed["data"]["credits_left"]) == (1, 499)
    assert refreshed["data"]["changes"]["offered"] == 4
    assert fair["data"]["reference"] == ["draftkings", "fanduel"]
    assert fair["evidence"] == refreshed["evidence"]


def test_a_second_refresh_says_what_changed_and_withdraws_a_book_that_left(desk, odds_api, clock):
    desk.call("refresh_odds", sport="NBA")
    clock.set(at(-25))
    odds_api.games = [game({"draftkings": h2h(1.5, 2.6)})]

    changes = desk.call("refresh_odds", sport="NBA")["data"]["changes"]

    assert (changes["offered"], changes["changed"], changes["withdrawn"]) == (0, 1, 2)
    assert sources(desk) == ["draftkings"]
    assert sources(desk, as_of=at(-26)) == ["draftkings", "fanduel"]


def test_a_request_withdraws_nothing_that_it_did_not_ask_for(desk, odds_api, clock):
    odds_api.games = [game(BOOKS | {"betmgm": spread(-3.5)})]
    desk.call("refresh_odds", sport="NBA", regions="us,eu", market_types="h2h,spreads")
    clock.set(at(-25))

    desk.call("refresh_odds", sport="NBA")

    assert sources(desk) == ["draftkings", "fanduel", "pinnacle"]
    assert sources(desk, market_type="spreads") == ["betmgm"]


def test_a_market_that_was_asked_for_and_not_given_is_withdrawn(desk, odds_api, clock):
    desk.call("refresh_odds", sport="NBA")
    clock.set(at(-25))
    odds_api.games = [game({})]

    answer = desk.call("refresh_odds", sport="NBA")

    assert answer["missing"][0]["what"] == "prices"
    assert desk.call("get_fair_price", event_id="game-1")["error"] == "insufficient_reference"


def test_a_prop_is_fetched_for_one_event_and_costs_what_the_header_says(desk, odds_api):
    points = market("player_points", ("Over", 1.9, 20.5, "No. 7"), ("Under", 1.9, 20.5, "No. 7"))
    odds_api.games = [game({"draftkings": [h2h(1.5, 2.7), points]})]
    desk.call("refresh_odds", sport="NBA")

    whole_sport = desk.call("refresh_odds", sport="NBA", market_types="player_points")
    one = desk.call("refresh_odds", event_id="game-1", market_types="player_points,player_assists")

    assert whole_sport["error"] == "invalid_argument"
    assert (one["data"]["cost"], one["data"]["credits_spent"]) == (2, 1)
    assert sources(desk, market_type="player_points") == ["draftkings"]


def test_scores_finish_a_game(desk, odds_api, clock):
    desk.call("refresh_odds", sport="NBA")
    clock.set(at(200))
    odds_api.results = [final_score(101, 99)]

    data = desk.call("refresh_odds", sport="NBA", scores=True)["data"]

    assert (data["changes"]["results"], data["credits_spent"]) == (1, 2)
    assert desk.call("list_events")["data"][0]["status"] == "finished"


def test_a_dry_run_gives_the_cost_and_sends_nothing(desk, odds_api):
    answer = desk.call(
        "refresh_odds", sport="NBA", market_types="h2h,totals", regions="us,uk,eu", dry_run=True
    )

    assert (answer["data"]["cost"], answer["data"]["credits_spent"]) == (6, 0)
    assert odds_api.requests == []


def test_six_credits_are_refused_before_sending_when_five_are_left(desk, odds_api):
    odds_api.games = [game({"fanduel": [h2h(1.5, 2.7), spread(-3), total(220)]})]
    odds_api.used = 495

    answer = desk.call(
        "refresh_odds", sport="NBA", market_types="h2h,spreads,totals", regions="us,eu"
    )

    assert answer["error"] == "budget_exhausted"
    assert (answer["meta"]["cost"], answer["meta"]["left"]) == (6, 5)
    assert odds_api.polls == []


def test_spent_credits_are_told_from_a_wrong_key_and_are_not_retried(desk, odds_api):
    odds_api.sends_quota, odds_api.used = False, 500

    first = desk.call("refresh_odds", sport="NBA")
    second = desk.call("refresh_odds", sport="NBA")

    assert (first["error"], second["error"]) == ("credits_exhausted", "budget_exhausted")
    assert len(odds_api.polls) == 1


def test_racing_refreshes_cannot_overspend_the_operators_budget(desk, odds_api, monkeypatch):
    monkeypatch.setenv("ODDSDESK_ODDS_API_MONTHLY_CREDITS", "3")

    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda _: desk.call("refresh_odds", sport="NBA"), range(12)))

    assert [answer.get("error") for answer in answers].count("budget_exhausted") == 9
    assert odds_api.used == 3


def test_the_budget_is_new_on_the_first_of_the_month(desk, odds_api, clock):
    odds_api.used = 499
    desk.call("refresh_odds", sport="NBA")
    clock.set("2025-03-31T23:59:00Z")
    assert desk.call("refresh_odds", sport="NBA", dry_run=True)["error"] == "budget_exhausted"

    clock.set("2025-04-01T00:01:00Z")

    assert (quota(desk)["spent"], quota(desk)["left"]) == (0, 500)


@pytest.mark.parametrize(
    "echo",
    [
        error(401, f"INVALID_KEY {KEY}", f"/v4/sports?apiKey={KEY} is not valid"),
        Reply(f"<html>Bad gateway for ?apiKey={KEY}</html>".encode(), 500),
        Reply(b"", 302, {"location": f"/elsewhere?apiKey={KEY}"}),
        Reply([game(BOOKS, home=f"Team {KEY}")]),
        Reply({"echo": KEY}),
        HANG_UP,
    ],
)
def test_the_key_reaches_no_answer_log_or_stored_byte(desk, odds_api, home, caplog, echo):
    caplog.set_level(logging.DEBUG)
    odds_api.scripted = [None, echo]

    answers = [desk.call("refresh_odds", sport="NBA"), desk.call("get_pipeline_health")]

    assert odds_api.polls[0].query["apiKey"] == KEY
    assert KEY not in json.dumps(answers) + caplog.text
    assert KEY.encode() not in everything_stored(home)


def test_a_wrong_key_says_how_to_store_another(desk, monkeypatch):
    monkeypatch.setenv("ODDSDESK_ODDS_API_KEY", "not-the-right-key")

    answer = desk.call("refresh_odds", sport="NBA")

    assert answer["error"] == "not_configured"
    assert "oddsdesk config set odds_api_key" in answer["message"]


def test_a_busy_server_is_tried_again_and_paid_once(desk, odds_api):
    odds_api.scripted = [None, error(429, "EXCEEDED_FREQ_LIMIT"), Reply(b"<html>", 502)]

    answer = desk.call("refresh_odds", sport="NBA")

    assert (len(odds_api.polls), answer["data"]["quota"]["spent"]) == (3, 1)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (error(429, "EXCEEDED_FREQ_LIMIT"), "rate_limited"),
        (Reply(b"<html>", 502), "upstream_unavailable"),
    ],
)
def test_a_server_that_stays_busy_costs_nothing(desk, odds_api, reply, code):
    odds_api.scripted = [None, reply, reply, reply]

    assert desk.call("refresh_odds", sport="NBA")["error"] == code
    assert quota(desk)["spent"] == 0


def test_a_request_that_got_no_answer_counts_as_paid_and_is_not_repeated(desk, odds_api):
    odds_api.scripted = [None, HANG_UP]

    assert desk.call("refresh_odds", sport="NBA")["error"] == "outcome_uncertain"
    assert (len(odds_api.polls), quota(desk)["spent"], quota(desk)["left"]) == (1, 1, 499)


def test_a_server_that_cannot_be_reached_is_said_so(desk, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ODDSDESK_ODDS_API_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")

        assert desk.call("refresh_odds", sport="NBA")["error"] == "upstream_unavailable"


def renamed(field):
    return json.dumps([game(BOOKS)]).replace(f'"{field}"', f'"{field}_v5"').encode()


@pytest.mark.parametrize(
    "body",
    [
        *map(renamed, ["bookmakers", "markets", "outcomes", "price", "commence_time", "id"]),
        json.dumps({"events": [game(BOOKS)]}).encode(),
        json.dumps([game(BOOKS)]).encode()[:-40],
        b"<html>Welcome to this network</html>",
        b"",
    ],
    ids=range(10),
)
def test_a_changed_format_is_refused_and_withdraws_nothing(desk, odds_api, clock, body):
    desk.call("refresh_odds", sport="NBA", regions="us,eu")
    clock.set(at(-25))
    odds_api.scripted = [None, Reply(body)]

    assert desk.call("refresh_odds", sport="NBA", regions="us,eu")["error"] == "upstream_changed"
    assert sources(desk) == ["draftkings", "fanduel", "pinnacle"]


@pytest.mark.parametrize(("name", "value"), [("OFFLINE", "1"), ("ODDS_API_KEY", "")])
def test_offline_or_without_a_key_nothing_is_sent(desk, odds_api, monkeypatch, name, value):
    monkeypatch.setenv(f"ODDSDESK_{name}", value)

    assert desk.call("refresh_odds", sport="NBA")["error"] == "not_configured"
    assert desk.call("set_recording", sport="NBA", enabled=True)["error"] == "not_configured"
    assert odds_api.requests == []


@pytest.mark.parametrize(
    ("arguments", "code", "offered"),
    [
        ({"sport": "basketbal_nba"}, "not_found", "sport"),
        ({"sport": "NBA", "regions": "mars"}, "invalid_argument", "region"),
    ],
)
def test_a_bad_target_gets_alternatives_and_costs_nothing(desk, odds_api, arguments, code, offered):
    answer = desk.call("refresh_odds", **arguments)

    assert (answer["error"], odds_api.polls) == (code, [])
    assert offered in answer["alternatives"][0]
