"""An exchange's net price, from the rate that the profile holds."""

import pytest

from oddsdesk.model.profile import commission_pct
from oddsdesk.pricing.commission import after_commission
from tests.support.clock import at
from tests.support.payloads import game, h2h, load

BOOKS = {
    "pinnacle": h2h(1.95, 1.95),
    "betmgm": h2h(1.9, 1.9),
    "fanduel": h2h(1.91, 1.91),
    "draftkings": h2h(2.05, 1.8),
    "betfair_ex_uk": h2h(2.08, 1.9),
}


@pytest.fixture
def event_id(desk, tmp_path):
    return load(desk, tmp_path, {at(-31): game(BOOKS)})


def at_betfair(rows):
    return next(row for row in rows if row["source"] == "betfair_ex_uk")


def home_offers(desk, event_id):
    return desk.call("get_board", event_id=event_id)["data"]["outcomes"][0]["offers"]


def test_an_exchange_has_no_net_price_until_its_own_commission_is_known(desk, event_id):
    desk.call("set_profile", commissions="matchbook=2,betfair_ex_au=6")

    offer = at_betfair(home_offers(desk, event_id))

    assert (offer["odds"], offer["edge_pct"], offer["is_best"]) == (None, None, False)


@pytest.mark.parametrize(
    ("rate", "odds", "edge_pct", "best"),
    [
        (0, 2.08, 4, "betfair_ex_uk"),
        (2, 2.0584, 2.92, "betfair_ex_uk"),
        (5, 2.026, 1.3, "draftkings"),
    ],
)
def test_the_board_and_the_outliers_take_commission_off_the_winnings(
    desk, event_id, rate, odds, edge_pct, best
):
    desk.call("set_profile", commissions=f"betfair_ex_uk={rate}")

    offers = home_offers(desk, event_id)
    outliers = desk.call("find_outliers", event_id=event_id, outcome="home", min_edge_pct=0)

    for row in (at_betfair(offers), at_betfair(outliers["data"])):
        assert (row["quoted_odds"], row["odds"], row["edge_pct"]) == (2.08, odds, edge_pct)
        assert row["caveats"] == []
    assert [offer["source"] for offer in offers if offer["is_best"]] == [best]
    assert outliers["data"][0]["source"] == best
    assert outliers["meta"]["profile"] == {"commissions": {"betfair_ex_uk": rate}}


def test_a_commission_does_not_move_the_fair_price(desk, event_id):
    before = desk.call("get_board", event_id=event_id)["data"]["outcomes"]

    desk.call(
        "set_profile",
        commissions="betfair_ex_uk=5",
        my_sources="draftkings,betfair_ex_uk",
        odds_format="american",
    )
    after = desk.call("get_board", event_id=event_id)["data"]["outcomes"]

    assert [row["probability"] for row in after] == [row["probability"] for row in before]


@pytest.mark.parametrize(
    ("source", "rate"),
    [("betfair_ex_uk", 2), ("betfair_ex_eu", 5), ("orbit", None), ("betfair_sb_uk", None)],
)
def test_a_brands_rate_covers_its_sites_and_no_other_brand(source, rate):
    assert commission_pct(source, {"betfair_ex": 5, "betfair_ex_uk": 2}) == rate


def test_a_lay_pays_the_backers_stake_less_commission_on_its_liability():
    # Laying 10 at 3.0 risks 20 and wins 9.50.
    assert after_commission(3.0, 5, is_lay=True) == pytest.approx(29.5 / 20)
