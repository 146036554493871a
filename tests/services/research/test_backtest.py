"""`backtest_edges`. The prices are made up, but for the test against pandas."""

import random

import pytest

from oddsdesk.pricing.intervals import max_drawdown, ratio_estimate
from tests.feeds.samples import Importer, sheet
from tests.support.clock import at
from tests.support.programs import ask, connect_in_process

HEADER = "league,start,home,away,book,fetched_at,home_odds,away_odds,home_score,away_score"
EVEN = "1.95,1.95"


def line(book, minute, odds, home="Gulls", score="100,90"):
    return f"NBA,{at(0)},{home},Foxes of {home},{book},{at(minute)},{odds},{score}"


@pytest.fixture
def hold(desk, clock, tmp_path):
    clock.set(at(1440))
    return lambda *lines: Importer(desk, tmp_path).take(sheet(*lines, header=HEADER))


def backtest(desk, **arguments):
    answer = desk.call("backtest_edges", **arguments)
    assert answer["ok"], answer
    return answer["data"]


RISING = [
    *(line("Pinnacle", minute, EVEN) for minute in (-90, -80, -70)),
    line("FanDuel", -90, "2.04,1.8"),
    line("FanDuel", -80, "2.04,1.8"),
    line("FanDuel", -70, "2.12,1.75"),
    line("Pinnacle", -1, "1.8,2.12"),
    line("FanDuel", -1, "1.78,2.05"),
]


def test_an_offer_is_taken_once_when_it_first_reaches_each_threshold(desk, hold):
    hold(*RISING)

    found = backtest(desk)

    (bet,) = found["rows"]
    assert (bet["at"], bet["odds"], bet["edge_pct"], bet["result"]) == (at(-90), 2.04, 2, "win")
    assert {row["min_edge_pct"]: row["profit"] for row in found["thresholds"]} == {
        1: 104,
        2: 104,
        3: 112,
        5: 112,
        8: 0,
    }
    asked = {"event_id": bet["event_id"], "outcome": "home", "odds": 2.04, "reference": "pinnacle"}
    assert found["clv_pct"] == desk.call("get_opening_closing", **asked)["data"]["clv_pct"]
    assert (found["roi_interval"], found["caveats"][0]["code"]) == (None, "small_sample")


def test_it_finds_what_find_edges_found_at_that_moment(desk, hold):
    hold(*RISING)

    (then,) = desk.call("find_edges", as_of=at(-70))["data"]
    (bet,) = backtest(desk, min_edge_pct=3)["rows"]

    shared = then.keys() & bet.keys()
    assert {name: bet[name] for name in shared} == {name: then[name] for name in shared}


def test_a_later_or_a_stale_reference_and_prices_in_play_make_no_bet(desk, hold):
    hold(
        line("FanDuel", -200, "2.2,1.7"),
        line("Pinnacle", -100, EVEN),
        line("FanDuel", -50, "2.2,1.7"),
        *(
            line(book, 30, odds, score=",")
            for book, odds in (("Pinnacle", EVEN), ("FanDuel", "2.2,1.7"))
        ),
    )

    answer = desk.call("backtest_edges", sources="fanduel")

    assert (answer["data"]["bets"], answer["meta"]["left_out"]["stale"]) == (0, 1)
    assert answer["missing"][0]["what"] == "bets"


def test_several_books_on_one_game_do_not_narrow_the_interval(desk, hold):
    books = ("FanDuel", "Bovada", "Coral")
    hold(
        *(
            line(
                book,
                -60,
                EVEN if book == "Pinnacle" else "2.1,1.75",
                f"Team {n}",
                f"9{n % 2 * 9},95",
            )
            for n in range(8)
            for book in ("Pinnacle", *books)
        )
    )

    every = backtest(desk, sources=list(books), group_by="source")
    best = backtest(desk, sources=list(books), best_only=True)

    assert (every["bets"], best["bets"], every["roi_pct"]) == (24, 8, 5)
    assert every["roi_interval"] == best["roi_interval"]
    assert {row["group"]: row["bets"] for row in every["groups"]} == {it.lower(): 8 for it in books}
    assert every["clv_pct"] is None  # Pinnacle's one price is no later close.


def test_closes_alone_are_refused_unless_they_are_asked_for(desk, clock, tmp_path):
    clock.set(at(1440))
    header = "league,start,home,away,book,home_close_odds,away_close_odds"
    rows = (f"NBA,{at(0)},Gulls,Foxes,{each}" for each in (f"Pinnacle,{EVEN}", "Coral,2.1,1.75"))
    Importer(desk, tmp_path).take(sheet(*rows, header=header))

    assert "at_close=true" in desk.call("backtest_edges")["message"]
    found = backtest(desk, at_close=True)
    assert (found["bets"], found["settled"], found["caveats"][0]["code"]) == (1, 0, "untimed")


@pytest.mark.anyio
async def test_an_agent_gets_the_answer_in_one_call(hold):
    hold(*RISING)
    async with connect_in_process() as client:
        answer = await ask(client, "backtest_edges", sport="NBA", min_edge_pct=3, group_by="odds")

    assert (answer["data"]["profit"], answer["data"]["groups"][0]["group"]) == (112, "2 to 3")


def test_the_interval_holds_the_truth_about_95_times_in_100():
    noise, hits = random.Random(1), 0
    for _ in range(400):
        games = [(n, noise.choice((1, -1)), noise.randint(1, 6)) for n in range(40)]
        low, high = ratio_estimate(
            (n, won, 1) for n, won, bets in games for _ in range(bets)
        ).interval
        hits += low <= 0 <= high

    assert 0.92 <= hits / 400 <= 0.98
    assert max_drawdown([5, -3, 1, -4, 10, -2]) == 6


@pytest.mark.slow
@pytest.mark.private_data
def test_four_real_seasons_agree_with_a_pandas_script(desk, clock):
    from benchmarks import pandas_backtest
    from benchmarks.backtest import ASKED, SEASONS

    clock.set("2026-01-01T00:00:00Z")
    for path in SEASONS:
        desk.import_file(path)

    found, theirs = backtest(desk, **ASKED), pandas_backtest.backtest(SEASONS, 3)

    assert {name: found[name] for name in theirs} == pytest.approx(theirs, abs=0.001)
