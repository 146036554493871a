"""Turns a path into the transcripts to import: one file, a manifest's rows or a folder's files."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from oddsdesk.disk import refusing_unreadable
from oddsdesk.model.names import fold
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.mentions.describing import Description
from oddsdesk.services.mentions.importing import (
    TranscriptReport,
    import_entry,
    import_transcript,
    manifest_in,
)

MAX_FOLDER_FILES = 5000

_LONGEST_ID = 120


def transcript_imports(
    context: Context, path: Path, described: Mapping[str, object], options: ImportOptions
) -> list[Callable[[], TranscriptReport]] | None:
    """Return an import for each transcript at the path, or None if it holds something else."""
    anew, dry_run = options.replace, options.dry_run
    has_speaker = "speaker" in described or "company" in described
    if path.is_dir() and described:
        if not has_speaker or described.keys() & {"event_id", "date"}:
            message = (
                "A folder takes --speaker or --company, and each file has its own id and date."
            )
            raise Refusal("invalid_argument", message)
        return [
            partial(_import_named, context, each, described, options) for each in _files_in(path)
        ]
    if "event_id" in described:
        if not has_speaker:
            raise Refusal("invalid_argument", "A transcript needs a speaker or a company.")
        given = Description.of(described)
        return [partial(import_transcript, context, path, given, anew=anew, dry_run=dry_run)]
    if (entries := manifest_in(path, options.date_order)) is not None:
        one = partial(import_entry, context, path, defaults=described, anew=anew, dry_run=dry_run)
        return [partial(one, entry) for entry in entries]
    if described:
        raise Refusal("invalid_argument", f"{path} is no manifest, so it needs --event-id.")
    return None


def _files_in(folder: Path) -> list[Path]:
    """Return a folder's own files. A subfolder may hold a saved page's parts, so it is not read."""
    with refusing_unreadable(folder):
        files = sorted(each for each in folder.iterdir() if each.is_file())
    # Systems and Word leave files of their own beside a user's.
    files = [
        f for f in files if not f.name.lower().startswith((".", "~$", "thumbs.db", "desktop.ini"))
    ]
    if not 0 < len(files) <= MAX_FOLDER_FILES:
        message = f"{folder} has {len(files):,} files, and may have 1 to {MAX_FOLDER_FILES:,}."
        raise Refusal("invalid_argument", f"{message} Its subfolders are not read.")
    return files


def _import_named(
    context: Context, path: Path, described: Mapping[str, object], options: ImportOptions
) -> TranscriptReport:
    """Import a file under its own name, after the speaker's if that alone is not free to use."""
    speaker = str(described.get("speaker") or described["company"])
    name = _as_id(Path(path.name.removesuffix(".gz")).stem)
    with context.store.read() as db:
        held = db.transcripts.get(name)
    is_anothers = held and fold(held.speaker or "") != fold(speaker)
    if is_anothers or not name or name.isdigit():
        name = _as_id(f"{fold(speaker)}-{name}")
    given = Description.of({**described, "event_id": name})
    return import_transcript(context, path, given, anew=options.replace, dry_run=options.dry_run)


def _as_id(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text).strip("-_.")[:_LONGEST_ID]
