"""A desk served over HTTP on loopback, in this process or in one of its own."""

import json
import socket
import threading
from contextlib import asynccontextmanager, contextmanager

import httpx2
import pytest
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.table import OPERATIONS, TOOLSETS
from oddsdesk.services.account.keys import create_key
from oddsdesk.surfaces.http.app import build_app
from tests.support.programs import running


def bearer(key):
    return {"authorization": f"Bearer {key}"} if key else {}


class Served:
    def __init__(self, url, context):
        self.url, self.context = url, context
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

    @asynccontextmanager
    async def mcp(self, key, era="auto", **options):
        async with (
            httpx2.AsyncClient(headers=bearer(key), timeout=60) as http,
            Client(
                streamable_http_client(f"{self.url}/mcp", http_client=http), mode=era, **options
            ) as client,
        ):
            yield client


@contextmanager
def app_on_loopback(app):
    """Yields its address. The socket queues requests until the server has started."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving(context):
    with app_on_loopback(build_app(Pipeline(context), "127.0.0.1")) as url:
        desk = Served(url, context)
        with desk.http:
            desk.http.get("/healthz").raise_for_status()
            yield desk


@contextmanager
def serving_process(context, *arguments):
    """`oddsdesk serve --http`. Its `log` fills as it runs."""
    with running("serve", "--http", "--port", 0, *arguments) as process:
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
            process.kill()
            desk.reader.join()


@pytest.fixture
def served(context):
    with serving(context) as desk:
        yield desk
