"""Turns the findings on a pair into a judgement, which may be that a match is likely."""

from collections.abc import Iterable
from typing import NamedTuple

from oddsdesk.matching.findings import Findings, Match, Relation
from oddsdesk.matching.questions import Question
from oddsdesk.matching.similarity import Rarity, covered, similarity, terms_of

_LEAST_COVER = 0.75
_LEAST_RELATED = 0.5
_LEAST_SIMILARITY = 0.3


class Judgement(NamedTuple):
    relation: Relation
    likely: Match | None
    """What an `unsure` pair probably is."""
    score: float
    """How alike they are, from 0 to 1. Only a sure match has 1."""

    @property
    def match(self) -> Match | None:
        return self.relation if self.relation in ("same", "inverse") else self.likely

    @property
    def is_junk(self) -> bool:
        return self.score < _LEAST_SIMILARITY and not self.match


def judgement_of(found: Findings, one: Question, other: Question, rarity: Rarity) -> Judgement:
    if not found.objections:
        return Judgement(found.relation, None, 1)
    alike = similarity(terms_of(one), terms_of(other), rarity)
    covers = [covered(each, rarity) for each in found.covers] or [alike]
    is_likely = found.may_match and min(covers) >= _LEAST_COVER
    score = 0.99 * (alike + sum(covers) / len(covers)) / 2
    # Another figure or stage makes a question `related` only if its subject is the same.
    is_apart = found.relation == "related" and min(covers) < _LEAST_RELATED
    relation = "unsure" if is_apart else found.relation
    return Judgement(relation, found.polarity if is_likely else None, score)


def is_best_among(likely: Judgement, rivals: Iterable[Judgement]) -> bool:
    """Whether no rival fits as well in the same way. A contract may have a twin and an inverse."""
    return not any(each.match == likely.match and each.score >= likely.score for each in rivals)
