"""Signs JSON objects with Ed25519. Keys and signatures are written in hex."""

from collections.abc import Mapping
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from oddsdesk.proof.canonical import canonical

SigningKey = Ed25519PrivateKey


def public_key_of(key: SigningKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def sign(key: SigningKey, kind: str, statement: Mapping[str, Any]) -> dict[str, Any]:
    """Sign a statement with its `kind`, so that one sort of statement cannot pass for another."""
    signed = {"kind": kind, **statement, "public_key": public_key_of(key)}
    return signed | {"signature": key.sign(canonical(signed)).hex()}


def fault_of(signed: Mapping[str, Any], public_key: str | None) -> str | None:
    """Return why a signature is invalid, or None. It must be by `public_key`, if one is given."""
    statement = {name: value for name, value in signed.items() if name != "signature"}
    try:
        signature = bytes.fromhex(signed["signature"])
        signer = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signed["public_key"]))
        signer.verify(signature, canonical(statement))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        return "its signature does not match it"
    if signature.hex() != signed["signature"]:
        return "its signature was respelt"
    return None if public_key in (None, signed["public_key"]) else "it is signed with another key"
