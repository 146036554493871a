"""Relates two stored contracts by a manual override, by their game, or by their texts."""

from collections.abc import Sequence

from oddsdesk.matching.findings import Findings
from oddsdesk.matching.questions import Question
from oddsdesk.matching.relation import relate
from oddsdesk.matching.rule_texts import compare_clauses
from oddsdesk.matching.same_game import compare_selections
from oddsdesk.model.contracts import Listed
from oddsdesk.model.games import ManualOverride
from oddsdesk.model.time import rfc3339
from oddsdesk.services.matches.matcher import Judged, Matcher

CONTRACTS = "contract"
"""The kind of an override between two contracts."""


class Comparer:
    """Compares one contract with any number of others."""

    def __init__(
        self, matcher: Matcher, listed: Listed, overrides: Sequence[ManualOverride] | None = None
    ) -> None:
        self._matcher, self._linker = matcher, matcher.linker
        own_id, self.question = listed.contract.market_id, matcher.question(listed)
        self.game = (
            self._linker.find(listed.contract.event_id or "") if self.question.matchup else None
        )
        linked = self._linker.contracts.of([self.game])[0] if self.game else []
        self.on_game = {each.listed.contract.market_id: each for each in linked}
        manual = matcher.db.overrides.of_kind(CONTRACTS) if overrides is None else overrides
        self.overridden = {
            each.other if each.one == own_id else each.one: each
            for each in manual
            if own_id in (each.one, each.other)
        }

    def judge(self, other: Question) -> Judged:
        """Return the judgement, in which a match is likely only if no rival fits as well."""
        judged = self._matcher.judged(self.question, other, self.against(other))
        if judged.judgement.likely and not self._matcher.stands(self.question, judged):
            judged.found.object("unsure", "rival: another market fits one of the two as well.")
            return judged._replace(judgement=judged.judgement._replace(likely=None))
        return judged

    def against(self, other: Question) -> Findings:
        found = self.unaided(other)
        if (override := self.overridden.get(other.listed.contract.market_id)) is None:
            return found
        why = f"operator: ruled {override.verdict} at {rfc3339(override.at)}."
        doubts = [each for its in found.objections.values() for each in its]
        manual = Findings({}, [why], list(dict.fromkeys(doubts + found.differences)))
        manual.is_inverse = override.verdict == "inverse"
        if override.verdict == "different":
            manual.object("different", why)
        return manual

    def unaided(self, other: Question) -> Findings:
        one = self.question
        ours, theirs = (self.on_game.get(q.listed.contract.market_id) for q in (one, other))
        if ours and theirs:
            found = Findings()
            compare_selections(ours.selection, theirs.selection, found)
            compare_clauses(one, other, found)
            return found
        found = relate(self._matcher.db.team_aliases, one, other)
        event_id = other.listed.contract.event_id or ""
        is_apart = self.game and other.matchup and event_id not in self.game.ids
        if is_apart and found.may_match and self._linker.fixture(event_id):
            found.object("unsure", "subject: their games are alike, but are not linked as one.")
        return found
