"""What the benchmarks share: figures, timing, and a client that adds almost no time of its own."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import stamina

stamina.instrumentation.set_on_retry_hooks([])

BARE_SERVER = [sys.executable, str(Path(__file__).with_name("bare_server.py"))]
DESK_SERVER = [sys.executable, "-m", "oddsdesk", "serve"]


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    detail: str
    at_most: float | None = None
    at_least: float | None = None

    def __str__(self) -> str:
        if self.at_most is not None:
            target, met = f"at most {self.at_most:g}", self.value <= self.at_most
        else:
            target, met = f"at least {self.at_least:g}", self.value >= (self.at_least or 0)
        verdict = "met" if met else "MISSED"
        return f"{self.name}: {self.value:.2f} ({target}: {verdict}; {self.detail})"


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def resident_megabytes(process: int | str, field: str = "VmRSS") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def peak_megabytes(process: int | str = "self") -> float:
    return resident_megabytes(process, "VmHWM")


@contextmanager
def on_a_port(command: list[str], home: Path) -> Iterator[tuple[int, int]]:
    """Runs an HTTP server whose last argument is its port. Yields that and its process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"ODDSDESK_HOME": str(home), "ODDSDESK_OFFLINE": "1"}
    environment["ODDSDESK_HTTP_REQUESTS_PER_MINUTE"] = "10000000"
    with (
        home.with_suffix(".log").open("a") as log,
        subprocess.Popen([*command, str(port)], stderr=log, env=environment) as process,
    ):
        try:
            for attempt in stamina.retry_context(on=ConnectionError, attempts=None, wait_max=0.2):
                with attempt:
                    socket.create_connection(("127.0.0.1", port)).close()
            yield port, process.pid
        finally:
            process.terminate()


def in_fresh_process(module: str, function: str, *arguments: object) -> Any:
    """So that no cache and no memory of one measurement reaches another."""
    code = f"import json, sys, {module} as m; print(json.dumps(m.{function}(*sys.argv[1:])))"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


class Session:
    """Raw JSON-RPC over stdio."""

    def __init__(
        self,
        command: list[str],
        home: Path,
        settings: dict[str, str] | None = None,
        log: IO[str] | None = None,
    ) -> None:
        began = time.perf_counter()
        environment = os.environ | {"ODDSDESK_HOME": str(home), "ODDSDESK_OFFLINE": "1"}
        environment |= settings or {}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, env=environment
        )
        client = {"name": "benchmark", "version": "0"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})
        if not self.request("tools/list")["tools"]:
            raise RuntimeError("the server lists no tools")
        self.seconds_to_tool_list = time.perf_counter() - began

    def request(self, method: str, **params: object) -> dict[str, Any]:
        self._send({"id": 1, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())["result"]

    def time_call(self, tool: str, **arguments: object) -> float:
        began = time.perf_counter()
        result = self.request("tools/call", name=tool, arguments=arguments)
        elapsed = time.perf_counter() - began
        if result.get("isError"):
            raise RuntimeError(f"{tool} was refused: {result['content']}")
        return elapsed

    def _send(self, message: dict[str, object]) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()
