"""Chooses the games that a scan covers."""

from typing import NamedTuple

from oddsdesk.model.events import Event
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import DAY, HOUR, Instant
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import check_as_of, find_game, find_sport, games_between
from oddsdesk.services.scans.arguments import ScanQuery

MAX_GAMES = 1000
_IN_PLAY_FOR = 6 * HOUR
_FAR_AHEAD = 3650 * DAY


class ChosenGames(NamedTuple):
    events: list[Event]
    """Each game once, by its start."""
    started: int
    """How many games were left out because they had begun."""
    missing: list[Missing]


def choose_games(linker: Linker, query: ScanQuery) -> ChosenGames:
    """Return the games of the books and of the venues that fit the query."""
    check_as_of(query.as_of, linker.now)
    moment = linker.moment
    sport = query.sport and find_sport(linker.db, query.sport, linker.now)
    latest = moment + _FAR_AHEAD if query.starts_before is None else query.starts_before
    if query.event_id:
        events = [_named_game(linker, query.event_id, sport)]
        earliest = query.starts_after or 0
    else:
        earliest = moment - _IN_PLAY_FOR if query.starts_after is None else query.starts_after
        events = games_between(linker, sport, earliest, latest)
    events = [event for event in events if earliest <= event.begins_by <= latest]
    ahead = [e for e in events if e.begins_by > moment and e.status != "finished"]
    chosen = sorted(events if query.include_started else ahead, key=_by_start)
    missing = []
    if len(chosen) > MAX_GAMES:
        why = f"Only the first {MAX_GAMES} were searched. Name a sport or starts_before."
        missing.append(Missing(what=f"{len(chosen) - MAX_GAMES} later games", why=why))
    return ChosenGames(chosen[:MAX_GAMES], len(events) - len(chosen), missing)


def _named_game(linker: Linker, event_id: str, sport: str | None) -> Event:
    event, league = find_game(linker, event_id), linker.db.team_aliases.league
    if sport and league(sport) is not league(event.sport):
        raise Refusal(
            "invalid_argument",
            f"This event is in {event.sport}, not {sport}. Leave sport out.",
            alternatives=[{"event_id": event.event_id}],
        )
    return event


def _by_start(event: Event) -> tuple[Instant, str]:
    return event.begins_by, event.event_id
