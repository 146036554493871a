"""Lets code that is written for one key at a time read many keys with one query."""

from collections.abc import Callable, Iterable, Mapping
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Batch(Generic[K, V]):
    """A cache that reads every expected key in one query when a missing key is first used."""

    def __init__(self, read: Callable[[set[K]], Mapping[K, V]]) -> None:
        self._read = read
        self._expected: set[K] = set()
        self._held: dict[K, V | None] = {}

    def expect(self, keys: Iterable[K]) -> None:
        self._expected.update(keys)

    def put(self, key: K, value: V) -> None:
        self._held[key] = value

    def get(self, key: K) -> V | None:
        if key not in self._held:
            keys = {each for each in self._expected if each not in self._held} | {key}
            self._expected = set()
            found = self._read(keys)
            self._held |= {each: found.get(each) for each in keys}
        return self._held[key]

    def __getitem__(self, key: K) -> V:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value
