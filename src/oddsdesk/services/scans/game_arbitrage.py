"""Finds the arbitrages and middles on a slate's games. It reads no store, and rounds nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from oddsdesk.model.contracts import Contract
from oddsdesk.pricing.arbitrage import (
    MiddleValue,
    ResultTable,
    StakePlan,
    enumerate_results,
    middle_value,
)
from oddsdesk.pricing.arbitrage.covers import Cover, Position, covers_among
from oddsdesk.pricing.arbitrage.offers import ContractOffer
from oddsdesk.pricing.arbitrage.plans import is_too_good, place, time_between
from oddsdesk.pricing.curves import NoPrice
from oddsdesk.pricing.limits import CENT
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.scans.game_offers import ScoreOffers

Kind = Literal["arbitrage", "middle"]


class ArbitrageRule(NamedTuple):
    kind: Kind | None
    stake: Decimal
    min_return_pct: float


class GameFind(NamedTuple):
    kind: Kind
    on: ScoreOffers
    cover: Cover
    table: ResultTable
    plan: StakePlan
    value: MiddleValue | NoPrice | None
    """It is None where there is no room between the lines."""

    @property
    def merit(self) -> tuple[bool, float]:
        """Rank an arbitrage by its sure profit, and a middle by its expected return."""
        if self.kind == "arbitrage":
            return True, float(self.plan.worst_decided_profit)
        if isinstance(self.value, MiddleValue):
            return True, self.value.expected_return_pct
        return False, self.plan.return_pct


class GameSearch:
    """Searches each score in turn, and keeps what it found and what it had to leave out."""

    def __init__(self, rule: ArbitrageRule) -> None:
        self._rule, self._max_cost = rule, 1 / (1 + rule.min_return_pct / 100)
        self.found: list[GameFind] = []
        self.left_out: Counter[str] = Counter()
        self.without_cost: Counter[frozenset[str]] = Counter()
        """Counts the possible arbitrages by the sources whose fee or commission they lack."""
        self._promising: list[tuple[float, Contract]] = []

    @property
    def contracts(self) -> list[Contract]:
        """Return the contracts whose books decide a candidate, the best candidate's first."""
        return [contract for _, contract in sorted(self._promising, key=lambda each: each[0])]

    def add(self, on: ScoreOffers) -> None:
        known = [each for each in on.offers if each.offer.is_cost_known]
        covers = covers_among(known, can_tie=on.can_tie, max_cost=self._max_cost)
        finds = list(self._staked(on, covers))
        used: set[int] = set()
        for kind in ("arbitrage", "middle"):
            its = (find for find in finds if find.kind == kind)
            self.found += _each_price_once(its, used)
        self.left_out["unknown_cost"] += len(on.offers) - len(known)
        if len(known) < len(on.offers) and self._rule.kind != "middle":
            self._count_without_cost(on)

    def _staked(self, on: ScoreOffers, covers: Iterable[Cover]) -> Iterator[GameFind]:
        settled: set[tuple[Position, ...]] = set()
        for cover in covers:
            if cover.positions in settled or not self._may_be_wanted(cover):
                continue
            offers = [each.offer for each in cover.offers]
            if is_too_good(cover.odds, cover.cost):
                self.left_out["too_good"] += 1
                continue
            contracts = [each.depth.contract for each in offers if isinstance(each, ContractOffer)]
            self._promising += [(cover.cost, contract) for contract in contracts]
            if time_between(offers) > STALE_AFTER:
                self.left_out["seen_apart"] += 1
                continue
            table = enumerate_results([each.bet for each in cover.offers], can_tie=on.can_tie)
            plan = place(offers, table.by_bet, self._rule.stake)
            if plan and (kind := self._kind(cover, plan)):
                if (
                    not contracts
                ):  # Fixed odds have no depth to run out, so no dearer ones are better.
                    settled.add(cover.positions)
                value = _value(on, cover, table, plan) if cover.is_middle else None
                yield GameFind(kind, on, cover, table, plan, value)
            elif cover.cost < 1:
                self.left_out["near_miss"] += 1

    def _may_be_wanted(self, cover: Cover) -> bool:
        if self._rule.kind == "middle":
            return cover.is_middle
        return self._rule.kind is None or cover.cost < 1

    def _kind(self, cover: Cover, plan: StakePlan) -> Kind | None:
        """Return what the stakes make. A middle that cannot lose is either, as it was asked for."""
        if plan.decided_return_pct < self._rule.min_return_pct:
            return None
        if plan.worst_decided_profit >= CENT and self._rule.kind != "middle":
            return "arbitrage"
        can_land = cover.is_middle and max(plan.profits[1:-1], default=0) > 0
        return "middle" if can_land and self._rule.kind != "arbitrage" else None

    def _count_without_cost(self, on: ScoreOffers) -> None:
        """Count the score if its cheapest arbitrage before fees needs a fee that is unknown."""
        for cover in covers_among(on.offers, can_tie=on.can_tie, max_cost=min(self._max_cost, 1)):
            if not is_too_good(cover.odds, cover.cost):
                offers = (each.offer for each in cover.offers)
                if sources := frozenset(each.source for each in offers if not each.is_cost_known):
                    self.without_cost[sources] += 1
                return


def _each_price_once(finds: Iterable[GameFind], used: set[int]) -> Iterator[GameFind]:
    """Yield the best use of each price, since one soft price pairs with many others."""
    held: set[tuple[Position, ...]] = set()
    for find in sorted(finds, key=lambda each: each.merit, reverse=True):
        offers = {id(each) for each in find.cover.offers}
        if used.isdisjoint(offers) and find.cover.positions not in held:
            used |= offers
            held.add(find.cover.positions)
            yield find


def _value(
    on: ScoreOffers, cover: Cover, table: ResultTable, plan: StakePlan
) -> MiddleValue | NoPrice:
    if on.score.is_unusual:
        return NoPrice("no_model")
    with_a_line = (each.market_type for each in cover.offers if each.bet.line is not None)
    market_type = next(with_a_line, cover.offers[0].market_type.replace("h2h", "spreads"))
    curve = on.prices.curve(market_type, subject=on.score.subject)
    return curve if isinstance(curve, NoPrice) else middle_value(curve, table, plan)
