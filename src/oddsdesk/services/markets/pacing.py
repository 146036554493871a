"""Sends requests to a venue in turn, at the pace that it accepts, with users' calls first.

Turns are timed by the machine's clock, since a venue's limit is in real seconds.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from oddsdesk.model.pace import LONGEST_HOLD, LONGEST_QUEUE, Pace
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, Instant, in_words, system_clock
from oddsdesk.model.venues import Venue, profile_of
from oddsdesk.services.context import Context
from oddsdesk.venues.base import VenueKey
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.requests import VenueRequest

if TYPE_CHECKING:
    from oddsdesk.net.http import Response

_MOST_SENDS = 6
_KEY_REFUSED = (401, 403)
_LONGEST_HOLD_FOR_A_USER = 5 * SECOND
_GIVES_WAY_FOR = 10 * SECOND
"""After this long a background request joins the queue, so that a busy desk still syncs."""


def send(context: Context, venue: Venue, request: VenueRequest, attempts: int) -> "Response":
    """Send a read in its turn. A 429 slows the pace and is tried again, whatever `attempts` is.

    If the venue refuses the user's key, as it does one for its demo, the read goes unsigned.
    """
    from oddsdesk.net.http import PATIENT, PROMPT, retry_after_seconds

    url = getattr(context.settings, request.base) + request.path
    turns = _Turns(context, venue, url)
    limits = PATIENT if context.is_background else PROMPT
    for _ in range(_MOST_SENDS):
        response = context.http.get_free(
            profile_of(venue).title, url, request.query, turns.wait, attempts, limits
        )
        if response.status == 429:
            turns.slow_down(retry_after_seconds(response.headers.get("retry-after", "")) or 0)
        elif response.status in _KEY_REFUSED and turns.is_signed:
            turns.rest_key()
        else:
            break
    return response


class _Turns:
    """Takes the turns of one request, which needs a new one each time that it is sent."""

    def __init__(self, context: Context, venue: Venue, url: str) -> None:
        self._context, self._venue, self._url = context, venue, url
        self._key = _key_for_reads(context, venue)
        self._began = self._reserved_at = system_clock()
        self.is_signed = False

    def wait(self) -> dict[str, str]:
        """Wait for a turn, and return the headers to send in it."""
        while True:
            turn, is_reserved = self._ask()
            if (left := turn - system_clock()) > 0:
                self._sleep(left / SECOND)
            if is_reserved and (left <= 0 or self._still_stands()):
                return self._key.headers("GET", self._url) if self._key and self.is_signed else {}

    def slow_down(self, hold_seconds: float) -> None:
        hold = int(min(hold_seconds * SECOND, LONGEST_HOLD))
        with self._shared_pace() as (pace, now):
            pace.slow_down(self._usual_rate(), self._reserved_at, now, hold)

    def rest_key(self) -> None:
        with self._shared_pace() as (pace, now):
            pace.key_refused_at = now

    def _ask(self) -> tuple[Instant, bool]:
        """Return the next turn, and whether it is reserved for this request.

        A background request takes only a turn that is free now, so no user queues behind it.
        """
        with self._shared_pace() as (pace, now):
            if not self._context.is_background:
                self._refuse_a_long_wait(pace, now)
            elif pace.next_at > now and (
                now - self._began < _GIVES_WAY_FOR or pace.next_at > now + LONGEST_QUEUE
            ):
                return pace.next_at, False
            self._reserved_at = now
            self.is_signed = self._key is not None and pace.accepts_key(now)
            return pace.reserve(self._usual_rate(), now), True

    def _refuse_a_long_wait(self, pace: Pace, now: Instant) -> None:
        name = profile_of(self._venue).title
        if pace.held_until > now + _LONGEST_HOLD_FOR_A_USER:
            left = in_words(pace.held_until - now)
            raise Refusal("rate_limited", f"{name} asked for a pause. Try again in {left}.")
        if pace.next_at > max(self._began + LONGEST_QUEUE, now):
            raise Refusal(
                "rate_limited", f"Too many calls are waiting for {name}. Try again shortly."
            )

    def _still_stands(self) -> bool:
        """Whether the reserved turn is good, which it is not if the pace was slowed meanwhile."""
        with self._context.store.read() as db:
            pace = db.venues.pace(self._venue, now := system_clock())
        return pace.slowed_at < self._reserved_at and pace.held_until <= now

    def _sleep(self, seconds: float) -> None:
        if not self._context.is_background:
            time.sleep(seconds)
        elif self._context.jobs.stopping.wait(seconds):
            raise Refusal("upstream_unavailable", "The desk is closing.")

    def _usual_rate(self) -> int:
        profile = profile_of(self._venue)
        signed = profile.signed_requests_per_second if self.is_signed else None
        stated = getattr(self._context.settings, f"{self._venue}_requests_per_second")
        return stated or signed or profile.requests_per_second

    @contextmanager
    def _shared_pace(self) -> Iterator[tuple[Pace, Instant]]:
        with self._context.store.write() as db:
            pace = db.venues.pace(self._venue, now := system_clock())
            yield pace, now
            db.venues.save_pace(self._venue, pace)


def _key_for_reads(context: Context, venue: Venue) -> VenueKey | None:
    """Return the key that raises the venue's limit. Reads need none, so a bad one is left out."""
    if profile_of(venue).signed_requests_per_second:
        with suppress(Refusal):
            return adapter_of(venue).key(context.settings)
    return None
