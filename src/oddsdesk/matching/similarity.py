"""The weighted terms of a contract, and how alike two sets of them are."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from oddsdesk.matching.findings import Cover
from oddsdesk.matching.meanings import kind
from oddsdesk.matching.questions import Question
from oddsdesk.matching.spellings import names_in
from oddsdesk.matching.vocabulary import words_of

WeightedTerms = Mapping[str, float]
Rarity = Callable[[str], float]

_IN_TITLE, _IN_A_DATE, _AROUND, _LIGHT = 1.0, 0.5, 0.25, 0.2
"""A term's weight says where the contract has it."""
_FOUND_AROUND = 0.7
_MOST_AROUND = 16


def terms_of(question: Question) -> WeightedTerms:
    """Return a few dozen terms at most: the title's words, figures and dates, and words around."""
    wording, light = question.wording, kind("light")
    others = (words_of(name) for name in sorted(question.senses.things))
    named = [word for name in names_in(question.opening) for word in name]
    around = [*chain(*others), *chain(*map(words_of, question.headings)), *named]
    around += sorted(question.context)
    telling = (w for w in around if w not in light and w not in wording.words and w.isalpha())
    terms = dict.fromkeys(list(dict.fromkeys(telling))[:_MOST_AROUND], _AROUND)
    terms |= {f"@{year}": _AROUND for year in question.years}
    for period in wording.periods or question.ruled_periods[:1]:
        weight = _IN_A_DATE if wording.periods else _AROUND
        terms["@{}-{}".format(*period.last_day)] = weight
        terms |= {f"@{period.year}": weight} if period.year else {}
    for limit in (limit for each in question.thresholds for limit in each.closed()[:2]):
        # One venue's 99,999.99 is the other's 100,000.
        terms |= {} if limit is None else {f"#{float(limit):.5g}": _IN_TITLE}
    return terms | {word: _LIGHT if word in light else _IN_TITLE for word in wording.words}


def similarity(ours: WeightedTerms, theirs: WeightedTerms, rarity: Rarity) -> float:
    """Return how much of each title the other contract has, from 0 to 1, with rare terms first."""
    there, back = _found_in(ours, theirs, rarity), _found_in(theirs, ours, rarity)
    return 2 * there * back / (there + back) if there and back else 0


def covered(cover: Iterable[Cover], rarity: Rarity) -> float:
    """Return the share of a title that the other contract accounts for."""
    weighed = [(each.weight * rarity(each.word), each.credit) for each in cover]
    whole = sum(weight for weight, _ in weighed)
    return sum(weight * credit for weight, credit in weighed) / whole if whole else 0


def _found_in(ours: WeightedTerms, theirs: WeightedTerms, rarity: Rarity) -> float:
    found = whole = 0.0
    for term, weight in ours.items():
        if weight != _AROUND:
            worth = weight * rarity(term)
            whole += worth
            if (place := theirs.get(term)) is not None:
                found += worth * (_FOUND_AROUND if place == _AROUND else 1)
    return found / whole if whole else 0
