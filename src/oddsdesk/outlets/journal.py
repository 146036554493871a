"""Appending messages to a JSON Lines file, each once."""

import os
from pathlib import Path

from oddsdesk.model.proposals import Message
from oddsdesk.model.refusal import Refusal

_TAIL_BYTES = 256 * 1024


def append_once(path: Path, message: Message) -> None:
    """For one writer at a time. One that was killed may have left this line, or part of it."""
    line = message.body.encode() + b"\n"
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            start = file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            tail = file.read()
            whole = tail[: tail.rfind(b"\n") + 1]
            if whole != tail:
                file.truncate(start + len(whole))
            if line not in whole:
                file.write(line)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise Refusal(
            "upstream_unavailable", f"{path.name} cannot be written: {error.strerror}."
        ) from None
