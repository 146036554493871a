"""Edits JSON with comments and trailing commas, leaving the rest of the text as it was.

Comments and trailing commas are overwritten with spaces. What remains is plain JSON at the same
offsets, so the standard decoder both judges the file and finds where each value ends.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\\r\n]++|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)")
# A comma straight after an opening bracket trails nothing, and is left for the decoder to refuse.
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_LINE_END = re.compile(r"\r\n|\r|\n")
_MARGIN = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r'[\r\n]([ \t]+)"')
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str
    key_start: int
    start: int
    end: int


def parse(text: str) -> Any:
    """Parse the text, taking an empty one as `{}`. A ValueError quotes nothing from it."""
    plain = _plain(text)
    try:
        return json.loads(plain) if plain.strip() else {}
    except json.JSONDecodeError as error:
        raise ValueError(
            f"it is not valid JSON at line {error.lineno}, column {error.colno}"
        ) from None


def with_value(text: str, keys: Sequence[str], value: Any) -> str:
    """Set the member that `keys` lead to. All but the last must name existing objects."""
    plain = _plain(text)
    if not plain.strip():
        newline = _newline(text)
        lead = text if not text or text.endswith(newline) else text + newline
        return with_value(f"{lead}{{}}{newline}", keys, value)
    opening = plain.index("{")
    for key in keys[:-1]:
        opening = _by_key(_members(plain, opening))[key].start
    members = _members(plain, opening)
    if old := _by_key(members).get(keys[-1]):
        return text[: old.start] + json.dumps(value, ensure_ascii=False) + text[old.end :]
    return _with_new_member(text, plain, opening, members, keys[-1], value)


def _with_new_member(
    text: str, plain: str, opening: int, members: list[_Member], key: str, value: Any
) -> str:
    after = members[-1].end if members else opening + 1
    closing = plain.index("}", after)
    trailing_comma = "," if "," in _blanked(_COMMENT, text[after:closing]) else ""
    comma = "," if members and not trailing_comma else ""
    # A comment beside the last member is about that member, so the new one goes after it.
    at = after + len(text[after:closing].rstrip())
    line_end = _LINE_END.search(text, at, closing)
    if members and not _LINE_END.search(text, opening, closing):
        added = " " + json.dumps({key: value}, ensure_ascii=False)[1:-1] + trailing_comma
    else:
        step = found[1] if (found := _FIRST_INDENT.search(plain)) else "  "
        outer = _margin(text, opening)
        inner = max(_margin(text, members[-1].key_start) if members else "", outer, key=len)
        start = _newline(text) + (outer + step if inner == outer else inner)
        member = f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False, indent=step)}"
        added = start + member.replace("\n", start) + trailing_comma
        if line_end:
            at = line_end.start()
        else:
            added += _newline(text) + outer
    return text[:after] + comma + text[after:at] + added + text[at:]


def _members(plain: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    at = _past(_SEPARATORS, plain, opening + 1)
    while plain[at] != "}":
        key, key_end = _DECODER.raw_decode(plain, at)
        start = _past(_SEPARATORS, plain, key_end)
        _, end = _DECODER.raw_decode(plain, start)
        members.append(_Member(key, at, start, end))
        at = _past(_SEPARATORS, plain, end)
    return members


def _by_key(members: list[_Member]) -> dict[str, _Member]:
    """Index members by key. The last of a repeated key counts, as it does for the clients."""
    return {member.key: member for member in members}


def _plain(text: str) -> str:
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda hit: re.sub(r"[^\r\n]", " ", hit[0]) if hit[1] else hit[0], text)


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _margin(text: str, at: int) -> str:
    line_start = max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1
    return text[line_start : _past(_MARGIN, text, line_start)]


def _newline(text: str) -> str:
    return found[0] if (found := _LINE_END.search(text)) else "\n"
