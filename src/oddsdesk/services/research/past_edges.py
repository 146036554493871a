"""Runs the rule of `find_edges` at each past moment of some games, and grades what it finds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from oddsdesk.model.events import Event
from oddsdesk.model.markets import main_market_type
from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.model.quotes import Evidence, StoredSnapshot
from oddsdesk.model.scopes import OPENING
from oddsdesk.model.time import Instant
from oddsdesk.pricing.consensus import solved_prices
from oddsdesk.pricing.current_quotes import latest_by_scope
from oddsdesk.pricing.settlement import BetResult
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.choosing import related_types
from oddsdesk.services.odds.results import result_of
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.view import View, view_from
from oddsdesk.services.scans.edge_rule import Edge, EdgeRule, edges_among
from oddsdesk.services.scans.edge_slate import EdgeMarket, EdgeSlate

_GAMES_AT_ONCE = 100
_History = Mapping[str, Sequence[StoredSnapshot]]


class PastBet(NamedTuple):
    """An offer that was found, without the quotes around it."""

    game: Event
    at: Instant
    market_type: str
    subject: str | None
    outcome: str
    line: float | None
    """The home side's handicap, or the total."""
    source: str
    odds: float
    stake: float
    edge_pct: float
    is_timed: bool
    result: BetResult | None
    clv_pct: float | None
    is_clv_modelled: bool


@dataclass
class PastSearch:
    context: Context
    rule: EdgeRule
    market_type: str
    reference: Sequence[str] | None
    at_close: bool
    until: Instant
    found: list[PastBet] = field(default_factory=list)
    """Each offer when it was first an edge, and again whenever its edge was the largest so far."""
    left_out: Counter[str] = field(default_factory=Counter)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    games_priced: int = 0

    def run(self, games: Sequence[Event]) -> None:
        for done in range(0, len(games), _GAMES_AT_ONCE):
            self.context.progress(done, len(games))
            self._search(games[done : done + _GAMES_AT_ONCE])

    def _search(self, games: Sequence[Event]) -> None:
        with self.context.store.read() as db:
            held = (
                db.linked.market_types(games, self.until) if self.market_type != ALL_TYPES else []
            )
            names = {name for its in held for name in related_types(list(its), self.market_type)}
            histories = db.linked.histories(games, None, market_types=names if held else None)
        walks = [list(self._views(*pair)) for pair in zip(games, histories, strict=True)]
        views = (view for walk in walks for _, its in walk for view in its)
        solved_prices([it.quote.odds for view in views for it in view.usable], DEFAULT_METHOD)
        edges = [list(self._edges(*pair)) for pair in zip(games, walks, strict=True)]
        self.games_priced += sum(map(bool, walks))
        with_bets = [(game, its) for game, its in zip(games, edges, strict=True) if its]
        with self.context.store.read() as db:
            loader = SlateLoader(Linker(db, self.context.clock()))
            closes = loader.before_play([g for g, _ in with_bets], self.reference, self.market_type)
        for (game, its), close in zip(with_bets, closes, strict=True):
            prices = BetPrices(
                [it for it in close if it.phase == "closing"], reference=self.reference
            )
            self.found += (self._graded(game, edge, prices) for edge in its)

    def _views(self, game: Event, history: _History) -> Iterator[tuple[Instant, list[View]]]:
        """Yield each moment at which a price arrived before the start, with what stood then."""
        arrivals: dict[Instant, dict[str, list[StoredSnapshot]]] = {}
        for market_type, snapshots in history.items():
            for each in snapshots:
                is_early = each.known_at < game.begins_by or each.timing == "pre_closing"
                if not each.scope.endswith(OPENING) and (is_early or self.at_close):
                    arrivals.setdefault(each.known_at, {}).setdefault(market_type, []).append(each)
        latest: dict[str, list[StoredSnapshot]] = {}
        moments = sorted(arrivals)
        for moment in moments:
            for market_type, its in arrivals[moment].items():
                latest[market_type] = latest_by_scope([*latest.get(market_type, ()), *its])
            if not self.at_close or moment == moments[-1]:
                yield moment, [view_from(its, game, name, moment) for name, its in latest.items()]

    def _edges(self, game: Event, walk: Sequence[tuple[Instant, list[View]]]) -> Iterator[Edge]:
        best: dict[tuple[object, ...], float] = {}
        for moment, views in walk:
            edges = edges_among(self._markets(game, moment, views), self.rule, moment)
            self.left_out += edges.left_out
            for edge in edges.found:
                key = edge.bet.view.market_type, *edge.bet[1:], edge.offer.source
                if key not in best or edge.edge_pct > best[key]:
                    best[key] = edge.edge_pct
                    yield edge

    def _markets(self, game: Event, moment: Instant, views: list[View]) -> list[EdgeMarket]:
        if not game.venue_events:
            prices = BetPrices(views, reference=self.reference)
            wanted = (
                ALL_TYPES if self.market_type == ALL_TYPES else main_market_type(self.market_type)
            )
            its = (it for it in prices.views if wanted in (ALL_TYPES, it.market_type))
            return [EdgeMarket(view, prices, []) for view in its]
        # A venue's offer needs its book and fee as they were then, which the loader reads.
        with self.context.store.read() as db:
            loader = SlateLoader(Linker(db, self.context.clock(), moment))
            slate = EdgeSlate(
                loader,
                loader.load([game], ALL_TYPES, self.reference),
                market_type=self.market_type,
                sources=list(self.rule.sources) if self.rule.sources else None,
                reference=self.reference,
            )
        return slate.markets(VenueSession(self.context))

    def _graded(self, game: Event, edge: Edge, close: BetPrices) -> PastBet:
        (view, subject, outcome, line), offer = edge.bet, edge.offer
        self.evidence |= {seen.sha256: seen for seen in (*edge.evidence, *edge.price.evidence)}
        outcomes = edge.price.quotes[0].quote.outcomes if edge.price.basis == "quoted" else ()
        price = close.price(
            view.market_type, outcome, line, subject=subject, leaving_out=[offer.source]
        )
        # A close that is the bet's own reference would only repeat its edge.
        closing = price if isinstance(price, BetPrice) and price.seen_at > view.moment else None
        return PastBet(
            game=game,
            at=view.moment,
            market_type=view.market_type,
            subject=subject,
            outcome=outcome,
            line=line,
            source=offer.source,
            odds=edge.odds,
            stake=float(offer.order.purchase.cost) if offer.order else self.rule.stake,
            edge_pct=edge.edge_pct,
            is_timed=offer.seen_at is not None,
            result=None if subject else result_of(game, view.market_type, outcomes, outcome, line),
            clv_pct=closing.edge_pct(edge.odds) if closing else None,
            is_clv_modelled=bool(closing and closing.basis != "quoted"),
        )
