"""Made-up pairs, on topics that the private sample mostly lacks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsdesk.matching.relation import relate
from tests.support.questions import MATCHES, TEAM_ALIASES, kalshi, polymarket, relation, table

SAME = """
Will Bitcoin be above $150,000 by Dec 31, 2026? ~ Will BTC be above $150k before 2027?
How high will Ethereum get in 2026? | $5,000 or above ~ How high will ETH get in 2026: at least $5k
Will the Federal Reserve cut rates by 25bps in June 2026?
  ~ Fed decreases interest rates by 25 bps in June 2026?
Who will win Best Picture at the 2027 Oscars? | Night Ferry
  ~ Will Night Ferry win Best Picture at the 2027 Academy Awards?
Will Velmora IPO before Jul 1, 2026? ~ Will Velmora go public by June 30?
When will Velmora IPO? | Before Jul 2026 ~ Velmora IPO by June 30, 2026?
Will there be more than 3 hurricanes in 2026? ~ Will there be four or more hurricanes in 2026?
Will unemployment be above 4.5% in April 2026? ~ Unemployment over 4.50% in April?
Will Orla Venn win the Irish presidential election?
  ~ Will Orla Venn win the 2026 presidential election in Ireland?
Will the Democratic party win the Senate race in Maine? | Orla Venn
  ~ Will the Democrats win the Maine Senate race in 2026?
Will GDP growth in Q2 be between 2% and 3%? ~ Q2 GDP growth 2-3%?
Will Ada Quill be the No. 1 pick in the 2026 draft?
  ~ Will Ada Quill be the #1 pick in the 2026 draft?
What will Venn say in March? | Tariff ~ Will Venn say "Tariffs" in March?
Will Ada win the Harbour mayoral election? ~ Will Ada win the election for mayor of Harbour?
Will Peru qualify for the quarterfinals? ~ Will Peru reach the quarter-finals?
Will Ada finish 2nd in the election? ~ Will Ada finish in second place in the election?
Will Ada leave office before 2027? ~ Ada out of office by December 31, 2026?
Will the Fed hike rates at the June meeting? ~ Will the Fed increase rates after the June meeting?
Will Ada meet with Bo in 2026? ~ Will Ada meet Bo in 2026?
Will the Fed cut rates by 25 bps in June? ~ Will the Fed cut rates 25 bps in June?
"""
INVERSE = """
Will Velmora launch a phone in 2026? ~ Will Velmora not launch a phone in 2026?
Will inflation be above 3% in May 2026? ~ Will inflation be 3% or less in May 2026?
Will there be a shutdown in 2026? ~ Will there be no shutdown in 2026?
Will there be more than 3 hurricanes in 2026? ~ Will there be 3 or fewer hurricanes in 2026?
"""
NO_MATCH = """
Will OpenSea IPO in 2026? ~ Will OpenAI IPO in 2026?
Will Eric Trump visit Greenland in 2026? ~ Will Trump visit Greenland in 2026?
Will Donald Trump Jr. run in 2028? ~ Will Donald Trump run in 2028?
Will Republicans win the Senate race in Virginia?
  ~ Will Republicans win the West Virginia Senate race in 2026?
Will Republicans win the governor race in Mexico?
  ~ Will Republicans win the New Mexico governor race?
Will Freedonia invade Sylvania in 2026? ~ Will Sylvania invade Freedonia in 2026?
Will Freedonia attack Sylvania? ~ Will Freedonia be attacked by Sylvania?
Will Orla Venn vote for the bill? ~ Will Orla Venn vote against the bill?
Will Orla Venn leave next in this set? ~ Will Orla Venn leave next in this set?
Will become mayor in 2026? ~ Will become mayor in 2026?
Bitcoin up on March 9, 2:00PM-2:15PM ET? ~ Bitcoin up on March 9, 2PM ET?
Will gold outperform Bitcoin in 2026? ~ Will Bitcoin outperform gold in 2026?
Will the US and Freedonia sanction Sylvania? ~ Will Freedonia sanction Sylvania?
Will Ada and Bo attend the gala? ~ Will Ada or Bo attend the gala?
Will Velmora announce an IPO in 2026? ~ Will Velmora IPO in 2026?
Will Orla Venn be on the ballot in 2026? ~ Will Orla Venn win in 2026?
Will Orla Venn be nominated for Best Actress? ~ Will Orla Venn win Best Actress?
Will Orla Venn be the vice presidential nominee? ~ Will Orla Venn be the presidential nominee?
Will the Fed cut rates in June? ~ Will the Fed hike rates in June?
Will the Fed cut rates in June? ~ Will the Fed cut rates by June 30?
Will the Fed cut rates by 25 bps in June? ~ Will the Fed cut rates by 25+ bps in June?
Will the Fed cut rates in June 2026? ~ Will the Fed cut rates in July 2026?
Will Velmora IPO before Jul 1, 2026? ~ Will Velmora IPO by July 31?
Will Velmora IPO in 2027? ~ Will Velmora IPO before 2028?
Will Velmora IPO? ~ Will Velmora IPO by April 30?
Will Bitcoin be above $90,000 on March 9? ~ Will Bitcoin be above $90,000 by March 9?
Will Bitcoin be above $90,000 on March 9 at 5pm EST?
  ~ Will Bitcoin be above $90,000 on March 9 at 12pm ET?
