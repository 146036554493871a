"""Converts spoken years and numbers under 10,000 to digits, since transcribers write either."""

from itertools import takewhile

_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty "
    "ninety hundred"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth "
    "thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth"
)
_VALUES = (*range(20), *range(20, 101, 10))
_ORDINAL_VALUES = dict(zip(_ORDINALS.split(), _VALUES, strict=True))
_CARDINAL_VALUES = dict(zip(_CARDINALS.split(), _VALUES, strict=True))
VALUES = _CARDINAL_VALUES | _ORDINAL_VALUES
LONGEST = 7
"""A number has at most this many words, as in "one thousand two hundred and forty nine"."""
SCALES = ("hundred", "thousand")

_CENTURIES = range(17, 21)
_AFTER_A_DECIMAL = ("percent", "percentage", "million", "billion", "trillion")


def ordinal(digits: str) -> str:
    is_teen = digits[-2:-1] == "1"
    return digits + ("th" if is_teen else {"1": "st", "2": "nd", "3": "rd"}.get(digits[-1], "th"))


def leading_number(words: list[str]) -> tuple[str, int]:
    """Return the digits of the number that `words` begin with, and how many words it takes."""
    total, taken = _year(words) or _thousands(words) or _hundreds(words)
    if words[taken - 1] in _ORDINAL_VALUES:
        return ordinal(str(total)), taken
    if decimals := _decimals(words[taken:]):
        return f"{total}.{decimals}", taken + 1 + len(decimals)
    return str(total), taken


def _decimals(words: list[str]) -> str:
    """Return the digits after "point" if a unit follows: not in "at one point two people left"."""
    digits = list(takewhile(lambda word: _CARDINAL_VALUES.get(word, 10) < 10, words[1:]))
    has_unit = not set(words[1 + len(digits) :][:1]).isdisjoint(_AFTER_A_DECIMAL)
    return "".join(str(VALUES[word]) for word in digits) if has_unit and words[0] == "point" else ""


def _year(words: list[str]) -> tuple[int, int] | None:
    """Parse a year that is said in two halves: "twenty twenty-six", "nineteen oh five"."""
    if (century := _CARDINAL_VALUES.get(words[0])) is None or century not in _CENTURIES:
        return None
    has_oh = words[1:2] == ["oh"]
    year, taken = _tens(words[1 + has_oh :])
    taken += 1 + has_oh
    fits = 0 < year < 10 if has_oh else 10 <= year < 100
    # In "twenty thirty thousand", or before an ordinal, the second number is its own.
    if not fits or words[taken - 1] in _ORDINAL_VALUES or {*words[taken : taken + 1]} & {*SCALES}:
        return None
    return century * 100 + year, taken


def _thousands(words: list[str]) -> tuple[int, int] | None:
    if words[1:2] != ["thousand"] or not 0 < (times := _CARDINAL_VALUES.get(words[0], 0)) < 10:
        return None
    at = 2 + (words[2:3] == ["and"])
    rest, taken = _hundreds(words[at:])
    has_rest = 0 < rest < 1000 and words[at + taken : at + taken + 1] != ["thousand"]
    return (times * 1000 + rest, at + taken) if has_rest else (times * 1000, 2)


def _hundreds(words: list[str]) -> tuple[int, int]:
    total, taken = _tens(words)
    if not taken or words[taken - 1] in _ORDINAL_VALUES:
        return total, taken
    if 0 < total < 100 and words[taken:] and VALUES.get(words[taken]) == 100:
        total, taken = total * 100, taken + 1
    if words[taken - 1] != "hundred":
        return total, taken
    at = taken + (words[taken : taken + 1] == ["and"])
    rest, more = _tens(words[at:])
    has_rest = 0 < rest < 100 and words[at + more : at + more + 1] != ["hundred"]
    return (total + rest, at + more) if has_rest else (total, taken)


def _tens(words: list[str]) -> tuple[int, int]:
    if not words or words[0] not in VALUES:
        return 0, 0
    unit = VALUES.get(words[1], 0) if words[1:] else 0
    if 20 <= _CARDINAL_VALUES.get(words[0], 0) < 100 and 0 < unit < 10:
        return VALUES[words[0]] + unit, 2
    return VALUES[words[0]], 1
