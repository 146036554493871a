import subprocess
import sys
from itertools import pairwise
from random import Random

import pytest

from oddsdesk.pricing.curves import (
    LineBet,
    LinePrice,
    LineQuote,
    NoPrice,
    WinnerQuote,
    fit_game,
    line_curve,
)

NFL, COLLEGE, MLB, EPL = (
    "americanfootball_nfl",
    "americanfootball_ncaaf",
    "baseball_mlb",
    "soccer_epl",
)
ON_THREE = [LineQuote(-3, 0.5)]
MATCH = WinnerQuote(home=0.5, away=0.24, draw=0.26)


def test_the_half_point_off_three_is_worth_more_than_one_off_five():
    on_three = fit_game(NFL, spreads=ON_THREE).spreads
    on_five = fit_game(NFL, spreads=[LineQuote(-5, 0.5)]).spreads

    assert on_three.price("home", -3)[:2] == (0.5, "quoted")
    assert 0.07 < on_three.price("home", -3).push_probability < 0.1
    assert on_three.price("home", -2.5)[:2] == (pytest.approx(0.54, abs=0.006), "modelled")
    assert on_five.price("home", -4.5).probability < 0.515


def test_a_push_is_the_gap_between_the_half_lines_beside_it():
    curve = fit_game(NFL, spreads=ON_THREE).spreads
    easier, level, harder = (curve.price("home", line) for line in (-6.5, -7, -7.5))

    assert level.push_probability == pytest.approx(
        easier.probability - harder.probability, abs=1e-4
    )
    assert level.results.win == pytest.approx(harder.probability, abs=1e-4)


def test_interpolation_puts_most_of_the_gap_on_the_key_number():
    curve = fit_game(NFL, spreads=[LineQuote(-1.5, 0.56), LineQuote(-3.5, 0.46)]).spreads

    assert curve.price("home", -2.5)[:2] == (pytest.approx(0.537, abs=0.005), "interpolated")


def test_an_alternate_key_is_the_same_bet_and_the_away_side_is_its_opposite():
    game = fit_game(NFL, spreads=ON_THREE)

    away = game.price(LineBet("alternate_spreads", "away", -6.5))

    assert away.probability == pytest.approx(
        1 - game.price(LineBet("spreads", "home", -6.5)).probability
    )
    assert away.probability > 0.6


def test_quotes_out_of_order_take_their_weighted_mean():
    curve = line_curve([LineQuote(44.5, 0.49, weight=3), LineQuote(45.5, 0.53)])

    assert curve.price("over", 44.5).probability == pytest.approx(0.5)
    assert curve.price("over", 45.5).probability == pytest.approx(0.5)
    assert curve.price("over", 45.5).is_pooled
    assert curve.price("over", 45).push_probability is None


def test_where_no_game_is_tied_the_lines_around_zero_are_one_bet():
    curve = fit_game(COLLEGE, spreads=[LineQuote(-0.5, 0.49), LineQuote(0.5, 0.51)]).spreads

    assert [curve.price("home", line).probability for line in (-0.5, 0, 0.5)] == pytest.approx(
        [0.5] * 3
    )
    assert curve.price("home", 0).push_probability == 0


def test_the_winner_market_sets_the_level_line_and_never_moves_a_quoted_spread():
    agreeing = fit_game(NFL, spreads=[LineQuote(-6.5, 0.5)], winner=WinnerQuote(0.72, 0.28))
    out_of_order = fit_game(NFL, spreads=[LineQuote(-1, 0.51)], winner=WinnerQuote(0.5, 0.5))

    assert agreeing.spreads.price("home", 0).probability == pytest.approx(0.72)
    assert agreeing.price(LineBet("h2h", "away"))[:2] == (0.28, "quoted")
    assert out_of_order.spreads.price("home", -1)[:2] == (0.51, "quoted")


def test_a_winner_market_is_not_a_handicap_in_a_sport_with_no_model():
    game = fit_game("tennis_atp", spreads=[LineQuote(-1.5, 0.5)], winner=WinnerQuote(0.54, 0.46))

    assert game.spreads.price("home", -0.5) == NoPrice("no_model")


