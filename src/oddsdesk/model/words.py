"""Normalises the words of titles and queries to the spelling used in the search index."""

import re
from decimal import Decimal
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from oddsdesk.model.names import fold

SHORTEST_CORRECTED = 4
_LONGEST_CORRECTED = 24

_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_KILO = re.compile(r"\b(\d{1,9}(?:\.\d{1,3})?)k\b")
_DECIMALS = re.compile(r"(?<=\d)\.(\d+)")
_INITIALS = re.compile(r"(?<=\b[a-z])\.(?=[a-z]\b)")
# Unicode gives these letters no base letter, but people type one.
_STRUCK_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
FILLER = frozenset(
    fold(
        "a an and any are at be by do does for from how in is it of on or the this to v versus vs "
        "was what what's when which who who's will with "
        "chance chances market markets odds probability"
    ).split()
)


class SearchWords(NamedTuple):
    spellings: tuple[tuple[str, ...], ...] = ()
    """For each word of a query, the spellings that stand for it."""
    is_in_title: bool = False
    except_groups: tuple[str, ...] = ()
    least_doublings: float = 0


class Indexed(NamedTuple):
    """What the search index holds of one contract."""

    id: int
    title: str
    around: str
    """The words of its ticker, its series and its tags."""
    group: str
    """Stands for its event."""
    doublings: float
    """Its trading volume, as a power of two."""


def spelled(text: str) -> str:
    """Return the text as the search index spells it.

    `$100,000` and `100k` are one word, and so are `U.S.` and `US`, and `4.50` and `4.5`.
    """
    plain = _INITIALS.sub("", _THOUSANDS.sub("", text.lower().translate(_STRUCK_LETTERS)))
    plain = _KILO.sub(lambda match: str(int(Decimal(match[1]) * 1000)), plain)
    return fold(_DECIMALS.sub(lambda match: f"p{match[1]}".rstrip("0").rstrip("p"), plain))


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """Return the Snowball stem. A stemmer is cheap to make, and not safe to share by threads."""
    from Stemmer import Stemmer

    return str(Stemmer("english").stemWord(word))


def is_correctable(word: str) -> bool:
    """Whether a typo in the word can be corrected. In a number or a short word it cannot."""
    return word.isalpha() and SHORTEST_CORRECTED <= len(word) <= _LONGEST_CORRECTED


def one_slip_from(word: str) -> set[str]:
    """Return every spelling with one letter dropped, added, changed or swapped with the next."""
    slips = set()
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return slips - {word}
