"""One event for one game.

Links are worked out at each read, from what is in the caller's sight. So they cannot depend on
the order of imports, fall behind a start that moved, or give a hidden feed away.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from oddsdesk.matching.fixtures import REACH, Fixture, LinkedFixtures, game_of
from oddsdesk.matching.relistings import are_one_game, greatest_distance, is_replaced
from oddsdesk.matching.selections import Selection, Unclear, home_and_away, selection_of
from oddsdesk.matching.team_aliases import League, is_swapped
from oddsdesk.model.contracts import VENUES, Listed, Terms
from oddsdesk.model.events import Event, EventLink, EventStatus, game_name
from oddsdesk.model.games import Matchup
from oddsdesk.model.time import DAY, Instant

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction
    from oddsdesk.store.markets.games import Pairing

EVENTS = "event"
"""The kind of an override between two events."""


class LinkedContract(NamedTuple):
    listed: Listed
    terms: Terms
    selection: Selection
    """With the sides of the event that it was asked for."""


class Linker:
    """It keeps what it has read, so one serves a whole transaction."""

    def __init__(self, db: "Transaction", now: Instant, as_of: Instant | None = None) -> None:
        """With `as_of`, one feed's ids are joined by what was known of them then."""
        self._db, self._now, self._as_of, self._team_aliases = db, now, as_of, db.team_aliases
        self._overrides = db.overrides.of_kind(EVENTS)
        self._pairings: dict[tuple[str, int], list[Pairing]] = {}
        self._with_matchups: dict[tuple[str, int], list[Fixture]] = {}
        self._events: dict[str, Event] = {}

    def find(self, event_id: str, *, as_named: bool = False) -> Event | None:
        """The game that has this id. `as_named` keeps an odds feed's own id, names and start."""
        if event := self._db.events.get(event_id, self._now):
            return self.linked(event, as_named=as_named)
        fixture = self._at_venue(event_id)
        return self._event_of(self.game(fixture)) if fixture else None

    def linked(self, event: Event, *, as_named: bool = False) -> Event:
        if (fixture := self._of_event(event)) is None:
            return event
        game = self.game(fixture)
        own = next(each for each in game if each.event_ids == fixture.event_ids)
        return self._event_of(game, own if as_named else None) if len(game) > 1 else event

    def as_known(self, event: Event, moment: Instant) -> Event | None:
        """With the names and the start that its first feed to have listed it by then gave it."""
        for event_id in () if event.feed in VENUES else event.ids:
            named = self._db.events.get(event_id, self._now) if event.links else event
            if named and (known := self._db.events.as_known(named, moment)):
                links = self.linked(named, as_named=True).links if event.links else ()
                return known[0]._replace(links=links)
        listed = [each.listed for each in linked_contracts(self._db, event)]
        if not self._db.games.best_prices(listed, moment):
            return None
        status: EventStatus = "upcoming" if event.starts_at > moment else "live"
        return event._replace(completed=False, home_score=None, away_score=None, status=status)

    def each_once(self, events: Iterable[Event]) -> list[Event]:
        return list({game.event_id: game for game in map(self.linked, events)}.values())

    def fixture(self, event_id: str) -> Fixture | None:
        event = self._db.events.get(event_id, self._now)
        return self._of_event(event) if event else self._at_venue(event_id)

    def game(self, wanted: Fixture) -> LinkedFixtures:
        pool: dict[str, Fixture] = {}
        seeds, sought = [wanted], set(wanted.event_ids)
        while seeds:
            seed = seeds.pop()
            pool |= {each.event_ids[0]: each for each in self._peers(seed)}
            pool[seed.event_ids[0]] = seed
            held = {event_id for each in pool.values() for event_id in each.event_ids}
            ruled = [{each.one, each.other} for each in self._overrides]
            partners = {key for pair in ruled if pair & held for key in pair} - sought
            sought |= partners
            seeds += filter(None, map(self.fixture, sorted(partners)))
        pool[wanted.event_ids[0]] = wanted
        marked = {key: self._with_other_ids(each, pool.values()) for key, each in pool.items()}
        return game_of(marked[wanted.event_ids[0]], marked.values(), self._overrides)

    def _with_other_ids(self, fixture: Fixture, pool: Iterable[Fixture]) -> Fixture:
        """Mark an odds feed's fixture with that feed's other ids for the same game."""
        ids = [each.event_ids[0] for each in pool if each.feed == fixture.feed and each != fixture]
        own_id = fixture.event_ids[0]
        same = [key for key in ids if fixture.feed not in VENUES and self._are_one(own_id, key)]
        if not same:
            return fixture
        fixture = fixture._replace(other_ids=frozenset(same))
        if (own := self._then(own_id)) is None:
            return fixture._replace(yields_to_others=True)
        others = filter(None, map(self._then, same))
        return fixture._replace(
            starts_at=own.starts_at,
            has_vanished=own.status == "vanished",
            yields_to_others=any(is_replaced(own, other) for other in others),
        )

    def _are_one(self, one_id: str, other_id: str) -> bool:
        """An id that came after `as_of` has no price by then, so it is joined as it is now."""
        pair = {one_id, other_id}
        if any(r.verdict == "different" and {r.one, r.other} == pair for r in self._overrides):
            return False
        one, other, until = self._then(one_id), self._then(other_id), self._as_of
        if one is None or other is None or until is None:
            one, other, until = self._events[one_id], self._events[other_id], self._now
        return are_one_game(one, other, partial(self._db.linked.quoted_under_own_id, until=until))

    def _then(self, event_id: str) -> Event | None:
        """Return an odds feed's event as it was listed at `as_of`, or None if it was not yet."""
        if self._as_of is None:
            return self._events[event_id]
        known = self._db.events.as_known(self._events[event_id], self._as_of)
        return known[0] if known else None

    def _peers(self, seed: Fixture) -> list[Fixture]:
        """Whatever has the same two sides at about that time."""
        league = seed.league

        def is_like(home: str, away: str) -> bool:
            return is_swapped(league, seed.sides, (home, away)) is not None

        key = league.key, seed.starts_at // DAY
        if key not in self._pairings:
            self._pairings[key] = self._db.games.pairings(league, *_span(seed))
        at_books = self._pairings[key]
        found = [each for each in self._matchups_near(seed) if is_like(*each.sides)]
        if not (found or any(is_like(e.home, e.away) for e in self._may_join(seed, at_books))):
            return []
        for pairing in (each for each in at_books if is_like(each.home, each.away)):
            event = self._events.get(pairing.event_id)
            event = event or self._db.events.get(pairing.event_id, self._now)
            found += filter(None, [event and self._of_event(event)])
        return found

    def _may_join(self, seed: Fixture, pairings: list["Pairing"]) -> Iterable["Pairing"]:
        """Leave out the seed, and those of its own feed that start too far off to be its game."""
        event = self._events.get(seed.event_ids[0])
        # A start may have moved since `as_of`.
        reach = greatest_distance(event) if event and self._as_of is None else REACH
        return (
            each
            for each in pairings
            if each.feed != seed.feed or abs(each.starts_at - seed.starts_at) <= reach
            if each.event_id not in seed.event_ids
        )

    def _matchups_near(self, seed: Fixture) -> list[Fixture]:
        def game_key(matchup: Matchup) -> tuple[str, str, str]:
            return matchup.venue, matchup.code, matchup.game_key

        key = seed.league.key, seed.starts_at // DAY
        if key not in self._with_matchups:
            matchups = sorted(self._db.games.matchups(seed.league, *_span(seed)), key=game_key)
            self._with_matchups[key] = [
                fixture_of(seed.league, list(its)) for _, its in groupby(matchups, game_key)
            ]
        return self._with_matchups[key]

    def _of_event(self, event: Event) -> Fixture | None:
        if event.home is None or event.away is None:
            return None
        self._events[event.event_id] = event
        return Fixture(
            (event.event_id,),
            event.feed,
            self._team_aliases.league(event.sport),
            (event.home, event.away),
            event.starts_at,
            event.start_is_date_only,
            event.first_starts_at,
            event.status == "vanished",
        )

    def _at_venue(self, event_id: str) -> Fixture | None:
        matchups = self._db.games.matchups_of(event_id)
        league = (
            self._team_aliases.at_venue(matchups[0].venue, matchups[0].code) if matchups else None
        )
        return fixture_of(league, matchups) if league else None

    def _event_of(self, game: LinkedFixtures, lead: Fixture | None = None) -> Event:
        lead = lead or next(iter(game))
        event = self._listed(lead) if lead.feed in VENUES else self._events[lead.event_ids[0]]
        links = [
            EventLink(key, each.feed, each.sides[1], each.starts_at, swapped != game[lead])
            for each, swapped in game.items()
            for key in each.event_ids
            if key != event.event_id
        ]
        for link in links:
            theirs = self._events.get(link.event_id)
            if theirs and theirs.completed and not event.completed:
                home, away = (theirs.home_score, theirs.away_score)[:: -1 if link.is_swapped else 1]
                event = event._replace(
                    completed=True, status="finished", home_score=home, away_score=away
                )
        return event._replace(links=tuple(links))

    def _listed(self, fixture: Fixture) -> Event:
        """A game that only the venues list."""
        held = self._db.contracts.event(fixture.event_ids[0], self._now)
        if held is None:
            raise RuntimeError("a venue's game has outlived its event")
        home, away = map(fixture.league.title_of, fixture.sides)
        has_begun = held.status == "upcoming" and fixture.starts_at <= self._now
        return Event(
            event_id=held.event.event_id,
            feed=fixture.feed,
            feed_key=held.event.key,
            sport=fixture.league.key,
            name=game_name(home, away),
            home=home,
            away=away,
            starts_at=fixture.starts_at,
            start_is_date_only=fixture.start_is_date_only,
            first_starts_at=fixture.scheduled_at or fixture.starts_at,
            first_listed_at=held.evidence.at,
            last_listed_at=held.evidence.at,
            completed=False,
            home_score=None,
            away_score=None,
            status="live" if has_begun else held.status,
        )


