"""Manages and authenticates the people who may approve boosts."""

import re
from collections.abc import Callable
from typing import NamedTuple

from typing_extensions import TypedDict

from oddsdesk.model.proposals import Approver
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import MINUTE, rfc3339
from oddsdesk.proof.credentials import hash_passphrase, passphrase_matches
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.audit_log import Attempt, attempt

MAX_FAILURES = 5
LOCKED_FOR = 15 * MINUTE
SHORTEST_PASSPHRASE = 8
TERMINAL = "terminal"
"""The audit log names this actor until a passphrase has shown who is at the terminal."""

_NAME = re.compile(r"[^\W_][\w .@'-]{0,39}")

PassphrasePrompt = Callable[[], str]


class Credentials(NamedTuple):
    """Holds the name that someone gives, and a function that asks for their passphrase."""

    name: str | None
    passphrase: Callable[[str], str]


class ApproverRow(TypedDict):
    name: str
    telegram_id: int | None
    locked_until: str | None


def actor_of(approver: Approver) -> str:
    return f"approver:{approver.name}"


def authenticate(trying: Attempt, credentials: Credentials) -> Approver:
    """Check an approver's passphrase. Count the try first, so parallel guesses get no more."""
    context = trying.context
    with context.store.read() as db:
        name = _find(db, credentials.name).name
    trying.details["claimed"] = name
    passphrase = credentials.passphrase(name)
    with context.store.write() as db:
        approver, now = _find(db, name), context.clock()
        if now < approver.locked_until:
            raise Refusal(
                "rate_limited",
                f"Too many wrong passphrases. Try again after {rfc3339(approver.locked_until)}.",
            )
        failures = approver.failures % MAX_FAILURES + 1
        locked_until = now + LOCKED_FOR if failures == MAX_FAILURES else 0
        db.approvers.put(approver._replace(failures=failures, locked_until=locked_until))
    if not passphrase_matches(passphrase, approver.passphrase_hash):
        raise Refusal(
            "unauthenticated",
            f"Wrong passphrase. {MAX_FAILURES - failures} more can be tried before a pause.",
        )
    with context.store.write() as db:
        db.approvers.put(_find(db, name)._replace(failures=0, locked_until=0))
    trying.actor = actor_of(approver)
    del trying.details["claimed"]
    return approver


def list_approvers(context: Context) -> list[ApproverRow]:
    with context.store.read() as db:
        return [_row(context, approver) for approver in db.approvers.all()]


def add_approver(
    context: Context,
    name: str,
    telegram_id: int | None,
    sponsor: Credentials,
    ask: PassphrasePrompt,
) -> ApproverRow:
    """Add an approver. The first needs no sponsor, so add one before connecting an agent."""
    with attempt(context, TERMINAL, "add_approver") as trying:
        name = name.strip().casefold()
        if not _NAME.fullmatch(name):
            raise Refusal(
                "invalid_argument", "A name is up to 40 letters, digits, spaces and . @ ' - _"
            )
        with context.store.read() as db:
            _check_free(db, name, telegram_id, is_new=True)
            is_first = not db.approvers.all()
        if not is_first:
            authenticate(trying, sponsor)
        approver = Approver(name, _new_hash(ask()), telegram_id)
        with context.store.write() as db:
            if is_first and db.approvers.all():
                raise Refusal(
                    "forbidden", "Somebody became the first approver meanwhile. Ask them."
                )
            _check_free(db, name, telegram_id, is_new=True)
            _store(
                db,
                approver,
                trying,
                "The first approver was added." if is_first else "An approver was added.",
            )
    return _row(context, approver)


def update_approver(
    context: Context,
    credentials: Credentials,
    telegram_id: int | None,
    ask: PassphrasePrompt | None,
) -> ApproverRow:
    """Change one's own passphrase or Telegram id. An id of 0 removes it, and None keeps it."""
    with attempt(context, TERMINAL, "update_approver") as trying:
        name = authenticate(trying, credentials).name
        new_hash = ask and _new_hash(ask())
        with context.store.write() as db:
            _check_free(db, name, telegram_id, is_new=False)
            old = _find(db, name)
            approver = old._replace(
                passphrase_hash=new_hash or old.passphrase_hash,
                telegram_id=old.telegram_id if telegram_id is None else telegram_id or None,
            )
            _store(
                db,
                approver,
                trying,
                "The passphrase was changed." if new_hash else "The approver was changed.",
            )
    return _row(context, approver)


def remove_approver(context: Context, name: str, sponsor: Credentials) -> None:
    with attempt(context, TERMINAL, "remove_approver") as trying:
        authenticate(trying, sponsor)
        with context.store.write() as db:
            trying.details["name"] = name = _find(db, name).name
            if len(db.approvers.all()) == 1:
                raise Refusal(
                    "forbidden", "The last approver stays, or anyone could become the first again."
                )
            db.approvers.remove(name)
            for proposal in db.proposals.holding_liability():
                if proposal.status == "approved" and proposal.decided_by == name:
                    undecided = dict.fromkeys(("decided_by", "approved_terms", "token_hash"))
                    db.proposals.change(proposal, status="pending", **undecided)
                    trying.details.setdefault("approvals_voided", []).append(proposal.id)
            trying.succeed(db, "An approver was removed.")


def _find(db: Transaction, name: str | None) -> Approver:
    """Return the named approver. If there is only one, the name may be left out."""
    known = db.approvers.all()
    found = [each for each in known if name is None or each.name == name.strip().casefold()]
    if len(found) == 1:
        return found[0]
    if not known:
        raise Refusal(
            "not_configured", "There is no approver yet. Run `oddsdesk approver add NAME`."
        )
    raise Refusal(
        "not_found" if name else "invalid_argument",
        "No approver has this name." if name else "Say with --as which approver you are.",
        alternatives=[{"name": each.name} for each in known],
    )


def _check_free(db: Transaction, name: str, telegram_id: int | None, *, is_new: bool) -> None:
    if is_new and db.approvers.get(name):
        raise Refusal(
            "invalid_argument", "An approver has this name already. See `approver update`."
        )
    if telegram_id and any(
        a.telegram_id == telegram_id and a.name != name for a in db.approvers.all()
    ):
        raise Refusal("invalid_argument", "Another approver has this Telegram id.")


def _new_hash(passphrase: str) -> str:
    if len(passphrase.strip()) < SHORTEST_PASSPHRASE:
        raise Refusal(
            "invalid_argument", f"A passphrase needs {SHORTEST_PASSPHRASE} characters or more."
        )
    return hash_passphrase(passphrase)


def _store(db: Transaction, approver: Approver, trying: Attempt, reason: str) -> None:
    db.approvers.put(approver)
    trying.details |= {"name": approver.name, "telegram_id": approver.telegram_id}
    trying.succeed(db, reason)


def _row(context: Context, approver: Approver) -> ApproverRow:
    is_locked = approver.locked_until > context.clock()
    locked_until = rfc3339(approver.locked_until) if is_locked else None
    return ApproverRow(
        name=approver.name, telegram_id=approver.telegram_id, locked_until=locked_until
    )
