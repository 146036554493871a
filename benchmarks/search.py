"""How often a search of real markets has a right one in its first three rows."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure
from tests.support import search_queries as queries


def run(scratch: Path) -> Iterator[Figure]:
    if not queries.FOLDER.exists():
        return
    parts = {
        "private": queries.private_queries(),
        "tuning": queries.own_queries(held_out=False),
        "held-out": queries.own_queries(held_out=True),
    }
    with queries.open_desk(scratch) as desk:
        queries.import_catalogue(desk)
        for name, asked in parts.items():
            right = len(asked) - len(queries.misses(desk, asked))
            label = f"A right market in the first three, on the {name} queries"
            yield Figure(label, right / len(asked), f"{right} of {len(asked)}", at_least=0.85)
