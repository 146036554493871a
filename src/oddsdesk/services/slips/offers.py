"""Finds the best offer on a slip."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.sources import source_of
from oddsdesk.pricing.consensus import percent_over
from oddsdesk.pricing.offers import ExactOffer
from oddsdesk.services.board.offers import JudgedOffer
from oddsdesk.services.slips.legs import SlipBet
from oddsdesk.services.slips.parlays import slip_price


class ParlayOffer(NamedTuple):
    """What one book's single prices multiply to."""

    source: str
    odds: float
    edge_pct: float | None
    """The edge over the fair price made without this book."""
    legs: list[ExactOffer]


def best_offer(offers: Sequence[JudgedOffer]) -> JudgedOffer | None:
    """Return the best offer on one bet that is firm or, failing that, the first in rank."""
    return next((each for each in offers if each.offer.is_best), next(iter(offers), None))


def best_parlay(
    bets: Sequence[SlipBet], offers: Sequence[Sequence[JudgedOffer]]
) -> ParlayOffer | None:
    """Return the best book among those that deal every leg. The legs are of different games."""
    by_source = [{each.offer.source: each.offer for each in its} for its in offers]
    books = [
        source
        for source in sorted(by_source[0])
        if source_of(source).kind == "book" and all(source in its for its in by_source)
    ]
    if not books:
        return None
    odds = {source: prod(its[source].quoted_odds for its in by_source) for source in books}
    best = max(odds, key=odds.__getitem__)
    try:
        edge_pct = percent_over(odds[best], 1 / slip_price(bets, [best]).probability)
    except Refusal:
        edge_pct = None
    return ParlayOffer(best, odds[best], edge_pct, [its[best] for its in by_source])
