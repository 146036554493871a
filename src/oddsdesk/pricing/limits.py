"""The risk envelope of a boost, in exact arithmetic."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

CENT = Decimal("0.01")
_ODDS_STEP = Decimal("0.0001")


@dataclass(frozen=True)
class Limits:
    boost_pct: Decimal
    stake: Decimal
    event_liability: Decimal
    total_liability: Decimal
    pending: int


@dataclass(frozen=True)
class Exposure:
    """What other proposals and boosts already hold."""

    event: Decimal
    total: Decimal
    pending: int


@dataclass(frozen=True)
class Assessment:
    liability: Decimal
    over_fair_pct: Decimal
    breaches: list[str]
    highest_odds: Decimal | None
    """The most that would pass with these stakes. None where no price would."""


def liability_of(odds: Decimal, total_stake: Decimal) -> Decimal:
    return (total_stake * (odds - 1)).quantize(CENT, ROUND_CEILING)


def assess(
    odds: Decimal,
    stake: Decimal,
    total_stake: Decimal,
    fair_odds: Decimal,
    limits: Limits,
    held: Exposure,
) -> Assessment:
    liability, over_fair = liability_of(odds, total_stake), 100 * (odds / fair_odds - 1)
    ceilings = [fair_odds * (1 + limits.boost_pct / 100)]
    breaches = []
    if odds > ceilings[0]:
        breaches.append(
            f"odds of {plain(odds)} are {over_fair:.2f}% over the fair {plain(fair_odds)}, "
            f"and the limit is {plain(limits.boost_pct)}%"
        )
    if stake > limits.stake:
        breaches.append(f"max_stake is {plain(stake)}, and the cap is {plain(limits.stake)}")
    for where, used, cap in (
        ("on this event", held.event, limits.event_liability),
        ("in all", held.total, limits.total_liability),
    ):
        ceilings.append(1 + (cap - used).quantize(CENT, ROUND_FLOOR) / total_stake)
        if used + liability > cap:
            breaches.append(
                f"liability of {plain(total_stake)} x ({plain(odds)} - 1) = {plain(liability)}, "
                f"with {plain(used)} already open {where}, is over the cap of {plain(cap)}"
            )
    if held.pending >= limits.pending:
        breaches.append(f"{held.pending} proposals are pending, and the cap is {limits.pending}")
    highest = min(ceilings).quantize(_ODDS_STEP, ROUND_FLOOR)
    return Assessment(liability, over_fair, breaches, highest if highest > 1 else None)


def plain(number: Decimal) -> str:
    return f"{number.normalize():,f}"
