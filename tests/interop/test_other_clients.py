"""Clients that were not written with this server's SDK."""

import json
import os
import sys
from pathlib import Path

import pytest

from oddsdesk.operations.visibility import visible
from tests.support.clock import at
from tests.support.payloads import game, h2h, load, spread
from tests.support.programs import finish

pytestmark = pytest.mark.interop

OPERATIONS = visible("local", (), read_only=False)
HERE = Path(__file__).parent
SERVER = [str(Path(sys.executable).with_name("oddsdesk")), "serve"]


@pytest.fixture
def event_id(desk, tmp_path):
    books = {"a": [h2h(1.6, 2.4), spread(-3)], "b": [h2h(1.9, 1.9), spread(-3.5)], "c": h2h(1, 9)}
    return load(desk, tmp_path, {at(-35): game(books)})


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_typescript_clients_list_and_call_every_tool(event_id, era):
    usual = json.dumps({"event_id": event_id, "as_of": at(0)})

    finished = finish("node", HERE / "call_every_tool.mjs", era, usual, *SERVER)

    assert finished.returncode == 0, finished.stderr
    report = json.loads(finished.stdout)
    assert report.get("version") == ("2026-07-28" if era == "modern" else None)
    assert list(report["results"]) == list(OPERATIONS)
    for name, (answer, refusal) in report["results"].items():
        assert answer["structuredContent"]["ok"] or OPERATIONS[name].toolset not in (
            "odds",
            "history",
        )
        assert (refusal["isError"], refusal["structuredContent"]["error"]) == (
            True,
            "invalid_argument",
        )


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_lists_and_calls_tools_and_shows_a_refusal(home, tmp_path, event_id, era):
    def inspect(*options):
        settings = ("-e", f"ODDSDESK_HOME={home}", "-e", "ODDSDESK_OFFLINE=1")
        command = (HERE / "node_modules/.bin/mcp-inspector", "--cli", *SERVER, *settings)
        environment = os.environ | {"HOME": str(tmp_path)}
        finished = finish(
            *command, "--protocol-era", era, "--format", "json", *options, env=environment
        )
        assert finished.stdout, finished.stderr
        return finished.returncode, json.loads(finished.stdout)["result"]

    def fair_price(**arguments):
        given = json.dumps({"event_id": event_id, **arguments})
        return inspect(
            "--method", "tools/call", "--tool-name", "get_fair_price", "--tool-args-json", given
        )

    status, listing = inspect("--method", "tools/list", "--strict")
    assert (status, len(listing["tools"])) == (0, len(OPERATIONS))
    status, answer = fair_price()
    assert (status, answer["structuredContent"]["data"]["reference"]) == (0, ["a", "b"])
    status, refusal = fair_price(market_type="spreads")
    assert (status, refusal["structuredContent"]["error"]) == (5, "ambiguous_line")
