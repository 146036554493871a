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
    # Both are given plain lists, so converting and validating them is inside the time.
    markets = np.maximum(
        np.round(1 / chances / random.uniform(1.02, 1.09, (MARKETS, 1)), 2), 1.01
    ).tolist()

    def theirs() -> list[list[float]]:
        return [shin.calculate_implied_probabilities(odds) for odds in markets]

    np.testing.assert_allclose(devig(markets, "shin"), theirs(), atol=1e-9, rtol=0)
    rounds = [(seconds_of(theirs), seconds_of(lambda: devig(markets, "shin"))) for _ in range(5)]
    baseline, ours = map(min, zip(*rounds, strict=True))
    detail = f"{ours * 1000:.0f} ms against {baseline * 1000:.0f} ms"
    yield Figure("Shin de-vig, times as fast as shin", baseline / ours, detail, at_least=20)
