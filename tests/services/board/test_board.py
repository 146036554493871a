"""Contracts in the board, in get_odds and in the fair price."""

import pytest

from oddsdesk.model.names import event_id_of
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.games import (
    AWAY,
    GAME,
    HOME,
    SLUG,
    at_books,
    at_kalshi,
    at_polymarket,
    kalshi_market,
    offers,
    polymarket_market,
)
from tests.support.payloads import market
from tests.support.venues import notes

KALSHI = event_id_of("kalshi", GAME)
LAKERS, CELTICS = f"kalshi:{GAME}-LAL", f"kalshi:{GAME}-BOS"
TITLE = "Boston at Los Angeles L"


def board(desk, **arguments):
    return desk.call("get_board", **{"event_id": "game-1"} | arguments)


def reference_quotes(desk, **arguments):
    answer = desk.call("get_fair_price", **{"event_id": "game-1"} | arguments)
    return answer["data"]["reference"] if answer["ok"] else answer["error"]


def reference_of_others(desk, source, sources):
    others = [name for name in sources if name != source]
    answer = desk.call("get_fair_price", event_id="game-1", reference=others)
    return answer["data"]["outcomes"][0]["probability"]


def ladder(*lines, code="LAL", team="Los Angeles L"):
    ticker = GAME.replace("GAME", "SPREAD")
    markets = (
        kalshi_market(
            f"{ticker}-{code}{line + 0.5:.0f}",
            f"{team} wins by over {line} points",
            strike_type="greater",
            floor_strike=line,
        )
        for line in lines
    )
    return at_kalshi(ticker, f"{TITLE}: Spread", *markets)


def test_each_venue_offers_its_cheapest_way_to_hold_an_outcome_after_fees(desk, hold):
    hold(at_books(), at_kalshi(), at_polymarket())

    answer = board(desk)
    home, away = offers(answer), offers(answer, 1)

    assert answer["data"]["reference"] == ["north", "south"]
    assert (home["kalshi"]["market_id"], home["kalshi"]["buy"]) == (LAKERS, "Yes")
    assert home["kalshi"]["odds"] == pytest.approx(1 / (0.6 + 0.07 * 0.6 * 0.4), abs=1e-5)
    # No on the Lakers at 0.41 is cheaper than Yes on the Celtics at 0.42.
    assert (away["kalshi"]["market_id"], away["kalshi"]["buy"]) == (LAKERS, "No")
    assert away["kalshi"]["quoted_odds"] == pytest.approx(1 / 0.41)
    assert (home["polymarket"]["buy"], home["polymarket"]["filled_stake"]) == ("Lakers", None)
    assert home["polymarket"]["odds"] == pytest.approx(1 / (0.61 + 0.05 * 0.61 * 0.39), abs=1e-5)
    chance = answer["data"]["outcomes"][0]["probability"]
    for source, offer in home.items():
        others = reference_of_others(desk, source, home) if source in ("north", "south") else chance
        assert offer["edge_pct"] == pytest.approx(100 * (offer["odds"] * others - 1), abs=1e-3)
    assert list(home) == ["kalshi", "polymarket", "north", "south"]
    said = " ".join(home["polymarket"]["differences"])
    assert "only the top of the book is known, and not its size" in said
    assert 'cancellation: "If it is canceled, it resolves 50-50."' in said
    assert "overtime: the rules held do not say" in " ".join(home["kalshi"]["differences"])


def test_a_larger_stake_walks_the_book_and_may_change_the_cheapest_way(desk, hold, save):
    hold(at_books(), at_kalshi())
    books = {
        LAKERS: k.book([("0.59", "10")], [("0.40", "50"), ("0.30", "100")]),
        CELTICS: k.book([("0.39", "400")], [("0.58", "10")]),
    }
    for market_id, book in books.items():
        assert save(book, market_id=market_id, captured_at=at(-30))["ok"]

    small, large, huge = (offers(board(desk, stake=n))["kalshi"] for n in (20, 100, 5000))

    assert [each["market_id"] for each in (small, large, huge)] == [LAKERS, CELTICS, CELTICS]
    assert (large["depth"], large["buy"], large["filled_stake"]) == ("book", "No", 100)
    assert large["odds"] == pytest.approx(1 / (0.61 + 0.07 * 0.61 * 0.39), abs=1e-5)
    assert huge["filled_stake"] == 250.66
    assert "only $250.66 of it is known to fill" in huge["differences"][0]


def test_a_contract_whose_book_has_emptied_says_why_it_has_no_offer(desk, hold, save):
    hold(at_books(), at_kalshi(), seen=at(-32))
    for market_id, seen in {LAKERS: at(-31), CELTICS: at(-30)}.items():
        assert save(k.book(), market_id=market_id, captured_at=seen)["ok"]

    answer = board(desk)

    assert list(offers(answer)) == ["north", "south"]
    assert f"{LAKERS}: Its book is empty." in notes(answer)


