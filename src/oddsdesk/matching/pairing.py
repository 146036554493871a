"""Finds which contracts ask one question, in four steps that need no store.

1. Parse each contract once, as a `Question`. `terms_of(question)` gives its weighted terms. They
   are small, so keep them, or an index of them, and let the question go. Those that weigh
   `IN_TITLE` are the title's own words and figures.
2. Count the contracts that have each term, as `Frequencies`. `similarity` ranks the contracts that
   share a rare term with one, from their terms alone. Under `LEAST_SIMILARITY` a pair is junk.
3. `judge` the best few. A question keeps what it has parsed, so reuse it for all of its pairs.
4. A `likely` judgement stands only if each contract is the other's best candidate at its venue.
   Give `mutual_best` the judgements between two venues, and drop `likely` from the rest.
"""

from collections.abc import Hashable, Mapping
from typing import NamedTuple, TypeVar

from oddsdesk.matching.findings import Findings, Match, Relation
from oddsdesk.matching.questions import Question
from oddsdesk.matching.relation import relate
from oddsdesk.matching.similarity import IN_TITLE, Frequencies, covered, similarity, terms_of
from oddsdesk.matching.team_aliases import TeamAliases

__all__ = [
    "IN_TITLE",
    "LEAST_SIMILARITY",
    "Frequencies",
    "Judgement",
    "judge",
    "judgement_of",
    "mutual_best",
    "similarity",
    "terms_of",
]

LEAST_SIMILARITY = 0.3
_LEAST_COVER = 0.75

Key = TypeVar("Key", bound=Hashable)


class Judgement(NamedTuple):
    relation: Relation
    likely: Match | None
    """What an `unsure` pair probably is."""
    score: float
    """How alike they are, from 0 to 1. Only a sure match has 1."""

    @property
    def match(self) -> Match | None:
        return self.relation if self.relation in ("same", "inverse") else self.likely


def judge(
    team_aliases: TeamAliases, one: Question, other: Question, frequencies: Frequencies
) -> Judgement:
    return judgement_of(relate(team_aliases, one, other), one, other, frequencies)


def judgement_of(
    found: Findings, one: Question, other: Question, frequencies: Frequencies
) -> Judgement:
    """Judge a pair from findings that the caller already has, with their reasons."""
    if not found.objections:
        return Judgement(found.relation, None, 1)
    alike = similarity(terms_of(one), terms_of(other), frequencies)
    covers = [covered(each, frequencies) for each in found.covers] or [alike]
    is_likely = found.has_only_slight_doubts and min(covers) >= _LEAST_COVER
    score = 0.99 * (alike + sum(covers) / len(covers)) / 2
    return Judgement(found.relation, found.polarity if is_likely else None, score)


def mutual_best(judged: Mapping[tuple[Key, Key], Judgement]) -> set[tuple[Key, Key]]:
    """Return the pairs that stand: every sure match, and each likely one that has no equal rival.

    Each pair is given once, in either order. A contract may have a twin and an inverse.
    """
    scores: dict[tuple[Key, Match | None], list[float]] = {}
    matches = {pair: each for pair, each in judged.items() if each.match}
    for pair, each in matches.items():
        for key in pair:
            scores.setdefault((key, each.match), []).append(each.score)
    return {
        pair
        for pair, each in matches.items()
        if not each.likely
        or all(sum(score >= each.score for score in scores[key, each.match]) == 1 for key in pair)
    }
