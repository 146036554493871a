"""Runs the engine on events in the reference simulator's notation: cents and whole contracts."""

from decimal import Decimal

from oddsdesk.model import tape
from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import FeeSchedule
from oddsdesk.model.tape import TradingTerms
from oddsdesk.replay.engine import Engine
from oddsdesk.replay.market import Market
from oddsdesk.replay.matching import Simulated
from oddsdesk.replay.orders import DOLLAR
from oddsdesk.replay.plan import OrderPlan, PlannedOrder
from oddsdesk.replay.tape_writer import whole_book
from oddsdesk.replay.timeline import Timeline
from oddsdesk.venues.registry import references_in

MARKET, CENT = "kalshi:KXGULLS-25-GUL", ONE // 100
FEE = FeeSchedule("kalshi", Decimal("0.07"), maker_share=Decimal("0.25"))
TERMS = TradingTerms(ticks=((0, CENT),), fee=FEE)


def rows_of(events):
    for at, kind, *details in events:
        if kind == "book":
            sides = [{p * CENT: size * ONE for p, size in side.items()} for side in details]
            yield from whole_book(at, 0, TradingTerms(), sides, tape.SNAPSHOT)
        elif kind == "gap":
            yield at, 0, tape.GAP, tape.REASONS.index((details or ["disconnected"])[0]), at
        elif kind == "settle":
            yield at, 0, tape.SETTLED, details[0] * CENT, 0
        elif kind == "terms":
            yield from details[0].rows(at, 0)
        else:
            side, price, size = details
            kinds = (tape.BID, tape.ASK) if kind == "level" else (tape.SELL, tape.BUY)
            yield at, 0, kinds[side == "ask"], price * CENT, size * ONE


def order(at, price, size, side="buy", outcome="Yes", time_in_force="ioc", **trigger):
    return {
        "at": at,
        "price": price,
        "size": size,
        "side": side,
        "outcome": outcome,
        "time_in_force": time_in_force,
    } | trigger


def replay(events, orders, latency=0, cash=1000, terms=TERMS, phrases=(), end=10**9):
    """`orders` may be a strategy. Returns the exchange."""
    strategy = orders
    if isinstance(orders, list):
        strategy = OrderPlan(
            [PlannedOrder(MARKET, **o | {"price": o["price"] / 100}) for o in orders]
        )
    exchange = Simulated(Timeline(0), round(Decimal(str(cash)) * DOLLAR), latency)
    engine = Engine(
        [Market(MARKET, terms=terms)], strategy, exchange, phrases, references_in=references_in
    )
    engine.play(rows_of(events))
    engine.finish(end)
    return exchange