def test_an_unknown_fee_gives_no_odds_and_no_edge(desk, hold):
    hold(at_books(books=["north", "south", "matchbook"]), {"events": at_kalshi()["events"]})

    found = offers(board(desk))

    for source, quoted in (("kalshi", 1.666667), ("matchbook", 1.6)):
        assert [found[source][n] for n in ("quoted_odds", "odds", "edge_pct")] == [
            quoted,
            None,
            None,
        ]


def test_with_no_odds_feed_the_two_venues_make_a_fair_price(desk, hold):
    hold(at_kalshi())
    assert reference_quotes(desk, event_id=KALSHI) == "insufficient_reference"
    assert board(desk, event_id=KALSHI)["data"]["outcomes"][0]["probability"] is None

    hold(at_polymarket())
    (row,) = desk.call("list_events", sport="NBA")["data"]
    fair = desk.call("get_fair_price", event_id=KALSHI)

    assert (row["home"], row["away"], row["starts_at"]) == (HOME, AWAY, at(0))
    assert fair["data"]["reference"] == ["kalshi", "polymarket"]
    assert fair["data"]["outcomes"][0]["probability"] == pytest.approx(0.598, abs=0.002)
    assert {each["feed"] for each in fair["evidence"]} == {"kalshi", "polymarket"}
    assert desk.call("get_ticks", event_id=KALSHI)["alternatives"][0]["tool"] == "get_board"


def test_contracts_vote_as_the_reference_says_and_once_a_venue(desk, hold):
    hold(at_books(books=["north", "south", "kalshi"]), seen=at(-31))
    hold(at_kalshi(), at_polymarket())

    rows = desk.call("get_odds", event_id="game-1", sources="kalshi")["data"]

    assert reference_quotes(desk) == ["north", "south"]
    assert reference_quotes(desk, reference="contracts") == ["kalshi", "polymarket"]
    assert reference_quotes(desk, reference="north,kalshi") == ["kalshi", "north"]
    assert [row["outcomes"][0]["odds"] for row in rows] == [1.666667]


def test_fresh_contracts_do_not_push_out_older_books(desk, hold):
    hold(at_books(), seen=at(-300))
    hold(at_kalshi(), at_polymarket())

    fair = desk.call("get_fair_price", event_id="game-1")["data"]

    assert (fair["reference"], fair["stale"]) == (["north", "south"], True)


@pytest.mark.parametrize(
    ("prices", "seen", "why"),
    [
        ({"bestBid": 0.3}, -30, "over 5 cents"),
        ({"bestBid": 0}, -30, "no price"),
        ({}, -90, "too long"),
    ],
)
def test_a_wide_or_old_contract_neither_shows_in_odds_nor_votes(desk, hold, prices, seen, why):
    hold(at_books(books=["north"]))
    hold(at_polymarket(SLUG, "Celtics vs. Lakers", polymarket_market(**prices)), seen=at(seen))

    odds = desk.call("get_odds", event_id="game-1")

    assert [row["source"] for row in odds["data"]] == ["north"]
    assert why in notes(odds)
    assert reference_quotes(desk) == "insufficient_reference"
    assert offers(board(desk), 1)["polymarket"]["quoted_odds"] == pytest.approx(1 / 0.41)


def test_an_old_contract_is_given_no_edge_over_newer_books(desk, hold):
    hold(at_books())
    hold(at_kalshi(), seen=at(-200))

    offer = offers(board(desk))["kalshi"]

    assert (offer["edge_pct"], offer["age_seconds"]) == (None, 170 * 60)


@pytest.mark.parametrize("step", [1, -1])
def test_the_past_and_the_close_use_only_what_was_seen_by_then(desk, hold, clock, step):
    clock.set(at(600))
    hold(at_books(), seen=at(-60))
    for minutes, ask in [(-50, "0.6000"), (-5, "0.6200"), (40, "0.9000")][::step]:
        hold(
            at_kalshi(GAME, TITLE, kalshi_market(f"{GAME}-LAL", "Los Angeles L", ask=ask)),
            seen=at(minutes),
        )

    def price(**when):
        offer = offers(board(desk, **when)).get("kalshi")
        return offer and round(1 / offer["quoted_odds"], 2)

    assert [price(as_of=at(-55)), price(as_of=at(-20)), price()] == [None, 0.6, 0.62]
    assert board(desk)["data"]["phase"] == "closing"


def test_a_ladder_has_the_right_sign_and_leaves_the_books_line_the_default(desk, hold):
    spread = market("spreads", (HOME, 1.9, -3.5), (AWAY, 1.9, 3.5))
    hold(at_books(spread), ladder(3.5, 6.5), ladder(3.5, code="BOS", team="Boston"))

    usual = board(desk, market_type="spreads")
    other = board(desk, market_type="spreads", outcome="Celtics", line=-3.5)["data"]

    assert [(c["outcome"], c["line"]) for c in usual["data"]["contracts"]] == [(HOME, -3.5)]
    assert (offers(usual)["kalshi"]["buy"], offers(usual, 1)["kalshi"]["buy"]) == ("Yes", "No")
    assert (other["line"], other["contracts"][0]["outcome"], other["reference"]) == (3.5, AWAY, [])


