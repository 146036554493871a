"""Scores how well the indexed text of a market answers a query."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from oddsdesk.matching.queries import QueryTerm
from oddsdesk.matching.vocabulary import listed
from oddsdesk.model.words import Indexed, stem

T = TypeVar("T")

ROWS_OF_ONE_EVENT = 3
"""An event's further rows wait until every other event has had its turn."""

# The credit for a term, by how and where a market has it.
_AS_TYPED, _SAME, _INFLECTED, _NEAR, _AROUND = 1.0, 0.97, 0.95, 0.9, 0.8
_RELATED, _RELATED_AROUND = 0.75, 0.45
_PLAIN_TITLE, _TITLE, _OTHER_WORDS = range(3)
# The shares by which these raise a market's cover of the query.
_A_DOUBLING_OF_VOLUME, _IN_A_ROW, _WHOLE_TITLE = 0.007, 0.05, 0.12
_LIGHT, _STEEPNESS = 0.2, 1.5
_UNKNOWN_WEIGHT = 0.7
_MERELY_SAID = 0.85
"""A market on whether a word is said is seldom what a search for that word means."""
_UNSEEN_MARKETS = 200
"""A small catalogue says little of how rare a word is, so it is taken as part of a larger one."""


class Hit(NamedTuple):
    row: Indexed
    found: tuple[str | None, ...]
    """The spelling in which the market has each term."""
    cover: float
    """The share of the query's weight that the market has."""
    score: float


def rarity(count: int, among: int) -> float:
    return math.log(1 + (among + _UNSEEN_MARKETS) / (count + 2))


def term_weight(count: int, among: int) -> float:
    """Weigh a query's term by its matches. One with none may be an aside, and counts less."""
    return rarity(count, among) * (1 if count else _UNKNOWN_WEIGHT)


class Scorer:
    def __init__(self, terms: Sequence[QueryTerm], rarities: Iterable[float]) -> None:
        pairs = zip(terms, rarities, strict=True)
        weights = [rare**_STEEPNESS * (_LIGHT if term.is_light else 1) for term, rare in pairs]
        self.weights = [weight / sum(weights) for weight in weights]
        self._ways = [_ways_of(term) for term in terms]
        asked = {stem(spelling) for term in terms for spelling in term.spellings}
        self._unasked = frozenset() if asked & listed("speaking") else listed("speaking")

    def hit(self, row: Indexed) -> Hit:
        title = _stemmed(row.title)
        texts = [f" {row.title} ", title]
        found: list[str | None] = []
        cover, in_title = 0.0, []
        for weight, ways in zip(self.weights, self._ways, strict=True):
            for credit, place, sought, spelling in ways:
                if place == len(texts):
                    texts.append(_stemmed(row.around))
                if sought in texts[place]:
                    cover += weight * credit
                    found.append(spelling)
                    in_title += [_stemmed_name(spelling)] if place != _OTHER_WORDS else []
                    break
            else:
                found.append(None)
        in_a_row = sum(one + other[1:] in title for one, other in pairwise(in_title))
        words = set(title.split())
        share = len("".join(in_title).split()) / max(len(words), 1)
        bonus = _WHOLE_TITLE * min(share, 1) + _A_DOUBLING_OF_VOLUME * row.doublings
        bonus += _IN_A_ROW * in_a_row / max(len(found) - 1, 1)
        fit = 1 if words.isdisjoint(self._unasked) else _MERELY_SAID
        return Hit(row, tuple(found), cover, cover * (1 + bonus) * fit)


def spread_out(rows: Iterable[tuple[T, Hashable]], *, is_all: bool = True) -> Iterator[T]:
    """Yield each event's first few rows in their order. If these are all, the rest follow."""
    seen: Counter[Hashable] = Counter()
    later = []
    for row, event in rows:
        seen[event] += 1
        if seen[event] <= ROWS_OF_ONE_EVENT:
            yield row
        elif is_all:
            later.append(row)
    yield from later


@lru_cache(maxsize=4096)
def _ways_of(term: QueryTerm) -> list[tuple[float, int, str, str]]:
    """List, best first, each way to have the term: its credit, which text, and what to seek."""
    return [
        (credit, place, f" {spelling} " if place == _PLAIN_TITLE else _stemmed(spelling), spelling)
        for credit, place, spellings in (
            (_AS_TYPED, _PLAIN_TITLE, term.same[:1]),
            (_SAME, _PLAIN_TITLE, term.same[1:]),
            (_INFLECTED, _TITLE, term.same),
            (_NEAR, _TITLE, term.near),
            (_AROUND, _OTHER_WORDS, term.same),
            (_RELATED, _TITLE, term.related),
            (_RELATED_AROUND, _OTHER_WORDS, term.related),
        )
        for spelling in spellings
    ]


def _stemmed(text: str) -> str:
    return f" {' '.join(map(stem, text.split()))} "


_stemmed_name = lru_cache(maxsize=4096)(_stemmed)
