"""What a program must know before it takes a contract's offer."""

import pytest

from tests.support.games import GAME, at_books, at_kalshi, kalshi_market, offers


def kalshi_offer(desk, hold, *markets, **arguments):
    hold(at_books(), at_kalshi(GAME, "Boston at Los Angeles L", *markets))
    board = desk.call("get_board", event_id="game-1", **arguments)
    return list(offers(board)), offers(board)["kalshi"]


@pytest.mark.parametrize("bid", ["0.1900", "0.0500"], ids=["tight", "too wide to vote"])
def test_a_contract_at_odds_with_the_books_has_no_edge_and_comes_last(desk, hold, bid):
    lakers = kalshi_market(f"{GAME}-LAL", "Los Angeles L", bid, "0.2000")
    celtics = kalshi_market(f"{GAME}-BOS", "Boston", "0.7900", "0.9500")

    order, offer = kalshi_offer(desk, hold, lakers, celtics)

    assert (order[-1], offer["edge_pct"]) == ("kalshi", None)
    assert offer["caveats"][0]["code"] == "suspect"


def test_what_limits_a_contracts_price_has_a_code(desk, hold):
    _, offer = kalshi_offer(desk, hold, stake=5000)

    assert [caveat["code"] for caveat in offer["caveats"]] == ["top_of_book", "partial_fill"]
