"""Takes a call's own lists of participants out of its lines."""

import re
from collections.abc import Sequence

from oddsdesk.feeds.transcripts.headings import Heading, heading_of, is_name, is_title
from oddsdesk.model.names import tidy
from oddsdesk.model.speech import Attendee, Side
from oddsdesk.speech.calls import MAX_PARTICIPANTS, is_operator, side_by_title
from oddsdesk.speech.labels import name_and_title, same_person

LISTS: dict[Heading | None, Side | None] = {
    "company_list": "company",
    "analyst_list": "analyst",
    "list": None,
}

_TITLE_FIRST = re.compile(r"(.+?)(?: --? | ?[\u2013\u2014] ?)([^\u2013\u2014]+)")


def without_attendees(lines: Sequence[str]) -> tuple[list[str], list[Attendee]]:
    """Return the lines without the lists' entries, and the people listed. Headings stay."""
    kept: list[str] = []
    reader, at = _ListReader(), 0
    while at < len(lines):
        kept.append(lines[at])
        kind, at = heading_of(lines[at]), at + 1
        if kind in LISTS and len(reader.found) < MAX_PARTICIPANTS:
            at = reader.read(lines, at, LISTS[kind])
    attendees = reader.found
    if all(each.side != "company" for each in attendees):
        # With no list of the company's own, one heading may be over everyone.
        attendees = [e._replace(side=None) if side_by_title(e.title) else e for e in attendees]
    return kept, attendees


class _ListReader:
    def __init__(self) -> None:
        self.found: list[Attendee] = []
        self._has_two_lines = False
        """Whether titles stand under the names. A firm's name may look like a person's."""

    def read(self, lines: Sequence[str], start: int, side: Side | None) -> int:
        """Add the entries from `start` on, and return the line at which the list has ended."""
        found, end, before_last, first = self.found, start, start, len(self.found)
        for at in range(start, min(len(lines), start + 4 * MAX_PARTICIPANTS)):
            if not (text := tidy(lines[at].replace("**", "")).strip("*\u2022- ")):
                continue
            entry, is_open = _entry(text), len(found) > first and not found[-1].title
            is_listed = entry and any(same_person(entry.name, each.name) for each in found)
            is_first = len(found) == first + 1
            is_no_entry = self._has_two_lines or not entry or (is_first and entry.title)
            is_title_line = is_open and is_title(text) and is_no_entry
            if heading_of(text) or is_operator(text) or (is_listed and not is_title_line):
                break
            if is_title_line:
                found[-1], self._has_two_lines = found[-1]._replace(title=text), True
            elif entry:
                found.append(entry._replace(side=side))
                before_last = end
            else:
                # A bare name before speech is the first turn's label.
                return before_last if is_open else end
            end = at + 1
        return end


def _entry(text: str) -> Attendee | None:
    name, title = name_and_title(text)
    if side_by_title(name) and (swapped := _TITLE_FIRST.fullmatch(text)):
        title, name = swapped.groups()
    is_person = is_name(name) and not side_by_title(name)
    return Attendee(name, title) if is_person and (not title or is_title(title)) else None
