"""Tells a company's people from the analysts and the operator on an earnings call."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from oddsdesk.model.names import fold
from oddsdesk.model.speech import Attendee, Participant, Side
from oddsdesk.speech.companies import call_words
from oddsdesk.speech.labels import is_alike, name_and_title, same_person

MAX_PARTICIPANTS = 200

_MOST_OPERATOR_WORDS, _MOST_IN_ONE_TURN = 1500, 700
"""An operator who says more than this has probably been given someone else's words."""
_CALLS_ON = re.compile(
    r"\b(?:(?:first|next|last|final) question|question (?:\w+ ){0,3}from|the line of"
    r"|line is (?:now )?open|(?:go|move) (?:\w+ )?next to)\b",
    re.IGNORECASE,
)
_INTRODUCTION = 300
"""How many of a turn's last characters are searched for the name of who is called on."""


class Turn(NamedTuple):
    speaker: str | None
    text: str


def turns_of(said: Iterable[tuple[str | None, str]]) -> list[Turn]:
    """Join each run of one speaker's segments."""
    runs = groupby((each for each in said if each[1]), key=lambda each: each[0])
    return [Turn(speaker, " ".join(text for _, text in run)) for speaker, run in runs]


def is_operator(label: str) -> bool:
    words = fold(name_and_title(label)[0]).split()
    return bool(words) and words[-1] in call_words("operators")


def _is_moderator(label: str) -> bool:
    return fold(label) == "moderator"


def _runs_the_lines(label: str | None) -> bool:
    return bool(label and (is_operator(label) or _is_moderator(label)))


def side_by_title(title: str) -> Side | None:
    words = set(fold(title).split())
    if words & call_words("operators"):
        return "operator"
    if words & call_words("analysts") and "relations" not in words:
        return "analyst"
    return "company" if words & call_words("jobs") else None


def long_operators(turns: Sequence[Turn]) -> list[str]:
    """Return the operators' labels that have too many words to be only theirs."""
    lengths: dict[str, list[int]] = {}
    for speaker, text in turns:
        if speaker and is_operator(speaker):
            lengths.setdefault(speaker, []).append(len(text.split()))
    return [
        label
        for label, each in lengths.items()
        if sum(each) > _MOST_OPERATOR_WORDS or max(each) > _MOST_IN_ONE_TURN
    ]


def participants_of(turns: Sequence[Turn], attendees: Sequence[Attendee]) -> list[Participant]:
    """Give each named voice its side: by the call's list, its title, or when it first speaks."""
    words: Counter[str] = Counter()
    first_turn: dict[str, int] = {}
    for at, (speaker, text) in enumerate(turns):
        if speaker:
            words[speaker] += len(text.split())
            first_turn.setdefault(speaker, at)
    voices = list(first_turn)[:MAX_PARTICIPANTS]
    known = [*attendees, *(Attendee(*name_and_title(voice)) for voice in voices)]
    order = _Order(turns, any(each.side == "company" or each.title for each in attendees))
    return [
        Participant(voice, _side(voice, known, order, first_turn[voice]), words[voice])
        for voice in voices
    ]


class _Order:
    """Reads sides from a call's order: the company's remarks, and then questions in turn."""

    def __init__(self, turns: Sequence[Turn], has_list: bool) -> None:
        self._turns, self._has_list = turns, has_list
        named = (at for at, (who, _) in enumerate(turns) if who and not _runs_the_lines(who))
        self._host = next(named, 0)
        calls = (at for at in range(self._host, len(turns)) if self._calls_on_someone(at))
        self._questions_from = next(calls, self._host)

    def is_called_on(self, voice: str, at: int) -> bool:
        """Whether the turn before this one gives the floor to this voice for a question."""
        if at <= self._host or not self._calls_on_someone(at - 1):
            return False
        before, text = self._turns[at - 1]
        names = set(fold(name_and_title(voice)[0]).split()[-1:])
        is_named = not names.isdisjoint(fold(text[-_INTRODUCTION:]).split())
        is_put_through = is_named and _runs_the_lines(before) and "line of" in text[-_INTRODUCTION:]
        # A host who reads out a question goes on to name the executive who is to answer it.
        return (
            bool(before and is_operator(before)) or is_put_through or (is_named and self._asks(at))
        )

    def side_at(self, at: int) -> Side | None:
        """Return the side of an unlisted voice that first speaks in this turn."""
        if at == self._host and self._has_outside_host():
            return None
        if at <= self._questions_from and not self._turns[at].text.endswith("?"):
            return "company"
        before = self._turns[at - 1].speaker if at else None
        follows_operator = bool(before and is_operator(before))
        is_asker = self._asks(at) and (follows_operator or self._has_list)
        return "analyst" if is_asker and at > self._host else None

    def _has_outside_host(self) -> bool:
        """Whether the opening says that someone hosts the call, as a broker often does."""
        return any("hosted by" in turn.text for turn in self._turns[: self._host])

    def _calls_on_someone(self, at: int) -> bool:
        return bool(_CALLS_ON.search(self._turns[at].text[-_INTRODUCTION:]))

    def _asks(self, at: int) -> bool:
        return "?" in self._turns[at].text[-_INTRODUCTION:]


def _side(voice: str, known: Sequence[Attendee], order: _Order, first_turn: int) -> Side | None:
    if is_operator(voice):
        return "operator"
    theirs = [each for each in known if same_person(voice, each.name)]
    if not any(each.side or each.title for each in theirs):  # The list may spell them otherwise.
        theirs += [each for each in known if each.title and is_alike(voice, each.name)]
    if listed := {each.side for each in theirs if each.side}:
        return listed.pop() if len(listed) == 1 else None
    titles = (voice, *(each.title for each in theirs))
    titled = {side for side in map(side_by_title, titles) if side}
    if order.is_called_on(voice, first_turn):
        # A bank's analyst can be a vice president, and an executive can follow the operator.
        return None if titled == {"company"} else "analyst"
    if titled:
        return titled.pop() if len(titled) == 1 else None
    # A moderator may be the operator, a broker or one of the company.
    return None if _is_moderator(voice) else order.side_at(first_turn)
