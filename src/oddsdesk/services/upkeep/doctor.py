"""`doctor` runs checks that each say what is wrong and what to do about it."""

import os
import secrets
import shutil
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from typing_extensions import TypedDict

from oddsdesk.disk import DiskFull, require_room
from oddsdesk.feeds.base import LiveFeed
from oddsdesk.feeds.registry import LIVE_FEEDS
from oddsdesk.model.contracts import VENUES, Venue
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import CONFIG_FILE, is_secret, read_config
from oddsdesk.model.time import HOUR, system_clock
from oddsdesk.model.version import VERSION
from oddsdesk.services.collect.following import current_status
from oddsdesk.services.collect.refresh import refresh_catalogue
from oddsdesk.services.context import Context
from oddsdesk.services.gate.audit_log import check_signing_key, gate_contexts
from oddsdesk.services.gate.delivery import check_receiver
from oddsdesk.services.gate.reference import check_house_sources
from oddsdesk.services.gate.verification import verify_log
from oddsdesk.services.lookup import HOW_TO_FILL
from oddsdesk.services.markets.live_books import recover_journals
from oddsdesk.services.markets.probes import probe
from oddsdesk.services.markets.session import why_not_called
from oddsdesk.services.recording.recorder import lease_of
from oddsdesk.services.upkeep.inventory import advice_on, find_unknown
from oddsdesk.venues.registry import venue_keys

CheckStatus = Literal["ok", "warning", "failed", "skipped"]
Finding = tuple[CheckStatus, str]

_LOW_DISK_BYTES = 500 * 1024 * 1024
_SAFE_SQLITE = (3, 51, 3)


class Check(TypedDict):
    check: str
    status: CheckStatus
    detail: str


def diagnose(context: Context) -> list[Check]:
    try:
        context.store  # noqa: B018  # Opening it makes the home, and nearly every check needs it.
    except Refusal as refusal:
        failed = Check(check="store", status="failed", detail=refusal.message)
        return [_check(context, "version", _version), failed]
    feeds = {feed.key: partial(_live_feed, feed) for feed in LIVE_FEEDS}
    checks = [_check(context, name, run) for name, run in (_CHECKS | feeds).items()]
    return checks + [check for venue in VENUES for check in _venue(context, venue)]


def _check(context: Context, name: str, run: Callable[[Context], Finding]) -> Check:
    try:
        status, detail = run(context)
    except Refusal as refusal:
        status, detail = "failed", refusal.message
    return Check(check=name, status=status, detail=detail)


def _venue(context: Context, venue: Venue) -> list[Check]:
    """Probe a venue. An unreachable one is only a warning, and a changed one fails."""
    verdicts: dict[str, CheckStatus] = {
        "reachable": "ok",
        "changed": "failed",
        "untried": "skipped",
    }
    try:
        if why := why_not_called(context, venue):
            return [Check(check=venue, status="skipped", detail=why)]
        return [
            Check(
                check=f"{venue} {name}",
                status=verdicts.get(state, "warning"),
                detail=f"{state}. {detail}".strip(),
            )
            for name, state, detail in probe(context, venue)
        ]
    except Refusal as refusal:
        return [Check(check=venue, status="skipped", detail=refusal.message)]


def check_ready(context: Context) -> None:
    """Check the signing key, which a server needs before it takes calls."""
    for own in gate_contexts(context)[:1]:
        check_signing_key(own)


def _version(_: Context) -> Finding:
    return "ok", f"oddsdesk {VERSION} on Python {sys.version.split()[0]}"


def judge_sqlite(version: tuple[int, ...]) -> Finding:
    name = f"SQLite {'.'.join(map(str, version))}"
    if version >= _SAFE_SQLITE:
        return "ok", f"{name}."
    return "warning", (
        f"{name} is older than {'.'.join(map(str, _SAFE_SQLITE))}, which fixed a rare corruption "
        "when several processes write at once. Use a Python with a newer SQLite, and keep backups."
    )


def _sqlite(context: Context) -> Finding:
    if context.settings.database_url:
        return "skipped", "The database is PostgreSQL."
    return judge_sqlite(sqlite3.sqlite_version_info)


def _settings(context: Context) -> Finding:
    offline = " Offline: no feed is called." if context.settings.offline else ""
    path = context.home / CONFIG_FILE
    has_secret = any(is_secret(name) for name in read_config(context.home))
    if has_secret and os.name == "posix" and path.stat().st_mode & 0o077:
        return "warning", f"{path} holds a secret and others can read it. Run chmod 600 on it."
    return "ok", f"Valid.{offline}"


def _home(context: Context) -> Finding:
    require_room(context.home, context.home)
    free = shutil.disk_usage(context.home).free
    detail = f"{context.home}, with {free // 2**20:,} MiB free."
    return (
        ("ok", detail) if free > _LOW_DISK_BYTES else ("warning", f"{detail} Run `oddsdesk prune`.")
    )


