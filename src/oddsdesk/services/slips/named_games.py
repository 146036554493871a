"""Finds the game of a leg, by its id or by the names of its teams."""

from collections.abc import Sequence
from itertools import chain

from oddsdesk.model.events import Event
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import SIDES
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import DAY, HOUR, rfc3339
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import check_as_of, find_game, games_between
from oddsdesk.services.slips.arguments import Leg

_LOOKS_AHEAD = 14 * DAY, 400 * DAY
"""The second is searched only for names that the first lacks, such as a future's."""
_IN_PLAY_FOR = 4 * HOUR
_SAME_DAY = 12 * HOUR
_LINKING_WORDS = {"vs", "v", "at", "versus", "game"}


class GameFinder:
    """Finds games in one transaction. The coming games are read once, if a leg has no id."""

    def __init__(self, linker: Linker) -> None:
        check_as_of(linker.as_of, linker.now)
        self._linker = linker
        self._within: dict[int, list[Event]] = {}
        self.missing: list[Missing] = []

    def with_its_side(self, leg: Leg, game: Event) -> Leg:
        """Return the leg with a nickname or a code replaced by the side that it names."""
        named = self._other_names(game).items()
        sides = [side for side, its in named if fold(leg.outcome) in map(fold, its)]
        return leg.model_copy(update={"outcome": sides[0]}) if len(sides) == 1 else leg

    def game_of(self, leg: Leg) -> Event:
        if leg.event_id:
            return find_game(self._linker, leg.event_id)
        if not leg.game and fold(leg.outcome) in SIDES:
            raise Refusal("invalid_argument", "Name this bet's game, with event_id or game.")
        words, now = _words_of(leg.game or leg.outcome), self._linker.moment
        for ahead in _LOOKS_AHEAD:
            named = [it for it in self._games(ahead) if words and words <= _words_of(it.name)]
            named = named or [it for it in self._games(ahead) if self._goes_by(it, words)]
            named = [game for game in named if words in _team_words(game)] or named
            if games := [game for game in named if game.begins_by > now]:
                break
        begun = [game for game in named if game.begins_by <= now and not game.completed]
        if not games:
            raise Refusal(
                "not_found",
                "No coming game has these names. Pass an event_id from list_events.",
                alternatives=[_as_choice(game) for game in begun[:10]],
            )
        if not _is_one_teams_next(games, words):
            raise Refusal(
                "invalid_argument",
                "Several games fit. Pass the event_id of one.",
                alternatives=[_as_choice(game) for game in games[:10]],
            )
        for game in begun:
            why = f"It has begun, so a later game is priced. Its event_id is {game.event_id}."
            self.missing.append(Missing(what=game.name, why=why))
        return games[0]

    def _goes_by(self, game: Event, words: set[str]) -> bool:
        """Whether the words are among the sides' other names, such as Bucs or KC."""
        others = chain(*self._other_names(game).values())
        return bool(words) and words <= _words_of(" ".join([game.name, *others]))

    def _other_names(self, game: Event) -> dict[str, list[str]]:
        league = self._linker.db.team_aliases.league(game.sport)
        sides = filter(None, (game.home, game.away))
        return {side: league.teams.get(league.title_of(side), []) for side in sides}

    def _games(self, ahead: int) -> list[Event]:
        """Return the games that may be in play or begin within this time, in order."""
        if ahead not in self._within:
            start, end = self._linker.moment - _IN_PLAY_FOR, self._linker.moment + ahead
            games = games_between(self._linker, None, start, end)
            within = (game for game in games if start < game.begins_by <= end)
            self._within[ahead] = sorted(within, key=lambda game: (game.begins_by, game.event_id))
        return self._within[ahead]

    def sports_of(self, leg: Leg) -> list[str]:
        """Return the sport of the leg's game or, if none is held, those with teams so named."""
        try:
            game = self.game_of(leg)
        except Refusal:
            words = set() if leg.event_id else _words_of(leg.game or leg.outcome)
            leagues = self._linker.db.team_aliases.leagues()
            names = ((it.key, chain(it.teams, *it.teams.values())) for it in leagues)
            return [key for key, its in names if words and words <= _words_of(" ".join(its))]
        return [game.sport] if game.status == "upcoming" else []


def _is_one_teams_next(games: Sequence[Event], words: set[str]) -> bool:
    """Whether the words mean the same team in each game, and the first is alone on its day."""
    meant = {
        (game.sport, frozenset(frozenset(team) for team in _team_words(game) if team & words))
        for game in games
    }
    has_one_side = len(games) == 1 or set.intersection(*({g.home, g.away} for g in games))
    if not (len(meant) == 1 and has_one_side):
        return False
    return all(g.begins_by - games[0].begins_by > _SAME_DAY for g in games[1:])


def _team_words(game: Event) -> list[set[str]]:
    return [_words_of(name) for name in (game.home, game.away) if name] or [_words_of(game.name)]


def _words_of(name: str) -> set[str]:
    return set(fold(name).split()) - _LINKING_WORDS


def _as_choice(game: Event) -> dict[str, object]:
    return {"event_id": game.event_id, "name": game.name, "starts_at": rfc3339(game.starts_at)}
