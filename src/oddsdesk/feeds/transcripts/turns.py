"""Finds where each speaker's turn begins in labelled text, and whose it is."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from oddsdesk.feeds.transcripts.headings import PARTICLES, is_name, is_title, is_topic
from oddsdesk.model.names import fold, tidy
from oddsdesk.speech.calls import is_operator, side_by_title
from oddsdesk.speech.english import listed
from oddsdesk.speech.labels import label_key, name_and_title, names_nobody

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
# News wires write "ANN GULL, CHAIRMAN & CEO, HARBOUR LINES & CO.: Words".
_TITLED = re.compile(
    rf"{_BULLET}\*{{0,2}}(?P<name>{_NAME}(?:,| --?| ?[\u2013\u2014|]) ?[^:?!*]{{1,160}}?)\*{{0,2}}"
    rf"(?: {_CLOCK})?:\**(?:\s+{_CLOCK}(?<=[\])]))?(?:\s+|$)"
)
# Speech-to-text tools write "Speaker ?:" where they cannot tell the voice.
_UNTOLD = re.compile(r"(?P<name>(?i:speaker)) ?\?+:\s*")
MARKED = (_OFFICIAL, _OF_CONGRESS, _QUESTION, _TIMED, _LABEL, _TITLED, _UNTOLD)
# These may be no labels: `Name -- Title`, `[Name] Words`, `Name - Words`, and a name before a tab.
ON_ITS_LINE = re.compile(
    rf"(?:#+ |[QA] ?[-\u2013] ?)?\*{{0,2}}(?P<name>{_NAME})(?:(?<![.,])|(?<=[JS]r\.))\*{{0,2}}"
    r"(?:(?:,(?! ?[JS]r\b)| --?| ?[\u2013\u2014|]| (?=\())\s*(?P<title>[^?!]{1,160}?))?"
    r"(?:\s+\[\d+\])?$"
)
BRACKETED = re.compile(rf"{_BULLET}\[(?P<name>{_NAME})\]\s*")
UNMARKED = (
    ON_ITS_LINE,
    BRACKETED,
    re.compile(rf"(?P<name>{_NAME})(?: (?:--?|[\u2013\u2014]) |\t)"),
)

_WORD = r"(?:(?:Mrs?|Ms|Dr|[A-Z])\.|[A-Z\u00c0-\u00de][\w'\u2019-]{0,30})"
_WITHIN_A_LINE = re.compile(
    r"(?<=[.?!\u2026\u2014\"\u201d)\]-])(?<!\b[A-Z]\.)(?<!\b[MD][rs]\.)(?<!\bMrs\.)\s+"
    rf"(?=(?P<name>{_WORD}(?: (?:{_WORD}|\d\d?)){{0,3}})"
    rf"(?P<mark> {_CLOCK}:|: [\[(]{_TIME}[\])]|(?:, [^:.?!]{{1,100}})?:(?=\s)|(?<=[A-Z]{{2}})\.\s))"
)
_LONGEST_NOTE = 200
_MOST_WORDS, _MOST_IN_LOWER_CASE = 8, 3


class Layout(NamedTuple):
    """How a whole file marks its turns, beyond what one line shows."""

    form: re.Pattern[str] | None = None
    """The unmarked form that the file uses. A marked label must then be one of the cast."""
    cast: Collection[str] = ()
    """The keys of the names that are certainly speakers."""
    runs_on: bool = False
    """Whether turns usually begin within a line."""
    titles: Collection[str] = ()
    """The listed participants' titles and firms, which may stand under their names."""


class TurnPart(NamedTuple):
    speech: str
    label: str | None
    begins_turn: bool


