"""Finds the earlier imports of the user's table that is being read."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from oddsdesk.model.feeds import OWN_CSV
from oddsdesk.model.imports import FileImport
from oddsdesk.model.responses import FirstSeen, Version
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.ingest.records import name_of, place_of


def versions_of(context: Context, path: Path, options: ImportOptions, raw: bytes) -> list[Version]:
    """Return the file's last import, and the longest one that it begins with, newest first."""
    with context.store.read() as db:
        tables = [old for old in db.file_imports.find(feed=OWN_CSV, state="active") if old.size]
    if options.reads_anew and options.captured_at:  # The same bytes are given another time.
        digest = hashlib.sha256(raw).hexdigest()
        tables = [old for old in tables if old.digest != digest]
    name, place = name_of(path), place_of(path)
    namesakes = [old for old in tables if old.name == name]
    named = [old for old in tables if old.id in (options.replaces or ())]
    last = (named or [old for old in namesakes if old.path == place] or namesakes)[-1:]
    found = {old: raw[: old.size] for old in list(beginnings(raw, tables))[-1:]}
    for old in last:
        if old not in found and (stored := context.store.files.get(old.digest)):
            found[old] = stored
    newest_first = sorted(found, key=lambda old: -old.id)
    return [Version(found[old], _row_times(old)) for old in newest_first]


def beginnings(raw: bytes, tables: Sequence[FileImport]) -> Iterator[FileImport]:
    """Yield the imports whose bytes the file begins with, shortest first."""
    hasher, hashed = hashlib.sha256(), 0
    for old in sorted(tables, key=lambda old: old.size):
        hasher.update(raw[hashed : old.size])
        hashed = old.size
        if hasher.hexdigest() == old.digest:
            yield old


def _row_times(record: FileImport) -> dict[int, FirstSeen]:
    if not record.row_times:  # Version 0.1.0 gave all rows one time.
        return {0: FirstSeen(record.stated_at or record.last_at, bool(record.stated_at))}
    return msgspec.json.decode(record.row_times, type=dict[int, FirstSeen])
