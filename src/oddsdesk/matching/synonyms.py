"""The shared vocabulary: short forms, synonyms and teams' other names, found in any text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

import msgspec

from oddsdesk.matching.team_aliases import League, TeamAliases, shipped_team_aliases
from oddsdesk.model.tables import shipped_table
from oddsdesk.model.words import spelled, stem

_LONGEST_CODE = 3
_IN_CAPITALS = re.compile(r"\b[A-Z]{2,}\b")

_Key = tuple[str, ...]


class SynonymsFile(msgspec.Struct, forbid_unknown_fields=True):
    """The form of the shipped file, and of a user's `synonyms.toml`."""

    capitals: list[str] = []
    same: dict[str, list[str]] = {}
    related: dict[str, list[str]] = {}


class Term(NamedTuple):
    """A word of a text, or a phrase that the vocabulary lists. All are spelled as in the index."""

    written: str
    usual: tuple[str, ...] = ()
    """The usual name of each thing that it may be. Two terms that share one can be one thing."""
    same: tuple[str, ...] = ()
    """The other names of those things."""
    related: tuple[str, ...] = ()
    """Words of a near meaning, which help to find a market and never prove a match."""
    near: tuple[str, ...] = ()
    """Those of them that list it in return, and so are the nearest."""


class _Phrases:
    """Values by phrase. A phrase is found as it is written or, failing that, by its stems."""

    def __init__(self) -> None:
        self._exact: defaultdict[_Key, list[str]] = defaultdict(list)
        self._stemmed: defaultdict[_Key, list[str]] = defaultdict(list)
        self._longest: dict[str, int] = {}

    def add(self, phrase: str, values: Sequence[str], *, inflects: bool) -> None:
        if words := tuple(phrase.split()):
            self._exact[words] += values
            self._stemmed[_stems(words)] += values if inflects else ()
            self._longest[stem(words[0])] = max(len(words), self.longest_from(words[0]))

    def get(self, words: Sequence[str]) -> tuple[str, ...]:
        return _distinct(self._exact.get(tuple(words)) or self._stemmed.get(_stems(words), ()))

    def longest_from(self, word: str) -> int:
        return self._longest.get(stem(word), 0)


class Synonyms:
    """Reads texts as terms. Later files add to earlier ones."""

    def __init__(self, teams: TeamAliases, *files: SynonymsFile) -> None:
        self._capitals = {spelled(word) for file in files for word in file.capitals}
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        self._usual, self._related = _Phrases(), _Phrases()
        self._listed = lru_cache(maxsize=16384)(self._look_up)
        for file in files:
            for usual, others in file.same.items():
                self._add_same(spelled(usual), list(map(spelled, others)))
            for written, near in file.related.items():
                self._related.add(spelled(written), list(map(spelled, near)), inflects=True)
        for league in teams.leagues():
            for team in league.teams:
                self._add_team(league, team)

    def terms_of(self, text: str) -> list[Term]:
        """Return all of the text's words in order, with each longest listed phrase as one term."""
        words, capitals = spelled(text).split(), set(_IN_CAPITALS.findall(text))
        terms, at = [], 0
        while at < len(words):
            word = words[at]
            longest = max(self._usual.longest_from(word), self._related.longest_from(word))
            phrases = (tuple(words[at : at + n]) for n in range(longest, 0, -1))
            term = next(filter(None, map(self._listed, phrases)), Term(word))
            is_ordinary = term.written in self._capitals and word.upper() not in capitals
            terms.append(Term(word) if is_ordinary else term)
            at += term.written.count(" ") + 1
        return terms

    def _look_up(self, words: Sequence[str]) -> Term | None:
        written, usual, related = " ".join(words), self._usual.get(words), self._related.get(words)
        names = (name for each in usual for name in self._names[each])
        same = _distinct(name for name in names if name != written and name not in self._capitals)
        near = (each for each in related if self._relates(each, words))
        return Term(written, usual, same, related, tuple(near)) if usual or related else None

    def _relates(self, phrase: str, words: Sequence[str]) -> bool:
        return any(_stems(it.split()) == _stems(words) for it in self._related.get(phrase.split()))

    def _add_same(self, head: str, others: Sequence[str]) -> None:
        """Add a group, or extend the one group that already has its first name."""
        earlier = [each for each in self._usual.get(head.split()) if head in self._names[each]]
        usual = earlier[0] if len(earlier) == 1 else head
        self._names[usual] += [head, *others]
        for name in (head, *others):
            # Mars is not the plural of Mar.
            self._usual.add(name, [usual], inflects=name == head or len(name) > _LONGEST_CODE)

    def _add_team(self, league: League, team: str) -> None:
        """Add a team. Codes and slang name it, but do not stand in for it: "den", "spurs"."""
        whole = spelled(team)
        others = [*map(spelled, league.teams[team]), *_nickname(league, team)]
        self._names[whole] += [whole, *(n for n in others if " " in n or n in whole.split())]
        for name in (whole, *others):
            self._usual.add(name, [whole], inflects=False)


@cache
def shipped_synonyms_file() -> SynonymsFile:
    return msgspec.convert(shipped_table("oddsdesk.matching", "data/synonyms.toml"), SynonymsFile)


@cache
def shipped_synonyms() -> Synonyms:
    return Synonyms(shipped_team_aliases(), shipped_synonyms_file())


def _nickname(league: League, team: str) -> list[str]:
    """Return the shortest end of a North American club's name that fits no other in its league."""
    if league.sides != "clubs" or league.has_draws:
        return []
    words = spelled(team).split()
    ends = (" ".join(words[-n:]) for n in range(1, len(words)))
    others = [f" {spelled(other)} " for other in league.teams if other != team]
    return list(islice((end for end in ends if not any(f" {end} " in it for it in others)), 1))


def _stems(words: Iterable[str]) -> _Key:
    return tuple(map(stem, words))


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, dict.fromkeys(names)))
