"""Puts probabilities in order with the least change."""

from collections.abc import Container, Sequence


def falling(
    values: Sequence[float], weights: Sequence[float] = (), *, tied: Container[int] = ()
) -> list[float]:
    """Return values that never rise, by weighted isotonic regression.

    Neighbours that are out of order take their mean. So does each index in `tied` with the one
    before it.
    """
    runs: list[tuple[float, float, int]] = []  # Each has a mean, a weight and a number of values.
    for index, value in enumerate(values):
        mean, weight, count, is_tied = value, weights[index] if weights else 1.0, 1, index in tied
        while runs and (is_tied or runs[-1][0] < mean):
            earlier_mean, earlier_weight, earlier_count = runs.pop()
            mean += (earlier_mean - mean) * earlier_weight / (earlier_weight + weight)
            weight += earlier_weight
            count += earlier_count
            is_tied = False
        runs.append((mean, weight, count))
    return [mean for mean, _, count in runs for _ in range(count)]
