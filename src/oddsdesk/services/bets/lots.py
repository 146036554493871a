"""Turns trades into lots. A sale, a redemption or a settlement closes the oldest first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.bets import LOGGED, Bet, BetStatus, Trade
from oddsdesk.model.contracts import Listed
from oddsdesk.model.names import fold
from oddsdesk.model.refusal import Missing
from oddsdesk.model.venues import VENUES
from oddsdesk.venues.registry import adapter_of

_PAYS: dict[BetStatus, Micros] = {"win": ONE, "loss": 0}


@dataclass(slots=True)
class Lot:
    bet: Bet
    trade: Trade
    listed: Listed | None
    size: Micros
    cost: Micros
    """With the fee."""
    left: Micros
    proceeds: Micros = 0
    status: BetStatus = "open"
    closed_by: list[str] = field(default_factory=list)

    @property
    def index(self) -> int | None:
        """The position of its outcome in the market's listing."""
        names = list(map(fold, self.listed.contract.outcomes)) if self.listed else []
        return names.index(name) if names.count(name := fold(self.trade.outcome)) == 1 else None

    @property
    def market_id(self) -> str | None:
        return self.listed.contract.market_id if self.listed else self.trade.market_id

    @property
    def payout(self) -> Micros | None:
        """What the venue's result pays for one contract."""
        paid = self.listed and self.listed.contract.payout
        return None if paid is None or self.index is None else ONE - paid if self.index else paid

    @property
    def open_cost(self) -> Micros:
        return self.cost * self.left // self.size

    def close(
        self, size: Micros, proceeds: Micros, status: BetStatus, by: Bet | None = None
    ) -> None:
        self.left, self.proceeds = self.left - size, self.proceeds + proceeds
        if by:
            self.closed_by.append(by.bet_id)
        if not self.left:
            self.status = status

    def settle(self, payout: Micros, by: Bet | None = None) -> None:
        self.close(self.left, self.left * payout // ONE, self.status_at(payout), by)

    def status_at(self, payout: Micros) -> BetStatus:
        gain = payout * self.size // ONE - self.trade.amount * self.size // self.trade.size
        return "win" if payout == ONE or gain > 0 else "loss" if gain or not payout else "push"


def lots_of(
    trades: Iterable[tuple[Bet, Trade]], listings: Mapping[str, Listed]
) -> tuple[list[Lot], list[Missing]]:
    """Return the lots, and notes on what was left out. `listings` has each entry's market."""
    markets: dict[object, list[tuple[Bet, Trade]]] = defaultdict(list)
    for bet, trade in trades:
        listed = listings.get(bet.bet_id)
        market = listed.contract.market_id if listed else trade.market_id or trade.title
        markets[bet.is_paper, market].append((bet, trade))
    lots, repeated, unmatched = list[Lot](), 0, list[str]()
    for entries in markets.values():
        counted = _from_one_origin(entries)
        repeated += len(entries) - len(counted)
        lots += _walked(counted, listings, unmatched)
    notes = []
    if repeated:
        why = "Another export or the account has the same markets more fully, and that one counts."
        notes.append(Missing(what=f"{repeated:,} trade(s)", why=why, reason="repeated"))
    if unmatched:
        why = (
            "What they closed is not in the ledger, so they count for nothing. The first is "
            f"{unmatched[0]}."
        )
        notes.append(Missing(what=f"{len(unmatched):,} sale(s)", why=why, reason="no_purchase"))
    return lots, notes


def _from_one_origin(entries: Sequence[tuple[Bet, Trade]]) -> list[tuple[Bet, Trade]]:
    """Two exports of one account word a trade differently, so a market takes only the fullest."""
    traded = Counter[str]()
    for bet, trade in entries:
        traded[bet.origin] += (
            (bet.origin != LOGGED) * trade.size * (1 + (bet.status == "cashed_out"))
        )
    fullest = max(traded, key=lambda origin: (traded[origin], origin))
    counted = [each for each in entries if each[0].origin in (LOGGED, fullest)]
    return sorted(
        counted,
        key=lambda it: (
            it[0].placed_at,
            it[1].side != "buy",
            it[1].side != "sell",
            -it[1].amount * (it[1].side == "redeem"),
        ),
    )


def _walked(
    entries: Sequence[tuple[Bet, Trade]], listings: Mapping[str, Listed], unmatched: list[str]
) -> list[Lot]:
    lots, held = list[Lot](), list[Lot]()
    for bet, trade in entries:
        held = [lot for lot in held if lot.left]
        same = [lot for lot in held if fold(lot.trade.outcome) == fold(trade.outcome)]
        if trade.side == "redeem":
            unmatched += [bet.bet_id] * _redeem(same if trade.outcome else held, bet, trade)
        elif trade.side == "sell":
            unmatched += [bet.bet_id] * bool(_sell(same, bet, trade.size, trade.amount - trade.fee))
        else:
            size, cost = trade.size, trade.amount + trade.fee
            if (
                bet.status == "open"
                and bet.source in VENUES
                and not adapter_of(bet.source or "").has_assets
            ):
                # With one book for both sides, buying one side sells the other.
                size = _sell([it for it in held if it not in same], bet, size, size - cost)
            if size:
                lots.append(
                    Lot(bet, trade, listings.get(bet.bet_id), size, cost * size // trade.size, size)
                )
                _close_as_stated(lots[-1], after_sales=False)
                held.append(lots[-1])
    for lot in lots:
        _close_as_stated(lot, after_sales=True)
        if lot.left and lot.payout is not None:
            lot.settle(lot.payout)
    return lots


def _close_as_stated(lot: Lot, *, after_sales: bool) -> None:
    bet, proceeds = lot.bet, lot.trade.proceeds
    if not lot.left or bet.status == "open":
        return
    if bet.profit is not None:
        lot.close(lot.left, lot.cost + bet.profit - lot.proceeds, bet.status)
    elif proceeds is not None and not bet.is_amended:
        lot.close(lot.left, proceeds, bet.status)
    elif after_sales and bet.status in _PAYS:
        lot.settle(_PAYS[bet.status])
    elif after_sales:
        lot.close(lot.left, lot.open_cost, bet.status)


def _sell(lots: Sequence[Lot], by: Bet, size: Micros, proceeds: Micros) -> Micros:
    """Close up to this size, and return how much of it was not held."""
    for lot in lots:
        if taken := min(size, lot.left):
            share = proceeds * taken // size
            lot.close(taken, share, "cashed_out", by)
            size, proceeds = size - taken, proceeds - share
    return size


def _redeem(lots: Sequence[Lot], by: Bet, trade: Trade) -> bool:
    """Pay out what is held, and return whether the redemption paid for more than that."""
    sizes = Counter[str]()
    for lot in lots:
        sizes[lot.trade.outcome] += lot.left
    winners = [name for name, size in sizes.items() if abs(size - trade.amount) <= ONE // 100]
    shared = min(trade.amount * ONE // max(sizes.total(), 1), ONE)
    for lot in lots:
        if len(sizes) > 1 and lot.payout is not None:
            lot.settle(lot.payout, by)
        else:
            lot.settle(ONE * (lot.trade.outcome == winners[0]) if len(winners) == 1 else shared, by)
    return trade.amount > sizes.total() + ONE // 100
