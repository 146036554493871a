"""`find_moves` on made-up games whose right answers can be worked out by hand."""

import pytest

from tests.support.clock import at
from tests.support.games import GAME, at_books, at_kalshi, kalshi_market
from tests.support.payloads import AWAY, HOME, game, h2h, load, market, spread, total
from tests.support.statements import counting

NFL = "americanfootball_nfl"
BOOKS = ("north", "south", "west")


def chance(home):
    """Prices with no margin, so that any de-vig gives the home side this percentage."""
    return h2h(100 / home, 100 / (100 - home))


def winners(**homes):
    return {book: chance(home) for book, home in homes.items()}


def everyone(*markets):
    return {book: list(markets) for book in BOOKS}


def kalshi(ask):
    home = kalshi_market(f"{GAME}-LAL", "Los Angeles L", f"0.{ask - 2}00", f"0.{ask}00")
    return at_kalshi(GAME, "Boston at Los Angeles L", home)


@pytest.fixture
def series(desk, tmp_path):
    """Stores books by the minute of their capture. The present is minute -30."""

    def store(by_minute, **details):
        snapshots = {at(minute): game(books, **details) for minute, books in by_minute.items()}
        return load(desk, tmp_path, snapshots)

    return store


def moves(desk, *fields, **arguments):
    answer = desk.call("find_moves", **arguments)
    assert answer["ok"], answer
    return [tuple(row[name] for name in fields) if fields else row for row in answer["data"]]


def test_a_move_names_who_led_and_who_is_behind(desk, series):
    series(
        {
            -95: winners(a=50, b=50, c=50, slow=50, early=56),
            -60: winners(a=50, b=55, c=50, slow=50, early=56),
            -35: winners(a=56, b=56, c=56, slow=50, early=56),
        }
    )

    (row,) = moves(desk)

    assert (row["outcome"], row["move"], row["basis"]) == (HOME, 6, "quoted")
    assert (row["probability_then"], row["probability_now"]) == (0.5, 0.56)
    assert (row["since"], row["until"], row["caveats"]) == (at(-95), at(-35), [])
    assert (row["first_mover"], row["first_moved_at"]) == ("b", at(-60))
    assert row["behind"] == [{"source": "slow", "line": None, "quoted_odds": 2}]
    assert moves(desk, "move", "behind", sources="a") == [(6, [])]
    assert moves(desk, reference="slow") == []


def test_the_largest_is_first_and_a_blip_does_not_lead(desk, series):
    series({-95: everyone(chance(50)), -35: everyone(chance(52))}, key="small", starts=at(3000))
    series({-95: everyone(chance(50)), -70: winners(north=45, south=50, west=50)})
    series({-50: everyone(chance(50)), -35: everyone(chance(45))})

    assert moves(desk, "outcome", "move", "first_mover", "moved_first") == [
        (AWAY, 5, None, list(BOOKS)),
        (HOME, 2, None, list(BOOKS)),
    ]


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ({"a": 50, "b": 50, "c": 55}, {"c": 55, "d": 56, "e": 56}),
        ({"a": 50, "b": 51, "c": 55, "d": 56}, {"c": 55, "d": 56}),
        ({"a": 70, "b": 70}, {"a": 70, "b": 30}),
        ({"a": 70, "b": 30, "c": 71}, {"a": 70, "b": 70, "c": 71}),
    ],
    ids=["books join", "books leave", "sides swapped now", "sides swapped then"],
)
def test_neither_other_books_nor_a_suspect_quote_make_a_move(desk, series, then, now):
    series({-95: winners(**then), -35: winners(**now)})

    assert moves(desk, min_move=0.01) == []


def test_prices_in_play_make_no_move(desk, series, clock):
    clock.set(at(20))
    series({-45: everyone(chance(50)), -5: everyone(chance(53)), 15: everyone(chance(80))})

    answer = desk.call("find_moves")
    (row,) = moves(desk, include_started=True)

    assert (answer["data"], answer["meta"]["left_out"]) == ([], {"started": 1})
    assert (row["move"], row["until"], row["caveats"][0]["code"]) == (3, at(-5), "started")


def test_later_captures_change_no_past_answer(desk, series):
    series({-125: everyone(chance(50)), -65: everyone(chance(53))})
    before = moves(desk, as_of=at(-60))
    series({-59: everyone(chance(60))})

    assert [row["move"] for row in before] == [3]
    assert moves(desk, as_of=at(-60)) == before


def test_a_moved_line_is_measured_at_the_old_one(desk, series):
    series({-95: everyone(spread(-2.5)), -35: everyone(spread(-3.5))}, sport=NFL)

    (row,) = moves(desk)

    assert (row["line"], row["line_then"], row["line_now"]) == (-2.5, -2.5, -3.5)
    assert (row["outcome"], row["basis"], row["probability_then"]) == (HOME, "modelled", 0.5)
    assert 6 < row["move"] < 11  # About 8% of such games end on a margin of 3.


