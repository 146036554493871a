"""The rule that says which offers are edges. It reads only a loaded slate, and rounds nothing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from math import inf
from typing import NamedTuple

from oddsdesk.model.contracts import Contract
from oddsdesk.model.quotes import DRAW, CurrentQuote, Evidence
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import SECOND, Instant
from oddsdesk.pricing.caveats import PriceCaveat
from oddsdesk.pricing.ceilings import Ceilings
from oddsdesk.pricing.curves import NoPrice
from oddsdesk.pricing.depth import Depth
from oddsdesk.pricing.offers import ExactOffer, OfferBasis, offers_for
from oddsdesk.pricing.screening import stale_after
from oddsdesk.pricing.suspects import BEFORE_START, IN_PLAY
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.lines import MarketLine
from oddsdesk.services.odds.source_names import is_shown
from oddsdesk.services.odds.view import View
from oddsdesk.services.scans.edge_slate import EdgeMarket

_CAN_BE_TAKEN = (None, "stale", "suspect", "one_sided")
"""A quote that is kept out of the fair price for one of these reasons is still an offer."""
_SUSPECT = PriceCaveat("suspect", "This price is grossly at odds with the other sources.")


class EdgeRule(NamedTuple):
    sources: Sequence[str] | None = None
    stake: float = 100
    min_edge_pct: float = 1
    min_odds: float = 1
    max_odds: float = inf
    max_age_seconds: int | None = None
    """The oldest that an offer or its reference may be. None means the usual limit."""
    include_suspect: bool = False
    commissions: Mapping[str, float] = {}
    whole_cents: bool = False


class Bet(NamedTuple):
    view: View
    subject: str | None
    outcome: str
    line: float | None
    """The home side's handicap, or the total."""


class Edge(NamedTuple):
    bet: Bet
    offer: ExactOffer
    odds: float
    """The offer's odds after fees and commission."""
    price: BetPrice
    """The fair price, made without the offer's source."""
    edge_pct: float
    evidence: Sequence[Evidence]
    """The captures behind the offer."""


class Edges(NamedTuple):
    found: list[Edge]
    """The edges, best first."""
    left_out: Counter[str]
    """Counts the prices with no reference, and those that might otherwise have been edges."""
    contracts: list[Contract]
    """The contracts whose best ask is an edge before fees, best first. Their books decide."""


def edges_among(markets: Iterable[EdgeMarket], rule: EdgeRule, moment: Instant) -> Edges:
    """Return the offers that beat their fair price by enough at `moment`."""
    search = _Search(rule, moment)
    for market in markets:
        search.add(market)
    promising = sorted(search.promising, key=lambda each: -each[0])
    found = sorted(search.found, key=_rank)
    return Edges(found, search.left_out, [contract for _, contract in promising])


def _rank(edge: Edge) -> tuple[object, ...]:
    view, subject, outcome, line = edge.bet
    game = view.event.starts_at, view.event.event_id
    bet = view.market_type, subject or "", outcome, line or 0.0
    return -round(edge.edge_pct, 9), game, bet, edge.offer.source


