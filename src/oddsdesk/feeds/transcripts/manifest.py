"""A manifest lists transcripts, one a row, as JSON Lines, a JSON array or CSV."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

import msgspec

from oddsdesk.feeds.formats.cells import date_order_of, read_moment
from oddsdesk.feeds.formats.tables import text_table
from oddsdesk.feeds.transcripts.parse import read_bytes, text_of
from oddsdesk.model.names import as_key
from oddsdesk.model.responses import DateOrder, Unreadable

_ALSO = {
    "event": "event_id",
    "transcript": "file",
    "path": "file",
    "speaker_label": "speaker_labels",
}
_HEAD_BYTES = 4096

_Row = dict[str, Any]


class ManifestEntry(NamedTuple):
    line: int
    fields: dict[str, Any]


def read_manifest(
    file: BinaryIO, date_order: DateOrder | None = None
) -> list[ManifestEntry] | None:
    """Return a manifest's entries, or None for any other kind of file."""
    if (entries := _entries(file)) is None:
        return None
    if not entries:
        raise Unreadable("is a manifest with no rows")
    dated = [entry for entry in entries if "date" in entry.fields]
    order = date_order_of(((line, str(fields["date"])) for line, fields in dated), date_order)
    for _, fields in dated:
        with suppress(ValueError):  # What is no date stays as typed, and its row is refused.
            moment, has_clock = read_moment(str(fields["date"]), order)
            fields["date"] = moment if has_clock else moment.date()
    return entries


def _entries(file: BinaryIO) -> list[ManifestEntry] | None:
    head = file.read(_HEAD_BYTES).replace(b"\0", b"").lower()
    file.seek(0)
    if b"event" not in head or not any(name in head for name in (b"file", b"transcript", b"path")):
        return None
    try:
        text = text_of(read_bytes(file))
    except Unreadable:
        return None
    if text.lstrip().startswith(("{", "[")):
        return _from_json(text)
    if (table := text_table(f"{text}\n", _is_header)) is None:
        return None
    return [_entry(row.line, zip(table.header, row.cells, strict=False)) for row in table.rows()]


def _from_json(text: str) -> list[ManifestEntry] | None:
    entries: list[ManifestEntry] = []
    for number, line in enumerate([text] if text.lstrip().startswith("[") else text.split("\n"), 1):
        try:
            rows = msgspec.json.decode(line.strip() or "[]", type=list[_Row] | _Row)
        except (ValueError, RecursionError) as error:
            if entries:
                raise Unreadable(f"cannot be read at line {number}: {error}") from None
            return None
        for offset, row in enumerate(rows if isinstance(rows, list) else [rows]):
            if not entries and not _is_header(row):
                return None
            entries.append(_entry(number + offset, row.items()))
    return entries or None


def _name(typed: str) -> str:
    return _ALSO.get(as_key(typed), as_key(typed))


def _is_header(names: Iterable[str]) -> bool:
    return {"event_id", "file"} <= set(map(_name, names))


def _entry(line: int, pairs: Iterable[tuple[str, Any]]) -> ManifestEntry:
    fields = {_name(name): value for name, value in pairs if value not in (None, "")}
    if isinstance(labels := fields.get("speaker_labels"), str):
        fields["speaker_labels"] = list(filter(str.strip, labels.replace(";", "|").split("|")))
    return ManifestEntry(line, fields)
