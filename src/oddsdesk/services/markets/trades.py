"""`get_trades` returns a market's trades, newest first."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Literal

from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import Contract
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import MINUTE, Instant, rfc3339
from oddsdesk.model.trading import ContractTrade, Trades
from oddsdesk.services.answers import Answer, Item, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import find_market, find_outcome
from oddsdesk.services.markets.history import SpanQuery
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.registry import adapter_of

_SMALL_PAGE, _LARGE_PAGE = 200, 1000
_PAGES_A_CALL, _PAGES_AN_EXPORT = 20, 1000

SeenTrade = tuple[ContractTrade, Evidence]


class TradesQuery(SpanQuery):
    pass


class TradeRow(TypedDict):
    at: str
    outcome: str
    price: float
    size: float
    taker_side: Literal["buy", "sell"]
    is_block: bool


def get_trades(context: Context, query: TradesQuery) -> Answer[list[TradeRow]]:
    pager, session = Pager(query, context.clock()), VenueSession(context)
    contract = find_market(session, query.market_id).contract
    outcome, end = find_outcome(contract, query.outcome), query.last(pager.now)
    last = end if pager.mark is None else pager.mark
    found = read_trades(session, contract, query.start, last, pager.offset + pager.limit + 1)
    if not found and not session.missing:
        session.note("trades", "The venue lists none in this span.")
    items = (Item(trade_row(contract, outcome, trade), [seen], trade.at) for trade, seen in found)
    return pager.answer(items, end, session.missing, {"market_id": contract.market_id})


def read_trades(
    session: VenueSession,
    contract: Contract,
    start: Instant | None,
    end: Instant,
    wanted: int | None,
) -> list[SeenTrade]:
    """Return trades newest first: at least `wanted` if there are so many, or all for None."""
    with session.or_from_store("the venue's trades", unless_changed=True):
        return _placed(session, _from_venue(session, contract, start, end, wanted))
    if held := stored_trades(session, contract, start, end):
        return held
    raise session.nothing_held("trade of this market in this span")


def stored_trades(
    session: VenueSession, contract: Contract, start: Instant | None, end: Instant
) -> list[SeenTrade]:
    """Return stored trades. Equal ones with no id count as often as one capture has them."""
    with session.context.store.read() as db:
        held = db.records.within(Trades, contract.market_id, start or 0, end)
    counted: Counter[ContractTrade] = Counter()
    found: list[SeenTrade] = []
    for record, seen in held:
        trades = (_in_first_outcome(contract, trade) for trade in record.trades)
        its = Counter(trade for trade in trades if (start or 0) <= trade.at <= end)
        found += [(trade, seen) for trade in (its - counted).elements()]
        counted |= its
    return _placed(session, _newest_first(found))


def trade_row(contract: Contract, outcome: int, trade: ContractTrade) -> TradeRow:
    return TradeRow(
        at=rfc3339(trade.at),
        outcome=contract.outcomes[outcome],
        price=(ONE - trade.price if outcome else trade.price) / ONE,
        size=trade.size / ONE,
        taker_side="buy" if trade.taker_bought != bool(outcome) else "sell",
        is_block=trade.is_block,
    )


def _from_venue(
    session: VenueSession,
    contract: Contract,
    start: Instant | None,
    end: Instant,
    wanted: int | None,
) -> list[SeenTrade]:
    is_near = wanted is not None and end > session.context.clock() - MINUTE
    client, most = adapter_of(contract.venue).client, _PAGES_A_CALL if wanted else _PAGES_AN_EXPORT
    listed = client.trades(
        session.asker(contract.venue), contract, start, end, _SMALL_PAGE if is_near else _LARGE_PAGE
    )
    found: list[SeenTrade] = []
    oldest, pages_read = end + 1, 0
    for facts, seen in islice(listed, most):
        # The venue may have ignored a filter.
        its = (
            r for r in facts.records if isinstance(r, Trades) and r.market_id == contract.market_id
        )
        trades = [_in_first_outcome(contract, trade) for record in its for trade in record.trades]
        found += [(trade, seen) for trade in trades if (start or 0) <= trade.at <= end]
        oldest, pages_read = min([oldest, *(trade.at for trade in trades)]), pages_read + 1
        # The next page may hold more trades of the oldest moment, which would change their order.
        if wanted and sum(trade.at > oldest for trade, _ in found) >= wanted:
            break
    else:
        if pages_read == most:
            why = f"Only {most} pages were read. `oddsdesk export trades` reads on."
            session.note(
                f"trades before {rfc3339(min(oldest, end))}",
                why if wanted else "They are too many.",
            )
    return _newest_first(
        {trade.trade_id or n: (trade, seen) for n, (trade, seen) in enumerate(found)}.values()
    )


def _in_first_outcome(contract: Contract, trade: ContractTrade) -> ContractTrade:
    """Restate a trade that names only its asset. It is left as it is if the listing lacks that."""
    if trade.asset not in contract.assets:
        return trade
    if trade.asset == contract.assets[0]:
        return trade._replace(asset=None)
    return trade._replace(price=ONE - trade.price, taker_bought=not trade.taker_bought, asset=None)


def _placed(session: VenueSession, trades: list[SeenTrade]) -> list[SeenTrade]:
    placed = [each for each in trades if each[0].asset is None]
    if left_out := len(trades) - len(placed):
        why = "Their outcome is not known: they name an asset that no listing held has."
        session.note(f"{left_out} trade(s)", why)
    return placed


def _newest_first(trades: Iterable[SeenTrade]) -> list[SeenTrade]:
    return sorted(trades, key=lambda each: (-each[0].at, each[0].trade_id or "", each[0][1:4]))
