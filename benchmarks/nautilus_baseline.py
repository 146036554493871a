"""nautilus_trader on the generated tape, run by the Python of its own environment.

Only its run is timed: the events are built and sorted in memory beforehand.
"""

import json
import sys
import time

from nautilus_trader.backtest.engine import BacktestEngine, BacktestEngineConfig
from nautilus_trader.config import LoggingConfig
from nautilus_trader.model import enums
from nautilus_trader.model.currencies import USD
from nautilus_trader.model.data import BookOrder, OrderBookDelta
from nautilus_trader.model.identifiers import InstrumentId, Symbol, Venue
from nautilus_trader.model.instruments import BinaryOption
from nautilus_trader.model.objects import Money, Price, Quantity
from nautilus_trader.trading.strategy import Strategy

from benchmarks import tapes

VENUE = Venue("BENCH")
IDS = [InstrumentId(Symbol(ticker), VENUE) for ticker in tapes.TICKERS]


class Watcher(Strategy):
    calls, last = 0, None

    def on_start(self):
        for each in IDS:
            self.subscribe_order_book_deltas(each, enums.BookType.L2_MBP)

    def on_order_book_deltas(self, deltas):
        self.calls += 1
        self.last = self.cache.order_book(deltas.instrument_id).best_bid_price()


def _instrument(its_id):
    return BinaryOption(
        instrument_id=its_id,
        raw_symbol=its_id.symbol,
        asset_class=enums.AssetClass.ALTERNATIVE,
        currency=USD,
        price_precision=2,
        size_precision=2,
        price_increment=Price(0.01, 2),
        size_increment=Quantity(0.01, 2),
        activation_ns=0,
        expiration_ns=2**62,
        ts_event=0,
        ts_init=0,
    )


def _delta(at, market, is_bid, cents, size):
    side = enums.OrderSide.BUY if is_bid else enums.OrderSide.SELL
    order = BookOrder(side, Price(cents / 100, 2), Quantity(size / 100, 2), 0)
    action = enums.BookAction.UPDATE if size else enums.BookAction.DELETE
    last = enums.RecordFlag.F_LAST
    return OrderBookDelta(IDS[market], action, order, last, 0, at * 10**6, at * 10**6)


def main(count):
    engine = BacktestEngine(BacktestEngineConfig(logging=LoggingConfig(bypass_logging=True)))
    engine.add_venue(
        venue=VENUE,
        oms_type=enums.OmsType.NETTING,
        account_type=enums.AccountType.CASH,
        starting_balances=[Money(10_000, USD)],
        book_type=enums.BookType.L2_MBP,
    )
    for each in IDS:
        engine.add_instrument(_instrument(each))
    first = [(tapes.FIRST_MS, *level, size) for level, size in tapes.opening().items()]
    engine.add_data([_delta(*change) for change in (*first, *tapes.changes(count))])
    engine.add_strategy(watcher := Watcher())
    began = time.process_time()
    engine.run()
    seconds = time.process_time() - began
    print(json.dumps({"seconds": seconds, "calls": watcher.calls, "last": float(watcher.last)}))


main(int(sys.argv[1]))
