"""Keeps the desk's signing key outside the database, so access to that alone cannot re-sign."""

from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives import serialization

from oddsdesk.disk import write_atomically
from oddsdesk.model.refusal import Refusal
from oddsdesk.proof.signatures import SigningKey


@dataclass(frozen=True)
class SigningKeyFile:
    path: Path

    def load(self) -> SigningKey:
        try:
            key = serialization.load_pem_private_key(self.path.read_bytes(), None)
        except (OSError, ValueError, TypeError):
            key = None
        if not isinstance(key, SigningKey):
            raise Refusal(
                "not_configured",
                f"The signing key {self.path} cannot be read. Restore it from a backup, or "
                "copy it from another server on this database.",
            )
        return key

    def create_if_absent(self) -> None:
        """Create the key file. Hold the database's write lock, so that only one process does."""
        if not self.path.exists():
            pem = SigningKey.generate().private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.PKCS8,
                serialization.NoEncryption(),
            )
            write_atomically(self.path, pem)
