"""One request with a hard limit on its time and its size, and no second attempt."""

import asyncio
import ssl
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx2

from oddsdesk.net.http import NEVER_SENT, USER_AGENT, Response


class NotSent(Exception):
    """Its text is the cause, with no address in it."""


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
    # Plain HTTP would show its headers to a proxy, and needs no authority's certificate loaded.
    is_secure = not url.startswith("http://")

    async def exchange() -> Response:
        # Uncompressed, so that the bound is on what is really held.
        own = {"user-agent": USER_AGENT, "accept-encoding": "identity", **headers}
        body, timeout = bytearray(), httpx2.Timeout(None, connect=seconds / 2)
        async with (
            asyncio.timeout(seconds),
            httpx2.AsyncClient(timeout=timeout, trust_env=is_secure, verify=is_secure) as client,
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
    except NEVER_SENT as error:
        raise NotSent(_cause_of(error)) from None
    except (httpx2.HTTPError, TimeoutError, KeyboardInterrupt) as error:
        raise Unanswered(type(error).__name__) from None


def _cause_of(error: BaseException) -> str:
    link: BaseException | None = error
    while link and not isinstance(link, ssl.SSLError):
        link = link.__cause__ or link.__context__
    if isinstance(link, ssl.SSLCertVerificationError):
        return "its certificate does not verify; SSL_CERT_FILE names a private authority"
    return "it did not speak TLS" if link else type(error).__name__
