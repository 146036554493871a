"""Rounds a market's fair prices and offers into the rows of an answer."""

from typing import NotRequired

from typing_extensions import TypedDict

from oddsdesk.matching.clauses import against_books
from oddsdesk.matching.team_aliases import League
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.quotes import own_line
from oddsdesk.model.time import seconds_since
from oddsdesk.pricing.curves import LineBasis
from oddsdesk.pricing.depth import Extent
from oddsdesk.services.board.offers import JudgedOffer, MarketOffers
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.view import View
from oddsdesk.services.odds.wording import as_odds, as_percent, as_probability


class Offer(TypedDict):
    source: str
    market_id: str | None
    quoted_odds: float
    odds: float | None
    edge_pct: float | None
    """The edge over the fair price made without this source and its sister brands."""
    basis: NotRequired[LineBasis]
    """The basis of that price, where it is not the outcome's own."""
    age_seconds: int | None
    differences: list[str]
    caveats: list[Caveat]
    is_best: bool
    buy: NotRequired[str]
    """The contract's outcome to buy. This and the later fields are set only for a contract."""
    depth: NotRequired[Extent]
    filled_stake: NotRequired[float | None]


class BoardOutcome(TypedDict):
    name: str
    line: float | None
    probability: float | None
    fair_odds: float | None
    basis: LineBasis | None
    caveats: list[Caveat]
    offers: list[Offer]


def outcome_row(
    exact: MarketOffers, outcome: str, league: League, *, best_only: bool = False
) -> BoardOutcome:
    market, fair, offers = exact.market, exact.fair[outcome], exact.offers[outcome]
    price = fair if isinstance(fair, BetPrice) else None
    if best_only:
        offers = ([each for each in offers if each.offer.is_best] or offers)[:1]
    return BoardOutcome(
        name=outcome_name(market.view.event, outcome),
        line=own_line(outcome, market.line),
        probability=price and as_probability(price.probability),
        fair_odds=price and as_odds(price.fair_odds),
        basis=price and price.basis,
        caveats=[caveat.rendered() for caveat in price.line_caveats] if price else [],
        offers=[offer_row(each, market.view, league, price) for each in offers],
    )


def offer_row(judged: JudgedOffer, view: View, league: League, shown: BetPrice | None) -> Offer:
    """Round an offer, and say how its terms differ from a bet's and its basis from `shown`."""
    offer, price = judged
    row = Offer(
        source=offer.source,
        market_id=None,
        quoted_odds=as_odds(offer.quoted_odds),
        odds=offer.odds and as_odds(offer.odds),
        edge_pct=None if offer.edge_pct is None else as_percent(offer.edge_pct),
        age_seconds=None if offer.seen_at is None else seconds_since(offer.seen_at, view.moment),
        differences=[] if offer.odds else ["fee: the feed does not state its commission."],
        caveats=[caveat.rendered() for caveat in offer.caveats],
        is_best=offer.is_best,
    )
    if isinstance(price, BetPrice) and not (shown and shown.basis == price.basis):
        row["basis"] = price.basis
        row["caveats"] += [caveat.rendered() for caveat in price.line_caveats]
    if offer.order:
        depth, side, purchase = offer.order
        rules = against_books(league, view.market_type, depth.terms.rules)
        is_known = depth.fee and depth.is_sized(side)
        row["market_id"] = depth.contract.market_id
        row["differences"] = [*(limit.text for limit in offer.limits), *rules]
        row["buy"] = depth.contract.outcomes[side]
        row["depth"] = depth.extent
        row["filled_stake"] = float(round(purchase.cost, 2)) if is_known else None
    return row
