"""Makes a Kalshi key, and checks a request's signature as the venue does."""

import base64

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from oddsdesk.model.time import system_clock

KEY_ID = "made-up-key-id"


def is_signed(headers, method, path, public_key):
    stamp = headers.get("kalshi-access-timestamp", "0")
    signature = base64.b64decode(headers.get("kalshi-access-signature", ""))
    pss = padding.PSS(padding.MGF1(hashes.SHA256()), 32)
    scheme = (
        {"padding": pss, "algorithm": hashes.SHA256()}
        if isinstance(public_key, rsa.RSAPublicKey)
        else {}
    )
    try:
        public_key.verify(signature, f"{stamp}{method}{path}".encode(), **scheme)
    except InvalidSignature:
        return False
    return headers["kalshi-access-key"] == KEY_ID and abs(int(stamp) - system_clock()) < 30_000


def write_key(path, key):
    pem = key.private_bytes(
        encoding=serialization.Encoding.PEM,
        format=serialization.PrivateFormat.PKCS8,
        encryption_algorithm=serialization.NoEncryption(),
    )
    path.write_bytes(pem)
    return key.public_key()
