"""Numbers under a thousand, which one transcriber writes in words and another in digits."""

from collections.abc import Sequence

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
VALUES = dict(zip(_CARDINALS.split(), _VALUES, strict=True)) | _ORDINAL_VALUES
LONGEST = 5
"""Words, as in "two hundred and forty nine"."""


def ordinal(digits: str) -> str:
    is_teen = digits[-2:-1] == "1"
    return digits + ("th" if is_teen else {"1": "st", "2": "nd", "3": "rd"}.get(digits[-1], "th"))


def leading_number(words: Sequence[str]) -> tuple[str, int]:
    """The digits of the number that `words` begin with, and how many words it takes."""
    total, taken = VALUES[words[0]], 1
    while taken < len(words) and words[taken - 1] not in _ORDINAL_VALUES:
        has_and = words[taken] == "and" and words[taken - 1] == "hundred"
        at = taken + has_and
        value = VALUES.get(words[at], 0) if at < len(words) else 0
        if value == 100 and 0 < total < 10:
            total *= 100
        elif 0 < value < _room_after(total):
            total += value
        else:
            break
        taken = at + 1
    digits = str(total)
    return ordinal(digits) if words[taken - 1] in _ORDINAL_VALUES else digits, taken


def _room_after(total: int) -> int:
    if total and total % 100 == 0:
        return 100
    return 10 if total % 100 >= 20 and total % 10 == 0 else 0
