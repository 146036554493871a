"""Runs the steps that every scan has in common: choose, refresh, load, explain and page."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple, TypeVar

from oddsdesk.model.contracts import Contract, Listed
from oddsdesk.model.markets import main_market_type, market_key, market_order
from oddsdesk.model.refusal import Missing, Refusal, each_once
from oddsdesk.model.sports import sport_key
from oddsdesk.model.time import DAY, Instant, in_words
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.answers import Answer, Item
from oddsdesk.services.board.depth import worth_saying
from oddsdesk.services.collect.on_demand import fetch_if_old
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.game_contracts import ParsedListings
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import emptiness
from oddsdesk.services.markets.events import sync_if_due
from oddsdesk.services.markets.session import VenueSession, why_not_called
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.refresh import (
    MAX_BOOKS_REFRESHED,
    old_listings,
    refresh_books,
    refresh_listings,
)
from oddsdesk.services.odds.slate import SlateGame, SlateLoader
from oddsdesk.services.odds.source_names import absent_sources, check_source_names
from oddsdesk.services.scans.arguments import ScanQuery
from oddsdesk.services.scans.games import ChosenGames, choose_games
from oddsdesk.services.scans.old_prices import old_prices_note, refresh_cost
from oddsdesk.services.scans.paging import ScanResult, page_of_result

LEFT_OUT = {
    "started": "{} begun game(s), which include_started=true adds",
    "stale": "{} old price(s), which a larger max_age_seconds adds",
    "suspect": "{} price(s) grossly at odds with the other sources",
    "begun": "{} begun game(s)",
    "outdated": "{} price(s) seen over 15 minutes before the newest in their market",
    "seen_apart": "{} combination(s) of prices seen over 15 minutes apart",
    "too_good": "{} combination(s) so good that a price must be wrong",
    "near_miss": "{} combination(s) that a tie, depth, rounding or a least order spoils",
    "fees_or_depth": "{} hedge(s) of contracts that fees, depth or a least order spoil",
    "unknown_fee": "{} hedge(s) with a contract whose fee is unknown",
    "no_quotes": "{} pair(s) in which a market lists no price",
    "in_play": "{} hedge(s) on a game that has begun",
    "many_legs": "{} hedge(s) of over 24 contracts, which get_event shows",
    "likely": "{} on pairs that are only likely to match, which include_likely=true adds",
    "no_reference": "{} price(s) with no fair price to compare with",
    "other_outcomes": "{} price(s) that differ from most on whether a draw is an outcome",
    "no_history": "{} market(s) not seen twice; pass an earlier start, or run `oddsdesk record`",
    "start_unknown": "{} game(s) of today with no start time, which include_started=true adds",
    "unknown_cost": "{} price(s) whose fee or commission is unknown; set_profile takes commissions",
}
"""The words for each key of `meta.left_out`."""

T = TypeVar("T")


class ScanSlate(NamedTuple):
    loader: SlateLoader
    games: list[SlateGame]


class Scan:
    """Holds the state of one scan: its moment, its calls to venues, and what it left out."""

    def __init__(self, context: Context, query: ScanQuery, repeated_at: Instant | None) -> None:
        """A scan that is repeated for a later page reads at `repeated_at`, and calls no venue."""
        self.context, self.query, self._repeated_at = context, query, repeated_at
        self.now = context.clock() if repeated_at is None else repeated_at
        self.left_out: Counter[str] = Counter()
        """Counts by the keys of `LEFT_OUT`. Each read begins it, and `missing`, again."""
        self.missing: list[Missing] = []
        self._session = VenueSession(context)
        self.is_current = repeated_at is None and query.as_of is None
        self._has_listings = not self.is_current
        self._parsed: ParsedListings = {}
        self.also_searched: list[str] = []
        """Counts, in words, what was searched beyond games."""
        self._games: list[SlateGame] = []
        self._no_data: list[Missing] = []

    @property
    def moment(self) -> Instant:
        return self.now if self.query.as_of is None else self.query.as_of

    @property
    def has_games(self) -> bool:
        return bool(self._games)

    @contextmanager
    def read(self, market_type: str, reference: Sequence[str] | None = None) -> Iterator[ScanSlate]:
        """Load the chosen games in one transaction. The first read renews the venues' listings."""
        if not self._has_listings:
            self._has_listings = True
            if not self.query.event_id:
                self._session.missing += sync_if_due(self.context, None, for_games=True)
            self._session.missing += fetch_if_old(self.context, self._sports_to_fetch)
            with self.context.store.read() as db:
                loader, chosen = self._choose(db)
                if not (old := old_listings(self.context, loader, chosen.events, market_type)):
                    yield self._load(loader, chosen, market_type, reference)
                    return
            refresh_listings(self._session, old)
        with self.context.store.read() as db:
            yield self._load(*self._choose(db), market_type, reference)

    def advance(self) -> Instant:
        """Move the scan's clock past the calls that it has made, and return it."""
        if self._repeated_at is None:
            self.now = self.context.clock()
        return self.now

    def sync(self) -> None:
        """Start the venues' due syncs, unless a read of games has."""
        if not self._has_listings:
            self._has_listings = True
            self._session.missing += sync_if_due(self.context, None)

    def refresh_listings(self, contracts: Sequence[Contract]) -> bool:
        """Read these listings again. Return whether any venue was due a call."""
        due = [
            it for it in contracts if self.is_current and not why_not_called(self.context, it.venue)
        ]
        refresh_listings(self._session, due)
        return bool(due)

    def refresh_books(self, candidates: Iterable[Listed]) -> bool:
        """Fetch the books of the first few contracts. Return whether to read and price again."""
        distinct = {each.contract.market_id: each for each in candidates}.values()
        best = islice(distinct, MAX_BOOKS_REFRESHED)
        return self.is_current and refresh_books(self._session, best)

    def result(
        self, items: Sequence[Item[T]], *, if_none: str, meta: Mapping[str, object] | None = None
    ) -> ScanResult[T]:
        """Finish the scan. `if_none` is the sentence for games that were searched in vain."""
        left_out = {reason: count for reason, count in self.left_out.items() if count}
        about = {"total": len(items), "events_searched": len(self._games), "left_out": left_out}
        missing = [] if items else [self._why_empty(if_none, left_out)]
        if old := self._old_sports():
            cost = refresh_cost(self.context, old, self.now)
            missing.append(old_prices_note(old, in_words(self.now - max(old.values())), cost))
            about |= {"refresh": cost} if cost else {}
        missing += [*self.missing, *worth_saying(self._session.missing)]
        return ScanResult(
            items, self.now, self.moment, each_once(missing), {**about, **(meta or {})}
        )

    def _sports_to_fetch(self, db: Transaction) -> list[str]:
        """Return the sport asked for or, with none, the next day's sports, busiest first."""
        if self.query.sport:
            return [sport_key(self.query.sport)]
        events = self._choose(db)[1].events
        soon = (e for e in events if self.query.event_id or e.begins_by < self.now + DAY)
        return [sport for sport, _ in Counter(event.sport for event in soon).most_common()]

    def _choose(self, db: Transaction) -> tuple[SlateLoader, ChosenGames]:
        linker = Linker(db, self.advance(), self.query.as_of, self._parsed)
        return SlateLoader(linker), choose_games(linker, self.query)

    def _load(
        self,
        loader: SlateLoader,
        chosen: ChosenGames,
        market_type: str,
        reference: Sequence[str] | None,
    ) -> ScanSlate:
        db, sources = loader.linker.db, self.query.sources
        loaded = loader.load(chosen.events, market_type, reference)
        _check_market_type(loaded, self.query.market_type)
        games = [game for game in loaded if game.views]
        self._games, self.left_out = games, Counter(started=chosen.started)
        self.missing = list(chosen.missing)
        self._no_data = [] if games or db.contracts.any() else emptiness(db)
        if sources or reference:
            present = {i.quote.source for game in games for v in game.views for i in v.quotes}
            check_source_names(db, present, sources=sources, reference=reference)
            if games:
                self.missing += absent_sources([*(sources or ()), *(reference or ())], present)
        return ScanSlate(loader, games)

    def _why_empty(self, if_none: str, left_out: Mapping[str, int]) -> Missing:
        if self._no_data:
            return self._no_data[0]
        if searched := [f"{len(self._games)} game(s)"] * bool(self._games) + self.also_searched:
            why = f"{', '.join(searched)} were searched. {if_none}"
        else:
            why = (
                "No game with prices fits. Widen the search, fetch odds with refresh_odds, or "
                "pass as_of for a past day."
            )
        if counts := [LEFT_OUT[reason].format(count) for reason, count in left_out.items()]:
            why += f" Left out: {'; '.join(counts)}."
        return Missing(what="results", why=why)

    def _old_sports(self) -> dict[str, Instant]:
        """Return each sport whose odds feeds have gone quiet, with when they were last heard."""
        newest: dict[str, Instant] = {}
        for game in self._games if self.query.as_of is None else ():
            times = (
                item.snapshot.known_at
                for view in game.views
                for item in view.quotes
                if not item.is_contract
            )
            if game.event.begins_by > self.now and (last := max(times, default=None)):
                newest[game.event.sport] = max(last, newest.get(game.event.sport, last))
        return {sport: at for sport, at in newest.items() if self.now - at > STALE_AFTER}


def _check_market_type(games: Sequence[SlateGame], typed: str) -> None:
    held = {main_market_type(name) for game in games for name in game.market_types}
    if held and (key := main_market_type(market_key(typed))) not in (*held, ALL_TYPES):
        raise Refusal(
            "not_found",
            f"None of these games has {key} prices. Name one of these market types.",
            alternatives=[{"market_type": name} for name in sorted(held, key=market_order)],
        )


def run_scan(
    context: Context, query: ScanQuery, search: Callable[[Scan], ScanResult[T]]
) -> Answer[list[T]]:
    """Return a page of what `search` finds. A later page is served without calling it."""
    return page_of_result(context, query, lambda at: search(Scan(context, query, at)))
