"""Made-up pairs that share nearly every word, and would lose money if taken for one question."""

import pytest

from oddsdesk.matching.relation import relate
from tests.support.questions import MATCHES, TEAM_ALIASES, kalshi, polymarket, relation, table

EXCHANGED = """
Will Ada replace Bo with Cy? ~ Will Ada replace Cy with Bo?
Will Ada thank Bo before Cy? ~ Will Ada thank Cy before Bo?
2026 Balance of Power: D Senate, R House ~ 2026 Balance of Power: R Senate, D House
Will Ada name Bo as chair and Cy as clerk? ~ Will Ada name Cy as chair and Bo as clerk?
Will EUR/USD be above 1 on March 9? ~ Will USD/EUR be above 1 on March 9?
Will Ada have 20+ points and 10+ rebounds? ~ Will Ada have 20+ rebounds and 10+ points?
"""
PREPOSITIONS = """
Will the Fed cut rates to 3% in 2026? ~ Will the Fed cut rates by 3% in 2026?
Will Velmora IPO in Q3 2026? ~ Will Velmora IPO by Q3 2026?
Will gold be above $3,000 by 5pm on March 9? ~ Will gold be above $3,000 at 5pm on March 9?
Will Ada be traded to Boston? ~ Will Ada be traded by Boston?
Will Ada play for Boston in 2026? ~ Will Ada play in Boston in 2026?
Will Freedonia strike in 2026? ~ Strike on Freedonia in 2026?
"""
NEGATED_IN_PART = """
Will Ada plead not guilty in 2026? ~ Will Ada plead guilty in 2026?
Will Ada announce she will not run? ~ Will Ada announce she will run?
Will a no-confidence vote pass in 2026? ~ Will a confidence vote pass in 2026?
Will Ada vote no on the bill? ~ Will Ada vote on the bill?
Will any senator not attend the gala? ~ Will any senator attend the gala?
"""
NOT_OPPOSITE = """
Will Ada win the election by more than 5%? ~ Will Ada win the election by 5% or less?
Will rates fall by more than 25bps in June? ~ Will rates fall by 25bps or less in June?
Will gold be above $3,000 in March? ~ Will gold be $3,000 or less in March?
Will approval be above 50% in 2026? ~ Will approval be 50% or less in 2026?
"""
NOT_COUNTS = """
Will the VIX be above 30 on March 9? ~ Will the VIX be at least 31 on March 9?
Will a quake be above magnitude 7 in 2026? ~ Will a quake be above magnitude 7.5 in 2026?
Will the index be 7.5 or more in May? ~ Will the index be 8 or more in May?
Will the PMI be above 50 in May? ~ Will the PMI be below 51 in May?
Will the speech last more than 60 minutes? ~ Will the speech last at least 61 minutes?
"""
NAMES = """
Will Venn say "China" in March? ~ Will Venn say "Chinese" in March?
What will Venn say in March? | Bitcoin ~ Will Venn say "BTC" in March?
Will Ada Green win the 2026 election? ~ Will Ada Greene win the 2026 election?
Will Freedonia win Group A? ~ Will Freedonia win the group?
Will Republicans win the IN Senate race? ~ Will Republicans win the Senate in 2026?
Will Velmora be Person of the Year? ~ Will Velmora be Team of the Year?
Will the Gulls win a seat in the 2026 election? ~ Will the Gulls win the 2026 election?
Will Ada win the 2026 F1 race? ~ Will Ada win the 2026 F1 title?
"""
KINDS = EXCHANGED, PREPOSITIONS, NEGATED_IN_PART, NOT_OPPOSITE, NOT_COUNTS, NAMES


@pytest.mark.parametrize(("one", "other"), [pair for kind in KINDS for pair in table(kind)])
def test_a_small_change_of_wording_can_make_another_question(one, other):
    assert relation(kalshi(one), polymarket(other)) not in MATCHES
    assert relation(kalshi(other), polymarket(other)) == "same"


@pytest.mark.parametrize(
    ("title", "ours", "theirs"),
    [
        ("Will CPI rise in May?", "it rises by more than 0.3%", "it rises by more than 0.1%"),
        ("Will Ada win the race?", "she wins on Mar 15, 2026", "she wins on April 29, 2026"),
        ("Will Ada win?", "she wins the Harbour Open", "she wins the Ridgeway Cup"),
        ("Will inflation be above 3% in May?", "it is so in Peru", "it is so in Canada"),
        ("Will gold hit $3,000 in May?", "it is that or higher", "it is that or lower"),
    ],
)
def test_one_title_is_two_questions_where_the_opening_rules_conflict(title, ours, theirs):
    ours, theirs = (f"It resolves to Yes if {each}." for each in (ours, theirs))

    assert relation(kalshi(title, rules=ours), polymarket(title, rules=ours)) == "same"
    assert relation(kalshi(title, rules=ours), polymarket(title, rules=theirs)) not in MATCHES


