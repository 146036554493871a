"""Defines the record of an imported file, and what an import or its removal changes."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from typing_extensions import TypedDict

from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.time import Instant

ImportKind = Literal["table", "responses", "stream", "bundle", "transcript"]
ImportState = Literal["active", "removed", "replaced", "purged"]

TABLE_FEEDS = tuple(key for key, feed in ODDS_FEEDS.items() if feed.is_table)
TAPE_KINDS = ("stream", "bundle")

EXCERPT = "excerpt"
"""The `read_as` of a capture that holds only the older rows of a replaced table."""


@dataclass(frozen=True, kw_only=True)
class FileImport:
    """One import of one file. Its counts are of the whole file, whether new or held already."""

    id: int = 0
    key: str
    """The `import_id` of the captures that it stored, or the id of its recording or transcript."""
    kind: ImportKind
    feed: str
    name: str
    path: str | None
    """The absolute path. An excerpt has none, and version 0.1.0 kept only the name."""
    digest: str
    size: int = 0
    read_as: str = ""
    stated_at: Instant | None = None
    """The capture time that was passed as an option."""
    imported_at: Instant
    row_times: str = ""
    """For a table without times, when its rows were first seen, as JSON."""
    first_at: Instant = 0
    last_at: Instant = 0
    """The span of time that the file covers."""
    captures: int = 0
    events: int = 0
    prices: int = 0
    other_rows: int = 0
    """The number of markets, books, trades, frames or segments in the file."""
    refused_rows: int = 0
    state: ImportState = "active"
    changed_at: Instant | None = None
    replaced_by: int | None = None
    family: int = 0
    """A number shared by imports that have replaced one another."""
    turn: int = 0
    """A number shared by imports that were replaced together and are restored together."""

    @property
    def row_count(self) -> int:
        return self.prices + self.other_rows


class Amounts(TypedDict):
    """Counts what an import added to answers or took out, less what another import holds."""

    captures: int
    events: int
    quotes: int
    prices: int
    venue_records: int
    recordings: int


def no_amounts() -> Amounts:
    return Amounts(captures=0, events=0, quotes=0, prices=0, venue_records=0, recordings=0)


def digest_of(capture_hashes: Iterable[str]) -> str:
    """Identify a file's content by its captures. A file of one capture has that capture's hash."""
    hashes = sorted(set(capture_hashes))
    return hashes[0] if len(hashes) == 1 else sha256("".join(hashes).encode()).hexdigest()
