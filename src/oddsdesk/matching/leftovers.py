"""Accounts for the words that only one of two titles has.

Two contracts are the same only if nothing is left over. What is left is a conflict where both sides
state something in its place, and otherwise a doubt, which may still leave a match likely.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from oddsdesk.matching.event_teams import SHORTEST_IN_A_TICKER
from oddsdesk.matching.findings import Cover, Findings
from oddsdesk.matching.meanings import are_alternatives, are_one_alternative, kind
from oddsdesk.matching.questions import Question, Wording
from oddsdesk.matching.spellings import (
    are_near,
    names_in,
    respelled,
    share_a_root,
    spells_out,
    written_names_in,
)
from oddsdesk.matching.vocabulary import as_written, listed, words_of

_USUAL_PLACE = "in_us"
_LIGHT = 0.15
_BOTH_WAYS = 2
_SHORTEST_LONE_SLIP = 7
_EDITION = re.compile(r"(?:[6-9]|\d\d+)(?:st|nd|rd|th)")
_NAMES_A_HOLDER = re.compile(r"\b(?:be|become|named|as) (?:the |named |[A-Z])")

# How far each way of finding a word on the other side accounts for it.
_SURELY, _NEARLY, _IN_CONTEXT, _IN_RULES, _LOOSELY = 1.0, 0.9, 0.85, 0.65, 0.5


@dataclass(frozen=True)
class _Side:
    """One title's words, as they stand against the other contract."""

    question: Question
    wording: Wording
    other: Question
    theirs: Wording
    left: list[str]

    def said(self, words: Iterable[str]) -> str:
        return as_written(self.question.written, words)

    @cached_property
    def names(self) -> list[str]:
        return [word for word in self.left if word in self.wording.names]

    @cached_property
    def unmet(self) -> list[str]:
        """Return the words that not even the other's event, ticker or opening rule has."""
        return [word for word in self.left if not self._is_met(word)]

    @cached_property
    def credits(self) -> dict[str, float]:
        return {word: self._credit(word) for word in self.left}

    @cached_property
    def unexplained(self) -> list[str]:
        return [word for word in self.left if not (self.credits[word] or self.is_light(word))]

    @cached_property
    def strange_names(self) -> list[str]:
        """Return the names that the other contract has nowhere, and that complete none of its."""
        return [
            word
            for word in self.unexplained
            if self.is_a_name(word) and not self._completes_the_subject(word)
        ]

    @cached_property
    def own_names(self) -> list[str]:
        """Return the names that are in no spelling in the other's title, whatever its rules say."""
        return [w for w in self.left if self.is_a_name(w) and self.credits[w] < _NEARLY]

    def is_a_name(self, word: str) -> bool:
        """A capital does not make a name of a word that its own rules write in lower case."""
        is_capitalised = word in self.wording.names and word not in listed("qualifiers")
        return is_capitalised and not self.is_light(word) and word not in self.question.common_words

    def is_light(self, word: str) -> bool:
        if word == "next":
            return not self.wording.is_a_sequence
        if word == "win":
            # To be the next mayor, or the party's nominee, is to win.
            return bool(_NAMES_A_HOLDER.search(self.other.text)) or "nomin" in self.theirs.words
        if word in ("before", "after"):
            return self.wording.words[-1] == word or word in self.other.ruled_words
        return word in kind("light") or word in self.wording.asides or bool(_EDITION.match(word))

    def cover(self) -> list[Cover]:
        """A name counts once, however many words it has."""
        shares = {word: 1 / len(name) for name in names_in(self.question.text) for word in name}
        return [
            Cover(word, _LIGHT if self.is_light(word) else shares.get(word, 1), credit)
            for word in self.wording.words
            for credit in [self.credits.get(word, _SURELY)]
        ]

    def _is_met(self, word: str) -> bool:
        if word == "next":
            return not self.wording.is_a_sequence and (
                word in self.other.context or "win" in self.wording.words
            )
        if word in listed("qualifiers") or word[0].isdigit():
            return False
        series = self.other.key_facts.series_code.lower()
        is_coded = len(word) >= SHORTEST_IN_A_TICKER and series.startswith(word)
        return (
            word == _USUAL_PLACE
            or is_coded
            or (word in self.other.context and not self._is_one_of_several(word))
        )

    def _credit(self, word: str) -> float:
        other, usual = self.other, self.question.senses.usual.get(word, set())
        if usual & other.senses.things:
            return _SURELY
        if self._is_nearly_said(word):
            return _NEARLY
        if self._is_one_of_several(word):
            return 0
        if word not in self.unmet or word in other.context or usual & other.context_senses.things:
            return _IN_CONTEXT
        if word in kind("narrowing"):
            return 0
        directions = 0 if self.is_a_name(word) else self._related(word, self.theirs.words)
        if directions == _BOTH_WAYS:
            return _NEARLY
        if word in listed("qualifiers"):
            return 0
        if word in other.ruled_words or usual & other.ruled_senses.things:
            return _IN_RULES
        is_loose = not self.is_a_name(word) and (
            directions
            or self._related(word, other.context)
            or any(share_a_root(word, each) for each in other.context)
        )
        return _LOOSELY if is_loose else 0

    def _is_one_of_several(self, word: str) -> bool:
        """Whether the other lists it beside its alternatives: gold, silver and bronze."""
        return word in self.other.context and any(
            are_alternatives(word, each) for each in self.other.context - {*self.theirs.words}
        )

    def _is_nearly_said(self, word: str) -> bool:
        other, own = self.other, [w for w in self.theirs.words if w not in self.wording.words]
        if word in kind("government") and self._may_be_the_government(word):
            return True
        if any(are_one_alternative(word, each) for each in own):
            return True
        if word not in self.wording.names:
            return any(share_a_root(word, each) for each in own)
        written = self.question.written.get(word, "")
        if written.isupper() and len(written) > 2 and spells_out(other.opening, written):
            return True
        if len(word) > SHORTEST_IN_A_TICKER and word in other.key_facts.series_code.lower():
            return True
        # Iran is one slip from Iraq, so a short name needs the rest of it to agree.
        beside = {w for name in names_in(self.question.text) if word in name for w in name}
        return any(
            are_near(word, each)
            and (
                (min(len(word), len(each)) >= _SHORTEST_LONE_SLIP and word[:4] == each[:4])
                or any(each in name and beside & {*name} for name in names_in(other.text))
            )
            for each in own
            if each in self.theirs.names and each.isalpha() and word.isalpha()
        )

    def _may_be_the_government(self, word: str) -> bool:
        """The country may go unsaid, but its president stands for it only where it is named."""
        rivals = {*self.theirs.words[:1]} & self.theirs.names - {*self.wording.words}
        if word == self.wording.words[0] and rivals - kind("government"):
            return False
        named = kind("government") & {*self.theirs.words, *self.other.context}
        return word != "trump" or bool(named - {_USUAL_PLACE})

    def _related(self, word: str, among: Iterable[str]) -> int:
        """Count the directions in which the vocabulary relates it to a word that it lacks."""
        spare = {*among} - {*self.wording.words} - kind("narrowing")
        offered, theirs = self.question.senses.related.get(word, ()), self.other.senses.related
        there = any(not spare.isdisjoint(each) and {*among} >= {*each} for each in offered)
        return there + any(word in phrase for each in spare for phrase in theirs.get(each, ()))

    def _completes_the_subject(self, word: str) -> bool:
        """Whether it is the given name, or the rest of a team's, that the other leaves out."""
        subject = names_in(self.question.text)[0]
        is_shared = any(each in self.theirs.words and self.is_a_name(each) for each in subject)
        return word in subject and is_shared and word not in kind("renaming") and word.isalpha()


