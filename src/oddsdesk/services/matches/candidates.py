"""Finds, through the search index, the contracts that are worth comparing with a given one."""

from collections.abc import Sequence
from typing import NamedTuple

from oddsdesk.matching.queries import QueryTerm, query_terms
from oddsdesk.matching.questions import DISTRICT, Question
from oddsdesk.matching.ranking import Scorer, rarity, term_weight
from oddsdesk.matching.same_game import names_of_sides
from oddsdesk.matching.vocabulary import spellings_of, words_of
from oddsdesk.model.contracts import ContractFilters, Venue
from oddsdesk.model.words import Indexed, spelled
from oddsdesk.services.context import Transaction
from oddsdesk.services.matches.searches import Searches, Spellings

_MOST_TERMS = 14
_MOST_COUNTED = 300
_FEW = 16
"""A search is narrowed until it has no more matches than this."""
_OWN_SEARCH_WORDS = 3


class Breadth(NamedTuple):
    """How far a search for candidates goes."""

    most: int
    least_cover: float
    least_of_the_best: float
    starts: int
    """The other venue may do without any one word, so the search starts from several."""
    needs_the_pick: bool
    """Whether a candidate must have some word of the name that picks the contract in its event."""


NEAR_MISSES, RIVALS = Breadth(10, 0.2, 0.4, 3, False), Breadth(4, 0.5, 0.8, 2, True)


class Candidates:
    def __init__(self, db: Transaction, searches: Searches) -> None:
        self._db, self._size, self._searches = db, db.search.size(), searches

    def of(self, question: Question, venue: Venue, breadth: Breadth) -> list[int]:
        """Return the ids of the contracts that have the most of the question's rare words."""
        is_open = question.listed.contract.status == "open"
        filters = ContractFilters(venue, "open" if is_open else None)
        if not self._count((), filters):
            return []
        terms = _terms_of(question)
        counts = [self._count((term.spellings,), filters) for term in terms]
        scorer = Scorer(terms, (term_weight(count, self._size) for count in counts))
        held = [at for at, count in enumerate(counts) if count]
        sides = _sides_of(self._db, question)
        if sum(scorer.weights[at] for at in held) < breadth.least_cover and not sides:
            return []
        rarest_first = [terms[at].spellings for at in sorted(held, key=counts.__getitem__)]
        pick = _pick_of(question, terms) if breadth.needs_the_pick and not sides else ()
        rows = dict.fromkeys(self._narrowed([*sides], rarest_first, filters) if sides else ())
        on_the_game = set(rows)
        for at, first in enumerate(rarest_first[: breadth.starts]):
            start = list(dict.fromkeys(filter(None, [pick, first])))
            rows |= dict.fromkeys(self._narrowed(start, rarest_first[at + 1 :], filters))
        hits = [scorer.hit(row._replace(doublings=0)) for row in rows]
        ids = {row.id for row in on_the_game}
        best = max((hit.cover for hit in hits), default=0)
        least = max(breadth.least_cover, breadth.least_of_the_best * best)
        hits = [hit for hit in hits if hit.cover >= least or hit.row.id in ids]
        hits.sort(key=lambda hit: (hit.row.id not in ids, -hit.score))
        return [hit.row.id for hit in hits[: breadth.most]]

    def rarity(self, term: str) -> float:
        """Return how rare a compared word is. A figure or a date counts as fairly common."""
        words = spelled(term)
        if term[0] in "#@" or not words:
            return rarity(min(self._size // 50, _MOST_COUNTED), self._size)
        return rarity(self._count(((words,),), ContractFilters()), self._size)

    def _narrowed(
        self, first: list[tuple[str, ...]], others: Sequence[tuple[str, ...]], at: ContractFilters
    ) -> list[Indexed]:
        """Add terms, rarest first, while there are many matches. Pass over any that leaves none."""
        wanted = tuple(first)
        if len(wanted) > 1 and self._count(wanted[:1], at) <= _FEW:
            wanted = wanted[:1]
        for term in others:
            if self._count(wanted, at) <= _FEW:
                break
            if self._count((*wanted, term), at):
                wanted = (*wanted, term)
        return self._searches.rows(self._db, (wanted, at), _FEW) if self._count(wanted, at) else []

    def _count(self, wanted: Spellings, filters: ContractFilters) -> int:
        most = _MOST_COUNTED if len(wanted) == 1 else _FEW + 1
        return self._searches.count(self._db, (wanted, filters), most)


def own_search_words(question: Question) -> str:
    """Return the question's few most telling words, for a venue's own search."""
    words = [word for word in spelled(question.text).split() if word.isalpha()]
    meant = {word: {*words_of(word)} & {*question.wording.words} for word in words}
    names_first = sorted(meant, key=lambda word: not meant[word] & question.wording.names)
    return " ".join([word for word in names_first if meant[word]][:_OWN_SEARCH_WORDS])


def _terms_of(question: Question) -> list[QueryTerm]:
    """Return the terms of the title, with its names first and the other ways to write each."""
    wording = question.wording
    # One venue's 99,999.99 is the other's 100,000, and its CO-3 the other's CO-03.
    limits = (limit for each in wording.thresholds for limit in each[:2] if limit is not None)
    figures = {spelled(f"{each:f}"): spelled(f"{each.to_integral_value():f}") for each in limits}
    districts = [
        QueryTerm(f"{state} {seat}", (f"{state} {seat}".lower(), f"{state} 0{seat}".lower()))
        for state, seat in DISTRICT.findall(question.text)
    ]
    terms = [
        term.also([*spellings_of(term.written), figures.get(term.written, term.same[0])])
        for term in query_terms(question.synonyms, DISTRICT.sub("", question.text))
        if not term.is_light
    ]
    terms.sort(key=lambda term: wording.names.isdisjoint(words_of(term.written)))
    return [*districts, *terms][:_MOST_TERMS]


def _pick_of(question: Question, terms: Sequence[QueryTerm]) -> tuple[str, ...]:
    named = question.pick & question.wording.names & {*question.wording.words}
    its = (term for term in terms if named.intersection(words_of(term.written)))
    return tuple(dict.fromkeys(spelling for term in its for spelling in term.spellings))


def _sides_of(db: Transaction, question: Question) -> Spellings:
    sides = tuple(
        tuple(filter(None, dict.fromkeys(map(spelled, names))))
        for names in names_of_sides(db.team_aliases, question)
    )
    return sides if all(sides) else ()
