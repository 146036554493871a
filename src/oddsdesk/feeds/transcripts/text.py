"""Reads a whole labelled text: its speech, without what a publisher put around it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from oddsdesk.feeds.transcripts.attendees import LISTS, without_attendees
from oddsdesk.feeds.transcripts.front_matter import company_in, day_in
from oddsdesk.feeds.transcripts.headings import Heading, heading_of, is_ending, is_title
from oddsdesk.feeds.transcripts.house_styles import with_plain_labels
from oddsdesk.feeds.transcripts.layouts import layout_of
from oddsdesk.feeds.transcripts.pages import without_page_furniture
from oddsdesk.feeds.transcripts.turns import TurnPart, Turns, opened
from oddsdesk.model.names import fold
from oddsdesk.model.speech import Attendee, ParsedTranscript, Said
from oddsdesk.speech.calls import is_operator, side_by_title
from oddsdesk.speech.english import listed

_RULE = re.compile(r"[-=_.*\s]{5,}")
_LOWER_CASE_WORD = re.compile(r"\b[a-z]+\b")
_FRONT_LINES = 60


class _Block(NamedTuple):
    """A paragraph of one turn, or a heading."""

    text: str
    label: str | None = None
    heading: Heading | None = None
    line: int = 0


def read_text(text: str, known_labels: Collection[str]) -> ParsedTranscript:
    lines, page_headings = without_page_furniture(text)
    lines = with_plain_labels(lines)
    lines, attendees = without_attendees(["" if _RULE.fullmatch(each) else each for each in lines])
    spoken = [line for line in lines if not heading_of(line)]
    layout = layout_of(spoken, known_labels, [each.name for each in attendees])
    turns = Turns(known_labels, layout._replace(titles={each.title for each in attendees}))
    blocks = list(_blocks(lines, turns))
    certain = [at for at, each in enumerate(blocks) if each.label and turns.is_cast(each.label)]
    start, end = _start(blocks, certain), _end(blocks, certain)
    kept = [each for each in blocks[start:end] if not each.heading]
    if any(each.label for each in kept):
        kept = [each for each in kept if each.label or not _is_front_matter(each.text)]
    said = [Said(each.text, each.label) for each in kept]
    front = [*filter(str.strip, lines[: kept[0].line if kept else 0])][:_FRONT_LINES]
    return ParsedTranscript(
        said,
        (*attendees, *(Attendee(label, title) for label, title in turns.titles.items())),
        company_in(front),
        day_in([*front, *page_headings]),
        tuple(_maybe_headings(said, turns, has_list=bool(attendees))),
        sum(len(each.text.split()) for each in (*blocks[:start], *blocks[end:])),
    )


def _blocks(lines: list[str], turns: Turns) -> Iterator[_Block]:
    for line in lines:
        turns.notice(opened(line.strip())[0])
    paragraph: list[TurnPart] = []
    began = 0
    for number, line in enumerate((*lines, "")):
        heading = None if turns.is_cast(line) else heading_of(line)
        may_end = is_ending(line.strip())
        for piece in turns.read("" if heading or may_end else line):
            if paragraph and (piece.begins_turn or not piece.speech):
                # A word that was broken at the margin keeps its hyphen, and still counts.
                text = re.sub(r"(?<=\w-)\n", "", "\n".join(each.speech for each in paragraph))
                yield _Block(text.replace("\n", " "), paragraph[0].label, line=began)
                paragraph = []
            began = began if paragraph else number
            paragraph += [piece] if piece.speech else []
        if heading:
            yield _Block(line, heading=heading, line=number)
        elif may_end:
            yield _Block(line.strip(), turns.label, line=number)


def _start(blocks: Sequence[_Block], certain: Sequence[int]) -> int:
    """Return where the speech begins, past any summary, table of contents or list of people."""
    kinds = [each.heading for each in blocks]
    if "editorial" in kinds and "whole" in kinds[kinds.index("editorial") :]:
        whole = kinds.index("whole", kinds.index("editorial"))
        if not certain or certain[-1] > whole:
            return whole
    marks = ("editorial", "whole", "opening", *LISTS)
    before = [at for at in range(certain[0] if certain else 0) if kinds[at] in marks]
    if not before:
        return 0
    return certain[0] if kinds[before[-1]] == "editorial" else before[-1]


def _end(blocks: Sequence[_Block], certain: Sequence[int]) -> int:
    """Return where the publisher's closing matter begins, if no known speaker begins after it."""
    if not certain:
        return len(blocks)
    spoken = [at for at in certain if not is_ending(blocks[at].text)] or certain
    changes = [b for a, b in pairwise(spoken) if blocks[a].label != blocks[b].label]
    after = range((changes or spoken)[-1] + 1, len(blocks))
    ends = (at for at in after if blocks[at].heading in LISTS or is_ending(blocks[at].text))
    return next(ends, len(blocks))


def _is_front_matter(text: str) -> bool:
    """Whether words before the first label are a title or a date, and no sentence."""
    return is_title(text) and not re.search(r"[a-z]{3}[.?!](?:\s|$)", text.replace("Inc.", ""))


def _maybe_headings(said: Sequence[Said], turns: Turns, *, has_list: bool) -> Iterator[str]:
    """Yield labels that occur once, ask nothing, and are common words or not in the call's list."""
    runs = [
        (label, " ".join(s.text for s in run)) for label, run in groupby(said, lambda s: s.label)
    ]
    times = Counter(label for label, _ in runs)
    once = [
        label
        for (before, _), (label, text) in pairwise(runs)
        if label and times[label] == 1 and before and not is_operator(before) and "?" not in text
        if not turns.is_cast(label) and label not in turns.titles and not side_by_title(label)
    ]
    speech = " ".join(text for _, text in runs) if once else ""
    common = set(_LOWER_CASE_WORD.findall(speech))
    for label in once:
        words = set(fold(label).split())
        is_role = not words.isdisjoint(listed("roles") | listed("titles") | listed("voices"))
        if not is_role and (words <= common or (has_list and label.split()[0] not in speech)):
            yield label
