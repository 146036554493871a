"""Signs requests with a user's Kalshi key, which is RSA or Ed25519."""

import base64
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, padding, rsa

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import system_clock

_PSS = padding.PSS(padding.MGF1(hashes.SHA256()), padding.PSS.DIGEST_LENGTH)


@dataclass(frozen=True)
class KalshiKey:
    key_id: str = field(repr=False)
    private: rsa.RSAPrivateKey | ed25519.Ed25519PrivateKey = field(repr=False)

    def headers(self, method: str, url: str) -> dict[str, str]:
        """Return headers that sign the time, the method and the path, but not the query."""
        stamp = str(system_clock())
        text = f"{stamp}{method}{urlsplit(url).path}".encode()
        if isinstance(self.private, rsa.RSAPrivateKey):
            signature = self.private.sign(text, _PSS, hashes.SHA256())
        else:
            signature = self.private.sign(text)
        return {
            "KALSHI-ACCESS-KEY": self.key_id,
            "KALSHI-ACCESS-TIMESTAMP": stamp,
            "KALSHI-ACCESS-SIGNATURE": base64.b64encode(signature).decode(),
        }


@lru_cache(maxsize=1)
def _private_key(pem: bytes) -> object:
    """Parse a key once, since every read is signed and checking an RSA key is slow."""
    return serialization.load_pem_private_key(pem, None)


def kalshi_key(settings: Settings) -> KalshiKey | None:
    """Load the key. Errors omit the file's name, where a user may have put the key itself."""
    key_id, path = settings.kalshi_key_id, settings.kalshi_key_file
    if key_id is None and path is None:
        return None
    if key_id is None or path is None:
        raise Refusal("not_configured", "Set both kalshi_key_id and kalshi_key_file, or neither.")
    try:
        private = _private_key(path.expanduser().read_bytes())
    except OSError as error:
        raise Refusal(
            "not_configured", f"kalshi_key_file cannot be read: {error.strerror}."
        ) from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        private = None
    if not isinstance(private, rsa.RSAPrivateKey | ed25519.Ed25519PrivateKey):
        raise Refusal(
            "not_configured",
            "kalshi_key_file must be an RSA or Ed25519 private key in PEM, with no passphrase.",
        )
    return KalshiKey(key_id.get_secret_value(), private)
