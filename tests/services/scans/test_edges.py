"""`find_edges` on made-up games whose right answers can be worked out by hand."""

import pytest

from tests.support.clock import at
from tests.support.games import (
    AWAY,
    GAME,
    HOME,
    at_books,
    at_kalshi,
    at_polymarket,
    kalshi_market,
)
from tests.support.payloads import game, h2h, load, market, spread, total
from tests.support.programs import run

NFL = "americanfootball_nfl"
EVEN = h2h(1.9, 1.9)


@pytest.fixture
def slate(desk, tmp_path):
    def store(books, *, seen=None, **details):
        return load(desk, tmp_path, {seen or at(-31): game(books, **details)})

    return store


def edges(desk, **arguments):
    answer = desk.call("find_edges", **arguments)
    assert answer["ok"], answer
    return answer


def found(desk, *fields, **arguments):
    rows = edges(desk, **arguments)["data"]
    return [tuple(row[name] for name in fields or ("source", "edge_pct")) for row in rows]


def codes(row):
    return [caveat["code"] for caveat in row["caveats"]]


def cheap_at_kalshi(ask, size=1000):
    home = kalshi_market(f"{GAME}-LAL", "Los Angeles L", f"{ask - 0.01:.4f}", f"{ask:.4f}", size)
    return at_kalshi(GAME, "Boston at Los Angeles L", home)


def test_a_price_is_judged_by_the_others_and_the_best_comes_first(desk, slate):
    slate({"north": EVEN, "south": EVEN, "west": EVEN, "a": h2h(2.1, 1.75), "b": h2h(1.7, 2.2)})

    assert found(desk, "source", "odds", "fair_odds", "edge_pct", "basis") == [
        ("b", 2.2, 2.0, 10.0, "quoted"),
        ("a", 2.1, 2.0, 5.0, "quoted"),
    ]
    assert edges(desk)["data"][0]["reference"] == ["a", "north", "south", "west"]


