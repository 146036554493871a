"""Chooses the games that a scan covers."""

from typing import NamedTuple

from oddsdesk.model.events import Event
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import DAY, HOUR, Instant
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import check_as_of, find_game, find_sport
from oddsdesk.services.scans.arguments import ScanQuery

MAX_GAMES = 1000
_IN_PLAY_FOR = 6 * HOUR
_STARTS_MOVE_BY = 2 * DAY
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
    if query.event_id:
        events = [_named_game(linker, query.event_id, sport)]
        earliest = query.starts_after or 0
    else:
        earliest = moment - _IN_PLAY_FOR if query.starts_after is None else query.starts_after
        events = _games_between(linker, sport, earliest, query.starts_before)
    latest = moment + _FAR_AHEAD if query.starts_before is None else query.starts_before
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


def _games_between(
    linker: Linker, sport: str | None, start: Instant, end: Instant | None
) -> list[Event]:
    db, now, as_of = linker.db, linker.now, linker.as_of
    # A feed that gives only a date stores the end of that day, and a start may have moved since.
    slack = 0 if as_of is None else _STARTS_MOVE_BY
    start, end = start - slack, linker.moment + _FAR_AHEAD if end is None else end + slack + DAY
    at_books = db.events.search(
        now, sport=sport, starts_after=start, starts_before=end, listed_by=as_of
    )
    games = {game.event_id: game for game in linker.each_once(at_books)}
    linked = {event_id for game in games.values() for event_id in game.ids}
    matchups = (
        db.games.matchups([db.team_aliases.league(sport)], start, end)
        if sport
        else db.games.matchups_between(start, end)
    )
    if others := [each.event_id for each in matchups if each.event_id not in linked]:
        games |= {game.event_id: game for game in linker.find_all(others)}
    return [game for game in linker.as_known(list(games.values())) if game.status != "vanished"]


def _by_start(event: Event) -> tuple[Instant, str]:
    return event.begins_by, event.event_id
