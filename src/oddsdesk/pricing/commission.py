"""Takes an exchange's commission off its odds."""

from collections.abc import Iterable

from oddsdesk.pricing.caveats import PriceCaveat


def after_commission(odds: float, commission_pct: float, *, is_lay: bool = False) -> float:
    """Return what a winning bet pays for an outlay of 1. Commission is charged on the winnings.

    A lay's outlay is its liability, so its net odds compare with a bet on the other side.
    """
    winnings = 1 / (odds - 1) if is_lay else odds - 1
    return 1 + winnings * (1 - commission_pct / 100)


def net_caveats(caveats: Iterable[PriceCaveat]) -> list[PriceCaveat]:
    """Return the caveats that still hold once the commission has been taken off."""
    return [caveat for caveat in caveats if caveat.code != "before_commission"]
