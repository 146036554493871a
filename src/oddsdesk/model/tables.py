"""Loads the reference data that ships with the package."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def shipped_table(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads(files(package).joinpath(name).read_text(encoding="utf-8"))
