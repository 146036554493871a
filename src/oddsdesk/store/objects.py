"""Raw captures, gzipped, each under the SHA-256 of its bytes."""

import gzip
import hashlib
import zlib
from dataclasses import dataclass
from pathlib import Path

from oddsdesk.disk import write_atomically

CAPTURES_FOLDER = "captures"
_COMPRESSION = 3  # Higher levels take twice as long to save a tenth.


@dataclass(frozen=True)
class CaptureFiles:
    root: Path

    def path(self, sha256: str) -> Path:
        return self.root / sha256[:2] / f"{sha256}.gz"

    def put(self, sha256: str, raw: bytes) -> None:
        if not self.path(sha256).exists():
            write_atomically(self.path(sha256), gzip.compress(raw, _COMPRESSION, mtime=0))

    def get(self, sha256: str) -> bytes | None:
        """None where the file is absent or no longer matches its name."""
        try:
            raw = gzip.decompress(self.path(sha256).read_bytes())
        except (OSError, EOFError, zlib.error):
            return None
        return raw if hashlib.sha256(raw).hexdigest() == sha256 else None

    def remove(self, sha256: str) -> None:
        self.path(sha256).unlink(missing_ok=True)
