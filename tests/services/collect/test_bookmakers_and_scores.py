"""Named bookmakers, recorded results and absurd quota headers at The Odds API."""

import pytest

from tests.support.clock import at
from tests.support.payloads import final_score, game, h2h
from tests.support.venues import notes

BOOKS = {"draftkings": h2h(1.5, 2.7), "fanduel": h2h(1.5, 2.75), "pinnacle": h2h(1.53, 2.7)}
HOURS, DAYS = 60, 24 * 60


@pytest.fixture(autouse=True)
def _one_game(odds_api):
    odds_api.games = [game(BOOKS)]


def refresh(desk, **arguments):
    return desk.call("refresh_odds", sport="NBA", **arguments)


def sources(desk):
    return sorted(row["source"] for row in desk.call("get_odds", event_id="game-1")["data"])


def score_requests(odds_api):
    return sum(request.path.endswith("/scores") for request in odds_api.requests)


@pytest.mark.parametrize(("count", "cost"), [(1, 2), (10, 2), (11, 4), (21, 6)])
def test_each_started_ten_bookmakers_cost_one_region(desk, odds_api, count, cost):
    books = ["pinnacle", *(f"book{n}" for n in range(count - 1))]

    data = refresh(desk, bookmakers=books, market_types="h2h,spreads")["data"]

    assert (data["cost"], data["credits_spent"], odds_api.used) == (cost, cost, cost)


def test_pinnacle_comes_beside_a_us_book_for_one_credit(desk, odds_api):
    answer = refresh(desk, bookmakers="Pinnacle,DraftKings,fandual")

    assert (odds_api.used, sources(desk)) == (1, ["draftkings", "pinnacle"])
    assert odds_api.polls[0].query["oddsFormat"] == "american"
    assert notes(answer).startswith("fandual: the feed gave no price")
    assert refresh(desk, bookmakers="pinnacle", regions="us")["error"] == "invalid_argument"


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ({"regions": "us,eu"}, {"bookmakers": "fanduel"}, ["draftkings", "pinnacle"]),
        ({"bookmakers": "fanduel,pinnacle"}, {"bookmakers": "fanduel,betmgm"}, ["pinnacle"]),
        ({"bookmakers": "fanduel,pinnacle"}, {"regions": "us"}, ["pinnacle"]),
    ],
)
def test_an_absent_book_is_withdrawn_only_if_it_was_asked_for(
    desk, odds_api, clock, first, second, left
):
    refresh(desk, **first)
    clock.set(at(-25))
    odds_api.games = [game({})]

    refresh(desk, **second)

    assert sources(desk) == left


def test_the_setting_names_the_recorders_books_and_regions_outrank_it(
    desk, odds_api, monkeypatch, record_until
):
    monkeypatch.setenv("ODDSDESK_ODDS_API_BOOKMAKERS", "pinnacle,fanduel")
    desk.call("set_recording", sport="NBA", enabled=True)

    record_until(at(1))

    assert {poll.query["bookmakers"] for poll in odds_api.polls} == {"pinnacle,fanduel"}
    assert (odds_api.used, sources(desk)) == (len(odds_api.polls), ["fanduel", "pinnacle"])
    assert refresh(desk, regions="uk", dry_run=True)["data"]["bookmakers"] == []


@pytest.mark.parametrize(("is_on", "used", "requests"), [(1, 0, 1), (0, 0, 0), (1, 498, 0)])
def test_the_recorder_fetches_a_result_once_if_asked_and_if_it_can_pay(
    desk, odds_api, monkeypatch, record_until, is_on, used, requests
):
    monkeypatch.setenv("ODDSDESK_ODDS_API_RECORD_SCORES", str(is_on))
    odds_api.used, odds_api.results = used, [final_score(110, 104)]
    desk.call("set_recording", sport="NBA", enabled=True)

    record_until(at(30 * HOURS))

    (event,) = desk.call("list_events")["data"]
    assert (score_requests(odds_api), event["home_score"]) == (requests, 110 if requests else None)
    assert desk.call("get_fair_price", event_id="game-1")["data"]["age_seconds"] == 180


def test_a_result_that_never_comes_is_asked_for_once_a_day(
    desk, odds_api, monkeypatch, record_until
):
    monkeypatch.setenv("ODDSDESK_ODDS_API_RECORD_SCORES", "1")
    desk.call("set_recording", sport="NBA", enabled=True)

    record_until(at(4 * DAYS))

    assert score_requests(odds_api) == 3


def lie_once(odds_api, header, value):
    usual = odds_api.reply

    def reply(request):
        answer = usual(request)
        if len(odds_api.polls) == 1 and request.path.endswith("/odds"):
            answer.headers[header] = value
        return answer

    odds_api.reply = reply


@pytest.mark.parametrize(
    ("header", "value"),
    [("last", 499), ("last", "1e30"), ("last", -5), ("remaining", -1), ("remaining", "9" * 30)],
)
def test_one_absurd_quota_header_costs_only_the_request(desk, odds_api, header, value):
    lie_once(odds_api, f"x-requests-{header}", value)

    data = refresh(desk)["data"]

    assert (data["credits_spent"], data["credits_left"]) == (1, 499)


def test_a_false_report_of_no_credits_loses_no_close(desk, odds_api, record_until):
    lie_once(odds_api, "x-requests-remaining", 0)
    desk.call("set_recording", sport="NBA", enabled=True)

    record_until(at(1))

    assert desk.call("get_fair_price", event_id="game-1")["data"]["age_seconds"] == 180
