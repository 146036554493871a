"""Turns a phrase's hits into a count and near misses, and decides whether the count is met."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice
from operator import attrgetter
from typing import NamedTuple

from oddsdesk.model.speech import Attribution, MentionScope, Phrase, TranscriptCoverage, Who
from oddsdesk.speech.english import SHORTEST_PART
from oddsdesk.speech.matching import Hit, Speech
from oddsdesk.speech.numbers import ordinal
from oddsdesk.speech.speakers import attribution_of
from oddsdesk.speech.words import PART, Word, phrase_words

_SHORTEST_STEM = 5
_LONGEST_ENDING = 3


class Count(NamedTuple):
    counted: int
    unattributed: int
    heard: bool
    met: bool | None


def counted_hits(hits: Sequence[Hit], who: Who) -> list[Hit]:
    return [hit for hit in hits if attribution_of(hit.segments[0].speaker, who) == "speaker"]


def speakers_in(speech: Speech) -> set[str | None]:
    return {segment.speaker for segment in speech.segments}


def count_of(
    uses: Mapping[str | None, int],
    speakers: Iterable[str | None],
    who: Who,
    required: int,
    coverage: TranscriptCoverage,
    scope: MentionScope,
) -> Count:
    """Count a phrase, given its uses by speaker and everyone who spoke at all."""
    by: Counter[Attribution] = Counter()
    for speaker, times in uses.items():
        by[attribution_of(speaker, who)] += times
    heard = any(attribution_of(speaker, who) == "speaker" for speaker in speakers)
    met = decide(by["speaker"], by["unknown"], required, coverage, scope, heard)
    return Count(by["speaker"], by["unknown"], heard, met)


def decide(
    count: int,
    unattributed: int,
    required: int,
    coverage: TranscriptCoverage,
    scope: MentionScope,
    heard: bool,
) -> bool | None:
    """Return whether the count is met, or None if the transcript cannot decide.

    No needs the whole event, the speaker in it, and too few uses even with the unattributed ones.
    """
    if scope == "first":
        return None
    if count >= required:
        return True
    is_whole = coverage == "complete" and scope == "event" and heard
    return False if is_whole and count + unattributed < required else None


def near_misses(
    phrase: Phrase, speech: Speech, hits: Sequence[Hit], who: Who
) -> Iterator[tuple[int, int]]:
    """Yield spans of another form, of a longer word, or of the words across a sentence's end."""
    taken = {at for hit in hits for at in range(hit.start, hit.end)}
    said = list(map(attrgetter("keys"), speech.words))
    distinct = dict(zip(said, speech.words, strict=True))
    vocabulary = {keys: word.written for keys, word in distinct.items() if keys}
    for alternative in phrase.alternatives:
        alike = [_resembling(vocabulary, wanted) for wanted in phrase_words(alternative)]
        for start in compress(range(len(said)), map(alike[0].__contains__, said)):
            span = list(islice((at for at in range(start, len(said)) if said[at]), len(alike)))
            if len(span) < len(alike):
                break
            speakers = {speech.segments[at].speaker for at in span}
            fits = all(said[at] in keys for at, keys in zip(span, alike, strict=True))
            is_theirs = len(speakers) == 1 and attribution_of(speakers.pop(), who) != "other"
            if fits and is_theirs and taken.isdisjoint(span):
                taken.update(span)
                yield start, span[-1] + 1


def _resembling(vocabulary: Mapping[tuple[str, ...], str], wanted: Word) -> set[tuple[str, ...]]:
    term, key = wanted.written, wanted.keys[0]
    if key.isdigit():
        return {keys for keys in vocabulary if keys[0] in (key, ordinal(key))}
    same, is_short = {key, PART + term}, len(term) < SHORTEST_PART
    stem = () if is_short else term[: max(_SHORTEST_STEM, len(term) - _LONGEST_ENDING)]
    ends = (term, f"{term}s") if len(term) > SHORTEST_PART else ()
    singulars = () if is_short else (term.removesuffix("s"), term.removesuffix("es"))
    return {
        keys
        for keys, said in vocabulary.items()
        if said.startswith(stem) or said.endswith(ends) or said in singulars or same & {*keys}
    }