def compare_words(
    one: Question, ours: Wording, other: Question, theirs: Wording, found: Findings
) -> None:
    shared = [word for word in ours.words if word in theirs.words]
    idle = {*shared, *_idle(ours, theirs)}
    if not idle.issuperset([*ours.words, *theirs.words]):
        idle |= respelled(one.text, other.text)
    first = _Side(one, ours, other, theirs, [w for w in ours.words if w not in idle])
    second = _Side(other, theirs, one, ours, [w for w in theirs.words if w not in idle])
    sides = first, second
    found.covers = first.cover(), second.cover()
    for name, letter in ours.initials.items():
        if theirs.initials.get(name, letter) != letter:
            found.object("unsure", f'subject: "{name}" has other initials.')
    if not any(each.credit for cover in found.covers for each in cover):
        found.object("different", "subject: the titles have no word in common.")
        return
    are_both_named = bool(first.names and second.names)
    has_other_subject = are_both_named and not {ours.words[0], theirs.words[0]} & idle
    if not shared or has_other_subject or first.unmet or second.unmet:
        _weigh(first, second, found)
    for side in sides:
        if side.left and "different" not in found.objections:
            who = side.question.venue
            found.differences.append(f"wording: only {who}'s title has {side.said(side.left)}.")
    found.agreements.append(f"subject and predicate: both say {first.said(shared)}.")


