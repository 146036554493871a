"""Logging in to the desk in a browser: as an approver, or with a key to see what it sees."""

from typing import NamedTuple

from oddsdesk.model.access import ALL, LOCAL, Key, Login
from oddsdesk.model.proposals import Approver
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import HOUR
from oddsdesk.proof.credentials import hash_key, new_token
from oddsdesk.services.account import keys
from oddsdesk.services.context import Context
from oddsdesk.services.gate import approvers
from oddsdesk.services.gate.ledger import attempt

LASTS = 12 * HOUR
BROWSER = "browser"

_REFUSED = (
    "That name and passphrase were not accepted. After five wrong passphrases, an approver is "
    "locked out for 15 minutes."
)


class Visitor(NamedTuple):
    context: Context
    """With their namespace and their sight."""
    name: str
    approver: Approver | None


def log_in_as_approver(context: Context, namespace: str, name: str, passphrase: str) -> str:
    """Returns the browser's token. A stranger learns no name, and cannot fill the audit log."""
    context = context.as_operator(keys.namespace_name(namespace or LOCAL))
    with context.store.read() as db:
        named = next((a for a in db.approvers.all() if a.name == name.strip().casefold()), None)
    if named is None or context.clock() < named.locked_until:
        raise Refusal("unauthenticated", _REFUSED)
    try:
        with attempt(context, BROWSER, "log_in") as trying:
            approver = approvers.authenticate(trying, approvers.Claim(name, lambda _: passphrase))
            with context.store.write() as db:
                trying.succeed(db, "An approver logged in.")
    except Refusal as refusal:
        raise (
            refusal if refusal.code == "internal" else Refusal("unauthenticated", _REFUSED)
        ) from None
    return _begin(context, context.namespace, approver.name, hash_key(approver.passphrase_hash))


def log_in_with_key(context: Context, secret: str) -> str:
    try:
        key = keys.authenticate(context, secret.strip())
    except Refusal:
        raise Refusal("unauthenticated", "That key is unknown, expired or revoked.") from None
    return _begin(context, key.namespace, None, key.id)


def log_out(context: Context, token: str) -> None:
    with context.store.write() as db:
        db.logins.remove(hash_key(token))


def visitor_of(context: Context, token: str) -> Visitor | None:
    now = context.clock()
    with context.store.read() as db:
        login = db.logins.get(hash_key(token))
    if login is None or now >= login.expires_at:
        return None
    if login.approver is None:
        (key,) = keys.current_keys(context, [login.proof])
        is_active = key.status(now) == "active"
        return Visitor(context.acting_for(key), key.id, None) if is_active else None
    context = context.as_operator(login.namespace)
    with context.store.read() as db:
        approver, own = db.approvers.get(login.approver), db.keys.own_namespaces()
    if approver is None or hash_key(approver.passphrase_hash) != login.proof:
        return None
    if login.namespace not in own:
        context = context.acting_for(_of_a_guest(login))
    return Visitor(context, approver.name, approver)


def _of_a_guest(login: Login) -> Key:
    """An approver of someone else's namespace gets the gate, and no feed that forbids it."""
    return Key(BROWSER, login.namespace, frozenset({"gate"}), frozenset({ALL}), None, 0)


def _begin(context: Context, namespace: str, approver: str | None, proof: str) -> str:
    token, now = new_token(), context.clock()
    with context.store.write() as db:
        db.logins.add(hash_key(token), Login(namespace, approver, proof, now + LASTS), now)
    return token
