"""Reads odds and lines as bettors write them."""

import re
from collections.abc import Iterable, Sequence

from oddsdesk.feeds.formats.cells import plain_number, read_grouped_number, read_number
from oddsdesk.feeds.tables.names import values
from oddsdesk.model.responses import OddsFormat
from oddsdesk.pricing.formats import MAX_ODDS, format_of, from_american

_FRACTION = re.compile(r"(?:(\d{1,6}) +)?(\d{1,6}) ?[/\u2044] ?(\d{1,6})", re.ASCII)
_LOOKS_LIKE_A_DATE = re.compile(
    r"\d+[-/.]\d+[-/.]\d+|\d+(-|\.? )[^\W\d]{3}|[^\W\d]{3,5}\.?[- ]\d+$"
)
_SPLIT_LINE = re.compile(r"([+-]?\d+(?:\.\d+)?) ?[,/] ?([+-]?\d+(?:\.\d+)?)", re.ASCII)
_EVENS = ("evens", "evs", "even", "ev")
_LEVEL = ("pk", "pick", "pickem", "pick'em")


def notation_of(texts: Sequence[str]) -> OddsFormat | None:
    """Return the odds format of most cells, or None if it could be decimal or American."""
    plain = [plain_number(text) for text in texts]
    fractions = sum(bool(_FRACTION.fullmatch(t) or _LOOKS_LIKE_A_DATE.match(t)) for t in plain)
    # Beside fractions, a bare 3 is how 3/1 is often shown, so it is no sign of decimal odds.
    others = sum(not text.isdigit() and read_number(text) is not None for text in plain)
    if fractions and fractions >= others:
        return "fractional"
    # A plus sign is as sure a mark of American odds as a minus, but spreadsheets drop it.
    signed = ["-" + text[1:] if text.startswith("+") else text for text in plain]
    # 1,200 may be 1.2 or 1200, so such a cell counts only where no other price is of 100 or more.
    doubtful = {text for text in signed if text[:1] != "-" and read_grouped_number(text)}
    numbers = [
        number
        for text in signed
        if text not in doubtful and (number := read_grouped_number(text) or read_number(text))
    ]
    shown = format_of(numbers)
    return shown or ("decimal" if doubtful and all(abs(n) < 100 for n in numbers) else None)


def is_written_price(text: str) -> bool:
    """Whether a cell could be a price in some notation."""
    plain = plain_number(text)
    number = read_number(plain) or read_grouped_number(plain) or 0
    return (
        number > 1 or number <= -100 or plain.lower() in _EVENS or bool(_FRACTION.fullmatch(plain))
    )


def decimal_mark_of(texts: Iterable[str]) -> str | None:
    """Return the decimal mark, if just one appears where it cannot be separating thousands."""
    sure = (text for text in texts if read_number(text) and not read_grouped_number(text))
    marks = {mark for text in sure for mark in ".," if mark in text}
    return marks.pop() if len(marks) == 1 else None


def read_odds(text: str, notation: OddsFormat | None, decimal_mark: str | None) -> float:
    """Read a price as decimal odds, or raise ValueError with the cause."""
    plain = plain_number(text)
    if plain.lower() in _EVENS:
        return 2.0
    if (fraction := _FRACTION.fullmatch(plain)) and int(fraction[3]):
        odds: float | None = 1 + int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])
    elif notation == "american" and (number := read_grouped_number(plain) or read_number(plain)):
        odds = from_american(number)
    elif _LOOKS_LIKE_A_DATE.match(plain):
        raise ValueError(
            "looks like a fraction that a spreadsheet turned into a date; format the column as text"
        )
    elif notation == "fractional":
        raise ValueError("is not a fraction, as other prices are; write 2 to 1 as 2/1")
    elif decimal_mark and decimal_mark not in plain and read_grouped_number(plain):
        raise ValueError("may have a thousands separator; write it without one")
    else:
        odds = None if plain.startswith("+") else read_number(plain)
    if odds is None or not 1 < odds <= MAX_ODDS:
        raise ValueError(f"is not a price in {notation or 'any'} odds")
    return odds


def read_line(text: str) -> float | None:
    """Read a handicap or a total, or raise ValueError with the cause. A blank gives None."""
    if text.lower() in values("blank"):
        return None
    if text.lower() in _LEVEL:
        return 0.0
    if (halves := _SPLIT_LINE.fullmatch(plain_number(text))) and not read_number(text):
        one, other = float(halves[1]), float(halves[2])
        other = -other if text.startswith("-") and other > 0 else other
        if abs(one - other) == 0.5:  # An Asian line of 0, -0.5 is the quarter line between them.
            return (one + other) / 2
    line = read_number(
        text.replace("\u00bd", ".5").replace("\u00bc", ".25").replace("\u00be", ".75")
    )
    if line is None:
        raise ValueError("is not a number")
    return line
