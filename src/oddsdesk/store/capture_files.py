"""Raw captures, gzipped, each under the SHA-256 of its bytes."""

import gzip
import hashlib
import zlib
from dataclasses import dataclass

from oddsdesk.store.objects import Objects

_COMPRESSION = 3  # Higher levels take twice as long to save a tenth.


def capture_key(sha256: str) -> str:
    return f"captures/{sha256[:2]}/{sha256}.gz"


@dataclass(frozen=True)
class CaptureFiles:
    objects: Objects

    def address(self, sha256: str) -> str:
        return self.objects.address(capture_key(sha256))

    def put(self, sha256: str, raw: bytes) -> None:
        if not self.objects.has(key := capture_key(sha256)):
            self.objects.put(key, gzip.compress(raw, _COMPRESSION, mtime=0))

    def get(self, sha256: str) -> bytes | None:
        """None where the file is absent or no longer matches its name."""
        if (packed := self.objects.get(capture_key(sha256))) is None:
            return None
        try:
            raw = gzip.decompress(packed)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return None
        return raw if hashlib.sha256(raw).hexdigest() == sha256 else None

    def remove(self, sha256: str) -> None:
        self.objects.delete(capture_key(sha256))
