"""ESPN as a live feed and as saved responses, on its stand-in."""

import json
from itertools import pairwise

import pytest

from oddsdesk.model.names import event_id_of
from oddsdesk.model.time import monotonic_seconds, parse_instant
from oddsdesk.services.collect.recorder import Recorder
from oddsdesk.services.upkeep.doctor import diagnose
from tests.support.clock import at
from tests.support.espn import Game, lines, scoreboard
from tests.support.games import AWAY, HOME, at_books
from tests.support.loopback import Reply
from tests.support.venues import notes

EVENT_ID = event_id_of("espn", "401")
HOURS, DAYS = 60, 24 * 60


def prices(desk, **arguments):
    answer = desk.call("get_odds", **{"event_id": EVENT_ID} | arguments)
    rows = answer["data"] if answer["ok"] else []
    return {row["source"]: [round(each["odds"], 3) for each in row["outcomes"]] for row in rows}


def move(desk, **arguments):
    (row,) = desk.call("get_opening_closing", event_id=EVENT_ID, **arguments)["data"]["sources"]
    return row


def refresh(desk, **arguments):
    return desk.call("refresh_odds", **{"sport": "NBA"} | arguments)


def record_until(context, clock, time):
    recorder, end = Recorder(context), parse_instant(time)
    while (due_at := recorder.step()) is not None and due_at <= end:
        clock.now = max(clock.now, due_at)
    clock.now = end


def test_it_is_never_called_until_it_is_turned_on(desk, espn, monkeypatch):
    monkeypatch.delenv("ODDSDESK_ESPN")

    answer = refresh(desk)
    desk.call("list_events", sport="NBA")

    assert answer["error"] == "not_configured"
    assert "oddsdesk config set espn true" in answer["message"]
    assert espn.requests == []


def test_a_refresh_reads_new_yorks_today_and_tomorrow_for_nothing(desk, espn, clock):
    clock.set("2025-03-09T03:00:00Z")

    data = refresh(desk)["data"]

    assert espn.dates == ["20250308", "20250309"]
    assert data["feeds"] == [{"feed": "espn", "cost": 0, "credits_spent": 0, "credits_left": None}]
    assert (data["changes"]["events"], data["changes"]["quotes"]) == (1, 3)
    assert prices(desk) == {"draftkings": [1.667, 2.3]}


def test_a_weekly_league_is_read_by_the_month_past_a_hundred_games(desk, espn, clock):
    clock.set("2025-12-28T12:00:00Z")
    league, starts = "football/college-football", "2026-01-02T20:00:00Z"
    espn.games = [Game(str(n), league, f"H{n}", f"A{n}", starts, current=None) for n in range(101)]

    assert refresh(desk, sport="NCAAF")["data"]["changes"]["events"] == 101
    assert espn.dates == ["202512", "202601"]
    assert espn.requests[0].query["groups"] == "80"


def test_requests_wait_for_the_pause(desk, espn, monkeypatch):
    monkeypatch.setenv("ODDSDESK_ESPN_PAUSE_SECONDS", "0.15")
    arrivals, usual = [], espn.reply
    espn.reply = lambda request: arrivals.append(monotonic_seconds()) or usual(request)

    refresh(desk)

    assert [later - earlier >= 0.15 for earlier, later in pairwise(arrivals)] == [True]


def test_the_opening_line_has_no_time_and_is_never_a_current_price(desk, espn, clock):
    refresh(desk)
    row = move(desk, market_type="spreads")
    clock.set(at(-20))
    espn.games[0].current = None
    refresh(desk)

    assert (row["opening"]["line"], row["opening"]["at"]) == (0, None)
    assert (row["latest"]["line"], row["latest"]["at"], row["line_move"]) == (-3.5, at(-30), -3.5)
    assert [each["odds"] for each in move(desk)["opening"]["outcomes"]][1] == 2
    assert prices(desk) == {}
    assert prices(desk, as_of=at(-25)) == {"draftkings": [1.667, 2.3]}
    assert desk.call("get_opening_closing", event_id=EVENT_ID, as_of=at(-31))["ok"] is False


def test_an_opening_line_does_not_reach_back_before_it_was_fetched(desk, espn, odds_api, clock):
    odds_api.games = [at_books(books=["draftkings"])]
    refresh(desk, feed="the-odds-api")
    clock.set(at(-20))
    refresh(desk, feed="espn")

    assert move(desk, as_of=at(-25))["opening"]["at"] == at(-30)
    assert move(desk)["opening"]["at"] is None


