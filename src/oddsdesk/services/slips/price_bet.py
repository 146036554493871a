"""`price_bet` returns the fair price of any bet or parlay, and the worth of a promotion on it."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NotRequired, Self

from pydantic import Field, PlainSerializer, PlainValidator, WithJsonSchema, model_validator
from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.profile import commission_pct
from oddsdesk.model.quotes import Evidence, own_line
from oddsdesk.model.refusal import Missing, each_once
from oddsdesk.model.sources import source_named
from oddsdesk.model.time import rfc3339, seconds_since
from oddsdesk.pricing.commission import after_commission
from oddsdesk.pricing.consensus import percent_over
from oddsdesk.pricing.curves import LineBasis
from oddsdesk.pricing.promotions import Promotion, parse_promotion
from oddsdesk.services.answers import Answer
from oddsdesk.services.board.offers import JudgedOffer, MarketOffers, price_markets
from oddsdesk.services.board.rows import Offer, offer_row
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.bet_rows import BetRow
from oddsdesk.services.odds.given_odds import OddsReading, format_caveats, reading_of
from oddsdesk.services.odds.lines import suspect_notes
from oddsdesk.services.odds.wording import as_odds, as_percent, as_probability
from oddsdesk.services.slips.legs import SlipBet
from oddsdesk.services.slips.loading import LoadedSlip, SlipQuery, load_slip
from oddsdesk.services.slips.offers import best_offer, best_parlay
from oddsdesk.services.slips.parlays import SlipPrice, slip_price

_STARTED = Caveat(code="started", text="A game has begun, so this is its close or a price in play.")
_SAME_GAME = Caveat(
    code="same_game",
    text="A score model joins the legs of one game. A leg that pushes is taken to drop out.",
)
_MULTIPLIED = Caveat(
    code="multiplied",
    text="These are the book's single prices multiplied. It may quote the parlay otherwise.",
)

Promo = Annotated[
    Promotion,
    PlainValidator(parse_promotion),
    PlainSerializer(repr),
    WithJsonSchema({"type": "string"}),
]


class PriceBetQuery(SlipQuery):
    odds: arguments.Odds | None = Field(None, description=f"On offer. {arguments.ODDS_HELP}")
    promo: Promo | None = Field(
        None, description="free_bet, boost=25 (25% more winnings), or boost (odds are boosted)."
    )
    odds_format: arguments.Format = "decimal"

    @model_validator(mode="after")
    def _odds_are_given_where_needed(self) -> Self:
        if self.odds is None and self.promo == Promotion("boost"):
            raise ValueError("a boost needs its odds, or a percentage as in promo=boost=25")
        if self.odds is None and self.source:
            raise ValueError("source says who offers odds; to choose whose to see, pass sources")
        return self


class LegRow(BetRow):
    outcome: str
    line: float | None
    probability: float
    fair_odds: float
    basis: LineBasis
    age_seconds: int | None
    best_source: str | None
    best_odds: float | None


class PromoWorth(TypedDict):
    kind: Literal["boost", "free_bet"]
    odds: float
    """The odds that a win is paid at."""
    worth: float
    """The expected profit on the stake, in dollars."""
    worth_pct: float
    added_worth: NotRequired[float]
    """How much of that the boost adds."""


class PricedSlip(TypedDict):
    probability: float
    push_probability: float | None
    fair_odds: float
    basis: LineBasis
    reference: list[str]
    odds: float | None
    """The odds given or, with none, the best offer's. `edge_pct` and `promo` are for these."""
    odds_reading: NotRequired[OddsReading]
    edge_pct: float | None
    stake: float
    promo: PromoWorth | None
    best_offer: Offer | None
    legs: list[LegRow]
    caveats: list[Caveat]


def price_bet(context: Context, query: PriceBetQuery) -> Answer[PricedSlip]:
    slip = load_slip(context, query)
    fair = slip_price(slip.bets, [source_named(query.source).key] if query.source else [])
    prices = {bet.event: bet.prices for bet in slip.bets}
    markets = price_markets(context, slip.markets, prices, stake=query.stake)
    offers = [it.offers.get(bet.outcome, []) for it, bet in zip(markets, slip.bets, strict=True)]
    best = _best_offer(slip, fair, offers)
    data = PricedSlip(
        probability=as_probability(fair.probability),
        push_probability=fair.push_probability and as_probability(fair.push_probability),
        fair_odds=as_odds(1 / fair.probability),
        basis=fair.basis,
        reference=sorted({source for leg in fair.legs for source in leg.sources}),
        odds=best and best["odds"],
        edge_pct=best and best["edge_pct"],
        stake=query.stake,
        promo=None,
        best_offer=best,
        legs=[_leg_row(*each) for each in zip(slip.bets, fair.legs, offers, strict=True)],
        caveats=_caveats(slip, fair),
    )
    missing = [*slip.missing, *(n for bet in slip.bets for n in suspect_notes(bet.market.view))]
    if best is None:
        missing.append(Missing(what="best_offer", why=_why_no_offer(slip, fair)))
    if query.odds is not None:
        odds = query.odds.as_decimal(query.odds_format)
        data["odds_reading"] = reading_of(query.odds, query.odds_format)
        data["caveats"] += format_caveats(query.odds, query.odds_format, data["fair_odds"])
        odds = _net(odds, query.source, slip, data["caveats"])
        data["odds"] = as_odds(odds)
        data["edge_pct"] = as_percent(percent_over(odds, 1 / fair.probability))
    if query.promo and data["odds"] and data["edge_pct"] is not None:
        data["promo"] = _worth(query.promo, data["odds"], data["edge_pct"], query.stake)
    elif query.promo:
        missing.append(Missing(what="promo", why="Pass the odds that it applies to."))
    return Answer(data, slip.moment, each_once(missing), list(_evidence(fair, markets)))


