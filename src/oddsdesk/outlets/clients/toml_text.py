"""Edits TOML, keeping the user's comments and layout."""

import re
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError
from tomlkit.items import InlineTable

_BARE_LINE_FEED = re.compile(r"(?<!\r)\n")


def parse(text: str) -> Any:
    """Parse the text. A ValueError quotes nothing from it, unlike tomlkit's own messages."""
    try:
        return tomlkit.parse(text).unwrap()
    except ParseError as error:
        raise ValueError(f"it is not valid TOML at line {error.line}") from None
    except TOMLKitError:
        raise ValueError("it is not valid TOML, because a key is defined twice") from None


def with_value(text: str, keys: Sequence[str], value: Any) -> str:
    """Set the item that `keys` lead to. All but the last must name existing tables."""
    document = tomlkit.parse(text)
    parent: Any = document
    for key in keys[:-1]:
        parent = parent[key]
    if len(keys) > 2 or isinstance(parent, InlineTable):
        parent[keys[-1]] = _inline(value)
        edited = document.as_string()
    else:
        # Placed among its siblings, a new table would part the next one from its comment.
        for key in reversed(keys):
            value = {key: value}
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        edited = text + gap + tomlkit.dumps(value)
    only_crlf = "\r\n" in text and not _BARE_LINE_FEED.search(text)
    return _BARE_LINE_FEED.sub("\r\n", edited) if only_crlf else edited


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table
