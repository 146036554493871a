"""`rank_mentions` orders the coming events' phrases by the gap between cost and base rate."""

from collections import Counter
from typing import Annotated, Literal, cast

from pydantic import Field

from oddsdesk.model.amounts import ONE, Micros, complement
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.contracts import FeeSchedule, Listed
from oddsdesk.model.refusal import Missing
from oddsdesk.model.speech import LAST_TIME_ZONE, MentionMarket, RateBasis
from oddsdesk.model.time import DAY, Instant, parse_instant
from oddsdesk.model.trading import Level
from oddsdesk.pricing.books import walk
from oddsdesk.pricing.fees import taker_fee
from oddsdesk.services.answers import Answer, AnyCase, Item, Paged, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.markets.events import sync_if_due
from oddsdesk.services.markets.fees import Fee, StoredFees
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions.detection import market_watch
from oddsdesk.services.mentions.linking import markets_of
from oddsdesk.services.mentions.prices import Price, listings_of, price_of, renew_prices
from oddsdesk.services.mentions.rates import MarketRates, Rate, series_of

_CONTRACTS = 100
"""Fees are rounded by the order, so the cost is that of an order of this size."""
_DECIDED = 3 * ONE // 100
_WAIT_SECONDS = 10.0
_ROW_BYTES = 2000
_NOTE = (
    "gap is the side's base rate less its cost with fees, in dollars a contract at the best "
    "offer. A base rate knows nothing of this event's length or topic, and the price may."
)
_CAVEATS = {
    "inside_interval": "The cost is within the base rate's interval, or above it.",
    "may_have_begun": "The event may have begun, so the price may reflect what was said.",
    "stale": "The price is old.",
    "before_fees": "The fee is not known, so the gap is before fees.",
    "undecided": "Some past events have unattributed uses, so the rate may be too low.",
}


class RankQuery(Paged):
    days: int | None = Field(None, ge=1, le=100_000, description="How far ahead.")
    window_days: int | None = Field(None, ge=1, le=100_000, description="Of past events.")
    min_events: int = Field(3, ge=1, le=100_000)
    basis: Annotated[RateBasis | None, AnyCase] = None


class RankedPhrase(Price):
    market_id: str
    event_id: str | None
    event: str
    likely_date: str | None
    phrase: str
    base_rate: Rate
    side: Literal["yes", "no"]
    price: float
    cost: float | None
    """The side's price with the taker's fee."""
    gap: float
    gap_low: float
    gap_high: float
    caveats: list[Caveat]


_Ranking = tuple[list[Item[RankedPhrase]], list[Missing]]


def rank_mentions(context: Context, query: RankQuery) -> Answer[list[RankedPhrase]]:
    ranking = None
    if query.cursor:
        ranking = cast(_Ranking | None, context.recall(_key(query, Pager(query, context.clock()))))
    rows, missing = ranking or _ranked(context, query)
    pager = Pager(query, context.clock())
    context.remember(_key(query, pager), (rows, missing), size=_ROW_BYTES * len(rows))
    meta = {"note": _NOTE, "ranked": len(rows), "window_days": query.window_days}
    return pager.answer(rows, pager.now, missing, meta)


def _key(query: RankQuery, pager: Pager) -> tuple[object, ...]:
    return "ranking", query.days, query.window_days, query.min_events, query.basis, pager.now


def _ranked(context: Context, query: RankQuery) -> _Ranking:
    session, left_out = VenueSession(context), Counter[str]()
    session.missing += sync_if_due(context, None)
    markets = _coming(context, query, left_out)
    rates = MarketRates(session, query.window_days)
    with context.store.read() as db:
        listed = listings_of(db, (market.market_id for market in markets))
    # Reading a series also gives its fee.
    rates.read([key for each in listed.values() if (key := series_of(each))], _WAIT_SECONDS)
    rated = {m: rate for m in markets if (rate := _rate(rates, query, m, listed[m.market_id]))}
    left_out[f"Fewer than {query.min_events} past events are held (min_events)."] = len(
        markets
    ) - len(rated)
    renew_prices(session, markets, live=False)
    now, rows = context.clock(), []
    with context.store.read() as db:
        held = {
            each.contract.market_id: (each, terms)
            for each, terms in db.contracts.with_terms(listed)
        }
        fees = StoredFees(db, (each for each, _ in held.values()), now)
    decided = _look_decided([(m, held[m.market_id][0]) for m in markets], now)
    for market, rate in rated.items():
        its, terms = held[market.market_id]
        if market.event_id in decided:
            left_out["Its event may be over: most of its markets are priced as decided."] += 1
        elif row := _row(context, market, its, fees.of(its, terms, None), rate):
            rows.append(row)
        else:
            left_out["Nothing is offered."] += 1
    rows.sort(key=lambda item: (-item.row["gap"], item.row["market_id"]))
    missing = [Missing(what=f"{n} market(s)", why=why, count=n) for why, n in (+left_out).items()]
    if not markets:
        why = "None is held for these days. `oddsdesk sync` fetches markets."
        missing.append(Missing(what="coming mention markets", why=why))
    return rows, missing + session.missing