@pytest.mark.parametrize(
    ("rule", "is_match"),
    [
        ("Bo Venn visits", True),
        ("Venn visits, even without Bo", False),
        ("Bo or Cy visits", False),
    ],
)
def test_a_word_that_a_rule_only_sets_aside_accounts_for_nothing(rule, is_match):
    one = kalshi("Will Venn visit Peru in 2026?", rules=f"It resolves to Yes if {rule}.")

    assert (relation(one, polymarket("Will Bo Venn visit Peru in 2026?")) in MATCHES) == is_match


def test_a_word_to_be_said_matches_only_on_one_occasion():
    one = kalshi("What will Venn say? | Harbour", "KXVENNMENTION-26JUN17-HARB")
    found = [
        relation(
            one, polymarket("Will Venn say Harbour?", rules=f"It resolves by her speech{day}.")
        )
        for day in (" on June 17, 2026", " on April 29, 2026", "")
    ]

    assert found == ["same", "unsure", "unsure"]


def test_an_announcement_and_a_later_start_are_differences():
    title = "Will Velmora IPO before 2027?"
    one = kalshi(title, rules="If it confirms an IPO after March 1, 2026, it resolves to Yes.")

    found = relate(
        TEAM_ALIASES, one, polymarket(title, rules="It resolves to Yes if its shares trade.")
    )

    assert found.differences == [
        "period: Kalshi's rules count only what happens after 1 Mar 2026.",
        "stage: only Kalshi's rules speak of announcing it.",
    ]


@pytest.mark.parametrize(
    ("ticker", "closes", "years"),
    [
        ("KXBRIDGE-30D-OPEN", None, set()),
        ("KXCUT-25BPS-A", None, set()),
        ("KXPRICE-70", "2026-12-31", {2025, 2026}),
        ("KXJOBLESS-30-26", "2030-01-01", {2030}),
        ("KXCHART-TOP20-ADA", "2026-12-31", {2025, 2026}),
        ("KXHOUSE-PA22-26-D", "2027-11-03", {2026}),
        ("KXCUP-26JUL19-ADA", "2028-07-18", {2026}),
    ],
)
def test_a_strike_or_a_span_in_a_ticker_is_not_a_year(ticker, closes, years):
    assert kalshi("Will it?", ticker, closes=closes).years == years


def test_a_series_of_its_own_is_not_the_leagues_game():
    rules = "If Arsenal wins the EPL youth game, it resolves to Yes."
    game = {"slug": "epl-ars-che-2026-03-09", "game": "Arsenal vs. Chelsea", "kind": "moneyline"}
    found = [
        relation(
            kalshi("Arsenal vs Chelsea | Arsenal", f"KX{code}GAME-26MAR09ARSCHE-ARS", rules),
            polymarket("Will Arsenal win on 2026-03-09?", **game),
        )
        for code in ("EPL", "EPLU21")
    ]

    assert found == ["same", "unsure"]


@pytest.mark.parametrize(("side", "expected"), [("Gulls", "same"), ("Foxes", "related")])
def test_a_yes_or_no_winner_in_an_unknown_league_may_end_in_a_draw(side, expected):
    one = kalshi("Gulls vs Foxes | Gulls", "KXHSLGAME-26MAR091900GULFOX-GUL")
    game = {"slug": "hsl-gul-fox-2026-03-09", "game": "Gulls vs. Foxes", "kind": "moneyline"}

    assert relation(one, polymarket(f"Will {side} win on 2026-03-09?", **game)) == expected


def test_a_period_that_only_the_event_names_is_not_the_whole_game():
    one = kalshi("Boston at Los Angeles L | Boston", "KXNBAGAME-26MAR09BOSLAL-BOS")
    found = [
        relation(one, polymarket("Will Celtics win?", slug="nba-bos-lal-2026-03-09", game=game))
        for game in ("Celtics vs. Lakers", "Celtics vs. Lakers - First Half")
    ]

    assert found == ["same", "different"]
