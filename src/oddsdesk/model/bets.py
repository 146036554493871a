"""Defines the entries of a user's ledger, which hold only what the user or a file stated.

Money and sizes are whole millionths. Ties, results and closes are worked out when they are read.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from oddsdesk.model.amounts import Micros
from oddsdesk.model.time import Instant

BetStatus = Literal["open", "win", "loss", "push", "half_win", "half_loss", "void", "cashed_out"]

LOGGED = "log_bet"
"""The origin of a bet that came from no file or account."""
MAX_BETS = 100_000
MAX_LEGS = 30
MAX_TEXT = 500


class BetLeg(Struct, frozen=True, omit_defaults=True, gc=False):
    """One selection on a game. Without `game` or `event_id`, the text names the game too."""

    text: str
    game: str | None = None
    event_id: str | None = None
    sport: str | None = None
    starts_at: Instant | None = None
    market_type: str | None = None
    line: float | None = None
    """The total, or the selection's own handicap."""
    subject: str | None = None
    odds: float | None = None
    is_live: bool = False
    day_hours: int = 0
    """Where its start, or else its placing, is only a date: how long that day may last."""


class Trade(Struct, frozen=True, omit_defaults=True, gc=False):
    """A purchase or sale of a contract's outcome, or the redemption of all that was held."""

    side: Literal["buy", "sell", "redeem"]
    size: Micros
    amount: Micros
    """The dollars that changed hands, before the fee."""
    fee: Micros = 0
    market_id: str | None = None
    title: str | None = None
    outcome: str = ""
    proceeds: Micros | None = None
    """What a closed lot brought in after its closing fee, where a file states both ends."""


class Bet(Struct, omit_defaults=True, gc=False):
    """A bet at a book, which has legs, or a trade at a venue."""

    bet_id: str
    origin: str
    placed_at: Instant
    source: str | None = None
    legs: tuple[BetLeg, ...] = ()
    odds: float | None = None
    stake: Micros = 0
    is_free: bool = False
    trade: Trade | None = None
    status: BetStatus = "open"
    profit: Micros | None = None
    settled_at: Instant | None = None
    note: str | None = None
    is_paper: bool = False
    is_amended: bool = False


def profit_fault(bet: Bet) -> str | None:
    """Return why the stated profit of a bet at a book cannot be right."""
    if bet.legs and (bet.profit or 0) < -bet.stake:
        return "the loss is more than the stake"
    return "a loss cannot have a profit" if bet.status == "loss" and (bet.profit or 0) > 0 else None


def numbered(bets: Iterable[Bet], seen: Counter[str] | None = None) -> list[Bet]:
    """Give each bet of a file its id, in place of the text that identifies it.

    Identical lots are told apart by their count, so a longer export gives each the same id again.
    """
    seen, listed = Counter() if seen is None else seen, list(bets)
    for bet in listed:
        seen[said := f"{bet.origin}\n{bet.bet_id}"] += 1
        bet.bet_id = "bet_" + hashlib.sha256(f"{said}\n{seen[said]}".encode()).hexdigest()[:16]
    return listed
