import asyncio

import pytest
from websockets.asyncio.server import serve

from oddsdesk.model.refusal import Refusal
from oddsdesk.net.sockets import open_socket


def address_of(server):
    return f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/"


def test_a_redirect_is_refused_and_its_target_gets_no_signed_header():
    received = []

    async def note(socket):
        received.append(socket.request.headers.get("KALSHI-ACCESS-SIGNATURE"))

    async def connect():
        async with serve(note, "127.0.0.1", 0) as elsewhere:

            def redirect(socket, _):
                response = socket.respond(302, "")
                response.headers["Location"] = address_of(elsewhere)
                return response

            async with serve(note, "127.0.0.1", 0, process_request=redirect) as venue:
                signed = {"KALSHI-ACCESS-SIGNATURE": "made-up"}
                await (await open_socket("Kalshi", address_of(venue), signed)).close()

    with pytest.raises(Refusal, match="Kalshi answered 302"):
        asyncio.run(connect())

    assert received == []
