"""Stores an imported recording together with the record of its import."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from oddsdesk.model.bundles import Spoken
from oddsdesk.model.imports import FileImport, ImportKind
from oddsdesk.model.tape import TapeMarket
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.changes import Change, writing
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.ingest.records import name_of, place_of, record_of_tape
from oddsdesk.services.ingest.replacing import put_into_effect
from oddsdesk.services.ingest.reports import Totals

if TYPE_CHECKING:
    from oddsdesk.store.home import Store
    from oddsdesk.store.tape.sealing import Import


@dataclass
class Taped:
    """Summarises an imported stream or bundle."""

    feed: str
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    markets: Sequence[TapeMarket] = ()
    spoken: Sequence[Spoken] = ()


class TapeTarget:
    """Stores a stream or a bundle as a recording, with the record of its import."""

    def __init__(
        self, context: Context, path: Path, kind: ImportKind, options: ImportOptions, totals: Totals
    ) -> None:
        self.change, self.totals = Change(), totals
        self._context, self._path, self._kind, self._options = context, path, kind, options

    def is_held(self, key: str) -> bool:
        """Whether the recording is there already and is not to be read anew."""
        with self._context.store.read() as db:
            records = db.file_imports.find(key=key)
            is_removed = any(each.state != "active" for each in records)
            if self._options.reads_anew or is_removed or not db.recordings.get(key):
                return False
        self.change = Change(coming=records)
        return True

    @contextmanager
    def importing(self, key: str) -> Iterator["Import"]:
        from oddsdesk.store.tape.sealing import importing

        with self._store() as store, importing(store, key) as tape_import:
            yield tape_import

    def finish(self, tape_import: "Import", taped: Taped) -> None:
        """Index the recording and put its import into effect, in one transaction."""
        record = self._record(tape_import, taped)
        with writing(self._context.store, dry_run=self._options.dry_run) as db:
            # A recording's id comes from its content, so a second import takes over the record.
            earlier = next(iter(db.file_imports.find(key=record.key)), None)
            tape_import.finish(db, record.name, taped.markets, record.imported_at, taped.spoken)
            if earlier:
                record = replace(record, id=earlier.id, family=earlier.family)
                db.file_imports.change([record.id], **asdict(record))
            else:
                record = db.file_imports.add(record)
            options = self._options
            if earlier and earlier.state == "active":
                others = [each for each in options.replaces or () if each != earlier.id]
                options = options.model_copy(update={"replace": False, "replaces": others})
                self.totals.note(f"It was read anew, in place of import {earlier.id}'s reading.")
            self.change = put_into_effect(db, record, options)

    @contextmanager
    def _store(self) -> Iterator["Store"]:
        """Yield the store. For a dry run, its tape files go to a temporary folder."""
        from oddsdesk.store.core.objects import FolderObjects

        if not self._options.dry_run:
            yield self._context.store
            return
        with TemporaryDirectory() as folder:
            yield replace(self._context.store, objects=FolderObjects(Path(folder)))

    def _record(self, tape_import: "Import", taped: Taped) -> FileImport:
        record = record_of_tape(
            [part for each in tape_import.sealed for part in each.parts],
            key=tape_import.sealer.recording,
            kind=self._kind,
            feed=taped.feed,
            name=name_of(self._path),
            now=self._context.clock(),
        )
        return replace(
            record,
            path=place_of(self._path),
            stated_at=self._options.captured_at,
            refused_rows=self.totals.bad_row_count,
        )
