"""From a segment's arrival in one process to 100 subscribers of a server in another."""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, closing
from pathlib import Path
from statistics import quantiles

from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import ServerConnection, broadcast, serve

from benchmarks.harness import DESK_SERVER, Figure, on_a_port
from oddsdesk.services.account.keys import create_key
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.live import LiveBatch, take_segments

SUBSCRIBERS, PHRASES, SEGMENTS = 100, 200, 300
_WORDS = [f"topic{chr(97 + n // 26)}{chr(97 + n % 26)}x" for n in range(PHRASES)]
_FILLER = "and that is why the committee will keep watching the figures closely this year"

Say = Callable[[int], Awaitable[object]]


def run(scratch: Path) -> Iterator[Figure]:
    ours = phrase_delays(scratch)
    with on_a_port([sys.executable, "-m", __name__], scratch / "bare") as (port, _):
        bare = asyncio.run(_delays(f"ws://127.0.0.1:{port}", "", None))
    detail = f"{ours[98]:.1f} against {bare[98]:.1f} ms; p50 {ours[49]:.1f} and {bare[49]:.1f} ms"
    name = "Segment to subscriber p99, times a bare broadcast"
    yield Figure(name, ours[98] / bare[98], detail, at_most=4)


def phrase_delays(scratch: Path) -> list[float]:
    """Return the percentiles of a phrase's delay, in milliseconds."""
    home = scratch / "home"
    with closing(Context(home)) as context:
        key = create_key(context, "local", ["mentions"], ["all"])[0]

        def record(*segments: dict[str, object], **more: object) -> None:
            batch = {"event_id": "talk", "speaker": "Chair", "segments": list(segments), **more}
            take_segments(context, LiveBatch.of(batch))

        def say(number: int) -> Awaitable[None]:
            text = f"{_FILLER} on {_WORDS[number % PHRASES]}"
            return asyncio.to_thread(record, {"id": number, "speaker": "Chair", "text": text})

        record(watch=_WORDS, rights="public_domain")
        with on_a_port([*DESK_SERVER, "--http", "--port"], home) as (port, _):
            return asyncio.run(_delays(f"ws://127.0.0.1:{port}/v1/stream", key, say))


async def _delays(address: str, key: str, say: Say | None) -> list[float]:
    """Percentiles in milliseconds. With no `say`, the first subscriber asks for a broadcast."""

    async def arrival(socket: ClientConnection) -> float:
        if json.loads(await socket.recv())["type"] != "phrase_detected":
            raise RuntimeError("an unexpected message")
        return time.perf_counter()

    async with AsyncExitStack() as stack:
        sockets, delays, headers = [], [], {"authorization": f"Bearer {key}"}
        for _ in range(SUBSCRIBERS):
            sockets.append(
                await stack.enter_async_context(connect(address, additional_headers=headers))
            )
            await sockets[-1].recv()
        for number in range(SEGMENTS):
            arrivals = asyncio.gather(*map(arrival, sockets))
            await asyncio.sleep(0.02 + number % 7 / 400)  # Out of step with any polling.
            began = time.perf_counter()
            await (say(number) if say else sockets[0].send("now"))
            delays += [1000 * (at - began) for at in await arrivals]
    return quantiles(delays, n=100)


async def _serve_bare(port: int) -> None:
    message = json.dumps({"type": "phrase_detected", "as_long_as_a_row": "x" * 500})

    async def handle(socket: ServerConnection) -> None:
        await socket.send("{}")
        async for _ in socket:
            broadcast(server.connections, message)

    async with serve(handle, "127.0.0.1", port, compression=None) as server:
        await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve_bare(int(sys.argv[1])))
