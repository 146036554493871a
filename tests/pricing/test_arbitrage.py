from decimal import Decimal
from itertools import product
from random import Random

import pytest

from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import FeeSchedule
from oddsdesk.model.trading import Level
from oddsdesk.pricing.arbitrage import (
    back_leg,
    best_stakes,
    contract_leg,
    enumerate_results,
    lay_leg,
    middle_value,
    one_winner_results,
    plan_of,
)
from oddsdesk.pricing.books import walk
from oddsdesk.pricing.curves import LineBet, LineQuote, NoPrice, fit_game, line_curve
from oddsdesk.pricing.fees import taker_fee
from oddsdesk.pricing.settlement import settle

HUNDRED = Decimal(100)
FIRST, SECOND = one_winner_results(2)


def backed(bets, odds, **options):
    by_bet = enumerate_results(bets, **options).by_bet
    return [back_leg(results, odds=each) for results, each in zip(by_bet, odds, strict=True)]


def spreads(home_line, away_line):
    return [LineBet("spreads", "home", home_line), LineBet("spreads", "away", -away_line)]


def contracts(results, depth_by_cents, **options):
    asks = [Level(cents * ONE // 100, size * ONE) for cents, size in sorted(depth_by_cents.items())]

    def cost(count):
        fill = walk(asks, count * ONE)
        return fill.amount + taker_fee(
            FeeSchedule("kalshi", Decimal("0.07")), fill, whole_cents=True
        )

    return contract_leg(results, cost=cost, max_contracts=sum(depth_by_cents.values()), **options)


def test_a_three_way_arbitrage_pays_the_same_in_every_result():
    bets = [LineBet("h2h", side, three_way=True) for side in ("home", "draw", "away")]

    plan = best_stakes(backed(bets, [2.5, 4, 4]), total=Decimal(90))

    assert plan.sizes == (40, 25, 25)
    assert plan.profits == (10, 10, 10)
    assert plan.return_pct == pytest.approx(100 / 9)


def test_a_push_on_both_legs_is_the_worst_result_and_does_not_upset_the_stakes():
    plan = best_stakes(backed(spreads(-3, 3), [2.2, 2.2]), total=HUNDRED)

    assert plan.profits == (10, 0, 10)
    assert (plan.return_pct, plan.is_arbitrage) == (0, True)


def test_a_quarter_line_shifts_stake_to_the_side_that_only_half_wins_a_draw():
    plan = best_stakes(backed(spreads(-0.25, 0.25), [2.1, 2.1]), total=HUNDRED)

    assert plan.sizes[1] > plan.sizes[0]
    assert plan.return_pct == pytest.approx(10 / 3, abs=0.02)


def test_a_gap_between_the_lines_is_not_covered():
    assert best_stakes(backed(spreads(-3.5, 2.5), [2.3, 2.3]), total=HUNDRED) is None


def test_two_sides_of_a_three_way_market_are_covered_only_where_no_game_is_tied():
    bets = [LineBet("h2h", side, three_way=True) for side in ("home", "away")]

    assert best_stakes(backed(bets, [2.5, 2.5]), total=HUNDRED) is None
    assert best_stakes(backed(bets, [2.5, 2.5], can_tie=False), total=HUNDRED).return_pct == 25


def test_a_lay_is_staked_by_its_liability_and_pays_commission_on_a_win():
    legs = [back_leg(FIRST, odds=3.2), lay_leg(FIRST, odds=3.05, commission_pct=5)]

    plan = best_stakes(legs, total=Decimal(478))

    assert plan.sizes == (150, 160)
    assert plan.outlays == (150, 328)
    assert plan.profits == (2, 2)


def test_commission_can_take_an_arbitrage_away():
    legs = [back_leg(FIRST, odds=2.04, commission_pct=5), back_leg(SECOND, odds=2)]

    assert not best_stakes(legs, total=HUNDRED).is_arbitrage


def test_an_arbitrage_stops_where_the_book_gets_too_dear():
    legs = [contracts(FIRST, {45: 120, 60: 100_000}), back_leg(SECOND, odds=2)]

    plan = best_stakes(legs, total=Decimal(10_000))

    assert plan.sizes == (120, 60)
    assert plan.outlays[0] == Decimal("56.08")
    assert plan.profits == (Decimal("3.92"), Decimal("3.92"))


def test_a_tie_that_pays_a_contract_half_and_refunds_the_bet_is_a_loss():
    home, away = enumerate_results([LineBet("h2h", "home"), LineBet("h2h", "away")]).by_bet
    legs = [contracts(home, {70: 1000}, tie_payout=Decimal("0.5")), back_leg(away, odds=4)]

    plan = best_stakes(legs, total=HUNDRED)

    assert not plan.is_arbitrage
    assert plan.profits[1] < 0
    with pytest.raises(ValueError, match="push"):
        contracts(home, {70: 1000})


def test_a_middle_spends_the_total_or_as_much_as_its_thinner_leg_can_hedge():
    legs = backed(spreads(-2.5, 3.5), [1.9, 1.9])

    whole = best_stakes(legs, total=HUNDRED)
    limited = best_stakes([legs[0]._replace(max_size=Decimal(20)), legs[1]], total=HUNDRED)

    assert (whole.sizes, whole.return_pct, whole.best_return_pct) == ((50, 50), -5, 90)
    assert limited.sizes == (20, 20)


def test_every_outcome_of_a_large_field_is_bought_in_the_same_number():
    legs = [contracts(results, {6: 40 + i}) for i, results in enumerate(one_winner_results(12))]

    assert best_stakes(legs, total=HUNDRED).sizes == (40,) * 12


def test_a_total_too_small_for_one_contract_of_each_gives_no_plan():
    legs = [contracts(FIRST, {45: 10}), contracts(SECOND, {45: 10})]

    assert best_stakes(legs, total=Decimal("0.60")) is None


def test_bets_on_different_numbers_and_impossible_amounts_are_errors():
    with pytest.raises(ValueError, match="all on the margin"):
        enumerate_results([LineBet("h2h", "home"), LineBet("totals", "over", 2.5)])
    with pytest.raises(ValueError, match="above 1"):
        back_leg(FIRST, odds=1)
    with pytest.raises(ValueError, match="commission"):
        lay_leg(FIRST, odds=2, commission_pct=100)
    with pytest.raises(ValueError, match="total"):
        best_stakes([back_leg(FIRST, odds=2)], total=Decimal(0))


def profit_on(score, bets, odds, stakes):
    profit = 0.0
    for bet, price, stake in zip(bets, odds, stakes, strict=True):
        result = settle(bet.market_type, (), bet.outcome, bet.line, score)
        won = {"win": price - 1, "half_win": (price - 1) / 2, "half_loss": -0.5, "loss": -1}
        profit += float(stake) * won.get(result, 0)
    return profit


def test_no_score_is_worse_than_stated_and_no_other_split_is_better():
    random = Random(1)
    scores = [(home, 4) for home in range(9)]
    for _ in range(60):
        line = random.randint(-8, 8) / 4
        bets = spreads(line, -line + random.randint(0, 4) / 4)
        odds = [round(random.uniform(1.7, 2.4), 2) for _ in bets]

        plan = best_stakes(backed(bets, odds), total=HUNDRED)

        profits = [profit_on(score, bets, odds, plan.sizes) for score in scores]
        assert min(profits) == pytest.approx(float(min(plan.profits)), abs=1e-9)
        assert max(profits) == pytest.approx(float(max(plan.profits)), abs=1e-9)
        for stake in range(30, 71):
            other = min(profit_on(score, bets, odds, (stake, 100 - stake)) for score in scores)
            assert other <= min(profits) + 0.02


def test_whole_contracts_are_within_a_cent_of_the_best_of_every_combination():
    random, arbitrages = Random(2), 0
    for _ in range(40):
        legs = [
            contracts(results, {random.randint(38, 56): random.randint(1, 9) for _ in range(3)})
            for results in (FIRST, SECOND)
        ]
        total = Decimal(random.randint(3, 25))
        counts = product(*(map(Decimal, range(leg.max_size + 1)) for leg in legs))
        plans = (plan_of(legs, sizes) for sizes in counts)
        best = max(min(each.profits) for each in plans if each.outlay <= total)

        plan = best_stakes(legs, total=total)

        assert plan.outlay <= total
        assert all(size <= leg.max_size for size, leg in zip(plan.sizes, legs, strict=True))
        if best > 0:
            arbitrages += 1
            assert best - Decimal("0.01") <= min(plan.profits) <= best
    assert arbitrages > 20


@pytest.mark.parametrize("line", [-1.25, -1, 1, 1.25])
def test_with_no_tie_a_line_of_one_point_can_still_go_either_way(line):
    (results,) = enumerate_results([LineBet("spreads", "home", line)], can_tie=False).by_bet

    assert (results[0], results[-1]) == ("loss", "win")


def value_at_evens(curve, bets):
    plan = plan_of(backed(bets, [2, 2]), [HUNDRED, HUNDRED])
    return middle_value(curve, enumerate_results(bets), plan)


def test_a_middle_lands_as_often_as_the_scores_between_its_lines():
    curve = fit_game("americanfootball_nfl", spreads=[LineQuote(-3, 0.5)]).spreads
    three, four = (curve.price("home", line).push_probability for line in (-3, -4))

    assert value_at_evens(curve, spreads(-2.5, 3.5)) == (
        three,
        pytest.approx(100 * three),
        "modelled",
    )
    assert value_at_evens(curve, spreads(-2.5, 4))[:2] == pytest.approx(
        (three + four, 100 * three + 50 * four)
    )
    assert value_at_evens(curve, spreads(-3, 3))[:2] == (0, 0)
    assert value_at_evens(curve, spreads(-2.5, 14.5)) == NoPrice("too_far")


def test_a_middle_on_a_prop_is_the_gap_between_its_quotes():
    curve = line_curve([LineQuote(245.5, 0.53), LineQuote(255.5, 0.47)])
    bets = [LineBet("totals", "over", 245.5), LineBet("totals", "under", 255.5)]

    assert value_at_evens(curve, bets) == (pytest.approx(0.06), pytest.approx(6), "interpolated")
