"""Speaker-labelled text: where a turn begins, and whose it is."""

import re
from collections.abc import Collection, Iterator

from oddsdesk.model.names import fold, tidy
from oddsdesk.model.speech import Said
from oddsdesk.speech.english import listed
from oddsdesk.speech.speakers import same_person

UNKNOWN = "Unknown"

_CLOCK = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?[\])]?"
_OPENING = re.compile(rf"(?:{_CLOCK}(?<=[\])])\s*|\d\d:\d\d:\d\d(?:[.,]\d+)?\s+)?(>>+\s*)?")
_NAME = r"[^\W\d_][\w .,'\u2019&/#-]{0,59}?"
_LABEL = re.compile(
    rf"(?:- )?[*\[]{{0,2}}(?P<name>{_NAME})[*\]]{{0,2}}(?: ?(?:{_CLOCK}|\([^()]{{1,60}}\)))?"
    rf"\s?[:\uff1a]\**(?:\s+{_CLOCK}(?<=[\])]))?(?:\s+|$|(?=[^\W\d_]))"
)
# The Federal Reserve writes "CHAIR POWELL. Good afternoon", and the White House "Q    Why?".
_OFFICIAL = re.compile(r"(?P<name>(?:M[RS]S?\.|[A-Z]{2,})(?: [A-Z][A-Z'-]+){1,3})\.\s+(?=.*[a-z])")
# Meeting recorders put a name and a time on a line of their own, or a name and a span before text.
_TIMED = re.compile(rf"(?P<name>{_NAME})\s+{_CLOCK}(?:\s*$|-{_CLOCK}(?: \(\d+ sec\))?:?\s*)")
_QUESTION = re.compile(r"(?P<name>Q)(?:\.\s+|\s{2,}|\t)")
# These may be no labels: `Name -- Title`, `[Name] Words`, `Name - Words`.
_DOUBTFUL = [
    re.compile(rf"(?P<name>{_NAME})(?<![.,])(?: (?:--?|[\u2013\u2014]) [^.?!]{{1,100}})?$"),
    re.compile(rf"\[(?P<name>{_NAME})\]\s*"),
    re.compile(rf"(?P<name>{_NAME}) (?:--?|[\u2013\u2014]) "),
]
_PARTICLES = frozenset(fold("al and bin da de del der di for la le of the van von").split())
_MOST_WORDS, _MOST_IN_LOWER_CASE = 8, 3


class Turns:
    """Reads lines in order. One without a label continues the turn."""

    def __init__(self, known_labels: Collection[str], also: re.Pattern[str] | None = None) -> None:
        self._forms = [_OFFICIAL, _QUESTION, _TIMED, _LABEL, *filter(None, [also])]
        self.label: str | None = None
        self._known = {fold(label) for label in known_labels}
        self._takes_lower_case = False

    def notice(self, line: str) -> None:
        """Where the speaker's own label is in lower case, the others' will be too."""
        match = _LABEL.match(line.strip())
        if match and fold(match["name"]) in self._known and match["name"].islower():
            self._takes_lower_case = True

    def read(self, line: str) -> tuple[str, bool]:
        """The line's speech, and whether it begins a turn."""
        self.notice(line)
        opening = _OPENING.match(line := line.strip())
        line, changes_voice = (
            (line[opening.end() :], bool(opening[1])) if opening else (line, False)
        )
        match = next(filter(None, (form.match(line) for form in self._forms)), None)
        if match and fold(match["name"]) in listed("note_labels") - self._known:
            return "", True
        if match and self._is_label(match["name"]):
            self.label = tidy(match["name"])
            return line[match.end() :], True
        if changes_voice and self.label:
            self.label = UNKNOWN
        return line, changes_voice

    def _is_label(self, name: str) -> bool:
        """A sentence can have a colon too: "Remember: prices rose" is nobody's turn."""
        folded, words = fold(name), name.split()
        if folded in self._known:
            return True
        if folded == "" or not listed("not_labels").isdisjoint(folded.split()[-1:]):
            return False
        if listed("note_words").issuperset(folded.split()):
            return False
        if self._takes_lower_case and name.islower():
            return len(words) <= _MOST_IN_LOWER_CASE
        in_lower_case = [word for word in words if word[0].islower()]
        is_name = all(fold(word).partition(" ")[0] in _PARTICLES for word in in_lower_case)
        return is_name and len(words) <= _MOST_WORDS and not words[-1].islower()


def read_text(text: str, known_labels: Collection[str]) -> list[Said]:
    """A doubtful form is a label where no other is used, and the speaker has two turns in it."""
    lines = text.splitlines()
    found = list(_paragraphs(lines, Turns(known_labels)))
    for form in () if any(said.label for said in found) else _DOUBTFUL:
        names = (match["name"] for line in lines if (match := form.match(line.strip())))
        if sum(any(same_person(name, known) for known in known_labels) for name in names) > 1:
            return list(_paragraphs(lines, Turns(known_labels, form)))
    return found


def _paragraphs(lines: list[str], turns: Turns) -> Iterator[Said]:
    """A segment for each paragraph of each turn."""
    for line in lines:
        turns.notice(line)
    paragraph: list[str] = []
    for line in (*lines, ""):
        label = turns.label
        speech, begins_turn = turns.read(line)
        if paragraph and (begins_turn or not speech):
            # A word that was broken at the margin keeps its hyphen, and still counts.
            yield Said(re.sub(r"(?<=\w-)\n", "", "\n".join(paragraph)).replace("\n", " "), label)
            paragraph = []
        paragraph += [speech] if speech else []
