"""Finds where each speaker's turn begins in labelled text, and whose it is."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from oddsdesk.feeds.transcripts.pages import without_page_furniture
from oddsdesk.model.names import fold, tidy
from oddsdesk.model.speech import Said
from oddsdesk.speech.english import listed
from oddsdesk.speech.speakers import same_person

UNKNOWN = "Unknown"

_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?"
_CLOCK = rf"[\[(]?{_TIME}[\])]?"
_MOMENT = rf"(?:{_TIME}|\d+\.\d+s)"
_SPAN = rf"{_MOMENT}(?:(?:,| ?(?:-|\u2013|--?>) ?){_MOMENT})?"
# A wrapped line can begin with a time that was spoken: "2:30 p.m.".
_STAMP = rf"[\[(]{_SPAN}[\])]:?\s*|{_SPAN}(?:\s+|$)(?!\s|(?i:[ap]\.?m\b|o.clock))"
_OPENING = re.compile(rf"(?:{_STAMP})?(>>+\s*)?")
_FIXED_SPACE = re.compile("[\u00a0\u202f]")
_CHANGE_OF_VOICE = re.compile(r"\s(?=>>)")
_NAME = r"[^\W\d_][\w .,'\"\u2019\u201c\u201d&/#-]{0,59}?"
_BULLET = r"(?:[-*>\u2022\u2013\u2014] |#{1,6} )?"
_MARKED = rf"{_BULLET}[*\[]{{0,2}}(?P<name>{_NAME})[*\]]{{0,2}}"
_LABEL = re.compile(
    rf"{_MARKED}(?: ?(?:{_CLOCK}|\([^()]{{1,60}}\)|\[[^\[\]]{{1,60}}\])){{0,3}}"
    rf"\s?[:\uff1a]\**(?:\s+{_CLOCK}(?<=[\])]))?(?:\s+|$|(?=[^\W\d_]))"
)
# The Federal Reserve writes "CHAIR POWELL. Good afternoon", and Congress "Mr. POWELL. Thank you".
_CAPITALS = r"(?:Ma?c|D[aei]|L[ae])?[A-Z\u00c0-\u00de][A-Z\u00c0-\u00de'\u2019-]+"
_OFFICIAL = re.compile(
    rf"(?P<name>(?:(?:M[RS]S?|DR)\.|{_CAPITALS})(?: [A-Z]\.)?(?: {_CAPITALS}){{1,3}})\.(?:\s+|$)"
)
_OF_CONGRESS = re.compile(
    r"(?P<name>The (?=CHAIR)[A-Z]+|(?:(?:Mrs?|Ms|Dr)\.|Senator|Secretary|Chair(?:man|woman)?)"
    rf"(?: {_CAPITALS}){{1,3}})(?: \[\w+\])?\.(?:\s+|$)"
)
# Meeting recorders put a name and a time on a line of their own, or a name and a span before text.
_TIMED = re.compile(rf"{_MARKED}\s+{_CLOCK}(?:\s*$|-{_CLOCK}(?: \(\d+ sec\))?:?\s*)")
# The White House writes "Q    Why?".
_QUESTION = re.compile(r"(?P<name>Q)(?:\.\s+|\s{2,}|\t| (?=[A-Z(\[]))")
# These may be no labels: `Name -- Title`, `[Name] Words`, `Name - Words`, and a name before a tab.
BRACKETED = re.compile(rf"{_BULLET}\[(?P<name>{_NAME})\]\s*")
_DOUBTFUL = [
    re.compile(
        rf"(?:#+ )?\*{{0,2}}(?P<name>{_NAME})(?<![.,])\*{{0,2}}"
        r"(?: (?:--?|[\u2013\u2014]) [^.?!]{1,100})?$"
    ),
    BRACKETED,
    re.compile(rf"(?P<name>{_NAME})(?: (?:--?|[\u2013\u2014]) |\t)"),
]
_PARTICLES = frozenset(fold("al and bin da de del der di for la le of the van von").split())
_MOST_WORDS, _MOST_IN_LOWER_CASE = 8, 3


class TurnPart(NamedTuple):
    speech: str
    label: str | None
    begins_turn: bool


class Turns:
    """Tracks the speaker from line to line. A line without a label continues the turn."""

    def __init__(self, known_labels: Collection[str], also: re.Pattern[str] | None = None) -> None:
        self._forms = [_OFFICIAL, _OF_CONGRESS, _QUESTION, _TIMED, _LABEL, *filter(None, [also])]
        self.label: str | None = None
        self._known = {fold(label) for label in known_labels}
        self._official: set[str] = set()
        self._takes_lower_case = False
        self._last_line = self._note = ""
        self._note_is_a_paragraph = False

    def notice(self, line: str) -> None:
        """Accept labels in lower case once the speaker's own label is seen written so."""
        match = _LABEL.match(line)
        if match and fold(match["name"]) in self._known and match["name"].islower():
            self._takes_lower_case = True

    def read(self, line: str) -> Iterator[TurnPart]:
        """Split a line into the parts that each voice says, since captions can change mid-line."""
        return map(self._piece, _CHANGE_OF_VOICE.split(line.strip()))

    def _piece(self, line: str) -> TurnPart:
        before, note, self._last_line, self._note = self._last_line, self._note, line, ""
        line, changes_voice = _opened(line)
        self.notice(line)
        match = next(filter(None, (self._match(form, line) for form in self._forms)), None)
        if match and fold(match["name"]) in listed("note_labels") - self._known:
            self._note = line if fold(match["name"]).startswith("note") else ""
            self._note_is_a_paragraph = self.label is not None and not before
            return TurnPart("", self.label, True)
        if match and self._is_label(match["name"]):
            self.label = tidy(match["name"])
            return TurnPart(line[match.end() :], self.label, True)
        if changes_voice and self.label:
            self.label = UNKNOWN
        if note and line and not changes_voice and self._note_goes_on(note, line):
            self._note = line
            return TurnPart("", self.label, True)
        return TurnPart(line, self.label, changes_voice)

    def _match(self, form: re.Pattern[str], line: str) -> re.Match[str] | None:
        """Match one form of speaker label at the start of a line.

        Captions in capitals are full of sentences that look like an official label.
        """
        match = form.match(line)
        if match and form is _OFFICIAL and line.upper() == line:
            return match if match["name"] in self._official else None
        if match and form is _OFFICIAL:
            self._official.add(match["name"])
        return match

    def _note_goes_on(self, note: str, line: str) -> bool:
        """Whether the line continues an editor's note.

        A note between turns runs to the end of its paragraph, and any other to that of its
        sentence.
        """
        if note.endswith(("]", ")")):
            return False
        is_open = note[-1] in ",-" or note.split()[-1] in listed("function_words")
        return self._note_is_a_paragraph or is_open or (note[-1].isalnum() and line[0].islower())

    def _is_label(self, name: str) -> bool:
        """Whether the words are a speaker's label, unlike those in "Remember: prices rose"."""
        folded, words = fold(name), name.split()
        if folded in self._known:
            return True
        if folded == "" or not listed("not_labels").isdisjoint(folded.split()[-1:]):
            return False
        if listed("note_words").issuperset(folded.split()):
            return False
        if self._takes_lower_case and name.islower():
            return len(words) <= _MOST_IN_LOWER_CASE
        if len(words) > 1 and words[-1] in listed("roles"):
            words.pop()
            if fold(words[0]) in listed("function_words"):
                return False
        in_lower_case = [word for word in words if word[0].islower()]
        is_name = all(fold(word).partition(" ")[0] in _PARTICLES for word in in_lower_case)
        return is_name and len(words) <= _MOST_WORDS and not words[-1].islower()


