"""Reads WebVTT and SRT. Rolling captions repeat each line, and it must count only once."""

import html
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from oddsdesk.feeds.transcripts.layouts import layout_of
from oddsdesk.feeds.transcripts.turns import BRACKETED, Layout, Turns
from oddsdesk.model.names import tidy
from oddsdesk.model.responses import Unreadable
from oddsdesk.model.speech import Said
from oddsdesk.model.time import HOUR, MINUTE, SECOND

VTT = "WEBVTT"
TIMING = re.compile(r"^\s*\d[\d:.,]* *-->", re.MULTILINE)

_VOICE = re.compile(r"<v(?:\.[\w-]+)*\s+([^>]{1,100})>")
_MARKUP = re.compile(r"</?[A-Za-z\d][^<>]{0,200}>|\{\\[^{}]{0,100}\}")
_CUE_WITH_TEXT = re.compile(r"-->.*\n[ \t]*(?!\d+\s*\n.*-->)\S")
_HELD_FOR = SECOND
_ROLLING_SHARE = 0.25
_ON_SCREEN = 200
"""The most words that are searched for an overlap between two cues."""


class _Word(NamedTuple):
    text: str
    line: int
    voice: str | None


class Cue(NamedTuple):
    start_ms: int
    end_ms: int
    words: list[_Word]


class Captions:
    """Turns cues into speech in order, dropping the words that a rolling cue repeats."""

    def __init__(self, turns: Turns, *, rolling: bool) -> None:
        self._turns, self._rolling = turns, rolling
        self._last = Cue(0, 0, [])

    def read(self, cue: Cue) -> Iterator[Said]:
        repeated = _overlap(self._last, cue) if self._rolling else 0
        new = [] if cue == self._last else cue.words[repeated:]
        self._last = cue
        lines: list[tuple[str | None, str]] = []
        for (_, voice), words in groupby(new, key=lambda word: word[1:]):
            speech = " ".join(word.text for word in words)
            if voice:
                self._turns.label = voice
                lines.append((voice, speech))
            else:
                lines += [(it.label, it.speech) for it in self._turns.read(speech) if it.speech]
        for label, its_lines in groupby(lines, key=lambda line: line[0]):
            yield Said(" ".join(text for _, text in its_lines), label, offset_ms=cue.start_ms)


def read_captions(text: str, known_labels: Collection[str]) -> list[Said]:
    """Read a captions file. Repeated words are dropped only if the file as a whole rolls."""
    cues = cues_in(text)
    rolls = sum(0 < _overlap(one, other) < len(other.words) for one, other in pairwise(cues))
    rolling = rolls >= max(_ROLLING_SHARE * (len(cues) - 1), 1)

    def read(layout: Layout | None) -> list[Said]:
        captions = Captions(Turns(known_labels, layout), rolling=rolling)
        return [said for cue in cues for said in captions.read(cue)]

    found = read(None)
    if any(said.label for said in found):
        return found
    layout = layout_of([said.text for said in found], known_labels, unmarked=[BRACKETED])
    return read(layout) if layout.form else found


def cues_in(text: str) -> list[Cue]:
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    # A line of spaces is part of a rolling cue, and must not become the empty one that ends it.
    lines = [line.strip() or line for line in text.strip().split("\n")]
    try:
        parsed = webvtt.WebVTT.from_buffer(lines, "vtt" if lines[0].startswith(VTT) else "srt")
    except (MalformedCaptionError, MalformedFileError):
        raise Unreadable("has cue times, but is neither WebVTT nor SRT") from None
    cues = [
        Cue(_ms(each.start_time.to_tuple()), _ms(each.end_time.to_tuple()), _words(each.lines))
        for each in parsed.captions
        if each.lines
    ]
    # The library passes over a cue that it cannot read, and its words would go uncounted.
    if (lost := len(_CUE_WITH_TEXT.findall("\n".join(lines))) - len(cues)) > 0:
        raise Unreadable(f"has {lost} cue(s) whose number or times cannot be read")
    return [cue for cue in cues if cue.words]


def _ms(stamp: Sequence[int]) -> int:
    return sum(part * unit for part, unit in zip(stamp, (HOUR, MINUTE, SECOND, 1), strict=True))


def _words(lines: Sequence[str]) -> list[_Word]:
    words, voice = [], None
    for number, line in enumerate(lines):
        for index, part in enumerate(_VOICE.split(line)):
            if index % 2:
                voice = tidy(html.unescape(part))
            else:
                spoken = html.unescape(_MARKUP.sub("", part))
                words += [_Word(word, number, voice) for word in spoken.split()]
    return words


def _overlap(earlier: Cue, later: Cue) -> int:
    """Count the later cue's first words that were already on the screen."""
    old, new = ([word.text for word in cue.words] for cue in (earlier, later))
    sizes = range(min(len(old), len(new), _ON_SCREEN), 0, -1)
    size = next((size for size in sizes if old[-size:] == new[:size]), 0)
    if not size or earlier.words[-1].voice != later.words[size - 1].voice:
        return 0
    is_whole_line = size == len(old) or earlier.words[-size - 1].line != earlier.words[-size].line
    is_said_again = size == len(new) and later.start_ms - earlier.end_ms > _HELD_FOR
    return size if (size > 1 or is_whole_line) and not is_said_again else 0
