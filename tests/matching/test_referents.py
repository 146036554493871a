"""Made-up, model-labelled pairs in which a possessive or a small word changes what is asked.

The rules were fitted to the even rows of each table. The odd rows were held out until then.
"""

import pytest

from tests.support.questions import MATCHES, kalshi, polymarket, relation, table

OTHER_QUESTIONS = """
Will Verstappen win the 2026 F1 title? ~ Will Verstappen's team win the 2026 F1 title?
Will Pogacar win the 2026 Tour? ~ Will the team of Pogacar win the 2026 Tour?
Will Quill win the 2026 election? ~ Will Quill's party win the 2026 election?
Will Quill win the 2026 election? ~ Will the party of Quill win the 2026 election?
Will Marsh be fined in 2026? ~ Will Marsh's company be fined in 2026?
Will Marsh go bankrupt in 2026? ~ Will Marsh\u2019s airline go bankrupt in 2026?
Will Venn be pardoned in 2026? ~ Will Venn's son be pardoned in 2026?
Will Venn be arrested in 2026? ~ Will the daughter of Venn be arrested in 2026?
Will Reed be suspended in 2026? ~ Will Reed's coach be suspended in 2026?
Will the Gulls be fined in 2026? ~ Will the Gulls' owner be fined in 2026?
Will Quill visit Peru in 2026? ~ Will Quill's successor visit Peru in 2026?
Will Quill visit Peru in 2026? ~ Will the successor to Quill visit Peru in 2026?
Will Wendy announce layoffs in 2026? ~ Will Wendy's announce layoffs in 2026?
Will Marsh sue Macy in 2026? ~ Will Marsh sue Macy's in 2026?
Will Reed win the 2026 All-Star Game? ~ Will Team Reed win the 2026 All-Star Game?
Will Norris score 500 points in 2026? ~ Will the Norris team score 500 points in 2026?
Will Ada be Bo's successor? ~ Will Ada's successor be Bo?
Will Ada be the coach of Bo? ~ Will Ada's coach be Bo?
Will Quill meet Venn in 2026? ~ Will Quill meet Venn in person in 2026?
Will Quill endorse Venn in 2026? ~ Will Quill endorse Venn's party in 2026?
Will Kennedy win the 2028 election? ~ Will a Kennedy win the 2028 election?
Will Marsh be indicted in 2026? ~ Will any Marsh be indicted in 2026?
Will Ada be a coach in 2026? ~ Will Ada have a coach in 2026?
Will Velmora become a sponsor in 2026? ~ Will Velmora get a sponsor in 2026?
Will Reed play Boston in 2026? ~ Will Reed play for Boston in 2026?
Will Freedonia fight Sylvania in 2026? ~ Will Freedonia fight with Sylvania in 2026?
Will Freedonia win the 2026 World Cup? ~ Will Freedonia win the 2026 Esports World Cup?
Will Norway win the 2026 sprint? ~ Will Norway win the 2026 team sprint?
Will Quill win the primary in 2026? ~ Will Quill win SC primary in 2026?
Will Quill leave in 2026? ~ Will Quill leave the party in 2026?
Will Marsh be evicted in 2026? ~ Will the landlord of Marsh be evicted in 2026?
Will Lark win a Grammy in 2026? ~ Will Lark's producer win a Grammy in 2026?
Will Quill be sued in 2026? ~ Will the Quill campaign be sued in 2026?
Will Velmora IPO in 2026? ~ Will a Velmora subsidiary IPO in 2026?
Will Reed win the 2026 final? ~ Will Reed and his team win the 2026 final?
Will Jones win the 2026 Derby? ~ Will Jones' horse win the 2026 Derby?
Will Quill win the most seats in 2026? ~ Will the Quill party win the most seats in 2026?
Will Lark be on the cover in 2026? ~ Will a friend of Lark be on the cover in 2026?
Will Ada's son marry Bo? ~ Will Ada marry Bo's son?
Will Freedonia's president visit Sylvania? ~ Will Sylvania's president visit Freedonia?
Will Ada's son be indicted in 2026? ~ Will Ada's son's company be indicted in 2026?
Who will win the 2026 F1 title? | Norris ~ Will Norris's team win the 2026 F1 title?
Will Trump speak to Putin in 2026? ~ Will Trump speak of Putin in 2026?
Will Quill talk with the Pope in 2026? ~ Will Quill talk of the Pope in 2026?
Will Ada be ambassador to Peru in 2027? ~ Will Ada be ambassador of Peru in 2027?
"""
SAME_QUESTIONS = """
Will Verstappen's team win the 2026 title? ~ Will the team of Verstappen win the 2026 title?
Will Quill's party win the 2026 election? ~ Will the party of Quill win the 2026 election?
Will Democrats win the Ohio Senate race? ~ Will the Democratic Party win the Ohio Senate race?
Will Labour win the 2029 election? ~ Will the Labour Party win the 2029 election?
Will Quill's approval be above 50% on March 9? ~ Will Quill approval be above 50% on March 9?
Will Velmora's market cap be above $5 on May 9? ~ Will Velmora market cap be above $5 on May 9?
Will Ada be Ohio's governor in 2027? ~ Will Ada be governor of Ohio in 2027?
Will Ada be Velmora's CEO in 2027? ~ Will Ada be the CEO of Velmora in 2027?
Which party will win the House? | Republican Party ~ Will Republicans win the House?
Which team will win the Harbour Cup? | Gulls ~ Will the Gulls win the Harbour Cup?
Will McDonald's announce layoffs in 2026? ~ Will McDonalds announce layoffs in 2026?
Will Wendy's announce layoffs in 2026? ~ Will Wendy\u2019s announce layoffs in 2026?
Will Ada be the next person to leave Velmora? ~ Will Ada be the next to leave Velmora?
Will the Gulls be the first team to qualify? ~ Will the Gulls be the first to qualify?
Will Quill meet Venn in 2026? ~ Will Quill meet with Venn in 2026?
Will Ada be Time's Person of the Year? ~ Will Ada be Time Person of the Year?
Will Gulls Esports win the Harbour Cup? ~ Will Gulls win the Harbour Cup?
Will Team Liquid win the Harbour Cup? ~ Will Liquid win the Harbour Cup?
Will a Democrat win the Ohio Senate race? ~ Will Democrats win the Ohio Senate race?
Will Ada get married in 2026? ~ Will Ada be married in 2026?
Will Ada be an adviser to Quill in 2027? ~ Will Ada be an adviser of Quill in 2027?
"""


def relations(one, other):
    """Return the relation with no rules, and with rules that use every word of both titles."""
    rules = f"It resolves to Yes as stated, with regard to: {one} {other}".replace("?", "").lower()
    return [
        relation(kalshi(one, rules=text), polymarket(other, rules=text)) for text in ("", rules)
    ]


@pytest.mark.parametrize(("one", "other"), table(OTHER_QUESTIONS))
def test_a_question_about_someone_or_something_else_is_no_match(one, other):
    assert not {*relations(one, other)} & {*MATCHES}
    assert relations(other, other) == ["same", "same"]


@pytest.mark.parametrize(("one", "other"), table(SAME_QUESTIONS))
def test_another_way_to_name_the_same_subject_is_a_match(one, other):
    assert relations(one, other) == ["same", "same"]
