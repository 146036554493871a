"""Each folder here is what one release stored and answered. All of it is made up, keys included."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from oddsdesk import Desk
from oddsdesk.cli.demo.data import APPROVER, PASSPHRASE
from oddsdesk.model.time import parse_instant
from oddsdesk.model.version import VERSION
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.services.account.keys import authenticate
from oddsdesk.services.context import Context
from oddsdesk.services.logins import log_in_as_approver
from oddsdesk.surfaces.mcp import tool_of
from tests.support.programs import run_json
from tests.support.public_names import public_names

RELEASES = {path.parent.name: path.parent for path in Path(__file__).parent.glob("*/kept.json")}
CORRECTED = {
    # A book was judged by a fair price that its own odds had helped to make.
    "get_board": {"edge_pct"},
    # A link to Kalshi had a form that its site may not open. It is now the Share button's.
    "search_markets": {"url"},
    "get_market_context": {"url"},
    "compare_venues": {"url"},
}
"""The fields of each tool whose released values were wrong."""


@pytest.fixture(params=RELEASES)
def release(request, home):
    shutil.copytree(RELEASES[request.param] / "home", home)
    return RELEASES[request.param]


@pytest.fixture
def kept(release, clock):
    kept = json.loads((release / "kept.json").read_text())
    clock.now = parse_instant(kept["now"])
    return kept


def as_far_as(old, new):
    """`new`, less the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def without(fields, value):
    if isinstance(value, dict):
        return {name: without(fields, each) for name, each in value.items() if name not in fields}
    return [without(fields, each) for each in value] if isinstance(value, list) else value


def test_this_version_is_kept():
    assert VERSION in RELEASES, "run `python -m scripts.keep_release`"


def test_its_home_gives_the_same_answers(kept, home, clock):
    with Desk(home, clock=clock) as desk:
        for call in kept["calls"]:
            answer = desk.call(call["tool"], **call["arguments"])
            old = without(CORRECTED.get(call["tool"], ()), call["data"])

            assert as_far_as(old, answer.get("data", answer)) == old, call["tool"]


def test_its_markets_are_matched_and_can_be_screened(kept, home, clock):
    with Desk(home, clock=clock) as desk:
        scan = desk.call("find_arbitrage", kind="gap")
        newest = desk.call("search_markets", sort="ends_at", ends_before="+999d")

    assert scan["meta"]["pairs_searched"] == 1
    assert newest["data"]


def test_its_mention_markets_are_dated(kept, home, clock):
    with closing(Context(home, clock)) as context, context.store.read() as db:
        markets = [market for market, _ in db.mention_markets.one_of_each_event()]

    assert {market.not_before is not None for market in markets} == {True}


def test_its_log_captures_and_tape_are_whole(release):
    checks = {check["check"]: check["status"] for check in run_json("doctor")["data"]}

    assert "failed" not in checks.values()
    assert checks["captures"] == "ok"
    assert run_json("audit", "verify")["data"]["entries"] >= 5


def test_its_key_and_its_approver_still_get_in(kept, home, clock):
    with closing(Context(home, clock)) as context:
        assert authenticate(context, kept["key"]).credits == 100
        assert log_in_as_approver(context, "local", APPROVER, PASSPHRASE)


def test_its_receipts_packs_and_exported_log_verify(release):
    verified = [run_json("verify", path)["ok"] for path in (release / "files").iterdir()]

    assert verified == [True] * 4


def test_its_bundle_replays_to_the_same_fills_on_a_new_desk(release, kept, tmp_path):
    (call,) = (each for each in kept["calls"] if each["tool"] == "run_simulation")

    with Desk(tmp_path / "new") as desk:
        assert desk.import_file(release / "bundle.zip")["ok"]
        fills = desk.call("run_simulation", **call["arguments"])["data"]["fills"]

    assert as_far_as(call["data"]["fills"], fills) == call["data"]["fills"]


@pytest.mark.parametrize("version", RELEASES)
def test_its_commands_flags_settings_routes_prompts_and_python_names_remain(version, home):
    released = (Path(__file__).with_name("names") / f"{version}.txt").read_text().splitlines()

    assert released
    assert set(released) - public_names(home) == set()


def test_its_tools_take_the_same_arguments_and_need_no_more(kept):
    for name, old in kept["tools"].items():
        new = tool_of(OPERATIONS[name]).input_schema

        assert set(new.get("required", ())) <= set(old.get("required", ())), name
        for argument, was in old["properties"].items():
            now = new["properties"][argument]
            assert (now["type"], now.get("default")) == (was["type"], was.get("default")), argument
            assert set(was.get("enum", ())) <= set(now.get("enum", was.get("enum", ()))), argument
