"""The short commands print what a bettor reads, as the profile asks."""

import pytest

from tests.support.clock import at
from tests.support.payloads import game, h2h, load, spread, total
from tests.support.programs import run, run_json

NOW = ("--as-of", at(-30))


@pytest.fixture
def slate(desk, tmp_path):
    def books(home, away):
        moved = [h2h(home, away), spread(3), total(44.5)]
        return {"pinnacle": moved, "betmgm": moved, "draftkings": h2h(2.5, 1.55)}

    snapshots = {at(-80): books(2.5, 1.55), at(-31): books(2.2, 1.7)}
    load(
        desk, tmp_path, {t: game(its, sport="americanfootball_nfl") for t, its in snapshots.items()}
    )
    assert (
        run("profile", "--odds-format", "american", "--timezone", "America/Chicago").returncode == 0
    )


def test_the_profile_is_set_shown_and_cleared(desk):
    run("profile", "--my-sources", "DraftKings, kalshi", "--commissions", "matchbook=4")

    shown = run("profile").stdout.splitlines()

    assert shown[0].split(None, 1) == ["my-sources", "DraftKings, Kalshi"]
    assert shown[2].split(None, 1) == ["commissions", "Matchbook 4%"]
    assert run_json("profile", "--clear", "all")["data"]["my_sources"] == []
    assert run("profile", "--timezone", "Nowhere").returncode == 1


def test_moves_name_the_game_the_leaders_and_the_price_that_is_behind(slate):
    _, _, move, where, *_ = run("moves", *NOW).stdout.splitlines()

    assert "Moneyline: Harbour City Gulls" in move
    assert move.endswith("BetMGM, Pinnacle  DraftKings +150")
    assert where.strip() == "Ridgeway Foxes @ Harbour City Gulls, Sun 09 Mar 13:00 CDT"


def test_the_board_follows_the_profile_unless_a_flag_outranks_it(slate):
    printed = run("board", "game-1", *NOW).stdout

    assert printed.startswith(
        "Ridgeway Foxes @ Harbour City Gulls, Sun 09 Mar 13:00 CDT (pre game)"
    )
    assert "DraftKings  +150" in printed
    assert "DraftKings  2.50" in run("board", "game-1", *NOW, "--odds-format", "Decimal").stdout
    assert "Total: Over 44.5" in run("board", "game-1", *NOW, "--market-type", "all").stdout


@pytest.mark.parametrize(
    ("typed", "bet"),
    [
        ("Gulls", ("h2h", "Harbour City Gulls", None)),
        ("gulls +3", ("spreads", "Harbour City Gulls", 3)),
        ("Foxes \N{MINUS SIGN}2.5", ("spreads", "Ridgeway Foxes", -2.5)),
        ("Foxes @ Gulls:  Over 44.5", ("totals", "Over", 44.5)),
    ],
)
def test_a_bet_is_read_as_people_write_it(slate, typed, bet):
    (leg,) = run_json("price", typed, *NOW)["data"]["legs"]

    assert (leg["market_type"], leg["outcome"], leg["line"]) == bet


def test_a_price_says_the_edge_and_what_a_free_bet_is_worth(slate):
    printed = run("price", "Gulls +3", "--odds", "+120", "--promo", "free_bet", *NOW).stdout

    assert "Fair odds are +100, or 50.0%. A push has a chance of" in printed
    assert "You are offered +120, an edge of +10.0%." in printed
    assert "With the free bet, $100.00 at +120 is worth $60.00." in printed
    assert run("price", "a:b:c").returncode == 2


def test_the_board_takes_a_team_for_its_next_game_and_refuses_an_unknown_one(slate):
    by_id = run("board", "game-1", *NOW).stdout

    assert run("board", "gulls", *NOW).stdout == by_id
    assert run_json("board", "Terns", *NOW)["error"] == "not_found"
    assert run_json("board", "gulls", "--as-of", "soon")["error"] == "invalid_argument"
