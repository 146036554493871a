import pytest

from oddsdesk.pricing.settlement import settle

TWO_WAY, THREE_WAY, TOTAL = ("home", "away"), ("home", "draw", "away"), ("over", "under")


@pytest.mark.parametrize(
    ("market_type", "outcomes", "line", "score", "results"),
    [
        ("h2h", THREE_WAY, None, (1, 1), ["loss", "win", "loss"]),
        ("h2h", THREE_WAY, None, (0, 2), ["loss", "loss", "win"]),
        ("h2h", TWO_WAY, None, (20, 20), ["push", "push"]),
        ("spreads", TWO_WAY, -3, (24, 21), ["push", "push"]),
        ("spreads", TWO_WAY, -3.5, (24, 21), ["loss", "win"]),
        ("spreads", TWO_WAY, -0.25, (1, 1), ["half_loss", "half_win"]),
        ("spreads", TWO_WAY, -0.75, (2, 1), ["half_win", "half_loss"]),
        ("alternate_spreads", TWO_WAY, 1.5, (0, 1), ["win", "loss"]),
        ("totals", TOTAL, 2.5, (2, 1), ["win", "loss"]),
        ("totals", TOTAL, 2.75, (2, 1), ["half_win", "half_loss"]),
        ("totals", TOTAL, 3, (2, 1), ["push", "push"]),
        ("totals_h1", TOTAL, 0.5, (2, 1), [None, None]),
        ("player_points", TOTAL, 20.5, (99, 90), [None, None]),
    ],
)
def test_a_final_score_settles_only_the_full_game(market_type, outcomes, line, score, results):
    assert [settle(market_type, outcomes, side, line, score) for side in outcomes] == results