class _Search:
    def __init__(self, rule: EdgeRule, moment: Instant) -> None:
        self._rule, self._moment, self._stake = rule, moment, Decimal(str(rule.stake))
        self._least_return = 1 + rule.min_edge_pct / 100
        self._shown: dict[str, bool] = {}
        self.found: list[Edge] = []
        self.left_out: Counter[str] = Counter()
        self.promising: list[tuple[float, Contract]] = []

    def add(self, market: EdgeMarket) -> None:
        direct, ceilings = set(), {}
        for line, depths in market.contracts:
            direct |= {(depth.contract.venue, line.line) for depth in depths}
            self._add_contracts(market, line, depths)
        for item in market.view.quotes:
            quote = item.quote
            if quote.source not in self._shown:
                self._shown[quote.source] = is_shown(quote.source, self._rule.sources)
            is_copy = direct and (source_of(quote.source).brand, quote.line) in direct
            is_own = not item.is_contract and not is_copy
            if not (is_own and self._shown[quote.source]):
                continue
            if item.reason == "different_outcomes":
                self.left_out["other_outcomes"] += len(quote.odds)
            elif item.reason in _CAN_BE_TAKEN:
                if quote.subject not in ceilings:
                    bounds = market.prices.ceilings(market.view.market_type, quote.subject)
                    ceilings[quote.subject] = bounds
                self._add_quote(market, item, ceilings[quote.subject])

    def _add_quote(self, market: EdgeMarket, item: CurrentQuote, ceilings: Ceilings) -> None:
        view, quote = market.view, item.quote
        for outcome, odds in zip(quote.outcomes, quote.odds, strict=True):
            if odds * ceilings.get((outcome, quote.line), inf) < self._least_return:
                continue
            bet = Bet(view, quote.subject, outcome, quote.line)
            price = market.prices.price(
                view.market_type,
                outcome,
                quote.line,
                subject=quote.subject,
                leaving_out=(quote.source,),
            )
            if isinstance(price, NoPrice) or not _is_same_bet(item, price):
                self.left_out["no_reference"] += 1
            elif price.edge_pct(odds) >= self._rule.min_edge_pct:
                basis = self._basis(view, self._moment, [])
                (offer,) = offers_for(outcome, price.probability, [item], [], basis)
                if item.reason == "suspect" or self._is_too_good(view, odds, price):
                    offer = offer._replace(caveats=[_SUSPECT, *offer.caveats])
                seen = item.snapshot.captures
                self._judge(bet, offer, price, quote.seen_at, seen, is_stale=item.reason == "stale")

    def _add_contracts(self, market: EdgeMarket, line: MarketLine, depths: list[Depth]) -> None:
        view = market.view
        seen = [item.quote.seen_at for item in line.usable] + [depth.seen.at for depth in depths]
        basis = self._basis(view, max(seen), line.quotes)
        for venue in sorted({depth.contract.venue for depth in depths}):
            its = [depth for depth in depths if depth.contract.venue == venue]
            for outcome in sorted({name for depth in its for name in depth.pays_on if name}):
                bet = Bet(view, None, outcome, line.line)
                price = market.prices.price(
                    view.market_type, outcome, line.line, leaving_out=(venue,)
                )
                if isinstance(price, NoPrice):
                    self.left_out["no_reference"] += 1
                    continue
                for offer in offers_for(outcome, price.probability, [], its, basis):
                    edge = price.edge_pct(offer.quoted_odds)
                    if offer.order and edge >= self._rule.min_edge_pct:
                        depth = offer.order.depth
                        self.promising.append((edge, depth.contract))
                        is_stale = basis.is_stale(depth.seen.at)
                        self._judge(
                            bet, offer, price, depth.seen.at, depth.evidence, is_stale=is_stale
                        )

    def _judge(
        self,
        bet: Bet,
        offer: ExactOffer,
        price: BetPrice,
        seen_at: Instant,
        evidence: Sequence[Evidence],
        *,
        is_stale: bool,
    ) -> None:
        """Keep or count an offer whose quoted odds are an edge."""
        rule, odds = self._rule, offer.odds or offer.quoted_odds
        edge_pct = price.edge_pct(odds)
        if edge_pct < rule.min_edge_pct or not rule.min_odds <= odds <= rule.max_odds:
            return
        age = self._moment - min(seen_at, price.seen_at)
        if rule.max_age_seconds is None:
            is_old = is_stale or age > stale_after(self._moment > bet.view.event.starts_at)
        else:
            is_old = age > rule.max_age_seconds * SECOND
        if is_old:
            self.left_out["stale"] += 1
        elif not rule.include_suspect and any(each.code == "suspect" for each in offer.caveats):
            self.left_out["suspect"] += 1
        elif offer.odds is None:
            self.left_out["unknown_cost"] += 1
        else:
            self.found.append(Edge(bet, offer, odds, price, edge_pct, evidence))

    def _is_too_good(self, view: View, odds: float, price: BetPrice) -> bool:
        """Whether odds are grossly long. A one-sided quote meets no other such check."""
        tolerance = IN_PLAY if view.phase == "in_play" else BEFORE_START
        return odds > price.fair_odds and tolerance.is_exceeded(1 / odds, price.probability)

    def _basis(self, view: View, newest: Instant, quotes: Sequence[CurrentQuote]) -> OfferBasis:
        return OfferBasis(
            stake=self._stake,
            whole_cents=self._rule.whole_cents,
            moment=self._moment,
            starts_at=view.event.starts_at,
            newest=newest,
            suspects=frozenset(item.quote.source for item in quotes if item.reason == "suspect"),
            commissions=self._rule.commissions,
        )


def _is_same_bet(item: CurrentQuote, price: BetPrice) -> bool:
    """Whether both treat a draw alike. Where it is an outcome, a bet loses instead of pushing."""
    has_draw = DRAW in item.quote.outcomes
    if price.basis != "quoted":
        return not has_draw
    return has_draw == (DRAW in price.quotes[0].quote.outcomes)
