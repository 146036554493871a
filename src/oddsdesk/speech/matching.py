"""Finds any number of phrases in a transcript's segments in one pass."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from oddsdesk.model.speech import Phrase, Segment, WordForm
from oddsdesk.model.time import MINUTE, Instant
from oddsdesk.speech.phrases import MAX_WORDS, Spelling, spellings_of
from oddsdesk.speech.words import Word, plain, spoken_words

LONGEST_MATCH = 2 * MAX_WORDS

_LONGEST_PAUSE = MINUTE
_AROUND = 60
_BREAK = Word((), "", 0, 0)


class Speech(NamedTuple):
    """Holds words in order. A word with no keys marks where a phrase cannot continue."""

    words: list[Word]
    segments: list[Segment]
    """The segment of each word."""


class Hit(NamedTuple):
    segments: tuple[Segment, ...]
    nth: int
    """The hit's number among those of the phrase that begin in the same segment."""
    form: WordForm
    start: int
    end: int


def current_segments(segments: Iterable[Segment], known_at: Instant | None = None) -> list[Segment]:
    """Return each slot's latest segment in order, ignoring corrections after `known_at`."""
    latest: dict[int, Segment] = {}
    for segment in sorted(segments, key=lambda segment: segment.seq):
        if known_at is None or segment.supersedes is None or segment.received_at <= known_at:
            latest[segment.slot] = segment
    return [latest[slot] for slot in sorted(latest)]


def speech_of(segments: Iterable[Segment]) -> Speech:
    """Join segments' words, with a break where the voice changes or there is a long pause."""
    speech = Speech([], [])
    for segment in segments:
        words = spoken_words(segment.text)
        if words and speech.words and not _continues(speech.segments[-1], segment):
            words = (_BREAK, *words)
        speech.words.extend(words)
        speech.segments.extend([segment] * len(words))
    return speech


def find(phrases: Sequence[Phrase], speech: Speech) -> list[list[Hit]]:
    """Return each phrase's hits, which never overlap: the earliest wins, and then the longest."""
    openings, words = _openings(tuple(phrases)), speech.words
    hits: list[list[Hit]] = [[] for _ in phrases]
    begun: Counter[tuple[int, int]] = Counter()
    begins_none = openings.keys().isdisjoint
    for at, word in enumerate(words):
        if begins_none(word.keys):
            continue
        candidates = [each for key in word.keys if key in openings for each in openings[key]]
        for which, _, spelling in sorted(candidates, key=lambda each: each[:2]):
            if hits[which] and hits[which][-1].end > at:
                continue
            if form := _form_at(spelling, words, at):
                end = at + len(spelling)
                segments = tuple({each.seq: each for each in speech.segments[at:end]}.values())
                begun[which, segments[0].slot] += 1
                hits[which].append(Hit(segments, begun[which, segments[0].slot], form, at, end))
    return hits


def excerpt(speech: Speech, start: int, end: int) -> str:
    """Return the words from `start` to `end`, with a few on each side."""
    segments = list({each.seq: each for each in speech.segments[start:end]}.values())
    texts = [plain(segment.text) for segment in segments]
    text = " ".join(texts)
    first, last = speech.words[start].start, len(text) - len(texts[-1]) + speech.words[end - 1].end
    before, after = text[:first], text[last:]
    if len(before) > _AROUND:
        before = "\u2026" + before[-_AROUND:].partition(" ")[2]
    if len(after) > _AROUND:
        after = after[:_AROUND].rpartition(" ")[0] + "\u2026"
    return " ".join(f"{before}{text[first:last]}{after}".split())


def _continues(earlier: Segment, later: Segment) -> bool:
    if (earlier.speaker or earlier.label) != (later.speaker or later.label):
        return False
    times = ((earlier.said_at, later.said_at), (earlier.offset_ms, later.offset_ms))
    return earlier.speaker == later.speaker and all(
        first is None or second is None or 0 <= second - first <= _LONGEST_PAUSE
        for first, second in times
    )


@lru_cache(maxsize=64)
def _openings(phrases: tuple[Phrase, ...]) -> dict[str, list[tuple[int, int, Spelling]]]:
    openings: dict[str, list[tuple[int, int, Spelling]]] = {}
    for which, phrase in enumerate(phrases):
        for rank, spelling in enumerate(spellings_of(phrase)):
            for key in spelling[0]:
                openings.setdefault(key, []).append((which, rank, spelling))
    return openings


def _form_at(spelling: Spelling, words: Sequence[Word], at: int) -> WordForm | None:
    forms = list(_forms_at(spelling, words[at : at + len(spelling)]))
    if len(forms) < len(spelling):
        return None
    return next((form for form in forms if form != "exact"), "exact")


def _forms_at(spelling: Spelling, words: Sequence[Word]) -> Iterator[WordForm]:
    for place, word in zip(spelling, words, strict=False):
        form = next((place[key] for key in word.keys if key in place), None)
        if form is None:
            return
        yield form
