import json
import stat
import sys
import tomllib

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.outlets.clients.entry import ServerEntry
from oddsdesk.outlets.clients.locations import McpClient, known_clients
from oddsdesk.outlets.clients.register import register

FIELDS = {"command": "C:\\Zoë\\python.exe", "args": ["serve"], "env": {"ODDSDESK_HOME": "/desk"}}
ENTRY = ServerEntry("oddsdesk", FIELDS)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


def client_with(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return McpClient("test", folder / name, folder, "servers")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def files(platform, home, **environ):
    return {client.name: client.file for client in known_clients(platform, home, environ)}


@pytest.mark.parametrize(
    ("platform", "config"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_each_platform_has_its_own_files(tmp_path, platform, config):
    assert files(platform, tmp_path) == {
        "claude-code": tmp_path / ".claude.json",
        "claude-desktop": tmp_path / config / "Claude/claude_desktop_config.json",
        "cursor": tmp_path / ".cursor/mcp.json",
        "codex": tmp_path / ".codex/config.toml",
        "vscode": tmp_path / config / "Code/User/mcp.json",
    }


@pytest.mark.parametrize(
    ("platform", "variable", "client", "file"),
    [
        ("linux", "CODEX_HOME", "codex", "config.toml"),
        ("darwin", "CLAUDE_CONFIG_DIR", "claude-code", ".claude.json"),
        ("linux", "XDG_CONFIG_HOME", "vscode", "Code/User/mcp.json"),
        ("win32", "APPDATA", "vscode", "Code/User/mcp.json"),
    ],
)
def test_a_variable_moves_the_file(tmp_path, platform, variable, client, file):
    moved = tmp_path / "moved"

    assert files(platform, tmp_path, **{variable: str(moved)})[client] == moved / file


def test_an_msix_install_wins_over_the_roaming_folder(tmp_path):
    private = tmp_path / "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"
    private.mkdir(parents=True)
    (tmp_path / "AppData/Roaming/Claude").mkdir(parents=True)

    assert files("win32", tmp_path)["claude-desktop"].parent == private


@pytest.mark.parametrize("content", ["", " \n", "\ufeff", "{}", '\ufeff{"servers": {}}'])
def test_an_empty_json_file_gets_the_entry(tmp_path, content):
    client = client_with(tmp_path, "mcp.json", content)

    assert register(client, ENTRY).status == "added"
    assert json.loads(client.file.read_bytes()) == {"servers": {"oddsdesk": FIELDS}}
    assert client.file.read_bytes().startswith("\ufeff".encode()) == ("\ufeff" in content)


@pytest.mark.parametrize(
    "content",
    [
        "",
        'model = "m" # no line end',
        '\ufeff# mine\r\n[servers.other]\r\ncommand = "x"\r\n\r\n# about tui\r\n[tui]\r\n',
        'servers.other.command = "x"\n',
        "[[skills]]\nn = 1\n[servers.other]\n[[skills]]\nn = 2\n",
    ],
)
def test_a_new_toml_entry_follows_the_untouched_text(tmp_path, content):
    client = client_with(tmp_path, "config.toml", content)

    register(client, ENTRY)

    text = client.file.read_bytes().decode()
    assert text.startswith(content)
    assert tomllib.loads(text.removeprefix("\ufeff"))["servers"]["oddsdesk"] == FIELDS
    assert text.count("\r\n") == (text.count("\n") if "\r" in content else 0)


@pytest.mark.parametrize(
    "content",
    [
        'servers = { other = { command = "x" } } # mine\n',
        'servers.oddsdesk.command = "old"\nservers.other.command = "x" # mine\n',
        '[servers]\noddsdesk = { command = "old" } # mine\nother.command = "x"',
        '[servers.oddsdesk.env]\n# mine\n[tui]\n[servers.other]\ncommand = "x"\n',
    ],
)
def test_every_spelling_of_a_toml_table_takes_the_entry(tmp_path, content):
    client = client_with(tmp_path, "config.toml", content)

    register(client, ENTRY)

    text = client.file.read_text(encoding="utf-8")
    assert tomllib.loads(text)["servers"] == {"other": {"command": "x"}, "oddsdesk": FIELDS}
    assert "# mine" in text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "mcp.json",
            '{"servers": {"oddsdesk": {\n "command": "old", // mine\n "timeout": 90,\n'
            ' "args": [ "serve" ], "env": {"TZ": "UTC", "ODDSDESK_HOME": "/desk"},},},}',
        ),
        (
            "config.toml",
            '[servers.oddsdesk]\ncommand = "old" # mine\nargs = [ "serve" ]\ntimeout = 90\n'
            '[tui]\n[servers.oddsdesk.env]\nTZ = "UTC"\nODDSDESK_HOME = "/desk"\n',
        ),
    ],
)
def test_an_update_changes_only_the_values_that_differ(tmp_path, name, content):
    client = client_with(tmp_path, name, content)

    assert register(client, ENTRY).status == "updated"
    assert client.file.read_bytes().decode() == content.replace("old", r"C:\\Zoë\\python.exe")


