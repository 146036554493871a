"""What each source charges for one outcome at a stake."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE, exact
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant, in_words, seconds_since
from oddsdesk.pricing.consensus import percent_over
from oddsdesk.pricing.screening import stale_after
from oddsdesk.pricing.stakes import Purchase, buy
from oddsdesk.pricing.suspects import BEFORE_START, IN_PLAY
from oddsdesk.services.board.depth import Depth, Extent
from oddsdesk.services.game_contracts import LinkedContract
from oddsdesk.services.odds.caveats import age_caveats, price_caveats
from oddsdesk.services.odds.wording import age_seconds, as_odds, as_percent


class Offer(TypedDict):
    source: str
    market_id: str | None
    quoted_odds: float
    odds: float | None
    edge_pct: float | None
    age_seconds: int | None
    differences: list[str]
    caveats: list[Caveat]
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
    suspects: frozenset[str]
    """The sources whose quotes of this market were kept out as suspect."""

    def is_stale(self, seen_at: Instant) -> bool:
        return self.newest - seen_at > stale_after(self.newest > self.starts_at)


class _Way(NamedTuple):
    held: Held
    outcome: int
    purchase: Purchase


class _Limit(NamedTuple):
    """Something that limits a contract's price. An offer gives it as a caveat and a difference."""

    code: str
    topic: str
    text: str

    def __str__(self) -> str:
        return f"{self.topic}: {self.text}"


def book_offer(item: CurrentQuote, outcome: str, chance: float | None, setting: Setting) -> Offer:
    """Return a price from an odds feed. Only a book's has no fee to take off."""
    quote = item.quote
    quoted = quote.odds[quote.outcomes.index(outcome)]
    odds = quoted if source_of(quote.source).kind == "book" else None
    return Offer(
        source=quote.source,
        market_id=None,
        quoted_odds=as_odds(quoted),
        odds=odds and as_odds(odds),
        edge_pct=_edge(odds, chance),
        age_seconds=age_seconds(item, setting.moment),
        differences=[] if odds else ["fee: the feed does not state its commission."],
        caveats=price_caveats(item, moment=setting.moment, starts_at=setting.starts_at),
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
    is_suspect = _is_suspect(way, chance, setting)
    limits = list(_limits(way, setting, is_suspect=is_suspect))
    caveats = [Caveat(code=limit.code, text=str(limit)) for limit in limits]
    if not setting.is_stale(depth.seen.at):
        caveats += age_caveats(depth.seen.at, moment=setting.moment, starts_at=setting.starts_at)
    return Offer(
        source=contract.venue,
        market_id=contract.market_id,
        quoted_odds=as_odds(ONE / depth.asks(way.outcome)[0].price),
        odds=odds and as_odds(odds),
        edge_pct=None if is_suspect or setting.is_stale(depth.seen.at) else _edge(odds, chance),
        age_seconds=seconds_since(depth.seen.at, setting.moment),
        differences=[*map(str, limits), *way.held.differences],
        caveats=caveats,
        buy=contract.outcomes[way.outcome],
        depth=depth.extent,
        filled_stake=float(round(way.purchase.cost, 2)) if is_known else None,
    )


def _ways(contracts: Sequence[Held], outcome: str, setting: Setting) -> Iterator[_Way]:
    for held in contracts:
        if outcome in held.linked.selection.pays_on:
            index = held.linked.selection.pays_on.index(outcome)
            asks = held.depth.asks(index)
            if purchase := buy(
                asks, setting.stake, held.depth.fee, whole_cents=setting.whole_cents
            ):
                yield _Way(held, index, purchase)


def _is_suspect(way: _Way, chance: float | None, setting: Setting) -> bool:
    """Whether the venue's quote was kept out, or its ask is too far under the fair price.

    A contract whose spread is too wide to vote is compared with the others only here.
    """
    if way.held.linked.listed.contract.venue in setting.suspects:
        return True
    ask = way.held.depth.asks(way.outcome)[0].price / ONE
    tolerance = IN_PLAY if setting.newest > setting.starts_at else BEFORE_START
    return chance is not None and ask < chance and tolerance.is_exceeded(ask, chance)


def _limits(way: _Way, setting: Setting, *, is_suspect: bool) -> Iterator[_Limit]:
    depth, purchase = way.held.depth, way.purchase
    if setting.is_stale(depth.seen.at):
        gap = in_words(setting.newest - depth.seen.at)
        text = f"it was seen {gap} before the market's newest price, so it has no edge here."
        yield _Limit("stale", "age", text)
    elif is_suspect:
        text = "it is grossly at odds with other sources, so it has no edge here."
        yield _Limit("suspect", "price", text)
    if depth.fee is None:
        yield _Limit("before_fees", "fee", "it is unknown, not zero.")
    if depth.extent == "top":
        size = "" if depth.is_sized(way.outcome) else ", and not its size"
        yield _Limit("top_of_book", "depth", f"only the top of the book is known{size}.")
    if not purchase.is_whole:
        text = f"only ${purchase.cost:,.2f} of it is known to fill. The odds are for that."
        yield _Limit("partial_fill", "stake", text)
    if purchase.size < (least := way.held.linked.terms.min_size or 0):
        yield _Limit("below_minimum", "stake", f"the least order is {exact(least)} contracts.")


def _edge(odds: float | None, chance: float | None) -> float | None:
    return as_percent(percent_over(odds, 1 / chance)) if odds and chance else None
