"""What linking reads and writes: games by league and time, their contracts, and overrides."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from functools import cache, lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, delete, exists, func, or_, select

from oddsdesk.matching.team_aliases import League
from oddsdesk.model.access import Grants
from oddsdesk.model.contracts import Contract, Listed, Terms, VenueEvent
from oddsdesk.model.games import BestBidOffer, ManualOverride, Matchup
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.tape import venue_of
from oddsdesk.model.time import DAY, MINUTE, Instant
from oddsdesk.store.core.given import given, given_table, is_given
from oddsdesk.store.core.grants import GrantedQueries, of_granted_venues
from oddsdesk.store.core.rows import Queries, in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.markets.contracts import decode_contract, decode_event, decode_terms
from oddsdesk.store.markets.game_tables import game_tops, overrides, venue_games
from oddsdesk.store.markets.tables import contract_terms, contracts, venue_events
from oddsdesk.store.odds.grants import seen_events
from oddsdesk.store.odds.tables import events
from oddsdesk.venues.registry import matchup_of, may_be_game

_LIVE_SLOT = 15 * MINUTE
_PRICES = BestBidOffer._fields[:-1]

_MARKETS = (
    select(contracts.c.body, contract_terms.c.body, contracts.c.sha256, contracts.c.seen_at)
    .join(contract_terms, contract_terms.c.id == contracts.c.id)
    .where(is_given(contracts.c.event_id))
    .order_by(contracts.c.market_id)
)
_VENUE_EVENTS = select(venue_events.c.body).where(is_given(venue_events.c.event_id))
_OVERRIDES = select(overrides).where(overrides.c.kind == bindparam("kind"))


class Pairing(NamedTuple):
    """The fields of an odds feed's event that show whether it may be a match."""

    event_id: str
    feed: str
    sport: str
    home: str
    away: str
    starts_at: Instant


def _is_shown(sha256: ColumnElement[str]) -> ColumnElement[bool]:
    """Whether the import that brought this capture has not been removed."""
    return exists().where(captures.c.sha256 == sha256, captures.c.visible)


class Games(GrantedQueries):
    def pairings(self, leagues: Iterable[League], start: Instant, end: Instant) -> list[Pairing]:
        sports = frozenset(sport for league in leagues for sport in league.sports)
        rows = self.connection.execute(_pairings(sports, self.grants), {"start": start, "end": end})
        return list(map(Pairing._make, rows.all()))

    def matchups(self, leagues: Iterable[League], start: Instant, end: Instant) -> list[Matchup]:
        if not (codes := frozenset(code for league in leagues for _, code in league.codes)):
            return []
        rows = self.connection.execute(_matchups(codes, self.grants), {"start": start, "end": end})
        return list(map(Matchup._make, rows.all()))

    def matchups_between(self, start: Instant, end: Instant) -> list[Matchup]:
        """Return the venues' games of every league that start in a window."""
        found = select(venue_games).where(venue_games.c.starts_at.between(start, end))
        rows = self.connection.execute(found).all()
        return [Matchup._make(row) for row in rows if self.grants.has_venue(row.venue)]

    def matchups_of(self, event_ids: Set[str]) -> dict[str, list[Matchup]]:
        """Return each event's matchup, with those of the venue's other events on its game."""
        found = defaultdict(list)
        for event_id, *row in self.connection.execute(_same_game(self.grants), given(event_ids)):
            found[event_id].append(Matchup._make(row))
        return found

    def markets_by_event(self, event_ids: Set[str]) -> dict[str, list[tuple[Listed, Terms]]]:
        return self._markets(self._venue_events(event_ids))

    def best_prices(
        self, markets: Set[tuple[str, Instant]]
    ) -> dict[tuple[str, Instant], BestBidOffer]:
        """Return each contract's prices as its listing last showed them by a moment."""
        return {
            (row.market_id, row.until): BestBidOffer(
                bid=row.bid,
                ask=row.ask,
                bid_size=row.bid_size,
                ask_size=row.ask_size,
                evidence=Evidence(row.sha256, venue_of(row.market_id), row.seen_at),
            )
            for row in self.connection.execute(_best_prices(), given(markets))
        }

    def times_listed(self, listed: Sequence[Listed]) -> dict[str, set[Instant]]:
        """Return the times at which each contract's listed prices may change."""
        times = {each.contract.market_id: {each.evidence.at} for each in listed}
        held = select(game_tops.c.market_id, game_tops.c.seen_at)
        its = held.where(is_given(game_tops.c.market_id))
        for market_id, at in self.connection.execute(its, given(times)):
            times[market_id].add(at)
        return times

    def derive(self, event_ids: Iterable[str | None]) -> dict[str, Matchup]:
        """Read again which game each of these events is about."""
        matchups_found: dict[str, Matchup] = {}
        for chunk in in_chunks({event_id for event_id in event_ids if event_id}):
            games = [event for event in self._venue_events(chunk) if may_be_game(event)]
            markets = self._markets(games)
            found = (
                matchup_of(game, [(listed.contract, terms) for listed, terms in its])
                for game in games
                if (its := markets[game.event_id])
            )
            matchups_found |= {matchup.event_id: matchup for matchup in found if matchup}
            gone = [event_id for event_id in chunk if event_id not in matchups_found]
            self.connection.execute(delete(venue_games).where(venue_games.c.event_id.in_(gone)))
        self._upsert(venue_games, [matchup._asdict() for matchup in matchups_found.values()])
        return matchups_found

    def keep_best_prices(
        self,
        listed: Iterable[Contract],
        matchups_found: dict[str, Matchup],
        seen: Evidence,
        *,
        imported: bool,
        anew: bool,
    ) -> None:
        """Keep every imported snapshot, and one live one a quarter of an hour in the last day."""
        rows = {}
        for contract in listed:
            game = matchups_found.get(contract.event_id or "")
            if game and (imported or 0 <= game.starts_at - seen.at <= DAY):
                rows[contract.market_id] = {
                    "market_id": contract.market_id,
                    "slot": seen.at if imported else seen.at // _LIVE_SLOT,
                    "seen_at": seen.at,
                    "sha256": seen.sha256,
                    **{name: getattr(contract, name) for name in _PRICES},
                }
        held = game_tops.c
        for chunk in in_chunks(list(rows)):
            theirs = held.market_id.in_(chunk)
            if anew:
                self.connection.execute(delete(game_tops).where(theirs, held.sha256 == seen.sha256))
            # The hash settles ties, so that the order of imports cannot.
            stays = select(held.market_id).where(
                theirs, held.slot == seen.at, held.sha256 > seen.sha256
            )
            for market_id in self.connection.scalars(stays).all():
                del rows[market_id]
        self._upsert(game_tops, list(rows.values()))

    def forget_best_prices(self, contract_ids: Collection[int]) -> None:
        theirs = select(contracts.c.market_id).where(contracts.c.id.in_(contract_ids))
        self.connection.execute(delete(game_tops).where(game_tops.c.market_id.in_(theirs)))

    def _venue_events(self, event_ids: Collection[str]) -> list[VenueEvent]:
        return list(map(decode_event, self.connection.scalars(_VENUE_EVENTS, given(event_ids))))

    def _markets(self, held: Iterable[VenueEvent]) -> dict[str, list[tuple[Listed, Terms]]]:
        by_id, found = {event.event_id: event for event in held}, defaultdict(list)
        for body, terms, sha256, at in self.connection.execute(_MARKETS, given(by_id)).all():
            contract = decode_contract(body)
            if contract.event_id and self.grants.has_venue(contract.venue):
                seen = Evidence(sha256, contract.venue, at)
                listed = Listed(contract, by_id[contract.event_id], seen)
                found[contract.event_id].append((listed, decode_terms(terms)))
        return found