def test_a_line_that_can_push_is_not_set_beside_a_contract(desk, hold):
    hold(at_books(market("spreads", (HOME, 1.9, -4), (AWAY, 1.9, 4))), ladder(3.5, 4.5, 9.5))

    answer = board(desk, market_type="spreads")

    assert "kalshi" not in offers(answer)
    assert "can push, and no contract can. Its nearest lines are -4.5 and -3.5" in notes(answer)


def test_where_a_draw_is_possible_no_on_one_side_is_not_the_other(desk, hold):
    ticker, teams = "KXEPLGAME-25MAR09MCIWOL", {"home": "Manchester City", "away": "Wolves"}
    prices = market("h2h", ("Manchester City", 1.9), ("Draw", 3.8), ("Wolves", 3.8))
    markets = [
        kalshi_market(f"{ticker}-MCI", "Man City", "0.8000", "0.8100"),
        kalshi_market(f"{ticker}-TIE", "Tie", "0.2400", "0.2500"),
        kalshi_market(f"{ticker}-WOL", "Wolverhampton", "0.2400", "0.2500"),
    ]
    hold(at_books(prices, sport="soccer_epl", **teams))
    hold(at_kalshi(ticker, "Man City vs Wolverhampton", *markets))

    found = [offers(board(desk), outcome)["kalshi"] for outcome in range(3)]

    assert [(each["market_id"][-3:], each["buy"]) for each in found] == [
        ("MCI", "Yes"),
        ("TIE", "Yes"),
        ("WOL", "Yes"),
    ]


def test_a_two_way_contract_is_not_set_beside_books_that_price_regulation_time(desk, hold):
    hold(at_books(market("h2h", (HOME, 1.8), ("Draw", 12), (AWAY, 2.5))), at_kalshi())

    answer = board(desk)

    assert offers(answer).keys() == {"north", "south"}
    assert "whether a draw is an outcome" in notes(answer)
    assert reference_quotes(desk, reference="books,contracts") == ["north", "south"]


def test_a_user_with_no_key_gets_current_prices_from_the_venues(desk, clock, kalshi, polymarket):
    (event,), (listing,) = at_kalshi()["events"], at_polymarket()
    kalshi.add(event, *event.pop("markets"))
    polymarket.add(listing, *listing.pop("markets"))
    (row,) = desk.call("list_events", query="lakers")["data"]
    clock.set(at(-29, seconds=30))
    for ticker, (bid, ask) in {"LAL": ("0.6900", "0.7000"), "BOS": ("0.3000", "0.3100")}.items():
        kalshi.markets[f"{GAME}-{ticker}"] |= {"yes_bid_dollars": bid, "yes_ask_dollars": ask}

    fair = desk.call("get_fair_price", event_id=row["event_id"])["data"]
    polymarket.books[SLUG] = [("0.38", "500")], [("0.40", "500")]
    offer = offers(board(desk, event_id=row["event_id"]))["polymarket"]

    assert fair["oldest_age_seconds"] == 0
    assert fair["outcomes"][0]["probability"] == pytest.approx(0.65, abs=0.005)
    assert (offer["depth"], offer["quoted_odds"]) == ("book", pytest.approx(1 / 0.62))


def test_a_closed_contract_neither_votes_nor_is_offered_but_keeps_its_past(desk, hold):
    hold(at_books(), at_polymarket(), seen=at(-35))
    hold(at_polymarket(SLUG, "Celtics vs. Lakers", polymarket_market(closed=True)))
    everyone = {"reference": "books,contracts"}

    assert reference_quotes(desk, **everyone) == ["north", "south"]
    assert "polymarket" not in offers(board(desk))
    assert "polymarket" in reference_quotes(desk, as_of=at(-33), **everyone)


def test_every_answer_with_a_contracts_own_odds_says_that_they_are_before_fees(desk, hold):
    hold(at_books(), at_kalshi())

    def says_so(tool, **arguments):
        return "before_fees" in [
            each.get("reason") for each in desk.call(tool, **arguments)["missing"]
        ]

    assert says_so("find_outliers", min_edge_pct=-100)
    assert says_so("find_outliers", event_id="game-1", min_edge_pct=-100)
    for tool in ("get_odds", "get_consensus"):
        assert says_so(tool, event_id="game-1")
    for tool in ("get_fair_price", "get_board"):
        assert not says_so(tool, event_id="game-1")
    assert not says_so("get_odds", event_id="game-1", sources="north")
    assert not says_so("find_outliers", event_id="game-1", min_edge_pct=-100, sources="north")
    assert not says_so("find_outliers", min_edge_pct=-100, sources="north")
    assert not says_so("find_outliers", min_edge_pct=1000)
