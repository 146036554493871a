"""Contract prices and sizes are whole millionths, so that comparing and adding them is exact."""

from decimal import Decimal

Micros = int

ONE: Micros = 1_000_000
"""One dollar, or one contract, in millionths."""

WIDEST_FOR_A_MIDPOINT: Micros = ONE // 10
"""With a wider spread, the midpoint says too little to value a position or to measure a move."""

_LARGEST = 10**12


def micros(amount: Decimal) -> Micros:
    """Convert an amount to millionths, rounding off further places, which no venue quotes."""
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


def optional_change(dollars: Decimal | None) -> Micros | None:
    """Return a rise or a fall in a price, or None if it cannot be one."""
    if dollars is None:
        return None
    is_a_change = dollars.is_finite() and abs(dollars) <= 1
    return round(dollars * ONE) if is_a_change else None


def quoted(dollars: Decimal | None) -> Micros | None:
    """Return a bid or ask, or None for an empty side, which venues write as 0 or 1."""
    price = optional_price(dollars)
    return None if price in (0, ONE) else price


def complement(price: Micros | None) -> Micros | None:
    return None if price is None else ONE - price


def exact(amount: Micros) -> Decimal:
    return Decimal(amount) / ONE


def number(amount: Micros | None) -> float | None:
    """Convert millionths to the float that prints as the exact amount."""
    return None if amount is None else amount / ONE


def float_micros(amount: float) -> Micros:
    """Convert a float to millionths, rounding off noise such as that of 0.1 + 0.2."""
    return micros(Decimal(str(amount)))