def test_a_lost_limit_and_a_kept_home_are_pointed_out(tmp_path):
    earlier = {"args": ["serve", "--read-only"], "env": {"ODDSDESK_HOME": "/elsewhere"}}
    client = client_with(tmp_path, "mcp.json", json.dumps({"servers": {"oddsdesk": earlier}}))

    lost, kept = register(
        client, ServerEntry("oddsdesk", {"command": "python", "args": ["serve"]})
    ).notes

    assert "loses --read-only" in lost
    assert "keeps its ODDSDESK_HOME" in kept


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("mcp.json", '/* two\nlines */ {\n"key": hunter2}', "line 3, column 8"),
        ("mcp.json", '{"servers": {', "line 1"),
        ("mcp.json", "{} /* open", "line 1"),
        ("mcp.json", "{,}", "line 1"),
        ("mcp.json", '["hunter2"]', "top level"),
        ("mcp.json", '{"servers": []}', "servers does not hold"),
        ("mcp.json", '{"servers": {"oddsdesk": "hunter2"}}', "servers.oddsdesk does not hold"),
        ("mcp.json", '{"servers": {"oddsdesk": {"url": "hunter2"}}}', "remote server"),
        ("mcp.json", "{}".encode("utf-16"), "UTF-8"),
        ("config.toml", "a = 1\nkey hunter2 = 1\n", "line 2"),
        ("config.toml", "[a]\nhunter2 = 1\nhunter2 = 2\n", "not valid TOML"),
        ("config.toml", "[[servers]]\n", "servers does not hold"),
    ],
)
def test_a_bad_file_is_refused_untouched_and_unquoted(tmp_path, name, content, cause):
    client = client_with(tmp_path, name, content)
    before = client.file.read_bytes()

    with pytest.raises(Refusal, match=cause) as refusal:
        register(client, ENTRY)

    assert "hunter2" not in refusal.value.message
    assert client.file.read_bytes() == before
    assert list(tmp_path.iterdir()) == [client.file]


def test_a_file_that_cannot_be_read_is_refused(tmp_path):
    (tmp_path / "mcp.json").mkdir()

    with pytest.raises(Refusal, match="Check the file and its folder"):
        register(McpClient("test", tmp_path / "mcp.json", tmp_path), ENTRY)


def test_every_change_gets_a_backup_of_its_own(tmp_path):
    client = client_with(tmp_path, "mcp.json", "{} // first")
    first = register(client, ENTRY).backup
    between = client.file.read_bytes()

    second = register(client, ServerEntry("oddsdesk-demo", FIELDS)).backup

    assert first.read_bytes() == b"{} // first"
    assert second.read_bytes() == between


@posix
@pytest.mark.parametrize(("original", "backup"), [(0o664, 0o600), (0o600, 0o600), (0o400, 0o400)])
def test_the_mode_stays_and_the_backup_is_private(tmp_path, original, backup):
    client = client_with(tmp_path, "mcp.json", "{}")
    client.file.chmod(original)

    done = register(client, ENTRY)

    assert (mode(client.file), mode(done.backup)) == (original, backup)


@posix
def test_a_link_stays_a_link_and_its_target_is_edited(tmp_path):
    target = tmp_path / "dotfiles/cursor.json"
    target.parent.mkdir()
    target.write_text("{}")
    link = tmp_path / "mcp.json"
    link.symlink_to("dotfiles/cursor.json")

    register(McpClient("test", link, tmp_path), ENTRY)

    assert link.is_symlink()
    assert json.loads(target.read_bytes()) == {"mcpServers": {"oddsdesk": FIELDS}}
    assert list(target.parent.iterdir()) == [target]
