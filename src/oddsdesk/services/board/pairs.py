"""Relates two stored contracts by a manual override, by their game, or by their texts."""

from collections.abc import Iterable

from oddsdesk.matching.findings import Findings
from oddsdesk.matching.questions import Question
from oddsdesk.matching.relation import relate
from oddsdesk.matching.rule_texts import compare_clauses
from oddsdesk.matching.same_game import compare_selections
from oddsdesk.model.contracts import Listed, Series, Terms
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.services.context import Transaction
from oddsdesk.services.games import Linker
from oddsdesk.venues.registry import adapter_of, may_be_game

CONTRACTS = "contract"
"""The kind of an override between two contracts."""


class Comparer:
    """Compares one contract with any number of others."""

    def __init__(self, db: Transaction, listed: Listed, now: Instant) -> None:
        self._db, self._linker = db, Linker(db, now)
        self._series: dict[str, Series | None] = {}
        own_id = listed.contract.market_id
        self.question = self._question(listed, db.contracts.terms(own_id))
        self.game = (
            self._linker.find(listed.contract.event_id or "") if self.question.matchup else None
        )
        linked = self._linker.contracts.of([self.game])[0] if self.game else []
        self.on_game = {each.listed.contract.market_id: each for each in linked}
        self.overridden = {
            each.other if each.one == own_id else each.one: each
            for each in db.overrides.of_kind(CONTRACTS)
            if own_id in (each.one, each.other)
        }

    def read_series(self, listed: Iterable[Listed]) -> None:
        """Load the contracts' series in one query, ahead of comparing them."""
        events = {
            e.event.event_id: e.event
            for e in listed
            if e.event and e.event.event_id not in self._series
        }
        self._series |= dict.fromkeys(events) | self._db.contracts.series_of(events.values())

    def against(self, listed: Listed, terms: Terms) -> Findings:
        found = self.unaided(listed, terms)
        if (override := self.overridden.get(listed.contract.market_id)) is None:
            return found
        why = f"operator: ruled {override.verdict} at {rfc3339(override.at)}."
        doubts = [each for its in found.objections.values() for each in its]
        manual = Findings({}, [why], list(dict.fromkeys(doubts + found.differences)))
        manual.is_inverse = override.verdict == "inverse"
        if override.verdict == "different":
            manual.object("different", why)
        return manual

    def unaided(self, listed: Listed, terms: Terms) -> Findings:
        one, other = self.question, self._question(listed, terms)
        ours, theirs = (self.on_game.get(q.listed.contract.market_id) for q in (one, other))
        if ours and theirs:
            found = Findings()
            compare_selections(ours.selection, theirs.selection, found)
            compare_clauses(one, other, found)
            return found
        found = relate(self._db.team_aliases, one, other)
        event_id = listed.contract.event_id or ""
        is_apart = self.game and other.matchup and event_id not in self.game.ids
        if is_apart and not found.objections and self._linker.fixture(event_id):
            found.object("unsure", "subject: their games are alike, but are not linked as one.")
        return found

    def _question(self, listed: Listed, terms: Terms) -> Question:
        event, reader = listed.event, adapter_of(listed.contract.venue).listings
        if event is None:
            return Question(listed, terms, reader)
        self.read_series([listed])
        series = self._series.get(event.event_id) or Series("", "")
        matchups = (
            self._linker.contracts.matchups.get(event.event_id) if may_be_game(event) else None
        )
        matchup = next((each for each in matchups or () if each.event_id == event.event_id), None)
        return Question(listed, terms, reader, matchup, series.title, series.settlement_sources)
