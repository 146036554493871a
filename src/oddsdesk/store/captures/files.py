"""Stores raw captures gzipped, each under the SHA-256 of its bytes."""

import gzip
import hashlib
import io
import re
import shutil
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from oddsdesk.disk import scratch_folder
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

    def put(self, sha256: str, raw: bytes | Path) -> None:
        if self.has(sha256):
            return
        if isinstance(raw, bytes):
            self.objects.put(capture_key(sha256), gzip.compress(raw, _COMPRESSION, mtime=0))
            return
        with scratch_folder() as folder, raw.open("rb") as file:
            with gzip.GzipFile(folder / "packed", "wb", _COMPRESSION, mtime=0) as packing:
                shutil.copyfileobj(file, packing)
            self.objects.put(capture_key(sha256), folder / "packed")

    def put_each(self, files: Mapping[str, bytes | Path]) -> None:
        """Store files by their hashes. Compressing them and waiting for the disk overlap."""
        list(side_by_side(lambda pair: self.put(*pair), files.items()))

    def get(self, sha256: str) -> bytes | None:
        """Return a capture's bytes, or None if the file is absent or does not match its hash."""
        packed = self.objects.get(capture_key(sha256))
        return gzip.decompress(packed) if packed and _matches(packed, sha256) else None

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
            packed = self.objects.get(capture_key(sha256))
            return None if packed and _matches(packed, sha256) else sha256

        return list(filter(None, side_by_side(unless_sound, hashes)))

    def remove(self, *hashes: str) -> None:
        self.objects.delete(*map(capture_key, hashes))


def _matches(packed: bytes, sha256: str) -> bool:
    try:
        with gzip.open(io.BytesIO(packed)) as raw:
            return hashlib.file_digest(raw, "sha256").hexdigest() == sha256
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
