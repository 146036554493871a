"""Each way of installing, outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from mcp import Client, StdioServerParameters

from oddsdesk.model.version import VERSION
from scripts.bundle import build
from tests.support.paths import ROOT
from tests.support.programs import ask, finish

pytestmark = pytest.mark.interop

INSTALLER_ENVIRONMENT = dict(os.environ)  # Taken before the tests are sealed off from the index.
UV = str(Path(sys.executable).with_name("uv"))


def install(*command, **options):
    finished = finish(*command, env=INSTALLER_ENVIRONMENT, **options)
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_it_works_with_the_newest_dependencies_and_no_node_or_system_time_zones(tmp_path, form):
    programs = tmp_path / "venv" / "bin"
    install(UV, "venv", "--python", sys.executable, programs.parent)
    if form == "wheel":
        install(UV, "build", "--wheel", "--out-dir", tmp_path, ROOT)
    source = next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}")
    install(UV, "pip", "install", "--python", programs / "python", source)
    (tmp_path / "E0.csv").write_text(
        "Div,Date,Time,HomeTeam,AwayTeam\nE0,19/10/2024,12:30,Gulls,Foxes\n"
    )
    bare = {"cwd": tmp_path, "env": os.environ | {"PATH": str(programs), "PYTHONTZPATH": ""}}
    page = (
        "from oddsdesk.surfaces.web.rendering import _templates as t; t.get_template('login.html')"
    )

    assert finish("oddsdesk", "demo", **bare).returncode == 0
    assert finish("python", "-c", page, **bare).returncode == 0
    assert finish("oddsdesk", "import", "E0.csv", **bare).returncode == 0
    assert "2024-10-19T11:30:00Z" in finish("oddsdesk", "call", "list_events", **bare).stdout


@pytest.mark.anyio
async def test_the_bundle_is_valid_and_starts_as_its_manifest_says(tmp_path):
    folder = tmp_path / "an extension"
    with ZipFile(build(tmp_path)) as bundle:
        bundle.extractall(folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    validator = Path(__file__).with_name("node_modules") / ".bin/mcpb"
    subprocess.run([validator, "validate", folder / "manifest.json"], check=True)
    install(UV, "sync", "--python", sys.executable, cwd=folder)
    start = manifest["server"]["mcp_config"]
    server = StdioServerParameters(
        command=UV,
        args=[each.replace("${__dirname}", str(folder)) for each in start["args"]],
        env=os.environ | {"UV_NO_SYNC": "1"} | dict.fromkeys(start["env"], "a-made-up-key"),
    )

    async with Client(server) as client:
        listed = [tool.name for tool in (await client.list_tools()).tools]
        health = await ask(client, "get_pipeline_health")

    assert listed == [tool["name"] for tool in manifest["tools"]]
    assert health["data"]["live"]["configured"]
    assert manifest["user_config"]["odds_api_key"]["sensitive"]


def test_the_registry_entry_is_current_and_within_its_limits():
    entry = json.loads((ROOT / "server.json").read_text())

    assert entry["version"] == VERSION
    assert len(entry["description"]) <= 100
