"""A desk served over HTTP on loopback, in this process or in one of its own."""

import json
import socket
import threading
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from urllib.parse import urlsplit

import httpx2
import pytest
import websockets.sync.client
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.table import OPERATIONS, TOOLSETS
from oddsdesk.services.account.keys import create_key
from oddsdesk.services.context import Context
from oddsdesk.surfaces.http.app import build_app
from oddsdesk.surfaces.http.server import Server
from tests.support.programs import running


def bearer(key):
    return {"authorization": f"Bearer {key}"} if key else {}


class Served:
    def __init__(self, url, context):
        self.url, self.port, self.context = url, urlsplit(url).port, context
        self.http = httpx2.Client(base_url=url, timeout=60)

    def key(self, namespace="local", toolsets=TOOLSETS, sources=("all",), **limits):
        return create_key(self.context, namespace, toolsets, sources, **limits)[0]

    def rest(self, key, tool, headers=None, **arguments):
        operation = OPERATIONS[tool]
        return self.http.request(
            operation.method,
            operation.route,
            headers=bearer(key) | (headers or {}),
            **{"json" if operation.writes else "params": arguments},
        )

    def ask(self, key, tool, **arguments):
        return self.rest(key, tool, **arguments).json()

    def stream(self, key, query="", **options):
        address = f"{self.url.replace('http', 'ws')}/v1/stream?{query}"
        return websockets.sync.client.connect(address, additional_headers=bearer(key), **options)

    @asynccontextmanager
    async def mcp(self, key, era="auto", route="/mcp", **options):
        async with (
            httpx2.AsyncClient(headers=bearer(key), timeout=60) as http,
            Client(
                streamable_http_client(self.url + route, http_client=http), mode=era, **options
            ) as client,
        ):
            yield client


@contextmanager
def on_loopback(server, port=0):
    """Yields its address. The socket queues requests until the server has started."""
    with socket.create_server(("127.0.0.1", port), backlog=1024) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 64 * 1024)  # Soon filled.
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving(context, port=0):
    """On `context`'s home, with a store of its own."""
    with ExitStack() as stack:
        own = stack.enter_context(closing(Context(context.home, context.clock)))
        server = Server(build_app(Pipeline(own), "127.0.0.1"))
        desk = Served(stack.enter_context(on_loopback(server, port)), context)
        desk.stop = stack.close
        stack.enter_context(desk.http).get("/healthz").raise_for_status()
        yield desk


@contextmanager
def serving_process(context, *arguments, **options):
    """`oddsdesk serve --http`. Its `log` fills as it runs."""
    with running("serve", "--http", "--port", 0, *arguments, **options) as process:
        said = []
        while '"listening"' not in (line := process.stderr.readline()):
            assert line, "".join(said)
            said.append(line)
        desk = Served(json.loads(line)["url"], context)
        desk.process, desk.log = process, said
        desk.reader = threading.Thread(target=said.extend, args=(process.stderr,))
        desk.reader.start()
        try:
            with desk.http:
                yield desk
        finally:
            process.terminate()  # So that a demo removes its home.
            desk.reader.join()


@pytest.fixture
def served(context):
    with serving(context) as desk:
        yield desk