def fixture_of(league: League, matchups: Sequence[Matchup]) -> Fixture:
    """Of one venue's events on one game."""
    ordered = sorted(matchups, key=lambda each: (not each.has_winner, each.event_id))
    timed = min(ordered, key=lambda each: each.start_is_date_only)
    return Fixture(
        tuple(each.event_id for each in ordered),
        timed.venue,
        league,
        home_and_away(league, ordered[0]),
        timed.starts_at,
        timed.start_is_date_only,
        timed.scheduled_at,
    )


def linked_contracts(db: "Transaction", event: Event) -> list[LinkedContract]:
    """The venues' contracts on the whole of this game."""
    swapped = event.venue_events
    responses: dict[str | None, tuple[League, Matchup, bool]] = {}
    for event_id in swapped:
        matchups = [] if event_id in responses else db.games.matchups_of(event_id)
        for matchup in matchups:
            if league := db.team_aliases.at_venue(matchup.venue, matchup.code):
                sides = fixture_of(league, matchups).sides
                own = is_swapped(league, sides, home_and_away(league, matchup))
                if own is not None:
                    responses[matchup.event_id] = league, matchup, own != swapped[event_id]
    found = []
    for listed, terms in db.games.markets([key for key in responses if key]):
        league, matchup, is_other_way = responses[listed.contract.event_id]
        with suppress(Unclear):
            selection = listed.event and selection_of(
                league, matchup, listed.event, listed.contract, terms
            )
            if selection:
                found.append(
                    LinkedContract(
                        listed, terms, selection.swapped() if is_other_way else selection
                    )
                )
    return found


def _span(seed: Fixture) -> tuple[Instant, Instant]:
    day = seed.starts_at // DAY * DAY
    return day - REACH, day + DAY + REACH
