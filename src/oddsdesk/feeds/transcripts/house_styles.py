"""Rewrites the labels of some publishers' own styles as plain ones.

A label that goes unseen gives its turn to the speaker before.
"""

import re
from collections.abc import Sequence

from oddsdesk.feeds.transcripts.headings import is_name, is_title
from oddsdesk.feeds.transcripts.turns import UNKNOWN
from oddsdesk.speech.calls import side_by_title

_PROFILE_LINK = re.compile(r" ?\{BIO \d+ <GO>\}")
_ROLE_FIRST = re.compile(r"^[QA] ?[-\u2013] ?")
_IN_ANGLES = re.compile(r"^\s*<[QA](?: ?[-\u2013] ?(?P<who>[^<>]{1,160}))?>:")
_BEFORE_CARET = re.compile(r"(?P<name>[^^]{1,60})\^ ")
_ROLE_LAST = re.compile(r"(?<!\s)\s+[QA]$")
_DOTTED = re.compile(r"\.{10,}")
_RANKS = frozenset(
    ["associate", "deputy", "global", "group", "interim", "managing", "senior", "vice"]
)


def with_plain_labels(lines: Sequence[str]) -> list[str]:
    marked = [_without_marks(line) for line in lines]
    return _with_titles_apart(_without_roles(_without_tags(marked)))


def _without_marks(line: str) -> str:
    """Read `Name {BIO 1 <GO>}`, `<Q - Name - Firm>:` and `Name^`."""
    if (link := _PROFILE_LINK.search(line)) and not line[link.end() :].strip():
        return _ROLE_FIRST.sub("", line[: link.start()].strip())
    if angles := _IN_ANGLES.match(line):
        name, *firm = re.split(r" [-\u2013] ", angles["who"] or UNKNOWN, maxsplit=1)
        return ", ".join((name, *firm)) + line[angles.end() - 1 :]
    if (caret := _BEFORE_CARET.match(line)) and is_name(caret["name"]):
        return f"{caret['name']}: {line[caret.end() :]}"
    return line


def _without_tags(lines: Sequence[str]) -> list[str]:
    """Read the word `speaker` on a line of its own as the mark of the name under it."""
    plain = list(lines)
    tags = [
        at
        for at, line in enumerate(lines[:-1])
        if line.strip() == "speaker" and is_name(lines[at + 1].strip())
    ]
    for at in tags if len(tags) > 1 else ():
        plain[at : at + 2] = "", f"{lines[at + 1].strip()}:"
    return plain


def _without_roles(lines: Sequence[str]) -> list[str]:
    """Remove a `Q` or an `A` that stands beside a name or under its title."""
    plain = list(lines)
    for at, line in enumerate(text.strip() for text in lines[:-1]):
        below, name = lines[at + 1].strip(), _ROLE_LAST.sub("", line)
        if name != line and " " in name and is_name(name) and _is_job(below):
            plain[at] = name
        elif below in ("Q", "A") and _is_job(line):
            plain[at + 1] = ""
    return plain


def _with_titles_apart(lines: Sequence[str]) -> list[str]:
    """Read `Name Title, Firm`, if it is ever set off by a dotted rule, a `Q` or an `A`."""
    texts = [line.strip() for line in lines]
    labels = {
        bare: label
        for above, text in zip(["", *texts], texts, strict=False)
        if _is_job(text)
        for bare in [_ROLE_LAST.sub("", text)]
        if (bare != text or _DOTTED.fullmatch(above)) and (label := _name_then_title(bare))
    }
    return [labels.get(_ROLE_LAST.sub("", each), each) for each in lines] if labels else [*lines]


def _name_then_title(text: str) -> str | None:
    words = text.split()
    jobs = (at for at, word in enumerate(words) if word.lower() in _RANKS or side_by_title(word))
    size = next(jobs, 0)
    name, title = " ".join(words[:size]), " ".join(words[size:])
    is_person = size > 1 and is_name(name) and re.fullmatch(r"[\w .'\u2019-]+[\w.]", name)
    return f"{name}, {title}:" if is_person and "," in title and ":" not in title else None


def _is_job(text: str) -> bool:
    return is_title(text) and side_by_title(text) in ("company", "analyst")
