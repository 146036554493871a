"""Resolves what a caller typed to an event or a sport, or offers the valid alternatives."""

from difflib import get_close_matches

from typing_extensions import TypedDict

from oddsdesk.feeds.base import LiveFeed
from oddsdesk.feeds.registry import LIVE_FEEDS
from oddsdesk.matching.queries import query_terms, query_words
from oddsdesk.model.contracts import VENUES
from oddsdesk.model.events import Event
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import AWAY, HOME, SIDES
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.sports import sport_key, sport_names
from oddsdesk.model.time import CLOCK_SKEW, DAY, Instant, rfc3339
from oddsdesk.services.context import Transaction
from oddsdesk.services.games import Linker

HOW_TO_FILL = (
    "No odds have been imported or fetched yet. Run `oddsdesk import FILE`, or call refresh_odds "
    "with a key for The Odds API or after `oddsdesk config set espn true`. "
    "search_markets needs none of these."
)
_OF_ANY_GAME = {"game", "games", "match"}
_LONGEST_CODE = 3
"""A name is sought as a part of a text, where so few letters would be found anywhere."""
_STARTS_MOVE_BY = 2 * DAY


class EventHeader(TypedDict):
    event_id: str
    sport: str
    name: str
    home: str | None
    away: str | None
    starts_at: str
    start_is_date_only: bool


def header_of(event: Event) -> EventHeader:
    return EventHeader(
        event_id=event.event_id,
        sport=event.sport,
        name=event.name,
        home=event.home,
        away=event.away,
        starts_at=rfc3339(event.starts_at),
        start_is_date_only=event.start_is_date_only,
    )


def emptiness(db: Transaction) -> list[Missing]:
    """Return a note if the store has no odds, so that it is not read as "there are none"."""
    if db.events.any():
        return []
    return [
        Missing(what="sportsbook odds" if db.contracts.any() else "all data", why=_why_empty(db))
    ]


def _why_empty(db: Transaction) -> str:
    if db.hides_nothing:
        return HOW_TO_FILL
    return "Nothing is held from the sources that this key may read. See get_coverage."


def search_words(db: Transaction, query: str) -> list[list[str]]:
    """Return, for each term that an event's name must have, the spellings that stand for it."""
    typed = fold(query).split()
    words = [it for it in typed if it not in query_words("filler") | _OF_ANY_GAME] or typed
    found = []
    for term in query_terms(db.synonyms, query) if query else ():
        others = [name for name in term.same[1:] if len(name) > _LONGEST_CODE]
        if others and {*words} >= (own := {*term.same[0].split()}):
            found.append([term.same[0], *others])
            words = [word for word in words if word not in own]
    return found + [[word] for word in words]


def find_event(db: Transaction, event_id: str, now: Instant) -> Event:
    return find_game(Linker(db, now), event_id)


def find_game(linker: Linker, event_id: str) -> Event:
    """Return the game that has this id at any feed, as it was known at the linker's `as_of`."""
    check_as_of(linker.as_of, linker.now)
    event = linker.find(event_id)
    if event is None:
        raise _no_event(linker.db, event_id, linker.now)
    if known := linker.as_known([event]):
        return known[0]
    raise Refusal(
        "not_found",
        f"Nothing was known of this event at {rfc3339(linker.moment)}. "
        f"Its record begins at {rfc3339(event.first_listed_at)}.",
    )


def games_between(linker: Linker, sport: str | None, start: Instant, end: Instant) -> list[Event]:
    """Return the books' and the venues' games that may start between these times, each once."""
    db, now, as_of = linker.db, linker.now, linker.as_of
    # A feed that gives only a date stores the end of that day, and a start may have moved since.
    slack = 0 if as_of is None else _STARTS_MOVE_BY
    start, end = start - slack, end + slack + DAY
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


def own_event(db: Transaction, event_id: str, now: Instant) -> Event:
    """Return one odds feed's event alone. A venue's id gives the first event linked to it."""
    named = db.events.get(event_id, now)
    return named or at_the_books(find_event(db, event_id, now))._replace(links=())


def live_events(db: Transaction, game: Event, now: Instant) -> dict[LiveFeed, Event]:
    """Return the game as each live feed lists it, in order of priority."""
    events = {}
    for feed in sorted(LIVE_FEEDS, key=lambda feed: feed.about.priority):
        if game.feed == feed.key:
            events[feed] = game
        elif ids := [link.event_id for link in game.links if link.feed == feed.key]:
            events[feed] = own_event(db, ids[0], now)
    return events


def at_the_books(event: Event) -> Event:
    """Return the event without its venues, for questions that only the odds feeds can answer."""
    if event.feed in VENUES:
        raise Refusal(
            "not_found",
            "Only prediction venues list this game. get_board has its prices, and "
            "get_market_history each contract's past.",
            alternatives=[{"tool": "get_board", "event_id": event.event_id}],
        )
    return event._replace(links=event.book_links)


def _no_event(db: Transaction, event_id: str, now: Instant) -> Refusal:
    if db.contracts.event(event_id, now):
        return Refusal(
            "not_found",
            "This is a prediction venue's event, and no game of a known league. Pass its "
            "event_id to search_markets.",
            alternatives=[{"tool": "search_markets", "event_id": event_id}],
        )
    if not db.events.any() and not db.contracts.any():
        return Refusal("not_found", _why_empty(db))
    words = search_words(db, event_id)
    named = db.events.search(now, words=words, limit=5) if words else []
    return Refusal(
        "not_found",
        "No event has this id. list_events finds ids by team, sport or time.",
        alternatives=[header_of(candidate) for candidate in Linker(db, now).each_once(named)],
    )


def check_as_of(as_of: Instant | None, now: Instant) -> None:
    if as_of is not None and as_of > now + CLOCK_SKEW:
        raise Refusal(
            "invalid_argument", f"as_of is in the future; it is now {rfc3339(now)}. Leave it out."
        )


def sport_titles(db: Transaction, now: Instant) -> dict[str, str]:
    """Return the title of every sport that has events here or that a feed has listed."""
    held = {totals.sport: totals.sport for totals in db.events.sport_totals(now)}
    titles = held | db.captures.sport_titles()
    return {key: sport_names().get(key, [title])[0] for key, title in titles.items()}


def find_sport(db: Transaction, typed: str, now: Instant) -> str:
    key = sport_key(typed)
    if key in sport_names():
        return key
    titles = sport_titles(db, now)
    named = [known for known, title in titles.items() if key == known or fold(title) == fold(typed)]
    if len(named) == 1:
        return named[0]
    titles = titles or {known: names[0] for known, names in sport_names().items()}
    by_title = {fold(title): known for known, title in titles.items()}
    close = named or [known for known in titles if key in known]
    close = close or [by_title[title] for title in get_close_matches(fold(typed), by_title)]
    raise Refusal(
        "not_found",
        "No one sport has this name. Use one of these, or see list_sports.",
        alternatives=[{"sport": known, "title": titles[known]} for known in close or titles],
    )


def outcome_name(event: Event, outcome: str) -> str:
    team = {HOME: event.home, AWAY: event.away}.get(outcome)
    return team or (outcome.capitalize() if outcome in SIDES else outcome)
