"""Contract prices and sizes are whole millionths, so that comparing and adding them is exact."""

from decimal import Decimal

Micros = int

ONE: Micros = 1_000_000
"""A dollar, or a contract."""

_LARGEST = 10**12


def micros(amount: Decimal) -> Micros:
    """No venue quotes past six places. More are the noise of a float, and are rounded off."""
    if not amount.is_finite() or not 0 <= amount <= _LARGEST:
        raise ValueError(f"{str(amount)[:40]} is not a price or a size")
    return round(amount * ONE)


def price_micros(dollars: Decimal) -> Micros:
    if (price := micros(dollars)) > ONE:
        raise ValueError(f"the price {str(dollars)[:40]} is over one dollar")
    return price


def optional_micros(amount: Decimal | None) -> Micros | None:
    return None if amount is None else micros(amount)


def optional_price(dollars: Decimal | None) -> Micros | None:
    return None if dollars is None else price_micros(dollars)


def quoted(dollars: Decimal | None) -> Micros | None:
    """Venues write an empty side as a bid of 0 or an ask of 1."""
    price = optional_price(dollars)
    return None if price in (0, ONE) else price


def complement(price: Micros | None) -> Micros | None:
    return None if price is None else ONE - price


def exact(amount: Micros) -> Decimal:
    return Decimal(amount) / ONE


def number(amount: Micros | None) -> float | None:
    """For an answer: the float whose shortest spelling is the exact amount."""
    return None if amount is None else amount / ONE


def float_micros(amount: float) -> Micros:
    """A float's noise, as in 0.1 + 0.2, is rounded off."""
    return micros(Decimal(str(amount)))
