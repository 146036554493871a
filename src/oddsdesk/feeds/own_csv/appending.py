"""When the rows of a log without times were seen: each at the first import that held it."""

import hashlib
import io
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from oddsdesk.feeds.formats.tables import decode
from oddsdesk.model.responses import ReadOptions, Version


class FirstImports:
    def __init__(self, raw: bytes, options: ReadOptions) -> None:
        earlier = list(_beginnings(raw, options.versions))
        while earlier and not earlier[-1].is_active:
            earlier.pop()
        self._last_lines = [_line_count(raw[: version.size]) for version in earlier]
        self._versions = [*earlier, Version(len(raw), "", options.captured_at, options.now, True)]

    def of_line(self, line: int) -> Version:
        return self._versions[bisect_left(self._last_lines, line)]


def _beginnings(raw: bytes, versions: Sequence[Version]) -> Iterator[Version]:
    """Yield the versions with which the file begins, shortest first and each at its last import."""
    latest = {(version.size, version.sha256): version for version in versions}
    hasher, hashed = hashlib.sha256(), 0
    for (size, sha256), version in sorted(latest.items()):
        if size < len(raw):
            hasher.update(raw[hashed:size])
            hashed = size
            if hasher.hexdigest() == sha256:
                yield version


def _line_count(raw: bytes) -> int:
    return sum(1 for _ in io.StringIO(decode(raw), newline=""))
