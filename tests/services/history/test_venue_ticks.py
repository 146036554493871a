"""`get_ticks` with a prediction venue among its sources."""

import pytest

from tests.support.clock import at
from tests.support.games import GAME, HOME, at_books, at_kalshi, kalshi_market
from tests.support.venues import every_page, notes


@pytest.fixture
def listings(save):
    """Kalshi asks 0.50 for the home side twice, then 0.625, and at last shows no price."""
    prices = {-50: ("0.49", "0.50"), -45: ("0.49", "0.50"), -40: ("0.61", "0.625"), -35: ("0", "1")}
    for minutes, (bid, ask) in prices.items():
        market = kalshi_market(f"{GAME}-LAL", "Los Angeles L", bid, ask, size=int(bid != "0"))
        other = kalshi_market(f"{GAME}-BOS", "Boston", "0", "1", size=0)
        listing = at_kalshi(GAME, "Boston at Los Angeles L", market, other)
        assert save(listing, captured_at=at(minutes))["ok"]


def ticks(desk, event_id="game-1", **arguments):
    pages = every_page(desk, "get_ticks", event_id=event_id, outcome=HOME, limit=1, **arguments)
    return [
        (row["at"], row["source"], row["change"], row["odds"])
        for page in pages
        for row in page["data"]
    ]


AT_KALSHI = [
    (at(-50), "kalshi", "offered", 2.0),
    (at(-40), "kalshi", "changed", 1.6),
    (at(-35), "kalshi", "withdrawn", None),
]


@pytest.mark.usefixtures("listings")
def test_a_named_venues_prices_come_in_order_with_the_books(desk, save):
    save(at_books(), captured_at=at(-42))
    at_north = (at(-42), "north", "offered", 1.6)

    assert ticks(desk, sources="kalshi") == ticks(desk, sources="contracts") == AT_KALSHI
    assert ticks(desk, sources="kalshi,north") == sorted([*AT_KALSHI, at_north])
    assert ticks(desk, sources="kalshi", start=at(-44), as_of=at(-38)) == AT_KALSHI[1:2]
    assert {source for _, source, *_ in ticks(desk)} == {"north", "south"}
    said = desk.call("get_ticks", event_id="game-1", sources="kalshi,polymarket")
    assert [each["what"] for each in said["missing"]] == ["polymarket", "other moves at kalshi"]
    assert "get_market_history" in notes(said)


@pytest.mark.usefixtures("listings")
def test_a_game_that_only_the_venue_lists_has_its_ticks(desk):
    (game,) = desk.call("list_events")["data"]

    assert ticks(desk, game["event_id"], sources="kalshi") == AT_KALSHI


@pytest.mark.usefixtures("listings")
def test_a_venue_that_an_odds_feed_carries_is_not_given_twice(desk, save):
    save(at_books(books=("north", "kalshi")), captured_at=at(-42))

    assert ticks(desk, sources="kalshi") == [(at(-42), "kalshi", "offered", 1.6)]


@pytest.mark.usefixtures("listings")
def test_the_opening_and_close_point_to_the_ticks_for_a_venue(desk, save):
    save(at_books(), captured_at=at(-42))

    answer = desk.call("get_opening_closing", event_id="game-1", sources="kalshi,polymarket,north")

    why = {each["what"]: each["why"] for each in answer["missing"]}
    assert "get_ticks" in why["kalshi"]
    assert "no such source has a price" in why["polymarket"]
