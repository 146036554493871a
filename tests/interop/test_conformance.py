"""The official MCP conformance suite, less the scenarios that need its own fixture tools."""

import subprocess
from pathlib import Path

import pytest
import uvicorn

from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.table import TOOLSETS
from oddsdesk.services.account.keys import create_key
from oddsdesk.surfaces.http.app import build_app
from tests.support.served import on_loopback

pytestmark = pytest.mark.interop

BOTH = (
    "tools-list",
    "resources-list",
    "prompts-list",
    "completion-complete",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)
SCENARIOS = {
    "2025-11-25": (*BOTH, "server-initialize", "server-session-lifecycle", "ping"),
    "2026-07-28": (
        *BOTH,
        "caching",
        "sep-2164-resource-not-found",
        "http-header-validation",
        "server-stateless",
    ),
}
NEED_FIXTURE_TOOLS = (
    "server-stateless:sep-2575-server-rejects-undeclared-capability",
    "server-stateless:sep-2575-missing-capability-http-400",
    "server-stateless:sep-2575-http-server-no-independent-requests-on-stream",
    "server-stateless:sep-2575-server-no-log-without-loglevel",
)


@pytest.fixture
def url(context):
    """The suite cannot send a header, so a layer in front of the whole desk adds the key."""
    app = build_app(Pipeline(context), "127.0.0.1")
    key, _ = create_key(context, "local", TOOLSETS, ["all"])
    header = b"authorization", f"Bearer {key}".encode()

    async def with_key(scope, receive, send):
        await app(scope | {"headers": [*scope.get("headers", ()), header]}, receive, send)

    with on_loopback(uvicorn.Server(uvicorn.Config(with_key, log_config=None))) as address:
        yield f"{address}/mcp"


@pytest.mark.parametrize(
    ("version", "scenario"),
    [(version, each) for version in SCENARIOS for each in SCENARIOS[version]],
)
def test_a_scenario_passes(url, tmp_path, version, scenario):
    excused = [each for each in NEED_FIXTURE_TOOLS if each.startswith(scenario)]
    (tmp_path / "baseline.yml").write_text(f"server: {excused}")

    finished = subprocess.run(
        [
            Path(__file__).with_name("node_modules") / ".bin/conformance",
            "server",
            "--url",
            url,
            "--spec-version",
            version,
            "--scenario",
            scenario,
            "--expected-failures",
            "baseline.yml",
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )

    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "SUCCESS" in finished.stdout
