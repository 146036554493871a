"""Reads the JSON of transcript and speech-to-text services, which differ mostly in field names."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from oddsdesk.feeds.transcripts import wire
from oddsdesk.feeds.transcripts.front_matter import day_in
from oddsdesk.feeds.transcripts.text import read_text
from oddsdesk.model.responses import Unreadable
from oddsdesk.model.speech import Attendee, Company, ParsedTranscript, Said, Side


class _Shape(NamedTuple):
    path: str
    """Where the list of turns or words is. A number is a place in a list."""
    is_of_words: bool = False


# Of the lists in one document, the first that is here is read: turns before single words.
_SHAPES = (
    _Shape("segments"),  # Whisper and its kin.
    _Shape("utterances"),  # AssemblyAI.
    _Shape("results.utterances"),  # Deepgram.
    _Shape("results.channels.0.alternatives.0.words", is_of_words=True),
    _Shape("results.audio_segments"),  # Amazon Transcribe.
    _Shape("monologues"),  # Rev AI.
    _Shape("events"),  # YouTube.
    _Shape("transcription"),  # whisper.cpp.
    _Shape("speakers"),  # EarningsCall.
    _Shape("transcript_split"),  # API Ninjas.
    _Shape("transcript"),  # Alpha Vantage and Finnhub.
    _Shape("words", is_of_words=True),  # AssemblyAI without turns, and ElevenLabs.
)
_WHOLE_TEXTS = (
    "content",
    "transcript",
    "text",
    "results.transcripts.0.transcript",
    "results.channels.0.alternatives.0.transcript",
)
_PARTS = ("prepared_remarks", "questions_and_answers")
_TEXT = ("text", "content", "transcript", "speech", "punctuated_word", "word")
_PIECES = {"segs": "utf8", "elements": "value"}
_SPEAKER = (
    "speaker_info.name",
    "speaker.name",
    "speaker.id",
    "speaker_name",
    "speaker",
    "speaker_label",
    "speaker_id",
    "name",
)
_TITLE = ("speaker_info.title", "speaker.title", "title", "role", "description")
_SECONDS, _MILLISECONDS = ("start", "start_time", "elements.0.ts"), ("tStartMs", "offsets.from")
_SIDES: dict[str, Side] = {"executive": "company", "management": "company", "analyst": "analyst"}
_OWN_FIELDS = ("id", "corrects", "said_at", "offset_seconds", "is_final")
_LONGEST_RUN = 1000


def read_document(document: object, known_labels: Collection[str]) -> ParsedTranscript:
    """Read one JSON value as a whole transcript. Raises ValueError if it has no known shape."""
    if isinstance(document, list):
        first = _at(document, "0")
        is_turn = _first(first, (*_SPEAKER, *_SECONDS, *_OWN_FIELDS[1:]), object) is not None
        is_call = _first(first, ("symbol", "ticker", "quarter"), object) is not None
        has_lines = len(document) == 1 and "\n" in (_text_of(first) or "")
        if is_turn or not (is_call or has_lines):
            return _of_rows({}, document, keeps_ids=True)
        if len(document) > 1:
            raise Unreadable(f"holds {len(document)} calls. Save each in a file of its own")
        document = document[0]
    if _at(document, "status") in ("queued", "processing", "error"):
        raise Unreadable("is a transcription job that has not completed")
    if _at(document, "results.channels.1") and not _at(document, "results.utterances"):
        raise Unreadable("has several channels and no utterances. Ask its service for utterances")
    parsed = _speech_in(document, known_labels)
    name = _first(document, ("company_name", "companyName"), str)
    symbol = _first(document, ("symbol", "ticker"), str)
    stated = _first(document, ("date", "time", "event.conference_date"), str)
    return parsed._replace(
        company=Company(name, symbol.strip().upper()) if symbol else parsed.company,
        day=day_in([stated or ""]) or parsed.day,
    )


def line_of(row: object) -> wire.Line:
    """Convert a service's turn to the desk's own line, or raise ValueError."""
    if not isinstance(row, dict):
        raise ValueError("it is not an object with text")
    seconds, milliseconds = (
        _first(row, names, int | float | str) for names in (_SECONDS, _MILLISECONDS)
    )
    if isinstance(seconds, str):  # Amazon writes a number as text, and others a time of day.
        seconds = float(seconds) if seconds.replace(".", "", 1).isdigit() else None
    fields = {
        "text": _text_of(row),
        "speaker": _first(row, _SPEAKER, int | str),
        "start": milliseconds / 1000 if isinstance(milliseconds, int) else seconds,
    }
    if fields["speaker"] is None and any(row[n] for n in row if "speaker" in n.lower()):
        raise ValueError("its speaker is in a field of unknown form. Put the name in `speaker`")
    return msgspec.convert(fields | {n: row[n] for n in _OWN_FIELDS if n in row}, wire.Line)


def _speech_in(document: object, known_labels: Collection[str]) -> ParsedTranscript:
    for shape in _SHAPES:
        rows = _at(document, shape.path)
        if isinstance(rows, list) and any(_text_of(row) for row in rows):
            if shape.path == "events":  # The others only place a window on the screen.
                rows = [row for row in rows if _at(row, "segs")]
            parsed = _of_rows(document, rows, keeps_ids=shape.path == "segments")
            return parsed._replace(said=list(_joined(parsed.said))) if shape.is_of_words else parsed
    if _first(document, ("speaker", *_OWN_FIELDS[1:], "start"), object) is not None:
        return _of_rows({}, [document], keeps_ids=True)
    parts = [_first(document, [name], str) for name in _PARTS]
    if text := _first(document, _WHOLE_TEXTS, str) or "\n\n".join(filter(None, parts)):
        return read_text(text, known_labels)
    raise ValueError("it has no field with turns or text")


def _of_rows(document: object, rows: Sequence[object], *, keeps_ids: bool) -> ParsedTranscript:
    in_milliseconds = _first(document, ("audio_duration", "audio_url"), object) is not None
    names = _at(document, "speaker_name_map_v2")
    said, attendees = [], {}
    for row in rows:
        if isinstance(row, dict) and isinstance(names, dict) and str(row.get("speaker")) in names:
            row = row | {"speaker_info": names[str(row["speaker"])]}
        if in_milliseconds and isinstance(row, dict) and isinstance(row.get("start"), int):
            row = row | {"tStartMs": row["start"]}
        line = line_of(row)
        if in_milliseconds and isinstance(line.speaker, str) and len(line.speaker) == 1:
            line.speaker = f"Speaker {line.speaker}"
        line.id = line.id if keeps_ids else None
        said.append(each := wire.said_in(line))
        if each.label and (title := _first(row, _TITLE, str)):
            attendees[each.label] = Attendee(each.label, title)
    for row in _first(document, ("participant", "participants"), list) or ():
        if name := _first(row, ["name"], str):
            side = _SIDES.get(str(_at(row, "role")).lower())
            attendees[name] = Attendee(name, _first(row, _TITLE[::-1], str) or "", side)
    return ParsedTranscript(said, tuple(attendees.values()))


def _text_of(row: object) -> str | None:
    for name, field in _PIECES.items():
        if isinstance(pieces := _at(row, name), list):
            return " ".join("".join(str(_at(each, field) or "") for each in pieces).split())
    text = next(
        (found for name in (*_TEXT, "words") if (found := _at(row, name)) is not None), None
    )
    if isinstance(text, list) and all(isinstance(each, str) for each in text):
        return " ".join(text)
    return text if isinstance(text, str) else None


def _joined(words: Sequence[Said]) -> Iterator[Said]:
    """Join single words into sentences of one speaker."""
    run: list[Said] = []
    for word in (*(each for each in words if each.text), None):
        is_over = run and (run[-1].text[-1] in ".?!" or len(run) == _LONGEST_RUN)
        if run and (word is None or word.label != run[0].label or is_over):
            yield run[0]._replace(text=" ".join(each.text for each in run))
            run = []
        run += [word] if word else []


def _at(value: object, path: str) -> Any:
    for step in path.split("."):
        if isinstance(value, list) and step.isdigit():
            value = value[int(step)] if len(value) > int(step) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _first(value: object, paths: Sequence[str], kind: Any) -> Any:
    found = (_at(value, path) for path in paths)
    return next((each for each in found if each not in (None, "") and isinstance(each, kind)), None)
