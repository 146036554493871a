import json
import re
import subprocess
import sys
import tempfile

import jsonschema
import pytest
from mcp.shared.exceptions import MCPError

from oddsdesk.operations.schemas import input_schema, output_schema
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.operations.visibility import visible
from oddsdesk.surfaces.mcp import INSTRUCTIONS, tool_of
from scripts.generate import SNAPSHOTS, generated_files
from tests.support.clock import at
from tests.support.payloads import game, h2h, load, spread
from tests.support.programs import ERAS, ask, connect, run

pytestmark = pytest.mark.anyio

HANDSHAKE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "0"},
}


async def names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


@pytest.mark.parametrize(
    ("era", "version"), list(zip(ERAS, ["2025-11-25", "2026-07-28"], strict=True))
)
async def test_every_answer_and_refusal_fits_its_tools_schema_in_both_eras(
    desk, tmp_path, era, version
):
    books = {"a": [h2h(1.6, 2.4), spread(-3)], "b": [h2h(1.9, 1.9), spread(-3.5)], "c": h2h(1, 9)}
    usual = {"event_id": load(desk, tmp_path, {at(-35): game(books)}), "as_of": at(0)}

    async with connect(era=era) as client:
        assert client.protocol_version == version
        assert "untrusted" in client.instructions
        for tool in (await client.list_tools()).tools:
            arguments = {
                name: usual[name] for name in usual if name in tool.input_schema["properties"]
            }
            answer, refusal = (
                await ask(client, tool.name, **arguments),
                await ask(client, tool.name, nonsense=1),
            )

            assert answer["ok"] or OPERATIONS[tool.name].toolset not in ("odds", "history")
            assert refusal["error"] == "invalid_argument"
            for envelope in (answer, refusal):
                jsonschema.Draft202012Validator(tool.output_schema).validate(envelope)


async def test_a_tool_that_is_not_listed_cannot_be_called(monkeypatch):
    monkeypatch.setenv("ODDSDESK_TOOLSETS", "history, Collect")

    async with connect("--read-only") as client:
        assert await names(client) == {
            "get_history_coverage",
            "get_ticks",
            "get_snapshot",
            "get_opening_closing",
        }
        for hidden in ("refresh_odds", "list_events"):
            with pytest.raises(MCPError, match="Unknown tool"):
                await client.call_tool(hidden, {})


@pytest.mark.slow
async def test_the_toolsets_flag_takes_the_place_of_the_setting(monkeypatch):
    monkeypatch.setenv("ODDSDESK_TOOLSETS", "history")

    async with connect("--toolsets", "collect") as client:
        assert await names(client) == {"refresh_odds", "set_recording"}


def test_an_unknown_toolset_is_wrong_usage():
    finished = run("serve", "--toolsets", "odds,histroy")

    assert (finished.returncode, finished.stdout) == (2, "")
    assert "histroy" in finished.stderr


@pytest.mark.slow
async def test_serve_demo_labels_its_answers_and_leaves_the_real_home_alone(home):
    async with connect("--demo") as client:
        answer = await ask(client, "list_events")

    games = [event["status"] for event in answer["data"] if event["sport"] == "demo_league"]
    assert games == ["upcoming"] * 4 + ["finished"]
    assert "made up" in answer["meta"]["demo"]
    assert not home.exists()


def converse(*requests, command=("-m", "oddsdesk", "serve")):
    """Returns the replies, and whatever else the server wrote to each stream."""
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+") as errors,  # A pipe that nobody reads would fill.
        subprocess.Popen(
            [sys.executable, *command], stdin=pipe, stdout=pipe, stderr=errors, text=True
        ) as server,
    ):
        replies = []
        for method, params in [
            ("initialize", HANDSHAKE),
            ("notifications/initialized", {}),
            *requests,
        ]:
            identity = {} if method.startswith("notifications") else {"id": len(replies)}
            print(
                json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **identity}),
                file=server.stdin,
                flush=True,
            )
            replies += [json.loads(server.stdout.readline())["result"]] if identity else []
        rest, _ = server.communicate()
        errors.seek(0)
        return replies[1:], rest, errors.read()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('odds_api_key = "stored-secret"', None),
        ('odds_api_key = "stored-secret', "line 1"),
        ('odds_api_kee = "stored-secret"', "odds_api_kee: unknown name"),
        ('toolsets = ["oods"]', "no toolset oods"),
    ],
)
@pytest.mark.slow
def test_only_json_rpc_reaches_standard_output_with_keys_or_a_broken_config(
    home, monkeypatch, config, cause
):
    monkeypatch.setenv("ODDSDESK_ODDS_API_KEY", "environment-secret")
    home.mkdir()
    (home / "config.toml").write_text(config + "\n")

    (listing, result), rest, errors = converse(
        ("tools/list", {}), ("tools/call", {"name": "get_pipeline_health"})
    )

    assert listing["tools"]
    assert result["isError"] is bool(cause)
    assert (cause or "") in result["structuredContent"].get("message", "")
    assert rest == ""
    assert "-secret" not in json.dumps(result) + errors


def test_listing_tools_loads_no_heavy_library_and_creates_no_home(home):
    _, _, imports = converse(
        ("tools/list", {}), command=("-X", "importtime", "-m", "oddsdesk", "serve", "--read-only")
    )

    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}

    assert "oddsdesk.operations.table" in loaded
    assert not loaded & {"sqlalchemy", "alembic", "numpy", "duckdb", "dateutil"}
    assert not home.exists()


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=list(OPERATIONS))
def test_schemas_are_flat_with_no_references_and_no_unions(operation):
    schema = input_schema(operation)

    for text in map(json.dumps, (schema, output_schema(operation))):
        assert not [word for word in ("$ref", "$defs", "anyOf", "oneOf", "allOf") if word in text]
    assert "null" not in json.dumps(schema)
    for field in schema["properties"].values():
        # Orders and rules are lists of objects, which are flat themselves.
        item = field.get("items", {})
        for each in item["properties"].values() if "properties" in item else [item or field]:
            assert each["type"] in ("string", "number", "integer", "boolean")


@pytest.mark.parametrize("place", ["local", "hosted"])
def test_what_a_model_reads_of_the_default_tools_is_under_44_kb(place):
    tools = map(tool_of, visible(place, (), read_only=False).values())

    text = "".join(tool.name + tool.description + json.dumps(tool.input_schema) for tool in tools)

    assert len(text.encode()) < 44_000


def test_the_instructions_name_only_real_tools_and_fit_what_hosts_keep():
    named = set(re.findall(r"\b(?:get|list|find|search|run|set|watch)_\w+", INSTRUCTIONS))

    assert {OPERATIONS[name].toolset for name in named} >= {"odds", "markets", "mentions", "sim"}
    assert len(INSTRUCTIONS) < 2048


def test_the_snapshots_and_the_reference_are_current():
    files = generated_files()

    for path, text in files.items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name}: run `make generated`"
    assert set(SNAPSHOTS.iterdir()) <= files.keys()