class Turns:
    """Tracks the speaker from line to line. A line without a label continues the turn."""

    def __init__(self, known_labels: Collection[str], layout: Layout | None = None) -> None:
        self._layout = layout or Layout()
        self._forms = [*MARKED, *filter(None, [self._layout.form])]
        self._forms += [ON_ITS_LINE] if self._layout.cast else []
        self.label: str | None = None
        self.titles: dict[str, str] = {}
        """The job title that stood beside each label."""
        self._awaits_title = False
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
        voices = _CHANGE_OF_VOICE.split(_FIXED_SPACE.sub(" ", line).strip())
        return map(self._piece, (part for voice in voices for part in self._parts(voice)))

    def label_in(self, line: str, forms: Iterable[re.Pattern[str]]) -> re.Match[str] | None:
        """Match the first of these forms that opens the line with a speaker's label."""
        matches = filter(None, (self._match(form, line) for form in forms))
        return next((each for each in matches if self._is_label(each["name"])), None)

    def labels_within(self, line: str) -> Iterator[re.Match[str]]:
        """Yield the gaps in a line after which there may be a label."""
        gaps = _WITHIN_A_LINE.finditer(line)
        return (gap for gap in gaps if self._is_label(gap["name"]))

    def is_cast(self, label: str) -> bool:
        is_named = cast_key(label) in self._layout.cast or fold(label) in self._known
        return is_named or is_operator(label) or names_nobody(label)

    def _parts(self, line: str) -> list[str]:
        """Split a line where another turn begins within it."""
        cuts = [gap.end() for gap in self.labels_within(line) if self._begins_turn(gap)]
        if cuts and (opening := self.label_in(opened(line)[0], MARKED)):
            speech = len(line) - len(opening.string) + opening.end()
            cuts = [cut for cut in cuts if cut > speech]
        return [line[start:end].strip() for start, end in pairwise([0, *cuts, len(line)])]

    def _begins_turn(self, gap: re.Match[str]) -> bool:
        name, mark = gap["name"], gap["mark"]
        before = gap.string[max(gap.start() - _LONGEST_NOTE, 0) : gap.start()]
        is_in_a_note = before.rfind("[") > before.rfind("]")
        if is_in_a_note or (gap.start() < _LONGEST_NOTE and not opened(f"{before} ")[0].strip()):
            return False
        if mark.startswith("."):
            return name in self._official and not gap.string.isupper()
        return self._layout.runs_on or self.is_cast(name) or bool(re.search(_TIME, mark))

    def _fits_layout(self, match: re.Match[str]) -> bool:
        """Whether a label is in the file's usual form, or else is certainly a speaker's."""
        name, form = match["name"], self._layout.form
        if match.re is form or (form is None and match.re in MARKED):
            return True
        return self.is_cast(name) and (match.re in MARKED or " " in name or is_operator(name))

    def _piece(self, line: str) -> TurnPart:
        before, note, self._last_line, self._note = self._last_line, self._note, line, ""
        line, changes_voice = opened(line)
        self.notice(line)
        if (aside := _LABEL.match(line)) and fold(aside["name"]) in (
            listed("note_labels") - self._known
        ):
            self._note = line if fold(aside["name"]).startswith("note") else ""
            self._note_is_a_paragraph = self.label is not None and not before
            return TurnPart("", self.label, True)
        if line and self._takes_title(line):
            return TurnPart("", self.label, True)
        matches = (self.label_in(line, [form]) for form in self._forms)
        if match := next((each for each in matches if each and self._fits_layout(each)), None):
            return self._begin(match)
        if changes_voice and self.label:
            self.label = UNKNOWN
        if note and line and not changes_voice and self._note_goes_on(note, line):
            self._note = line
            return TurnPart("", self.label, True)
        return TurnPart(line, self.label, changes_voice)

    def _begin(self, match: re.Match[str]) -> TurnPart:
        self.label, speech = tidy(match["name"]), match.string[match.end() :]
        beside = re.sub(_CLOCK, "", match.string[match.end("name") : match.end()])
        if fold(beside):
            self.titles.setdefault(self.label, beside.strip(" :*,()[]-\u2013\u2014"))
        self._awaits_title = not speech and not fold(beside) and not is_operator(self.label)
        return TurnPart(speech, self.label, True)

    def _takes_title(self, line: str) -> bool:
        """Take the line under a bare name as that person's job title, if it is one."""
        is_awaited, self._awaits_title = self._awaits_title, False
        is_job = is_awaited and is_title(line) and side_by_title(line) in ("company", "analyst")
        is_job = is_job or (is_awaited and tidy(line) in self._layout.titles)
        if not is_job or fold(line) in self._known or ":" in line or self._names_cast(line):
            return False
        self.titles.setdefault(self.label or "", line)
        return True

    def _names_cast(self, line: str) -> bool:
        """Whether a line is a speaker's name with a title, and so the next label."""
        name, title = name_and_title(line)
        return bool(title) and not side_by_title(name) and self.is_cast(name)

    def _match(self, form: re.Pattern[str], line: str) -> re.Match[str] | None:
        """Match one form of speaker label at the start of a line.

        Captions in capitals are full of sentences that look like an official label.
        """
        match = form.match(line)
        if match and form is ON_ITS_LINE and (title := match["title"]):
            return match if is_title(title) and not re.search(r"\b20\d\d\b", title) else None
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
        if folded in self._known or (name[-1].isdigit() and names_nobody(name)):
            return True
        person, title = name_and_title(name)
        is_described = title and is_name(person) and is_title(title.rstrip("."))
        if is_described and (side_by_title(title) or " " in person):
            return self._is_label(person)
        if is_topic(name):
            return False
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
        is_capitalised = all(fold(word).partition(" ")[0] in PARTICLES for word in in_lower_case)
        return is_capitalised and len(words) <= _MOST_WORDS and not words[-1].islower()


def cast_key(label: str) -> str:
    return label_key(name_and_title(label)[0])


def opened(line: str) -> tuple[str, bool]:
    """Return the line without its leading time, and whether `>>` marks a new voice."""
    opening = _OPENING.match(line := _FIXED_SPACE.sub(" ", line))
    return (line[opening.end() :], bool(opening[1])) if opening else (line, False)