class ManualOverrides(Queries):
    """Stores manual overrides. One counts for a caller who is granted both of its ids."""

    def of_kind(self, kind: str) -> list[ManualOverride]:
        return list(map(ManualOverride._make, self.connection.execute(_OVERRIDES, {"kind": kind})))

    def all(self) -> list[ManualOverride]:
        return list(
            map(ManualOverride._make, self.connection.execute(select(overrides).order_by("at")))
        )

    def put(self, override: ManualOverride) -> None:
        self.remove(override.kind, override.one, override.other)
        self._insert(overrides, [override._asdict()])

    def remove(self, kind: str, one: str, other: str) -> None:
        held, both = overrides.c, (one, other)
        between = held.kind == kind, held.one.in_(both), held.other.in_(both)
        self.connection.execute(delete(overrides).where(*between))


@lru_cache(maxsize=256)
def _pairings(sports: frozenset[str], grants: Grants) -> Select[*tuple[Any, ...]]:
    held = events.c
    is_its = (
        held.sport.startswith(sport[:-1], autoescape=True)
        if sport.endswith("*")
        else held.sport == sport
        for sport in sports
    )
    return select(*(held[name] for name in Pairing._fields)).where(
        or_(*is_its),
        held.starts_at.between(bindparam("start"), bindparam("end")),
        held.away.is_not(None),
        *seen_events(grants),
    )


@lru_cache(maxsize=256)
def _matchups(codes: frozenset[str], grants: Grants) -> Select[*tuple[Any, ...]]:
    held = venue_games.c
    return select(venue_games).where(
        or_(*(held.code == code for code in codes)),
        held.starts_at.between(bindparam("start"), bindparam("end")),
        *of_granted_venues(held.venue, grants),
    )


@lru_cache(maxsize=256)
def _same_game(grants: Grants) -> Select[*tuple[Any, ...]]:
    own, held = venue_games.alias("own").c, venue_games.c
    return select(own.event_id, venue_games).where(
        is_given(own.event_id),
        *(held[name] == own[name] for name in ("game_key", "code", "venue")),
        *of_granted_venues(held.venue, grants),
    )


@cache
def _best_prices() -> Select[*tuple[Any, ...]]:
    asked, held = given_table(market_id=str, until=int).c, game_tops.c
    earlier = game_tops.alias("earlier").c
    last = select(func.max(earlier.seen_at)).where(
        earlier.market_id == asked.market_id,
        earlier.seen_at <= asked.until,
        _is_shown(earlier.sha256),
    )
    its = held.market_id == asked.market_id, held.seen_at == last.scalar_subquery()
    return select(asked.until, game_tops).where(*its, _is_shown(held.sha256)).order_by("sha256")
