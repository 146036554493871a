import pytest

from tests.support.clock import at
from tests.support.payloads import game, h2h, load, load_table


def reasons(answer):
    return {entry.get("reason") for entry in answer["missing"]}


def test_a_market_that_several_can_win_is_not_scaled_to_one(desk, tmp_path):
    prices = {"No. 7": 2.2, "No. 9": 3.0, "No. 10": 4.0}
    types = ("anytime_goalscorer", "first_half_winner")
    rows = [f"{b},{t},{name},,{odds}" for b in "ab" for t in types for name, odds in prices.items()]
    event_id = load_table(desk, tmp_path, rows)

    several, one = (desk.call("get_fair_price", event_id=event_id, market_type=t) for t in types)

    assert (several["error"], reasons(several)) == ("insufficient_reference", {"several_winners"})
    assert one["ok"]


def test_a_1x2_without_its_draw_is_incomplete_in_any_sport(desk, tmp_path):
    rows = [f"{book},1X2,{price}" for book in "ab" for price in ("home,,1.12", "away,,8.5")]

    answer = desk.call(
        "get_fair_price", event_id=load_table(desk, tmp_path, rows, sport="Football")
    )

    assert (answer["error"], reasons(answer)) == ("insufficient_reference", {"incomplete"})


def test_two_sites_of_one_company_are_one_vote(desk, tmp_path):
    twins = dict.fromkeys(["betonlineag", "lowvig"], h2h(1.9, 1.9))

    answer = desk.call("get_fair_price", event_id=load(desk, tmp_path, {at(-30): game(twins)}))

    assert answer["error"] == "insufficient_reference"


@pytest.mark.parametrize(
    ("second", "reference_quotes"), [(2.1, ["a", "b"]), (1.905, ["a", "b", "c"])]
)
def test_two_captures_that_disagree_on_one_books_price_keep_it_out(
    desk, tmp_path, second, reference_quotes
):
    for price in (1.9, second):
        books = dict.fromkeys("ab", h2h(1.9, 1.9)) | {"c": h2h(price, 1.9)}
        event_id = load(desk, tmp_path, {at(-30): game(books)})

    assert desk.call("get_fair_price", event_id=event_id)["data"]["reference"] == reference_quotes
