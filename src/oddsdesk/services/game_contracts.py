"""Reads the venues' contracts on games: what each pays on, and its best prices at a moment."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from oddsdesk.matching.fixtures import fixture_of
from oddsdesk.matching.selections import Selection, Unclear, home_and_away
from oddsdesk.matching.team_aliases import League, is_swapped
from oddsdesk.model.batches import Batch
from oddsdesk.model.contracts import Listed, Terms
from oddsdesk.model.events import Event
from oddsdesk.model.games import BestBidOffer, Matchup, best_prices_of
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import BookSnapshot
from oddsdesk.pricing.books import first_outcomes
from oddsdesk.services.context import Transaction
from oddsdesk.venues.registry import adapter_of


class LinkedContract(NamedTuple):
    listed: Listed
    terms: Terms
    selection: Selection
    """What the contract pays on, with home and away as in the requested event."""


QuotedContracts = list[tuple[LinkedContract, BestBidOffer]]
ParsedListings = dict[str, tuple[tuple[Matchup, Listed, Terms], Selection | None]]
"""Maps each market to its selection, with everything that it was parsed from."""


class GameContracts:
    """Reads the contracts of any number of games in batches, within one transaction."""

    def __init__(self, db: Transaction, parsed: ParsedListings | None = None) -> None:
        """Reuse `parsed` from an earlier transaction, so that only changed listings are parsed."""
        self._db = db
        self.parsed = {} if parsed is None else parsed
        self.matchups = Batch(db.games.matchups_of)
        self.books = Batch(lambda keys: db.records.latest_of(BookSnapshot, keys))
        self._markets = Batch(db.games.markets_by_event)
        self._earlier_prices = Batch(db.games.best_prices)

    def of(self, events: Sequence[Event]) -> list[list[LinkedContract]]:
        """Return each game's contracts on the whole of that game."""
        self.matchups.expect(key for event in events for key in event.venue_events)
        games = [self._venue_events(event) for event in events]
        self._markets.expect(key for game in games for key in game)
        return [self._linked(game) for game in games]

    def expect_prices(self, linked: Iterable[LinkedContract], by: Instant) -> None:
        keys = [(each.listed.contract.market_id, by) for each in linked]
        self.books.expect(keys)
        self._earlier_prices.expect(keys)

    def best_prices(self, linked: Sequence[LinkedContract], by: Instant) -> QuotedContracts:
        """Return the contracts seen by then, each priced by the later of its listing and book."""
        self.expect_prices(linked, by)
        return [(each, best) for each in linked if (best := self._best_prices(each.listed, by))]

    def listed_prices(self, listed: Listed, by: Instant) -> BestBidOffer | None:
        """Return a contract's prices as its listing last showed them by then."""
        if listed.evidence.at <= by:
            return best_prices_of(listed)
        return self._earlier_prices.get((listed.contract.market_id, by))

    def _best_prices(self, listed: Listed, by: Instant) -> BestBidOffer | None:
        best, held = self.listed_prices(listed, by), self.books.get((listed.contract.market_id, by))
        if held is None or (best and best.evidence.at > held.evidence.at):
            return best
        if (book := first_outcomes(listed.contract, held.record)) is None:
            return best
        bid, ask = (side[0] if side else (None, None) for side in book)
        return BestBidOffer(bid[0], ask[0], bid[1], ask[1], held.evidence)

    def _venue_events(self, event: Event) -> dict[str, tuple[League, Matchup, bool]]:
        """Return the venues' events on a game, each with whether its home and away are swapped."""
        found: dict[str, tuple[League, Matchup, bool]] = {}
        for event_id, swapped in event.venue_events.items():
            matchups = [] if event_id in found else self.matchups.get(event_id) or []
            for matchup in matchups:
                if league := self._db.team_aliases.at_venue(matchup.venue, matchup.code):
                    sides = fixture_of(league, matchups).sides
                    own = is_swapped(league, sides, home_and_away(league, matchup))
                    if own is not None:
                        found[matchup.event_id] = league, matchup, own != swapped
        return found

    def _linked(self, game: dict[str, tuple[League, Matchup, bool]]) -> list[LinkedContract]:
        found = [
            LinkedContract(listed, terms, selection.swapped() if swapped else selection)
            for event_id, (league, matchup, swapped) in game.items()
            for listed, terms in self._markets.get(event_id) or ()
            if (selection := self._selection(league, matchup, listed, terms))
        ]
        return sorted(found, key=lambda each: each.listed.contract.market_id)

    def _selection(
        self, league: League, matchup: Matchup, listed: Listed, terms: Terms
    ) -> Selection | None:
        market_id, source = listed.contract.market_id, (matchup, listed, terms)
        if market_id not in self.parsed or self.parsed[market_id][0] != source:
            selection = None
            with suppress(Unclear):
                if listed.event:
                    selection = adapter_of(matchup.venue).listings.selection_of(
                        league, matchup, listed.event, listed.contract, terms
                    )
            self.parsed[market_id] = source, selection
        return self.parsed[market_id][1]