def read_text(text: str, known_labels: Collection[str]) -> list[Said]:
    """Split labelled text into segments.

    An ambiguous form of label counts only if no other is used and the speaker has two turns in it.
    """
    lines = without_page_furniture(text.splitlines())
    found = list(_paragraphs(lines, Turns(known_labels)))
    for form in () if any(said.label for said in found) else _DOUBTFUL:
        if speaks_twice(form, lines, known_labels):
            return list(_paragraphs(lines, Turns(known_labels, form)))
    return found


def speaks_twice(form: re.Pattern[str], lines: Iterable[str], labels: Collection[str]) -> bool:
    names = (match["name"] for line in lines if (match := form.match(_opened(line.strip())[0])))
    return sum(any(same_person(name, known) for known in labels) for name in names) > 1


def _opened(line: str) -> tuple[str, bool]:
    """Return the line without its leading time, and whether `>>` marks a new voice."""
    opening = _OPENING.match(line := _FIXED_SPACE.sub(" ", line))
    return (line[opening.end() :], bool(opening[1])) if opening else (line, False)


def _paragraphs(lines: list[str], turns: Turns) -> Iterator[Said]:
    """Yield a segment for each paragraph of each turn."""
    for line in lines:
        turns.notice(_opened(line.strip())[0])
    paragraph: list[TurnPart] = []
    for piece in (piece for line in (*lines, "") for piece in turns.read(line)):
        if paragraph and (piece.begins_turn or not piece.speech):
            # A word that was broken at the margin keeps its hyphen, and still counts.
            text = re.sub(r"(?<=\w-)\n", "", "\n".join(each.speech for each in paragraph))
            yield Said(text.replace("\n", " "), paragraph[0].label)
            paragraph = []
        paragraph += [piece] if piece.speech else []
