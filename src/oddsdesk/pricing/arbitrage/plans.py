"""Stakes a set of offers, and rejects a set that could not really be placed."""

from collections.abc import Sequence
from decimal import Decimal

from oddsdesk.model.amounts import ONE
from oddsdesk.pricing.arbitrage.offers import ContractOffer, Offer
from oddsdesk.pricing.arbitrage.staking import StakePlan, best_stakes
from oddsdesk.pricing.settlement import BetResult
from oddsdesk.pricing.suspects import BEFORE_START


def are_independent(offers: Sequence[Offer]) -> bool:
    """Whether the offers can be taken against each other.

    The two sides of a contract are one order book, and a book that seems to beat itself has made
    an error or has been read at two moments. Two contracts at one venue have separate books.
    """
    markets = [each.depth.contract.market_id for each in offers if isinstance(each, ContractOffer)]
    if len(set(markets)) < len(markets):
        return False
    return len(markets) == len(offers) or len({each.source for each in offers}) > 1


def time_between(offers: Sequence[Offer]) -> int:
    """Return how long before the newest of the prices the oldest was seen."""
    times = [offer.seen_at for offer in offers]
    return max(times) - min(times)


def place(
    offers: Sequence[Offer], results: Sequence[Sequence[BetResult]], total: Decimal
) -> StakePlan | None:
    """Return the best stakes, or None unless every leg has one that its venue would accept."""
    legs = [offer.leg(its) for offer, its in zip(offers, results, strict=True)]
    if (plan := best_stakes(legs, total=total)) is None:
        return None
    for offer, size in zip(offers, plan.sizes, strict=True):
        least = offer.depth.terms.min_size if isinstance(offer, ContractOffer) else None
        if not size or size * ONE < (least or 0):
            return None
    return plan


def is_too_good(odds: Sequence[float], cost: float) -> bool:
    """Whether one of the odds must be wrong, if it takes only `cost` to be paid 1 in any result.

    Lay prices, one-sided ladders and different market types meet no other comparison.
    """
    return cost < 1 and any(BEFORE_START.is_exceeded(1 / it, 1 / it + 1 - cost) for it in odds)
