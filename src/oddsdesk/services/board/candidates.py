"""Finds the contracts at another venue that are worth comparing with a given one."""

from functools import cache

from oddsdesk.matching.questions import DISTRICT, Question
from oddsdesk.matching.same_game import names_of_sides
from oddsdesk.matching.vocabulary import spellings_of, words_of
from oddsdesk.model.contracts import ContractFilters, Listed, Venue
from oddsdesk.model.words import FILLER, SearchWords, spelled
from oddsdesk.services.context import Transaction

SearchTerms = tuple[tuple[str, ...], ...]
"""Lists the spellings of each term that a match must have."""

_MOST_WORDS = 8
_MOST_NAMES = 3
_FROM_ONE_SEARCH = 15
_MOST_CANDIDATES = 20


def candidates(db: Transaction, question: Question, venue: Venue) -> list[Listed]:
    """Return likely matches, narrowing the search since the index gives only the busiest."""
    is_open = question.listed.contract.status == "open"
    filters = ContractFilters(venue, "open" if is_open else None)

    @cache
    def find(terms: SearchTerms, may_lack: int = 0) -> list[int]:
        if len(terms) <= may_lack:
            return []
        return db.search.find(SearchWords(terms, may_lack), filters, "relevance", _FROM_ONE_SEARCH)

    sides = tuple(
        tuple(filter(None, dict.fromkeys(map(spelled, names))))
        for names in names_of_sides(db.team_aliases, question)
    )
    names, words, figures = _terms(question)
    found: list[int] = []
    for terms in (names[:1], names, names + figures, names + words + figures):
        found = find(terms) + found
        if len(find(terms)) < _FROM_ONE_SEARCH:
            break
    # Another venue may do without the first name, or without any one word.
    is_exhausted = len(find(names[:1])) < _FROM_ONE_SEARCH
    if is_exhausted:
        found += find(names[1:] + words + figures)[: _FROM_ONE_SEARCH // 2]
    elif not find(terms):
        found = find(terms, may_lack=1) + found
    found = (find(sides) if all(sides) else []) + found
    return list(db.contracts.by_ids(list(dict.fromkeys(found))[:_MOST_CANDIDATES]))


def search_words(question: Question) -> str:
    """Return the question's few most telling words, for a venue's own search."""
    names, words, _ = _terms(question)
    return " ".join(spellings[0] for spellings in (*names, *words)[:_MOST_NAMES])


def _terms(question: Question) -> tuple[SearchTerms, SearchTerms, SearchTerms]:
    """Return the question's search terms: leading names, other words, and figures with the day."""
    wording = question.wording
    written = [w for w in dict.fromkeys(spelled(question.text).split()) if w not in FILLER]
    meant = {word: set(words_of(word)) for word in written}
    words = [word for word in written if meant[word] & {*wording.words}]
    names = [word for word in words if meant[word] & wording.names]
    limits = {limit for each in wording.thresholds for limit in each[:2] if limit is not None}
    # One venue's 99,999.99 is the other's 100,000.
    figures = [
        tuple(dict.fromkeys(spelled(f"{each:f}") for each in (limit, limit.to_integral_value())))
        for limit in sorted(limits)[:2]
    ]
    days = [(str(period.day),) for period in wording.periods if period.kind == "in" and period.day]
    districts = [
        (f"{state} {seat}".lower(), f"{state} 0{seat}".lower())
        for state, seat in DISTRICT.findall(question.text)
    ]
    telling = [*districts, *map(spellings_of, dict.fromkeys([*names, *words]))][:_MOST_WORDS]
    named = min(len(districts) + len(names), _MOST_NAMES) or 2
    return tuple(telling[:named]), tuple(telling[named:]), (*figures, *days[:1])