def test_one_days_page_withdraws_nothing_of_another_day(desk, espn, clock):
    espn.games.append(Game("402", home="Miami Heat", away="Utah Jazz", starts=at(1 * DAYS)))
    refresh(desk)
    clock.set(at(-29))

    changes = desk.call("refresh_odds", event_id=EVENT_ID)["data"]["changes"]

    assert (espn.dates[2:], changes["withdrawn"]) == (["20250309"], 0)
    assert list(prices(desk, event_id="402")) == ["draftkings"]


def test_the_close_comes_with_the_result_and_not_before_it_was_fetched(desk, espn, clock):
    refresh(desk)
    clock.set(at(5 * HOURS))
    refresh(desk, scores=True)
    refresh(desk, scores=True)

    (event,) = desk.call("list_events")["data"]
    closing = move(desk, market_type="totals")["closing"]
    assert (event["status"], event["home_score"], event["away_score"]) == ("finished", 110, 104)
    assert (closing["line"], closing["at"], espn.closes) == (219.5, None, ["401"])
    assert prices(desk) == {"draftkings": [1.588, 2.45]}
    for earlier in (at(-1), at(0), at(4 * HOURS)):
        assert prices(desk, as_of=earlier) == {"draftkings": [1.667, 2.3]}
        assert "219.5" not in json.dumps(move(desk, market_type="totals", as_of=earlier))
        ticks = desk.call("get_ticks", event_id=EVENT_ID, market_type="totals", as_of=earlier)
        assert {tick["line"] for tick in ticks["data"]} == {220.5}


def test_a_price_in_play_never_stands_in_for_a_missing_close(desk, espn, clock):
    espn.games[0].close = None
    clock.set(at(5 * HOURS))

    assert "no closing prices" in notes(refresh(desk, scores=True))
    assert prices(desk) == {}


def test_one_call_fetches_ten_closes_and_says_how_many_are_left(desk, espn, clock):
    espn.games = [Game(str(n), home=f"H{n}", away=f"A{n}") for n in range(12)]
    clock.set(at(5 * HOURS))

    assert "closing prices of 2 game(s)" in notes(refresh(desk, scores=True))
    assert len(espn.closes) == 10


@pytest.mark.parametrize(
    ("league", "ending", "period", "periods", "home_score"),
    [
        ("basketball/nba", "STATUS_FINAL", 5, 4, 110),
        ("basketball/nba", "STATUS_FORFEIT", 4, 4, None),
        ("baseball/mlb", "STATUS_FINAL", 6, 9, None),
        ("soccer/eng.1", "STATUS_FULL_TIME", 2, 2, 110),
        ("soccer/uefa.champions", "STATUS_FINAL_AET", 4, 2, None),
        ("soccer/usa.1", "STATUS_FINAL", 5, 2, None),
    ],
)
def test_only_a_score_that_books_settle_on_is_kept(
    desk, save, clock, league, ending, period, periods, home_score
):
    clock.set(at(5 * HOURS))
    save(scoreboard([Game(ending=ending, period=period, periods=periods)], at(4 * HOURS), league))

    (event,) = desk.call("list_events")["data"]
    assert (event["status"], event["home_score"]) == ("finished", home_score)


def test_a_postponed_game_loses_its_prices_and_gets_no_score(desk, espn, clock):
    refresh(desk)
    espn.games[0].ending = "STATUS_POSTPONED"
    clock.set(at(-20))

    assert "postponed" in notes(refresh(desk))
    assert prices(desk) == {}
    assert desk.call("list_events")["data"][0]["home_score"] is None


def test_a_game_with_no_fixed_time_has_only_a_date(desk, espn):
    espn.games = [Game(starts="2025-03-09T05:00:00Z", has_time=False), Game("2", home="TBD")]
    espn.games[0].state = lambda now: "pre"
    refresh(desk)

    (event,) = desk.call("list_events")["data"]
    assert (event["starts_at"], event["start_is_date_only"]) == ("2025-03-10T03:59:59Z", True)


@pytest.mark.parametrize("written", ["OFF", "1.91", "-110x", "nan", "o"])
def test_a_price_that_is_no_american_odds_never_counts(desk, espn, written):
    espn.games[0].current = lines(home=written)

    assert refresh(desk)["data"]["changes"]["kept_out"] == 1


