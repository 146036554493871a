"""Parses the numbers in a question, each as the range of values on which it pays."""

import math
import re
from decimal import Decimal
from itertools import takewhile
from typing import Literal, NamedTuple

from oddsdesk.matching.vocabulary import is_filler, listed

NUMBER_MARK = "\x02"
"""This character marks where a threshold was taken out of a text."""

_SCALES = {
    **dict.fromkeys(("k", "thousand"), 10**3),
    **dict.fromkeys(("m", "million"), 10**6),
    **dict.fromkeys(("b", "bn", "billion"), 10**9),
    **dict.fromkeys(("t", "trillion"), 10**12),
}
_UNITS = {"percent": "%", "bp": "bps", "basis points": "bps", "degrees": "°", "°f": "°"}
_MONEY = ("$", "€", "£")
_READ_WHOLE = ("°", "°c")
_ASKS_A_COUNT = re.compile(r"\b(?:how many|number of|o/u)\b")
_NEXT_WORDS = re.compile(r" ([a-z]+)(?: ([a-z]+))?(?: ([a-z]+))?")
_SPELT = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SPELT_NUMBER = re.compile(rf"(?<!no )(?<!formula )\b({'|'.join(_SPELT)})\b")
_BEFORE = {
    ">": r"more than|greater than|higher than|above|over|exceeds?|o/u|>",
    ">=": r"at least|no (?:less|fewer) than|at or above|>=|≥",
    "<": r"less than|fewer than|lower than|below|under|<",
    "<=": r"at most|no more than|at or below|up to|<=|≤",
}
_AFTER = {
    ">=": r" ?\+| or (?:more|above|higher|greater|over)| and (?:above|over|up)",
    "<=": r" or (?:less|fewer|below|lower|under)| and (?:below|under)",
}
_ROUND = Decimal(1000)
_CENT = Decimal("0.01")


def _amount(name: str) -> str:
    return (
        rf"(?P<{name}_sign>(?<![\w%°])-)?(?P<{name}_money>[$€£])?"
        rf"(?P<{name}>\d{{1,15}}(?:,\d{{3}}){{0,5}}(?:\.\d{{1,8}})?)"
        rf"(?: ?(?P<{name}_scale>{'|'.join(_SCALES)})\b)?"
        rf"(?: ?(?P<{name}_unit>%|percent\b|bps?\b|basis points|°[fc]?|degrees))?"
    )


_THRESHOLD = re.compile(
    rf"(?<![\w.])(?:(?P<before>{'|'.join(_BEFORE[sign] for sign in ('>=', '<=', '>', '<'))}) ?"
    rf"|exactly |(?P<between>between ))?{_amount('low')}"
    rf"(?:(?(between)(?: and | ?- ?| to )|(?: ?- ?| to )){_amount('high')})?"
    rf"(?P<after>{'|'.join(_AFTER.values())})?(?!\w)"
)

Fit = Literal["same", "boundary", "opposite", "other"]


class Threshold(NamedTuple):
    """A range of values. The limits are equal for an exact number, and None at an open end."""

    low: Decimal | None
    high: Decimal | None
    is_strict: bool
    unit: str
    is_whole: bool = False
    """Whether values are whole, as counts and temperatures are. An index has fractions."""

    def __str__(self) -> str:
        if self.low is not None and self.high is not None:
            span = f"{self.low:f}" if self.low == self.high else f"{self.low:f} to {self.high:f}"
        elif self.low is not None:
            span = f"{'more than' if self.is_strict else 'at least'} {self.low:f}"
        else:
            span = f"{'less than' if self.is_strict else 'at most'} {self.high:f}"
        if self.unit in _MONEY:
            return re.sub(r"(?<![\d.])(?=\d)", self.unit, span)
        return f"{span} {self.unit}".strip()

    @property
    def limit(self) -> Decimal | None:
        """Return the one limit of a threshold that is open at one end, or else None."""
        return self.high if self.low is None else self.low if self.high is None else None

    def closed(self) -> "Threshold":
        """Return a count's inclusive form: more than 2.5 and more than 2 are both at least 3."""
        limit = self.limit
        is_count = self.is_whole and limit is not None and limit % 1 in (0, Decimal("0.5"))
        # A figure written as 58.0 is measured to a tenth.
        if limit is None or not is_count or (limit % 1 == 0 and "." in f"{limit:f}"):
            return self
        if self.high is None:
            least = math.floor(limit) + 1 if self.is_strict else math.ceil(limit)
            return self._replace(low=Decimal(least), is_strict=False)
        most = math.ceil(limit) - 1 if self.is_strict else math.floor(limit)
        return self._replace(high=Decimal(most), is_strict=False)

    def negated(self) -> "Threshold | None":
        return (
            None
            if self.limit is None
            else self._replace(low=self.high, high=self.low, is_strict=not self.is_strict)
        )


