"""What an unexplained word, a harmless spelling and a stated conflict each make of a pair."""

import pytest

from oddsdesk.matching.pairing import judgement_of
from oddsdesk.matching.relation import relate
from tests.support.questions import TEAM_ALIASES, kalshi, polymarket, table

BLOCKS_NOTHING = """
Will Orla Venn say she is running in 2026? ~ Will Orla Venn say is running in 2026?
Will Orla K. Venn win the Harbour election? ~ Will Orla Venn win the Harbour election?
Will Harbour St. win the Velmora Cup? ~ Will Harbour State win the Velmora Cup?
Will O. Venn win the Harbour election? ~ Will Orla Venn win the Harbour election?
Will the Harbour Port Authority default in 2026? ~ Will the HPA default in 2026?
Will Orla Venn win the next Velmora election? ~ Will Orla Venn win the Velmora election?
Will Venn win the Velmora election on May 3, 2026? ~ Will Venn win the 2026 Velmora election?
Will Velmora IPO before 2027-01-01T15:00:00Z? ~ Will Velmora IPO before Jan 1, 2027?
Will Greens win the Assembly in 2026? ~ Will Greens win the Assembly after the 2026 election?
"""
LIKELY = """
Will Velmora release an album in 2026? ~ Will Velmora successfully release an album in 2026?
Will 2026 be the wettest year in Velmora? ~ Will 2026 rank as the wettest year in Velmora?
"""
IN_DOUBT = """
Will Velmora release an album in 2026? ~ Will Velmora release a live album in 2026?
Will Peru withdraw from the Pact in 2026? ~ Will Peru withdraw troops from the Pact in 2026?
Will Venn paint Velmora in 2026? ~ Will Venn photograph Velmora in 2026?
Will there be an earthquake in 2026? ~ Will there be an earthquake in Peru in 2026?
Will the port close on Jan 31, 2026? ~ Will the port close by January 31, 2026?
"""
CONFLICTS = """
Will Orla Venn win the Harbour election? ~ Will Bo Quill win the Harbour election?
Will the bank cut rates in June 2026? ~ Will the bank hike rates in June 2026?
Will Velmora IPO in 2026? ~ Will Velmora IPO in 2027?
Will Venn and Quill get married in 2026? ~ Will Venn and Quill get engaged in 2026?
"""


def judged(one, other):
    a, b = kalshi(one), polymarket(other)
    there = judgement_of(relate(TEAM_ALIASES, a, b), a, b, lambda term: 1)
    back = judgement_of(relate(TEAM_ALIASES, b, a), b, a, lambda term: 1)
    assert there[:2] == back[:2]
    return there


@pytest.mark.parametrize(("one", "other"), table(BLOCKS_NOTHING))
def test_another_way_to_write_it_blocks_nothing(one, other):
    assert judged(one, other).match == "same"


@pytest.mark.parametrize(("one", "other"), table(LIKELY))
def test_a_slight_word_leaves_a_match_likely(one, other):
    assert judged(one, other)[:2] == ("unsure", "same")


@pytest.mark.parametrize(("one", "other"), table(IN_DOUBT))
def test_a_telling_word_that_is_unexplained_is_a_doubt_and_no_conflict(one, other):
    assert judged(one, other)[:2] == ("unsure", None)


@pytest.mark.parametrize(("one", "other"), table(CONFLICTS))
def test_different_means_that_both_state_what_cannot_be_one(one, other):
    assert judged(one, other)[:2] == ("different", None)
