"""Appending messages to a JSON Lines file, each once."""

import os
from pathlib import Path

from oddsdesk.model.proposals import Message
from oddsdesk.model.refusal import Refusal


def append_once(path: Path, message: Message) -> None:
    """For one writer at a time. One that was killed may have left this line, or part of it.

    The whole file is read, since any number of lines may have followed before this retry.
    """
    line = message.body.encode() + b"\n"
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.seek(0)
            written, last = False, b""
            for last in file:
                written |= last == line
            if last and not last.endswith(b"\n"):
                file.truncate(file.tell() - len(last))
            if not written:
                file.write(line)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise Refusal(
            "upstream_unavailable", f"{path.name} cannot be written: {error.strerror}."
        ) from None
