"""Appends messages to a JSON Lines file, each once."""

import os
from pathlib import Path

from oddsdesk.model.messages import Message
from oddsdesk.model.refusal import Refusal


def append_once(path: Path, message: Message) -> None:
    """Append the message unless a line has its id. There must be one writer at a time.

    A killed writer may have left all or part of the line, and a restored desk sends the same id
    with a later timestamp. Any number of lines may have followed, so the whole file is read.
    """
    line = message.body.encode() + b"\n"
    id_field = (
        f'"id":"{message.id}"'.encode()
    )  # A user's text cannot match: its quotes are escaped.
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.seek(0)
            written, last = False, b""
            for last in file:
                written |= id_field in last and last.endswith(b"\n")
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