def _weigh(first: _Side, second: _Side, found: Findings) -> None:
    """Object to what is left over, as gravely as it deserves."""
    sides = first, second
    if conflict := _conflict(first, second):
        found.object("different", conflict)
        return
    if first.unexplained and second.unexplained:
        found.is_unrelated = True
        said = f"{first.said(first.unexplained)} against {second.said(second.unexplained)}"
        found.object("unsure", f"predicate: {said}.")
        return
    ours, theirs = first.own_names, second.own_names
    if ours and theirs and any(s.credits[w] < _IN_CONTEXT for s in sides for w in s.own_names):
        found.object("unsure", f"subject: {_against(first, ours, second, theirs)}.")
    for side in sides:
        lacking = side.unexplained or side.unmet or side.left
        why = f"only {side.question.venue} says {side.said(lacking)}."
        if listed("qualifiers").intersection(side.unexplained):
            found.object("related", f"stage: {why}")
        elif _is_telling(side):
            found.object("unsure", f"subject: {why}")
        elif lacking:
            found.doubt(f"wording: {why}")
    if not found.objections:
        found.doubt("wording: the titles have no word in common.")


def _conflict(first: _Side, second: _Side) -> str | None:
    """Return what both sides state in one place, if it cannot be one thing."""
    ours, theirs = ([w for w in side.left if side.credits[w] < _NEARLY] for side in (first, second))
    for one in ours:
        for other in (word for word in theirs if are_alternatives(one, word)):
            is_explained = min(first.credits[one], second.credits[other]) >= _IN_CONTEXT
            if not (is_explained or (first.is_light(one) and second.is_light(other))):
                return f"predicate: {_against(first, [one], second, [other])}."
    if first.strange_names and second.strange_names:
        return f"subject: {_against(first, first.strange_names, second, second.strange_names)}."
    # A rule may well mention a rival, so that does not make two subjects one.
    if all(side.wording.words[0] in side.own_names for side in (first, second)) and (
        first.left == first.names and second.left == second.names
    ):
        return f"subject: {_against(first, first.own_names, second, second.own_names)}."
    rivals = _rival_names(first, second) or _rival_names(second, first)
    return f"subject: {rivals}." if rivals else None


def _rival_names(side: _Side, other: _Side) -> str | None:
    """Find two whole names that share only a part, as two brothers' do."""
    strange = {word for word in side.own_names if side.credits[word] < _IN_CONTEXT}
    for ours in written_names_in(side.question.text) if strange else ():
        for theirs in written_names_in(other.question.text):
            own = sorted(word for word in ours - theirs if strange.intersection(words_of(word)))
            rival = sorted(
                word
                for word in theirs - ours
                for forms in [words_of(word)]
                if len(word) > 1 and forms and not kind("light").intersection(forms)
                if not any(form in side.wording.words for form in forms)
                if other.credits.get(forms[0], 0) < _IN_CONTEXT
            )
            if ours & theirs and own and rival:
                return f'"{" ".join(own).title()}" against "{" ".join(rival).title()}"'
    return None


def _is_telling(side: _Side) -> bool:
    """Whether an unexplained word may change the question, as any may but an adverb or a name's."""
    return bool(side.strange_names) or any(
        not word.isalpha()
        or word in kind("narrowing")
        or not (side.is_a_name(word) or side.question.written.get(word, "").endswith("ly"))
        for word in side.unexplained
    )


def _against(first: _Side, ours: list[str], second: _Side, theirs: list[str]) -> str:
    return f"{first.said(ours)} against {second.said(theirs)}"


def _idle(*both: Wording) -> set[str]:
    """Return the words that add nothing to either question."""
    found: set[str] = set()
    if all("win" in each.words for each in both):
        kinds = listed("contests"), listed("prizes")
        own = [{*a.words} - {*b.words} for a, b in (both, both[::-1])]
        if not any(a & kinds[0] and b & kinds[1] for a, b in (own, own[::-1])):
            found |= kinds[0] | kinds[1]
    if all(each.thresholds and ("reach" in each.words or each.has_deadline) for each in both):
        found.add("reach")
    return found
