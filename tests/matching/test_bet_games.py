"""`GameIndex`, which scores a typed name against only some of the teams."""

import pytest

from oddsdesk.matching.bet_games import BetTimes, GameIndex, HeldGame, names_team
from oddsdesk.matching.bet_wordings import read_leg
from oddsdesk.matching.team_aliases import shipped_team_aliases
from oddsdesk.model.bets import BetLeg

UNLISTED = ["Harbour Gulls", "St. Ives Utd", "Port St Owls", "De Minaur Alex", "Jo-Wil Tsonga Jr"]
OPPONENT = "Zyzzyva"


def index_of(league, teams):
    return GameIndex(HeldGame(team, league, (team, OPPONENT), 0, False) for team in teams)


def found(index, name):
    wording = read_leg(BetLeg("Gulls ML"))._replace(teams=(OPPONENT, name))
    return {game.event_id for game in index.candidates(wording, None, BetTimes(0, None, None))}


def ways_to_type(name):
    words = name.split()
    initials = "".join(word[0] for word in words).upper()
    yield from (name, *words, "".join(words), " ".join(words[::-1]), initials, name[:3].upper())
    yield from (f"{name[:2].upper()} {words[-1]}", f"{name[0]}. {words[-1]}", f"{name} FC")
    yield name.replace("St.", "Saint").replace("Utd", "United").replace(" St ", " State ")


@pytest.mark.parametrize(
    "sport", ["americanfootball_nfl", "americanfootball_ncaaf", "soccer_epl", "tennis_atp"]
)
def test_the_index_finds_every_team_that_scoring_them_all_would(sport):
    league = shipped_team_aliases().league(sport)
    listed = list(league.teams.items())[:12]
    teams = [*UNLISTED, *(team for team, _ in listed)]
    names = [*teams, *(other for _, others in listed for other in others)]
    index = index_of(league, teams)

    for typed in {typed for name in names for typed in ways_to_type(name)}:
        assert found(index, typed) == {it for it in teams if names_team(league, typed, it)}, typed
    assert found(index, "Harbour Gulls") == {"Harbour Gulls"}


def test_a_name_like_no_teams_is_scored_against_none():
    league = shipped_team_aliases().league("americanfootball_nfl")
    index = index_of(league, league.teams)
    before = names_team.cache_info()

    assert not any(found(index, f"Quay{n} Terns") for n in range(50))
    assert names_team.cache_info() == before
