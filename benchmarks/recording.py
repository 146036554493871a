"""Recording a flood of frames, against a loop that only receives them."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from websockets.asyncio.client import connect
from websockets.frames import Frame, Opcode
from websockets.server import ServerProtocol

from benchmarks import tapes
from benchmarks.harness import Figure, in_fresh_process
from oddsdesk.services.context import Context
from oddsdesk.services.recording.following import RecordingRequest, set_recording
from oddsdesk.services.recording.recorder import record_books
from tests.support import kalshi
from tests.support.clock import from_now
from tests.support.kalshi_keys import write_key
from tests.support.sockets import eventually, in_a_thread

FRAMES = 400_000


def run(scratch: Path) -> Iterator[Figure]:
    command = [sys.executable, "-c", f"import {__name__} as m; m.flood()"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            rounds = [
                (
                    in_fresh_process(__name__, "receive", url),
                    *in_fresh_process(__name__, "record", url, scratch / str(n)),
                )
                for n in range(3)
            ]
        finally:
            server.kill()
    bare, ours, size = map(min, zip(*rounds, strict=True))
    detail = f"{FRAMES / ours:,.0f} frames a second against {FRAMES / bare:,.0f}"
    yield Figure("Recording, times a bare receiving loop", bare / ours, detail, at_least=0.1)
    yield Figure("Parquet bytes an event", size / FRAMES, "checkpoints included", at_most=12)


def flood() -> None:
    """Sends frames that were encoded beforehand, so that the receiver sets the pace."""
    texts = *tapes.snapshots(), *tapes.deltas(FRAMES)
    payload = b"".join(Frame(Opcode.TEXT, text.encode()).serialize(mask=False) for text in texts)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"ws://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        while True:
            with listener.accept()[0] as peer, suppress(OSError):
                protocol = ServerProtocol()
                protocol.receive_data(peer.recv(65_536))
                protocol.send_response(protocol.accept(protocol.events_received()[0]))
                peer.sendall(b"".join(protocol.data_to_send()) + payload)
                while peer.recv(65_536):
                    pass


def receive(url: str) -> float:
    async def loop() -> float:
        async with connect(url, ping_interval=None, close_timeout=0) as peer:
            began = time.perf_counter()
            for _ in range(FRAMES + len(tapes.TICKERS)):
                await peer.recv(decode=False)
            return time.perf_counter() - began

    return asyncio.run(loop())


def record(url: str, folder: str) -> tuple[float, int]:
    """From the first frame until the last is in a sealed file."""
    home = Path(folder)
    home.mkdir()
    write_key(home / "key.pem", Ed25519PrivateKey.generate())
    with kalshi.Kalshi() as rest, closing(Context(home)) as context:
        markets = (kalshi.market(each, close_time=from_now(60)) for each in tapes.TICKERS)
        rest.add(kalshi.event("KXBENCH-25"), *markets)
        settings = {
            "KALSHI_WS_URL": url,
            "KALSHI_KEY_ID": "bench",
            "KALSHI_KEY_FILE": f"{home}/key.pem",
        }
        settings |= {"OFFLINE": "0", "VENUES": "kalshi"}
        os.environ.update(rest.environment | {f"ODDSDESK_{k}": v for k, v in settings.items()})
        set_recording(context, RecordingRequest(enabled=True, series="KXBENCH"))
        expected = tapes.opening() | {change[1:4]: change[4] for change in tapes.changes(FRAMES)}
        bids = {
            c * 10**4: n * 10**4 for (m, is_bid, c), n in expected.items() if is_bid and n and not m
        }
        market_ids = [f"kalshi:{each}" for each in tapes.TICKERS]

        def has_all() -> bool:
            with context.store.read() as db:
                live = db.tapes.live_book(market_ids[0], 0)
            return live is not None and live.bids == bids

        with in_a_thread(lambda stop: record_books(context, "default", stop, print)):
            eventually(has_all, 300)
        ended = time.time()
        with context.store.read() as db:
            (run,), rows = (
                db.tapes.runs(market_ids[0]),
                sum(db.tapes.totals(m)[1] for m in market_ids),
            )
    if rows < FRAMES:
        raise RuntimeError("frames were lost")
    return ended - run.start / 1000, sum(path.stat().st_size for path in home.rglob("*.parquet"))
