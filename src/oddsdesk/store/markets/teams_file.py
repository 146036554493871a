"""Reads the user's own team aliases and leagues from the home folder."""

import tomllib
from functools import lru_cache
from pathlib import Path

import msgspec

from oddsdesk.matching.team_aliases import (
    TeamAliases,
    TeamsFile,
    shipped_names,
    shipped_team_aliases,
)
from oddsdesk.model.refusal import Refusal

TEAMS_FILE = "teams.toml"

_LARGEST = 1_000_000


def team_aliases_in(path: Path) -> TeamAliases:
    """Return the shipped and the user's team aliases, reading the file again when it changes."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return shipped_team_aliases()
    return _team_aliases(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _team_aliases(path: Path, _version: object) -> TeamAliases:
    try:
        with path.open("rb") as file:
            raw = file.read(_LARGEST + 1)
        if len(raw) > _LARGEST:
            raise ValueError(f"it is over {_LARGEST:,} bytes")
        files = *shipped_names(), msgspec.convert(tomllib.loads(raw.decode("utf-8-sig")), TeamsFile)
        _check_tables(files)
    except UnicodeDecodeError:
        cause = "it is not saved as UTF-8"
    except OSError as error:
        cause = str(error.strerror)
    except ValueError as error:
        cause = str(error)[:300]
    else:
        return TeamAliases(*files)
    raise Refusal("not_configured", f"{TEAMS_FILE} in the home folder cannot be used: {cause}.")


def _check_tables(files: tuple[TeamsFile, ...]) -> None:
    """Reject a table of teams that no league uses, since a misspelt one would go unnoticed."""
    leagues = [item for file in files for item in file.leagues.items()]
    used = {name for key, entry in leagues for name in (key, *entry.teams)}
    if unused := sorted(files[-1].teams.keys() - used):
        raise ValueError(f"no league uses [teams.{unused[0]}]; add [leagues.{unused[0]}]")
