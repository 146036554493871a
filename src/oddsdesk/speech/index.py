"""Indexes the position of each of a speaker's words, and counts a phrase from the index."""

import math
import struct
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from oddsdesk.model.speech import Phrase, Transcript
from oddsdesk.speech.counting import speakers_in
from oddsdesk.speech.english import edition
from oddsdesk.speech.matching import Speech
from oddsdesk.speech.phrases import Spelling, spellings_of
from oddsdesk.speech.speakers import attribution_of, representatives, who_is

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Places = NDArray[np.int64]

SPEAKER, MAYBE_SPEAKER, COMPANY, MAYBE_COMPANY, OPERATOR = "", "?:", "c:", "c?:", "o:"
"""The groups of voices whose words are indexed. Each is a prefix of its words' keys."""

_FORMAT = 3
"""Raise this index version with any change to how text becomes words."""
_PLACE_BITS = 32
_Z = 1.959963984540054


def index_version() -> str:
    return f"{_FORMAT}.{edition()}"


def postings_of(speech: Speech, transcript: Transcript) -> tuple[dict[str, bytes], int]:
    """Return the positions of each group's keys, and how many words the speaker says."""
    groups = {each: _groups_of(each, transcript) for each in speakers_in(speech)}
    own = COMPANY if transcript.speaker_is_company else SPEAKER
    places: dict[str, list[int]] = {}
    length = 0
    for at, (word, segment) in enumerate(zip(speech.words, speech.segments, strict=True)):
        for group in groups[segment.speaker] if word.keys else ():
            length += group == own
            for key in set(word.keys):
                places.setdefault(group + key, []).append(at)
    return {key: struct.pack(f"<{len(at)}I", *at) for key, at in places.items()}, length


def _groups_of(speaker: str | None, transcript: Transcript) -> list[str]:
    groups = []
    if transcript.speaker and not transcript.speaker_is_company:
        heard = attribution_of(speaker, who_is(None, transcript))
        groups += {"speaker": [SPEAKER], "unknown": [MAYBE_SPEAKER]}.get(heard, [])
    if transcript.is_call:
        heard = attribution_of(speaker, representatives(transcript, operator_counts=False))
        groups += {"speaker": [COMPANY], "unknown": [MAYBE_COMPANY]}.get(heard, [])
        if heard == "other" and speaker in representatives(transcript, True).names:
            groups.append(OPERATOR)
    return groups


def count_groups(
    phrase: Phrase, groups: Iterable[str], postings: Sequence[tuple[str, int, bytes]]
) -> Counter[int]:
    """Count a phrase by transcript, in the words of these groups."""
    counts: Counter[int] = Counter()
    for group in groups:
        keys = {group + key: key for key in keys_of(phrase)}
        if rows := [(keys[key], row, places) for key, row, places in postings if key in keys]:
            counts.update(count_postings(phrase, rows))
    return counts


def keys_of(phrase: Phrase) -> set[str]:
    return {key for spelling in spellings_of(phrase) for place in spelling for key in place}


def count_postings(phrase: Phrase, postings: Iterable[tuple[str, int, bytes]]) -> dict[int, int]:
    """Count by transcript as `matching.find` would, from rows of key, transcript and positions."""
    import numpy as np

    rows: dict[str, list[tuple[int, bytes]]] = {}
    for key, transcript, packed in postings:
        rows.setdefault(key, []).append((transcript, packed))
    places = {key: _unpacked(sorted(its_rows)) for key, its_rows in rows.items()}
    found = [(_starts(spelling, places), len(spelling)) for spelling in spellings_of(phrase)]
    starts = np.concatenate([at for at, _ in found])
    ends = np.concatenate([at + length for at, length in found])
    # Spellings come longest first, so the first of equal starts is the one that wins.
    starts, first = np.unique(starts, return_index=True)
    ends = ends[first]
    if (starts[1:] < ends[:-1]).any():
        starts = np.array(_without_overlaps(starts.tolist(), ends.tolist()))
    transcripts, counts = np.unique(starts >> _PLACE_BITS, return_counts=True)
    return dict(zip(transcripts.tolist(), counts.tolist(), strict=True))


def wilson_interval(hits: int, events: int) -> tuple[float, float]:
    """Return the 95% Wilson interval, which has width even when all events or none are hits."""
    centre, total = hits + _Z**2 / 2, events + _Z**2
    spread = _Z * math.sqrt(hits * (events - hits) / events + _Z**2 / 4)
    return max((centre - spread) / total, 0.0), min((centre + spread) / total, 1.0)


def _unpacked(rows: Sequence[tuple[int, bytes]]) -> "Places":
    import numpy as np

    transcripts = np.array([transcript for transcript, _ in rows], np.int64) << _PLACE_BITS
    within = np.frombuffer(b"".join(packed for _, packed in rows), "<u4")
    places: Places = np.repeat(transcripts, [len(packed) // 4 for _, packed in rows]) + within
    return places


def _starts(spelling: Spelling, places: Mapping[str, "Places"]) -> "Places":
    """Return where a spelling starts, by finding its rarest word and checking the others."""
    import numpy as np

    held = [[places[key] for key in place if key in places] for place in spelling]
    rarest, *others = sorted(range(len(held)), key=lambda at: sum(map(len, held[at])))
    starts: Places = np.concatenate([np.empty(0, np.int64), *held[rarest]]) - rarest
    for offset in others:
        wanted, fits = starts + offset, np.zeros(len(starts), bool)
        for known in held[offset]:
            fits |= known.take(np.searchsorted(known, wanted), mode="clip") == wanted
        starts = starts[fits]
    return starts


def _without_overlaps(starts: Sequence[int], ends: Sequence[int]) -> list[int]:
    kept, free_from = [], 0
    for start, end in zip(starts, ends, strict=True):
        if start >= free_from:
            kept.append(start)
            free_from = end
    return kept
