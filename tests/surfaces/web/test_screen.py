"""The odds screen, the search for games, and a game's charts."""

import re
import threading

import pytest

from oddsdesk.surfaces.web import patience
from tests.support import games
from tests.support.clock import at
from tests.support.pages import address, charts, log_in, rows, words
from tests.support.payloads import AWAY, HOME, game, h2h, load, market, spread, total
from tests.support.venues import TICKER

GAME = "/game?event_id=game-1"
BOOKS = {"draftkings": h2h(2.5, 1.55), "williamhill_us": h2h(2.4, 1.6), "betmgm": h2h(2.3, 1.58)}


def test_the_screen_has_the_boards_prices_in_the_readers_words(page, desk, tmp_path):
    load(desk, tmp_path, {at(-31): game(BOOKS)})
    home = desk.call("get_board", event_id="game-1")["data"]["outcomes"][0]

    shown = page("/")

    assert re.findall(r"\d\.\d{3}", rows(shown, HOME)[1]) == [
        *("2.500", f"{home['fair_odds']:.3f}"),
        *("2.300", "2.400", "2.500"),
    ]
    assert [words(it) for it in re.findall('<td class="n best">.*?</td>', shown)] == [
        "1.600",
        "2.500",
    ]
    assert not re.search("h2h|williamhill|basketball_nba", words(shown))
    desk.call("set_profile", my_sources="betmgm", odds_format="american")
    assert ("+130" in words(page("/")), "+150" in words(page("/"))) == (True, False)
    assert "+150" in words(page(address(page("/"), "All books")))


def test_a_book_on_another_line_shows_that_line_and_is_never_best(page, desk, tmp_path):
    load(
        desk,
        tmp_path,
        {at(-31): game({"a": spread(-3), "b": spread(-3), "c": spread(-4, 2.05, 1.8)})},
    )

    shown = page("/?market_type=spreads")

    assert rows(shown, f"{HOME} -3")[0].startswith(f"{HOME} -3 1.910 a")
    assert rows(shown, f"{HOME} -3")[0].endswith("2.050 at -4")
    assert f"Spread: {AWAY} +4" in words(page(address(shown, "1.800")))


def test_a_desk_of_past_games_shows_the_last_day_and_says_so(page, desk, tmp_path, clock):
    assert "Get your first prices" in page("/")
    load(desk, tmp_path, {at(-31): game(BOOKS)})
    clock.set(at(600))

    assert re.search("from 09 Mar 2025, and cannot be bet now.* closing .*2.500", words(page("/")))


def test_a_key_for_odds_alone_sees_the_books_and_no_order_book(served, save):
    save(games.at_books(), captured_at=at(-31))
    save(games.at_kalshi(), captured_at=at(-31))
    log_in(served, toolsets=["odds"])

    for path in ("/", GAME):
        shown = served.http.get(path).text
        assert (bool(rows(shown, "north")), rows(shown, "Kalshi")) == (True, [])
        assert "Forbidden" not in shown


@pytest.mark.parametrize(
    ("query", "is_found"),
    [("2025-03-09", True), ("gulls 9 March", True), ("Mar 9, 2025", True), ("10 Mar", False)],
)
def test_games_are_found_by_their_date(page, desk, tmp_path, query, is_found):
    load(desk, tmp_path, {at(-31): game(BOOKS)})

    assert (HOME in page(f"/games?query={query}")) == is_found


def test_a_list_leads_forwards_and_back(page, desk, tmp_path):
    slate = [
        game(BOOKS, key=f"game-{n}", home=f"Team{n:02}", away=f"Side{n:02}") for n in range(55)
    ]
    load(desk, tmp_path, {at(-31): slate})

    second = page(address(page("/games"), "Next page →"))
    third = page(address(second, "Next page →"))
    again = page(address(third, "← Previous"))

    assert (len(rows(third, "Team")), rows(again, "Team")) == (5, rows(second, "Team"))
    assert rows(page(address(again, "← Previous")), "Team") == rows(page("/games"), "Team")


@pytest.mark.parametrize(
    ("typed", "stake"), [("5,000", 5000), ("$200", 200), ("5,00", None), ("-4", None)]
)
def test_a_stake_is_read_as_people_write_it_or_marked_at_its_field(
    page, desk, tmp_path, typed, stake
):
    load(desk, tmp_path, {at(-31): game(BOOKS)})

    shown = page(f"{GAME}&stake={typed}")

    assert rows(shown, "DraftKings best")
    assert ('id="error-stake"' in shown) == (stake is None)
    assert (f"stake={stake}" if stake else "at the usual stake") in shown


def test_one_sided_props_are_searched_and_their_lines_are_in_order(page, desk, tmp_path):
    overs = [("Over", 1.2 + n, n + 0.5, who) for n in (10, 2, 4) for who in ("Al Pike", "Bo Reed")]
    props = market("pitcher_strikeouts_alternate", *overs)
    load(desk, tmp_path, {at(-31): game({"a": props, "b": props})})

    shown = page(f"{GAME}&find=reed")

    assert "Bo Reed 2.5 4.5 10.5" in words(shown)
    assert "Al Pike" not in shown
    assert len(rows(page(address(shown, "4.5")), "5.200")) == 2


