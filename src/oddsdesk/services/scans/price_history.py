"""Reads what each source thought of a slate's markets at earlier moments, in batches."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from oddsdesk.model.batches import Batch
from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, SPREADS, TOTALS, main_market_type
from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import BookSnapshot
from oddsdesk.pricing.consensus import Chances, demargin, imbalance
from oddsdesk.pricing.curves import LineBasis, NoPrice
from oddsdesk.services.odds.alternates import with_alternates
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.view import View

ViewKey = tuple[Event, str, Instant]


class GameMarket(NamedTuple):
    """One market type of a game, under its main key."""

    event: Event
    market_type: str
    held_types: tuple[str, ...]
    """Every market type that the game has."""
    end: Instant
    """The last moment that counts, which is never after the game's start."""

    @property
    def own_types(self) -> list[str]:
        return [name for name in self.held_types if main_market_type(name) == self.market_type]

    @property
    def needed_types(self) -> list[str]:
        """Return its own types, and those that a score model of it is fitted to."""
        needed = (H2H, SPREADS, TOTALS) if self.market_type in (SPREADS, TOTALS) else ()
        beside = [name for name in self.held_types if main_market_type(name) in needed]
        return beside or self.own_types


class SourcePrice(NamedTuple):
    """Holds one source's usable quotes of one market at one moment."""

    quotes: list[CurrentQuote]
    views: Sequence[View]
    """The market's view, and then those that a score model needs."""

    @property
    def source(self) -> str:
        return self.quotes[0].quote.source

    @property
    def seen_at(self) -> Instant:
        return max(item.snapshot.known_at for item in self.quotes)

    @property
    def main_line(self) -> float | None:
        return min((item.quote for item in self.quotes), key=imbalance).line

    def nearest(self, line: float | None) -> CurrentQuote:
        """Return its quote at this line, or else at its own main line."""
        return min(self.quotes, key=lambda it: (it.quote.line != line, imbalance(it.quote)))


class Estimate(NamedTuple):
    chances: Chances
    basis: LineBasis


class CaptureTimes(NamedTuple):
    at_books: list[Instant]
    at_venues: list[Instant]


class PriceHistory:
    """Call `expect` for all the markets and then `prices`, and they are read together."""

    def __init__(self, loader: SlateLoader) -> None:
        self._loader, self._views = loader, Batch(self._read)
        self._estimates: dict[object, Estimate | None] = {}

    def times(self, markets: Sequence[GameMarket], start: Instant) -> list[CaptureTimes]:
        """Return when each market was captured after `start`, oldest first."""
        db = self._loader.linker.db
        keys = [(each.event, name, each.end) for each in markets for name in each.own_types]
        at_books = dict(zip(keys, db.linked.times(keys), strict=True))
        contracts = self._loader.contracts([each.event for each in markets])
        listed = [
            [linked.listed for linked in by_type.get(each.market_type, ())]
            for each, by_type in zip(markets, contracts, strict=True)
        ]
        at_venues = db.games.times_listed([contract for its in listed for contract in its])
        for market_id, times in db.records.times(BookSnapshot, at_venues.keys()).items():
            at_venues[market_id] |= times
        return [
            CaptureTimes(
                _within((at_books[each.event, n, each.end] for n in each.own_types), start, each),
                _within((at_venues[one.contract.market_id] for one in its), start, each),
            )
            for each, its in zip(markets, listed, strict=True)
        ]

    def expect(self, market: GameMarket, moments: Iterable[Instant]) -> None:
        types = market.needed_types
        self._views.expect((market.event, name, at) for at in moments for name in types)

    def prices(self, market: GameMarket, at: Instant) -> dict[str | None, dict[str, SourcePrice]]:
        """Return the usable, timed prices by subject and source."""
        views = with_alternates([self._views[market.event, n, at] for n in market.needed_types])
        views.sort(key=lambda view: view.market_type != market.market_type)
        found: dict[str | None, dict[str, SourcePrice]] = {}
        for item in views[0].usable:
            if item.snapshot.timing == "timed":
                by_source = found.setdefault(item.quote.subject, {})
                by_source.setdefault(item.quote.source, SourcePrice([], views)).quotes.append(item)
        return found

    def estimate(self, price: SourcePrice, line: float | None) -> Estimate | None:
        """Return a source's own de-vigged probabilities at a line that it may not deal."""
        quote = price.nearest(line).quote
        if quote.line == line:
            (chances,) = demargin([quote], DEFAULT_METHOD)
            return Estimate(chances, "quoted") if chances else None
        own = [
            replace(view, quotes=[it for it in view.usable if it.quote.source == price.source])
            for view in price.views
        ]
        # A source's prices seldom change between captures, and fitting a model to them is slow.
        odds = [(v.market_type, i.quote.line, i.quote.odds) for v in own for i in v.quotes]
        key = own[0].event.sport, own[0].market_type, quote.subject, line, *odds
        if key not in self._estimates:
            bets = BetPrices(own, reference=[price.source])
            bet = bets.price(own[0].market_type, quote.outcomes[0], line, subject=quote.subject)
            self._estimates[key] = None
            if not isinstance(bet, NoPrice) and len(quote.outcomes) == 2:
                both = zip(quote.outcomes, (bet.probability, 1 - bet.probability), strict=True)
                self._estimates[key] = Estimate(dict(both), bet.basis)
        return self._estimates[key]

    def _read(self, keys: set[ViewKey]) -> dict[ViewKey, View]:
        asked = list(keys)
        return dict(zip(asked, self._loader.views_at(asked), strict=True))


def _within(
    times: Iterable[Iterable[Instant]], start: Instant, market: GameMarket
) -> list[Instant]:
    return sorted({at for its in times for at in its if start < at <= market.end})
