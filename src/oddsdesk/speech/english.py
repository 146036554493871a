"""Derives plurals and compounds, with the lists of words in `data/english.toml`."""

import hashlib
import json
import re
from functools import cache
from typing import Any

from oddsdesk.model.tables import shipped_table

SHORTEST_PART = 3

_SKY = re.compile(r"(.{4,}sk)(?:y|i|yy|iy|ii|yi)")


def _table() -> dict[str, Any]:
    return shipped_table("oddsdesk.speech", "data/english.toml")


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(_table()[name].split())


@cache
def edition() -> str:
    return hashlib.sha256(json.dumps(_table()).encode()).hexdigest()[:8]


def other_spellings(word: str) -> list[str]:
    """Return what a transcriber may write for the same sound: "Mister", "Zelenskyy"."""
    if name := _SKY.fullmatch(word):
        return [name[1] + ending for ending in ("y", "i", "yy", "iy", "ii", "yi")]
    return next((each.split() for each in _table()["same_words"] if word in each.split()), [])


def are_nicknames(one: str, other: str) -> bool:
    return any({one, other} <= set(group.split()) for group in _table()["nicknames"])


def plurals_of(word: str) -> set[str]:
    """Return a word's plurals, with `-es` only where English has it: not "rates" for "rat"."""
    if word.endswith(("s", "x", "z", "sh")):
        found = {f"{word}es"}
    elif word.endswith(("ch", "o")):
        found = {f"{word}es", f"{word}s"}
    else:
        found = {f"{word}s"}
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        found.add(f"{word[:-1]}ies")
    if word.endswith("man"):
        found.add(f"{word[:-3]}men")
    if irregular := _table()["plurals"].get(word):
        found.add(irregular)
    return found - listed("not_plurals")


def parts_of(word: str) -> list[str]:
    """Return the parts of a closed compound: "joy" for "killjoy", but not for "joyful"."""
    if word in listed("false_compounds"):
        return []
    if known := _table()["compounds"].get(word.removesuffix("s")):
        return list(known)
    parts, endings, found = _parts_and_plurals(), listed("endings"), []
    for cut in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1):
        head, tail = word[:cut], word[cut:]
        if tail in endings or tail.removesuffix("s") in endings:
            continue
        if head in parts:
            found.append(tail)
        if tail in parts:
            found.append(head)
    return found


@cache
def _parts_and_plurals() -> frozenset[str]:
    parts = listed("compound_parts")
    return parts.union(*map(plurals_of, parts))