def _best_offer(
    slip: LoadedSlip, fair: SlipPrice, offers: Sequence[Sequence[JudgedOffer]]
) -> Offer | None:
    if len(slip.bets) == 1:
        view, best = slip.bets[0].market.view, best_offer(offers[0])
        return best and offer_row(best, view, slip.aliases.league(view.event.sport), fair.legs[0])
    if fair.is_joint or (parlay := best_parlay(slip.bets, offers)) is None:
        return None
    ages = [
        None if leg.seen_at is None else seconds_since(leg.seen_at, bet.market.view.moment)
        for leg, bet in zip(parlay.legs, slip.bets, strict=True)
    ]
    caveats = {caveat.code: caveat.rendered() for leg in parlay.legs for caveat in leg.caveats}
    return Offer(
        source=parlay.source,
        market_id=None,
        quoted_odds=as_odds(parlay.odds),
        odds=as_odds(parlay.odds),
        edge_pct=None if parlay.edge_pct is None else as_percent(parlay.edge_pct),
        age_seconds=None if None in ages else max(age or 0 for age in ages),
        differences=[],
        caveats=[_MULTIPLIED, *caveats.values()],
        is_best=True,
    )


def _why_no_offer(slip: LoadedSlip, fair: SlipPrice) -> str:
    if fair.is_joint:
        return "No feed carries the books' same-game prices. Pass yours as odds."
    bet = "this line" if len(slip.bets) == 1 else "every leg"
    return f"No source that is shown deals {bet}. Pass the price that you see as odds."


def _net(odds: float, source: str | None, slip: LoadedSlip, caveats: list[Caveat]) -> float:
    """Take off the commission of the source that offers these odds, or say that it is unknown."""
    named = source_named(source) if source else None
    if named is None or named.kind == "book":
        return odds
    if (rate := commission_pct(named.key, slip.markets[0].commissions)) is not None:
        return after_commission(odds, rate)
    code = "before_commission" if named.kind == "exchange" else "before_fees"
    caveats.append(Caveat(code=code, text="The odds given are before this source's charges."))
    return odds


def _worth(promo: Promotion, odds: float, edge_pct: float, stake: float) -> PromoWorth:
    """Value a promotion by the fair price that judged these odds."""
    profit = promo.expected_profit(odds, (1 + edge_pct / 100) / odds)
    worth = PromoWorth(
        kind=promo.kind,
        odds=as_odds(promo.odds(odds)),
        worth=round(stake * profit, 2),
        worth_pct=round(100 * profit, 2),
    )
    if promo.boost_pct:
        worth["added_worth"] = round(stake * (profit - edge_pct / 100), 2)
    return worth


def _leg_row(bet: SlipBet, price: BetPrice, offers: Sequence[JudgedOffer]) -> LegRow:
    event, best = bet.event, best_offer(offers)
    return LegRow(
        event_id=event.event_id,
        event=event.name,
        sport=event.sport,
        starts_at=rfc3339(event.starts_at),
        market_type=bet.market_type,
        subject=bet.market.subject,
        outcome=outcome_name(event, bet.outcome),
        line=own_line(bet.outcome, bet.market.line),
        probability=as_probability(price.probability),
        fair_odds=as_odds(price.fair_odds),
        basis=price.basis,
        age_seconds=price.age_seconds,
        best_source=best and best.offer.source,
        best_odds=best and best.offer.odds and as_odds(best.offer.odds),
    )


def _caveats(slip: LoadedSlip, fair: SlipPrice) -> list[Caveat]:
    """Return each kind of caveat once. In a parlay, its text names the legs that it is on."""
    on_legs: dict[str, list[tuple[int, Caveat]]] = {}
    for number, (bet, price) in enumerate(zip(slip.bets, fair.legs, strict=True), start=1):
        has_begun = slip.moment >= bet.event.begins_by
        for caveat in [each.rendered() for each in price.caveats] + [_STARTED] * has_begun:
            on_legs.setdefault(caveat["code"], []).append((number, caveat))
    caveats = [_SAME_GAME] * fair.is_joint
    for code, its in on_legs.items():
        numbers = ", ".join(str(number) for number, _ in its)
        legs = f"Leg{'s' * (len(its) > 1)} {numbers}: " * (len(slip.bets) > 1)
        caveats.append(Caveat(code=code, text=legs + its[0][1]["text"]))
    return caveats


def _evidence(fair: SlipPrice, markets: Sequence[MarketOffers]) -> Iterator[Evidence]:
    for leg, exact in zip(fair.legs, markets, strict=True):
        yield from leg.evidence
        yield from (seen for item in exact.market.offered for seen in item.snapshot.captures)
        yield from (seen for depth in exact.depths for seen in depth.evidence)
