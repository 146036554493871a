"""The fair price of any bet on a game, against any reference."""

import pytest

from oddsdesk.pricing.curves import NoPrice
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import find_game
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.slate import SlateLoader
from tests.support.clock import at
from tests.support.payloads import AWAY, HOME, game, h2h, load, market, spread, total

NFL = "americanfootball_nfl"


@pytest.fixture
def prices(desk, context, tmp_path):
    def of(books, reference=("sharp",), sport=NFL):
        event_id = load(desk, tmp_path, {at(-31): game(books, sport=sport)})
        with context.store.read() as db:
            slate = SlateLoader(Linker(db, context.clock()))
            (loaded,) = slate.load([find_game(slate.linker, event_id)], "all", reference)
        return BetPrices(loaded.views, reference=reference, devig="multiplicative")

    return of


def codes(price):
    return [caveat.code for caveat in price.caveats]


def test_the_sharp_source_prices_a_line_that_it_does_not_deal(prices):
    game_prices = prices({"pinnacle": spread(-3), "fanduel": spread(-2.5), "betmgm": spread(-2.5)})

    own, near, far = (game_prices.price("spreads", "home", line) for line in (-3, -2.5, -7.5))

    assert (own.probability, own.basis, own.caveats, own.age_seconds) == (0.5, "quoted", [], 60)
    assert 0.06 < own.push_probability < 0.11
    assert (near.basis, near.sources, codes(near)) == ("modelled", ["pinnacle"], ["modelled"])
    assert (round(near.probability, 2), near.push_probability) == (0.54, 0)
    assert codes(far) == ["model_doubtful"]
    assert game_prices.price("spreads", "home", -14) == NoPrice("too_far")


def test_a_judged_source_and_its_sister_brands_are_left_out(prices):
    books = {"unibet_uk": h2h(1.8, 2.0), "unibet_nl": h2h(1.8, 2.0), "pinnacle": h2h(1.9, 1.9)}
    game_prices = prices(books | {"fanduel": h2h(1.9, 1.9)}, reference=None)

    without = game_prices.price("h2h", "home", leaving_out=["unibet_nl"])

    assert (without.probability, without.sources) == (0.5, ["fanduel", "pinnacle"])
    assert game_prices.price("h2h", "home", leaving_out=["unibet_uk", "fanduel"]) == NoPrice(
        "no_reference"
    )


def test_the_sharp_source_is_judged_by_the_consensus(prices):
    game_prices = prices({name: h2h(1.9, 1.9) for name in ("pinnacle", "fanduel", "betmgm")})

    assert game_prices.price("h2h", "home", leaving_out=["fanduel"]).sources == ["pinnacle"]
    judged = game_prices.price("h2h", "home", leaving_out=["pinnacle"])
    assert judged.sources == ["betmgm", "fanduel"]


@pytest.mark.parametrize("seen", [at(-60), at(-45, seconds=-30)])
def test_a_stale_sharp_quote_gives_way_to_the_consensus(prices, seen):
    books = {"pinnacle": h2h(1.8, 2.0, seen=seen), "fanduel": h2h(1.9, 1.9)}

    assert prices(books | {"betmgm": h2h(1.9, 1.9)}).price("h2h", "home").probability == 0.5


def test_a_market_that_is_old_throughout_says_so(prices):
    price = prices({"pinnacle": h2h(1.9, 1.9, seen=at(-90))}).price("h2h", "home")

    assert (price.is_stale, codes(price)) == (True, ["stale_reference"])


def test_the_consensus_serves_where_no_model_reaches_unless_it_contradicts_the_sharp(prices):
    ladder = [total(221.5, 2.0, 1.82), total(219.5, 2.0, 1.82)]
    soft = market("totals", *(tuple(o.values()) for each in ladder for o in each["outcomes"]))
    books = {"pinnacle": total(220.5), "fanduel": soft, "betmgm": soft}
    game_prices = prices(books, sport="basketball_nba")

    assert game_prices.price("totals", "over", 221.5).sources == ["betmgm", "fanduel"]
    assert game_prices.price("totals", "over", 219.5) == NoPrice("prices_disagree")
    assert game_prices.price("totals", "over", 230.5) == NoPrice("no_model")


def test_an_alternate_line_is_the_same_bet(prices):
    alternate = market("alternate_spreads", (HOME, 1.6, -2.5), (AWAY, 2.4, 2.5))
    game_prices = prices({"pinnacle": [spread(-7), alternate]}, reference=["pinnacle"])

    for key in ("spreads", "alternate_spreads"):
        price = game_prices.price(key, "away", -2.5)
        assert (price.probability, price.basis) == (pytest.approx(0.4), "quoted")
    assert game_prices.price("spreads", "home", -4.5).basis == "interpolated"


def test_lines_that_are_out_of_order_are_pooled(prices):
    books = {"a": total(44.5, 1.95, 1.87), "b": total(44.5, 1.95, 1.87)}
    game_prices = prices(books | {"c": total(45), "d": total(45)}, reference=None)

    low, high = (game_prices.price("totals", "over", line) for line in (44.5, 45))

    assert low.probability == high.probability
    assert (codes(low), low.sources) == (["pooled"], ["a", "b", "c", "d"])


def test_a_middle_reads_the_chance_of_a_score_from_the_curve(prices):
    game_prices = prices({"pinnacle": spread(-3)})

    on_three = game_prices.price("spreads", "home", -3).push_probability
    assert game_prices.curve("spreads").chance_of(3) == on_three
    assert game_prices.curves("spreads").spreads.chance_of(3) == on_three
    assert game_prices.curve("spreads", leaving_out=["pinnacle"]).chance_of(3) == NoPrice(
        "no_reference"
    )
