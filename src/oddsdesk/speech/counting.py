"""From a phrase's hits to a count, what nearly counted, and what the record can decide."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oddsdesk.model.speech import Attribution, Coverage, Phrase, Scope, Who
from oddsdesk.speech.english import SHORTEST_PART
from oddsdesk.speech.matching import Hit, Speech
from oddsdesk.speech.speakers import attribution_of
from oddsdesk.speech.words import PART, Word, phrase_words

_SHORTEST_STEM = 5
_LONGEST_ENDING = 3


class Tally(NamedTuple):
    counted: list[Hit]
    unattributed: list[Hit]
    by_others: list[Hit]


def tally(hits: Sequence[Hit], who: Who) -> Tally:
    apart: dict[Attribution, list[Hit]] = {"speaker": [], "unknown": [], "other": []}
    for hit in hits:
        apart[attribution_of(hit.segments[0].speaker, who)].append(hit)
    return Tally(*apart.values())


def is_heard(speech: Speech, who: Who) -> bool:
    speakers = {segment.speaker for segment in speech.segments}
    return any(attribution_of(speaker, who) == "speaker" for speaker in speakers)


def decide(
    count: int, unattributed: int, required: int, coverage: Coverage, scope: Scope, heard: bool
) -> bool | None:
    """No needs the whole event, the speaker in it, and too few uses even if every doubt counted."""
    if scope == "first":
        return None
    if count >= required:
        return True
    is_whole = coverage == "complete" and scope == "event" and heard
    return False if is_whole and count + unattributed < required else None


def near_misses(
    phrase: Phrase, speech: Speech, hits: Sequence[Hit], who: Who
) -> Iterator[tuple[int, int]]:
    """Spans of another form, of a longer word, or of the right words across a sentence's end."""
    taken = {at for hit in hits for at in range(hit.start, hit.end)}
    spoken = [at for at, word in enumerate(speech.words) if word.keys]
    vocabulary = {word.keys: word for word in speech.words if word.keys}
    for alternative in phrase.alternatives:
        alike = [
            {keys for keys, word in vocabulary.items() if _resembles(word, wanted)}
            for wanted in phrase_words(alternative)
        ]
        for index, start in enumerate(spoken[: max(len(spoken) - len(alike) + 1, 0)]):
            if speech.words[start].keys not in alike[0]:
                continue
            span = spoken[index : index + len(alike)]
            speakers = {speech.segments[at].speaker for at in span}
            fits = all(speech.words[at].keys in keys for at, keys in zip(span, alike, strict=True))
            is_theirs = len(speakers) == 1 and attribution_of(speakers.pop(), who) != "other"
            if fits and is_theirs and taken.isdisjoint(span):
                taken.update(span)
                yield start, span[-1] + 1


def _resembles(word: Word, wanted: Word) -> bool:
    said, term = word.written, wanted.written
    if wanted.keys[0] in word.keys or PART + term in word.keys:
        return True
    if term.isdigit() or wanted.keys[0].isdigit():
        return word.keys[0].rstrip("stndrh") == wanted.keys[0]
    if len(term) < SHORTEST_PART:
        return False
    return (
        said.startswith(term[: max(_SHORTEST_STEM, len(term) - _LONGEST_ENDING)])
        or term in (f"{said}s", f"{said}es")
        or (len(term) > SHORTEST_PART and said.removesuffix("s").endswith(term))
    )
