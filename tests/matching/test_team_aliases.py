import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsdesk.matching.matchups import sides_in
from oddsdesk.matching.team_aliases import (
    is_swapped,
    match_keys,
    shipped_names,
    shipped_team_aliases,
    teams_named,
)

TEAM_ALIASES = shipped_team_aliases()


def swapped(sport, one, other):
    return is_swapped(TEAM_ALIASES.league(sport), tuple(one.split("|")), tuple(other.split("|")))


@pytest.mark.parametrize(
    ("sport", "one", "other"),
    [
        ("americanfootball_nfl_preseason", "New York G|Los Angeles R", "Giants|Los Angeles Rams"),
        ("baseball_mlb", "A's|Chicago WS", "Athletics|Chicago White Sox"),
        ("icehockey_nhl", "Montreal|St Louis Blues", "Montréal Canadiens|Blues"),
        ("basketball_wnba", "Golden State|Las Vegas", "Valkyries|Las Vegas Aces"),
        (
            "americanfootball_ncaaf",
            "Michigan St.|Miami (FL)",
            "Michigan State Spartans|Miami Hurricanes",
        ),
        ("basketball_ncaab", "St. John's|UConn", "Saint John's Red Storm|Connecticut Huskies"),
        ("soccer_epl", "Nott'm Forest|Brighton", "Nottingham Forest FC|Brighton & Hove Albion FC"),
        (
            "soccer_germany_bundesliga",
            "Mainz|M'gladbach",
            "1. FSV Mainz 05|Borussia Monchengladbach",
        ),
        ("soccer_uefa_champs_league", "Inter|PSG", "FC Internazionale Milano|Paris Saint Germain"),
        ("soccer_japan_j_league", "Urawa|FC Tokyo", "Urawa Red Diamonds|FC Tokyo"),
        ("soccer_uefa_nations_league", "Turkey|Czech Republic", "Türkiye|Czechia"),
        ("tennis_atp_us_open", "Fonseca|B. Shelton", "João Fonseca|Ben Shelton"),
        ("mma_mixed_martial_arts", "Zhang Weili|Raul Rosas Jr.", "Weili Zhang|Raul Rosas"),
    ],
)
def test_two_feeds_names_for_one_game_fit_either_way_round(sport, one, other):
    assert swapped(sport, one, other) is False
    assert swapped(sport, "|".join(one.split("|")[::-1]), other) is True


@pytest.mark.parametrize(
    ("sport", "one", "other"),
    [
        ("baseball_mlb", "New York|Boston", "New York Mets|Boston Red Sox"),
        ("baseball_mlb", "Chicago C|Boston", "Chicago White Sox|Boston Red Sox"),
        ("americanfootball_ncaaf", "Michigan|Ohio", "Michigan State Spartans|Ohio Bobcats"),
        ("americanfootball_ncaaf", "Miami|Texas", "Miami (OH) RedHawks|Texas Longhorns"),
        ("basketball_ncaab", "Loyola Ramblers|Navy", "Loyola Greyhounds|Navy"),
        ("soccer_germany_bundesliga", "1860 Munich|Harbour", "Bayern Munich|Harbour Town"),
        ("soccer_epl", "Manchester|Arsenal", "Manchester City|Arsenal"),
        ("soccer_france_ligue_one", "Paris FC|Lyon", "Paris Saint-Germain|Lyon"),
        ("soccer_spain_la_liga", "Real Sociedad B|Getafe", "Real Sociedad|Getafe"),
        ("soccer_fifa_world_cup", "Guinea|Mali", "Equatorial Guinea|Mali"),
        ("tennis_wta_wimbledon", "Venus Williams|Maria", "Serena Williams|Tatjana Maria"),
        ("tennis_atp_wimbledon", "Sinner|Alcaraz", "Sinner/Sonego|Alcaraz/Nadal"),
    ],
)
def test_a_name_that_may_be_another_sides_fits_nothing(sport, one, other):
    assert swapped(sport, one, other) is None


def test_a_competitions_name_is_no_part_of_a_sides():
    title = "Will Brooklyn win the Brooklyn vs New York Summer League game?"

    assert sides_in(title) == ("Brooklyn", "New York")


def test_every_shipped_name_means_one_team_in_each_league_that_uses_it():
    leagues, teams = shipped_names()
    assert {table for entry in leagues.leagues.values() for table in entry.teams} == {*teams.teams}

    for league in map(TEAM_ALIASES.league, leagues.leagues):
        for team, others in league.teams.items():
            assert {teams_named(league, name) for name in (team, *others)} == {(team,)}, league.key


_WORDS = st.sampled_from(["Boston", "Celtics", "St", "State", "FC", "J", "Jo", "Bos", "ton", "Jr"])
_NAMES = st.lists(_WORDS, min_size=1, max_size=3)


@st.composite
def _two_spellings(draw):
    words = draw(_NAMES)
    other = st.permutations(words) | st.just(words[:-1] or words) | st.just(["".join(words)])
    return " ".join(words), " ".join(draw(other | _NAMES))


@settings(max_examples=300)
@given(
    st.sampled_from(["basketball_nba", "basketball_ncaab", "soccer_epl", "tennis_atp_any"]),
    _two_spellings(),
    _two_spellings(),
)
def test_games_with_the_same_sides_always_share_an_index_key(sport, home, away):
    league, (ours, theirs) = TEAM_ALIASES.league(sport), zip(home, away, strict=True)
    keys = [match_keys(league, one) | match_keys(league, other) for one, other in (ours, theirs)]

    assert is_swapped(league, ours, theirs) is None or keys[0] & keys[1]
