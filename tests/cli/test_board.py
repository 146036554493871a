import json

import pytest

from tests.support.clock import at
from tests.support.games import GAME, at_books, at_kalshi
from tests.support.programs import run


@pytest.fixture(autouse=True)
def _game(save):
    for response in (at_books(), at_kalshi()):
        assert save(response, captured_at=at(-30))["ok"]


def test_board_prints_a_table_an_outcome_and_each_difference_once():
    printed = run("board", "game-1", "--stake", "50", "--odds-format", "american").stdout

    assert "Los Angeles Lakers, fair -1" in printed
    assert f"No on kalshi:{GAME}-LAL" in printed
    assert printed.count("only the top of the book") == 1
    assert "north   -167" in printed


@pytest.mark.parametrize("stake", ["0", "lots", "nan"])
def test_a_stake_that_is_no_amount_is_refused(stake):
    result = run("board", "game-1", "--stake", stake, "--json")

    assert (result.returncode, json.loads(result.stdout)["error"]) == (1, "invalid_argument")


def test_link_and_unlink_say_what_they_did_and_can_be_listed_and_undone():
    def contracts():
        return len(json.loads(run("board", "game-1", "--json").stdout)["data"]["contracts"])

    def rulings():
        return [row["verdict"] for row in json.loads(run("link", "--json").stdout)["data"]]

    assert run("unlink", "game-1", GAME).stdout.startswith("Kept apart")
    assert (contracts(), rulings()) == (0, ["different"])
    assert "Los Angeles L (home) vs Boston" in run("link", GAME, "game-1").stdout
    assert (contracts(), rulings()) == (2, ["same"])
    assert run("unlink", "game-1", GAME, "--forget").returncode == 0
    assert (contracts(), rulings()) == (2, [])
    assert (run("link", "game-1").returncode, run("link", "game-1", "nothing").returncode) == (2, 1)
