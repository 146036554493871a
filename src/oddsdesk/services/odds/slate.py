"""The slate loader, through which every tool reads the prices of games.

It runs inside one transaction and calls no venue. Each step reads for all the games at once, so
the number of statements does not depend on how many games or market types there are.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from oddsdesk.model.events import Event
from oddsdesk.model.markets import market_order
from oddsdesk.model.quotes import StoredSnapshot
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import Instant
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.game_contracts import LinkedContract
from oddsdesk.services.games import Linker
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.choosing import related_types, wanted_types
from oddsdesk.services.odds.contract_quotes import contract_quotes
from oddsdesk.services.odds.view import (
    View,
    close_from,
    has_enough_references,
    is_in_play,
    view_from,
    with_caveats,
    with_contracts,
)

_SNAPSHOTS_SEARCHED_BACK = 200
_SEARCHED_AT_ONCE = 10
_QUIET_AFTER = 2 * STALE_AFTER


class SlateGame(NamedTuple):
    event: Event
    market_types: list[str]
    """Every market type that had prices by the slate's moment."""
    views: list[View]
    """One for each market type that was asked for and is held."""


class SlateLoader:
    """Loads the markets of any number of games, as they were at its linker's moment."""

    def __init__(
        self, linker: Linker, *, counts: Callable[[StoredSnapshot], bool] | None = None
    ) -> None:
        """Set up a loader that leaves out the snapshots for which `counts` is false."""
        self.linker, self._counts = linker, counts
        self._contracts: dict[Event, dict[str, list[LinkedContract]]] = {}

    def load(
        self,
        events: Sequence[Event],
        market_type: str | None,
        reference: Sequence[str] | None,
        *,
        with_related: bool = False,
    ) -> list[SlateGame]:
        """Return each game's latest prices, or its close once it has begun and quotes stopped.

        `with_related` adds the market types that `BetPrices` needs to price this one.
        """
        choose = related_types if with_related else wanted_types
        held, moment = self._last_priced(events), self.linker.moment
        wanted = [choose(list(types), market_type) for types in held]
        markets = [
            (event, name, types[name])
            for event, types, names in zip(events, held, wanted, strict=True)
            for name in names
        ]
        # The last prices of a market that has long been quiet matter only if it has no close.
        quiet = {
            at: (event, name, event.starts_at)
            for at, (event, name, last_priced) in enumerate(markets)
            if self.linker.as_of is None
            and event.starts_at <= moment
            and moment - last_priced > _QUIET_AFTER
        }
        closes = self.closes(self.views_at(list(quiet.values())), reference)
        found = {at: close for at, close in zip(quiet, closes, strict=True) if close.quotes}
        rest = {at: (*market[:2], moment) for at, market in enumerate(markets) if at not in found}
        latest = self._latest_or_closes(self.views_at(list(rest.values())), reference)
        found.update(zip(rest, latest, strict=True))
        views = (with_caveats(found[at]) for at in range(len(markets)))
        return [
            SlateGame(event, list(types), [next(views) for _ in names])
            for event, types, names in zip(events, held, wanted, strict=True)
        ]

    def before_play(
        self, events: Sequence[Event], reference: Sequence[str] | None, market_type: str = ALL_TYPES
    ) -> list[list[View]]:
        """Return each game's close once it has begun, and else its latest prices.

        With a market type, the others that its curve rests on come too.
        """
        moment = self.linker.moment
        wanted = [related_types(its, market_type) for its in self.market_types(events)]
        views = self.views_at(
            [
                (event, name, min(event.starts_at, moment))
                for event, names in zip(events, wanted, strict=True)
                for name in names
            ]
        )
        begun = [view for view in views if view.event.starts_at <= moment]
        closes = iter(self.closes(begun, reference))
        found = (next(closes) if it.event.starts_at <= moment else it for it in views)
        return [[next(found) for _ in names] for names in wanted]

    def contracts(self, events: Sequence[Event]) -> list[dict[str, list[LinkedContract]]]:
        """Return each game's linked contracts by market type."""
        new = list({event for event in events if event.venue_events} - self._contracts.keys())
        for event, linked in zip(new, self.linker.contracts.of(new) if new else (), strict=True):
            by_type = self._contracts[event] = {}
            for each in linked:
                by_type.setdefault(each.selection.market_type, []).append(each)
        return [self._contracts.get(event, {}) for event in events]

    def market_types(self, events: Sequence[Event]) -> list[list[str]]:
        """Return the market types in which each game had prices, at a book or at a venue."""
        return [list(types) for types in self._last_priced(events)]

    def views_at(self, markets: Sequence[tuple[Event, str, Instant]]) -> list[View]:
        """Return the current quotes of each game's market type at the moment given with it."""
        if not markets:
            return []
        latest = self.linker.db.linked.latest_of(markets)
        views = [
            view_from(self._counted(snapshots), event, market_type, moment)
            for (event, market_type, moment), snapshots in zip(markets, latest, strict=True)
        ]
        prices, pending = self.linker.contracts, []
        for at, by_type in enumerate(self.contracts([view.event for view in views])):
            view = views[at]
            if linked := by_type.get(view.market_type):
                # Once the books have stopped, later prices of contracts must not pass for a close.
                is_current = view.phase == "in_play" or not view.quotes
                by = view.moment if is_current else min(view.moment, view.event.begins_by)
                prices.expect_prices(linked, by)
                pending.append((at, linked, by))
        for at, linked, by in pending:
            quotes = contract_quotes(views[at].event, prices.best_prices(linked, by))
            views[at] = with_contracts(views[at], list(quotes))
        return views

    def _counted(self, snapshots: list[StoredSnapshot]) -> list[StoredSnapshot]:
        return [s for s in filter(self._counts, snapshots) if s.was_held(self.linker.as_of)]

    def closes(self, at_start: Sequence[View], reference: Sequence[str] | None) -> list[View]:
        """Return the quotes at each start or, if too few sources had any, when enough last did."""
        thin = [at for at, v in enumerate(at_start) if not has_enough_references(v, reference)]
        starts = [_at_start(at_start[at]) for at in thin]
        times = dict(zip(thin, self.linker.db.linked.times(starts) if thin else (), strict=True))
        earlier: dict[int, View] = {}
        for depth in range(0, _SNAPSHOTS_SEARCHED_BACK if thin else 0, _SEARCHED_AT_ONCE):
            asked = [
                (at, (at_start[at].event, at_start[at].market_type, moment))
                for at in thin
                if at not in earlier
                for moment in times[at][depth : depth + _SEARCHED_AT_ONCE]
            ]
            for (at, _), view in zip(asked, self.views_at([m for _, m in asked]), strict=True):
                if has_enough_references(view, reference):
                    earlier.setdefault(at, view)
        return [close_from(view, earlier.get(at)) for at, view in enumerate(at_start)]

    def _last_priced(self, events: Sequence[Event]) -> list[dict[str, Instant]]:
        """Return when each market type was last priced. One with contracts counts as current."""
        prices, moment = self.linker.contracts, self.linker.moment
        held, contracts = self.linker.db.linked.market_types(events, moment), self.contracts(events)
        for by_type in contracts:
            prices.expect_prices(chain(*by_type.values()), moment)
        for types, by_type in zip(held, contracts, strict=True):
            types |= {
                name: moment for name, its in by_type.items() if prices.best_prices(its, moment)
            }
        return [{name: types[name] for name in sorted(types, key=market_order)} for types in held]

    def _latest_or_closes(self, views: list[View], reference: Sequence[str] | None) -> list[View]:
        as_of = self.linker.as_of
        ended = {
            at: view
            for at, view in enumerate(views)
            if view.moment >= view.event.starts_at
            and not is_in_play(view, is_past=as_of is not None)
        }
        if not ended:
            return views
        before_play = iter(
            self.views_at([_at_start(view) for view in ended.values() if view.phase == "in_play"])
        )
        at_start = [next(before_play) if v.phase == "in_play" else v for v in ended.values()]
        for (at, view), close in zip(ended.items(), self.closes(at_start, reference), strict=True):
            if close.quotes or not view.quotes:
                moment = view.event.starts_at if as_of is None else as_of
                views[at] = close if close.moment == moment else replace(close, moment=moment)
            else:
                why = "none were captured before the start, so these are the last in-play prices"
                view.notes.append(Missing(what="closing prices", why=why))
        return views


def _at_start(view: View) -> tuple[Event, str, Instant]:
    return view.event, view.market_type, view.event.starts_at
