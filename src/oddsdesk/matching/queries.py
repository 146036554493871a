"""Reads everyday words as the terms of a search, each with the spellings that stand for it."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from oddsdesk.matching.synonyms import Synonyms, Term
from oddsdesk.model.tables import shipped_table
from oddsdesk.model.words import FILLER


class QueryTerm(NamedTuple):
    """Every spelling is in the index's form, without filler."""

    written: str
    same: tuple[str, ...]
    """The spellings of the very thing. What was written comes first."""
    related: tuple[str, ...] = ()
    near: tuple[str, ...] = ()
    """The nearest of the related spellings."""
    is_light: bool = False
    """Whether it only frames the question. It helps to rank, and a match may do without it."""
    is_listed: bool = False
    """Whether the vocabulary has it, so that it is no typo."""

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.same + self.related

    def also(self, others: Iterable[str]) -> "QueryTerm":
        return self._replace(same=tuple(dict.fromkeys((*self.same, *others))))


def query_terms(synonyms: Synonyms, text: str) -> list[QueryTerm]:
    """Return the text's distinct terms, without filler unless there is nothing else."""
    read = {term.written: term for term in synonyms.terms_of(text)}.values()
    meant = [term for term in read if term.usual or term.written not in query_words("filler")]
    terms = [each for each in map(_query_term, meant) if each.same]
    if all(term.is_light for term in terms):
        terms = [term._replace(is_light=False) for term in terms]
    return terms or [QueryTerm(term.written, (term.written,)) for term in read]


@cache
def query_words(kind: str) -> frozenset[str]:
    """Return a list of `queries.toml`."""
    listed = frozenset(shipped_table("oddsdesk.matching", "data/queries.toml")[kind])
    return listed | FILLER if kind == "filler" else listed


def without_filler(phrase: str) -> str:
    return " ".join(word for word in phrase.split() if word not in FILLER)


def _query_term(term: Term) -> QueryTerm:
    same = dict.fromkeys(filter(None, map(without_filler, (term.written, *term.same))))
    related = dict.fromkeys(filter(None, map(without_filler, term.related)))
    return QueryTerm(
        term.written,
        tuple(same),
        tuple(each for each in related if each not in same),
        tuple(filter(None, map(without_filler, term.near))),
        is_light=term.written in query_words("light"),
        is_listed=bool(term.usual or term.related),
    )
