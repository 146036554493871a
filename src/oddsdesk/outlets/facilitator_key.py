"""Authenticates the desk to an x402 facilitator, with a bearer token or Coinbase's JWT."""

import base64
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import seconds, system_clock

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519

_TOKEN_SECONDS = 120
_SEED_BYTES = 32


@dataclass(frozen=True)
class FacilitatorKey:
    key_id: str | None
    secret: str = field(repr=False)

    def token_for(self, url: str) -> str:
        """Return the bearer token for one POST. Without a key id, that is the secret itself."""
        if self.key_id is None:
            if not (self.secret.isascii() and self.secret.isprintable()):
                raise _unusable("a token on one line, unless x402_facilitator_key_id is set")
            return self.secret
        import jwt

        now, address = seconds(system_clock()), urlsplit(url)
        claims = {
            "iss": "cdp",
            "sub": self.key_id,
            "aud": ["cdp_service"],
            "nbf": now,
            "exp": now + _TOKEN_SECONDS,
            "uris": [f"POST {address.netloc}{address.path}"],
        }
        header = {"kid": self.key_id, "nonce": secrets.token_hex(16)}
        return jwt.encode(claims, *self._private_key(), headers=header)

    def _private_key(self) -> "tuple[ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey, str]":
        """Return the key and its algorithm. Coinbase's key files write a PEM on one line."""
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric import ec, ed25519
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        with suppress(ValueError):
            if len(pair := base64.b64decode(self.secret, validate=True)) == 2 * _SEED_BYTES:
                return ed25519.Ed25519PrivateKey.from_private_bytes(pair[:_SEED_BYTES]), "EdDSA"
        with suppress(ValueError, TypeError, UnsupportedAlgorithm):
            key = load_pem_private_key(self.secret.replace("\\n", "\n").encode(), None)
            if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1):
                return key, "ES256"
        raise _unusable("an Ed25519 key in base64 or a P-256 key in PEM, as Coinbase issues them")


def _unusable(wanted: str) -> Refusal:
    return Refusal("not_configured", f"x402_facilitator_secret must be {wanted}.")
