import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from oddsdesk.cli.install import InstallTarget, install
from oddsdesk.outlets.clients.locations import known_clients

SERVE = ["-P", "-m", "oddsdesk", "serve"]
HINT = "oddsdesk config set odds_api_key"
PROMPT = b"Enter skips"
ALONE = "import typer; from oddsdesk.cli.install import install; typer.run(install)"


@pytest.fixture(autouse=True)
def clients(tmp_path, monkeypatch):
    """Every folder that the command could write to lies under `tmp_path`."""
    for name in [name for name in os.environ if name.startswith("ODDSDESK_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA", "LOCALAPPDATA", "CODEX_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("ODDSDESK_HOME", str(tmp_path / "desk"))
    monkeypatch.setenv("ODDSDESK_OFFLINE", "1")
    return {client.name: client for client in known_clients(sys.platform, Path.home(), os.environ)}


def run(*args):
    app = typer.Typer()
    app.command()(install)
    return CliRunner().invoke(app, args, catch_exceptions=False)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def read(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text(encoding="utf-8"))


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def on_a_terminal(*args, typed=b"\n", audience=b"\n"):
    """Returns all that the terminal showed. `typed` answers the question, if it is asked."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    command = [sys.executable, "-c", ALONE, *args]
    shown = b""
    with (
        subprocess.Popen(command, start_new_session=True, **streams) as process,
        os.fdopen(ours, "r+b", buffering=0) as terminal,
    ):
        os.close(theirs)
        while chunk := next_output(terminal):
            shown += chunk
            if audience and shown.endswith(b"[all]: "):
                terminal.write(audience)
                audience = b""
            if typed and PROMPT in shown and shown.endswith(b" "):
                terminal.write(typed)
                typed = b""
        assert process.wait() == 0, shown
    return shown


def next_output(terminal):
    try:
        return terminal.read(4096)
    except OSError:  # Linux reports the end of a terminal's output as an error.
        return b""


def test_every_known_client_can_be_named(clients):
    assert list(InstallTarget) == [*clients, "all"]


@pytest.mark.parametrize(
    ("name", "section", "extra"),
    [
        ("claude-code", "mcpServers", {"type": "stdio"}),
        ("claude-desktop", "mcpServers", {}),
        ("cursor", "mcpServers", {}),
        ("codex", "mcp_servers", {}),
        ("vscode", "servers", {"type": "stdio"}),
    ],
)
def test_each_client_gets_its_own_shape_once(tmp_path, clients, name, section, extra):
    env = {"ODDSDESK_HOME": str(tmp_path / "desk")}
    entry = extra | {"command": sys.executable, "args": SERVE, "env": env}

    first = run(name)
    after_first = tree(tmp_path)
    second = run(name, "--json")

    assert (first.exit_code, second.exit_code) == (0, 0)
    assert read(clients[name].file) == {section: {"oddsdesk": entry}}
    assert HINT in first.stdout
    assert json.loads(second.stdout)["data"]["clients"][0]["status"] == "unchanged"
    assert tree(tmp_path) == after_first


def test_the_written_interpreter_finds_the_package_without_a_path(tmp_path, clients):
    run("cursor")
    command = read(clients["cursor"].file)["mcpServers"]["oddsdesk"]["command"]
    env = {name: value for name, value in os.environ.items() if "PATH" not in name}

    started = subprocess.run([command, "-c", "import oddsdesk"], env=env, cwd=tmp_path)

    assert started.returncode == 0


def test_the_demo_is_a_second_entry_and_options_pass_through(clients):
    run("cursor", "--read-only", "--toolsets", "Odds, history", "--toolsets", "odds")
    demo = run("cursor", "--demo")

    servers = read(clients["cursor"].file)["mcpServers"]
    assert servers["oddsdesk"]["args"] == [*SERVE, "--read-only", "--toolsets", "odds,history"]
    assert servers["oddsdesk-demo"]["args"] == [*SERVE, "--demo"]
    assert HINT not in demo.stdout


def test_no_key_and_no_default_home_reach_the_entry(clients, monkeypatch):
    monkeypatch.delenv("ODDSDESK_HOME")
    monkeypatch.setenv("ODDSDESK_ODDS_API_KEY", "hunter2")

    result = run("cursor")

    entry = read(clients["cursor"].file)["mcpServers"]["oddsdesk"]
    assert entry == {"command": sys.executable, "args": SERVE}
    assert "may not see the key" in result.stdout
    assert "hunter2" not in result.output


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_dry_run_writes_nothing_and_shows_nothing_of_the_users(tmp_path, clients, flags):
    secret = {"env": {"TOKEN": "hunter2"}}
    write(clients["cursor"].file, json.dumps({"mcpServers": {"other": secret, "oddsdesk": secret}}))
    clients["codex"].folder.mkdir()
    before = tree(tmp_path)

    result = run("all", "--dry-run", *flags)

    assert result.exit_code == 0
    assert "updated" in result.stdout
    assert "added" in result.stdout
    assert "hunter2" not in result.output
    assert tree(tmp_path) == before


def test_all_goes_on_past_a_refused_client_and_skips_absent_ones(clients):
    write(clients["cursor"].file, "{broken")
    clients["vscode"].folder.mkdir(parents=True)

    result = run("all", "--json")

    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["ok"], answer["error"]) == (1, False, "invalid_argument")
    statuses = {report["client"]: report["status"] for report in answer["meta"]["clients"]}
    assert statuses == {"cursor": "refused", "vscode": "added"}
    assert "oddsdesk" in read(clients["vscode"].file)["servers"]


def test_a_refusal_goes_to_standard_error(clients):
    write(clients["codex"].file, "[broken")

    result = run("codex")

    assert (result.exit_code, result.stdout) == (1, "")
    assert str(clients["codex"].file) in result.stderr


def test_all_says_so_when_there_is_no_client(tmp_path):
    result = run("all")

    assert result.exit_code == 1
    assert "No MCP client was found" in result.stderr
    assert tree(tmp_path) == {}


def test_an_unknown_client_is_wrong_usage():
    assert run("emacs").exit_code == 2


def test_a_broken_desk_config_is_mentioned_and_does_not_fail_the_install(tmp_path):
    write(tmp_path / "desk/config.toml", "[broken")

    result = run("cursor")

    assert result.exit_code == 0
    assert "config.toml cannot be read" in result.stdout


def test_a_terminal_is_asked_whom_the_tools_are_for():
    assert b"serve --for markets" in on_a_terminal("cursor", audience=b"Markets\n")


def test_a_typed_key_is_hidden_and_stored_in_the_home_alone(tmp_path, clients):
    shown = on_a_terminal("cursor", typed=b"hunter2\n")

    assert read(tmp_path / "desk/config.toml") == {"odds_api_key": "hunter2"}
    assert b"hunter2" not in shown + clients["cursor"].file.read_bytes()


@pytest.mark.parametrize("typed", [b"\n", b"\x04"])
def test_the_offer_of_a_key_can_be_skipped(tmp_path, typed):
    shown = on_a_terminal("cursor", typed=typed)

    assert PROMPT in shown
    assert HINT.encode() in shown
    assert not (tmp_path / "desk").exists()


@pytest.mark.parametrize("flag", ["--demo", "--dry-run", "--json"])
def test_some_flags_rule_the_offer_out(flag):
    assert PROMPT not in on_a_terminal("cursor", flag)


def test_a_stored_key_is_not_asked_for_again(tmp_path):
    write(tmp_path / "desk/config.toml", 'odds_api_key = "hunter2"')

    shown = on_a_terminal("cursor")

    assert PROMPT not in shown
    assert HINT.encode() not in shown
