"""Odds and lines as bettors write them."""

import re
from collections.abc import Sequence

from oddsdesk.feeds.formats.cells import plain_number, read_grouped_number, read_number
from oddsdesk.model.readings import OddsFormat
from oddsdesk.pricing.formats import MAX_ODDS, format_of, from_american

_FRACTION = re.compile(r"(?:(\d{1,6}) +)?(\d{1,6}) ?[/\u2044] ?(\d{1,6})", re.ASCII)
_LOOKS_LIKE_A_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d+[- ][^\W\d]{3}|[^\W\d]{3}[- ]\d+")
_EVENS = ("evens", "evs", "even", "ev")
_LEVEL = ("pk", "pick", "pickem", "pick'em")


def notation_of(texts: Sequence[str]) -> OddsFormat | None:
    """How most of these cells are written; None where they could be decimal or American."""
    plain = [plain_number(text) for text in texts]
    fractions = sum(bool(_FRACTION.fullmatch(text)) for text in plain)
    if fractions and 2 * fractions >= len(plain):
        return "fractional"
    # A plus sign is as sure a mark of American odds as a minus, but spreadsheets drop it.
    signed = ("-" + text[1:] if text.startswith("+") else text for text in plain)
    numbers = (
        read_grouped_number(text) or read_number(text) if text[:1] == "-" else read_number(text)
        for text in signed
    )
    return format_of(number for number in numbers if number is not None)


def read_odds(text: str, notation: OddsFormat | None) -> float:
    """Decimal odds. Raises ValueError with the cause."""
    plain = plain_number(text)
    if plain.lower() in _EVENS:
        return 2.0
    if (fraction := _FRACTION.fullmatch(plain)) and int(fraction[3]):
        odds: float | None = 1 + int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])
    elif notation == "american" and (number := read_grouped_number(plain) or read_number(plain)):
        odds = from_american(number)
    elif _LOOKS_LIKE_A_DATE.search(plain):
        raise ValueError("looks like a fraction that a spreadsheet turned into a date")
    elif notation == "fractional":
        raise ValueError(
            "is not a fraction, as this source's other prices are; write 2 to 1 as 2/1"
        )
    else:
        odds = None if plain.startswith("+") else read_number(plain)
    if odds is None or not 1 < odds <= MAX_ODDS:
        raise ValueError(f"is not a price in {notation or 'any'} odds")
    return odds


def read_line(text: str) -> float | None:
    """Raises ValueError with the cause."""
    if text.lower() in ("", "-", "n/a", "na", "null", "none"):
        return None
    if text.lower() in _LEVEL:
        return 0.0
    line = read_number(
        text.replace("\u00bd", ".5").replace("\u00bc", ".25").replace("\u00be", ".75")
    )
    if line is None:
        raise ValueError("is not a number")
    return line