def test_the_sharp_book_is_the_reference_unless_another_is_named(desk, slate):
    soft = h2h(2.1, 1.75)
    slate({"pinnacle": h2h(1.96, 1.96), "north": soft, "south": soft})

    assert found(desk, "source", "reference", sources="north") == [("north", ["pinnacle"])]
    assert found(desk, sources="north", reference="south") == []
    assert edges(desk, sources="north")["missing"] == []
    assert edges(desk, sources="pinnacle")["missing"][0]["what"].startswith("a sharp reference")
    assert found(desk, "source", "reference", sources="pinnacle") == [
        ("pinnacle", ["north", "south"])
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"min_edge_pct": 6}, ["b"]),
        ({"max_odds": 2.15}, ["a"]),
        ({"min_odds": 115, "odds_format": "american"}, ["b"]),
        ({"sources": "a,north"}, ["a"]),
        ({"market_type": "totals"}, []),
        ({"min_edge_pct": -5.5, "sources": "north"}, ["north", "north", "north", "north"]),
    ],
)
def test_the_filters_narrow_the_list(desk, slate, arguments, expected):
    usual = dict.fromkeys(("north", "south", "west"), (EVEN, total(220.5)))
    slate({k: [*v] for k, v in usual.items()} | {"a": h2h(2.1, 1.75), "b": h2h(1.7, 2.2)})

    assert [source for (source,) in found(desk, "source", **arguments)] == expected


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"min_odds": 3, "max_odds": 2}, "invalid_argument"),
        ({"min_odds": 0.5}, "invalid_argument"),
        ({"market_type": "corners"}, "not_found"),
        ({"sources": "nowhere"}, "not_found"),
        ({"reference": "nowhere"}, "insufficient_reference"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(desk, slate, arguments, error):
    slate({"north": EVEN, "south": EVEN})

    assert desk.call("find_edges", **arguments)["error"] == error


def test_a_lone_line_is_priced_from_the_others_line(desk, slate):
    usual = dict.fromkeys(("north", "south"), spread(-3))
    slate(usual | {"fanduel": spread(-2.5, 1.95, 1.87)}, sport=NFL)

    (row,) = edges(desk)["data"]

    assert (row["source"], row["line"], row["basis"]) == ("fanduel", -2.5, "modelled")
    assert 3 < row["edge_pct"] < 9
    assert codes(row) == ["modelled"]


def test_a_ladder_with_one_side_is_judged_against_books_with_both(desk, slate):
    both = market("player_points", ("Over", 1.9, 20.5, "A Guard"), ("Under", 1.9, 20.5, "A Guard"))

    def over(odds):
        return market("player_points_alternate", ("Over", odds, 20.5, "A Guard"))

    slate({"north": both, "south": both, "ladder": over(2.1), "slip": over(21.0)})

    assert found(desk, "source", "subject", "edge_pct") == [("ladder", "A Guard", 5.0)]
    assert edges(desk)["meta"]["left_out"]["suspect"] == 1


def test_an_exchange_counts_only_after_its_commission(desk, slate):
    slate({"north": EVEN, "south": EVEN, "matchbook": h2h(2.06, 1.9)})
    unknown = edges(desk)
    desk.call("set_profile", commissions="matchbook=2")
    low = found(desk, "quoted_odds", "odds", "edge_pct")
    desk.call("set_profile", commissions="matchbook=5")

    assert (unknown["data"], unknown["meta"]["left_out"]) == ([], {"unknown_cost": 1})
    assert (low, found(desk)) == ([(2.06, 2.0388, 1.94)], [])


def test_the_profile_supplies_my_books_and_my_notation(desk, slate):
    usual = dict.fromkeys(("north", "south", "west"), EVEN)
    slate(usual | {"fanduel": h2h(2.1, 1.75), "betmgm": h2h(1.7, 2.2)})
    desk.call("set_profile", my_sources="fanduel", odds_format="american")

    assert found(desk, "source", "odds_american") == [("fanduel", 110)]
    assert len(found(desk, sources="all")) == 2


def test_old_prices_are_left_out_until_asked_for(desk, slate):
    slate({"north": EVEN, "south": EVEN, "fanduel": h2h(2.1, 1.75, seen=at(-60))})

    assert edges(desk)["meta"]["left_out"]["stale"] == 1
    assert [codes(row) for row in edges(desk, max_age_seconds=3600)["data"]] == [["stale"]]


def test_an_old_reference_makes_no_edge_of_a_fresh_price(desk, slate):
    old = h2h(1.9, 1.9, seen=at(-40))
    slate({"north": old, "south": old, "fresh": h2h(2.1, 1.75)})

    assert (found(desk), found(desk, max_age_seconds=120)) == ([("fresh", 5.0)], [])


def test_swapped_sides_are_left_out_until_asked_for(desk, slate):
    slate(dict.fromkeys(("north", "south", "west"), h2h(1.3, 3.6)) | {"fanduel": h2h(3.6, 1.3)})

    assert (found(desk), edges(desk)["meta"]["left_out"]) == ([], {"suspect": 1})
    assert [codes(row) for row in edges(desk, include_suspect=True)["data"]] == [["suspect"]]


def test_a_closing_price_is_no_offer_once_the_game_has_begun(desk, slate, clock):
    slate({"north": EVEN, "south": EVEN, "a": h2h(2.1, 1.75)}, starts=at(-30.5))
    clock.set(at(-20))
    asked = edges(desk, include_started=True, max_age_seconds=3600)["data"]

    assert (found(desk), found(desk, include_started=True)) == ([], [])
    assert [(row["age_seconds"], "started" in codes(row)) for row in asked] == [(660, True)]


def test_a_contract_is_an_edge_only_after_its_fee(desk, hold, clock):
    hold(at_books(market("h2h", (HOME, 1.9), (AWAY, 1.9))), cheap_at_kalshi(0.49))
    assert found(desk) == []

    clock.set(at(-29))
    hold(cheap_at_kalshi(0.45, size=40))
    (row,) = edges(desk)["data"]

    fee = 0.07 * 40 * 0.45 * 0.55
    assert row["odds"] == pytest.approx(40 / (40 * 0.45 + fee), abs=0.001)
    assert row["filled_stake"] == pytest.approx(40 * 0.45 + fee, abs=0.01)
    assert (row["market_id"], row["buy"]) == (f"kalshi:{GAME}-LAL", "Yes")
    assert "partial_fill" in codes(row)


def test_with_no_books_each_venue_is_judged_by_the_other(desk, hold):
    hold(cheap_at_kalshi(0.55), at_polymarket())

    rows = {row["source"]: row for row in edges(desk)["data"]}

    assert (rows["kalshi"]["outcome"], rows["kalshi"]["reference"]) == (HOME, ["polymarket"])
    assert "one_reference" in codes(rows["kalshi"])


def test_the_command_prints_a_table_as_the_profile_asks(desk, slate):
    slate({"north": spread(-3), "south": spread(-3), "fanduel": spread(-2.5, 2.0, 1.83)}, sport=NFL)
    desk.call("set_profile", odds_format="american", timezone="America/New_York")

    _, _, bet, where, note, *_ = run("edges", "--as-of", at(-30)).stdout.splitlines()

    assert all(part in bet for part in ("Spread: Harbour City Gulls -2.5", "FanDuel", "+100"))
    assert where.strip() == "Ridgeway Foxes @ Harbour City Gulls, Sun 09 Mar 14:00 EDT"
    assert note.startswith("[1] A score model")
    assert run("edges", "--min-odds", "0.5").returncode == 1


def test_an_edge_over_an_older_reference_says_that_it_may_have_moved(desk, slate):
    slate({"pinnacle": h2h(1.9, 1.9, seen=at(-43)), "fanduel": h2h(2.1, 1.75)})

    (row,) = edges(desk)["data"]

    assert codes(row) == ["ages_differ"]
    assert row["caveats"][0]["text"].startswith("The reference was seen 12 minutes before")


def test_an_edge_in_regulation_time_says_so_and_the_moneylines_are_counted(desk, slate):
    usual = h2h(2.4, 2.4, 4.8)
    slate({"a": usual, "b": usual, "unibet": h2h(2.6, 2.2, 4.8), "c": EVEN}, sport="icehockey_nhl")

    answer = edges(desk)

    assert [codes(row) for row in answer["data"]] == [["three_way"]]
    assert answer["meta"]["left_out"] == {"other_outcomes": 2}


@pytest.mark.parametrize(
    ("book", "why"),
    [("pinnacle", "They are a sharp source's own,"), ("fanduel", "No sharp source prices them,")],
)
def test_an_edge_against_the_consensus_says_why_it_has_no_sharp_reference(desk, slate, book, why):
    slate({"north": EVEN, "south": EVEN, book: h2h(2.1, 1.8)})

    (note,) = (it for it in edges(desk)["missing"] if it["what"].startswith("a sharp reference"))

    assert note["why"].startswith(why)
