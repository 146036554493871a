"""Checks that a venue's stream takes a subscription, sends a book and answers a ping."""

import asyncio
import json

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from oddsdesk.model.contracts import Contract
from oddsdesk.model.tape import TapeMarket
from oddsdesk.net.sockets import open_socket
from oddsdesk.replay.tape_writer import TapeWriter
from oddsdesk.services.checks.results import RouteCheck
from oddsdesk.services.context import Context
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.streams import OutOfStep, StreamReader

_WAIT_SECONDS = 8


def check_stream(context: Context, market: Contract, check: RouteCheck) -> None:
    adapter = adapter_of(market.venue)
    key, stream = adapter.key(context.settings), adapter.stream()
    if (why := adapter.why_polled(key)) or stream is None:
        check.skip(why or "It has no stream.")
        return
    url, writer = context.settings.address(market.venue, "ws_url"), TapeWriter()
    writer.advance(context.clock())
    check.routes.append("WebSocket")

    async def listen() -> None:
        headers = key.headers("GET", url) if key else {}
        async with await open_socket(f"{adapter.title}'s stream", url, headers) as socket:
            await _converse(socket, stream(writer), market, check)

    asyncio.run(listen())


async def _converse(
    socket: ClientConnection, reader: StreamReader, market: Contract, check: RouteCheck
) -> None:
    about = TapeMarket(market.market_id, asset=next(iter(market.assets), None))
    book = reader.book_states[market.key] = reader.tape_writer.book_state(about)
    awaited = "A subscription is answered with the whole book."

    async def read() -> bytes:
        frame = await socket.recv(decode=False)
        check.survey.note_envelope(frame)
        reader.read(frame)
        return frame

    try:
        async with asyncio.timeout(_WAIT_SECONDS):
            for message in reader.subscription([market.assets or (market.key,)], is_first=True):
                await socket.send(json.dumps(message))
            while not book.is_known:
                await read()
            awaited = "A ping is answered."
            if reader.PING:
                await socket.send(reader.PING)
                while (await read()).strip() != reader.PONG:
                    pass
            else:
                await (await socket.ping())
    except (TimeoutError, ConnectionClosed):
        check.fail(awaited)
    except OutOfStep as fault:
        check.fail("Frames can be read, in order.", str(fault))
