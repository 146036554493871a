"""Looks at a contract's best prices, for a level that is crossed or a move of its midpoint."""

from collections import defaultdict, deque
from typing import NamedTuple

from oddsdesk.model.alerts import Target
from oddsdesk.model.amounts import ONE, WIDEST_FOR_A_MIDPOINT, Micros, float_micros
from oddsdesk.model.contracts import Listed
from oddsdesk.model.time import SECOND, Instant, seconds_since
from oddsdesk.pricing.screening import STALE_IN_PLAY_AFTER
from oddsdesk.services.alerts.looks import Find, Look
from oddsdesk.services.markets.seen_books import from_recorder
from oddsdesk.services.markets.session import VenueSession

MARGIN = 2 * ONE // 100
LONGEST_WINDOW_SECONDS = 86_400
_SAMPLED_EVERY = 5 * SECOND


class Touch(NamedTuple):
    """The first outcome's best prices, if they are current and can all be real."""

    bid: Micros | None
    ask: Micros | None
    at: Instant

    @property
    def midpoint(self) -> float | None:
        is_tight = self.bid and self.ask and self.ask - self.bid <= WIDEST_FOR_A_MIDPOINT
        return ((self.bid or 0) + (self.ask or 0)) / 2 / ONE if is_tight else None


def touch_of(session: VenueSession, listed: Listed) -> Touch | str:
    """Return the recorder's best prices, else the listing's, or why there are none."""
    contract = listed.contract
    if seen := from_recorder(session, contract):
        bid, ask = (side[0].price if side else None for side in seen.book)
        touch = Touch(bid, ask, seen.evidence.at)
    elif contract.status != "open":
        return f"The market is {contract.status}."
    else:
        touch = Touch(contract.bid, contract.ask, listed.evidence.at)
    if session.context.clock() - touch.at > STALE_IN_PLAY_AFTER:
        return "No current price of this market is arriving."
    is_crossed = touch.bid and touch.ask and touch.bid >= touch.ask
    return "The book is crossed, so its prices cannot all be real." if is_crossed else touch


class Midpoints:
    """Remembers the midpoints that this process has seen, so a restart begins a window anew."""

    def __init__(self) -> None:
        self._seen: dict[str, deque[tuple[Instant, float]]] = defaultdict(deque)

    def since(self, market_id: str, midpoint: float, start: Instant, now: Instant) -> list[float]:
        """Note the midpoint, and return those that stood at some time from `start` on."""
        seen = self._seen[market_id]
        if not seen or now - seen[-1][0] >= _SAMPLED_EVERY:
            seen.append((now, midpoint))
        while seen[0][0] < now - LONGEST_WINDOW_SECONDS * SECOND:
            seen.popleft()
        return [midpoint, *(price for at, price in list(seen) if at >= start)]

    def keep_only(self, market_ids: set[str]) -> None:
        for market_id in self._seen.keys() - market_ids:
            del self._seen[market_id]


def look_at_contract(
    target: Target, listed: Listed, touch: Touch | str, midpoints: Midpoints, now: Instant
) -> Look:
    contract = listed.contract
    if contract.status == "settled":
        return Look(is_over=True)
    if isinstance(touch, str):
        return Look(blind=touch)
    is_second = target.outcome == contract.outcomes[1]
    bid, ask = (
        (touch.ask and ONE - touch.ask, touch.bid and ONE - touch.bid) if is_second else touch[:2]
    )
    name = f"{listed.title} {contract.label or ''}".strip() + f", {target.outcome}"
    row = {
        "market_id": contract.market_id,
        "outcome": target.outcome,
        "bid": bid and bid / ONE,
        "ask": ask and ask / ONE,
        "age_seconds": seconds_since(touch.at, now),
    }
    # Each gap says how far a condition is past its level.
    if target.kind == "price":
        gaps, margin = _level_gaps(target, bid, ask), MARGIN
    elif (midpoint := touch.midpoint) is None:
        return Look(blind="The spread is over ten cents, so the midpoint says little.")
    else:
        seen = midpoints.since(
            contract.market_id, midpoint, now - (target.within_seconds or 0) * SECOND, now
        )
        level = float_micros((target.min_move or 0) / 100)
        moves = (midpoint - min(seen), max(seen) - midpoint)[:: -1 if is_second else 1]
        gaps, margin = (
            {
                way: (round(move * ONE) - level, f"has moved {way} {100 * move:.1f} points")
                for way, move in zip(("up", "down"), moves, strict=True)
            },
            level // 2,
        )
    venue = [contract.venue]
    finds = [
        Find(key, f"{name} {text}.", row, venue, venue)
        for key, (gap, text) in gaps.items()
        if gap >= 0
    ]
    return Look(finds, {key for key, (gap, _) in gaps.items() if gap > -margin})


def _level_gaps(
    target: Target, bid: Micros | None, ask: Micros | None
) -> dict[str, tuple[Micros, str]]:
    """An empty side neither meets a level nor clears it."""
    gaps = {}
    if target.price_below:
        gaps["below"] = (
            float_micros(target.price_below) - ask if ask else -1,
            f"is offered at {(ask or 0) / ONE:g}",
        )
    if target.price_above:
        gaps["above"] = (
            bid - float_micros(target.price_above) if bid else -1,
            f"is bid at {(bid or 0) / ONE:g}",
        )
    return gaps
