"""Loads the desk's one signing key, which the audit log, transcripts, packs and bundles share."""

from oddsdesk.proof.signatures import SigningKey, public_key_of
from oddsdesk.services.context import Context, Transaction


def key_in_write(context: Context, db: Transaction) -> SigningKey:
    """Return the key, making one only if nothing is signed yet: a lost key must be restored."""
    file = context.store.signing_key
    if not db.transcripts.any() and not db.audit.namespaces():
        file.create_if_absent()
    return file.load()


def signing_key(context: Context) -> SigningKey:
    """Return the key. Call this outside a write, since making the key needs one."""
    if context.store.signing_key.path.exists():
        return context.store.signing_key.load()
    with context.store.write() as db:
        return key_in_write(context, db)


def public_key(context: Context) -> str:
    """Return the desk's public key in hex."""
    return public_key_of(signing_key(context))