def test_a_book_that_two_feeds_carry_is_one_game_and_one_vote(desk, espn, odds_api):
    odds_api.games = [at_books(books=["draftkings"])]
    espn.games = [Game(home=AWAY, away=HOME, current=lines("+130", "-150"))]
    data = refresh(desk)["data"]

    (event,) = desk.call("list_events")["data"]
    assert [row["credits_left"] for row in data["feeds"]] == [499, None]
    assert (event["feed"], event["linked_ids"]) == ("the-odds-api", [EVENT_ID])
    assert len(desk.call("get_odds", event_id=EVENT_ID)["data"]) == 1
    assert desk.call("get_fair_price", event_id=EVENT_ID)["ok"] is False
    assert move(desk)["opening"]["outcomes"][0]["odds"] == 2


def test_a_refresh_can_pick_its_feed_and_status_describes_each(desk, espn, odds_api):
    refresh(desk, feed="ESPN")
    feeds = desk.call("get_pipeline_health")["data"]["live"]["feeds"]

    assert odds_api.requests == []
    assert [(f["feed"], f["quota"] and f["quota"]["left"], f["last_call_at"]) for f in feeds] == [
        ("the-odds-api", 500, None),
        ("espn", None, at(-30)),
    ]
    assert refresh(desk, feed="other")["error"] == "invalid_argument"
    assert refresh(desk, feed="espn", sport="MMA")["alternatives"] == [{"feed": "the-odds-api"}]


def test_espn_answers_while_the_paid_feed_refuses(desk, espn, odds_api, monkeypatch):
    monkeypatch.setenv("ODDSDESK_ODDS_API_KEY", "a-key-that-is-wrong")

    assert "the-odds-api: The Odds API answered 401" in notes(refresh(desk))
    assert list(prices(desk)) == ["draftkings"]


def test_reads_fetch_by_themselves_at_most_every_two_minutes(desk, espn, clock):
    assert len(desk.call("list_events", sport="NBA")["data"]) == 1
    espn.games[0].current = lines("-200", "+170")
    clock.set(at(-29))
    assert prices(desk) == {"draftkings": [1.667, 2.3]}
    clock.set(at(-27))
    assert prices(desk, as_of=at(-28)) == {"draftkings": [1.667, 2.3]}
    assert len(espn.requests) == 2
    assert prices(desk) == {"draftkings": [1.5, 2.7]}


def test_a_refusal_is_reported_beside_the_held_prices_and_not_repeated(desk, espn, clock):
    refresh(desk)
    espn.status = 403
    clock.set(at(-20))

    for _ in range(2):
        answer = desk.call("get_odds", event_id=EVENT_ID)
        assert "ESPN answered 403" in notes(answer)
        assert answer["data"][0]["age_seconds"] == 600
    assert len(espn.requests) == 2 + 1


@pytest.mark.parametrize(
    "change",
    [
        ('"events"', '"games"'),
        ('"homeAway"', '"side"'),
        ('"nba"', '"wnba"'),
        ('"completed"', '"done"'),
        ("{", "<"),
    ],
)
def test_a_changed_response_is_refused_and_withdraws_nothing(desk, espn, clock, change):
    refresh(desk)
    clock.set(at(-29))
    espn.scripted = [Reply(json.dumps(scoreboard(espn.games, at(-29))).replace(*change).encode())]

    assert refresh(desk)["error"] == "upstream_changed"
    assert list(prices(desk)) == ["draftkings"]


