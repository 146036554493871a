"""One game under two ids of one feed."""

import pytest

from oddsdesk.model.names import event_id_of
from oddsdesk.services.matches.overrides import override
from tests.support.clock import at
from tests.support.games import AWAY, HOME, at_books, at_kalshi
from tests.support.payloads import load, market
from tests.support.venues import every_page

ONE, TWO = (event_id_of("the-odds-api", key) for key in ("one", "two"))


def listing(key, minutes, *books, home_odds=1.6, **details):
    """Return the game under one id, starting so many minutes late, as these books price it."""
    prices = market("h2h", (HOME, home_odds), (AWAY, 2.4))
    return at_books(prices, key=key, starts=at(minutes), books=books, **details)


def games(desk):
    pages = every_page(desk, "list_events", limit=1)
    return [{row["event_id"], *row["linked_ids"]} for page in pages for row in page["data"]]


def fair(desk, event_id, **arguments):
    answer = desk.call("get_fair_price", event_id=event_id, outcome=HOME, **arguments)
    return answer["data"] if answer["ok"] else answer["error"]


def books(desk, event_id, **arguments):
    """Return each book that has a price, with its odds on the home side."""
    board = desk.call("get_board", event_id=event_id, outcome=HOME, **arguments)["data"]
    return sorted((each["source"], each["quoted_odds"]) for each in board["outcomes"][0]["offers"])


@pytest.mark.parametrize("sport", ["basketball_nba", "baseball_mlb"])
@pytest.mark.parametrize("sides", [{}, {"home": AWAY, "away": HOME}], ids=["alike", "swapped"])
def test_books_split_between_two_ids_make_one_fair_price(desk, hold, sport, sides):
    hold(
        [listing("one", 0, "north", sport=sport), listing("two", 10, "south", sport=sport, **sides)]
    )

    if sides and sport == "baseball_mlb":  # Split squads meet at both grounds at once.
        assert games(desk) == [{ONE}, {TWO}]
        return
    assert games(desk) == [{ONE, TWO}]
    assert fair(desk, "one") == fair(desk, "two")
    assert fair(desk, "two")["outcomes"][0]["probability"] == pytest.approx(0.6, abs=0.01)
    assert (len(fair(desk, "two")["reference"]), fair(desk, "two")["starts_at"]) == (2, at(0))


def test_a_book_under_both_ids_votes_once_by_its_later_price(desk, tmp_path):
    first = listing("one", 0, "north", "south")
    second = listing("two", 10, "south", "west", home_odds=1.65)
    load(desk, tmp_path, {at(-33): first, at(-31): second})

    assert books(desk, "one") == [("north", 1.6), ("south", 1.65), ("west", 1.65)]
    assert len(fair(desk, "one")["reference"]) == 3


def test_a_book_with_two_prices_for_one_moment_is_kept_out_and_with_one_it_votes_once(desk, hold):
    first = listing("one", 0, "north", "south", "west")
    hold([first, listing("two", 10, "south"), listing("three", 10, "west", home_odds=1.7)])

    assert books(desk, "two") == [("north", 1.6), ("south", 1.6)]


def test_one_ids_capture_withdraws_no_price_of_the_others(desk, tmp_path):
    both = [listing("one", 0, "north"), listing("two", 10, "south")]
    load(desk, tmp_path, {at(-35): both, at(-33): both, at(-31): both})

    ticks = desk.call("get_ticks", event_id="two", outcome=HOME)["data"]

    assert [(each["source"], each["change"]) for each in ticks] == [
        ("north", "offered"),
        ("south", "offered"),
    ]


