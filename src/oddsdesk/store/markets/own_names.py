"""Reads the user's own teams, leagues and synonyms from the home folder."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import msgspec

from oddsdesk.matching.synonyms import (
    Synonyms,
    SynonymsFile,
    shipped_synonyms,
    shipped_synonyms_file,
)
from oddsdesk.matching.team_aliases import (
    TeamAliases,
    TeamsFile,
    shipped_names,
    shipped_team_aliases,
)
from oddsdesk.model.refusal import Refusal

TEAMS_FILE, SYNONYMS_FILE = OWN_NAMES = "teams.toml", "synonyms.toml"

_LARGEST = 1_000_000

F = TypeVar("F")


def team_aliases_in(home: Path) -> TeamAliases:
    """Return the shipped and the user's team aliases, reading the file again when it changes."""
    path = home / TEAMS_FILE
    return _team_aliases(path, version) if (version := _version(path)) else shipped_team_aliases()


def synonyms_in(home: Path, teams: TeamAliases) -> Synonyms:
    path = home / SYNONYMS_FILE
    version = _version(path)
    is_shipped = version is None and teams is shipped_team_aliases()
    return shipped_synonyms() if is_shipped else _synonyms(path, version, teams)


def _version(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=4)
def _team_aliases(path: Path, _version: object) -> TeamAliases:
    with _refusing(path):
        files = *shipped_names(), _read(path, TeamsFile)
        _check_tables(files)
    return TeamAliases(*files)


@lru_cache(maxsize=4)
def _synonyms(path: Path, version: object, teams: TeamAliases) -> Synonyms:
    with _refusing(path):
        own = [_read(path, SynonymsFile)] if version else []
    return Synonyms(teams, shipped_synonyms_file(), *own)


def _read(path: Path, form: type[F]) -> F:
    with path.open("rb") as file:
        raw = file.read(_LARGEST + 1)
    if len(raw) > _LARGEST:
        raise ValueError(f"it is over {_LARGEST:,} bytes")
    return msgspec.convert(tomllib.loads(raw.decode("utf-8-sig")), form)


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        cause = "it is not saved as UTF-8"
    except OSError as error:
        cause = str(error.strerror)
    except ValueError as error:
        cause = str(error)[:300]
    else:
        return
    raise Refusal("not_configured", f"{path.name} in the home folder cannot be used: {cause}.")


def _check_tables(files: tuple[TeamsFile, ...]) -> None:
    """Reject a table of teams that no league uses, since a misspelt one would go unnoticed."""
    leagues = [item for file in files for item in file.leagues.items()]
    used = {name for key, entry in leagues for name in (key, *entry.teams)}
    if unused := sorted(files[-1].teams.keys() - used):
        raise ValueError(f"no league uses [teams.{unused[0]}]; add [leagues.{unused[0]}]")