def _coming(context: Context, query: RankQuery, left_out: Counter[str]) -> list[MentionMarket]:
    """Return the open markets whose events are not known to have begun, the soonest first."""
    now = context.clock()
    with context.store.read() as db:
        unsettled = db.mention_markets.unsettled()
        listed = listings_of(db, (market.market_id for market in unsettled))
        recorded = (each for each in db.transcripts.unended_or_since(now - 7 * DAY) if each.seq)
        begun = {market.market_id for each in recorded for market in markets_of(db, each)}
    coming = []
    for market in sorted(unsettled, key=lambda market: market.likely_day or "9"):
        contract = listed[market.market_id].contract
        day = parse_instant(market.likely_day) if market.likely_day else None
        is_past = day is not None and not market.is_next and day + DAY + LAST_TIME_ZONE < now
        if market.market_id in begun or is_past or (contract.closes_at or now) < now:
            left_out["The event has begun or is over. get_mentions has its counts."] += 1
        elif query.days is None or day is None or day <= now + query.days * DAY:
            coming.append(market)
    return coming


def _rate(
    rates: MarketRates, query: RankQuery, market: MentionMarket, listed: Listed
) -> Rate | None:
    """Return the first basis's rate that has enough events."""
    if query.basis != "settlements" and market.scope == "event":
        rate = rates.by_transcripts(market_watch(market, None), None)
        if rate and rate["events"] >= query.min_events:
            return rate
    if query.basis == "transcripts" or not (series := series_of(listed)):
        return None
    rate = rates.by_settlements(market, None, series)
    return rate if rate["events"] >= query.min_events else None


def _row(
    context: Context, market: MentionMarket, listed: Listed, fee: Fee, rate: Rate
) -> Item[RankedPhrase] | None:
    """Return the side with the larger gap, or None if neither can be bought."""
    contract, now, chance, interval = (
        listed.contract,
        context.clock(),
        rate["rate"],
        rate["interval"],
    )
    if chance is None or interval is None:
        return None
    low, high = interval["low"], interval["high"]
    sides: dict[Literal["yes", "no"], tuple[Micros | None, tuple[float, ...]]] = {
        "yes": (contract.ask, (chance, low, high)),
        "no": (complement(contract.bid), (1 - chance, 1 - high, 1 - low)),
    }
    offers = [
        ([round(each - cost, 4) for each in chances], side, price, cost)
        for side, (price, chances) in sides.items()
        if price and contract.status == "open"
        for cost in [_cost(price, fee.schedule, context.settings.kalshi_whole_cents)]
    ]
    if not offers:
        return None
    (gap, gap_low, gap_high), side, price, cost = max(offers)
    quoted = price_of(listed, now, live=False)
    applies = {
        "inside_interval": gap_low <= 0,
        "may_have_begun": _may_have_begun(market, now),
        "stale": quoted["price_stale"],
        "before_fees": fee.schedule is None,
        "undecided": rate["undecided"],
    }
    row = RankedPhrase(
        market_id=market.market_id,
        event_id=market.event_id,
        event=market.occasion or (listed.event.title if listed.event else listed.title),
        likely_date=market.likely_day,
        phrase=market.written,
        **quoted,
        base_rate=rate,
        side=side,
        price=price / ONE,
        cost=cost if fee.schedule else None,
        gap=gap,
        gap_low=gap_low,
        gap_high=gap_high,
        caveats=[Caveat(code=code, text=text) for code, text in _CAVEATS.items() if applies[code]],
    )
    return Item(row, [listed.evidence, *fee.evidence])


def _cost(price: Micros, schedule: FeeSchedule | None, whole_cents: bool) -> float:
    fill = walk([Level(price, _CONTRACTS * ONE)], _CONTRACTS * ONE)
    fee = taker_fee(schedule, fill, whole_cents=whole_cents) if schedule else 0
    return float(round((fill.amount + fee) / _CONTRACTS, 6))


def _look_decided(markets: list[tuple[MentionMarket, Listed]], now: Instant) -> set[str | None]:
    """Return the events that may have begun, and whose prices are mostly at 0 or 1.

    A market stays open for hours after its event, and would then show the largest gaps of all.
    """
    lean: Counter[str | None] = Counter()
    for market, (contract, _, _) in markets:
        if market.not_before and market.not_before <= now:
            bid, ask = contract.bid or 0, contract.ask or ONE
            is_decided = contract.has_ended or ask <= _DECIDED or bid >= ONE - _DECIDED
            lean[market.event_id] += 1 if is_decided else -1
    return set(+lean)


def _may_have_begun(market: MentionMarket, now: Instant) -> bool:
    if market.is_next:
        return bool(market.likely_day) and parse_instant(market.likely_day or "") - DAY <= now
    return (market.not_before or now + 1) <= now
