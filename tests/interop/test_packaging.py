"""Each way of installing, outside the checkout."""

import json
import os
import subprocess
import sys
from importlib.metadata import Distribution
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
USE = """
from oddsdesk import Desk
from oddsdesk.services.display import Display
from oddsdesk.surfaces.web.rendering import _templates

_templates(Display()).get_template("login.html")
with Desk() as desk:
    desk.import_file("E0.csv")
    print(desk.call("list_events")["data"][0]["starts_at"])
"""
PRICES = """sport,home,away,starts_at,source,home_odds,away_odds,observed_at
NBA,Gulls,Foxes,2025-03-09 18:00,North,1.91,1.91,2025-03-09 17:55
NBA,Gulls,Foxes,2025-03-09 18:00,South,1.95,1.95,2025-03-09 17:55
NBA,Gulls,Foxes,2025-03-09 18:00,West,1.75,2.10,2025-03-09 17:55
"""


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """One for every way, since most of an install's first run goes to compiling dependencies."""
    folder = tmp_path_factory.mktemp("venv")
    uv(folder, "venv", "--python", sys.executable, folder)
    return folder


def uv(venv, *arguments, **options):
    chosen = dict.fromkeys(("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"), str(venv))
    finished = finish(UV, *arguments, env=INSTALLER_ENVIRONMENT | chosen, **options)
    assert finished.returncode == 0, finished.stderr


def install(venv, source):
    """Returns what it put there, but for the notes of where it came from."""
    uv(venv, "pip", "install", "--exact", "--reinstall-package", "oddsdesk", source)
    installed = Distribution.at(next(venv.glob("lib/*/site-packages/oddsdesk-*.dist-info")))
    assert ("vcs_info" in installed.read_text("direct_url.json")) == str(source).startswith("git+")
    return {
        str(file): file.read_binary()
        for file in installed.files
        if not file.parent.name.endswith(".dist-info") or file.name == "METADATA"
    }


def test_the_wheel_and_a_git_url_install_the_same_and_it_runs_on_a_bare_machine(venv, tmp_path):
    """With the newest dependencies, and with no Node and no time zones of the system's."""
    repository = tmp_path / "oddsdesk.git"  # Of the files as they are, committed or not.
    git = ["git", f"--git-dir={repository}", "-c", "user.name=test", "-c", "user.email=a@b.invalid"]
    subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
    for step in (["add", "--all"], ["commit", "--quiet", "--no-gpg-sign", "--message=As it is"]):
        subprocess.run([*git, f"--work-tree={ROOT}", *step], cwd=ROOT, check=True)
    uv(venv, "build", "--wheel", "--out-dir", tmp_path, ROOT)

    from_git = install(venv, f"git+{repository.as_uri()}")
    from_wheel = install(venv, next(tmp_path.glob("*.whl")))

    assert "oddsdesk/surfaces/web/static/desk.css" in from_wheel
    assert from_git == from_wheel
    (tmp_path / "E0.csv").write_text(
        "Div,Date,Time,HomeTeam,AwayTeam\nE0,19/10/2024,12:30,Gulls,Foxes\n"
    )
    bare = {"cwd": tmp_path, "env": os.environ | {"PATH": str(venv / "bin"), "PYTHONTZPATH": ""}}

    assert finish("oddsdesk", "demo", **bare).returncode == 0
    used = finish("python", "-c", USE, **bare)
    assert used.returncode == 0, used.stderr
    assert used.stdout == "2024-10-19T11:30:00Z\n"
    (tmp_path / "prices.csv").write_text(PRICES)
    assert finish("oddsdesk", "import", "prices.csv", **bare).returncode == 0
    scan = finish("oddsdesk", "edges", "--as-of", "2025-03-09T17:56:00Z", "--json", **bare)
    (edge,) = json.loads(scan.stdout)["data"]
    assert (edge["outcome"], edge["source"], edge["edge_pct"]) == ("Foxes", "west", 5)


@pytest.mark.anyio
async def test_the_bundle_is_valid_and_starts_as_its_manifest_says(venv, tmp_path):
    folder = tmp_path / "an extension"
    with ZipFile(build(tmp_path)) as bundle:
        bundle.extractall(folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    validator = Path(__file__).with_name("node_modules") / ".bin/mcpb"
    subprocess.run([validator, "validate", folder / "manifest.json"], check=True)
    uv(venv, "sync", cwd=folder)
    start = manifest["server"]["mcp_config"]
    server = StdioServerParameters(
        command=UV,
        args=[each.replace("${__dirname}", str(folder)) for each in start["args"]],
        env=os.environ
        | {"UV_NO_SYNC": "1", "UV_PROJECT_ENVIRONMENT": str(venv)}
        | dict.fromkeys(start["env"], "a-made-up-key"),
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