def test_another_namespace_gets_nothing_of_it_and_cannot_cause_a_call(
    desk, espn, served, save, clock, tmp_path
):
    table = tmp_path / "own.csv"
    rows = (f"NBA,{HOME},{AWAY},{at(0)},north,h2h,{side},1.9,{at(-40)}" for side in (HOME, AWAY))
    header = "sport,home,away,starts_at,source,market_type,outcome,odds,observed_at"
    table.write_text("\n".join([header, *rows]))
    desk.import_file(table)
    key = served.key("customer")
    (event,) = served.ask(key, "list_events", sport="NBA")["data"]
    served.ask(key, "get_board", event_id=event["event_id"])
    assert espn.requests == []
    refresh(desk)
    clock.set(at(5 * HOURS))
    refresh(desk, scores=True)

    assert desk.call("list_events")["data"][0]["home_score"] == 110
    (event,) = served.ask(key, "list_events")["data"]
    assert (event["home_score"], event["linked_ids"]) == (None, [])
    assert served.ask(key, "get_odds", event_id=EVENT_ID)["error"] == "not_found"
    for tool in ("get_odds", "get_board", "get_opening_closing", "get_ticks"):
        answer = served.ask(key, tool, event_id=event["event_id"])
        assert answer["ok"]
        assert "draftkings" not in json.dumps(answer)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("find_edges", {"sport": "NBA", "min_edge_pct": -50, "reference": "all"}),
        ("find_arbitrage", {"sport": "NBA", "min_return_pct": -20}),
        ("find_moves", {"sport": "NBA", "reference": "all"}),
        ("price_bet", {"game": "Lakers", "outcome": "Celtics", "reference": "all"}),
    ],
)
def test_a_scan_for_another_namespace_is_the_same_with_it_and_without(
    desk, espn, served, clock, tmp_path, tool, arguments
):
    table = tmp_path / "own.csv"
    rows = (
        f"NBA,{HOME},{AWAY},{at(0)},{book},h2h,{side},{odds},{at(minutes)}"
        for book in ("fanduel", "betmgm")
        for minutes, prices in ((-31, (1.6, 2.4)), (-28, (1.5, 2.7)))
        for side, odds in zip((HOME, AWAY), prices, strict=True)
    )
    header = "sport,home,away,starts_at,source,market_type,outcome,odds,observed_at"
    table.write_text("\n".join([header, *rows]))
    desk.import_file(table)
    key = served.key("customer")
    clock.set(at(-27))
    without = served.ask(key, tool, **arguments)
    assert (without["ok"], espn.requests) == (True, [])
    for minutes, current in ((-30, lines()), (-27, lines("-220", "+180"))):
        clock.set(at(minutes))
        espn.games[0].current = current
        refresh(desk)

    assert "draftkings" in json.dumps(desk.call(tool, **arguments)["data"])
    assert served.ask(key, tool, **arguments) == without


def test_the_recorder_takes_a_followed_game_to_its_result_and_close(desk, espn, context, clock):
    refresh(desk)
    desk.call("set_recording", event_id=EVENT_ID, enabled=True)

    record_until(context, clock, at(6 * HOURS))

    (event,) = desk.call("list_events")["data"]
    assert (event["home_score"], espn.closes) == (110, ["401"])
    assert move(desk, as_of=at(1))["closing"]["seconds_before_start"] == 180
    assert desk.call("get_pipeline_health")["data"]["live"]["following"] == []


def test_a_followed_game_is_polled_at_a_feed_that_lists_it_only_later(
    desk, espn, odds_api, context, clock
):
    odds_api.games = [at_books()]
    refresh(desk, feed="the-odds-api")
    desk.call("set_recording", event_id="game-1", enabled=True)

    record_until(context, clock, at(-2))

    assert len(desk.call("get_pipeline_health")["data"]["live"]["following"]) == 1
    rows = desk.call("get_odds", event_id="game-1", as_of=at(-2))["data"]
    assert {row["source"]: row["age_seconds"] for row in rows}["draftkings"] == 60


def test_a_saved_scoreboard_with_no_time_is_not_fresh(desk, save):
    report = save(scoreboard([Game()], at(-600)))

    (row,) = desk.call("get_odds", event_id=EVENT_ID)["data"]
    assert (row["source"], row["age_seconds"]) == ("draftkings", None)
    assert "--captured-at" in json.dumps(report)
    assert prices(desk, as_of=at(-31)) == {}


def test_a_saved_scoreboard_with_its_time_reads_as_the_live_one_does(desk, save):
    report = save(scoreboard([Game()], at(-40)), captured_at=at(-40))["data"]

    assert (report["quotes"], report["prices_already_held"]) == (3, 0)
    assert desk.call("get_odds", event_id=EVENT_ID)["data"][0]["age_seconds"] == 600
    assert prices(desk) == {"draftkings": [1.667, 2.3]}


def test_doctor_makes_one_request(context, espn):
    (check,) = (each for each in diagnose(context) if each["check"] == "espn")

    assert (check["status"], len(espn.requests)) == ("ok", 1)
