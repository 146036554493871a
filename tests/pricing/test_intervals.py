"""The intervals of returns on bets."""

import random
from math import comb

import pytest

from oddsdesk.pricing.intervals import Settled, ratio_estimate, return_estimate


def settled(game, odds, has_won, stake=1):
    return Settled(game, stake * (odds * has_won - 1), stake, odds)


def holds_zero(bets):
    low, high = return_estimate(bets).interval
    return low <= 0 <= high


@pytest.mark.parametrize("count", [10, 30, 100])
@pytest.mark.parametrize("odds", [1.1, 2, 5, 10, 25])
def test_the_interval_of_fair_bets_holds_zero_about_95_times_in_100_or_more(odds, count):
    covered = sum(
        comb(count, wins) * (1 / odds) ** wins * (1 - 1 / odds) ** (count - wins)
        for wins in range(count + 1)
        if holds_zero([settled(n, odds, n < wins) for n in range(count)])
    )

    assert covered >= 0.94
    assert covered < 0.99 or count < 100


def test_it_does_so_with_mixed_odds_and_stakes_and_several_bets_on_a_game():
    noise, hits = random.Random(1), 0
    for _ in range(500):
        bets = []
        for game in range(30):
            odds = noise.choice((1.3, 2, 2, 4, 15))
            bet = settled(game, odds, noise.random() < 1 / odds, noise.choice((10, 25, 100)))
            bets += [bet] * noise.randint(1, 3)
        hits += holds_zero(bets)

    assert 0.94 <= hits / 500 < 1


def test_ten_lost_long_shots_leave_room_for_a_profit():
    """Wilson's interval for none of ten ends at 27.75%."""
    estimate = return_estimate([settled(n, 10, False) for n in range(10)])

    assert estimate.interval == pytest.approx((-1, 1.775), abs=0.001)


def test_equal_values_give_no_interval():
    assert ratio_estimate((n, 0.1, 1) for n in range(3)).interval is None