def test_a_chart_follows_one_lines_odds_whatever_other_lines_are_dealt(page, desk, tmp_path):
    def dealt(odds):
        sides = [(HOME, odds, -3.5), (AWAY, 1.9, 3.5), (HOME, 1.3, 3.5), (AWAY, 3.4, -3.5)]
        return game(
            {"a": [market("alternate_spreads", *sides), total(40.5, odds + 0.3, 3.5 - odds)]}
        )

    load(desk, tmp_path, {at(-200): dealt(1.9), at(-100): dealt(1.8)})

    assert charts(page(f"{GAME}&market_type=alternate_spreads&line=-3.5")) == {
        f"Odds on {HOME} -3.5, before fees": {"a": [1.9, 1.8]}
    }
    assert charts(page(f"{GAME}&market_type=totals"))["Odds on Over 40.5, before fees"] == {
        "a": [2.2, 2.1]
    }


def test_a_chart_has_the_fair_price_and_breaks_where_a_book_withdrew_or_fell_silent(
    page, desk, tmp_path
):
    steady = {"b": [h2h(1.9, 1.9), spread(-3)], "silent": [h2h(1.9, 1.9, seen=at(-430))]}
    snapshots = {
        at(-430): game(steady | {"a": [h2h(1.8, 2.0), spread(-3)]}),
        at(-330): game(steady | {"a": [h2h(1.85, 1.95), spread(-4)]}),
        at(-230): game(steady),
        at(-130): game(steady | {"a": [h2h(1.9, 1.9), spread(-3)]}),
    }
    load(desk, tmp_path, snapshots)

    (drawn,) = charts(page(GAME)).values()

    assert drawn["a"] == [1.8, 1.85, None, 1.9]
    assert drawn["silent"] == [1.9, None, None, None]
    assert drawn["Fair"][2:] == [None, 2.0]
    lines = charts(page(f"{GAME}&market_type=spreads"))[f"Each book's main line on {HOME}"]
    assert lines["a"] == [-3, -4, None, -3]


def test_a_hanging_venue_does_not_hold_up_what_is_stored(kalshi, page, save, monkeypatch):
    save(games.at_books(), captured_at=at(-31))
    save(games.at_kalshi(), captured_at=at(-40))
    released = threading.Event()
    kalshi.override("", lambda *_: released.wait(60) and {})
    monkeypatch.setattr(patience, "SECONDS", 0.05)

    try:
        shown = page(GAME)
    finally:
        released.set()

    assert "this is what was stored" in shown
    assert (len(rows(shown, "north")), len(rows(shown, "Kalshi"))) == (2, 2)


def test_feeds_marks_a_failing_venue_a_silent_book_and_the_keys_balance(
    kalshi, served, desk, tmp_path
):
    load(desk, tmp_path, {at(-3 * 1440): game({"betmgm": h2h(1.9, 1.9)})})
    log_in(served, credits=50)
    kalshi.fail()
    served.http.get(f"/market?market_id={TICKER}")

    top = words(served.http.get("/health").text).partition("What is held")[0]

    assert re.search(r"Kalshi is failing.*503.*BetMGM \(2 d\).*Credits left 4\d", top)


def test_a_chart_ends_on_the_venues_price_that_the_board_shows(page, save):
    save(games.at_books(), captured_at=at(-35))
    save(games.at_kalshi(), captured_at=at(-31))

    (drawn,) = charts(page(GAME)).values()

    assert drawn["Kalshi"] == [None, pytest.approx(1 / 0.6)]


def test_the_screen_dates_its_best_prices_and_offers_no_lay_market(page, desk, tmp_path):
    lay = market("h2h_lay", (HOME, 2.6), (AWAY, 1.7))
    load(desk, tmp_path, {at(-40): game(BOOKS | {"matchbook": [h2h(2.5, 1.6), lay]})})

    assert "best prices 10 min old" in words(page("/"))
    assert "h2h_lay" not in page("/") + page(GAME)


def test_a_move_and_an_arbitrage_say_when_their_game_starts(page, desk, tmp_path):
    now = {"a": h2h(2.1, 1.8), "b": h2h(2.1, 1.8), "c": h2h(1.85, 2.05)}
    load(desk, tmp_path, {at(-100): game(dict.fromkeys("abc", h2h(1.8, 2.1))), at(-31): game(now)})

    for path in ("/moves", "/arbitrage"):
        assert f"{AWAY} @ {HOME} · Sun 09 Mar, 18:00" in words(page(path))


def test_a_charts_fair_price_is_the_boards_when_books_deal_several_lines(page, desk, tmp_path):
    lines = {"a": (52.5, 1.91, 1.91), "b": (52.5, 1.91, 1.91), "c": (53, 1.8, 2.02)}
    books = {name: [total(*its), spread(-3), h2h(1.65, 2.3)] for name, its in lines.items()}
    books |= {"d": books["c"], "e": books["a"]}
    load(desk, tmp_path, {at(-31): game(books, sport="americanfootball_ncaaf")})
    asked = {"event_id": "game-1", "market_type": "totals", "line": 52.5}
    fair = desk.call("get_board", **asked)["data"]["outcomes"][0]["fair_odds"]

    (drawn,) = charts(page(f"{GAME}&market_type=totals&line=52.5")).values()

    assert drawn["Fair"] == [fair] != [2]