def take_thresholds(text: str) -> tuple[list[Threshold], str]:
    """Return the thresholds in a lower-case text, each once, and the text without them."""
    text = _SPELT_NUMBER.sub(lambda match: str(_SPELT.index(match[1])), text)
    found: list[Threshold] = []
    for match in _THRESHOLD.finditer(text):
        read = _threshold(match)
        is_whole = read.unit in _READ_WHOLE or (not read.unit and _is_a_count(match))
        read = read._replace(is_whole=is_whole)
        if not any(compare(read, each) == "same" for each in found):
            found.append(read)
    return found, _THRESHOLD.sub(f" {NUMBER_MARK} ", text)


def compare(one: Threshold, other: Threshold) -> Fit:
    """Compare two thresholds. `boundary` means limits of 1,000 or more within a cent."""
    if one.unit != other.unit:
        if {one.unit, other.unit} - {"", "$", "°"} or "" not in (one.unit, other.unit):
            return "other"
        unit = one.unit or other.unit
        one, other = one._replace(unit=unit), other._replace(unit=unit)
    if one.is_whole != other.is_whole:
        one, other = (each._replace(is_whole=each.unit != "$") for each in (one, other))
    if one.closed() == other.closed():
        return "same"
    if (negated := one.negated()) and negated.closed() == other.closed():
        return "opposite"
    ours, theirs = one.limit, other.limit
    if ours is None or theirs is None or (one.low is None) != (other.low is None):
        return "other"
    return "boundary" if ours >= _ROUND and abs(ours - theirs) <= _CENT else "other"


def are_close(one: Threshold, other: Threshold) -> bool:
    """Whether two thresholds are one, or are prices that differ only on a cent at the limit."""
    if compare(one, other) in ("same", "boundary"):
        return True
    is_money = {one.unit, other.unit} - {""} in [{unit} for unit in _MONEY]
    if one.limit is None or other.limit is None or (one.low is None) != (other.low is None):
        return False
    return is_money and abs(one.limit - other.limit) <= min(_CENT, one.limit / _ROUND)


def _is_a_count(match: re.Match[str]) -> bool:
    """Whether the number is followed by the things that it counts, or the text asks how many."""
    following = _NEXT_WORDS.match(match.string, match.end())
    words = (
        list(takewhile(lambda word: word and not is_filler(word), following.groups()))
        if following
        else []
    )
    if words and words[0] in listed("measures"):
        return False
    is_named = any(word.endswith("s") or match["low"] == "1" for word in words)
    return is_named or bool(_ASKS_A_COUNT.search(match.string))


def _threshold(match: re.Match[str]) -> Threshold:
    def value(name: str) -> Decimal:
        scale = _SCALES.get(match[f"{name}_scale"] or match["high_scale"], 1)
        size = Decimal(match[name].replace(",", "")) * scale
        size = size.quantize(1) if scale > 1 and size % 1 == 0 else size
        return -size if match[f"{name}_sign"] else size

    unit = match["low_money"] or match["low_unit"] or match["high_unit"] or ""
    unit, low = _UNITS.get(unit, unit), value("low")
    if match["high"]:
        return Threshold(low, value("high"), False, unit)
    stated = [(_BEFORE, match["before"]), (_AFTER, match["after"])]
    signs = [s for table, words in stated for s in table if re.fullmatch(table[s], words or "")]
    if not signs:
        return Threshold(low, low, False, unit)
    is_floor = signs[0].startswith(">")
    return Threshold(
        low if is_floor else None, None if is_floor else low, "=" not in signs[0], unit
    )
