"""`oddsdesk listen` feeds a live transcript from lines or from audio."""

import codecs
import json
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BufferedReader

from oddsdesk.feeds.transcripts.parse import LiveLines
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import Said
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.describing import Description
from oddsdesk.services.mentions.live import MAX_BATCH, End, Taken, record_said

MAX_LINE_CHARACTERS = 1_000_000

_HEARTBEAT_SECONDS = 60
_POLL_SECONDS = 0.02
_CHUNK = 65_536

Heard = Said | str
"""A segment, or why a line was refused."""


@dataclass
class Listener:
    context: Context
    given: Description
    on_taken: Callable[[Taken], None]
    on_refused: Callable[[str], None]
    recorded: int = 0
    resent: int = 0
    refused: int = 0
    _sent_at: float = field(default_factory=monotonic_seconds)

    def run(self, source: Iterator[Heard], stop: threading.Event, *, complete: bool) -> Taken:
        """Record the source. It is complete only if it ended by itself and nothing was lost."""
        self._send([])
        # The description is sent once, so that a later change of rights is not undone.
        self.given = Description(
            event_id=self.given.event_id, speaker=self.given.speaker, date=self.given.date
        )
        heard: queue.Queue[Heard | Exception | None] = queue.Queue(10 * MAX_BATCH)
        threading.Thread(target=_pump, args=(source, heard), daemon=True).start()
        has_ended = False
        while not has_ended and not (stop.is_set() and heard.empty()):
            items = _waiting(heard)
            self._take([item for item in items if isinstance(item, Said | str)])
            if items and isinstance(items[-1], Exception):
                self._send([], "partial")
                raise items[-1]
            has_ended = None in items
        is_whole = complete and has_ended and not self.refused and not stop.is_set()
        return self._send([], "complete" if is_whole else "partial")

    def _take(self, items: Sequence[Heard]) -> None:
        for why in (item for item in items if isinstance(item, str)):
            self._refuse(why)
        said = [item for item in items if isinstance(item, Said)]
        if not said and monotonic_seconds() - self._sent_at < _HEARTBEAT_SECONDS:
            return
        try:
            self._send(said)
        except Refusal as refusal:
            if refusal.code not in ("invalid_argument", "not_found"):
                raise
            if len(said) <= 1:
                self._refuse(refusal.message)
                return
            for each in said:
                self._take([each])

    def _send(self, said: Sequence[Said], end: End | None = None) -> Taken:
        assume = self.given.speaker is not None
        taken = record_said(self.context, self.given, said, assume=assume, end=end).data
        self._sent_at = monotonic_seconds()
        self.recorded += taken["recorded"]
        self.resent += taken["resent"]
        self.on_taken(taken)
        return taken

    def _refuse(self, why: str) -> None:
        self.refused += 1
        self.on_refused(why)


def heard_in_lines(file: BufferedReader, given: Description, *, follow: bool) -> Iterator[Heard]:
    """Yield a file's segments. With `follow`, wait for more, and restart if it is emptied."""
    while True:
        reader = LiveLines([*given.speaker_labels, given.speaker or ""])
        for number, line in enumerate(_lines(file, follow), 1):
            try:
                if "\ufffd" in line:
                    raise ValueError("it is not UTF-8")
                yield from reader.read(line)
            except ValueError as error:
                yield f"Line {number}: {error}"
        if not follow:
            return
        file.seek(0)


def _lines(file: BufferedReader, follow: bool) -> Iterator[str]:
    """Yield whole lines, holding back one that is half written."""
    decoder, pending = None, ""
    while (chunk := file.read1(_CHUNK)) or follow:
        if not chunk:
            if os.fstat(file.fileno()).st_size < file.tell():
                return
            time.sleep(_POLL_SECONDS)
            continue
        decoder = decoder or codecs.getincrementaldecoder(json.detect_encoding(chunk))("replace")
        *whole, pending = (pending + decoder.decode(chunk)).split("\n")
        yield from whole
        if len(pending) > MAX_LINE_CHARACTERS:
            message = f"A line is over the limit of {MAX_LINE_CHARACTERS:,} characters."
            raise Refusal("invalid_argument", f"{message} For audio, pass --audio.")
    yield from (pending, "")


def _pump(source: Iterator[Heard], heard: "queue.Queue[Heard | Exception | None]") -> None:
    """Copy the source to a queue, so the listener can still take signals and send heartbeats."""
    try:
        for item in source:
            heard.put(item)
        heard.put(None)
    except Exception as error:
        heard.put(error)


def _waiting(heard: "queue.Queue[Heard | Exception | None]") -> list[Heard | Exception | None]:
    try:
        items = [heard.get(timeout=10 * _POLL_SECONDS)]
    except queue.Empty:
        return []
    while len(items) < MAX_BATCH and not heard.empty():
        items.append(heard.get())
    return items
