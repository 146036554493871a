"""Which markets of two confirmed events name one outcome."""

from oddsdesk.matching.outcomes import paired_outcomes
from tests.support.questions import kalshi, polymarket


def test_a_city_is_its_team_and_a_state_college_is_not_the_university():
    ours = [kalshi(f"Will {it} win the cup?") for it in ("Boston", "Iowa St.", "Michigan")]
    names = "Boston Celtics", "Iowa State", "Michigan State"
    theirs = [polymarket(f"Will {it} win the title?") for it in names]

    pairs = paired_outcomes(ours, theirs)

    assert [(ours.index(one), theirs.index(other)) for one, other in pairs] == [(0, 0), (1, 1)]
