import gzip
import hashlib
import re
import stat

import pytest

from oddsdesk import Desk
from tests.support.clock import at
from tests.support.payloads import HOME, game, h2h, load
from tests.support.programs import run, run_json


@pytest.fixture
def event_id(desk, tmp_path):
    return load(desk, tmp_path, {at(-35): game(dict.fromkeys("ab", h2h(1.6, 2.4)))})


def test_call_prints_a_table_or_the_same_json_as_every_other_surface(desk, clock, event_id):
    clock.set(at(1000))
    command = ("call", "get_fair_price", f"event_id={event_id}", "devig=multiplicative")

    assert run_json(*command) == desk.call(
        "get_fair_price", event_id=event_id, devig="multiplicative"
    )
    assert re.search(rf"{HOME} +0\.6 +1\.6667", run(*command).stdout)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["call"], 0),
        (["call", "get_odds", "event_id=nothing"], 1),
        (["call", "get_odds", "nothing"], 2),
        (["export", "fair-prices", "--out", "x.csv", "--devig", "magic"], 2),
        (["frobnicate"], 2),
    ],
)
def test_the_exit_status_tells_done_from_refused_from_wrong_usage(arguments, status):
    finished = run(*arguments)

    assert finished.returncode == status
    assert bool(finished.stdout) is (status == 0)
    assert "Traceback" not in finished.stderr


def test_a_secret_is_piped_in_kept_private_and_never_shown(home):
    as_argument = run("config", "set", "odds_api_key", "very-secret", apart=True)
    stored = run("config", "set", "ODDSDESK_ODDS_API_KEY", stdin="very-secret\n")
    shown = run("config", "show", "--json")

    assert (as_argument.returncode, stored.returncode) == (1, 0)
    assert (home / "config.toml").read_text() == 'odds_api_key = "very-secret"\n'
    assert stat.S_IMODE((home / "config.toml").stat().st_mode) == 0o600
    assert "very-secret" not in as_argument.stderr + stored.stdout + shown.stdout


def test_config_keeps_comments_refuses_bad_values_and_removes_misspelt_names(home):
    home.mkdir()
    (home / "config.toml").write_text("# Ours\nodds_api_regoins = 'uk'\n")

    assert "regoins" in run_json("config", "show")["message"]
    assert run_json("config", "unset", "odds_api_regoins")["ok"]
    assert run_json("config", "set", "odds_api_poll_seconds", "1")["error"] == "invalid_argument"
    assert run_json("config", "set", "odds_api_regions", "US, eu")["ok"]
    assert (home / "config.toml").read_text() == '# Ours\nodds_api_regions = ["us", "eu"]\n'


@pytest.mark.one_machine
def test_a_backup_is_a_home_with_the_same_answers_and_no_feed_key(
    desk, clock, home, event_id, tmp_path
):
    (home / "config.toml").write_text('odds_api_key = "very-secret"\ncapture_retention_days = 7\n')

    assert run_json("backup", tmp_path / "copy")["data"]["captures"] == 1
    assert run_json("backup", tmp_path / "copy")["error"] == "invalid_argument"
    assert (tmp_path / "copy" / "config.toml").read_text() == "capture_retention_days = 7\n"
    clock.set(at(0))
    with Desk(tmp_path / "copy", clock=clock) as copy:
        assert copy.call("get_odds", event_id=event_id) == desk.call("get_odds", event_id=event_id)


@pytest.mark.one_machine
def test_evidence_names_a_raw_capture_and_outlives_its_pruning(
    desk, clock, home, event_id, tmp_path
):
    clock.set(at(0))
    before = desk.call("get_fair_price", event_id=event_id)
    (raw,) = home.glob("objects/captures/*/*.gz")
    assert (
        before["evidence"][0]["capture"]
        == f"sha256:{hashlib.sha256(gzip.decompress(raw.read_bytes())).hexdigest()}"
    )

    assert run_json("prune", "--older-than", "36500")["data"]["captures"] == 0
    assert (run_json("prune", "--dry-run")["data"]["captures"], raw.exists()) == (1, True)
    assert (run_json("prune")["data"]["captures"], raw.exists()) == (1, False)
    assert desk.call("get_fair_price", event_id=event_id) == before

    assert desk.import_file(next(tmp_path.glob("*.jsonl")))["data"]["status"] == "unchanged"
    assert raw.exists()


@pytest.mark.one_machine
def test_doctor_finds_a_capture_that_was_altered(home, event_id):
    assert run_json("doctor")["ok"]
    next(home.glob("objects/captures/*/*.gz")).write_bytes(gzip.compress(b"[]"))

    assert [
        check["check"] for check in run_json("doctor")["data"] if check["status"] == "failed"
    ] == ["captures"]


@pytest.mark.slow
def test_the_demo_is_labelled_shows_a_refusal_and_leaves_the_real_home_alone(home):
    finished = run("demo", apart=True)

    assert (finished.returncode, finished.stderr) == (0, "")
    for expected in ("made up", "fair_odds", "+13.2%", "Refused (ambiguous_line)", "clv_pct"):
        assert expected in finished.stdout
    for expected in ("total: 328.0556", "total: 320.8275"):
        assert expected in finished.stdout
    for expected in ("Refused (not_approved)", "status: published", "The log holds", "holds: yes"):
        assert expected in finished.stdout
    assert not home.exists()


def test_the_settings_are_shown_as_one_table():
    assert run("config", "show").stdout.splitlines()[1].split() == ["name", "value", "from"]


def test_the_list_of_commands_cuts_no_description_short():
    listed = run("--help").stdout.split("Commands:")[1]

    assert [line for line in listed.splitlines() if line.endswith("...")] == []
