"""A streamed price's way to `watch_alerts` among 1,000 alerts, and what they cost when idle."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import quantiles

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from benchmarks import push
from benchmarks.harness import DESK_SERVER, Figure, Session
from oddsdesk import Desk
from oddsdesk.model.alerts import Firing
from oddsdesk.services.context import Context
from tests.support import kalshi as k
from tests.support.clock import from_now
from tests.support.kalshi_keys import KEY_ID, write_key
from tests.support.sockets import KalshiSocket

MARKETS, ALERTS_A_MARKET, CROSSINGS, PAST_FIRINGS = 100, 10, 100, 100_000
TICKERS = [f"KXGULLS-25-M{number}" for number in range(MARKETS)]


def run(scratch: Path) -> Iterator[Figure]:
    phrase = push.phrase_delays(scratch)[98]
    home = scratch / "alerts"
    with k.Kalshi() as rest, KalshiSocket(rest) as socket:
        settings = _settings(rest, socket, scratch / "key.pem")
        os.environ.update(settings)
        with Desk(home) as desk:
            for ticker in TICKERS:
                for level in range(ALERTS_A_MARKET):
                    desk.call(
                        "set_alert", kind="price", market_id=ticker, price_above=0.45 + level / 20
                    )
        with Session(DESK_SERVER, home, settings) as server:
            socket.wait_for(TICKERS[-1])
            time.sleep(5)
            idle = _busy_share(server)
            delays = quantiles(_delays(server, socket), n=100)
            _add_history(home)
            later = _busy_share(server)
    os.environ["ODDSDESK_OFFLINE"] = "1"
    detail = f"p99 {delays[98]:.0f} ms and p50 {delays[49]:.0f} ms, against {phrase:.0f} ms"
    yield Figure("A streamed price's p99, times a phrase's", delays[98] / phrase, detail, at_most=3)
    detail = f"{later:.1%} of a core against {idle:.1%}, the recorder included"
    yield Figure(f"Idle cost after {PAST_FIRINGS:,} firings", later / idle, detail, at_most=1.25)


def _settings(rest: k.Kalshi, socket: KalshiSocket, key_file: Path) -> dict[str, str]:
    rest.add(k.event(), *(k.market(ticker, close_time=from_now(600)) for ticker in TICKERS))
    rest.books = {ticker: k.book([("0.40", "20")], [("0.50", "20")]) for ticker in TICKERS}
    rest.requests_per_second = 1000
    rest.public_key = socket.public_key = write_key(key_file, Ed25519PrivateKey.generate())
    own = {"OFFLINE": "0", "VENUES": "kalshi", "KALSHI_WS_URL": socket.url, "KALSHI_KEY_ID": KEY_ID}
    own |= {"KALSHI_KEY_FILE": str(key_file), "KALSHI_REQUESTS_PER_SECOND": "1000"}
    return rest.environment | {f"ODDSDESK_{name}": value for name, value in own.items()}


def _delays(server: Session, socket: KalshiSocket) -> list[float]:
    """In milliseconds, from the venue's frame to the answer of a call that was waiting."""
    delays, cursor, sent = [], "a0", [0.0]

    def cross(ticker: str) -> None:
        sent[0] = time.perf_counter()
        socket.set_level("yes", "0.46", "5", ticker)

    for number in range(CROSSINGS):
        threading.Timer(0.15 + number % 7 / 300, cross, [TICKERS[number]]).start()
        asked = {"cursor": cursor, "wait_seconds": 20}
        answer = server.request("tools/call", name="watch_alerts", arguments=asked)
        delays.append(1000 * (time.perf_counter() - sent[0]))
        data = answer["structuredContent"]["data"]
        if len(data["fired"]) != 1:
            raise RuntimeError(f"{len(data['fired'])} alerts fired for one crossing")
        cursor = data["cursor"]
    return delays


def _add_history(home: Path) -> None:
    with closing(Context(home)) as context:
        for batch in range(PAST_FIRINGS // 1000):
            with context.as_operator(f"team{batch % 10}").store.write() as db:
                for _ in range(1000):
                    db.firings.add(Firing("alert_old", "price", "alert_fired", 0, "Long ago."))


def _busy_share(server: Session, seconds: int = 30) -> float:
    def ticks() -> int:
        fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    before = ticks()
    time.sleep(seconds)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds
