"""Turns a transcriber's text into the words that were spoken."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from oddsdesk.model.names import fold
from oddsdesk.speech import numbers
from oddsdesk.speech.english import listed, parts_of

PART, HYPHENATED = "+", "-"
"""These key prefixes mark a part of a compound, and a word that follows a hyphen."""

_LONGEST_WORD = 40
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'")
    | dict.fromkeys("\u2010\u2011", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", "")
    # Or four and a half would be normalised to 41/2.
    | {chr(code): f" {chr(code)}" for code in (*range(0xBC, 0xBF), *range(0x2150, 0x215F))}
)
# Captions can cut a note in two, so half of one counts at either end of a segment.
_NOTE = re.compile(
    r"<[A-Za-z][^<>]{0,60}>|"
    r"\[[^\[\]]*\]|\[[^\[\].?!]{0,60}$|^[^\[\].?!]{0,60}\]|[\u266a\u266b][^\u266a\u266b]*[\u266a\u266b]"
)
_MAYBE_NOTE = re.compile(r"\([^()]{1,80}\)|\*[^*]{1,80}\*")
_TOKEN = re.compile(
    r"""
    (?P<initials>\b[A-Za-z](?:\.[A-Za-z]\b)+\.?(?:'s\b)?)
    | (?P<fraction>\d+\u2044\d+|(?<![\d/])[1357]/[2348](?![\d/]))
    | (?P<number>\d+(?:,\d{3}(?!\d))*(?:\.\d+)?(?:(?i:st|nd|rd|th|'?s)\b)?)
    | (?P<word>[^\W\d_]+(?:'[^\W\d_]+)*)
    | (?P<sign>[%&]|(?<=\w)\+)
    | (?P<stop>(?<!\.)[.?!](?=["'\u201d)]*(?:\s|$)))
    """,
    re.VERBOSE,
)
_SIGNS = {"%": "percent", "&": "and", "+": "plus"}


class Word(NamedTuple):
    keys: tuple[str, ...]
    """The word's search keys, its plainest spelling first. The end of a sentence has none."""
    written: str
    start: int
    end: int


def plain(text: str) -> str:
    """Return the normalised text, to which a word's `start` and `end` refer."""
    return unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))


@lru_cache(maxsize=1024)
def spoken_words(text: str) -> tuple[Word, ...]:
    """Return the words of the text, without the transcriber's notes."""
    speech = _MAYBE_NOTE.sub(_blank_if_note, _NOTE.sub(_blank, plain(text)))
    return _words(speech, is_shouted=speech.isupper() and " " in speech.strip())


def phrase_words(text: str) -> tuple[Word, ...]:
    return tuple(word for word in _words(plain(text), is_shouted=False) if word.keys)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _blank_if_note(match: re.Match[str]) -> str:
    """Blank out a transcriber's note, such as one that stands alone or `(COMMERCIAL BREAK)`."""
    text, words = match[0], fold(match[0]).split()
    is_heading = text.isupper() and sum(word.isalpha() and len(word) > 2 for word in words) > 1
    is_direction = text[0] == "(" and (is_heading or text == match.string.strip())
    return _blank(match) if is_direction or not listed("note_words").isdisjoint(words) else text


def _words(text: str, *, is_shouted: bool) -> tuple[Word, ...]:
    words: list[Word] = []
    for match in _TOKEN.finditer(text):
        (start, end), raw = match.span(), match[0]
        if match.lastgroup != "stop":
            keys = _keys(raw[:_LONGEST_WORD], is_shouted)
            if words and words[-1].end == start - 1 and text[start - 1] == "-":
                keys += (HYPHENATED + keys[0],)
            words.append(Word(keys, keys[0], start, end))
        elif words and words[-1].keys and not (raw == "." and _is_abbreviated(words[-1])):
            words.append(Word((), "", start, end))
    return _with_numbers(words, text)


def _is_abbreviated(word: Word) -> bool:
    is_initial = len(word.written) == 1 and word.written.isalpha()
    return is_initial or word.written in listed("abbreviations")


@lru_cache(maxsize=65536)
def _keys(raw: str, is_shouted: bool) -> tuple[str, ...]:
    if raw in _SIGNS:
        return (_SIGNS[raw],)
    if raw[0].isdigit():
        return (raw.lower().replace(",", "").replace("\u2044", "/"),)
    letters = raw.replace(".", "")
    key = "'".join(map(fold, letters.split("'")))
    stem = key.removesuffix("'s")
    if stem in listed("spelled_out") and letters[: len(stem)].isupper():
        # Captions in capitals do not show whether "US" is the country.
        return (key.upper(), key) if is_shouted and "." not in raw else (key.upper(),)
    return (key, *(PART + part for part in parts_of(stem)))


def _with_numbers(words: list[Word], text: str) -> tuple[Word, ...]:
    found, at = [], 0
    while at < len(words):
        word, taken = words[at], 1
        if word.written in numbers.VALUES:
            run = _unpunctuated(words[at : at + numbers.LONGEST], text)
            digits, taken = numbers.leading_number(run)
            if taken == 1:
                word = word._replace(keys=(digits, *word.keys))
            else:
                keys = (digits, *(scale for scale in numbers.SCALES if scale in run[:taken]))
                word = Word(keys, digits, word.start, words[at + taken - 1].end)
        found.append(word)
        at += taken
    return tuple(found)


def _unpunctuated(words: list[Word], text: str) -> list[str]:
    """Return the words up to the first punctuation, since "twenty, five" is two numbers."""
    run = words[:1]
    for word in words[1:]:
        if text[run[-1].end : word.start].strip() not in ("", "-"):
            break
        run.append(word)
    return [word.written for word in run]
