"""Derives the research tables of games: `events`, `quotes` and `fair_prices`."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from oddsdesk.model.events import Event
from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.model.quotes import SIDES, CurrentQuote, StoredSnapshot, own_line
from oddsdesk.model.scopes import OPENING
from oddsdesk.model.time import DAY, Instant
from oddsdesk.pricing.current_quotes import current_quotes, latest_by_scope
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import EVENTS, Linker
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds.lines import PricedMarket, lines_of, price_lines
from oddsdesk.services.odds.reference import sharp_books
from oddsdesk.services.odds.results import result_of
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import SHARP
from oddsdesk.services.odds.view import validated, view_from
from oddsdesk.services.research.derivation import Derivation, Rows, Update, Work

_LINKED_AT_ONCE, _READ_AT_ONCE = 1000, 25
_ANY_TIME = 2**60
_STILL_PRICED = 2 * DAY


class _OfGames(Derivation):
    key, feeds = "event_id", tuple(ODDS_FEEDS)

    def basis(self, context: Context, db: Transaction) -> object:
        return db.overrides.of_kind(EVENTS), context.store.own_names_digest

    def is_due(self, db: Transaction, since: Instant, now: Instant) -> bool:
        return now < since or bool(db.changes.events_begun(since, now))

    def work(self, context: Context, update: Update) -> Work:
        state = update.state
        with context.store.read() as db:
            touched, rewritten = _touched(db, update)
        # An event that was linked to one of these may now stand alone.
        leads = {state.links.get(key, key) for key in touched}
        touched |= leads | {key for key, lead in state.links.items() if lead in leads}
        games = list(_games(context, touched, update.now))
        continued = {
            game.event_id
            for game in games
            if rewritten.isdisjoint(game.ids)
            and state.open_games.get(game.event_id) == _account(game, update.now)
        }
        ids = touched.union(*(game.ids for game in games))
        stale = ids - continued
        state.links = {key: lead for key, lead in state.links.items() if key not in ids}
        state.links |= {key: game.event_id for game in games for key in game.ids[1:]}
        still_open = {
            key: said
            for key, said in state.open_games.items()
            if key not in ids and int(said.partition(" ")[0]) > update.now - _STILL_PRICED
        }
        recent = (game for game in games if game.starts_at > update.now - _STILL_PRICED)
        state.open_games = still_open | {it.event_id: _account(it, update.now) for it in recent}
        return self._work(context, games, stale, continued, update)

    def _work(
        self,
        context: Context,
        games: list[Event],
        stale: set[str],
        continued: set[str],
        update: Update,
    ) -> Work:
        return Work(stale | continued, self._in_batches(context, games, update, None))

    def _in_batches(
        self, context: Context, games: list[Event], update: Update, captures: Collection[int] | None
    ) -> Rows:
        step = _READ_AT_ONCE if captures is None else len(games) or 1
        for done in range(0, len(games), step):
            context.progress(done, len(games))
            yield from self._rows(context, games[done : done + step], update, captures)

    @abstractmethod
    def _rows(
        self, context: Context, games: list[Event], update: Update, captures: Collection[int] | None
    ) -> Rows: ...


def _touched(db: Transaction, update: Update) -> tuple[set[str], set[str]]:
    """Return the events that have changed, and those of them whose old rows may have too."""
    if update.changed is None:
        return (every := {it.event_id for it in db.events.search(update.now)}), every
    feeds = db.changes.feeds_of(update.changed)
    # A table may take over the facts of an earlier one.
    tables = {key for key, feed in feeds.items() if ODDS_FEEDS[feed].is_table}
    rewritten = db.changes.events_in(tables | update.removed)
    rewritten |= db.changes.events_begun(update.since, update.now)
    return rewritten | db.changes.events_in(update.changed - tables), rewritten


def _games(context: Context, event_ids: set[str], now: Instant) -> Iterator[Event]:
    """Yield each game once, by its start, with its links to other odds feeds."""
    with context.store.read() as db:
        events = sorted(db.events.named(event_ids, now).values(), key=attrgetter("starts_at"))
    done: set[str] = set()
    for at in range(0, len(events), _LINKED_AT_ONCE):
        with context.store.read() as db:
            games = Linker(db, now).each_once(events[at : at + _LINKED_AT_ONCE])
        for game in games:
            if game.event_id not in done:
                done.add(game.event_id)
                yield game._replace(links=game.book_links)


def _account(game: Event, now: Instant) -> str:
    said = game.home, game.away, game.home_score, game.away_score, game.ids, game.starts_at <= now
    return f"{game.starts_at} {said}"


class EventsTable(_OfGames):
    name = "events"

    def _rows(
        self, context: Context, games: list[Event], update: Update, captures: Collection[int] | None
    ) -> Rows:
        return map(attrgetter(*(column.name for column in self.columns)), games)


class QuotesTable(_OfGames):
    name = "quotes"

    def _work(
        self,
        context: Context,
        games: list[Event],
        stale: set[str],
        continued: set[str],
        update: Update,
    ) -> Work:
        """Add only the new captures' prices to a game, unless they may change its close."""
        going_on = [game for game in games if game.event_id in continued]
        with context.store.read() as db:
            new = db.linked.histories(going_on, _ANY_TIME, captures=update.changed or ())
        late = {
            game.event_id
            for game, markets in zip(going_on, new, strict=True)
            if any(its[0].known_at <= game.starts_at <= update.now for its in markets.values())
        }
        anew = [game for game in games if game.event_id in stale | late]
        added = [game for game in going_on if game.event_id not in late]

        def rows() -> Rows:
            yield from self._in_batches(context, anew, update, None)
            yield from self._in_batches(context, added, update, update.changed or ())

        return Work(stale | late, rows())

    def _rows(
        self, context: Context, games: list[Event], update: Update, captures: Collection[int] | None
    ) -> Rows:
        # A capture that was stored since the update began is left to the next one.
        with context.store.read() as db:
            histories = db.linked.histories(
                games, _ANY_TIME, captures=captures, among=update.state.versions
            )
        for game, markets in zip(games, histories, strict=True):
            for market_type, snapshots in markets.items():
                prices = [each for each in snapshots if not each.scope.endswith(OPENING)]
                is_whole = captures is None
                close = (
                    _close(game, market_type, prices)
                    if is_whole and game.starts_at <= update.now
                    else {}
                )
                openings = [each for each in snapshots if each.scope.endswith(OPENING)]
                first = {it.quotes[0].source: it for it in reversed(openings) if it.quotes}
                groups = [[*its] for _, its in groupby(prices, key=attrgetter("known_at"))]
                for group in [*([it] for it in first.values() if is_whole), *groups]:
                    yield from _price_rows(game, market_type, group, close)


