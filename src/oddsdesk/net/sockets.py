"""Opens outgoing WebSockets."""

import logging
import random
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.request import getproxies, proxy_bypass

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidProxy, InvalidStatus, WebSocketException
from websockets.proxy import get_proxy
from websockets.uri import parse_uri

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.setting_types import is_loopback
from oddsdesk.net.http import MAX_BODY_BYTES, USER_AGENT, UnusableProxy

_LONGEST_PAUSE_SECONDS = 30.0

logging.getLogger("websockets").setLevel(logging.WARNING)  # It logs headers below this.


class Connect(connect):
    """Connects without following redirects, which would send a signed header elsewhere."""

    def __init__(self, url: str, **options: Any) -> None:
        super().__init__(url, proxy=_proxy_for(url), **options)

    def process_redirect(self, exc: Exception) -> Exception:
        return exc


async def open_socket(name: str, url: str, headers: Mapping[str, str]) -> ClientConnection:
    """Open a WebSocket without automatic pings, so the caller can time the answers to its own."""
    try:
        return await Connect(
            url,
            additional_headers=headers,
            user_agent_header=USER_AGENT,
            max_size=MAX_BODY_BYTES,
            ping_interval=None,
            close_timeout=0.5,
        )
    except InvalidStatus as error:
        status = error.response.status_code
        advice = " Check its key and this machine's clock." if headers and status == 401 else ""
        message = f"{name} answered {status}.{advice}"
        raise Refusal("upstream_unavailable", message, meta={"status": status}) from None
    except (InvalidProxy, ValueError):
        raise UnusableProxy from None
    except (OSError, WebSocketException):
        raise Refusal("upstream_unavailable", f"{name} cannot be reached.") from None


def _proxy_for(url: str) -> str | None:
    """Return the proxy to use. websockets would ignore ALL_PROXY, which HTTP requests obey."""
    address = parse_uri(url)
    if is_loopback(url) or proxy_bypass(f"{address.host}:{address.port}"):
        return None
    return get_proxy(address) or getproxies().get("all")


def pauses(shortest: float) -> Iterator[float]:
    """Yield the seconds to wait before each reconnection, doubling and with jitter."""
    ceiling = shortest
    while True:
        ceiling = min(2 * ceiling, _LONGEST_PAUSE_SECONDS)
        yield random.uniform(ceiling / 2, ceiling)
