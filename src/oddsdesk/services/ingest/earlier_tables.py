"""Finds the earlier imports of the user's table that is being read."""

import hashlib
from pathlib import Path

import msgspec

from oddsdesk.feeds.formats.limits import MAX_CAPTURE_BYTES
from oddsdesk.model.feeds import OWN_CSV
from oddsdesk.model.imports import FileImport
from oddsdesk.model.responses import FirstSeen, RawFile, Version
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.ingest.records import name_of, place_of


def versions_of(
    context: Context, path: Path, options: ImportOptions, raw: RawFile
) -> list[Version]:
    """Return the file's last import, and the longest one that it begins with, newest first."""
    tables = _comparable(context, raw)
    if options.reads_anew and options.captured_at:  # The same bytes are given another time.
        tables = [old for old in tables if old.digest != raw.sha256]
    name, place = name_of(path), place_of(path)
    namesakes = [old for old in tables if old.name == name]
    named = [old for old in tables if old.id in (options.replaces or ())]
    last = (named or [old for old in namesakes if old.path == place] or namesakes)[-1:]
    begun = [old for old in beginnings(context, raw) if old in tables][-1:]
    with raw.path.open("rb") as file:
        found = {old: file.read(old.size) for old in begun}
    for old in last:
        if old not in found and (stored := context.store.files.get(old.digest)):
            found[old] = stored
    newest_first = sorted(found, key=lambda old: -old.id)
    return [Version(found[old], _row_times(old)) for old in newest_first]


def beginnings(context: Context, raw: RawFile) -> list[FileImport]:
    """Return the imports whose bytes the file begins with, shortest first."""
    hasher, found = hashlib.sha256(), []
    with raw.path.open("rb") as file:
        for old in sorted(_comparable(context, raw), key=lambda old: old.size):
            hasher.update(file.read(max(old.size - file.tell(), 0)))
            if hasher.hexdigest() == old.digest:
                found.append(old)
    return found


def _comparable(context: Context, raw: RawFile) -> list[FileImport]:
    """Return the tables to compare this one with. That is done in memory, so both must be small."""
    if raw.size > MAX_CAPTURE_BYTES:
        return []
    with context.store.read() as db:
        tables = db.file_imports.find(feed=OWN_CSV, state="active")
    return [old for old in tables if 0 < old.size <= MAX_CAPTURE_BYTES]


def _row_times(record: FileImport) -> dict[int, FirstSeen]:
    if record.row_times in ("", "{}"):  # Version 0.1.0 gave all rows one time.
        return {0: FirstSeen(record.stated_at or record.last_at, bool(record.stated_at))}
    return msgspec.json.decode(record.row_times, type=dict[int, FirstSeen])
