"""Judges a contract against its best candidates at another venue."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oddsdesk.matching.findings import Findings
from oddsdesk.matching.pairing import Judgement, is_best_among, judgement_of
from oddsdesk.matching.questions import Question
from oddsdesk.matching.relation import relate
from oddsdesk.model.contracts import Listed, Series, Terms, Venue
from oddsdesk.services.games import Linker
from oddsdesk.services.matches.candidates import RIVALS, Candidates
from oddsdesk.services.matches.searches import Searches
from oddsdesk.venues.registry import adapter_of, may_be_game


class Judged(NamedTuple):
    question: Question
    found: Findings
    judgement: Judgement


class Matcher:
    """Works within one transaction, in which it parses each contract once."""

    def __init__(self, linker: Linker, searches: Searches | None = None) -> None:
        self.db, self.linker = linker.db, linker
        self.candidates = Candidates(linker.db, searches or Searches())
        self._series: dict[str, Series | None] = {}
        self._questions: dict[str, Question] = {}
        self._by_row: dict[int, Question] = {}
        self._rivals: dict[tuple[str, Venue], list[Judged]] = {}

    def question(self, listed: Listed) -> Question:
        return self.questions([listed])[0]

    def questions(self, listed: Sequence[Listed]) -> list[Question]:
        if new := [each for each in listed if each.contract.market_id not in self._questions]:
            terms = self.db.contracts.terms_of([each.contract.market_id for each in new])
            self.read((each, terms.get(each.contract.market_id, Terms())) for each in new)
        return [self._questions[each.contract.market_id] for each in listed]

    def read(self, markets: Iterable[tuple[Listed, Terms]]) -> list[Question]:
        """Return the questions of contracts whose terms the caller has."""
        held = list(markets)
        events = {it.event.event_id: it.event for it, _ in held if it.event}
        new = [event for key, event in events.items() if key not in self._series]
        self._series |= {it.event_id: None for it in new} | self.db.contracts.series_of(new)
        self.linker.contracts.matchups.expect(it.event_id for it in new if may_be_game(it))
        for listed, terms in held:
            if listed.contract.market_id not in self._questions:
                self._questions[listed.contract.market_id] = self._parsed(listed, terms)
        return [self._questions[listed.contract.market_id] for listed, _ in held]

    def of_rows(self, ids: Sequence[int]) -> list[Question]:
        if new := [key for key in ids if key not in self._by_row]:
            held = self.db.contracts.with_ids(new)
            self._by_row |= zip(held, self.questions(list(held.values())), strict=True)
        return [self._by_row[key] for key in ids if key in self._by_row]

    def judged(self, one: Question, other: Question, found: Findings) -> Judged:
        return Judged(other, found, judgement_of(found, one, other, self.candidates.rarity))

    def matches(self, question: Question, venue: Venue, known: Iterable[Question]) -> list[Judged]:
        """Return the sure matches at a venue, and the likely ones that stand.

        `known` are earlier matches, which a search from this side may not come upon.
        """
        rivals = self._rivals_at(question, venue)
        others = (it for it in known if it.listed.contract.venue == venue)
        unseen = [it for it in others if not any(it is rival.question for rival in rivals)]
        found = (it for it in (*rivals, *self._possible(question, unseen)) if it.judgement.match)
        return [each for each in found if not each.judgement.likely or self.stands(question, each)]

    def stands(self, question: Question, likely: Judged) -> bool:
        """Whether each of a likely pair is the other's best candidate at its venue."""
        for one, other in ((question, likely.question), (likely.question, question)):
            rivals = self._rivals_at(one, other.listed.contract.venue)
            others = (each.judgement for each in rivals if each.question is not other)
            if not is_best_among(likely.judgement, others):
                return False
        return True

    def _rivals_at(self, question: Question, venue: Venue) -> list[Judged]:
        key = question.listed.contract.market_id, venue
        if key not in self._rivals:
            ids = self.candidates.of(question, venue, RIVALS)
            self._rivals[key] = self._possible(question, self.of_rows(ids))
        return self._rivals[key]

    def _possible(self, question: Question, others: Iterable[Question]) -> list[Judged]:
        aliases = self.db.team_aliases
        related = ((it, relate(aliases, question, it)) for it in others if it is not question)
        return [self.judged(question, it, found) for it, found in related if found.may_match]

    def _parsed(self, listed: Listed, terms: Terms) -> Question:
        event, reader = listed.event, adapter_of(listed.contract.venue).listings
        if event is None:
            return Question(listed, terms, reader, synonyms=self.db.synonyms)
        series = self._series.get(event.event_id) or Series("", "")
        games = self.linker.contracts.matchups.get(event.event_id) if may_be_game(event) else None
        matchup = next((each for each in games or () if each.event_id == event.event_id), None)
        sources = series.settlement_sources
        return Question(listed, terms, reader, matchup, series.title, sources, self.db.synonyms)
