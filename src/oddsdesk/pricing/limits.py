"""Checks a boost against its risk limits, in exact arithmetic."""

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
    odds_before: Decimal = Decimal(1)
    """The price already offered, which a boost must beat."""


@dataclass(frozen=True)
class Exposure:
    """The liability and the pending count of the other proposals and boosts."""

    event: Decimal
    total: Decimal
    pending: int


@dataclass(frozen=True)
class Assessment:
    liability: Decimal
    over_fair_pct: Decimal
    breaches: list[str]
    highest_odds: Decimal | None
    """The highest odds that would pass with these stakes, or None if no price would."""
    liability_left: Decimal
    """The liability that the tighter of the two caps leaves for this boost."""


def liability_of(odds: Decimal, total_stake: Decimal) -> Decimal:
    return (total_stake * (odds - 1)).quantize(CENT, ROUND_CEILING)


def expected_cost_of(odds: Decimal, total_stake: Decimal, fair_odds: Decimal) -> Decimal:
    """Return what the house expects to lose on the whole stake. A profit is negative."""
    return (total_stake * (odds / fair_odds - 1)).quantize(CENT) + 0  # Adding 0 turns -0 into 0.


def price_limit(fair_odds: Decimal, boost_pct: Decimal) -> Decimal:
    """Return the highest odds that are at most `boost_pct` over fair, to four places."""
    return (fair_odds * (1 + boost_pct / 100)).quantize(_ODDS_STEP, ROUND_FLOOR)


def smallest_boost(odds_before: Decimal) -> Decimal:
    """Return the lowest odds of two places that beat `odds_before`."""
    return odds_before.quantize(CENT, ROUND_FLOOR) + CENT


def largest_total_stake(odds: Decimal, liability: Decimal) -> Decimal:
    return (liability.quantize(CENT, ROUND_FLOOR) / (odds - 1)).quantize(CENT, ROUND_FLOOR)


def assess(
    odds: Decimal,
    stake: Decimal,
    total_stake: Decimal,
    fair_odds: Decimal,
    limits: Limits,
    held: Exposure,
) -> Assessment:
    liability, over_fair = liability_of(odds, total_stake), 100 * (odds / fair_odds - 1)
    breaches = []
    if odds > fair_odds * (1 + limits.boost_pct / 100):
        breaches.append(
            f"odds of {plain(odds)} are {over_fair:.2f}% over the fair {plain(fair_odds)}, "
            f"and the limit is {plain(limits.boost_pct)}%"
        )
    if odds <= limits.odds_before:
        before = plain(limits.odds_before)
        breaches.append(f"odds of {plain(odds)} are no better than the {before} already offered")
    if stake > limits.stake:
        breaches.append(f"max_stake is {plain(stake)}, and the cap is {plain(limits.stake)}")
    for where, used, cap in (
        ("on this event", held.event, limits.event_liability),
        ("in all", held.total, limits.total_liability),
    ):
        if used + liability > cap:
            breaches.append(
                f"liability of {plain(total_stake)} x ({plain(odds)} - 1) = {plain(liability)}, "
                f"with {plain(used)} already open {where}, is over the cap of {plain(cap)}"
            )
    if held.pending >= limits.pending:
        breaches.append(f"{held.pending} proposals are pending, and the cap is {limits.pending}")
    left = min(limits.event_liability - held.event, limits.total_liability - held.total)
    affordable = 1 + left.quantize(CENT, ROUND_FLOOR) / total_stake
    highest = min(price_limit(fair_odds, limits.boost_pct), affordable)
    highest = highest.quantize(_ODDS_STEP, ROUND_FLOOR)
    return Assessment(
        liability=liability,
        over_fair_pct=over_fair,
        breaches=breaches,
        highest_odds=highest if highest > limits.odds_before else None,
        liability_left=left,
    )


def plain(number: Decimal) -> str:
    return f"{number.normalize():,f}"
