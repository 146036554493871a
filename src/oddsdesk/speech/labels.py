"""Decides whether a speaker's label names a person, and whether two labels name the same one."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from oddsdesk.model.names import fold
from oddsdesk.speech.english import are_nicknames, listed

_BEFORE_TITLE = re.compile(r",(?! ?(?:[JS]r|I{2,3})\b)| --? | ?[\u2013\u2014|] ?| \(")
_JOINED = re.compile(r"(?<=[a-z])(?<!Mc)(?<!Mac)(?=[A-Z][a-z])")
_NUMBER = re.compile(r"\d+|(?<= )[a-z]$")
_ALIKE = 0.85
"""The share of letters that two spellings of one name have in common."""


def names_nobody(label: str) -> bool:
    """Whether the label is a placeholder, such as "Unidentified", "SPEAKER_01" or "Speaker B"."""
    return listed("nobody").issuperset(_NUMBER.sub("", fold(label)).split())


def is_only_a_title(label: str) -> bool:
    return listed("titles").issuperset(fold(label).split())


def name_and_title(label: str) -> tuple[str, str]:
    """Split a label such as `Ann Gull, Harbour Master`. `Gull, Ann` is all name."""
    name, *title = _BEFORE_TITLE.split(label, maxsplit=1)
    is_inverted = " " not in name and label.startswith(f"{name},") and not _JOINED.search(name)
    return (name.strip(), title[0].strip(" )")) if title and not is_inverted else (label, "")


def label_key(label: str) -> str:
    """Return a label without case or spacing. "Speaker 2" and "2" are one label."""
    key = fold(label).replace(" ", "")
    return key.removeprefix("speaker") or key if names_nobody(label) else key


@lru_cache(maxsize=4096)
def same_person(one: str, other: str) -> bool:
    """Whether surnames match and no given names differ, ignoring titles and middle names."""
    first, second = _name(one), _name(other)
    if first and "".join(first) == "".join(second):
        return True
    if not first or not second or first[-1] != second[-1]:
        return False
    if min(len(first), len(second)) == 1:
        return True
    short, long = sorted((first[0], second[0]), key=len)
    return short == long or (len(short) == 1 and long.startswith(short))


@lru_cache(maxsize=4096)
def is_alike(label: str, name: str) -> bool:
    """Whether a label may be this name misspelt, shortened, or cut to the given name."""
    first, second = _name(label), _name(name)
    if not first or not second:
        return False
    if len(first) == 1 and len(second) > 1:
        return first[0] == second[0] or _is_respelt(first[0], second[-1], "".join(second))
    if first[-1] == second[-1]:
        return first[0][0] == second[0][0] or are_nicknames(first[0], second[0])
    has_more_words = len(second) > 1 and " ".join(first).startswith(" ".join(second))
    return has_more_words or _is_respelt("".join(first[-len(second) :]), "".join(second))


def _is_respelt(written: str, *names: str) -> bool:
    return any(SequenceMatcher(None, written, name).ratio() >= _ALIKE for name in names)


def _name(label: str) -> list[str]:
    """Return the name's words, from `Gull, Ann`, `Ann Gull, Harbour Master` or `Chair Ann Gull`."""
    name = name_and_title(label)[0]
    name = name if " " in name else _JOINED.sub(" ", name, count=1)
    words, after = (fold(part).split() for part in name.partition(",")[::2])
    if after[:1] in (["jr"], ["sr"], ["ii"], ["iii"]):
        words.append(after[0])
    elif len(words) == 1:
        words = after + words
    titled = [at for at, word in enumerate(words[:-2]) if word in listed("titles")]
    if titled and {"to", "for"}.isdisjoint(words[: titled[-1]]):  # Not their aide or interpreter.
        del words[: titled[-1]]
    while len(words) > 1 and words[0] in listed("titles"):
        del words[0]
    return words
