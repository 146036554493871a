"""Finds the game of a bet among fixtures, by its teams and its times."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from oddsdesk.matching.bet_wordings import Wording
from oddsdesk.matching.team_aliases import NO_FIT, PARTLY, WHOLLY, League, fit, teams_named
from oddsdesk.model.games import Sides
from oddsdesk.model.names import fold
from oddsdesk.model.time import DAY, HOUR, Instant

IN_PLAY_FOR = 4 * HOUR

_CODE = re.compile(r"([A-Z]{2,4})(?: (.+))?")
_LONGEST_NAME = 6
_AHEAD, _AHEAD_WITH_REMATCHES = 9 * DAY, 2 * DAY
"""How long before a game a bet is taken to be on it. A later game may be another meeting."""
_SAME_DAY, _SETTLED_WITHIN = 14 * HOUR, 16 * HOUR


class HeldGame(NamedTuple):
    event_id: str
    league: League
    sides: Sides
    starts_at: Instant
    is_date_only: bool

    @property
    def earliest(self) -> Instant:
        """A game with only a date is stored at the end of that day."""
        return self.starts_at - DAY * self.is_date_only


class BetTimes(NamedTuple):
    placed_at: Instant
    starts_at: Instant | None
    settled_at: Instant | None
    """Only where the bet waited for this game's end, which a cash-out or a parlay may not."""

    @property
    def span(self) -> tuple[Instant, Instant]:
        if self.starts_at is not None:
            return self.starts_at - _SAME_DAY, self.starts_at + 2 * DAY
        return self.placed_at - IN_PLAY_FOR, (self.settled_at or self.placed_at + _AHEAD) + DAY


@lru_cache(maxsize=65536)
def names_team(league: League, typed: str, team: str) -> int:
    """Score a name that may be shorter than the team's, and never one with words to spare."""
    known, ours = teams_named(league, typed), teams_named(league, team)
    if known and len(ours) == 1:
        return NO_FIT if ours[0] not in known else WHOLLY if len(known) == 1 else PARTLY
    score, words, theirs = fit(league, typed, team), fold(typed).split(), fold(team).split()
    if score == WHOLLY or (score and league.sides == "people" and len(words) <= len(theirs)):
        return score
    if words and {*words} <= {*theirs}:
        return PARTLY
    if not (coded := _CODE.fullmatch(typed)):
        return NO_FIT
    code = coded[1].lower()
    if coded[2]:  # "KC Chiefs"
        return names_team(league, coded[2], team) if fold(team)[:1] == code[0] else NO_FIT
    initials = "".join(word[0] for word in theirs)
    return PARTLY if code == initials or any(it.startswith(code) for it in theirs) else NO_FIT


def side_of(league: League, name: str, sides: Sides) -> int | None:
    first, second = (names_team(league, name, side) for side in sides)
    return None if first == second else int(second > first)


def fit_of_ending(league: League, text: str, team: str) -> int:
    """Score the end of a text that may begin with the words of an unknown market."""
    words = text.split()
    endings = (" ".join(words[-count:]) for count in range(1, min(len(words), _LONGEST_NAME) + 1))
    return max((names_team(league, ending, team) for ending in endings), default=NO_FIT)


class GameIndex:
    def __init__(self, games: Iterable[HeldGame]) -> None:
        self._of_team: dict[tuple[League, str], list[tuple[HeldGame, str]]] = defaultdict(list)
        for game in games:
            for team, opponent in (game.sides, game.sides[::-1]):
                self._of_team[game.league, team].append((game, opponent))
        self._named: dict[tuple[League | None, str], list[tuple[int, HeldGame, str]]] = {}

    def candidates(
        self, wording: Wording, league: League | None, times: BetTimes
    ) -> list[HeldGame]:
        """Return the games within the bet's times whose teams fit it best."""
        (first, last), scored = times.span, []
        for score, game, opponent in self._games_of(league, wording.teams[-1]):
            if first <= game.starts_at <= last:
                if len(wording.teams) == 1:
                    scored.append((score, game))
                elif other := fit_of_ending(game.league, wording.teams[0], opponent):
                    scored.append((score + other, game))
        best = max((score for score, _ in scored), default=0)
        if len(wording.teams) == 1:  # With no opponent to confirm it, a part of a name may mislead.
            meant = {
                (game.league, game.sides[side_of(game.league, wording.teams[0], game.sides) or 0])
                for score, game in scored
                if score == best
            }
            scored = (
                scored
                if len({league for league, _ in meant}) == 1 and (best == WHOLLY or len(meant) == 1)
                else []
            )
        return [game for score, game in scored if score == best or len(wording.teams) == 2]

    def _games_of(self, league: League | None, name: str) -> list[tuple[int, HeldGame, str]]:
        if (league, name) not in self._named:
            self._named[league, name] = [
                (score, *each)
                for (its, team), games in self._of_team.items()
                if league in (None, its) and (score := names_team(its, name, team))
                for each in games
            ]
        return self._named[league, name]


def meant_among(games: Sequence[HeldGame], times: BetTimes, number: int | None) -> list[HeldGame]:
    """Return the games that the bet may be on. Each game is given once, and just one is a tie."""
    games = sorted(games, key=lambda game: game.starts_at)
    placed_at, starts_at, settled_at = times
    if starts_at is not None:
        near = [it for it in games if it.earliest - HOUR <= starts_at <= it.starts_at + HOUR]
        is_a_date = starts_at % (HOUR // 4) == 0 and not near
        reach = DAY + IN_PLAY_FOR if is_a_date else _SAME_DAY
        later = [
            it
            for it in games
            if starts_at - IN_PLAY_FOR <= it.starts_at and it.earliest < starts_at + reach
        ]
        return _numbered(near or later, number)
    if settled_at is not None:
        games = [it for it in games if it.earliest <= settled_at]
        if ended := [it for it in games if settled_at - it.starts_at <= _SETTLED_WITHIN]:
            return _numbered(ended, number)[-1:]
    games = [
        it
        for it in games
        if it.earliest - placed_at <= (_AHEAD_WITH_REMATCHES if it.league.has_rematches else _AHEAD)
    ]
    if not games:
        return []
    first = games[0]
    is_in_play = first.starts_at < placed_at
    rivals = [it for it in games if is_in_play or it.starts_at - first.starts_at < _SAME_DAY]
    return _numbered(
        rivals + [it for it in games if it.league != first.league and it not in rivals], number
    )


def _numbered(games: list[HeldGame], number: int | None) -> list[HeldGame]:
    """Choose within a doubleheader. If only one of its games is held, it may be either."""
    if number is None:
        return games
    return [games[number - 1]] if len(games) == 2 else []
