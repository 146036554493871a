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
    attendees: list[Attendee] = []
    at = 0
    while at < len(lines):
        kept.append(lines[at])
        kind, at = heading_of(lines[at]), at + 1
        if kind in LISTS and len(attendees) < MAX_PARTICIPANTS:
            at = _read_list(lines, at, LISTS[kind], attendees)
    if all(each.side != "company" for each in attendees):
        # With no list of the company's own, one heading may be over everyone.
        attendees = [e._replace(side=None) if side_by_title(e.title) else e for e in attendees]
    return kept, attendees


def _read_list(lines: Sequence[str], start: int, side: Side | None, found: list[Attendee]) -> int:
    """Add the entries from `start` on, and return the line at which the list has ended."""
    end, before_last, first = start, start, len(found)
    for at in range(start, min(len(lines), start + 4 * MAX_PARTICIPANTS)):
        if not (text := tidy(lines[at].replace("**", "")).strip("*\u2022- ")):
            continue
        entry, is_open = _entry(text), len(found) > first and not found[-1].title
        is_listed = entry and any(same_person(entry.name, each.name) for each in found)
        if heading_of(text) or is_operator(text) or is_listed:
            break
        if (
            is_open
            and is_title(text)
            and (side_by_title(text) or not entry or _is_firm(text, entry))
        ):
            found[-1] = found[-1]._replace(title=text)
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


def _is_firm(text: str, entry: Attendee) -> bool:
    """Whether a line under a bare name is that person's firm, as in `Valley Bank, Research`."""
    return bool(entry.title) and text.startswith(f"{entry.name},")
