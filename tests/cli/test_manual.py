"""The manual's commands run, and its links lead somewhere."""

import re
import shlex

import pytest
import typer

from oddsdesk.cli.main import app
from oddsdesk.model.time import system_clock
from oddsdesk.operations.table import OPERATIONS
from tests.support.clock import from_now
from tests.support.odds_api import KEY
from tests.support.paths import ROOT
from tests.support.payloads import game, h2h
from tests.support.programs import run, run_json, running
from tests.support.served import serving_process
from tests.support.sockets import eventually
from tests.support.streams import LIGHTHOUSE

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def text_of(page):
    return page.read_text(encoding="utf-8")


def commands_in(text):
    return re.findall(r"^(?:\$ )?oddsdesk (?!needs)(.*)", text.replace("\\\n", ""), re.MULTILINE)


def test_the_readmes_first_example_runs_and_prints_what_it_shows(tmp_path, monkeypatch):
    readme = text_of(ROOT / "README.md")
    (tmp_path / "prices.csv").write_text(re.search(r"```csv\n(.*?)```", readme, re.DOTALL)[1])
    session = re.search(r"```console\n(.*?)```", readme, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)

    for step in session.split("$ oddsdesk ")[1:]:
        command, *shown = step.splitlines()
        printed = run(*shlex.split(command)).stdout.splitlines()
        assert [line for line in shown if line not in ("...", *printed)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", text_of(page)):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_flag_and_argument_that_is_named_exists(page):
    text, root = text_of(page), typer.main.get_command(app)
    for typed in commands_in(text) + re.findall(r"`oddsdesk ([a-z][^`]*)`", text):
        command, words = root, shlex.split(typed, comments=True)
        while words and hasattr(command, "commands") and not words[0].startswith("--"):
            command = command.commands[words.pop(0)]
        flags = {"--", "--help", *(flag for each in command.params for flag in each.opts)}

        assert set(re.findall(r"(?<![\w-])--[\w-]*", " ".join(words))) <= flags, typed
        if command.name == "call" and words and words[0] in OPERATIONS:
            named = {word.partition("=")[0] for word in words if "=" in word}
            assert named <= set(OPERATIONS[words[0]].arguments.model_fields), typed


def test_the_list_of_commands_cuts_no_description_short():
    listed = run("--help").stdout.split("Commands:")[1]

    assert [line for line in listed.splitlines() if line.endswith("...")] == []


@pytest.mark.slow
def test_the_tutorial_works_from_top_to_bottom(
    odds_api, open_kalshi, polymarket_socket, tmp_path, monkeypatch
):
    odds_api.clock = system_clock
    odds_api.games = [
        game(dict.fromkeys(["fanduel", "betmgm"], h2h(1.9, 1.9)), starts=from_now(90))
    ]
    monkeypatch.delenv("ODDSDESK_ODDS_API_KEY")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    known = {"WORDS": "lighthouse", "MARKET_ID": LIGHTHOUSE, "EVENT_ID": "game-1", "ODDS": "2.06"}
    typed_in = {"config": KEY, "approver": "a long passphrase"}
    printed = ""

    for line in commands_in(text_of(ROOT / "docs" / "tutorial.md")):
        words = shlex.split(re.sub("|".join(known), lambda found: known[found[0]], line))
        if words[0] == "record":
            with running(*words) as recorder:
                eventually(lambda: run_json("call", "list_recordings")["data"])
                for size in range(1, 10):
                    polymarket_socket.set_level("BUY", "0.40", str(size))
                    run_json("call", "list_recordings")
                recorder.terminate()
                assert recorder.wait() == 0
        elif words[0] == "serve":
            with serving_process(None) as served:
                printed += served.http.get("/", follow_redirects=True).text
        else:
            no_terminal = ["--passphrase-stdin"] if words[0] == "approver" else []
            finished = run(*words, *no_terminal, stdin=typed_in.get(words[0], ""))
            assert finished.returncode == 0, (line, finished)
            printed += finished.stdout

    for expected in ("average_price: 0.52", "fill_rate: 1", "reference: betmgm, fanduel"):
        assert expected in printed
    assert "status: pending" in printed
    assert "Passphrase" in printed
    assert "oddsdesk" in (tmp_path / ".claude.json").read_text()
