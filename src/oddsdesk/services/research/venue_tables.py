"""Derives the research tables of prediction markets."""

from abc import abstractmethod
from collections.abc import Sequence

from oddsdesk.model.amounts import number
from oddsdesk.model.contracts import VENUES, Listed
from oddsdesk.model.time import seconds
from oddsdesk.model.trading import History, Record, Trades
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.markets.finding import held_market
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.markets.trades import stored_trades
from oddsdesk.services.research.derivation import Derivation, Rows, Update, Work

_READ_AT_ONCE = 2000


class ContractsTable(Derivation):
    name, key, feeds = "contracts", "market_id", ()

    def can_follow(self, db: Transaction, removed: set[int]) -> bool:
        return not removed

    def work(self, context: Context, update: Update) -> Work:
        ids = sorted(update.state.versions if update.changed is None else update.changed)
        with context.store.read() as db:
            stale = db.changes.contracts_with(update.changed or ())
        return Work(stale, self._rows(context, ids))

    def _rows(self, context: Context, ids: Sequence[int]) -> Rows:
        for done in range(0, len(ids), _READ_AT_ONCE):
            context.progress(done, len(ids))
            with context.store.read() as db:
                markets = list(db.contracts.by_ids(ids[done : done + _READ_AT_ONCE]))
            yield from map(_contract_row, markets)


def _contract_row(listed: Listed) -> Sequence[object]:
    each, event = listed.contract, listed.event
    amounts = each.bid, each.ask, each.last_price, each.payout, each.volume
    return (
        *(each.market_id, each.event_id, each.venue, listed.title, each.label),
        *(event and event.series, event and event.category, each.status, *each.outcomes),
        *(each.closes_at, *map(number, amounts), listed.evidence.at),
        f"sha256:{listed.evidence.sha256}",
    )


class _OfRecords(Derivation):
    key, feeds = "market_id", VENUES
    kind: type[Record]

    def work(self, context: Context, update: Update) -> Work:
        with context.store.read() as db:
            markets = set(db.records.markets_with(self.kind))
            if update.changed is None:
                return Work((), self._in_turn(context, sorted(markets), update))
            added, gone = map(db.changes.markets_in, (update.changed, update.removed))
        stale = gone | (added & markets)
        return Work(stale, self._in_turn(context, sorted(stale & markets), update))

    def _in_turn(self, context: Context, market_ids: Sequence[str], update: Update) -> Rows:
        for done, market_id in enumerate(market_ids):
            context.progress(done, len(market_ids))
            yield from self._rows(context, market_id, update)

    @abstractmethod
    def _rows(self, context: Context, market_id: str, update: Update) -> Rows: ...


class ContractPricesTable(_OfRecords):
    name, kind = "contract_prices", History

    def _rows(self, context: Context, market_id: str, update: Update) -> Rows:
        with context.store.read() as db:
            held = db.records.within(History, market_id, 0, update.now)
        points = {
            (history.step, point.at): (point, seen)
            for history, seen in reversed(held)
            for point in history.points
        }
        for (step, at), (point, seen) in sorted(points.items()):
            amounts = map(number, point[1:])
            yield market_id, seen.feed, at, seconds(step), *amounts, f"sha256:{seen.sha256}"


class TradesTable(_OfRecords):
    name, kind = "trades", Trades

    def _rows(self, context: Context, market_id: str, update: Update) -> Rows:
        session = VenueSession(context)
        listed = held_market(session, market_id)
        held = stored_trades(session, listed.contract, None, update.now) if listed else []
        for trade, seen in reversed(held):
            side = "buy" if trade.taker_bought else "sell"
            amounts = number(trade.price), number(trade.size)
            yield (
                market_id,
                seen.feed,
                trade.at,
                *amounts,
                side,
                trade.trade_id,
                f"sha256:{seen.sha256}",
            )
