"""The desk's one signing key, which the audit log, transcripts, packs and bundles share."""

from oddsdesk.proof.signatures import SigningKey, public_key_of
from oddsdesk.services.context import Context, Transaction


def key_in_write(context: Context, db: Transaction) -> SigningKey:
    """A key is made only where nothing has been signed yet: a lost one must be restored."""
    file = context.store.signing_key
    if not db.transcripts.any() and not db.audit.namespaces():
        file.create_if_absent()
    return file.load()


def signing_key(context: Context) -> SigningKey:
    """Outside a write, since it may need one to make the key."""
    if context.store.signing_key.path.exists():
        return context.store.signing_key.load()
    with context.store.write() as db:
        return key_in_write(context, db)


def public_key(context: Context) -> str:
    """In hex."""
    return public_key_of(signing_key(context))
