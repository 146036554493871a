import pytest

from oddsdesk.model.time import DAY, HOUR, MINUTE, SECOND, parse_instant
from oddsdesk.services.collect.budget import month_of
from oddsdesk.services.collect.plan import PAST_WEEK, Demand, LastPolls, make_plan, next_polls
from oddsdesk.services.collect.recorder import SCHEDULE_EVERY, Recorder
from tests.support.clock import at
from tests.support.loopback import Reply
from tests.support.payloads import game, h2h, spread
from tests.support.worker import age_leases

BOOKS = {"draftkings": [h2h(1.5, 2.7), spread(-4)], "fanduel": [h2h(1.5, 2.75), spread(-4)]}
HOURS, DAYS = 60, 24 * 60
LEAD, SHORTEST_INTERVAL = 180 * SECOND, 300 * SECOND


@pytest.fixture(autouse=True)
def _one_game(odds_api):
    odds_api.games = [game(BOOKS)]


def close_of(desk, key="game-1"):
    data = desk.call("get_fair_price", event_id=key)["data"]
    return data["phase"], data["age_seconds"]


def test_following_a_sport_is_free_and_forecasts_the_month(desk, odds_api):
    data = desk.call("set_recording", sport="NBA", enabled=True)["data"]

    assert data["following"] == [{"sport": "basketball_nba", "event_id": None}]
    assert 0 < data["quota"]["reserved_for_closes"] < data["quota"]["forecast_spend"] <= 500
    assert "oddsdesk record" in data["note"]
    assert odds_api.used == 0


def planned(starts, now, credits):
    """The forecast, and the time of each poll that the plan gives until the month ends.

    With no store and no feed, a month takes no time. A test below holds it to the real recorder.
    """
    ends, last, listed_at, polls, forecast = month_of(now)[1], LastPolls(None, None), now, [], None
    while now < ends:
        held = [start for start in starts if now - PAST_WEEK <= start < listed_at + 7 * DAY]
        demand = Demand("NBA", held, True, held[-1] > now - 3 * HOUR, 1)
        plan = make_plan([demand], now, ends, credits - len(polls), SHORTEST_INTERVAL)
        forecast = forecast or plan.reserve + plan.routine_credits
        due = next_polls(demand, plan, last, now, LEAD) if len(polls) < credits else {}
        if ready := [poll for poll, due_at in due.items() if due_at <= now]:
            last, listed_at = LastPolls(now if "closing" in ready else last.closing, now), now
            polls.append(now)
        elif listed_at + SCHEDULE_EVERY <= now:
            listed_at = now
        else:
            now = min(listed_at + SCHEDULE_EVERY, *due.values(), ends)
    return forecast, polls


def seven_a_day(days):
    """As in the NBA, in minutes from the usual start, which is on the 9th."""
    return [(day - 9) * DAYS + slot * 30 for day in days for slot in range(7)]


def test_the_free_plan_gives_a_league_every_closing_moneyline_of_a_month():
    starts = [parse_instant(at(start)) for start in seven_a_day(range(1, 32))]

    forecast, polls = planned(starts, parse_instant("2025-03-01T00:00:00Z"), 500)

    assert len(starts) == 217
    assert {start - LEAD for start in starts} <= set(polls)
    assert len(starts) < len(polls) <= 500
    assert len(polls) == pytest.approx(forecast, abs=10)


@pytest.mark.slow
def test_the_recorder_makes_the_planned_polls_and_so_holds_every_close(
    desk, odds_api, clock, context
):
    """The month's last three days, on their share of the free plan."""
    clock.set("2025-03-29T00:00:00Z")
    starts, odds_api.used, polls = seven_a_day(range(29, 32)), 500 - 48, []
    odds_api.games = [game(BOOKS, key=f"game{start}", starts=at(start)) for start in starts]
    forecast, expected = planned([parse_instant(at(start)) for start in starts], clock.now, 48)
    quota = desk.call("set_recording", sport="NBA", enabled=True)["data"]["quota"]
    recorder = Recorder(context, lambda _, fetched: polls.extend([clock.now] * fetched.credits))

    while clock.now < parse_instant("2025-04-01T00:00:00Z"):
        clock.now = max(clock.now, recorder.step())

    assert (quota["forecast_spend"], polls) == (forecast, expected)
    assert odds_api.used == 500 - 48 + len(polls)
    assert {close_of(desk, f"game{start}") for start in starts} == {("closing", 180)}


