"""Turns the chosen markets of a public archive into responses or a stream, to be imported so."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from oddsdesk.disk import scratch_folder
from oddsdesk.model.contracts import Contract
from oddsdesk.model.responses import ParsedResponse, ReadOptions, Unreadable
from oddsdesk.model.setting_types import names_in
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.venues.archives import Archive, Choice, archive_in, document_of, rows_in, trades_of
from oddsdesk.venues.registry import adapter_of, adapters, references_in
from oddsdesk.venues.responses import VenueParser


class ArchiveFile(NamedTuple):
    archive: Archive
    choice: Choice

    def responses(self, options: ReadOptions) -> Iterator[ParsedResponse]:
        line = 1
        for rows in rows_in(self.archive, self.choice):
            if self.archive.response is None:
                yield trades_of(self.archive, rows, line)
            elif parsed := VenueParser(options)(document_of(self.archive, rows, options.now)):
                yield parsed
            else:
                raise Unreadable(f"is of {self.archive.title}, but its markets cannot be read")
            line += len(rows)

    @contextmanager
    def stream(self) -> Iterator[BinaryIO]:
        """Yield the events as a saved stream, in a temporary file."""
        rows, frames = chain.from_iterable(rows_in(self.archive, self.choice)), self.archive.frames
        with scratch_folder() as folder, (folder / "frames").open("w+b") as file:
            for at, frame in frames(rows) if frames else ():
                file.write(msgspec.json.encode({"received_ms": at, "frame": frame}) + b"\n")
            file.seek(0)
            yield file


def archive_file(context: Context, path: Path, options: ImportOptions) -> ArchiveFile | None:
    with path.open("rb") as file:
        head = file.read(4096)
    if head.lstrip()[:1] in (b"{", b"[", b"\x1f"):
        return None
    archive = archive_in(path, head, [its for each in adapters() for its in each.archives()])
    if archive is None:
        return None
    keys, contracts = list[str](), list[Contract]()
    for typed in names_in([options.market_id or ""]):
        references = [it for it in references_in(typed) if it.venue == archive.venue]
        references = references or [adapter_of(archive.venue).reference(typed)]
        with context.store.read() as db:
            held = list(filter(None, map(db.contracts.named, references)))
            events = filter(None, (db.contracts.event_named(it, 0) for it in references))
            event_ids = [] if held else [typed, *(it.event.event_id for it in events)]
            held += (listed for listed, _ in db.contracts.of_events(event_ids))
        contracts += (listed.contract for listed in held)
        keys += [references[0].key, *(listed.contract.key for listed in held)]
    return ArchiveFile(archive, Choice(path, list(dict.fromkeys(keys)), contracts, options.set))
