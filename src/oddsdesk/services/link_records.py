"""Reads what linking needs about any number of games, in a fixed number of statements."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence, Set
from functools import cached_property, partial
from itertools import groupby, permutations
from operator import attrgetter
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from oddsdesk.matching.fixtures import REACH, Fixture, fixture_of
from oddsdesk.matching.relistings import greatest_distance
from oddsdesk.matching.team_aliases import League, Words, is_swapped, match_keys
from oddsdesk.model.batches import Batch
from oddsdesk.model.contracts import VENUES
from oddsdesk.model.events import Event
from oddsdesk.model.games import Sides
from oddsdesk.model.time import DAY, Instant
from oddsdesk.services.context import Transaction

if TYPE_CHECKING:
    from oddsdesk.model.games import Matchup
    from oddsdesk.store.markets.games import Pairing

_LeagueDay = tuple[League, int]
_Game = TypeVar("_Game", "Pairing", "Matchup")
_Listed = TypeVar("_Listed")
_START = attrgetter("starts_at")
_GAME_KEY = attrgetter("venue", "code", "game_key")


class _BySides(Generic[_Listed]):
    """Finds the games between two sides without comparing the names of all the others."""

    def __init__(
        self, league: League, games: list[_Listed], sides_of: Callable[[_Listed], Sides]
    ) -> None:
        self.games, self._league, self._sides_of = games, league, sides_of

    def like(self, sides: Sides) -> list[_Listed]:
        if not self.games:
            return []
        keys = match_keys(self._league, sides[0]) | match_keys(self._league, sides[1])
        places = sorted({at for key in keys for at in self._index.get(key, ())})
        return [
            self.games[at]
            for at in places
            if is_swapped(self._league, sides, self._sides_of(self.games[at])) is not None
        ]

    @cached_property
    def _index(self) -> dict[Words, list[int]]:
        index: dict[Words, list[int]] = {}
        for at, game in enumerate(self.games):
            for name in self._sides_of(game):
                for key in match_keys(self._league, name):
                    index.setdefault(key, []).append(at)
        return index


class _Nearby(NamedTuple):
    """A league's games within reach of one day."""

    at_venues: _BySides[Fixture]
    at_books: _BySides["Pairing"]
    feeds: set[str]
    """The odds feeds that list any of them."""


class LinkRecords:
    """Keeps the events, listings and neighbouring games that one transaction has read."""

    def __init__(self, db: Transaction, now: Instant, as_of: Instant | None) -> None:
        self._as_of = as_of
        self.events = Batch(partial(db.events.named, now=now))
        self.venue_events = Batch(partial(db.contracts.events_of, now=now))
        self.listings = Batch(partial(_listings, db, self.events, now if as_of is None else as_of))
        self.quoted = {
            until: Batch(partial(db.snapshots.quoted, until=until))
            for until in (now, now if as_of is None else as_of)
        }
        self._nearby = Batch(partial(_nearby, db))
        self._peers: dict[Fixture, tuple[list[Fixture], list[str]]] = {}

    def expect(self, seeds: Sequence[Fixture]) -> None:
        """Announce the fixtures that will be linked, so that each read serves all of them."""
        self._nearby.expect((seed.league, seed.starts_at // DAY) for seed in seeds)
        for seed in seeds:
            self.peers(seed)

    def as_listed(self, event_id: str) -> Event | None:
        """Return an odds feed's event as it was listed at `as_of`, or None if it was not yet."""
        return (self.events if self._as_of is None else self.listings).get(event_id)

    def peers(self, seed: Fixture) -> tuple[list[Fixture], list[str]]:
        """Return the venues' fixtures and the feeds' ids that have its two sides near its time."""
        if seed not in self._peers:
            at_venues, at_books = self._find_peers(seed)
            ids = [each.event_id for each in at_books]
            self._peers[seed] = at_venues, ids
            self.events.expect(ids)
            self.listings.expect(ids)
            self.venue_events.expect(each.event_ids[0] for each in (seed, *at_venues))
        return self._peers[seed]

    def _find_peers(self, seed: Fixture) -> tuple[list[Fixture], list["Pairing"]]:
        nearby = self._nearby[seed.league, seed.starts_at // DAY]
        at_venues = nearby.at_venues.like(seed.sides)
        event = None if seed.feed in VENUES else self.events[seed.event_ids[0]]
        # A start may have moved since `as_of`.
        reach = greatest_distance(event) if event and self._as_of is None else REACH

        def may_join(each: "Pairing") -> bool:
            is_near = each.feed != seed.feed or abs(each.starts_at - seed.starts_at) <= reach
            return is_near and each.event_id not in seed.event_ids

        has_rival = nearby.feeds - {seed.feed} or any(
            map(may_join, _between(nearby.at_books.games, seed.starts_at, seed.starts_at, reach))
        )
        at_books = nearby.at_books.like(seed.sides) if at_venues or has_rival else []
        if not (at_venues or any(map(may_join, at_books))):
            return [], []
        for one, other in permutations(at_books, 2):
            if one.feed == other.feed and abs(one.starts_at - other.starts_at) <= reach:
                for batch in self.quoted.values():
                    batch.expect([one.event_id])
        return at_venues, at_books


def _listings(
    db: Transaction, events: Batch[str, Event], moment: Instant, ids: Set[str]
) -> dict[str, Event]:
    events.expect(ids)
    known = db.events.as_known(filter(None, map(events.get, ids)), moment)
    return {event_id: event for event_id, (event, _) in known.items()}


def _nearby(db: Transaction, wanted: Set[_LeagueDay]) -> dict[_LeagueDay, _Nearby]:
    leagues, days = {league for league, _ in wanted}, [day for _, day in wanted]
    start, end = min(days) * DAY - REACH, (max(days) + 1) * DAY + REACH
    pairings = sorted(db.games.pairings(leagues, start, end), key=_START)
    matchups = sorted(db.games.matchups(leagues, start, end), key=_START)
    found = {}
    for league, day in wanted:
        listed = [m for m in _within_reach(matchups, day) if (m.venue, m.code) in league.codes]
        games = groupby(sorted(listed, key=_GAME_KEY), _GAME_KEY)
        at_books = _within_reach(pairings, day)
        if len(leagues) > 1:
            at_books = [each for each in at_books if db.team_aliases.league(each.sport) is league]
        at_venues = [fixture_of(league, list(its)) for _, its in games]
        found[league, day] = _Nearby(
            _BySides(league, at_venues, attrgetter("sides")),
            _BySides(league, at_books, attrgetter("home", "away")),
            {each.feed for each in at_books},
        )
    return found


def _within_reach(by_start: list[_Game], day: int) -> list[_Game]:
    return _between(by_start, day * DAY, (day + 1) * DAY, REACH)


def _between(by_start: list[_Game], start: Instant, end: Instant, reach: int) -> list[_Game]:
    first = bisect_left(by_start, start - reach, key=_START)
    return by_start[first : bisect_right(by_start, end + reach, key=_START)]
