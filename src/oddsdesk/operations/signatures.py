"""Reads each operation's module and schemas as `make generated` wrote them.

MCP hosts time a server's start, and loading every service to list the tools would nearly double it.
"""

from functools import cache
from pathlib import Path

import msgspec

from oddsdesk.model.venues import VENUES

FILE = Path(__file__).with_name("data") / "signatures.json"


class Signature(msgspec.Struct):
    module: str
    input: msgspec.Raw
    output: msgspec.Raw


class Signatures(msgspec.Struct):
    venues: list[str]
    tools: dict[str, Signature]


@cache
def written_signatures() -> dict[str, Signature]:
    """Return none if other venues are installed now, since the schemas list them."""
    written = msgspec.json.decode(FILE.read_bytes(), type=Signatures)
    return written.tools if written.venues == list(VENUES) else {}
