"""Grades one bet: its result, its profit, and its worth at the close."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from math import prod
from typing import NamedTuple, cast

from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.bets import Bet, BetStatus
from oddsdesk.pricing.consensus import percent_over
from oddsdesk.pricing.curves import LineBasis
from oddsdesk.pricing.settlement import BetResult, profit_per_unit
from oddsdesk.services.bets.lots import Lot
from oddsdesk.services.bets.picks import Close, NoClose, result_at
from oddsdesk.services.bets.ties import Pick

_CENT = ONE // 100
_MOST_CREDIBLE_PCT = 200
_WEAKEST_FIRST: tuple[LineBasis, ...] = ("modelled", "interpolated", "quoted")


class GradedLeg(NamedTuple):
    pick: Pick
    result: BetResult | None
    close: Close | NoClose


class GradedBet(NamedTuple):
    bet: Bet
    legs: Sequence[GradedLeg]
    status: BetStatus
    disputed_by: BetStatus | None
    """The result by the score or the settlement, where the one that was stated differs."""
    odds: float
    stake: Micros
    staked: Micros
    """The user's own money whose result is known."""
    at_risk: Micros
    profit: Micros | None
    clv_pct: float | None
    clv_basis: LineBasis | None
    no_close: NoClose | None
    lot: Lot | None = None

    @property
    def depends_on(self) -> str:
        """Return what its result turns on, since bets on one game are not independent."""
        if self.legs and (game := self.legs[0].pick.game):
            return game.event_id
        if lot := self.lot:
            return (
                (lot.listed and lot.listed.contract.event_id)
                or lot.trade.market_id
                or lot.trade.title
                or ""
            )
        return self.bet.bet_id


def graded_leg(pick: Pick, close: Close | NoClose) -> GradedLeg:
    return GradedLeg(pick, pick.game and result_at(pick, pick.game), close)


def graded_bet(bet: Bet, legs: Sequence[GradedLeg]) -> GradedBet:
    odds = bet.odds or 1.0
    ours, gain = _result(bet, legs)
    status, profit = ours if bet.status == "open" else bet.status, bet.profit
    if bet.status == "open" and profit is not None:  # A sheet may give profits and no results.
        implied: BetStatus = "win" if profit > 0 else "loss" if profit else "push"
        if ours == "open":
            status = ours = implied
        elif (profit > 0) != ((gain or 0) > 0):
            status = implied
    if status != ours or gain is None:
        has_void_leg = len(legs) > 1 and status == ours == "win"
        gain = (
            None
            if status in ("open", "cashed_out") or has_void_leg
            else profit_per_unit(cast(BetResult, status), odds)
        )
    if profit is None and gain is not None:
        profit = in_cents(bet.stake, max(gain, 0) if bet.is_free else gain)
    own = 0 if bet.is_free or status == "void" else bet.stake
    is_disputed = ours not in ("open", status) and status != "cashed_out"
    return GradedBet(
        bet,
        legs,
        status,
        ours if is_disputed and {ours, status} != {"push", "void"} else None,
        odds,
        bet.stake,
        0 if profit is None else own,
        own if status == "open" else 0,
        profit,
        *_closing_value(bet, legs, odds, status),
    )


def graded_lot(lot: Lot, legs: Sequence[GradedLeg]) -> GradedBet:
    odds, staked = lot.size / max(lot.cost, 1), lot.cost - lot.open_cost
    ours = None if lot.payout is None else lot.status_at(lot.payout)
    return GradedBet(
        lot.bet,
        legs,
        lot.status,
        ours if lot.status not in (ours, "cashed_out") else None,
        odds,
        lot.cost,
        staked,
        lot.open_cost,
        lot.proceeds - staked if lot.left < lot.size else None,
        *(_closing_value(lot.bet, legs, odds, lot.status) if legs else (None, None, "not_a_game")),
        lot,
    )


def in_cents(stake: Micros, per_unit: float) -> Micros:
    """Return a share of a stake, to the cent as a book pays it."""
    cents = Decimal(stake) * Decimal(f"{per_unit:.12f}") / _CENT
    return int(cents.to_integral_value(ROUND_HALF_UP)) * _CENT


def _result(bet: Bet, legs: Sequence[GradedLeg]) -> tuple[BetStatus, float | None]:
    """Return the result by the scores, and the profit on one unit if it can be told."""
    results, odds = [leg.result for leg in legs], bet.odds or 1.0
    if len(legs) == 1:
        return results[0] or "open", profit_per_unit(results[0], odds) if results[0] else None
    if "loss" in results:
        return "loss", -1
    if None in results:
        return "open", None
    if set(results) == {"push"}:
        return "push", 0
    # A leg that did not win whole is taken out at its own odds, and put back at what it returned.
    for leg, result in zip(bet.legs, results, strict=True):
        if result and result != "win":
            if leg.odds is None:
                return "open" if "half_loss" in results else "win", None
            odds *= (1 + profit_per_unit(result, leg.odds)) / leg.odds
    return "win" if odds > 1 else "half_loss", odds - 1


def _closing_value(
    bet: Bet, legs: Sequence[GradedLeg], odds: float, status: BetStatus
) -> tuple[float | None, LineBasis | None, NoClose | None]:
    closes, games = list[Close](), set[str]()
    if status == "void":
        return None, None, "void"
    for (pick, _, close), stated in zip(legs, bet.legs or [None], strict=True):
        # A file with no time of placing has the start in its place.
        is_timed = not stated or stated.starts_at != bet.placed_at
        if pick.is_live or (pick.game and is_timed and bet.placed_at > pick.game.begins_by):
            return None, None, "in_play"
        if not isinstance(close, Close):
            return None, None, close
        closes.append(close)
        games.add(pick.game.event_id if pick.game else "")
    if len(games) < len(legs):
        return None, None, "same_game_parlay"
    basis = min((close.basis for close in closes), key=_WEAKEST_FIRST.index)
    value = percent_over(odds, 1 / prod(close.probability for close in closes))
    return (value, basis, None) if value <= _MOST_CREDIBLE_PCT else (None, None, "odds_doubtful")