Will Bitcoin be above $90,000 on March 9 at 5pm EST? ~ Will Bitcoin be above $90,000 on March 9?
Will Bitcoin be above $90,000 by March 9? ~ Will Bitcoin be $90,000 or less by March 9?
Will Bitcoin reach $90,000 in March? ~ Will Bitcoin dip to $90,000 in March?
Will inflation be above 3% in May? ~ Will inflation be below 3% in May?
Will inflation be above 3% in May? ~ Will inflation be at least 3% in May?
Will inflation be above 3% in May? ~ Will core inflation be above 3% in May?
Will growth be above -1% in May? ~ Will growth be above 1% in May?
Will Velmora be worth $5b in 2026? ~ Will Velmora be worth $5m in 2026?
Will the index be at least 58 in May? ~ Will the index be 58.0 to 58.9 in May?
Will the index be above 58.0 in May? ~ Will the index be at least 59 in May?
Will Night Ferry 2 be released in 2026? ~ Will Night Ferry 3 be released in 2026?
Who will win the lighthouse election? ~ Who will win the lighthouse election?
Will Deel or Velmora IPO first? | Deel ~ Will Deel or Velmora IPO first?
Will there be an earthquake in 2026? ~ Will there be an earthquake in Peru in 2026?
Will Ada and Bo attend the gala? ~ Will Ada and Bo not attend the gala?
"""


@pytest.mark.parametrize(("one", "other"), table(SAME))
def test_one_question_in_other_words_is_the_same(one, other):
    assert relation(kalshi(one), polymarket(other)) == "same"


@pytest.mark.parametrize(("one", "other"), table(INVERSE))
def test_an_exact_opposite_is_the_inverse(one, other):
    assert relation(kalshi(one), polymarket(other)) == "inverse"


@pytest.mark.parametrize(("one", "other"), table(NO_MATCH))
def test_nearly_the_same_words_are_no_match(one, other):
    assert relation(kalshi(one), polymarket(other)) not in MATCHES


def test_a_detail_that_one_side_states_is_a_difference():
    found = relate(
        TEAM_ALIASES,
        kalshi("Will there be more than 5000 flu cases?", rules="Ties go to No. Per the CDC."),
        polymarket("At least 5,000 flu cases in the U.S. in 2026?", rules="Made up."),
    )

    assert found.relation == "same"
    assert [each.partition(":")[0] for each in found.differences] == [
        "wording",
        "boundary",
        "period",
        "tie",
    ]


@pytest.mark.parametrize(
    ("ticker", "rules"),
    [("KXANY-28-A", ""), ("KXANY-26-A", "If she wins in 2028, the market resolves to Yes.")],
)
def test_a_year_that_is_only_in_the_ticker_or_the_rules_can_conflict(ticker, rules):
    one = kalshi("Will Orla Venn win the mayoral race?", ticker, rules)

    assert relation(one, polymarket("Will Orla Venn win the 2026 mayoral race?")) == "different"


def test_the_year_in_which_a_term_begins_is_not_its_elections():
    rules = "If a Democrat is sworn in for the term beginning in 2027, it resolves to Yes."
    one = kalshi("Will Democrats win the Ohio Senate race?", "SENATEOH-26-D", rules, "2027-11-03")
    found = [
        relation(one, polymarket(f"Will Democrats win the Ohio Senate race in {year}?"))
        for year in (2026, 2028)
    ]

    assert found == ["same", "different"]


def test_deadlines_that_are_only_in_the_rules_can_conflict():
    one = kalshi("Will Orla Venn resign?", rules="If she does before 2029, it resolves to Yes.")
    other = polymarket("Will Orla Venn resign?", rules="It resolves Yes if so by June 30, 2026.")

    assert relation(one, other) == "different"


@pytest.mark.parametrize(
    ("station", "expected"),
    [
        ("the Chicago O'Hare Intl Airport Station", "different"),
        ("Midway Airport", "same"),
        ("", "unsure"),
    ],
)
def test_one_airports_weather_is_not_anothers(station, expected):
    one = kalshi(
        "Highest temperature in Chicago on Mar 9, 2026? | 58° or above",
        rules="If the highest temperature recorded at Chicago Midway, IL is so, it resolves Yes.",
    )
    other = polymarket(
        "Will the highest temperature in Chicago be 58°F or higher on March 9?",
        rules=f"It will resolve by the temperature recorded at {station}.",
    )

    assert relation(one, other) == expected


def test_a_city_is_a_team_only_in_the_league_that_its_contract_shows():
    mariners = polymarket("Will the Seattle Mariners win the 2026 World Series?")

    assert (
        relation(kalshi("Will Seattle win the 2026 Pro Baseball Championship?"), mariners) == "same"
    )
    assert (
        relation(kalshi("Will Seattle win the 2026 championship?", "KXNFL-26-SEA"), mariners)
        == "different"
    )


MATCH = polymarket(
    "Open: Ada Quill vs Bo Venn",
    ("Quill", "Venn"),
    "",
    "wta-quill-venn-2026-03-09",
    "Open: Ada Quill vs Bo Venn",
    "moneyline",
)


@pytest.mark.parametrize(
    ("label", "code", "expected"),
    [
        ("Ada Quill", "QUI", "same"),
        ("Bo Venn", "VEN", "inverse"),
        ("", "VEN", "inverse"),
        ("", "XYZ", "unsure"),
        ("Cy Other", "VEN", "unsure"),
        ("Ada Quill", "VEN", "unsure"),
    ],
)
def test_a_side_is_read_from_its_label_and_code_and_is_never_a_default(label, code, expected):
    one = kalshi(f"Quill vs Venn | {label}", f"KXWTAMATCH-26MAR09QUIVEN-{code}")

    assert relation(one, MATCH) == expected


def test_the_other_side_is_no_inverse_where_a_draw_is_possible():
    game = {
        "slug": "epl-ars-che-2026-03-09",
        "game": "Arsenal FC vs. Chelsea FC",
        "kind": "moneyline",
    }
    arsenal = polymarket("Will Arsenal FC win on 2026-03-09?", **game)
    sides = {"ARS": "Arsenal", "CHE": "Chelsea", "TIE": "Tie"}

    found = [
        relation(kalshi(f"Arsenal vs Chelsea | {name}", f"KXEPLGAME-26MAR09ARSCHE-{code}"), arsenal)
        for code, name in sides.items()
    ]

    assert found == ["same", "related", "related"]


NBA = {"slug": "nba-bos-lal-2026-03-09", "game": "Celtics vs. Lakers"}
SIDES = ("Lakers", "Celtics")


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (polymarket("Spread: Lakers (-3.5)", SIDES, kind="spreads", line="3.5", **NBA), "same"),
        (polymarket("Spread: Celtics (+3.5)", SIDES[::-1], kind="spreads", **NBA), "inverse"),
        (polymarket("Spread: Celtics (-3.5)", SIDES[::-1], kind="spreads", **NBA), "related"),
        (polymarket("Spread: Lakers (-4)", SIDES, kind="spreads", **NBA), "unsure"),
        (polymarket("Spread: Lakers (-3.5)", SIDES, kind="spreads", line="5.5", **NBA), "unsure"),
        (polymarket("1H Spread: Lakers (-3.5)", SIDES, **NBA), "different"),
        (
            polymarket("Spread: Lakers (-3.5)", SIDES, "Overtime does not count.", **NBA),
            "different",
        ),
        (polymarket("Celtics vs. Lakers", SIDES, kind="moneyline", **NBA), "different"),
    ],
)
def test_a_spread_matches_only_its_own_side_line_and_period(other, expected):
    one = kalshi(
        "Boston at Los Angeles L: Spread | Los Angeles L wins by over 3.5 points",
        "KXNBASPREAD-26MAR09BOSLAL-LAL4",
        type="greater",
        floor="3.5",
    )

    assert relation(one, other) == expected


@pytest.mark.parametrize(("day", "expected"), [("09", "same"), ("11", "different")])
def test_a_prop_matches_only_in_its_own_game(day, expected):
    one = kalshi("Ada Quill: 25+ points", f"KXNBAPTS-26MAR{day}BOSLAL-QUILL25")
    other = polymarket("Ada Quill: Points O/U 24.5", ("Over", "Under"), kind="points", **NBA)

    assert relation(one, other) == expected


@pytest.mark.parametrize(("code", "expected"), [("cs2", "same"), ("val", "unsure")])
def test_two_clubs_in_an_unknown_competition_match_only_if_it_is_named_alike(code, expected):
    one = kalshi("Gulls vs Foxes | Gulls", "KXCS2GAME-26MAR091900GULFOX-GUL")
    slug = f"{code}-gul-fox-2026-03-09"
    other = polymarket("Gulls vs Foxes", ("Gulls", "Foxes"), "", slug, "Gulls vs Foxes")

    assert relation(one, other) == expected


PIECES = "Will Ada vs at not win by before Feb 30 2026 2026-13-45 $ 1,000 9k -3.5% + to and ° | :"
TITLES = st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=3), min_size=1).map(" ".join)


@given(TITLES, TITLES)
def test_any_two_titles_get_a_reasoned_answer_and_none_is_its_own_inverse(one, other):
    assert relate(TEAM_ALIASES, kalshi(one, "KXNBAGAME-26FEB30AB-A"), polymarket(other)).reasons
    assert relation(polymarket(one), polymarket(one)) != "inverse"
