"""Refuse code that reaches for a caller's grants, or for the store, from the wrong layer.

`make lint` runs it. The import contracts in `pyproject.toml` cannot see attributes, and both the
grants and the store are reached through one.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).parents[1] / "src" / "oddsdesk"


class Rule(NamedTuple):
    pattern: str
    """A name, or the last parts of a dotted one."""
    allowed: tuple[str, ...]
    """Folders and files of the package, or a function as `def NAME`."""
    advice: str


_HOLDERS = ("store/", "model/access.py", "services/context.py")
_FILTER = "Only the store filters by grant. Add a query to a group of `GrantedQueries`."

RULES = (
    Rule("grants", _HOLDERS, _FILTER),
    Rule("_grants", _HOLDERS, _FILTER),
    Rule("Grants", _HOLDERS, _FILTER),
    Rule("key.sources", (*_HOLDERS, "services/account/", "cli/keys.py"), _FILTER),
    Rule("may_call", ("def why_not_called",), "Ask `why_not_called` whether to call a venue."),
    Rule("store", ("store/", "services/"), "Only a service opens the store. Call one."),
)


def _uses(node: ast.AST, function: str = "") -> Iterator[tuple[int, str, str]]:
    """Yield the line, dotted name and enclosing function of every attribute and imported name."""
    if isinstance(node, ast.Attribute):
        yield node.lineno, ast.unparse(node), function
    elif isinstance(node, ast.ImportFrom):
        yield from ((node.lineno, f".{each.name}", function) for each in node.names)
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        function = f"def {node.name}"
    for child in ast.iter_child_nodes(node):
        yield from _uses(child, function)


def violations(package: Path) -> Iterator[str]:
    for path in sorted(package.rglob("*.py")):
        place = path.relative_to(package).as_posix()
        for line, name, function in _uses(ast.parse(path.read_bytes())):
            for rule in RULES:
                is_allowed = place.startswith(rule.allowed) or function in rule.allowed
                if f".{name}".endswith(f".{rule.pattern}") and not is_allowed:
                    yield f"{place}:{line}: {name.lstrip('.')}: {rule.advice}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]) if sys.argv[1:] else PACKAGE)) or None)