@pytest.mark.parametrize(
    ("sport", "minutes", "second_books", "count"),
    [
        ("soccer_epl", 120, ["north"], 1),
        ("mma_mixed_martial_arts", 600, ["north"], 1),
        ("icehockey_nhl", 300, ["north"], 1),
        ("icehockey_nhl", 18 * 60, ["south"], 2),
        ("basketball_nba", 24 * 60, ["south"], 2),
        ("icehockey_nhl_preseason", 240, ["south"], 2),
        ("baseball_mlb", 200, ["south"], 2),
        ("baseball_mlb", 5, ["north", "south"], 2),
        ("baseball_mlb", 5, [], 2),
        ("table_tennis_liga_pro", 10, ["south"], 2),
        ("esports_cs2", 10, ["south"], 2),
        ("esports_cs2", 0, ["south"], 1),
        ("soccer_esoccer_battle", 10, ["south"], 2),
        ("a_sport_that_is_not_listed", 10, ["south"], 2),
    ],
)
def test_two_ids_stay_apart_where_the_sport_allows_a_second_game(
    desk, hold, sport, minutes, second_books, count
):
    second = listing("two", minutes, *second_books, sport=sport)
    hold([listing("one", 0, "north", sport=sport), second])

    assert len(games(desk)) == count


@pytest.mark.parametrize(("sport", "count"), [("Table Tennis", 2), ("MLB", 2), ("NBA", 1)])
def test_a_table_with_one_books_prices_for_two_near_starts_may_hold_a_rematch(
    desk, tmp_path, sport, count
):
    rows = [
        f"{sport},Marsh,Reed,{at(minutes)},north,h2h,{side},1.9,{at(-31)}"
        for minutes in (0, 10)
        for side in ("home", "away")
    ]
    header = "sport,home,away,starts_at,source,market_type,outcome,odds,observed_at"
    (tmp_path / "mine.csv").write_text("\n".join([header, *rows]))
    assert desk.import_file(tmp_path / "mine.csv")["ok"]

    assert len(games(desk)) == count


def test_an_id_that_replaces_another_gives_the_start_but_not_before_it_was_listed(desk, tmp_path):
    old, new = listing("one", 0, "north", "south"), listing("two", 120, "west", "east")
    load(desk, tmp_path, {at(-35): old, at(-31): new})

    now, then = fair(desk, "one"), fair(desk, "one", as_of=at(-33))

    assert (now["event_id"], now["starts_at"], len(now["reference"])) == (TWO, at(120), 4)
    assert fair(desk, "two", as_of=at(-33)) == then
    assert (then["event_id"], then["starts_at"], len(then["reference"])) == (ONE, at(0), 2)


@pytest.mark.parametrize(
    ("first_start", "last_start", "books_then", "books_now"),
    [(24 * 60, 10, ["south"], ["north", "south"]), (10, 24 * 60, ["north", "south"], ["south"])],
    ids=["moved together", "moved apart"],
)
def test_a_past_moment_joins_ids_by_the_starts_known_then(
    desk, tmp_path, first_start, last_start, books_then, books_now
):
    snapshots = {
        at(seen): [listing("one", 0, "north"), listing("two", start, "south")]
        for seen, start in ((-35, first_start), (-31, last_start))
    }
    load(desk, tmp_path, snapshots)

    assert [name for name, _ in books(desk, "two", as_of=at(-33))] == books_then
    assert [name for name, _ in books(desk, "two")] == books_now


def test_prices_after_the_earlier_start_are_not_the_close(desk, tmp_path, clock):
    def both(odds):
        return [
            listing("one", 0, "north", home_odds=odds),
            listing("two", 10, "south", home_odds=odds),
        ]

    clock.set(at(600))
    load(desk, tmp_path, {at(-2): both(1.6), at(5): both(1.5)})

    assert books(desk, "two") == [("north", 1.6), ("south", 1.6)]


def test_a_venues_contracts_join_both_ids_and_the_operator_can_part_them(desk, hold, context):
    hold([listing("one", 0, "north"), listing("two", 10, "south")], at_kalshi())
    assert list(map(len, games(desk))) == [3]

    override(context, "one", "two", "different")

    assert list(map(len, games(desk))) == [1, 1, 1]
