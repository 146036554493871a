"""Stores raw captures gzipped, each under the SHA-256 of its bytes."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

from oddsdesk.store.core.objects import Objects, side_by_side

_FOLDER = "captures"
_KEY = re.compile(rf"{_FOLDER}/([0-9a-f]{{2}})/(?P<sha256>\1[0-9a-f]{{62}})\.gz")
_COMPRESSION = 3  # Higher levels take twice as long to save a tenth.


def capture_key(sha256: str) -> str:
    return f"{_FOLDER}/{sha256[:2]}/{sha256}.gz"


@dataclass(frozen=True)
class CaptureFiles:
    objects: Objects

    def address(self, sha256: str) -> str:
        return self.objects.address(capture_key(sha256))

    def has(self, sha256: str) -> bool:
        return self.objects.has(capture_key(sha256))

    def put(self, sha256: str, raw: bytes) -> None:
        if not self.has(sha256):
            self.objects.put(capture_key(sha256), gzip.compress(raw, _COMPRESSION, mtime=0))

    def get(self, sha256: str) -> bytes | None:
        """Return a capture's bytes, or None if the file is absent or does not match its hash."""
        if (packed := self.objects.get(capture_key(sha256))) is None:
            return None
        try:
            raw = gzip.decompress(packed)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return None
        return raw if hashlib.sha256(raw).hexdigest() == sha256 else None

    def stored(self) -> set[str]:
        """Return the hash of every capture file, whether the database knows it or not."""
        named = map(_KEY.fullmatch, self.objects.list(_FOLDER))
        return {match["sha256"] for match in named if match}

    def absent(self, hashes: Iterable[str]) -> list[str]:
        stored = self.stored()
        return [sha256 for sha256 in hashes if sha256 not in stored]

    def broken(self, hashes: Iterable[str]) -> list[str]:
        """Return the hashes whose files are absent or altered."""

        def unless_sound(sha256: str) -> str | None:
            return sha256 if self.get(sha256) is None else None

        return list(filter(None, side_by_side(unless_sound, hashes)))

    def remove(self, *hashes: str) -> None:
        self.objects.delete(*map(capture_key, hashes))
