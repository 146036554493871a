"""Defines the legs of an arbitrage: what each costs, and what it pays in each result."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

from oddsdesk.pricing.settlement import BetResult

_HALF = Decimal("0.5")
_SHARES_WON_AND_LOST: dict[BetResult, tuple[Decimal, Decimal]] = {
    "win": (Decimal(1), Decimal(0)),
    "half_win": (_HALF, Decimal(0)),
    "push": (Decimal(0), Decimal(0)),
    "half_loss": (Decimal(0), _HALF),
    "loss": (Decimal(0), Decimal(1)),
}


class OddsLeg(NamedTuple):
    """A bet at fixed odds. Its size is the stake, or for a lay the backer's stake."""

    payouts: tuple[Decimal, ...]
    """What comes back in each result for a size of 1, the outlay included."""
    unit_cost: Decimal = Decimal(1)
    """The outlay for a size of 1. For a lay it is the liability."""
    max_size: Decimal | None = None

    def outlay(self, size: Decimal) -> Decimal:
        return size * self.unit_cost


class ContractLeg(NamedTuple):
    """Whole contracts bought from an order book. Its size is a number of contracts."""

    payouts: tuple[Decimal, ...]
    """What one contract pays in each result."""
    cost: Callable[[int], Decimal]
    """The cost with fees of from 1 to `max_size` contracts. It must not fall as they rise."""
    max_size: int

    def outlay(self, size: Decimal | int) -> Decimal:
        return self.cost(int(size)) if size else Decimal(0)


ArbitrageLeg = OddsLeg | ContractLeg


def back_leg(
    results: Sequence[BetResult],
    *,
    odds: float,
    commission_pct: float = 0,
    max_stake: Decimal | None = None,
) -> OddsLeg:
    """Return a bet at decimal odds, with any commission taken from its winnings."""
    winnings = _winnings(odds) * _share_kept(commission_pct)
    shares = (_SHARES_WON_AND_LOST[result] for result in results)
    return OddsLeg(tuple(1 + won * winnings - lost for won, lost in shares), max_size=max_stake)


def lay_leg(
    results: Sequence[BetResult],
    *,
    odds: float,
    commission_pct: float,
    max_stake: Decimal | None = None,
) -> OddsLeg:
    """Return a lay of the bet that has these results. `max_stake` limits the backer's stake."""
    liability, kept = _winnings(odds), _share_kept(commission_pct)
    shares = (_SHARES_WON_AND_LOST[result] for result in results)
    payouts = tuple(liability * (1 - won) + lost * kept for won, lost in shares)
    return OddsLeg(payouts, unit_cost=liability, max_size=max_stake)


def contract_leg(
    results: Sequence[BetResult],
    *,
    cost: Callable[[int], Decimal],
    max_contracts: int,
    tie_payout: Decimal | None = None,
) -> ContractLeg:
    """Return contracts that pay 1 on a win.

    A contract is never refunded, so where the results have a push, `tie_payout` must say what the
    venue's rules pay then.
    """
    payouts: dict[BetResult, Decimal] = {"win": Decimal(1), "loss": Decimal(0)}
    if tie_payout is not None:
        payouts["push"] = tie_payout
    if unknown := sorted(set(results) - set(payouts)):
        raise ValueError(f"what a contract pays is not known for: {', '.join(unknown)}")
    return ContractLeg(tuple(payouts[result] for result in results), cost, max_contracts)


def _winnings(odds: float) -> Decimal:
    if not 1 < odds < float("inf"):
        raise ValueError(f"decimal odds must be finite and above 1; got {odds}")
    return Decimal(str(odds)) - 1


def _share_kept(commission_pct: float) -> Decimal:
    if not 0 <= commission_pct < 100:
        raise ValueError(f"a commission must be from 0 to under 100 percent; got {commission_pct}")
    return 1 - Decimal(str(commission_pct)) / 100
