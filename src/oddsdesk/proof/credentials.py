"""Makes and hashes passphrases, tokens and API keys. Only their hashes are stored."""

import hashlib
import hmac
import re
import secrets
import unicodedata

KEY_PREFIX = "odk_"

_SCRYPT = (2**15, 8, 3)  # N, r and p: 32 MiB and about a quarter of a second a guess.
_TOKEN_BYTES = 24
_TOKEN = re.compile(
    rf"(od[tk]_)?(?<![0-9a-f])[0-9a-f]{{{2 * _TOKEN_BYTES}}}(?![0-9a-f])", re.IGNORECASE
)


def hash_passphrase(passphrase: str) -> str:
    salt = secrets.token_hex(16)
    return ":".join(["scrypt", *map(str, _SCRYPT), salt, _scrypt(passphrase, salt, *_SCRYPT)])


def passphrase_matches(passphrase: str, stored: str) -> bool:
    _, n, r, p, salt, expected = stored.split(":")
    return hmac.compare_digest(_scrypt(passphrase, salt, int(n), int(r), int(p)), expected)


def new_token() -> str:
    return f"odt_{secrets.token_hex(_TOKEN_BYTES)}"


def hash_token(token: str, bound_to: str) -> str:
    """Hash a token together with what it is for, so that it is valid for nothing else."""
    return hashlib.sha256(f"{bound_to}\n{token}".encode()).hexdigest()


def token_matches(token: str, bound_to: str, stored: str | None) -> bool:
    return hmac.compare_digest(hash_token(token, bound_to), stored or "")


def new_key() -> str:
    return f"{KEY_PREFIX}{secrets.token_hex(_TOKEN_BYTES)}"


def hash_key(key: str) -> str:
    """Hash an API key. A key is too long to guess, so a fast hash is enough."""
    return hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()


def without_tokens(text: str) -> str:
    return _TOKEN.sub("[token]", text)


def _scrypt(passphrase: str, salt: str, n: int, r: int, p: int) -> str:
    # Keyboards differ in how they compose an accent.
    typed = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
    return hashlib.scrypt(typed, salt=bytes.fromhex(salt), n=n, r=r, p=p, maxmem=2**28).hex()
