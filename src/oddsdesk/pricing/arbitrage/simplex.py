"""Solves small linear programmes that are feasible at zero."""

from collections.abc import Sequence

_ZERO = 1e-10


def maximise(
    objective: Sequence[float], *, rows: Sequence[Sequence[float]], limits: Sequence[float]
) -> list[float]:
    """Return the x >= 0 that maximises objective . x, with each row . x at most its limit.

    The limits must not be negative, and the rows must bound the objective. Pivots follow Bland's
    rule, which cannot cycle.
    """
    width, height = len(objective), len(rows)
    table = [
        [*row, *(float(slack == index) for slack in range(height)), limit]
        for index, (row, limit) in enumerate(zip(rows, limits, strict=True))
    ]
    table.append([*objective, *[0.0] * (height + 1)])
    basis = list(range(width, width + height))
    while True:
        column = next((at for at, gain in enumerate(table[-1][:-1]) if gain > _ZERO), None)
        if column is None:
            break
        _, _, leaving = min(
            (max(row[-1], 0.0) / row[column], basis[index], index)
            for index, row in enumerate(table[:-1])
            if row[column] > _ZERO
        )
        pivot = [cell / table[leaving][column] for cell in table[leaving]]
        for index, row in enumerate(table):
            if factor := row[column]:
                table[index] = [cell - factor * by for cell, by in zip(row, pivot, strict=True)]
        table[leaving], basis[leaving] = pivot, column
    values = {variable: row[-1] for variable, row in zip(basis, table[:-1], strict=True)}
    return [max(values.get(variable, 0.0), 0.0) for variable in range(width)]
