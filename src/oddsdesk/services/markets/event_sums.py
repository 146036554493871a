"""Adds up an event's prices after fees, and finds those that contradict each other."""

from collections.abc import Mapping
from typing import NamedTuple

from typing_extensions import TypedDict

from oddsdesk.matching.event_structure import EventStructure
from oddsdesk.model.amounts import ONE, Micros, micros, number
from oddsdesk.model.contracts import Contract, FeeSchedule
from oddsdesk.model.trading import Level
from oddsdesk.pricing.arbitrage import hedges
from oddsdesk.pricing.arbitrage.hedges import Asks, Hedge, Structure
from oddsdesk.pricing.books import BookFill
from oddsdesk.pricing.fees import taker_fee

_CONTRACTS_PRICED = 100


class Sums(TypedDict):
    bids: float
    asks: float | None
    """It is null if some market has no ask."""
    bids_after_fees: float | None
    asks_after_fees: float | None


class Contradiction(TypedDict):
    structure: Structure
    buy: str
    """What to buy of each market. In a ladder it is Yes on the first, and No on the second."""
    market_ids: list[str]
    gap: float
    """The sure profit in dollars on one of each, before fees."""
    gap_after_fees: float | None


class EventPrices(NamedTuple):
    """The best asks of an event's open markets."""

    asks: Asks
    with_fees: Asks
    """A market whose fee is unknown is absent."""


def prices_of(
    contracts: Mapping[str, Contract], fees: Mapping[str, FeeSchedule | None], *, whole_cents: bool
) -> EventPrices:
    def with_fee(price: Micros | None, fee: FeeSchedule) -> Micros | None:
        fill = BookFill((Level(price or 0, _CONTRACTS_PRICED * ONE),))
        charge = taker_fee(fee, fill, whole_cents=whole_cents) / _CONTRACTS_PRICED
        return price and price + micros(charge)

    asks = hedges.listed_asks(contracts.values())
    net = {
        key: (with_fee(yes, fee), with_fee(no, fee))
        for key, (yes, no) in asks.items()
        if (fee := fees[key])
    }
    return EventPrices(asks, net)


def sums_of(prices: EventPrices) -> Sums:
    def bids(asks: Asks) -> float:
        return sum(max(ONE - no, 0) for _, no in asks.values() if no) / ONE

    every = hedges.on_every_outcome(list(prices.asks))
    is_fee_known = len(prices.with_fees) == len(prices.asks)
    return Sums(
        bids=bids(prices.asks),
        asks=number(every.cost(prices.asks)),
        bids_after_fees=bids(prices.with_fees) if is_fee_known else None,
        asks_after_fees=number(every.cost(prices.with_fees)),
    )


def contradictions_in(structure: EventStructure, prices: EventPrices) -> list[Contradiction]:
    return [
        Contradiction(
            structure=hedge.structure,
            buy={"ladder": "Yes, No", "exclusive": "No"}.get(hedge.structure, "Yes"),
            market_ids=[key for key, _ in hedge.legs],
            gap=_gap(hedge, prices.asks) or 0.0,
            gap_after_fees=_gap(hedge, prices.with_fees),
        )
        for hedge in hedges.inside_event(structure.dependencies, prices.asks)
    ]


def _gap(hedge: Hedge, asks: Asks) -> float | None:
    return (cost := hedge.cost(asks)) and (hedge.least_payout * ONE - cost) / ONE
