"""Builds the configuration entry with which a client starts the server."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from oddsdesk.model.settings import HOME_VARIABLE, default_home

LIMITING_OPTIONS = ("--read-only", "--toolsets", "--for")


@dataclass(frozen=True)
class ServerEntry:
    name: str
    fields: dict[str, Any]


def server_entry(
    *,
    demo: bool = False,
    read_only: bool = False,
    toolsets: Sequence[str] = (),
    audience: str | None = None,
) -> ServerEntry:
    # Hosts start servers in the user's project, whose files must not shadow any package.
    args = ["-P", "-m", "oddsdesk", "serve"]
    if demo:
        args.append("--demo")
    if read_only:
        args.append("--read-only")
    if audience:
        args += ["--for", str(audience)]
    if toolsets:
        args += ["--toolsets", ",".join(toolsets)]
    # A virtual environment's interpreter is a link, and its target cannot import this package.
    fields: dict[str, Any] = {"command": sys.executable, "args": args}
    if os.environ.get(HOME_VARIABLE):
        fields["env"] = {HOME_VARIABLE: str(default_home())}
    return ServerEntry("oddsdesk-demo" if demo else "oddsdesk", fields)
