"""One request with a hard limit on its time and its size, and no second attempt."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx2

from oddsdesk.net.http import NEVER_SENT, USER_AGENT, Response


class NotSent(Exception):
    pass


class Unanswered(Exception):
    """It was sent, so the server may have acted on it."""


class TooLarge(Exception):
    pass


def request_once(
    method: str,
    url: str,
    headers: Mapping[str, str],
    seconds: float,
    max_bytes: int,
    **content: Any,
) -> Response:
    """`content` is `params` or `json`. Redirects are not followed."""

    async def exchange() -> Response:
        # Uncompressed, so that the bound is on what is really held.
        own = {"user-agent": USER_AGENT, "accept-encoding": "identity", **headers}
        body = bytearray()
        async with (
            asyncio.timeout(seconds),
            httpx2.AsyncClient(timeout=httpx2.Timeout(None, connect=seconds / 2)) as client,
            client.stream(method, url, headers=own, **content) as reply,
        ):
            async for chunk in reply.aiter_raw():
                body += chunk
                if len(body) > max_bytes:
                    raise TooLarge
        return Response(reply.status_code, reply.headers, bytes(body))

    try:
        with ThreadPoolExecutor(1) as thread:  # The caller's own may be running a loop.
            return thread.submit(asyncio.run, exchange()).result()
    except NEVER_SENT:
        raise NotSent from None
    except (httpx2.HTTPError, TimeoutError, KeyboardInterrupt) as error:
        raise Unanswered(type(error).__name__) from None
