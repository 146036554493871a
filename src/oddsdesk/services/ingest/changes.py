"""Puts imports into effect and takes them out, inside the caller's transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from oddsdesk.model.imports import TAPE_KINDS, Amounts, FileImport, no_amounts
from oddsdesk.model.time import Instant

if TYPE_CHECKING:
    from oddsdesk.store.home import Store, Transaction


@dataclass
class Change:
    """Records what was added and removed by bringing some imports in and taking others out."""

    coming: Sequence[FileImport] = ()
    going: Sequence[FileImport] = ()
    added: Amounts = field(default_factory=no_amounts)
    removed: Amounts = field(default_factory=no_amounts)
    unmatched_events: set[str] = field(default_factory=set)
    """Removed events that share neither a name nor a start with any that came in."""
    notes: list[str] = field(default_factory=list)


class _RollBack(Exception):
    pass


@contextmanager
def writing(store: "Store", *, dry_run: bool) -> Iterator["Transaction"]:
    """Open a write. A dry run does the same work and rolls it back, so its counts are exact."""
    with suppress(_RollBack), store.write() as db:
        yield db
        if dry_run:
            raise _RollBack


def exchange(
    db: "Transaction", coming: Sequence[FileImport], going: Sequence[FileImport], now: Instant
) -> Change:
    """Make `coming` active and hide what only `going` holds. With both, it is a replacement."""
    coming_ids, going_ids = [each.id for each in coming], [each.id for each in going]
    _set_states(db, coming, going, now)
    for import_id in coming_ids:
        db.file_imports.prefer_visible_copies(import_id)
    # Showing comes first, so that a price in both versions counts as neither added nor removed.
    shown = db.visibility.switch(db.file_imports.hidden_captures(coming_ids), visible=True)
    change = Change(coming, going, added=shown.amounts)
    change.added["recordings"] = sum(each.kind in TAPE_KINDS for each in coming)
    if not going:
        return change
    hidden = db.visibility.switch(db.file_imports.unwanted_captures(going_ids), visible=False)
    change.removed = hidden.amounts
    change.removed["recordings"] = sum(each.kind in TAPE_KINDS for each in going)
    marks = {mark for matchup in shown.events.values() for mark in matchup}
    change.unmatched_events = {
        key for key, lost in hidden.lost_events.items() if marks.isdisjoint(lost)
    }
    if hidden.unpriced_markets:
        change.notes.append(
            f"{hidden.unpriced_markets:,} market(s) stay in the catalogue by name, with no price "
            "until they are listed again."
        )
    if proposals := db.file_imports.proposals_citing(going_ids):
        change.notes.append(
            f"{len(proposals):,} proposal(s) rest on the removed import. Its captures are kept, so "
            "their receipts and the audit log can still be checked."
        )
    return change


def _set_states(
    db: "Transaction", coming: Sequence[FileImport], going: Sequence[FileImport], now: Instant
) -> None:
    records = db.file_imports
    returning = [each.id for each in coming if each.state != "active"]
    records.change(returning, state="active", changed_at=now, replaced_by=None)
    going_ids = [each.id for each in going]
    if not (coming and going):
        records.change(going_ids, state="removed", changed_at=now)
        return
    turn, newest = records.next_turn(), coming[-1].id
    records.change(going_ids, state="replaced", changed_at=now, replaced_by=newest, turn=turn)
    records.join_families({each.family for each in (*coming, *going)}, turn)
    records.change([each.id for each in (*coming, *going)], family=turn)
