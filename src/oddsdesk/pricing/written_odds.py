"""Parses the odds that a caller passes as an argument. Every tool uses this one convention."""

import re
from dataclasses import dataclass

from oddsdesk.model.responses import OddsFormat
from oddsdesk.pricing.formats import MAX_ODDS, from_american

CONVENTION = (
    "odds between 1 and 100 are decimal; -100 or below is American; 100 or above is decimal unless "
    'odds_format is american; the text "+150" is always American and "5/2" fractional; a signed '
    "price under 100 is neither"
)

_FRACTION = re.compile(r"([0-9]{1,9})/([1-9][0-9]{0,8})")
_PLACES = 6


@dataclass(frozen=True)
class WrittenOdds:
    """A number, and its format if the way that it was written shows one."""

    number: float
    odds_format: OddsFormat | None

    def format_under(self, default: OddsFormat) -> OddsFormat:
        """Return the format to read it in. A bare number is never a fraction."""
        return self.odds_format or ("american" if default == "american" else "decimal")

    def as_decimal(self, default: OddsFormat) -> float:
        """Return the decimal odds. Converted odds have six places, like those in answers."""
        odds_format = self.format_under(default)
        if odds_format == "american" and (converted := from_american(self.number)):
            return round(converted, _PLACES)
        return round(1 + self.number, _PLACES) if odds_format == "fractional" else self.number


def parse_odds(value: object) -> WrittenOdds:
    """Parse a number or its text. Raises `ValueError` for anything that is odds in no format."""
    odds = _parse(value) if isinstance(value, str) else _number(value, is_signed=False)
    if odds is None or not 1 < odds.as_decimal("decimal") <= MAX_ODDS:
        raise ValueError(f"must be odds of at most {MAX_ODDS:,.0f} in decimal, where {CONVENTION}")
    return odds


def _parse(text: str) -> WrittenOdds | None:
    if fraction := _FRACTION.fullmatch(text.strip()):
        return WrittenOdds(int(fraction[1]) / int(fraction[2]), "fractional")
    # A URL's query decodes `odds=+150` as " 150". Odds copied from a page may have a true minus.
    is_signed = text.startswith(" ") or text.lstrip().startswith("+")
    return _number(text.replace("\N{MINUS SIGN}", "-"), is_signed=is_signed)


def _number(value: object, *, is_signed: bool) -> WrittenOdds | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    if number <= -100 or (number >= 100 and is_signed):
        return WrittenOdds(number, "american")
    if is_signed:  # No American price lies between -100 and +100.
        return None
    return WrittenOdds(number, None if number >= 100 else "decimal")
