"""The soak's venues: books that keep moving, and faults that come at random."""

import random
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from oddsdesk.model.time import rfc3339, system_clock
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import from_now
from tests.support.kalshi_keys import KEY_ID, write_key
from tests.support.loopback import HANG_UP
from tests.support.sockets import KalshiSocket, PolymarketSocket
from tests.support.speech import kalshi_mentions
from tests.support.streams import GULLS, LIGHTHOUSE
from tests.support.venues import SLUG, TICKER

MARKETS = GULLS, LIGHTHOUSE

_MOVES_A_BURST, _SECONDS_TO_SETTLE = 200, 2.0


class FlakyVenues(ExitStack):
    def __init__(self, scratch: Path) -> None:
        super().__init__()
        self._key_file = scratch / "kalshi.pem"
        self.truths: list[tuple[str, list[dict[float, float]]]] = []
        """Moments, with each market's bids then."""
        self.faults = 0

    def __enter__(self) -> Self:
        kalshi, polymarket = self.enter_context(k.Kalshi()), self.enter_context(p.Polymarket())
        briefing = kalshi_mentions("Ferry")
        kalshi.add(k.event(), k.market(close_time=from_now(600)))
        kalshi.add(briefing["event"], briefing["markets"][0] | {"close_time": from_now(600)})
        kalshi.books[TICKER] = k.book([], [("0.45", "10")])
        polymarket.add(p.event(), p.market())
        polymarket.books[SLUG] = [], [("0.55", "10")]
        self._kalshi = self.enter_context(KalshiSocket(kalshi))
        self._kalshi.public_key = write_key(self._key_file, Ed25519PrivateKey.generate())
        kalshi.public_key = self._kalshi.public_key
        self._polymarket = self.enter_context(PolymarketSocket(polymarket))
        settings = {
            "OFFLINE": "0",
            "KALSHI_WS_URL": self._kalshi.url,
            "KALSHI_KEY_ID": KEY_ID,
            "KALSHI_KEY_FILE": str(self._key_file),
            "POLYMARKET_WS_URL": self._polymarket.url,
            "TAPE_CHECK_SECONDS": "5",
        }
        self.environment = kalshi.environment | polymarket.environment
        self.environment |= {f"ODDSDESK_{name}": value for name, value in settings.items()}
        return self

    def move_prices(self, stop: threading.Event) -> None:
        """In bursts, with a pause after each so that nothing is on its way when it is noted."""
        noise, bids = random.Random(1), dict[float, float]()
        self._kalshi.wait_for(TICKER)
        self._polymarket.wait_for(p.condition(SLUG))
        while not stop.is_set():
            for move in range(_MOVES_A_BURST):
                price, size = f"0.{noise.randrange(20, 50)}", str(noise.randrange(5) * 10)
                # No frame soon follows a burst's last, so its loss is the hardest to notice.
                is_lost = noise.random() < (0.1 if move == _MOVES_A_BURST - 1 else 0.0005)
                self._kalshi.set_level("yes", price, size, is_lost=is_lost)
                self._polymarket.set_level("BUY", price, size)
                self.faults += is_lost
                bids[float(price)] = float(size)
                stop.wait(0.005)
            if not stop.wait(_SECONDS_TO_SETTLE):
                standing = {price: size for price, size in bids.items() if size}
                # The next burst can reach the recorder within the millisecond that is running.
                self.truths.append((rfc3339(system_clock() - 1), [standing, standing]))

    def fail_at_random(self, stop: threading.Event) -> None:
        noise = random.Random(2)
        while not stop.wait(noise.uniform(3, 15)):
            socket = noise.choice((self._kalshi, self._polymarket))
            self.faults += 1
            match noise.choice(("drop", "freeze", "error", "limit", "hang up")):
                case "drop":
                    with suppress(OSError):
                        socket.drop()
                case "freeze":
                    socket.freeze()
                case "error":
                    socket.rest.fail(times=noise.randrange(1, 12))
                case "limit":
                    socket.rest.fail(status=429, times=3)
                case _:
                    socket.rest.scripted += [HANG_UP] * 3
