"""Charges credits. A page is paid for when ready, and withheld if the key can no longer pay."""

from dataclasses import dataclass
from decimal import Decimal

from oddsdesk.model.access import Key, Usage
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Context


@dataclass(frozen=True)
class Tariff:
    tool: str
    credits: int
    usd: Decimal | None
    """The tool's price for one call, if it is sold that way."""


def can_pay(key: Key, tariff: Tariff) -> bool:
    return key.credits is None or key.credits >= tariff.credits


def spend(context: Context, key: Key, tariff: Tariff) -> dict[str, int | None] | None:
    """Return the charge and the balance, or None if racing calls took the last credit."""
    with context.store.write(alone=False) as db:
        paid, left = db.keys.spend(key.id, tariff.credits)
        if not paid:
            return None
        db.keys.count(key.id, context.clock(), Usage(tariff.tool, 1, tariff.credits, 0))
    return {"charged": tariff.credits, "left": left}


def exhausted(key: Key, tariff: Tariff) -> Refusal:
    return Refusal(
        "credits_exhausted",
        f"This call costs {tariff.credits} credit, and the key has none left. The operator adds "
        f"some with `oddsdesk key grant {key.id} --credits N`.",
    )
