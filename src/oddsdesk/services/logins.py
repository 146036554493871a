"""Logs people in to the browser desk, as an approver, with an API key or as the operator."""

import hmac
from typing import NamedTuple

from oddsdesk.model.access import ALL, LOCAL, Key, Login
from oddsdesk.model.proposals import Approver
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY, HOUR, MINUTE, Instant
from oddsdesk.proof.credentials import hash_key, new_token, passphrase_matches
from oddsdesk.services.account import keys
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.approvers import LOCKED_FOR, MAX_FAILURES, actor_of
from oddsdesk.services.gate.audit_log import Attempt

LASTS = 12 * HOUR
KNOWN_FOR = 365 * DAY
BROWSER = "browser"

_OPERATOR, _TICKET = "operator", "ticket"
_TICKET_LASTS = 2 * MINUTE

_REFUSED = (
    "That name and passphrase were not accepted. After five wrong passphrases, a name is paused "
    "for 15 minutes, except at a terminal and in browsers where it has logged in before."
)


class Visitor(NamedTuple):
    context: Context
    """The context with the visitor's namespace and grants."""
    name: str
    approver: Approver | None


class Admission(NamedTuple):
    token: str
    mark: str
    """A cookie value that shows this browser once had the right passphrase. It grants no access."""


def log_in_as_approver(
    context: Context, namespace: str, name: str, passphrase: str, mark: str = ""
) -> Admission:
    """Check an approver's passphrase, and start a browser session.

    A stranger learns no name, cannot fill the audit log, and uses up only strangers' tries.
    """
    context = context.as_operator(keys.namespace_name(namespace or LOCAL))
    with context.store.read() as db:
        approver = next((a for a in db.approvers.all() if a.name == name.strip().casefold()), None)
    if approver is None:
        raise Refusal("unauthenticated", _REFUSED)
    browser = mark.partition(".")[0]
    is_known = hmac.compare_digest(hash_key(mark), hash_key(_mark(context, approver, browser)))
    own, shared = _tries(context, approver, browser), _tries(context, approver, None)
    with context.store.write() as db:
        if is_known and _take_one(db, own, context.clock(), KNOWN_FOR):
            to_renew = own
        elif _take_one(db, shared, context.clock(), LOCKED_FOR):
            to_renew = own + shared if is_known else shared
        else:
            raise Refusal("unauthenticated", _REFUSED)
    if not passphrase_matches(passphrase, approver.passphrase_hash):
        guess = Attempt(context, BROWSER, "log_in", details={"claimed": approver.name})
        guess.refuse(Refusal("unauthenticated", "Wrong passphrase."))
        raise Refusal("unauthenticated", _REFUSED)
    with context.store.write() as db:
        for each in to_renew:
            db.leases.release(each, BROWSER)
        Attempt(context, actor_of(approver), "log_in").succeed(db, "An approver logged in.")
    token = _begin(context, context.namespace, approver.name, hash_key(approver.passphrase_hash))
    return Admission(token, mark if is_known else _mark(context, approver, new_token()))


def log_in_with_key(context: Context, secret: str) -> str:
    try:
        key = keys.authenticate(context, secret.strip())
    except Refusal:
        raise Refusal("unauthenticated", "That key is unknown, expired or revoked.") from None
    return _begin(context, key.namespace, None, key.id)


def new_ticket(context: Context) -> str:
    """Return a secret that one browser can soon exchange for the operator's login."""
    return _begin(context, LOCAL, None, _TICKET, _TICKET_LASTS)


def log_in_with_ticket(context: Context, ticket: str) -> str:
    """Use a ticket up. Its login cannot decide, since an agent can run the command that made it."""
    with context.store.write() as db:
        held = db.logins.get(hash_key(ticket))
        if held is None or held.proof != _TICKET or context.clock() >= held.expires_at:
            raise Refusal("unauthenticated", "That link has been used or has expired.")
        db.logins.remove(hash_key(ticket))
    return _begin(context, LOCAL, None, _OPERATOR)


def log_out(context: Context, token: str) -> None:
    with context.store.write() as db:
        db.logins.remove(hash_key(token))


def visitor_of(context: Context, token: str) -> Visitor | None:
    now = context.clock()
    with context.store.read() as db:
        login = db.logins.get(hash_key(token))
    if login is None or now >= login.expires_at or login.proof == _TICKET:
        return None
    if login.proof == _OPERATOR:
        return Visitor(context.as_operator(), _OPERATOR, None)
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
    """Return a guest namespace's approver's grants: the gate, and no restricted feed."""
    return Key(BROWSER, login.namespace, frozenset({"gate"}), frozenset({ALL}), None, 0)


def _begin(
    context: Context, namespace: str, approver: str | None, proof: str, lasts: int = LASTS
) -> str:
    token, now = new_token(), context.clock()
    with context.store.write() as db:
        db.logins.add(hash_key(token), Login(namespace, approver, proof, now + lasts), now)
    return token


def _seal(context: Context, approver: Approver, text: str) -> str:
    """Return an HMAC keyed by the salted passphrase hash, so that a new passphrase voids it."""
    message = f"{context.namespace}\n{approver.name}\n{text}".encode(errors="surrogatepass")
    return hmac.new(approver.passphrase_hash.encode(), message, "sha256").hexdigest()


def _mark(context: Context, approver: Approver, browser: str) -> str:
    return f"{browser}.{_seal(context, approver, f'mark {browser}')}"


def _tries(context: Context, approver: Approver, browser: str | None) -> list[str]:
    """Return the leases that count one known browser's tries, or those that all others share."""
    whose = _seal(context, approver, "strangers" if browser is None else f"tries {browser}")
    return [f"login-{whose}-{number}" for number in range(MAX_FAILURES)]


def _take_one(db: Transaction, tries: list[str], now: Instant, lasts: int) -> bool:
    """Use up one try, if any is left. Do so before checking, so parallel guesses get no more."""
    free = next((each for each in tries if not db.leases.is_held(each, now)), None)
    return free is not None and db.leases.take(free, BROWSER, now, now + lasts)