_QuoteKey = tuple[object, ...]


def _key(item: CurrentQuote) -> _QuoteKey:
    quote = item.quote
    return item.snapshot.evidence, item.snapshot.timing, quote.odds, quote.line, quote.source


def _close(
    game: Event, market_type: str, snapshots: Sequence[StoredSnapshot]
) -> dict[_QuoteKey, CurrentQuote]:
    before = latest_by_scope(each for each in snapshots if each.known_at <= game.starts_at)
    view = view_from(before, game, market_type, game.starts_at)
    timings = ("closing", "timed") if view.phase == "closing" else ("closing",)
    closing = (it for it in view.quotes if it.snapshot.timing in timings and it.reason != "stale")
    return {_key(item): item for item in closing}


def _price_rows(
    game: Event, market_type: str, group: list[StoredSnapshot], close: dict[_QuoteKey, CurrentQuote]
) -> Rows:
    """Yield the prices that became known at one moment, screened against each other."""
    head, at = (game.event_id, game.sport, game.starts_at), group[0].known_at
    is_settled, names = game.home_score is not None, {it: outcome_name(game, it) for it in SIDES}
    for item in validated(current_quotes(group, game.away), game, market_type):
        quote, snapshot = item.quote, item.snapshot
        closing = close.get(_key(item)) if close else None
        capture, excluded = f"sha256:{snapshot.evidence.sha256}", (closing or item).reason
        for outcome, odds in zip(quote.outcomes, quote.odds, strict=True):
            result = None
            if is_settled and quote.subject is None:
                result = result_of(game, market_type, quote.outcomes, outcome, quote.line)
            yield (
                *head,
                *(quote.source, market_type, quote.subject, names.get(outcome, outcome)),
                *(own_line(outcome, quote.line), odds, at, closing is not None, excluded, result),
                *(capture, outcome if outcome in names else None, snapshot.timing),
                snapshot.evidence.feed,
            )


class FairPricesTable(_OfGames):
    name = "fair_prices"

    def _rows(
        self, context: Context, games: list[Event], update: Update, captures: Collection[int] | None
    ) -> Rows:
        with context.store.read() as db:
            loader = SlateLoader(Linker(db, update.now))
            views = loader.before_play(games, None)
            # Where only the sharp source closed, its close stands beside the earlier consensus.
            unclosed = {
                (v.event, v.market_type) for its in views for v in its if v.phase != "closing"
            }
            begun = [it for it in dict(unclosed) if it.starts_at <= update.now]
            views += [
                [v for v in its if v.phase == "closing" and (v.event, v.market_type) in unclosed]
                for its in loader.before_play(begun, [SHARP])
            ]
        lines = [line for its in views for view in its for line in lines_of(view) if line.usable]
        for priced in price_lines(lines, DEFAULT_METHOD, None):
            yield from _fair_rows(priced)


def _fair_rows(priced: PricedMarket) -> Rows:
    market, view, game = priced.market, priced.market.view, priced.market.view.event
    sharp = next(
        (priced.demargined.get(it.quote.source) for it in sharp_books(market.usable)), None
    )
    outcomes, seen_at = (
        priced.fair or sharp or {},
        max(it.snapshot.known_at for it in market.usable),
    )
    for outcome in outcomes:
        chance = priced.fair.get(outcome)
        result = result_of(game, view.market_type, outcomes, outcome, market.line)
        yield (
            *(game.event_id, game.sport, game.starts_at, view.market_type, market.subject),
            *(outcome_name(game, outcome), own_line(outcome, market.line), view.phase),
            *(chance, chance and 1 / chance, len(priced.reference_quotes)),
            *(sharp and sharp.get(outcome), seen_at, None if market.subject else result),
            outcome if outcome in SIDES else None,
        )
