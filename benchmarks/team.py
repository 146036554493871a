"""64 MCP clients over HTTP for a minute, with keys and metering on."""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.harness import BARE_SERVER, DESK_SERVER, Figure, on_a_port, peak_megabytes
from benchmarks.serving import fill
from oddsdesk.services.account.keys import create_key, current_keys
from oddsdesk.services.context import Context

CLIENTS, ROUNDS, SECONDS_A_ROUND = 64, 6, 10
_CREDITS, _VERSION = 10**9, "2026-07-28"


def run(scratch: Path) -> Iterator[Figure]:
    home = scratch / "home"
    event_ids = fill(home, 500_000)
    with closing(Context(home)) as context:
        keys = [create_key(context, "local", ["odds"], ["all"], _CREDITS)[0] for _ in range(8)]
    asks = [
        _request("get_fair_price", {"event_id": each}, key) for each in event_ids for key in keys
    ]
    bare, ours, memory = Counter[bool](), Counter[bool](), []
    with (
        on_a_port(BARE_SERVER, home) as (bare_port, _),
        on_a_port([*DESK_SERVER, "--http", "--port"], home) as (port, process),
    ):
        for _ in range(ROUNDS):
            bare += asyncio.run(_load(bare_port, [_request("empty", {}, keys[0])]))
            ours += asyncio.run(_load(port, asks))
            memory.append(peak_megabytes(process))
    with closing(Context(home)) as context:
        charged = sum(_CREDITS - key.credits for key in current_keys(context))
    seconds = ROUNDS * SECONDS_A_ROUND
    detail = f"{ours[True] / seconds:.0f} against {bare[True] / seconds:.0f} a second"
    yield Figure("Throughput, times the bare SDK", ours[True] / bare[True], detail, at_least=0.25)
    yield Figure("Errors", ours[False], f"in {ours.total():,} calls", at_most=0)
    yield Figure("Credits charged, less answers", abs(charged - ours[True]), "exact", at_most=0)
    detail = f"{memory[-1]:.0f} MB"
    yield Figure("Peak memory, times that at 10 s", memory[-1] / memory[0], detail, at_most=1.1)


def _request(tool: str, arguments: dict[str, str], key: str) -> bytes:
    meta = {
        "io.modelcontextprotocol/protocolVersion": _VERSION,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    return (
        f"POST /mcp HTTP/1.1\r\nhost: localhost:1\r\nauthorization: Bearer {key}\r\n"
        "accept: application/json, text/event-stream\r\ncontent-type: application/json\r\n"
        f"mcp-protocol-version: {_VERSION}\r\nmcp-method: tools/call\r\nmcp-name: {tool}\r\n"
        f"content-length: {len(body)}\r\n\r\n{body}"
    ).encode()


async def _load(port: int, requests: list[bytes]) -> Counter[bool]:
    """Counts good and bad replies. Raw sockets, so that the clients take little of the machine."""
    outcomes, end, choose = Counter[bool](), time.monotonic() + SECONDS_A_ROUND, random.choice

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.monotonic() < end:
            writer.write(choose(requests))
            head = await reader.readuntil(b"\r\n\r\n")
            length = int(head.partition(b"content-length: ")[2].partition(b"\r")[0])
            body = await reader.readexactly(length)
            outcomes[b'"result"' in body[:40] and b'"isError":true' not in body] += 1
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return outcomes
