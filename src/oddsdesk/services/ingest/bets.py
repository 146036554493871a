"""Adds the bets of a file or an account to the ledger, and updates those that have settled."""

import hashlib
from collections.abc import Sequence

from msgspec.structs import replace
from typing_extensions import TypedDict

from oddsdesk.model.bets import MAX_BETS, Bet
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Context, Transaction


class BetCounts(TypedDict):
    added: int
    updated: int
    already_held: int
    removed_earlier: int
    batch: str | None
    """The id by which all that were added can be removed."""


def take_bets(context: Context, bets: Sequence[Bet], *, dry_run: bool = False) -> BetCounts:
    with context.store.read() if dry_run else context.store.write() as db:
        held = db.ledger.named([bet.bet_id for bet in bets])
        new = [bet for bet in bets if bet.bet_id not in held]
        pairs = ((held[bet.bet_id][0], bet) for bet in bets if bet.bet_id in held)
        updated = [now for was, stated in pairs if (now := _merged(was, stated)) != was]
        require_room(db, len(new))
        batch = (
            "batch_" + hashlib.sha256("".join(it.bet_id for it in new).encode()).hexdigest()[:12]
        )
        if not dry_run:
            db.ledger.put([*new, *updated], batch)
    return BetCounts(
        added=len(new),
        updated=len(updated),
        already_held=len(held) - len(updated),
        removed_earlier=sum(is_removed for _, is_removed in held.values()),
        batch=batch if new and not dry_run else None,
    )


def require_room(db: Transaction, count: int) -> None:
    if count and db.ledger.count() + count > MAX_BETS:
        raise Refusal("invalid_argument", f"A ledger takes {MAX_BETS:,} bets. Nothing was added.")


def _merged(held: Bet, stated: Bet) -> Bet:
    """Return the bet as it now stands. An older export undoes neither a result nor an amendment."""
    if held.status != "open" and (stated.status == "open" or held.is_amended):
        return held
    if held.is_amended:
        return replace(
            held, status=stated.status, profit=stated.profit, settled_at=stated.settled_at
        )
    return stated
