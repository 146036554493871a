"""Works out what each source charges for one outcome at a stake. Nothing here is rounded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from oddsdesk.model.amounts import ONE, exact
from oddsdesk.model.profile import commission_pct
from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant, in_words
from oddsdesk.pricing.caveats import PriceCaveat, age_caveats, price_caveats
from oddsdesk.pricing.commission import after_commission, net_caveats
from oddsdesk.pricing.consensus import percent_over
from oddsdesk.pricing.depth import Depth
from oddsdesk.pricing.screening import stale_after
from oddsdesk.pricing.stakes import Purchase, buy
from oddsdesk.pricing.suspects import BEFORE_START, IN_PLAY

_NOT_FIRM = {"stale", "suspect", "partial_fill", "below_minimum"}


class OfferBasis(NamedTuple):
    """Holds the stake and the times by which all the offers of one market are measured."""

    stake: Decimal
    whole_cents: bool
    moment: Instant
    starts_at: Instant
    newest: Instant
    """When the latest price of the market was seen."""
    suspects: frozenset[str]
    """The sources whose quotes of this market were kept out as suspect."""
    commissions: Mapping[str, float] = {}
    """The exchanges' commissions that are known, in percent."""

    def is_stale(self, seen_at: Instant) -> bool:
        return self.newest - seen_at > stale_after(self.newest > self.starts_at)


class ContractOrder(NamedTuple):
    """The order that takes a venue's offer."""

    depth: Depth
    side: int
    """Which of the contract's two outcomes is bought."""
    purchase: Purchase


class ExactOffer(NamedTuple):
    source: str
    quoted_odds: float
    odds: float | None
    """The odds after fees at the stake, or None if the fee or commission is unknown."""
    edge_pct: float | None
    seen_at: Instant | None
    """When the price was seen, or None if its feed gives no time."""
    caveats: list[PriceCaveat]
    limits: Sequence[PriceCaveat] = ()
    """The caveats that set a contract's offer apart from a book's in the same market."""
    order: ContractOrder | None = None
    is_best: bool = False

    @property
    def is_firm(self) -> bool:
        """Whether the whole stake can be had at these odds, as far as is known."""
        return self.odds is not None and _NOT_FIRM.isdisjoint(each.code for each in self.limits)


def offers_for(
    outcome: str,
    chance: float | None,
    quotes: Iterable[CurrentQuote],
    depths: Iterable[Depth],
    basis: OfferBasis,
) -> list[ExactOffer]:
    """Return each source's offer, best first. A venue's own prices replace a feed's copy."""
    orders: dict[str, list[ContractOrder]] = {}
    for order in _orders(depths, outcome, basis):
        orders.setdefault(order.depth.contract.venue, []).append(order)
    offers = [_venue_offer(orders[venue], chance, basis) for venue in sorted(orders)]
    offers += [
        _book_offer(item, outcome, chance, basis)
        for item in quotes
        if not item.is_contract and source_of(item.quote.source).brand not in orders
        if outcome in item.quote.outcomes
    ]
    return best_first(offers)


def best_first(offers: Sequence[ExactOffer]) -> list[ExactOffer]:
    """Sort the offers on one outcome, and mark the best of those that are firm."""
    best = max((offer.odds or 0 for offer in offers if offer.is_firm), default=None)
    return [
        offer._replace(is_best=offer.odds == best and offer.is_firm)
        for offer in sorted(offers, key=_rank)
    ]


def _rank(offer: ExactOffer) -> tuple[bool, bool, float, float]:
    """Sort the best offer first. One whose cost is unknown follows all whose cost is known."""
    codes = {limit.code for limit in offer.limits}
    is_unsure = offer.odds is None or "stale" in codes
    return "suspect" in codes, is_unsure, -(offer.odds or 0), -offer.quoted_odds


