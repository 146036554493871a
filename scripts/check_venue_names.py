"""Refuse a venue's name in code outside that venue's folder. `make lint` runs this.

Code is identifiers, imports, strings that serve as values, and the logic and attributes of
templates. Prose for users may name a venue: a string with a space in it counts as prose, unless it
quotes the bare name, as SQL would.
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import oddsdesk
from oddsdesk.model.venues import VENUES

RELEASED_SETTINGS = re.compile("kalshi_(whole_cents|key_id|key_file)")

# The longest comes first, since one venue's name may begin with another's.
_NAMES = "|".join(name.replace("_", "_?") for name in sorted(VENUES, key=len, reverse=True))
_NAME = re.compile(_NAMES, re.IGNORECASE)
_QUOTED_NAME = re.compile(rf"""(["'])(?:{_NAMES})(?:\1|:)""")
_TEMPLATE_CODE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|<[^<>]*>", re.DOTALL)
_STRING = re.compile(r""""([^"]*)"|'([^']*)'""")


def faults_in(package: Path) -> list[str]:
    """Return a line for each use of a venue's name where it does not belong."""
    faults = []
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.html")]):
        place, source = path.relative_to(package), path.read_text(encoding="utf-8")
        own = place.parts[1].replace("_", "") if place.parts[0] == "venues" else None
        pieces = _python_code(source) if path.suffix == ".py" else _template_code(source)
        for line, code in [(1, place.as_posix()), *pieces]:
            faults += [
                f"{place.as_posix()}:{line}: {name} in {code.strip()[:60]}"
                for name in _NAME.findall(RELEASED_SETTINGS.sub("", code))
                if name.lower().replace("_", "") != own
            ]
    return faults


def _python_code(source: str) -> Iterator[tuple[int, str]]:
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        line = getattr(node, "lineno", 1)
        if not isinstance(node, ast.Constant):
            for _, value in ast.iter_fields(node):
                names = value if isinstance(value, list) else [value]
                yield from ((line, name) for name in names if isinstance(name, str))
        elif isinstance(node.value, str | bytes) and node not in docstrings:
            text = node.value if isinstance(node.value, str) else node.value.decode("latin-1")
            yield line, _unless_prose(text)


def _template_code(source: str) -> Iterator[tuple[int, str]]:
    for found in _TEMPLATE_CODE.finditer(source):
        code = _STRING.sub(lambda string: _unless_prose(string[1] or string[2] or ""), found[0])
        yield source.count("\n", 0, found.start()) + 1, code


def _unless_prose(text: str) -> str:
    is_prose = " " in text and "{{" not in text and not _QUOTED_NAME.search(text)
    return "" if is_prose else text


def main() -> int:
    package = Path(sys.argv[1]) if sys.argv[1:] else Path(oddsdesk.__file__).parent
    if faults := faults_in(package):
        print(*faults, "Move this into the venue's adapter or its venue.toml.", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
