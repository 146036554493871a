"""Works out when a venue may next be called, from how it has answered."""

from math import ceil

from msgspec import Struct

from oddsdesk.model.time import MINUTE, SECOND, Instant

LONGEST_HOLD = MINUTE
"""A venue's `Retry-After` is obeyed for up to this long, so one absurd header does little harm."""
LONGEST_QUEUE = 30 * SECOND

_SLOWEST_RATE = 1.0
_RECOVERY = 2 * MINUTE
"""A slowed rate climbs back evenly, by the whole usual rate in this time."""
_KEY_RESTS = 10 * MINUTE


class Pace(Struct, omit_defaults=True):
    """The pace of calls to one venue, which all processes on a home share.

    Rates are in requests a second, and `usual` is the rate to keep while the venue accepts it.
    """

    next_at: Instant = 0
    slowed_at: Instant = 0
    slowed_to: float = 0
    held_until: Instant = 0
    """The end of a pause that the venue asked for."""
    key_refused_at: Instant = 0

    def is_from_the_future(self, now: Instant) -> bool:
        """Whether it holds times that only a clock since set back can explain."""
        latest_turn = now + LONGEST_HOLD + LONGEST_QUEUE
        return self.next_at > latest_turn or max(self.slowed_at, self.key_refused_at) > now + MINUTE

    def rate(self, usual: float, now: Instant) -> float:
        return min(usual, self.slowed_to + usual * max(now - self.slowed_at, 0) / _RECOVERY)

    def accepts_key(self, now: Instant) -> bool:
        return now - self.key_refused_at >= _KEY_RESTS

    def reserve(self, usual: float, now: Instant) -> Instant:
        """Return the time of the next free turn, which is then taken."""
        turn = max(self.next_at, now)
        self.next_at = turn + ceil(SECOND / self.rate(usual, now))
        return turn

    def slow_down(self, usual: float, reserved_at: Instant, now: Instant, hold: int) -> None:
        """Halve the rate after a 429, once for all the requests that were sent at that rate.

        It empties the queue, whose turns are too close together now. Their holders queue again.
        """
        if reserved_at > self.slowed_at:
            self.slowed_to, self.slowed_at = max(self.rate(usual, now) / 2, _SLOWEST_RATE), now
            self.next_at = now + ceil(SECOND / self.slowed_to)
        self.held_until = max(self.held_until, now + min(hold, LONGEST_HOLD))
        self.next_at = max(self.next_at, self.held_until)
