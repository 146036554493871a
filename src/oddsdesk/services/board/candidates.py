"""Which of the other venue's contracts are worth comparing with one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from oddsdesk.matching.questions import DISTRICT, Question
from oddsdesk.matching.same_game import names_of_sides
from oddsdesk.matching.vocabulary import spellings_of, words_of
from oddsdesk.model.contracts import ContractFilters, Listed, Venue
from oddsdesk.model.words import FILLER, Wanted, spelled

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

_MOST_WORDS = 8
_MOST_NAMES = 3
_FROM_ONE_SEARCH = 15
_MOST_CANDIDATES = 40


def candidates(db: "Transaction", question: Question, venue: Venue) -> list[Listed]:
    """The index gives the busiest matches first, so the narrowest searches go first."""
    is_open = question.listed.contract.status == "open"
    filters = ContractFilters(venue, "open" if is_open else None)
    sides = tuple(
        tuple(filter(None, dict.fromkeys(map(spelled, names))))
        for names in names_of_sides(db.roster, question)
    )
    found: dict[int, None] = {}
    for wanted in dict.fromkeys([Wanted(sides), *_searches(question)]):
        if len(found) < _MOST_CANDIDATES and len(wanted.spellings) > wanted.may_lack:
            found |= dict.fromkeys(db.search.find(wanted, filters, "relevance", _FROM_ONE_SEARCH))
    return list(db.contracts.by_ids(list(found)[:_MOST_CANDIDATES]))


def _searches(question: Question) -> Iterator[Wanted]:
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
    named = telling[: min(len(districts) + len(names), _MOST_NAMES) or 2]
    yield Wanted((*telling, *figures, *days[:1]))
    yield Wanted((*named, *figures, *days[:1]))
    yield Wanted(tuple(telling))
    if len(telling) > 2:
        yield Wanted(tuple(telling), may_lack=1)
    yield Wanted(tuple(named))
    yield Wanted(tuple(named[:2]))
    yield Wanted(tuple(named[:1]))
