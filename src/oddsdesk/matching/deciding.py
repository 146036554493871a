"""Picks the few sentences of a contract's rules by which a reader can judge a likely match."""

import re

from oddsdesk.matching.clauses import quoted, sentences
from oddsdesk.matching.findings import Findings
from oddsdesk.matching.questions import Question
from oddsdesk.matching.vocabulary import words_of

_FURTHER_SENTENCES, _LONGEST = 2, 400
_DRAWS_A_LINE = re.compile(
    r"\b(?:not (?:count|qualify)|qualif\w+|suffic\w+|regardless|only|must|unless|source)\b"
)


def deciding_sentences(question: Question, found: Findings) -> list[str]:
    """Return the opening rule, and those that speak of the words in doubt or say what counts."""
    in_doubt = {each.word for cover in found.covers for each in cover if each.credit < 1}

    def worth(sentence: str) -> int:
        return len(in_doubt.intersection(words_of(sentence))) + 2 * bool(
            _DRAWS_A_LINE.search(sentence)
        )

    every = list(dict.fromkeys(sentences(question.terms.rules)))
    others = filter(worth, (each for each in every if each != question.opening))
    chosen = {question.opening, *sorted(others, key=worth, reverse=True)[:_FURTHER_SENTENCES]}
    return [quoted(each, _LONGEST)[1:-1] for each in every if each in chosen]
