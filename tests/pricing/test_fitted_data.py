"""The shipped parameters and tiers are what their scripts make of the real data."""

import tomllib

import pytest

from benchmarks import curves, real_lines
from oddsdesk.pricing.sharp import sharp_tiers
from scripts import choose_sharp, fit_curves

pytestmark = [pytest.mark.private_data, pytest.mark.slow]


def test_the_shipped_parameters_are_those_that_the_script_fits():
    shipped = tomllib.loads(fit_curves.PARAMETERS.read_text(encoding="utf-8"))

    assert fit_curves.fitted_parameters() == shipped


def test_the_shipped_tiers_are_those_that_the_script_chooses():
    matches = [match for match in real_lines.closed_matches() if not match.held_out]

    assert choose_sharp.choose(list(map(choose_sharp.scored, matches))) == list(sharp_tiers())


def test_held_out_soccer_handicaps_are_within_the_target():
    found = curves.handicaps(real_lines.held_out(real_lines.soccer_seasons("pinnacle")))
    errors = [miss.modelled for miss in found if miss]

    assert len(errors) > 0.99 * len(found)
    assert sum(errors) / len(errors) < curves.TARGET_POINTS