@pytest.mark.parametrize("totals", [[], [LineQuote(2.5, 0.52)]], ids=["alone", "with a total"])
def test_a_three_way_market_fixes_the_handicaps_within_half_a_goal(totals):
    curve = fit_game(EPL, winner=MATCH, totals=totals).spreads

    assert curve.price("home", -0.5).results == pytest.approx((0.5, 0, 0, 0, 0.5), abs=1e-5)
    assert curve.price("home", -0.25).results == pytest.approx((0.5, 0, 0, 0.26, 0.24), abs=1e-5)
    assert curve.price("home", 0).results == pytest.approx((0.5, 0, 0.26, 0, 0.24), abs=1e-5)
    assert curve.price("away", -0.25).results == pytest.approx((0.24, 0.26, 0, 0, 0.5), abs=1e-5)


def test_a_quarter_line_is_half_a_stake_on_each_line_beside_it():
    curve = fit_game(EPL, winner=MATCH, totals=[LineQuote(2.5, 0.52)]).totals
    low, quarter, high = (
        curve.price("over", line).results.expected_profit(2.3) for line in (2.5, 2.75, 3)
    )

    assert quarter == pytest.approx((low + high) / 2, abs=1e-5)


def test_a_handicap_and_a_total_give_back_the_three_way_market_that_priced_them():
    totals = [LineQuote(2.5, 0.52)]
    handicap = fit_game(EPL, winner=MATCH, totals=totals).spreads.price("home", -0.75)

    game = fit_game(EPL, spreads=[LineQuote(-0.75, handicap.probability)], totals=totals)

    assert game.spreads.price("home", -0.5).probability == pytest.approx(0.5, abs=0.005)


def test_a_prop_is_interpolated_only_where_its_quotes_are_close_or_fix_the_price():
    yards = line_curve([LineQuote(245.5, 0.53), LineQuote(255.5, 0.47)])
    strikeouts = line_curve([LineQuote(4.5, 0.6), LineQuote(5.5, 0.4), LineQuote(7.5, 0.12)])

    assert yards.price("over", 250.5)[:2] == (pytest.approx(0.5), "interpolated")
    assert yards.price("over", 256.5) == NoPrice("no_model")
    assert strikeouts.price("over", 5).results == pytest.approx((0.4, 0, 0.2, 0, 0.4))
    assert strikeouts.price("over", 6.5) == NoPrice("no_model")


@pytest.mark.parametrize(
    ("sport", "prices", "line", "reason"),
    [
        (NFL, {"spreads": ON_THREE}, -10.5, "too_far"),
        (NFL, {"spreads": ON_THREE}, -3.1, "invalid_bet"),
        (NFL, {"spreads": ON_THREE}, float("nan"), "invalid_bet"),
        (NFL, {"spreads": ON_THREE}, None, "invalid_bet"),
        (NFL, {"spreads": ON_THREE, "in_play": True}, -2.5, "no_model"),
        (NFL, {"spreads": [LineQuote(-30, 0.5)]}, -29.5, "unusual_game"),
        (NFL, {"spreads": [LineQuote(-7, 0.5), LineQuote(7, 0.5)]}, -6.5, "prices_disagree"),
        (NFL, {"spreads": [LineQuote(-7, 0.7), LineQuote(-3, 0.4)]}, -7, "prices_disagree"),
        (NFL, {"spreads": ON_THREE, "winner": WinnerQuote(0.4, 0.6)}, -2.5, "prices_disagree"),
        (NFL, {"winner": WinnerQuote(0.6, 0.4)}, -2.5, "no_reference"),
        (COLLEGE, {"spreads": ON_THREE}, -4.5, "too_far"),
        ("icehockey_nhl", {"spreads": [LineQuote(-1.5, 0.35)]}, -2.5, "no_model"),
        (EPL, {"winner": MATCH}, -1, "no_reference"),
        (EPL, {"winner": MATCH, "totals": [LineQuote(7.5, 0.5)]}, -1, "unusual_game"),
    ],
)
def test_a_line_that_has_not_been_checked_is_refused(sport, prices, line, reason):
    refusal = fit_game(sport, **prices).price(LineBet("spreads", "home", line))

    assert refusal == NoPrice(reason)
    assert refusal.why


