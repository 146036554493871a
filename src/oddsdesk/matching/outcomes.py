"""Pairs the markets of two events that a person has confirmed to ask one question."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from oddsdesk.matching import thresholds
from oddsdesk.matching.event_structure import is_catch_all
from oddsdesk.matching.meanings import kind
from oddsdesk.matching.periods import Period
from oddsdesk.matching.questions import Question, wording_of
from oddsdesk.matching.spellings import with_states_spelled
from oddsdesk.matching.thresholds import Threshold


class _Outcome(NamedTuple):
    """What sets a market apart from the others of its event."""

    question: Question
    words: list[str]
    thresholds: list[Threshold]
    periods: list[Period]


def paired_outcomes(
    ours: Sequence[Question], theirs: Sequence[Question]
) -> list[tuple[Question, Question]]:
    """Return the pairs that name one outcome, where neither market fits another as well.

    A market for "any other" is left out, since the two events' other markets may differ.
    """
    if len(ours) == len(theirs) == 1:
        return [(ours[0], theirs[0])] if _are_posed_alike(ours[0], theirs[0]) else []
    first, second = _outcomes(ours), _outcomes(theirs)
    fits = [(a, b, fit) for a in first for b in second if (fit := _fit(a, b))]
    best: dict[int, int] = {}
    for one, other, fit in fits:
        best |= {id(each): max(fit, best.get(id(each), 0)) for each in (one, other)}
    kept = [(a, b) for a, b, fit in fits if fit == best[id(a)] == best[id(b)]]
    uses = Counter(id(each) for pair in kept for each in pair)
    return [(a.question, b.question) for a, b in kept if uses[id(a)] == uses[id(b)] == 1]


def _outcomes(questions: Sequence[Question]) -> list[_Outcome]:
    labels = Counter(each.listed.contract.label for each in questions)
    stated = [(*it.wording.words, *it.thresholds, *it.wording.periods) for it in questions]
    shared = set(stated[0]).intersection(*stated) if len(stated) > 1 else set()
    found = []
    for each in questions:
        label = each.listed.contract.label
        own = wording_of(with_states_spelled(label)) if label and labels[label] == 1 else None
        levels = [it for it in each.thresholds if it not in shared]
        periods = [it for it in each.wording.periods if it not in shared]
        words = own.words if own else [it for it in each.wording.words if it not in shared]
        words = [word for word in words if word not in kind("light")]
        if (words or levels or periods) and not is_catch_all(label or ""):
            found.append(_Outcome(each, words, levels, periods))
    return found


def _fit(one: _Outcome, other: _Outcome) -> int:
    """Return 2 for the same outcome in the same words, 1 for a part or a short form, and else 0."""
    levels = zip(one.thresholds, other.thresholds, strict=False)
    days = zip(one.periods, other.periods, strict=False)
    if not (
        (len(one.thresholds), len(one.periods)) == (len(other.thresholds), len(other.periods))
        and all(thresholds.compare(*pair) in ("same", "boundary") for pair in levels)
        and all(a[2:] == b[2:] and len({a.year, b.year} - {None}) < 2 for a, b in days)
        and _are_posed_alike(one.question, other.question)
    ):
        return 0
    short, long = sorted((one.words, other.words), key=len)
    if {*short} == {*long}:
        return 2
    is_a_part = bool(short) and short in (long[-len(short) :], long[: len(short)])
    if is_a_part and kind("renaming").isdisjoint({*long} - {*short}):
        return 1
    usual = [[it.question.senses.usual.get(word) for word in it.words] for it in (one, other)]
    return int(
        all(map(all, usual)) and len({frozenset(it or ()) for its in usual for it in its}) == 1
    )


def _are_posed_alike(one: Question, other: Question) -> bool:
    return (one.listed.contract.outcomes, one.wording.is_negated) == (
        other.listed.contract.outcomes,
        other.wording.is_negated,
    )