def _database(context: Context) -> Finding:
    database = context.store.database
    state = f"{database.address}: {database.check().lower()}"
    with context.store.read() as db:
        events = sum(totals.events for totals in db.events.sport_totals(context.clock()))
        unfinished = db.staging.unfinished()
        markets = sum(db.contracts.counts().values())
    if unfinished:
        return "warning", (
            f"{state}. {unfinished} import(s) are running or were killed; their rows are hidden, "
            "and `oddsdesk prune` removes them after ten quiet minutes."
        )
    held = f"{state}, with {events:,} events and {markets:,} prediction markets."
    if events or markets:
        return "ok", held
    from oddsdesk.store.core.sqlite import DATABASE_FILE

    if context.settings.database_url and (context.home / DATABASE_FILE).exists():
        return "warning", f"{state}, but empty. `oddsdesk migrate` copies this home into it."
    return "warning", HOW_TO_FILL


def _objects(context: Context) -> Finding:
    objects, key = context.store.objects, f"doctor-{secrets.token_hex(8)}"
    objects.put(key, key.encode())
    content = objects.get(key)
    objects.delete(key)
    if content != key.encode():
        return "failed", f"{objects.address()} did not give back what was written to it."
    if context.settings.database_url and not context.settings.object_store_url:
        return "warning", f"Other machines cannot see {objects.address()}. Set object_store_url."
    return "ok", f"{objects.address()} can be written, read and pruned."


def _captures(context: Context) -> Finding:
    with context.store.read() as db:
        hashes = db.captures.on_disk()
    if broken := context.store.files.broken(hashes):
        return "failed", (
            f"{len(broken)} of {len(hashes)} are absent or do not match their hash, such as "
            f"{context.store.files.address(broken[0])}. Restore them from a backup, or delete them "
            "and import their files again, or give them up with `oddsdesk recover "
            "--forget-damaged`."
        )
    return "ok", f"All {len(hashes):,} match their hashes."


def _tapes(context: Context) -> Finding:
    venue_keys(context.settings)
    with suppress(DiskFull):  # The check of the home reports that.
        recover_journals(context)
    with context.store.read() as db:
        files, named = db.recordings.files(), db.tape_follows.recorders()
        idle = [each for each in named if not db.leases.is_held(lease_of(each), system_clock())]
    if broken := context.store.tape_files.broken(files):
        return "failed", (
            f"{len(broken)} of {len(files)} files are absent or do not match their hash, such as "
            f"{context.store.tape_files.address(broken[0])}. Restore them from a backup, import "
            "their stream again with --replace, or give them up with `oddsdesk recover "
            "--forget-damaged`."
        )
    detail = f"All {len(files):,} files match their hashes."
    if idle:
        advice = f"run `oddsdesk record --name {idle[0]}`"
        return "warning", f"{detail} Nothing is recording books that you follow: {advice}."
    return "ok", detail


def _unknown_files(context: Context) -> Finding:
    unknown = find_unknown(context)
    if any(unknown):
        return "warning", advice_on(unknown.counts())
    return "ok", "The database knows every stored file."


def _live_feed(feed: LiveFeed, context: Context) -> Finding:
    settings = context.settings
    if settings.offline or not feed.options(settings).is_configured:
        return "skipped", "Offline." if settings.offline else feed.why_skipped
    detail = f"Reachable, with {refresh_catalogue(context, [feed])} sports."
    status = current_status(context, [feed])
    if not feed.about.is_free:
        quota = status["quota"]
        detail += (
            f" {quota['left']} credits left; {quota['spent']} spent "
            f"and {quota['forecast_spend']} forecast this month."
        )
    if status["following"] and not status["recorder_running"]:
        return "warning", f"{detail} Nothing is recording what you follow: run `oddsdesk record`."
    return "ok", detail


def _gate(context: Context) -> Finding:
    check_receiver(context.settings)
    entries = approvers = waiting = 0
    with context.store.read() as db:
        namespaces = db.audit.namespaces(with_unsigned=True)
    for own in map(context.as_operator, namespaces):
        entries += verify_log(own)["entries"]
        with own.store.read() as db:
            approvers, waiting = approvers + len(db.approvers.all()), waiting + db.outbox.waiting()
    if not approvers:
        return "skipped", "No approver, so no boost can be proposed: `oddsdesk approver add NAME`."
    check_house_sources(context)
    detail = f"{approvers} approver(s); the audit log holds, with {entries:,} entries."
    if waiting:
        return "warning", f"{detail} {waiting} message(s) are undelivered: run `oddsdesk gate`."
    return "ok", detail


def _payments(context: Context) -> Finding:
    with context.store.read() as db:
        in_doubt = db.payments.in_doubt(context.clock() - HOUR)
    if in_doubt:
        return (
            "warning",
            f"{in_doubt} may have been taken with no answer given. See the `payments` table.",
        )
    return (
        ("ok", "None is in doubt.")
        if context.settings.sells_by_the_call
        else ("skipped", "x402 is off.")
    )


_CHECKS: dict[str, Callable[[Context], Finding]] = {
    "version": _version,
    "sqlite": _sqlite,
    "settings": _settings,
    "home": _home,
    "database": _database,
    "objects": _objects,
    "captures": _captures,
    "tapes": _tapes,
    "unknown files": _unknown_files,
    "gate": _gate,
    "payments": _payments,
}