def test_a_refresh_cannot_spend_what_is_reserved_for_closes(desk, odds_api, record_until):
    odds_api.used = 498
    desk.call("refresh_odds", sport="NBA")
    desk.call("set_recording", event_id="game-1", enabled=True)

    answer = desk.call("refresh_odds", sport="NBA")
    record_until(at(10))

    assert (answer["error"], answer["meta"]["reserved_for_closes"]) == ("budget_exhausted", 1)
    assert close_of(desk) == ("closing", 180)


def test_a_tight_budget_shares_polls_and_takes_moneylines_alone(
    desk, odds_api, clock, record_until, monkeypatch
):
    monkeypatch.setenv("ODDSDESK_ODDS_API_MARKET_TYPES", "h2h,spreads")
    last_day = 22 * DAYS
    clock.set(at(last_day - HOURS))
    odds_api.games = [game(BOOKS, key=f"g{n}", starts=at(last_day + 10 * n)) for n in range(8)]
    odds_api.used = 496

    answer = desk.call("set_recording", sport="NBA", enabled=True)
    record_until(at(last_day + 2 * HOURS))

    assert answer["missing"][0]["what"] == "a poll before every start"
    assert odds_api.polls[0].query["markets"] == "h2h"
    closes = [close_of(desk, f"g{n}") for n in range(8)]
    assert all(phase == "closing" and age <= 33 * 60 for phase, age in closes)


def test_a_budget_too_small_for_the_closes_is_said_at_once(desk, odds_api):
    odds_api.used = 499

    answer = desk.call("set_recording", sport="NBA", enabled=True)

    assert answer["missing"][0]["what"] == "some closing prices"


def test_a_start_that_moves_later_gets_another_closing_poll(desk, odds_api, record_until):
    desk.call("set_recording", sport="NBA", enabled=True)
    record_until(at(-1))
    odds_api.games = [game(BOOKS, starts=at(120))]

    record_until(at(121))

    assert desk.call("list_events")["data"][0]["starts_at"] == at(120)
    assert close_of(desk) == ("closing", 180)


def test_a_closing_poll_that_fails_is_made_again_before_the_start(desk, odds_api, record_until):
    desk.call("set_recording", sport="NBA", enabled=True)
    record_until(at(-4))
    odds_api.scripted = [Reply(b"", 500)]

    record_until(at(1))

    assert close_of(desk) == ("closing", 150)


def test_a_feed_that_stops_sending_its_quota_is_not_asked_for_it_endlessly(
    desk, odds_api, context, clock
):
    desk.call("set_recording", sport="NBA", enabled=True)
    odds_api.sends_quota = False
    clock.set(at(5 * HOURS))
    recorder = Recorder(context)

    for _ in range(10):
        recorder.step()

    assert [request.path for request in odds_api.requests].count("/v4/sports") == 2


def test_one_recorder_works_and_another_takes_over_when_it_dies(
    desk, odds_api, context, clock, home
):
    desk.call("set_recording", sport="NBA", enabled=True)
    first, second = Recorder(context), Recorder(context)
    clock.set(at(-4))
    first.step()

    clock.set(at(-3))
    age_leases(home, MINUTE)
    second.step()
    assert len(odds_api.polls) == 1

    clock.set(at(-2))
    age_leases(home, MINUTE)
    second.step()
    assert len(odds_api.polls) == 2


def test_nothing_is_polled_after_recording_is_stopped(desk, odds_api, record_until):
    desk.call("set_recording", sport="NBA", enabled=True)
    desk.call("set_recording", sport="NFL", enabled=True)

    one = desk.call("set_recording", sport="NFL", enabled=False)["data"]["following"]
    none = desk.call("set_recording", enabled=False)["data"]["following"]
    record_until(at(10))

    assert ([row["sport"] for row in one], none, odds_api.polls) == (["basketball_nba"], [], [])


def test_a_followed_event_is_forgotten_when_it_is_over(desk, record_until):
    desk.call("refresh_odds", sport="NBA")
    desk.call("set_recording", event_id="game-1", enabled=True)

    record_until(at(2 * DAYS))

    assert desk.call("set_recording", sport="NFL", enabled=False)["data"]["following"] == []
