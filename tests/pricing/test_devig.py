import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsdesk import devig
from oddsdesk.model.methods import METHODS
from oddsdesk.pricing.devig import devig_each
from tests.support.paths import SPORTSBOOKS

prices = st.one_of(st.floats(1.0001, 30), st.floats(1 + 1e-9, 1e9))
markets = st.lists(prices, min_size=2, max_size=40)
methods = st.sampled_from(METHODS)


@pytest.mark.private_data
@pytest.mark.parametrize("method", METHODS)
def test_every_reference_case_agrees_to_1e_9_or_is_refused(method):
    cases = json.loads((SPORTSBOOKS / "devig_reference.json").read_text())["cases"]
    compared = 0
    for case in cases:
        exact = case["methods"][method]["check"].get("p")
        if not exact or min(exact) < 0 or case["name"].startswith("invalid"):
            with pytest.raises(ValueError, match=r"above 1|two or more|no chance"):
                devig(case["decimal_odds"], method)
            continue
        libraries = [each["p"] for each in case["methods"][method].values() if each.get("usable")]
        for expected in (exact, *libraries):
            assert devig(case["decimal_odds"], method) == pytest.approx(expected, abs=1e-9), case[
                "name"
            ]
        compared += 1
    assert compared >= 21


@pytest.mark.parametrize(
    ("method", "odds", "expected"),
    [
        ("multiplicative", [1.5, 2.5], [0.625, 0.375]),
        ("additive", [1.25, 4, 10], [0.75, 0.2, 0.05]),
        ("power", [1 / 0.8, 1 / 0.6], [0.64, 0.36]),
        ("odds_ratio", [7 / 6, 2.5], [0.75, 0.25]),
        ("shin", [1.25, 2.5], [0.7, 0.3]),
    ],
)
def test_cases_that_can_be_worked_on_paper(method, odds, expected):
    assert devig(odds, method) == pytest.approx(expected, abs=1e-12)


@given(markets, methods)
def test_any_valid_odds_give_probabilities_in_the_order_of_the_prices(odds, method):
    (solved,) = devig_each([odds], method)
    if solved is None:
        # Additive goes below zero on long shots, and a vast power takes them below any float.
        assert method == "additive" or (method == "power" and sorted(odds)[1] < 1.02)
        return
    assert sum(solved) == pytest.approx(1, abs=1e-12)
    assert all(0 < probability <= 1 for probability in solved)
    assert (np.diff(np.array(solved)[np.argsort(odds)]) <= 1e-12).all()


@given(st.lists(st.floats(1.02, 1000), min_size=2, max_size=40))
def test_each_method_solves_its_defining_equation(odds):
    q = 1 / np.array(odds)
    exponent = np.log(devig(odds, "power")) / np.log(q)
    p = devig(odds, "odds_ratio")
    ratio = q / (1 - q) / (p / (1 - p))
    p = devig(odds, "shin")
    insiders = (q * q / q.sum() - p * p) / (p - p * p)

    for parameter in (exponent, ratio, insiders):
        assert parameter == pytest.approx(np.full(len(odds), parameter[0]), rel=1e-6, abs=1e-8)


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=20), methods)
def test_odds_with_no_margin_come_back_unchanged(weights, method):
    chances = np.array(weights) / sum(weights)

    assert devig(1 / chances, method) == pytest.approx(chances, abs=1e-10)


@pytest.mark.parametrize("method", METHODS)
def test_a_market_gets_the_same_answer_alone_reversed_and_in_a_large_table(method):
    table = np.random.default_rng(3).uniform(2, 4, (6000, 3))
    together = devig(table, method)

    for row in (0, 5461, 5999):
        assert devig(table[row], method) == pytest.approx(together[row], abs=1e-12)
        assert devig(table[row][::-1], method) == pytest.approx(together[row][::-1], abs=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_an_underround_market_still_sums_to_1(method):
    assert devig([2.6, 4.1, 4.2], method).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("odds", "cause"),
    [
        ([1.0, 15], "above 1"),
        ([-110, -110], "above 1"),
        ([2, float("nan")], "finite"),
        ([2, float("inf")], "finite"),
        ([[2, 2], [2, 0.5]], r"\(market 1\)"),
        ([1.5], "two or more"),
        ([], "two or more"),
        (1.9, "two or more"),
        ([[2, 2], [3, 3, 3]], "as many"),
        (["evens", 2], "numbers"),
        ([[2, 2], [2, "evens"]], "numbers"),
        ([[2, 2], [2, [2]]], "numbers"),
        ([[2, 2], [2, None]], "finite"),
        ([[], []], "two or more"),
    ],
)
def test_what_is_not_a_market_is_refused_with_the_cause(odds, cause):
    with pytest.raises(ValueError, match=cause):
        devig(odds)


def test_an_unknown_method_names_the_known_ones():
    with pytest.raises(ValueError, match="power, multiplicative"):
        devig([2, 2], "goto")