def test_contradictory_quotes_give_no_chance_of_a_score():
    curve = fit_game(NFL, spreads=[LineQuote(-7, 0.5), LineQuote(7, 0.52)]).spreads

    assert curve.chance_of(7) == NoPrice("prices_disagree")


def test_a_period_is_never_priced_from_the_full_game():
    bet = LineBet("spreads_h1", "home", -3)

    assert fit_game(NFL, spreads=ON_THREE).price(bet) == NoPrice("invalid_bet")


@pytest.mark.parametrize(
    "prices",
    [
        {"spreads": [LineQuote(-3, 1.0)]},
        {"spreads": [LineQuote(-3.3, 0.5)]},
        {"totals": [LineQuote(44, float("nan"))]},
        {"totals": [LineQuote(44, 0.5, weight=0)]},
        {"winner": WinnerQuote(0.55, 0.5)},
    ],
)
def test_an_impossible_quote_is_an_error(prices):
    with pytest.raises(ValueError, match="needs"):
        fit_game(NFL, **prices)


def random_game(random, sport, *, reach, total, step):
    """Return quotes that follow the line on the whole, with noise that often breaks the order."""
    noise = max(0.035, 0.25 * step / reach)

    def quotes(centre, sign):
        offsets = [step * random.randint(-3, 3) for _ in range(random.randint(1, 5))]
        return [
            LineQuote(
                centre + offset,
                0.5 + sign * 0.2 * offset / reach + random.uniform(-noise, noise),
                weight=random.randint(1, 5),
            )
            for offset in offsets
        ]

    spread = step * round(random.uniform(-reach, reach) / step)
    home = 0.5 - 0.2 * spread / reach + random.uniform(-0.03, 0.03)
    draw = 0.26 if sport == EPL else None
    winner = WinnerQuote(home * (1 - (draw or 0)), (1 - home) * (1 - (draw or 0)), draw)
    winner = random.choice([winner, None])
    return {"spreads": quotes(spread, 1), "totals": quotes(total, -1), "winner": winner}


@pytest.mark.parametrize(
    ("sport", "reach", "total", "step"),
    [
        (NFL, 7, 44, 0.5),
        (COLLEGE, 7, 55, 0.5),
        (MLB, 2, 8.5, 0.5),
        (EPL, 0.75, 2.5, 0.25),
        ("basketball_nba", 7, 220, 0.5),
    ],
)
def test_prices_are_monotone_and_consistent_whatever_the_quotes(sport, reach, total, step):
    random, derived, pooled = Random(sport), 0, 0
    for _ in range(120):
        game = fit_game(sport, **random_game(random, sport, reach=reach, total=total, step=step))
        quarters = [count / 4 for count in range(-60, 61)]
        for answers in (
            [game.spreads.price("home", -offset) for offset in quarters],
            [game.totals.price("over", total + offset) for offset in quarters],
        ):
            prices = [price for price in answers if isinstance(price, LinePrice)]
            assert all(a.probability >= b.probability - 1e-12 for a, b in pairwise(prices))
            for price in (price for price in prices if price.results):
                assert min(price.results) >= 0
                assert abs(sum(price.results) - 1) < 1e-9
                assert abs(price.results.expected_profit(1 / price.probability)) < 1e-9
            derived += sum(price.basis != "quoted" for price in prices)
            pooled += sum(price.is_pooled for price in prices)
    assert derived > 300
    assert pooled > 20


def test_pricing_a_line_does_not_load_numpy():
    code = (
        "import sys, oddsdesk.pricing.arbitrage, oddsdesk.pricing.sharp;"
        "from oddsdesk.pricing.curves import *;"
        f"print(fit_game({NFL!r}, spreads=[LineQuote(-3, .5)]).spreads.price('home', -4).basis,"
        "'numpy' in sys.modules)"
    )

    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"modelled", b"False"]
