"""Creates, changes and authenticates API keys."""

import re
import secrets
from collections.abc import Collection, Iterable

from typing_extensions import TypedDict

from oddsdesk.model.access import ALL, LOCAL, Key
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.sources import is_listed, source_key
from oddsdesk.model.time import Instant, optional_time, rfc3339
from oddsdesk.model.venues import VENUES
from oddsdesk.proof.credentials import hash_key, new_key
from oddsdesk.services.context import Context, Transaction

ENDED = "This key was revoked, has expired or has lost a grant."

_WITH_TRANSCRIPTS = ("mentions", "evidence", "sim")
"""These toolsets need a key with a source, since the store cannot hide transcripts by source."""
_NAMESPACE = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


class KeyRow(TypedDict):
    key_id: str
    namespace: str
    own_namespace: bool
    status: str
    toolsets: list[str]
    sources: list[str]
    credits_left: int | None
    created_at: str
    expires_at: str | None


def row_of(key: Key, now: Instant) -> KeyRow:
    return KeyRow(
        key_id=key.id,
        namespace=key.namespace,
        own_namespace=key.is_own,
        status=key.status(now),
        toolsets=sorted(key.toolsets),
        sources=sorted(key.sources),
        credits_left=key.credits,
        created_at=rfc3339(key.created_at),
        expires_at=optional_time(key.expires_at),
    )


def authenticate(context: Context, secret: str | None, namespace: str | None = None) -> Key:
    """Return the key, read anew every time so that a revocation holds at once on every server."""
    if not secret:
        raise unauthenticated(context, "This request has no key.")
    with context.store.read() as db:
        key = db.keys.by_hash(hash_key(secret))
    if key is None:
        raise unauthenticated(context, "This key is not known here.")
    if (status := key.status(context.clock())) != "active":
        raise unauthenticated(context, f"This key is {status}.")
    if namespace is not None and namespace.lower() != key.namespace:
        raise Refusal("forbidden", "This key is not of the namespace that the request names.")
    return key


def unauthenticated(context: Context, cause: str) -> Refusal:
    how = context.settings.key_help or (
        "This desk's operator makes one with `oddsdesk key create --namespace NAME --grant odds "
        "--source all`."
    )
    return Refusal("unauthenticated", f"{cause} Send a key as `Authorization: Bearer KEY`. {how}")


def require_grant(key: Key, toolset: str) -> None:
    if toolset not in key.toolsets:
        raise Refusal(
            "forbidden",
            f"This key is not granted {toolset}. get_coverage shows what it has, and the operator "
            f"adds to that with `oddsdesk key grant {key.id} --grant {toolset}`.",
        )
    if toolset in _WITH_TRANSCRIPTS and not key.sources:
        raise Refusal(
            "forbidden",
            "This key has no source, so it reads no data. The operator adds one with "
            f"`oddsdesk key grant {key.id} --source NAME`.",
        )


def lapsed_keys(context: Context, keys: Collection[Key]) -> set[Key]:
    """Return the keys that have ended, or lost a grant, since they were read."""
    current = {key.id: key for key in current_keys(context, {key.id for key in keys})}
    now = context.clock()
    return {k for k in keys if k.id not in current or not current[k.id].still_covers(k, now)}


def require_unchanged(context: Context, key: Key) -> None:
    if lapsed_keys(context, [key]):
        raise Refusal("unauthenticated", ENDED)


def current_keys(context: Context, ids: Collection[str] | None = None) -> list[Key]:
    with context.store.read() as db:
        return db.keys.all(ids)


def namespace_name(typed: str) -> str:
    name = typed.strip().lower()
    if not _NAMESPACE.fullmatch(name):
        raise Refusal("invalid_argument", "A namespace is up to 40 letters, digits, - and _.")
    return name


def create_key(
    context: Context,
    namespace: str,
    toolsets: Iterable[str] = (),
    sources: Iterable[str] = (),
    credits: int | None = None,
    expires_at: Instant | None = None,
) -> tuple[str, Key]:
    """Create a key and return its secret this once. Only the secret's hash is kept."""
    secret, key_id = new_key(), f"key_{secrets.token_hex(6)}"
    key = Key(
        id=key_id,
        toolsets=frozenset(toolsets),
        sources=_sources(sources),
        namespace=namespace_name(namespace),
        credits=credits,
        created_at=context.clock(),
        expires_at=expires_at,
    )
    with context.store.write() as db:
        db.keys.add(key, hash_key(secret))
        return secret, _find(db, key_id)


def change_grants(
    context: Context,
    named: str,
    toolsets: Iterable[str],
    sources: Iterable[str],
    *,
    remove: bool = False,
) -> Key:
    with context.store.write() as db:
        key, asked = _find(db, named), _sources(sources)
        if key.revoked_at is not None and not remove:
            raise Refusal("invalid_argument", "This key is revoked for good. Create another.")
        if remove and ALL in key.sources and asked and ALL not in asked:
            raise Refusal(
                "invalid_argument",
                "This key has all sources. Remove `all`, then grant those that it keeps.",
            )
        if remove and (lacked := sorted(asked - key.sources - {ALL})):
            raise Refusal(
                "invalid_argument",
                f"This key has no source {lacked[0]}, so nothing was removed. It has: "
                f"{', '.join(sorted(key.sources)) or 'none'}.",
            )
        change = frozenset.difference if remove else frozenset.union
        key = key._replace(
            toolsets=change(key.toolsets, toolsets),
            sources=frozenset() if remove and ALL in asked else change(key.sources, asked),
        )
        db.keys.change(key)
    return key


def add_credits(context: Context, named: str, credits: int | None) -> Key:
    with context.store.write() as db:
        db.keys.add_credits(_find(db, named).id, credits)
        return _find(db, named)


def set_expiry(context: Context, named: str, expires_at: Instant) -> Key:
    with context.store.write() as db:
        db.keys.change(key := _find(db, named)._replace(expires_at=expires_at))
    return key


def revoke_key(context: Context, named: str) -> Key:
    with context.store.write() as db:
        key = _find(db, named)
        db.keys.change(key := key._replace(revoked_at=key.revoked_at or context.clock()))
    return key


def mark_namespace(context: Context, namespace: str, *, is_own: bool) -> list[str]:
    """Mark a namespace as the operator's own or not, and return all those that are."""
    if (name := namespace_name(namespace)) == LOCAL and not is_own:
        raise Refusal("invalid_argument", f"The namespace {LOCAL} is always the operator's own.")
    with context.store.write() as db:
        db.keys.mark_own(name, is_own)
        return db.keys.own_namespaces()


def unknown_sources(context: Context, typed: Iterable[str]) -> list[str]:
    """Return the unknown names. Most are slips, but a new book may be granted ahead of its odds."""
    names = {name for name in _sources(typed) - {ALL, *VENUES} if not is_listed(name)}
    if not names:
        return []
    with context.store.read() as db:
        return sorted(names - {totals.source for totals in db.captures.source_totals()})


def _sources(typed: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(None, map(source_key, typed)))


def _find(db: Transaction, named: str) -> Key:
    """Return a key by its id or, for one that has leaked, by its secret."""
    key = next(iter(db.keys.all([named.strip()])), None) or db.keys.by_hash(hash_key(named.strip()))
    if key is None:
        raise Refusal("not_found", "No key has this id. See `oddsdesk key list`.")
    return key
