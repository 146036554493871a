"""Takes an exchange's commission off its odds."""

from collections.abc import Iterable

from oddsdesk.pricing.caveats import PriceCaveat


def after_commission(odds: float, commission_pct: float) -> float:
    """Return the odds that a winning bet pays. Commission is charged on winnings, not the stake."""
    return 1 + (odds - 1) * (1 - commission_pct / 100)


def net_caveats(caveats: Iterable[PriceCaveat]) -> list[PriceCaveat]:
    """Return the caveats that still hold once the commission has been taken off."""
    return [caveat for caveat in caveats if caveat.code != "before_commission"]
