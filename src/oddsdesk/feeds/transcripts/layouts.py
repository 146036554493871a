"""Chooses how a file marks its turns, by the evidence of all its lines."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from oddsdesk.feeds.transcripts.turns import MARKED, UNMARKED, Layout, Turns, cast_key, opened
from oddsdesk.speech.calls import is_operator
from oddsdesk.speech.labels import same_person

_A_DIALOGUE = 6
"""This many turns by recurring names show a layout, although none of the names is known."""


def layout_of(
    lines: Sequence[str],
    known_labels: Collection[str],
    listed: Collection[str] = (),
    unmarked: Iterable[re.Pattern[str]] = UNMARKED,
) -> Layout:
    """Return the layout that explains the most turns.

    A label is evidence if it recurs, or names the speaker, the operator or a listed participant.
    """
    turns, names = Turns(known_labels), [*filter(None, known_labels), *listed]
    texts = [text for line in lines if (text := opened(line.strip())[0])]

    def is_known(label: str) -> bool:
        return is_operator(label) or any(same_person(label, name) for name in names)

    def evidence(labels: Iterable[str]) -> dict[str, int]:
        return {label: n for label, n in Counter(labels).items() if n > 1 or is_known(label)}

    def weight(found: dict[str, int]) -> tuple[bool, int]:
        return any(map(is_known, found)), sum(found.values())

    def opening(forms: Sequence[re.Pattern[str]]) -> list[str]:
        return [match["name"] for text in texts if (match := turns.label_in(text, forms))]

    marked = opening(MARKED)
    gaps = (gap for text in texts if ":" in text for gap in turns.labels_within(text))
    within = [gap["name"] for gap in gaps if ":" in gap["mark"]]
    form, best = None, evidence([*marked, *within])
    for each in unmarked:
        found = evidence(opening([each]))
        is_dialogue = len(found) > 1 and sum(found.values()) >= _A_DIALOGUE
        is_shown = is_dialogue or sum(n for label, n in found.items() if is_known(label)) > 1
        if is_shown and weight(found) > weight(best):
            form, best = each, found
    runs_on = form is None and sum(label in best for label in within) > len(marked) / 2
    cast = [label for label in best if form or runs_on or label in marked or is_known(label)]
    return Layout(form, frozenset(map(cast_key, (*cast, *listed) if cast else ())), runs_on)
