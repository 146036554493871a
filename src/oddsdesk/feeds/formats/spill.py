"""Holds any number of records in bounded memory, by writing them to a temporary file."""

import heapq
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

T = TypeVar("T")

HELD_IN_MEMORY = 100_000
_READ_AT_ONCE = 250
"""A merge holds one block of each run."""


class Spill(Generic[T]):
    """Gives its records back once: sorted if `is_sorted`, and else as they came."""

    def __init__(self, path: Path, kind: type[T], *, is_sorted: bool = False) -> None:
        self._path, self._is_sorted, self._written = path, is_sorted, 0
        self._decode = msgspec.msgpack.Decoder(list[kind]).decode  # type: ignore[valid-type]
        self._held: list[Any] = []
        self._runs: list[list[tuple[int, int]]] = []

    def __len__(self) -> int:
        return self._written + len(self._held)

    def add(self, record: T) -> None:
        self._held.append(record)
        if len(self._held) >= HELD_IN_MEMORY:
            self._write_run()

    def __iter__(self) -> Iterator[T]:
        if not self._runs:
            yield from self._taken()
            return
        self._write_run()
        with self._path.open("rb") as file:

            def records_of(run: list[tuple[int, int]]) -> Iterator[Any]:
                for offset, size in run:
                    file.seek(offset)
                    yield from self._decode(file.read(size))

            runs = map(records_of, self._runs)
            yield from heapq.merge(*runs) if self._is_sorted else chain.from_iterable(runs)
        self._path.unlink()

    def _taken(self) -> list[Any]:
        held, self._held = self._held, []
        self._written += len(held)
        if self._is_sorted:
            held.sort()
        return held

    def _write_run(self) -> None:
        held = self._taken()
        blocks = (held[at : at + _READ_AT_ONCE] for at in range(0, len(held), _READ_AT_ONCE))
        with self._path.open("ab") as file:
            run = [(file.tell(), file.write(msgspec.msgpack.encode(block))) for block in blocks]
        self._runs.append(run)
