import pytest

from oddsdesk.pricing.curves import (
    JointPrice,
    LineBet,
    LineQuote,
    NoPrice,
    WinnerQuote,
    fit_game,
    joint_price,
)

SOCCER = fit_game("soccer_epl", winner=WinnerQuote(0.6, 0.17, 0.23), totals=[LineQuote(2.5, 0.55)])
FOOTBALL = fit_game(
    "americanfootball_nfl",
    spreads=[LineQuote(-3, 0.5)],
    totals=[LineQuote(44.5, 0.5)],
    winner=WinnerQuote(0.6, 0.4),
)
HOME_WINS, OVER = LineBet("h2h", "home", three_way=True), LineBet("totals", "over", 2.5)


def test_a_favourite_goes_with_the_over_and_a_draw_goes_against_it():
    assert joint_price(SOCCER, [HOME_WINS, OVER]).all_win > 0.6 * 0.55 + 0.03
    assert joint_price(SOCCER, [LineBet("h2h", "draw"), OVER]).all_win < 0.23 * 0.55 / 1.5


def test_each_leg_keeps_its_own_price():
    legs = [LineBet("spreads", "home", -1.25), LineBet("totals", "under", 3), HOME_WINS]

    results = joint_price(SOCCER, legs).results

    for index, leg in enumerate(legs):
        for result, chance in SOCCER.price(leg).results._asdict().items():
            held = sum(each for settled, each in results.items() if settled[index] == result)
            assert held == pytest.approx(chance, abs=1e-5)


def test_a_leg_that_another_implies_adds_nothing():
    covers = LineBet("spreads", "home", -3)
    alone = FOOTBALL.price(covers).results

    joint = joint_price(FOOTBALL, [LineBet("h2h", "home"), covers])

    assert joint.all_win == pytest.approx(alone.win, abs=1e-5)
    assert joint.no_loss - joint.no_loss_or_push == pytest.approx(alone.push, abs=1e-5)


@pytest.mark.parametrize("line", [-1.25, -1, -0.75, -0.5])
def test_a_parlay_of_one_leg_has_that_legs_price_on_any_line(line):
    leg = LineBet("spreads", "home", line)

    assert joint_price(SOCCER, [leg]).probability == pytest.approx(SOCCER.price(leg).probability)


def test_legs_that_conflict_never_win():
    assert joint_price(SOCCER, [HOME_WINS, LineBet("totals", "under", 0.5)]).all_win == 0


@pytest.mark.parametrize(
    ("legs", "reason"),
    [
        ([LineBet("spreads", "home", -3), LineBet("totals", "over", 44.5)], "not_joint"),
        ([LineBet("h2h", "home"), LineBet("spreads", "home", -14.5)], "too_far"),
        ([LineBet("h2h", "home"), LineBet("player_pass_yds", "over", 250.5)], "invalid_bet"),
        ([], "invalid_bet"),
    ],
)
def test_legs_that_the_model_does_not_cover_are_refused(legs, reason):
    assert joint_price(FOOTBALL, legs) == NoPrice(reason)


def test_quoted_legs_are_not_multiplied_in_a_sport_with_no_model():
    game = fit_game("icehockey_nhl", spreads=[LineQuote(-1.5, 0.35)], winner=WinnerQuote(0.6, 0.4))
    legs = [LineBet("h2h", "home"), LineBet("spreads", "home", -1.5)]

    assert joint_price(game, legs) == NoPrice("not_joint")


@pytest.mark.parametrize("other", [{"push": 0.1}, {"half_win": 0.2}, {"half_loss": 0.2}])
def test_independent_legs_that_can_push_have_the_product_of_their_odds(other):
    rest = (1 - sum(other.values())) / 2
    one, two = {"win": 0.5, "push": 0.2, "loss": 0.3}, {"win": rest, "loss": rest, **other}
    both = {(a, b): one[a] * two[b] for a in one for b in two}

    alone = JointPrice({(result,): chance for result, chance in two.items()}).probability

    assert JointPrice(both).probability == pytest.approx(0.5 / 0.8 * alone)


def test_a_parlay_breaks_even_where_a_pushed_leg_drops_out():
    legs = [LineBet("spreads", "home", -1), LineBet("totals", "over", 3)]
    side, over = (1 / SOCCER.price(leg).probability for leg in legs)
    joint = joint_price(SOCCER, legs)
    paid = {
        ("win", "win"): 1 / joint.probability,
        ("win", "push"): side,
        ("push", "win"): over,
        ("push", "push"): 1,
    }

    returned = sum(chance * paid.get(results, 0) for results, chance in joint.results.items())

    assert returned == pytest.approx(1, abs=1e-5)
