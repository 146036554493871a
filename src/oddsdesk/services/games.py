"""Links the feeds' and venues' events on one game into a single event.

Links are worked out at each read, from what the caller's grants allow. So they cannot depend on the
order of imports, fall behind a start that moved, or give a hidden feed away.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from oddsdesk.matching.fixtures import Fixture, LinkedFixtures, fixture_of, game_of
from oddsdesk.matching.relistings import are_one_game, is_replaced
from oddsdesk.model.contracts import VENUES
from oddsdesk.model.events import Event, EventLink, EventStatus, game_name
from oddsdesk.model.games import ManualOverride
from oddsdesk.model.time import Instant
from oddsdesk.services.context import Transaction
from oddsdesk.services.game_contracts import GameContracts, ParsedListings
from oddsdesk.services.link_records import LinkRecords

EVENTS = "event"
"""The kind of an override between two events."""


class Linker:
    """Links the events of one transaction. It reads in batches, and keeps what it has read."""

    def __init__(
        self,
        db: Transaction,
        now: Instant,
        as_of: Instant | None = None,
        parsed: ParsedListings | None = None,
    ) -> None:
        """Set up a linker. With `as_of`, a feed's ids are joined by what was known of them then."""
        self.db, self.now, self.as_of = db, now, as_of
        self._team_aliases = db.team_aliases
        self.moment = now if as_of is None else as_of
        self.contracts = GameContracts(db, parsed)
        self._records = LinkRecords(db, now, as_of)
        self._events = self._records.events

    @cached_property
    def _overrides(self) -> list[ManualOverride]:
        return self.db.overrides.of_kind(EVENTS)

    def find(self, event_id: str, *, as_named: bool = False) -> Event | None:
        """Return the game that has this id. `as_named` keeps a feed's own id, names and start."""
        if event := self._events.get(event_id):
            return self.linked(event, as_named=as_named)
        fixture = self._at_venue(event_id)
        return self._event_of(self.game(fixture)) if fixture else None

    def find_all(self, event_ids: Sequence[str]) -> list[Event]:
        """Return each game that has one of these ids at any feed or venue, once."""
        self._events.expect(event_ids)
        self.contracts.matchups.expect(event_ids)
        self._records.expect(list(filter(None, map(self.fixture, event_ids))))
        return list({game.event_id: game for game in map(self.find, event_ids) if game}.values())

    def linked(self, event: Event, *, as_named: bool = False) -> Event:
        if (fixture := self._of_event(event)) is None:
            return event
        game = self.game(fixture)
        own = next(each for each in game if each.event_ids == fixture.event_ids)
        return self._event_of(game, own if as_named else None) if len(game) > 1 else event

    def each_once(self, events: Sequence[Event]) -> list[Event]:
        self._records.expect(list(filter(None, map(self._of_event, events))))
        return list({game.event_id: game for game in map(self.linked, events)}.values())

    def as_known(self, games: Sequence[Event]) -> list[Event]:
        """Return the games known at `as_of`, as the first feed to have listed each gave it."""
        if (moment := self.as_of) is None:
            return list(games)
        self._records.listings.expect(key for game in games for key in game.ids)
        known = {game.event_id: then for game in games if (then := self._as_listed(game))}
        others = [game for game in games if game.event_id not in known]
        contracts = self.contracts.of(others)
        self.contracts.expect_prices(chain(*contracts), moment)
        for game, its in zip(others, contracts, strict=True):
            if any(self.contracts.listed_prices(each.listed, moment) for each in its):
                status: EventStatus = "upcoming" if game.starts_at > moment else "live"
                known[game.event_id] = game._replace(
                    completed=False, home_score=None, away_score=None, status=status
                )
        return [known[game.event_id] for game in games if game.event_id in known]

    def _as_listed(self, game: Event) -> Event | None:
        for event_id in () if game.feed in VENUES else game.ids:
            if then := self._records.as_listed(event_id):
                if event_id == game.event_id:
                    return then._replace(links=game.links)
                return then._replace(links=self.linked(self._events[event_id], as_named=True).links)
        return None

    def fixture(self, event_id: str) -> Fixture | None:
        event = self._events.get(event_id)
        return self._of_event(event) if event else self._at_venue(event_id)

    def game(self, wanted: Fixture) -> LinkedFixtures:
        pool: dict[str, Fixture] = {}
        seeds, sought = [wanted], set(wanted.event_ids)
        while seeds:
            seed = seeds.pop()
            pool |= {each.event_ids[0]: each for each in self._peers(seed)}
            pool[seed.event_ids[0]] = seed
            held = {event_id for each in pool.values() for event_id in each.event_ids}
            pairs = [{each.one, each.other} for each in self._overrides]
            partners = {key for pair in pairs if pair & held for key in pair} - sought
            sought |= partners
            seeds += filter(None, map(self.fixture, sorted(partners)))
        if len(pool) == 1:
            return {wanted: False}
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
        if (own := self._records.as_listed(own_id)) is None:
            return fixture._replace(yields_to_others=True)
        others = filter(None, map(self._records.as_listed, same))
        return fixture._replace(
            starts_at=own.starts_at,
            has_vanished=own.status == "vanished",
            yields_to_others=any(is_replaced(own, other) for other in others),
        )

    def _are_one(self, one_id: str, other_id: str) -> bool:
        """Whether two ids of a feed are one game. One listed after `as_of` is judged as of now."""
        pair = {one_id, other_id}
        if any(r.verdict == "different" and {r.one, r.other} == pair for r in self._overrides):
            return False
        one, other = map(self._records.as_listed, (one_id, other_id))
        until = self.as_of
        if one is None or other is None or until is None:
            one, other, until = self._events[one_id], self._events[other_id], self.now
        return are_one_game(one, other, lambda event: self._records.quoted[until][event.event_id])

    def _peers(self, seed: Fixture) -> list[Fixture]:
        at_venues, at_books = self._records.peers(seed)
        return [*at_venues, *filter(None, (self._of_event(self._events[key]) for key in at_books))]

    def _of_event(self, event: Event) -> Fixture | None:
        if event.home is None or event.away is None:
            return None
        self._events.put(event.event_id, event)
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
        if not (matchups := self.contracts.matchups.get(event_id)):
            return None
        league = self._team_aliases.at_venue(matchups[0].venue, matchups[0].code)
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
            theirs = None if link.feed in VENUES else self._events[link.event_id]
            if theirs and theirs.completed and not event.completed:
                home, away = (theirs.home_score, theirs.away_score)[:: -1 if link.is_swapped else 1]
                event = event._replace(
                    completed=True, status="finished", home_score=home, away_score=away
                )
        return event._replace(links=tuple(links))

    def _listed(self, fixture: Fixture) -> Event:
        """Return the event for a game that only the venues list."""
        held = self._records.venue_events[fixture.event_ids[0]]
        home, away = map(fixture.league.title_of, fixture.sides)
        has_begun = held.status == "upcoming" and fixture.starts_at <= self.now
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
