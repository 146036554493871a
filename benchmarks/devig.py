"""Shin de-vig of 100,000 three-way markets, against the `shin` package."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shin

from benchmarks.harness import Figure, seconds_of
from oddsdesk import devig

MARKETS = 100_000


def run(_scratch: Path) -> Iterator[Figure]:
    random = np.random.default_rng(1)
    chances = 0.02 + 0.94 * random.dirichlet([4, 3, 3], MARKETS)
    table = np.maximum(np.round(1 / chances / random.uniform(1.02, 1.09, (MARKETS, 1)), 2), 1.01)
    lists = table.tolist()

    def theirs() -> list[list[float]]:
        return [shin.calculate_implied_probabilities(odds) for odds in lists]

    np.testing.assert_allclose(devig(lists, "shin"), theirs(), atol=1e-9, rtol=0)
    ways = (theirs, lambda: devig(lists, "shin"), lambda: devig(table, "shin"))
    rounds = [[seconds_of(way) for way in ways] for _ in range(5)]
    baseline, from_lists, from_array = map(min, zip(*rounds, strict=True))
    for given, ours, target in (("lists", from_lists, 40), ("an array", from_array, 80)):
        detail = f"{ours * 1000:.1f} ms against {baseline * 1000:.0f} ms"
        name = f"Shin de-vig from {given}, times as fast as shin"
        yield Figure(name, baseline / ours, detail, at_least=target)
