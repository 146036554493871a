"""Renders JSON values as text for a person: a table where one fits, else an outline."""

import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import Any

JsonRows = Sequence[Mapping[str, Any]]

_CONTROL_CHARACTERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# These are exact, and a fee of 0.14137 is not 0.1414. Any other number is shown to four places.
_AMOUNTS = re.compile(r"(\w+_)?(price|price_with_fee|bid|ask|payout|size|filled|amount|fee|total)")
_INDENT = "  "
_PIPE_WIDTH = 200


def inert(text: str) -> str:
    """Replace the control characters that could move the cursor or recolour a terminal."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def render(value: object) -> Iterator[str]:
    """Yield a value as lines of text, leaving out empty fields."""
    return _outline(_with_exact_amounts(_with_named_cells(value)), "")


def _with_named_cells(value: object) -> object:
    """Give each cell its name, in an answer whose rows are lists under `columns`."""
    if not isinstance(value, Mapping) or not isinstance(columns := value.get("columns"), list):
        return value
    tables = {
        name: [dict(zip(columns, row, strict=True)) for row in rows]
        for name, rows in value.items()
        if isinstance(rows, list) and rows and isinstance(rows[0], list)
    }
    return {k: v for k, v in {**value, **tables}.items() if k != "columns" or not tables}


def _with_exact_amounts(value: object, name: str = "") -> object:
    if isinstance(value, Mapping):
        return {key: _with_exact_amounts(item, str(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_exact_amounts(item, name) for item in value]
    if isinstance(value, float) and _AMOUNTS.fullmatch(name):
        return f"{Decimal(repr(round(value, 8))).normalize():f}"
    return value


def _outline(value: object, indent: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            if item and _depth(item):
                yield f"{indent}{name}:"
                yield from _outline(item, indent + _INDENT)
            elif _are_sentences(item):
                yield f"{indent}{name}:"
                yield from (f"{indent}{_INDENT}{_cell(sentence)}" for sentence in item)
            elif text := _cell(item):
                yield f"{indent}{name}: {text}"
    elif isinstance(value, list) and _depth(value):
        yield from _rows(value, indent)
    else:
        yield indent + _cell(value)


def _are_sentences(value: object) -> bool:
    """Whether the value is a list of sentences, which commas would run together."""
    items = value if isinstance(value, list) else []
    return bool(items) and all(isinstance(s, str) and s.endswith((".", '"')) for s in items)


def _depth(value: object) -> int:
    """Return how deeply objects are nested in the value."""
    if isinstance(value, Mapping):
        return 1 + max(map(_depth, value.values()), default=0)
    return max(map(_depth, value), default=0) if isinstance(value, list) else 0


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".")
    if isinstance(value, Mapping):
        return " ".join(filter(None, map(_cell, value.values())))
    if isinstance(value, list):
        return ("\n" if _depth(value) else ", ").join(map(_cell, value))
    return str(value).replace("\n", " ")


def _rows(rows: JsonRows, indent: str) -> Iterator[str]:
    """Yield rows as a table or a list, with the fields that they all share once above them."""
    names = dict.fromkeys(name for row in rows for name in row)
    same = [name for name in names if all(row.get(name) == rows[0].get(name) for row in rows)]
    if len(rows) > 1 and len(same) < len(names):
        yield from _outline({name: rows[0].get(name) for name in same}, indent)
        rows = [{name: row.get(name) for name in names if name not in same} for row in rows]
    lines = [indent + line for line in table(rows)] if all(map(_fits_a_line, rows)) else []
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    if lines and max(map(len, lines)) <= width:
        yield from lines
        return
    for row in rows:
        first, *rest = [*_outline(row, indent + _INDENT)] or [""]
        yield from (f"{indent}- {first.lstrip()}", *rest)


def _fits_a_line(row: Mapping[str, Any]) -> bool:
    """Whether a row fits in a table, where a cell can list only small, flat objects."""
    inner = [item for value in row.values() if isinstance(value, list) for item in value]
    narrow = all(
        len(item) <= 4 and _depth(item) == 1 for item in inner if isinstance(item, Mapping)
    )
    filled = filter(None, row.values())
    return narrow and not any(isinstance(v, Mapping) or _are_sentences(v) for v in filled)


def table(rows: JsonRows) -> list[str]:
    """Return rows as aligned lines under their field names, leaving out empty columns."""
    used = dict.fromkeys(name for row in rows for name in row)
    names = [name for name in used if any(_cell(row.get(name)) for row in rows)]
    body = [
        line
        for row in rows
        for line in zip_longest(*(_cell(row.get(name)).split("\n") for name in names), fillvalue="")
    ]
    widths = [max(map(len, column)) for column in zip(names, *body, strict=True)]
    lines = [names, ["-" * width for width in widths], *body]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
