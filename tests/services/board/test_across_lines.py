"""The board judges each offer without its own source, at any line and in every market."""

import pytest

from tests.support.clock import at
from tests.support.games import offers
from tests.support.payloads import AWAY, HOME, game, h2h, load, market, spread, total

NFL = "americanfootball_nfl"


@pytest.fixture
def board(desk, tmp_path):
    def of(books, sport=NFL):
        load(desk, tmp_path, {at(-31): game(books, sport=sport)})
        return lambda **arguments: desk.call("get_board", event_id="game-1", **arguments)

    return of


def alternate(line, home, away):
    return market("alternate_spreads", (HOME, home, line), (AWAY, away, -line))


def test_an_edge_leaves_out_its_source_and_the_sister_brands(board):
    long = {"unibet_uk": h2h(2.1, 1.75), "unibet_nl": h2h(2.1, 1.75)}
    ask = board(long | {"fanduel": h2h(1.9, 1.9), "betmgm": h2h(1.9, 1.9)})

    assert offers(ask())["unibet_uk"]["edge_pct"] == 5
    named = ask(reference="fanduel")
    assert (named["data"]["reference"], offers(named)["betmgm"]["edge_pct"]) == (["fanduel"], -5)
    assert offers(named)["fanduel"]["edge_pct"] is None
    assert "edge_pct of fanduel" in [note["what"] for note in named["missing"]]


def test_a_lone_line_is_priced_from_the_curve_and_says_so(board):
    ask = board({"pinnacle": spread(-3), "betmgm": spread(-3), "fanduel": spread(-2.5)})

    answer = ask(market_type="spreads", line=-2.5)
    home = answer["data"]["outcomes"][0]

    assert (home["basis"], round(home["probability"], 2)) == ("modelled", 0.54)
    assert [caveat["code"] for caveat in home["caveats"]] == ["modelled"]
    assert offers(answer)["fanduel"]["edge_pct"] == pytest.approx(2.9, abs=0.2)


def test_a_lone_line_of_an_unchecked_sport_has_its_prices_and_no_fair_one(board):
    books = {"pinnacle": spread(-3), "betmgm": spread(-3), "fanduel": spread(-5.5)}

    answer = board(books, sport="rugbyleague_nrl")(market_type="spreads", line=-5.5)

    assert answer["data"]["outcomes"][0]["probability"] is None
    assert offers(answer)["fanduel"]["is_best"]
    assert any("no score model has been checked" in note["why"] for note in answer["missing"])


def test_an_alternate_line_is_on_the_same_board_and_leaves_the_main_line_clear(board):
    ladder = [spread(-3), alternate(-3.5, 2.15, 1.72), alternate(-6.5, 2.7, 1.48)]
    ask = board({"pinnacle": spread(-3), "betmgm": spread(-3.5, 2.1, 1.75), "fanduel": ladder})

    for key in ("spreads", "alternate_spreads"):
        answer = ask(market_type=key, line=-3.5)
        assert (answer["data"]["market_type"], list(offers(answer))) == (key, ["fanduel", "betmgm"])
    assert [each["line"] for each in ask(market_type="spreads")["alternatives"]] == [-3.5, -3]


def test_a_one_sided_prop_shows_its_best_price_with_no_fair_one(board):
    def scorer(odds, seen=None):
        return market("player_anytime_td", ("Yes", odds, None, "Sam Reed"), seen=seen)

    ask = board({"fanduel": scorer(2.4), "betmgm": scorer(2.6), "bovada": scorer(3, at(-90))})

    answer = ask(market_type="player_anytime_td", subject="reed")

    assert answer["data"]["outcomes"][0]["fair_odds"] is None
    best = {source: offer["is_best"] for source, offer in offers(answer).items()}
    assert best == {"betmgm": True, "fanduel": False}


def test_all_markets_are_paged_with_main_lines_first_and_agree_with_their_own_boards(board):
    usual = [h2h(1.6, 2.4), spread(-3), total(44.5)]
    ladder = [*usual, alternate(-6.5, 2.7, 1.48), alternate(2.5, 1.48, 2.7)]
    ask = board({"pinnacle": usual, "betmgm": usual, "fanduel": ladder})

    first = ask(market_type="all", limit=3)
    second = ask(market_type="all", limit=3, cursor=first["page"]["next_cursor"])
    markets = first["data"]["markets"] + second["data"]["markets"]

    assert [each["line"] for each in markets] == [None, -3, 44.5, -6.5, 2.5]
    assert (first["meta"]["total"], second["page"]) == (5, {})
    for each in markets:
        own = ask(market_type=each["market_type"], line=each["line"])["data"]["outcomes"]
        assert each["outcomes"] == [row | {"offers": row["offers"][:1]} for row in own]
