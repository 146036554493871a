"""What the words of a text may mean, by the shared vocabulary and by `meanings.toml`."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from oddsdesk.matching.synonyms import Synonyms
from oddsdesk.matching.vocabulary import words_of
from oddsdesk.model.tables import shipped_table


class Senses(NamedTuple):
    usual: dict[str, set[str]]
    """Maps each word to the usual names of what it, or the phrase that it is in, may be."""
    related: dict[str, set[tuple[str, ...]]]
    """Maps each word to the phrases of a near meaning."""
    things: frozenset[str]
    """All of the usual names."""


@lru_cache(maxsize=1024)
def senses_of(synonyms: Synonyms, text: str) -> Senses:
    usual: dict[str, set[str]] = {}
    related: dict[str, set[tuple[str, ...]]] = {}
    for term in synonyms.terms_of(text):
        for word in words_of(term.written) if term.usual or term.related else ():
            usual.setdefault(word, set()).update(term.usual)
            related.setdefault(word, set()).update(filter(None, map(words_of, term.related)))
    return Senses(usual, related, frozenset(name for its in usual.values() for name in its))


@cache
def kind(name: str) -> frozenset[str]:
    """Return a list of `meanings.toml`, in the form in which words are compared."""
    return frozenset(form for word in _table()[name] for form in (word, *words_of(word)[-1:]))


def has_alternatives(word: str) -> bool:
    return word in _places()


def are_alternatives(one: str, other: str) -> bool:
    """Whether the words name two things of one kind, as "cut" and "hike" do."""
    ours, theirs = _places().get(one, {}), _places().get(other, {})
    return any(theirs.get(line, entry) != entry for line, entry in ours.items())


def are_one_alternative(one: str, other: str) -> bool:
    return not _places().get(one, {}).items().isdisjoint(_places().get(other, {}).items())


@cache
def _places() -> dict[str, dict[int, int]]:
    """Map each word to its entry on each line of alternatives that has it."""
    found: dict[str, dict[int, int]] = {}
    for line, entries in enumerate(_table()["alternatives"]):
        for entry, words in enumerate(entries):
            for word in words.split():
                found.setdefault(words_of(word)[-1], {})[line] = entry
    return found


def _table() -> dict[str, Any]:
    return shipped_table("oddsdesk.matching", "data/meanings.toml")
