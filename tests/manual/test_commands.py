"""The manual's commands run, and print what it shows."""

import doctest
import os
import re
import shlex

import pytest

from tests.manual.pages import GUIDES, PAGES, README, name_of, steps_in, text_of
from tests.manual.terminal import PASSPHRASE, shows
from tests.support.programs import run, run_json, running
from tests.support.served import serving_process
from tests.support.sockets import eventually
from tests.support.streams import LIGHTHOUSE

ENDLESS = "# runs until you stop it"
"""Marks the only commands of a guide that are not run in order with the others."""


def endless_commands(name):
    steps = (step for page in (README, *GUIDES) for step in steps_in(text_of(page)))
    typed = (shlex.split(it.command, comments=True) for it in steps if ENDLESS in it.command)
    return [words[1:] for words in typed if words[1] == name]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(console|pycon)", text_of(page))], ids=name_of
)
def test_a_pages_commands_print_what_it_shows(page, terminal):
    """A guide's `sh` blocks must succeed too. Those of other pages are only outlines."""
    text, changed = text_of(page), {}

    for step in steps_in(text):
        if step.shown is None and (page not in GUIDES or ENDLESS in step.command):
            continue
        status, printed = terminal.type(step.command)
        assert status == ("Refused (" in (step.shown or "")), (step.command, printed)
        if step.shown is not None and not shows(step.shown, printed):
            changed[step] = printed.rstrip("\n") + "\n"

    if os.environ.get("REWRITE_MANUAL"):
        for step in reversed([it for it in changed if not re.search(r"(?m)^ *\.\.\.$", it.shown)]):
            end = step.shown_at + len(step.shown)
            text = text[: step.shown_at] + changed.pop(step) + text[end:]
        page.write_text(text, encoding="utf-8")
    assert not changed, "".join(f"\n$ {it.command}\n{changed[it]}" for it in changed)
    python = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(python, {}, page.name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0


def test_the_readme_leads_from_an_empty_home_to_prices_with_no_key(newcomer, home):
    steps = [it for it in steps_in(text_of(README)) if it.shown is None]

    finished = [newcomer.type(it.command) for it in steps if ENDLESS not in it.command]

    assert [printed for status, printed in finished if status] == []
    printed = "".join(printed for _, printed in finished)
    for expected in ("Will the Fed cut rates", "Kansas City Chiefs, fair", "DraftKings", "Kalshi"):
        assert expected in printed
    assert "oddsdesk" in (home.parent / ".claude.json").read_text()


def test_only_a_recorder_or_a_server_is_marked_as_endless():
    marked = sum(text_of(page).count(ENDLESS) for page in (README, *GUIDES))

    assert marked == len(endless_commands("record") + endless_commands("serve")) > 0


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("a 1\nb 2\nc 3\n", True),
        ("...\nb 2\n...\n", True),
        ("a 1\nb 2\n", False),
        ("a 1\nb 20\nc 3\n", False),
        ("...\nc 3\n...\nb 2\n...\n", False),
        ("", False),
    ],
)
def test_output_is_compared_whole_and_in_order_except_where_it_is_cut(shown, expected):
    assert shows(shown, "a 1\nb 2\nc 3\n") is expected


@pytest.mark.slow
def test_the_guides_recorder_keeps_a_book_that_can_be_replayed(open_kalshi, polymarket_socket):
    (words,) = (each for each in endless_commands("record") if "--market-id" in each)

    with running(*words[:-1], LIGHTHOUSE) as recorder:
        eventually(lambda: run_json("call", "list_recordings")["data"])
        for size in range(1, 10):
            polymarket_socket.set_level("BUY", "0.40", str(size))
            run_json("call", "list_recordings")
        recorder.terminate()
        assert recorder.wait() == 0

    rules = f'[{{"market_id": "{LIGHTHOUSE}", "price_below": 0.99, "price": 0.99, "size": 10}}]'
    assert "fill_rate: 1\n" in run("call", "run_simulation", f"rules={rules}").stdout


@pytest.mark.slow
def test_the_guides_server_asks_an_approver_to_log_in():
    assert ["serve", "--http"] in endless_commands("serve")
    assert run("approver", "add", "ops", "--passphrase-stdin", stdin=PASSPHRASE).returncode == 0

    with serving_process(None) as served:
        assert "Passphrase" in served.http.get("/", follow_redirects=True).text


def test_the_researchers_queries_give_the_same_for_a_season_that_has_totals_too(newcomer, tmp_path):
    header, *rows = (tmp_path / "examples/season.csv").read_text(encoding="utf-8").splitlines()
    wider = [f"{header},PC>2.5,PC<2.5,B365C>2.5,B365C<2.5", *(f"{it},2,1.9,2,1.8" for it in rows)]
    (tmp_path / "wider.csv").write_text("\n".join(wider), encoding="utf-8")
    assert "1,056 quotes" in newcomer.type("oddsdesk import wider.csv")[1]
    steps = steps_in(text_of(README.parent / "docs/guides/researcher.md"))

    margins, calibration = (it for it in steps if it.command.startswith("oddsdesk sql"))

    for step in (margins, calibration):
        assert shows(step.shown, newcomer.type(step.command)[1])


@pytest.mark.parametrize("command", ["board", "price"])
def test_a_game_that_could_not_be_fetched_is_refused_with_the_cause(newcomer, kalshi, command):
    kalshi.fail(status=403)

    status, printed = newcomer.type(f"oddsdesk {command} Packers")

    assert status == 1
    assert "No coming game has these names" in printed
    assert "The sync stopped: Kalshi" in printed


def test_a_board_on_an_empty_desk_says_how_to_get_odds(newcomer, monkeypatch):
    monkeypatch.setenv("ODDSDESK_OFFLINE", "1")

    assert "No odds have been imported" in newcomer.type("oddsdesk board Packers")[1]
