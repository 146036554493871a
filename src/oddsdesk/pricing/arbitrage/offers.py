"""Defines a price that can be one leg of an arbitrage, whatever decides its result."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from oddsdesk.model.amounts import ONE
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import Instant
from oddsdesk.pricing.arbitrage.legs import ContractLeg, OddsLeg, back_leg, contract_leg, lay_leg
from oddsdesk.pricing.books import BookFill, walk
from oddsdesk.pricing.caveats import PriceCaveat
from oddsdesk.pricing.depth import Depth
from oddsdesk.pricing.fees import taker_fee
from oddsdesk.pricing.settlement import BetResult

_REVERSED: dict[BetResult, BetResult] = {"win": "loss", "loss": "win"}
_CONTRACTS_PRICED = 10_000
"""Over this many contracts, the rounding of a fee hardly changes the odds."""


class OddsOffer(NamedTuple):
    """A price from an odds feed, to back or to lay."""

    source: str
    quoted_odds: float
    is_lay: bool
    commission_pct: float | None
    """It is 0 at a book, and None where it is unknown."""
    seen_at: Instant
    caveats: Sequence[PriceCaveat] = ()
    evidence: Sequence[Evidence] = ()

    @property
    def is_cost_known(self) -> bool:
        return self.commission_pct is not None

    @property
    def best_odds(self) -> float:
        """Return what a win pays for an outlay of 1. An unknown commission counts as none."""
        winnings = 1 / (self.quoted_odds - 1) if self.is_lay else self.quoted_odds - 1
        return 1 + winnings * (1 - (self.commission_pct or 0) / 100)

    def leg(self, results: Sequence[BetResult]) -> OddsLeg:
        """Return the leg, given the results of the bet that is backed or laid."""
        build = lay_leg if self.is_lay else back_leg
        return build(results, odds=self.quoted_odds, commission_pct=self.commission_pct or 0)


class ContractOffer(NamedTuple):
    """One outcome of a contract, at the asks of its book."""

    depth: Depth
    side: int
    is_lay: bool
    """Whether it pays when the bet loses, as No on one of three results does."""
    tie_payout: Decimal
    whole_cents: bool
    caveats: Sequence[PriceCaveat] = ()

    @property
    def source(self) -> str:
        return self.depth.contract.venue

    @property
    def seen_at(self) -> Instant:
        return self.depth.seen.at

    @property
    def evidence(self) -> Sequence[Evidence]:
        return self.depth.evidence

    @property
    def is_cost_known(self) -> bool:
        return self.depth.fee is not None

    @property
    def quoted_odds(self) -> float:
        return ONE / self.depth.asks(self.side)[0].price

    @property
    def best_odds(self) -> float:
        """Return the odds at the best ask, after its fee if that is known."""
        level = self.depth.asks(self.side)[0]._replace(size=_CONTRACTS_PRICED * ONE)
        return _CONTRACTS_PRICED / float(self._cost_of(BookFill((level,))))

    def fill(self, contracts: int) -> BookFill:
        return walk(self.depth.asks(self.side), contracts * ONE)

    def leg(self, results: Sequence[BetResult]) -> ContractLeg:
        """Return the leg, given the results of the bet that it pays on or against."""
        return contract_leg(
            [_REVERSED.get(result, result) for result in results] if self.is_lay else results,
            cost=lambda contracts: self._cost_of(self.fill(contracts)),
            max_contracts=sum(level.size for level in self.depth.asks(self.side)) // ONE,
            tie_payout=self.tie_payout,
        )

    def _cost_of(self, fill: BookFill) -> Decimal:
        fee = self.depth.fee
        return fill.amount + (taker_fee(fee, fill, whole_cents=self.whole_cents) if fee else 0)


Offer = OddsOffer | ContractOffer