def _book_offer(
    item: CurrentQuote, outcome: str, chance: float | None, basis: OfferBasis
) -> ExactOffer:
    """Return a price from an odds feed. A book's is net, and an exchange's once its rate is set."""
    quote = item.quote
    quoted = quote.odds[quote.outcomes.index(outcome)]
    odds = quoted if source_of(quote.source).kind == "book" else None
    caveats = price_caveats(item, moment=basis.moment, starts_at=basis.starts_at)
    if (rate := commission_pct(quote.source, basis.commissions)) is not None:
        odds, caveats = after_commission(quoted, rate), net_caveats(caveats)
    return ExactOffer(
        source=quote.source,
        quoted_odds=quoted,
        odds=odds,
        edge_pct=_edge(odds, chance),
        seen_at=quote.seen_at if item.snapshot.timing == "timed" else None,
        caveats=caveats,
    )


def _venue_offer(
    orders: Sequence[ContractOrder], chance: float | None, basis: OfferBasis
) -> ExactOffer:
    """Return the cheapest of one venue's ways to hold the outcome: Yes, or No on the other."""

    def merit(order: ContractOrder) -> tuple[bool, bool, Decimal, float]:
        depth, _, purchase = order
        filled = basis.stake if purchase.is_whole else purchase.cost
        return not basis.is_stale(depth.seen.at), depth.fee is not None, filled, purchase.odds

    depth, side, purchase = order = max(orders, key=merit)
    odds = purchase.odds if depth.fee else None
    is_suspect, is_stale = _is_suspect(order, chance, basis), basis.is_stale(depth.seen.at)
    limits = list(_limits(order, basis, is_suspect=is_suspect))
    age = age_caveats(depth.seen.at, moment=basis.moment, starts_at=basis.starts_at)
    return ExactOffer(
        source=depth.contract.venue,
        quoted_odds=ONE / depth.asks(side)[0].price,
        odds=odds,
        edge_pct=None if is_suspect or is_stale else _edge(odds, chance),
        seen_at=depth.seen.at,
        caveats=limits if is_stale else limits + age,
        limits=limits,
        order=order,
    )


def _orders(depths: Iterable[Depth], outcome: str, basis: OfferBasis) -> Iterator[ContractOrder]:
    for depth in depths:
        if outcome in depth.pays_on:
            side = depth.pays_on.index(outcome)
            asks = depth.asks(side)
            if purchase := buy(asks, basis.stake, depth.fee, whole_cents=basis.whole_cents):
                yield ContractOrder(depth, side, purchase)


def _is_suspect(order: ContractOrder, chance: float | None, basis: OfferBasis) -> bool:
    """Whether the venue's quote was kept out, or its ask is too far under the fair price.

    A contract whose spread is too wide for the consensus is compared with the others only here.
    """
    if order.depth.contract.venue in basis.suspects:
        return True
    ask = order.depth.asks(order.side)[0].price / ONE
    tolerance = IN_PLAY if basis.newest > basis.starts_at else BEFORE_START
    return chance is not None and ask < chance and tolerance.is_exceeded(ask, chance)


def _limits(order: ContractOrder, basis: OfferBasis, *, is_suspect: bool) -> Iterator[PriceCaveat]:
    depth, side, purchase = order
    if basis.is_stale(depth.seen.at):
        gap = in_words(basis.newest - depth.seen.at)
        text = f"age: it was seen {gap} before the market's newest price, so it has no edge here."
        yield PriceCaveat("stale", text)
    elif is_suspect:
        text = "price: it is grossly at odds with other sources, so it has no edge here."
        yield PriceCaveat("suspect", text)
    if depth.fee is None:
        yield PriceCaveat("before_fees", "fee: it is unknown, not zero.")
    if depth.extent == "top":
        size = "" if depth.is_sized(side) else ", and not its size"
        yield PriceCaveat("top_of_book", f"depth: only the top of the book is known{size}.")
    if not purchase.is_whole:
        text = f"stake: only ${purchase.cost:,.2f} of it is known to fill. The odds are for that."
        yield PriceCaveat("partial_fill", text)
    if purchase.size < (least := depth.terms.min_size or 0):
        yield PriceCaveat("below_minimum", f"stake: the least order is {exact(least)} contracts.")


def _edge(odds: float | None, chance: float | None) -> float | None:
    return percent_over(odds, 1 / chance) if odds and chance else None
