"""Finds the game of a bet among fixtures, by its teams and its times."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from oddsdesk.matching.bet_wordings import Wording
from oddsdesk.matching.team_aliases import (
    NO_FIT,
    PARTLY,
    WHOLLY,
    League,
    fit,
    name_parts,
    teams_named,
)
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

    @property
    def middle(self) -> Instant:
        return (self.earliest + self.starts_at) // 2


class BetTimes(NamedTuple):
    placed_at: Instant
    starts_at: Instant | None
    settled_at: Instant | None
    """Only where the bet waited for this game's end, which a cash-out or a parlay may not."""
    day_hours: int = 0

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


def _typed_keys(league: League, typed: str) -> set[str]:
    """Return keys of which every team that `names_team` accepts has at least one."""
    coded = _CODE.fullmatch(typed)
    after_code = _typed_keys(league, coded[2]) if coded and coded[2] else set()
    return {*name_parts(league, typed), *fold(typed).split(), *after_code}


def _team_keys(league: League, team: str) -> set[str]:
    words = fold(team).split()
    codes = (word[:length] for word in words for length in (2, 3, 4))
    return {*name_parts(league, team), *words, *codes, "".join(word[0] for word in words)}


def side_of(league: League, name: str, sides: Sides) -> int | None:
    first, second = (names_team(league, name, side) for side in sides)
    return None if first == second else int(second > first)


def _ends_with(league: League, text: str, team: str) -> bool:
    """Whether a text ends with the team. One word, such as State, must be all of some name."""
    words = text.split()
    return any(
        names_team(league, " ".join(words[-count:]), team) > PARTLY * (count == 1)
        for count in range(1, min(len(words), _LONGEST_NAME) + 1)
    )


class GameIndex:
    def __init__(self, games: Iterable[HeldGame]) -> None:
        self._of_team: dict[tuple[League, str], list[tuple[HeldGame, str]]] = defaultdict(list)
        for game in games:
            for team, opponent in (game.sides, game.sides[::-1]):
                self._of_team[game.league, team].append((game, opponent))
        self._teams: dict[League, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for league, team in self._of_team:
            for key in _team_keys(league, team):
                self._teams[league][key].append(team)
        self._named: dict[tuple[League | None, str], list[tuple[int, HeldGame, str]]] = {}

    def candidates(
        self, wording: Wording, league: League | None, times: BetTimes
    ) -> list[HeldGame]:
        """Return the games within the bet's times whose teams fit it."""
        (first, last), (*others, name) = times.span, wording.teams
        near = [it for it in self._games_of(league, name) if first <= it[1].starts_at <= last]
        if others:
            named = [game for _, game, rival in near if names_team(game.league, others[0], rival)]
            return named or [it for _, it, rival in near if _ends_with(it.league, others[0], rival)]
        # With no opponent to confirm it, the name must mean just one team.
        best = max((score for score, _, _ in near), default=NO_FIT)
        near = [each for each in near if each[0] == best]
        teams = {
            (it.league, best == WHOLLY or min({*it.sides} - {rival}, default=""))
            for _, it, rival in near
        }
        return [game for _, game, _ in near] if len(teams) == 1 else []

    def _games_of(self, league: League | None, name: str) -> list[tuple[int, HeldGame, str]]:
        if (league, name) not in self._named:
            self._named[league, name] = [
                (score, *each)
                for its in self._teams
                if league in (None, its)
                for team in self._teams_like(its, name)
                if (score := names_team(its, name, team))
                for each in self._of_team[its, team]
            ]
        return self._named[league, name]

    def _teams_like(self, league: League, name: str) -> list[str]:
        """Return the few teams worth scoring, since a ledger may hold thousands of names."""
        teams = self._teams[league]
        return sorted({team for key in _typed_keys(league, name) for team in teams.get(key, ())})


def meant_among(games: Sequence[HeldGame], times: BetTimes, number: int | None) -> list[HeldGame]:
    """Return the games that the bet may be on. Each game is given once, and just one is a tie."""
    games = sorted(games, key=lambda game: game.starts_at)
    placed_at, starts_at, settled_at, day_hours = times
    if day_hours:
        day = starts_at or placed_at
        games = [it for it in games if it.middle >= day]
        on_the_day = [
            it for it in games if it.middle < day + (DAY if it.is_date_only else day_hours * HOUR)
        ]
        if starts_at is not None or (on_the_day and settled_at is None):
            return _numbered(on_the_day, number)
    if starts_at is not None:
        near = [it for it in games if it.earliest - HOUR <= starts_at <= it.starts_at + HOUR]
        moved = [it for it in games if abs(it.middle - starts_at) < _SAME_DAY]
        return _numbered(near or moved, number)
    if settled_at is not None:  # Some books stamp a settlement with the scheduled start.
        games = [it for it in games if it.earliest <= settled_at + HOUR // 2]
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
