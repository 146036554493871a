"""Keeps a running count of a phrase, so that a growing transcript is read only at its end."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from oddsdesk.model.speech import Phrase, Segment, Who, WordForm
from oddsdesk.speech.counting import near_misses
from oddsdesk.speech.matching import LONGEST_MATCH, Hit, Speech, find, speech_of

TAIL = 32
"""How many of the last segments are read at every count, since corrections mostly come there."""

_FORMS: tuple[WordForm, ...] = get_args(WordForm)


class Use(NamedTuple):
    """Where a phrase is said. `start` counts the words before it in its first segment."""

    slot: int
    start: int
    last_slot: int
    length: int
    nth: int
    form: int

    def hit_in(self, speech: Speech) -> Hit:
        """Return the use as a hit in the speech of its own slots."""
        end = self.start + self.length
        segments = tuple({each.seq: each for each in speech.segments[self.start : end]}.values())
        return Hit(segments, self.nth, _FORMS[self.form], self.start, end)


_WIDTH = len(Use._fields)


@dataclass
class Tally:
    """A phrase's uses in a stretch of speech, packed by speaker, and who speaks in that stretch."""

    packed: "dict[str | None, array[int]]" = field(default_factory=dict)
    assumed: set[str | None] = field(default_factory=set)
    """The speakers who have a use that is theirs only by assumption."""
    near: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    voices: set[str | None] = field(default_factory=set)
    segments: int = 0

    @property
    def counts(self) -> Counter[str | None]:
        return Counter({speaker: len(its) // _WIDTH for speaker, its in self.packed.items()})

    @property
    def size(self) -> int:
        """Estimate the bytes that it holds."""
        entries = len(self.near) + len(self.voices) + len(self.packed)
        return 2000 + 200 * entries + sum(its.itemsize * len(its) for its in self.packed.values())

    def uses(self, speaker: str | None, count: int, *, backwards: bool) -> Iterator[Use]:
        """Yield the speaker's first `count` uses."""
        for n in reversed(range(count)) if backwards else range(count):
            yield Use(*self.packed[speaker][n * _WIDTH : (n + 1) * _WIDTH])


class Scan:
    """Finds phrases in a run of segments, and tells what later speech can no longer change."""

    def __init__(self, segments: Sequence[Segment], phrases: Sequence[Phrase], near: bool) -> None:
        self._segments = [segment for segment in segments if segment.text]
        self._speech = speech = speech_of(self._segments)
        self._slots = [segment.slot for segment in speech.segments]
        self._hits = find(phrases, speech)
        self._near = [
            list(near_misses(phrase, speech, hits, Who())) if near else []
            for phrase, hits in zip(phrases, self._hits, strict=True)
        ]

    def settled_before(self, open_from: int) -> int | None:
        """Return a slot before which no use depends on the slots from `open_from` on."""
        spans = [(hit.start, hit.end) for hits in self._hits for hit in hits]
        spans += [span for near in self._near for span in near]
        inside = {at for start, end in spans for at in range(start + 1, end)}
        margin = 0
        for at in range(bisect_left(self._slots, open_from) - 1, 0, -1):
            margin += bool(self._speech.words[at].keys)
            begins_slot = self._slots[at] != self._slots[at - 1]
            if margin >= LONGEST_MATCH and begins_slot and at not in inside:
                return self._slots[at]
        return None

    def add_to(self, tally: Tally, which: int | None, first: int, end: int) -> None:
        """Add the slots from `first` up to `end`, with the uses of one of the phrases, if any."""
        speech, low, high = self._speech, *(bisect_left(self._slots, s) for s in (first, end))
        tally.voices.update(segment.speaker for segment in speech.segments[low:high])
        tally.segments += sum(first <= segment.slot < end for segment in self._segments)
        if which is None:
            return
        for hit in (each for each in self._hits[which] if low <= each.start < high):
            opening, length = hit.segments[0], hit.end - hit.start
            start = bisect_left(self._slots, opening.slot)
            start += not speech.words[start].end  # The break between voices is no word of its own.
            use = opening.slot, hit.start - start, hit.segments[-1].slot, length, hit.nth
            tally.packed.setdefault(opening.speaker, array("I")).extend(
                (*use, _FORMS.index(hit.form))
            )
            if any(segment.assumed for segment in hit.segments):
                tally.assumed.add(opening.speaker)
        for start, stop in (span for span in self._near[which] if low <= span[0] < high):
            words = " ".join(word.written or "." for word in speech.words[start:stop])
            tally.near[speech.segments[start].speaker, words] += 1
