"""Implements `oddsdesk listen`, and the import of transcripts by `oddsdesk import`."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli.options import JsonFlag, checked
from oddsdesk.cli.output import REFUSED, open_context, print_json, say, stop_signal
from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from oddsdesk.services.mentions.importing import TranscriptReport
    from oddsdesk.services.mentions.live import Taken

_EVENT_ID = "Your own id, or the id, ticker or slug of the venue's event, which links its markets."

LinkedEventOption = Annotated[str | None, typer.Option(help=f"For a transcript. {_EVENT_ID}")]
Speaker = Annotated[
    str | None,
    typer.Option(help="Whose words count. Text that names nobody is assumed to be theirs."),
]
CompanyOption = Annotated[
    str | None,
    typer.Option(
        help="Whose earnings call it is, by name or symbol. With no --speaker, its people count."
    ),
]
SpeakerLabels = Annotated[
    list[str] | None, typer.Option(help="A label that means the speaker. Default: their name.")
]
Date = Annotated[
    str | None, typer.Option(help="The event's day, or its start: 2026-07-10T14:30-04:00.")
]
SeriesOption = Annotated[str | None, typer.Option(help="Groups like events, for base rates.")]
TitleOption = Annotated[str | None, typer.Option(help="The event's name.")]
RightsOption = Annotated[
    str | None,
    typer.Option(help="public_domain or licensed show the text; restricted or unknown do not."),
]


def listen(
    event_id: Annotated[str, typer.Option(help=_EVENT_ID)],
    file: Annotated[
        Path | None, typer.Argument(help="A file that is growing. Default: standard input.")
    ] = None,
    speaker: Speaker = None,
    speaker_label: SpeakerLabels = None,
    company: CompanyOption = None,
    date: Date = None,
    series: SeriesOption = None,
    title: TitleOption = None,
    rights: RightsOption = None,
    watch: Annotated[
        list[str] | None, typer.Option(help="A phrase to push beside the markets' own.")
    ] = None,
    audio: Annotated[bool, typer.Option("--audio", help="The input is sound.")] = False,
    model: Annotated[
        str, typer.Option(help="For --audio: a faster-whisper model's name or folder.")
    ] = "small.en",
    follow: Annotated[bool, typer.Option(help="Wait for a text file to grow.")] = True,
    complete: Annotated[
        bool, typer.Option("--complete", help="At the input's end, the whole event is on record.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Feed a live transcript from text, captions, JSON Lines or audio, until it ends or Ctrl-C."""
    from oddsdesk.feeds.transcripts.audio import load_model, transcribe
    from oddsdesk.services.mentions.describing import Description
    from oddsdesk.services.mentions.listening import Heard, Listener, heard_in_lines

    names = {"speaker": speaker, "speaker_labels": speaker_label, "series": series, "title": title}
    given = checked(
        Description,
        {"event_id": event_id, "company": company, "date": date, "rights": rights, "watch": watch}
        | names,
    )
    with open_context(as_json) as context:
        path = None if file in (None, Path("-")) else file
        stream = _opened(path)
        source: Iterator[Heard]
        if audio:
            source = transcribe(load_model(model, offline=context.settings.offline), stream)
        else:
            source = heard_in_lines(stream, given, follow=follow and bool(path and path.is_file()))
        listener = Listener(
            context,
            given,
            partial(_print_detections, stderr=as_json),
            lambda why: say(f"Refused: {why}", stderr=True),
        )
        taken = listener.run(source, stop_signal(), complete=complete)
    counts = {"recorded": listener.recorded, "resent": listener.resent, "refused": listener.refused}
    data = {name: taken[name] for name in ("event_id", "segments", "coverage", "head")} | counts
    if as_json:
        cause = {"error": "invalid_argument", "message": f"{listener.refused} line(s) refused."}
        print_json(
            {"ok": not listener.refused, **(cause if listener.refused else {}), "data": data}
        )
    else:
        totals = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        say(f"{event_id}: segments {totals}. Coverage is {taken['coverage']}.")
    if listener.refused:
        raise typer.Exit(REFUSED)


def print_transcript_report(report: "TranscriptReport") -> None:
    if report["status"] == "unchanged":
        say(f"{report['file']}: already imported as {report['event_id']}.")
        return
    words = ", ".join(f"{name} {count:,}" for name, count in report["words_by_speaker"].items())
    say(
        f"{report['file']}: {report['status']} as {report['event_id']}, "
        f"{report['segments']:,} segments, {report['linked_markets']} linked market(s)."
    )
    for line in (f"Words: {words}.", *report["notes"]):
        say(f"  {line}")


def _opened(path: Path | None) -> BufferedReader:
    """Open a file or standard input. It is never closed, as its reader may block until exit."""
    try:
        return open(os.open(path, os.O_RDONLY) if path else sys.stdin.fileno(), "rb", closefd=False)
    except OSError as error:
        raise Refusal("not_found", f"{path} cannot be read: {error.strerror}.") from None


def _print_detections(taken: "Taken", *, stderr: bool) -> None:
    for row in taken["detections"]:
        verb = "Heard" if row["type"] == "phrase_detected" else "Retracted"
        say(
            f"{verb} {row['phrase']} ({row['speaker'] or 'unknown speaker'}): count {row['count']} "
            f"of {row['required']}. {row['receipt_id']}",
            stderr=stderr,
        )