def test_a_line_that_no_model_covers_is_named_and_not_guessed(desk, series):
    series({-95: everyone(total(160.5)), -35: everyone(total(170.5))}, sport="cricket_ipl")

    answer = desk.call("find_moves")

    assert answer["data"] == []
    assert answer["missing"][1]["what"].endswith("totals 160.5 to 170.5 at 3 of 3")


def test_each_player_is_a_market(desk, series):
    def props(over):
        sides = [("Over", 100 / over, 20.5, "Ann"), ("Under", 100 / (100 - over), 20.5, "Ann")]
        return market("player_points", *sides, ("Over", 2, 9.5, "Bo"), ("Under", 2, 9.5, "Bo"))

    series({-95: everyone(props(50)), -35: everyone(props(46))})

    assert moves(desk, "subject", "outcome", "line", "move") == [("Ann", "Under", 20.5, 4)]


def test_an_old_price_is_no_baseline_and_a_late_one_is_dated(desk, series):
    series({-600: everyone(chance(40)), -50: everyone(chance(50))})
    answer = desk.call("find_moves")
    series({-35: everyone(chance(52))})

    assert (answer["data"], answer["meta"]["left_out"]) == ([], {"no_history": 1})
    assert moves(desk, "move", "since") == [(2, at(-50))]
    (longer,) = moves(desk, start="-9h")
    assert (longer["move"], longer["caveats"][0]["code"]) == (12, "before_window")


def test_a_venue_is_in_the_same_series_as_the_books(desk, hold):
    def books(home):
        prices = ("Los Angeles Lakers", 100 / home), ("Boston Celtics", 100 / (100 - home))
        return [at_books(market("h2h", *prices))]

    for minute, at_venue, at_the_books in ((-95, 51, 50), (-60, 56, 50), (-35, 56, 55)):
        hold(books(at_the_books), kalshi(at_venue), seen=at(minute))

    assert moves(desk, "move", "first_mover", "reference") == [(5, "kalshi", ["north", "south"])]


def test_a_venue_alone_moves_until_the_day_of_a_game_with_no_start_time(desk, hold):
    for minute, ask in ((-1600, 51), (-1540, 56), (-95, 56), (-35, 80)):
        hold(kalshi(ask), seen=at(minute))

    (row,) = moves(desk, as_of=at(-1535))
    today = desk.call("find_moves")

    assert (row["reference"], row["caveats"][0]["code"]) == (["kalshi"], "one_source")
    assert row["move"] == pytest.approx(5, abs=0.2)
    assert (today["data"], today["meta"]["left_out"]) == ([], {"start_unknown": 1})


def test_a_window_that_ends_before_it_starts_is_refused(desk, series):
    series({-95: everyone(chance(50))})

    assert desk.call("find_moves", start="-1h", as_of=at(-95))["error"] == "invalid_argument"


def test_more_games_take_no_more_statements(desk, series):
    counts = []
    for games in (range(1), range(1, 8)):
        for number in games:
            prices = {-95: 50, -60: 52, -35: 55}
            by_minute = {at: everyone(chance(home), spread(-3.5)) for at, home in prices.items()}
            series(by_minute, key=f"game-{number}", starts=at(number * 2000))
        with counting() as seen:
            assert desk.call("find_moves")["meta"]["total"] == games.stop
        counts.append(seen["statements"])

    assert counts[0] >= counts[1] > 0


def test_lines_that_scatter_both_ways_do_not_hide_the_sources_that_stayed(desk, series):
    firmer = spread(-3.5, 100 / 53, 100 / 47)
    series({-95: dict.fromkeys("abcd", spread(-3.5))})
    series({-35: {"a": firmer, "b": firmer, "c": spread(-3), "d": spread(-4)}})

    assert moves(desk, "move", "reference") == [(3, ["a", "b"])]


def test_a_line_that_only_some_sources_left_is_named_with_their_count(desk, series):
    series({-95: dict.fromkeys("abcde", spread(-3.5))})
    stayed = dict.fromkeys("ab", spread(-3.5))
    series({-35: stayed | {"c": spread(-4), "d": spread(-4.5), "e": spread(-5)}})

    note = desk.call("find_moves")["missing"][1]

    assert note["what"].endswith("spreads -3.5 to -4.5 at 3 of 5")


def test_a_window_that_begins_before_the_first_capture_says_so(desk, series):
    series({-40: everyone(chance(50)), -35: everyone(chance(50))})

    results, uncovered, *_ = desk.call("find_moves")["missing"]

    assert results["why"].endswith(f"since {at(-40)}.")
    assert uncovered["what"] == f"prices before {at(-40)}"
