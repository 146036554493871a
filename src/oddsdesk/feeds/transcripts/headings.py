"""Recognises the lines of a published transcript that are headings, names or job titles."""

import re
from functools import cache
from typing import Any, Literal

from oddsdesk.model.names import fold
from oddsdesk.model.tables import shipped_table
from oddsdesk.speech.english import listed

Heading = Literal[
    "company_list", "analyst_list", "list", "editorial", "whole", "opening", "section"
]

PARTICLES = frozenset(fold("al and at bin da de del der di for la le of the van von").split())

_LONGEST_HEADING, _LONGEST_TITLE = 60, 160
_MOST_NAMES = 5


def _table() -> dict[str, Any]:
    return shipped_table("oddsdesk.feeds.transcripts", "data/headings.toml")


@cache
def _kinds() -> dict[str, Heading]:
    return {text: kind for kind, texts in _table()["kinds"].items() for text in texts}


@cache
def _words(name: str) -> frozenset[str]:
    return frozenset(_table()[name].split())


def heading_of(line: str) -> Heading | None:
    """Return the kind of heading that a whole line is."""
    text = line.strip("#*_=-: \t\xa0")
    if not text[:1].isupper() or len(text) > _LONGEST_HEADING or text[-1] in ".?!,":
        return None
    is_section = is_topic(text) and (is_title(text) or line.rstrip().endswith(":"))
    return _kinds().get(fold(text)) or ("section" if is_section else None)


def is_topic(text: str) -> bool:
    """Whether the words name a part of a talk, as "Financial Highlights" does."""
    words = {word for word in fold(text).split() if not re.fullmatch(r"(?:q|fy)?\d+", word)}
    return bool(words & _words("words")) and words <= _words("words") | _words("also")


def is_ending(text: str) -> bool:
    """Whether a paragraph is one with which publishers follow a transcript."""
    opening, endings = fold(text[:_LONGEST_HEADING]), _table()["ends"]["beginnings"]
    is_notice = text.startswith("\u00a9") or re.match(r"copyright (?:c )?\d{4}", opening)
    sentences = tuple(each for each in endings if len(each.split()) > 3)
    return bool(is_notice) or opening in endings or opening.startswith(sentences)


def is_name(text: str) -> bool:
    words = text.split()
    is_capitalised = all(word[0].isupper() or word in PARTICLES for word in words)
    return 0 < len(words) <= _MOST_NAMES and is_capitalised and is_title(text) and ":" not in text


def is_title(text: str) -> bool:
    """Whether the text is mostly in capitalised words, and is no sentence."""
    words = [word for word in text.split() if word[0].isalpha() and word not in PARTICLES]
    if not words or len(text) > _LONGEST_TITLE or text[-1] in "?!":
        return False
    last = fold(text).rpartition(" ")[2]
    if text[-1] == "." and len(last) > 1 and last not in listed("abbreviations") | {"llc", "ltd"}:
        return False
    return sum(word[0].isupper() for word in words) > 0.6 * len(words)
