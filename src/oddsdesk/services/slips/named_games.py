"""Finds the game of a leg, by its id or by the names of its teams."""

from collections.abc import Sequence

from oddsdesk.model.events import Event
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import SIDES
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY, HOUR, rfc3339
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import check_as_of, find_game, games_between, search_words
from oddsdesk.services.slips.arguments import Leg

_LOOKS_AHEAD = 14 * DAY
_SAME_DAY = 12 * HOUR


class GameFinder:
    """Finds games in one transaction. The coming games are read once, if a leg has no id."""

    def __init__(self, linker: Linker) -> None:
        check_as_of(linker.as_of, linker.now)
        self._linker = linker
        self._coming: list[Event] | None = None

    def game_of(self, leg: Leg) -> Event:
        if leg.event_id:
            return find_game(self._linker, leg.event_id)
        if not leg.game and fold(leg.outcome) in SIDES:
            raise Refusal("invalid_argument", "Name this bet's game, with event_id or game.")
        words = set(search_words(leg.game or leg.outcome))
        games = [game for game in self._coming_games() if words and words <= _words_of(game.name)]
        games = [game for game in games if words in _team_words(game)] or games
        if not games:
            raise Refusal(
                "not_found",
                "No game in the next two weeks has these names. Pass an event_id from list_events.",
            )
        if not _is_one_teams_next(games, words):
            raise Refusal(
                "invalid_argument",
                "Several games fit. Pass the event_id of one.",
                alternatives=[_as_choice(game) for game in games[:10]],
            )
        return games[0]

    def _coming_games(self) -> list[Event]:
        if self._coming is None:
            now = self._linker.moment
            games = games_between(self._linker, None, now, now + _LOOKS_AHEAD)
            ahead = (g for g in games if now < g.begins_by <= now + _LOOKS_AHEAD)
            self._coming = sorted(ahead, key=lambda game: (game.begins_by, game.event_id))
        return self._coming


def _is_one_teams_next(games: Sequence[Event], words: set[str]) -> bool:
    """Whether the words mean the same team in each game, and the first is alone on its day."""
    meant = {
        (game.sport, frozenset(frozenset(team) for team in _team_words(game) if team & words))
        for game in games
    }
    return len(meant) == 1 and all(g.begins_by - games[0].begins_by > _SAME_DAY for g in games[1:])


def _team_words(game: Event) -> list[set[str]]:
    return [_words_of(name) for name in (game.home, game.away) if name] or [_words_of(game.name)]


def _words_of(name: str) -> set[str]:
    return set(search_words(name))


def _as_choice(game: Event) -> dict[str, object]:
    return {"event_id": game.event_id, "name": game.name, "starts_at": rfc3339(game.starts_at)}
