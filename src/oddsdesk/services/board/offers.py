"""What each source charges for one outcome at a stake."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE, exact
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant, in_words, seconds_since
from oddsdesk.pricing.consensus import percent_over
from oddsdesk.pricing.screening import stale_after
from oddsdesk.pricing.stakes import Purchase, buy
from oddsdesk.services.board.depth import Depth, Extent
from oddsdesk.services.games import LinkedContract
from oddsdesk.services.odds.view import Screened
from oddsdesk.services.odds.wording import age_seconds, as_odds, as_percent


class Offer(TypedDict):
    source: str
    market_id: str | None
    quoted_odds: float
    odds: float | None
    edge_pct: float | None
    age_seconds: int | None
    differences: list[str]
    buy: NotRequired[str]
    """The contract's own outcome. This and the rest are stated for a contract."""
    depth: NotRequired[Extent]
    filled_stake: NotRequired[float | None]


class Held(NamedTuple):
    linked: LinkedContract
    depth: Depth
    differences: list[str]


class Setting(NamedTuple):
    """What all of a board's offers are measured by."""

    stake: Decimal
    whole_cents: bool
    moment: Instant
    starts_at: Instant
    newest: Instant
    """When the latest price of the market was seen."""

    def is_stale(self, seen_at: Instant) -> bool:
        return self.newest - seen_at > stale_after(self.newest > self.starts_at)


class _Way(NamedTuple):
    held: Held
    outcome: int
    purchase: Purchase


def book_offer(item: Screened, outcome: str, chance: float | None, moment: Instant) -> Offer:
    quote = item.quote
    quoted = quote.odds[quote.outcomes.index(outcome)]
    odds = quoted if source_of(quote.source).kind == "book" else None
    return Offer(
        source=quote.source,
        market_id=None,
        quoted_odds=as_odds(quoted),
        odds=odds and as_odds(odds),
        edge_pct=_edge(odds, chance),
        age_seconds=age_seconds(item, moment),
        differences=[] if odds else ["fee: the feed does not state its commission."],
    )


def venue_offer(
    contracts: Sequence[Held], outcome: str, chance: float | None, setting: Setting
) -> Offer | None:
    """The cheapest of one venue's ways to hold the outcome: its own Yes, or No on the other."""

    def merit(way: _Way) -> tuple[bool, bool, Decimal, float]:
        depth, purchase = way.held.depth, way.purchase
        filled = setting.stake if purchase.is_whole else purchase.cost
        return not setting.is_stale(depth.seen.at), depth.fee is not None, filled, purchase.odds

    way = max(_ways(contracts, outcome, setting), key=merit, default=None)
    if way is None:
        return None
    depth, contract = way.held.depth, way.held.linked.listed.contract
    odds = way.purchase.odds if depth.fee else None
    is_known = depth.fee and depth.is_sized(way.outcome)
    return Offer(
        source=contract.venue,
        market_id=contract.market_id,
        quoted_odds=as_odds(ONE / depth.asks(way.outcome)[0].price),
        odds=odds and as_odds(odds),
        edge_pct=None if setting.is_stale(depth.seen.at) else _edge(odds, chance),
        age_seconds=seconds_since(depth.seen.at, setting.moment),
        differences=[*_caveats(way, setting), *way.held.differences],
        buy=contract.outcomes[way.outcome],
        depth=depth.extent,
        filled_stake=float(round(way.purchase.cost, 2)) if is_known else None,
    )


def _ways(contracts: Sequence[Held], outcome: str, setting: Setting) -> Iterator[_Way]:
    for held in contracts:
        if outcome in held.linked.claim.pays_on:
            index = held.linked.claim.pays_on.index(outcome)
            asks = held.depth.asks(index)
            if purchase := buy(
                asks, setting.stake, held.depth.fee, whole_cents=setting.whole_cents
            ):
                yield _Way(held, index, purchase)


def _caveats(way: _Way, setting: Setting) -> Iterator[str]:
    depth, purchase = way.held.depth, way.purchase
    if setting.is_stale(depth.seen.at):
        gap = in_words(setting.newest - depth.seen.at)
        yield f"age: it was seen {gap} before the market's newest price, so it has no edge here."
    if depth.fee is None:
        yield "fee: it is unknown, not zero."
    if depth.extent == "top":
        size = "" if depth.is_sized(way.outcome) else ", and not its size"
        yield f"depth: only the top of the book is known{size}."
    if not purchase.is_whole:
        yield f"stake: only ${purchase.cost:,.2f} of it is known to fill. The odds are for that."
    if purchase.size < (least := way.held.linked.terms.min_size or 0):
        yield f"stake: the least order is {exact(least)} contracts."


def _edge(odds: float | None, chance: float | None) -> float | None:
    return as_percent(percent_over(odds, 1 / chance)) if odds and chance else None
