"""Reads a segment from a line of JSON, ignoring the fields that speech-to-text tools add."""

from typing import Annotated

import msgspec

from oddsdesk.feeds.formats.documents import instant_of
from oddsdesk.model.names import tidy
from oddsdesk.model.speech import Said

_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e7)]
_Short = Annotated[str, msgspec.Meta(max_length=300)]


class Line(msgspec.Struct):
    text: str
    speaker: _Short | int | None = None
    id: _Short | int | None = None
    corrects: _Short | int | None = None
    said_at: str | float | None = None
    offset_seconds: _Seconds | None = None
    start: _Seconds | None = None
    is_final: bool = True
    """False for a recogniser's interim guess, which is sent again with more words."""


def said_in(line: Line) -> Said:
    """Convert a decoded line to speech, or raise ValueError if its time is invalid."""
    if not line.is_final:
        return Said("")
    offset = line.start if line.offset_seconds is None else line.offset_seconds
    label = f"Speaker {line.speaker}" if isinstance(line.speaker, int) else line.speaker
    try:
        said_at = instant_of(line.said_at) if line.said_at else None
    except (ValueError, OverflowError):
        raise ValueError("said_at is not a time such as 2026-07-10T19:15:00Z") from None
    return Said(
        line.text.strip(),
        tidy(label or "") or None,
        said_at,
        None if offset is None else round(offset * 1000),
        *(None if each in (None, "") else str(each) for each in (line.id, line.corrects)),
    )


def read_line(text: str) -> Said:
    """Read one line of JSON as speech, or raise ValueError with the cause."""
    try:
        return said_in(msgspec.json.decode(text, type=Line))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
