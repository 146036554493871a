"""Lists a desk's own files, and stops output from overwriting them."""

import os
from fnmatch import fnmatch
from pathlib import Path

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.research import RESEARCH_FOLDER
from oddsdesk.model.settings import CONFIG_FILE, SIGNING_KEY_FILE, Settings
from oddsdesk.model.tape import JOURNALS_FOLDER
from oddsdesk.model.venues import VENUES
from oddsdesk.store.core.objects import OBJECTS_FOLDER
from oddsdesk.store.core.sqlite import DATABASE_FILE, files_of
from oddsdesk.store.markets.own_names import OWN_NAMES

BOOST_JOURNALS = "boosts*.jsonl"


def demo_folder(venue: str) -> str:
    """Return the folder that is the home of live runs at a venue's demo environment."""
    return f"{venue}-demo"


def require_output_path(path: Path, home: Path, settings: Settings) -> None:
    """Refuse a path that is one of any desk's own or lies in one, by any symbolic link."""
    named, target = _real(path.parent) / path.name.casefold(), _real(path)
    homes = {home, *_homes_around(path)}
    own = set()
    for each in (its for folder in homes for its in _own_paths(folder, settings)):
        own |= {_real(each.parent) / each.name.casefold(), _real(each)}
    for place in (named, target):
        is_boosts = place.parent in map(_real, homes) and fnmatch(place.name, BOOST_JOURNALS)
        if is_boosts or any(map(place.is_relative_to, own)):
            raise Refusal(
                "invalid_argument",
                f"{path} is among a desk's own files, so nothing was written. Name a path "
                "outside the home.",
            )
    if os.access(path, os.F_OK) and not (path.is_file() or path.is_dir()):
        raise Refusal("invalid_argument", f"{path} is a device or a pipe. Name a regular file.")


def _homes_around(path: Path) -> list[Path]:
    """Return the folders above the path that are a desk's home, as a backup is."""
    ways = path.absolute(), Path(os.path.realpath(path))
    return [
        folder
        for way in ways
        for folder in way.parents
        if any(os.path.lexists(folder / name) for name in (DATABASE_FILE, SIGNING_KEY_FILE))
    ]


def _own_paths(home: Path, settings: Settings) -> list[Path]:
    names = (
        CONFIG_FILE,
        *OWN_NAMES,
        SIGNING_KEY_FILE,
        OBJECTS_FOLDER,
        JOURNALS_FOLDER,
        RESEARCH_FOLDER,
    )
    database, venue_key = home / DATABASE_FILE, settings.kalshi_key_file
    return [
        *(home / name for name in (*names, *map(demo_folder, VENUES))),
        *files_of(database),
        *files_of(Path(os.path.realpath(database))),
        *home.glob(BOOST_JOURNALS),
        *home.glob(f"{OBJECTS_FOLDER}/*"),  # One of these may be a link to another disk.
        settings.signing_key_path(home),
        *([venue_key.expanduser()] if venue_key else []),
    ]


def _real(path: Path) -> Path:
    """Follow links, and fold case, which many file systems ignore."""
    return Path(os.path.realpath(path).casefold())
