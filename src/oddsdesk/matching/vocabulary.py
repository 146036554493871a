"""Reduces the words of a question to the one form in which each is compared."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from oddsdesk.model.tables import shipped_table
from oddsdesk.model.words import spelled, stem

_LONGEST_PHRASE = 4
_POSSESSIVE = re.compile("(?<!men)['\u2019]s\\b")


@cache
def listed(name: str) -> frozenset[str]:
    """Return a list from `wording.toml`, with each word both as written and stemmed."""
    words = _table()[name]
    return frozenset(form for word in words for form in (word, stem(word)))


@lru_cache(maxsize=8192)
def words_of(text: str) -> tuple[str, ...]:
    filler = _filler()
    return tuple(word for word in tokens_of(text) if word not in filler)


def tokens_of(text: str) -> list[str]:
    """Return the text's normalised words, with the filler between them."""
    # Twice, since one phrase may be part of another: "Pro Basketball Finals".
    words = _in_usual_words(_in_usual_words(spelled(_POSSESSIVE.sub("", text)).split()))
    filler = _filler()
    # A stem that is spelled as filler is still a word: "wills".
    return [word if word in filler or (its := stem(word)) in filler else its for word in words]


def is_filler(word: str) -> bool:
    return word in _filler()


def written_in(text: str) -> dict[str, str]:
    """Map the compared form of each word, and of each listed phrase, to how the text has it."""
    words = re.findall(r"\w+", text)
    starts = (at for at, word in enumerate(words) if word.lower() in _openers())
    phrases = (words[at : at + n] for at in starts for n in range(2, _LONGEST_PHRASE + 1))
    listed_ones = [" ".join(each) for each in phrases if tuple(map(str.lower, each)) in _usual()]
    forms = ((words_of(each), each) for each in reversed([*words, *listed_ones]))
    return {its[0]: each for its, each in forms if len(its) == 1}


def as_written(written: dict[str, str], stems: Iterable[str]) -> str:
    return f'"{" ".join(written.get(each, each.replace("_", " ")) for each in stems)}"'


def spellings_of(word: str) -> tuple[str, ...]:
    """Return the spellings that the search index may hold for a word."""
    usual = _usual().get((word,), (word,))
    return tuple(dict.fromkeys([word, " ".join(usual), *_others().get(usual, ())]))


def _table() -> dict[str, Any]:
    return shipped_table("oddsdesk.matching", "data/wording.toml")


@cache
def _filler() -> frozenset[str]:
    return frozenset(_table()["filler"])


@cache
def _openers() -> frozenset[str]:
    return frozenset(phrase[0] for phrase in _usual())


@cache
def _others() -> dict[tuple[str, ...], list[str]]:
    phrases = _table()["phrases"]
    return {tuple(usual.split()): others for usual, others in phrases.items()}


@cache
def _usual() -> dict[tuple[str, ...], tuple[str, ...]]:
    return {tuple(each.split()): usual for usual, others in _others().items() for each in others}


def _in_usual_words(words: list[str]) -> list[str]:
    usual, openers, at = _usual(), _openers(), 0
    if openers.isdisjoint(words):
        return words
    found: list[str] = []
    while at < len(words):
        phrase: tuple[str, ...] = (words[at],)
        if words[at] in openers:
            longer = (tuple(words[at : at + n]) for n in range(_LONGEST_PHRASE, 1, -1))
            phrase = next((each for each in longer if each in usual), phrase)
        found += usual.get(phrase, phrase)
        at += len(phrase)
    return found
