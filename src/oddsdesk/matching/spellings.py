"""Recognises one name in two spellings: an acronym, an initial, a joined word or a slip."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, takewhile

from oddsdesk.matching.vocabulary import is_filler, words_of
from oddsdesk.model.words import SHORTEST_CORRECTED, spelled

_NAME = re.compile(r"(?<!\S)\W?\w*[A-Z]\S*(?:(?<![,:;?])(?: (?:d[aeiu]|del|van|von))? [A-Z]\S*)*")
_ACRONYM = re.compile(r"\b[A-Z]{2,6}(?=s?\b)")
_GLOSSED = re.compile(r"((?:[^\s()]+ ){1,6})\(\W?([A-Z]{2,6})\W?\)")
_MIDDLE_INITIAL = re.compile(r"\b([A-Z][a-z]+) ([A-Z])(\.?) (?=([A-Z][a-z]+))")
_INITIAL = re.compile(r"\b([A-Z])\. (?=([A-Z][a-z]+))")
_STATE = re.compile(r"\b(?!Will |The |Mount |Wall )([A-Z][a-z]+) St\b\.?")
_LETTERED = {"Group", "Serie", "Series", "Class", "Pool", "Will"}
"""A letter after one of these is not an initial."""
_SHORTEST_ROOT = 5
_SHORTEST_PET_NAME = 3


@lru_cache(maxsize=1024)
def names_in(text: str) -> tuple[tuple[str, ...], ...]:
    """Return each run of capitalised words, in the form in which words are compared."""
    return tuple(filter(None, map(words_of, _NAME.findall(text))))


@lru_cache(maxsize=1024)
def written_names_in(text: str) -> tuple[frozenset[str], ...]:
    """Return each run of capitalised words as it is spelled, with no short form put in."""
    runs = (spelled(re.sub("['\u2019]s\\b", "", name)).split() for name in _NAME.findall(text))
    return tuple(frozenset(word for word in run if not is_filler(word)) for run in runs)


def with_states_spelled(text: str) -> str:
    """Write out the St. that ends a college's name. The one that begins a name is a saint's."""
    return _STATE.sub(r"\1 State", text) if " St" in text else text


def without_glosses(text: str) -> str:
    """Drop an acronym in brackets that only repeats the name before it: Microsoft (MSFT)."""

    def drop(match: re.Match[str]) -> str:
        letters = ".*".join(match[2])
        is_gloss = re.search(rf"\b(?={match[2][0]})(?i:{letters})", match[1])
        return match[1].rstrip() if is_gloss else match[0]

    return _GLOSSED.sub(drop, text) if "(" in text else text


def take_middle_initials(text: str) -> tuple[dict[str, str], str]:
    """Return the middle initial before each family name, and the text without them."""
    found: dict[str, str] = {}

    def take(match: re.Match[str]) -> str:
        is_subject = text[: match.start()] in ("", "Will ")
        if match[1] in _LETTERED or not (match[3] or is_subject):
            return match[0]
        found[match[4]] = match[2]
        return f"{match[1]} "

    return found, _MIDDLE_INITIAL.sub(take, text)


def respelled(one: str, other: str) -> set[str]:
    """Return the words of either text that are surely the other's, written another way."""
    finders = _acronyms, _initials, _joined
    pairs = (one, other), (other, one)
    return {
        word
        for find in finders
        for pair in pairs
        for found in find(*pair)
        for word in words_of(found)
    }


def spells_out(text: str, acronym: str) -> list[str]:
    """Return the words of the text that the acronym stands for, if there are any."""
    words = re.findall(r"[^\W_]+", re.sub("['\u2019]s\\b", "", text))
    for start in (at for at, word in enumerate(words) if word[0].upper() == acronym[0]):
        letters, taken = acronym, list[str]()
        for word in words[start:]:
            if word[0].upper() == letters[0] and not (word.isupper() and len(word) > 1):
                letters = letters[1:]
            elif not (taken and word in ("of", "the", "and", "for")):
                break
            taken.append(word)
            if not letters:
                # Two letters fit many a pair of ordinary words.
                is_named = all(each[0].isupper() for each in taken)
                if (len(acronym) > 2 or is_named) and not is_filler(taken[0].lower()):
                    return taken
                break
    return []


def are_near(one: str, other: str) -> bool:
    """Whether two names differ by one slip, or one begins the other: Chris, Christopher."""
    short, long = sorted((one, other), key=len)
    start = _shared_start(short, long)
    if start == len(short):
        return start >= _SHORTEST_PET_NAME
    ours, theirs = short[start:], long[start:]
    is_slip = theirs[1:] in (ours, ours[1:]) or theirs == ours[1::-1] + ours[2:]
    return is_slip and len(short) >= SHORTEST_CORRECTED


def share_a_root(one: str, other: str) -> bool:
    """Whether two words are forms of one that the stemmer leaves apart: acquire, acquisition."""
    start = _shared_start(one, other)
    return one.isalpha() and start >= max(_SHORTEST_ROOT, min(len(one), len(other)) - 2)


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _acronyms(short: str, long: str) -> Iterator[str]:
    for acronym in set(_ACRONYM.findall(short)) - set(_ACRONYM.findall(long)):
        if words := spells_out(long, acronym):
            yield from (acronym, " ".join(words))


def _initials(short: str, long: str) -> Iterator[str]:
    for letter, family_name in _INITIAL.findall(short):
        if given := re.search(rf"\b({letter}[a-z]+) {family_name}\b", long):
            yield from (letter, given[1])


def _joined(joined: str, apart: str) -> Iterator[str]:
    words = set(spelled(joined).split())
    for first, second in pairwise(spelled(apart).split()):
        if first + second in words and first.isalpha() and not (is_filler(first) or first == "no"):
            yield from (first + second, first, second)
