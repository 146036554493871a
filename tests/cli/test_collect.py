import json

import anyio
import pytest

from oddsdesk.model.time import system_clock
from tests.support.clock import from_now
from tests.support.odds_api import KEY
from tests.support.payloads import game, h2h
from tests.support.programs import ask, connect, run, run_json, running


@pytest.fixture(autouse=True)
def _a_game_about_to_start(odds_api):
    odds_api.clock = system_clock
    books = {"draftkings": h2h(1.5, 2.7), "fanduel": h2h(1.5, 2.75)}
    odds_api.games = [game(books, starts=from_now(2.5))]


def test_sync_fetches_once_and_doctor_reports_the_quota_for_free(odds_api):
    synced = run_json("sync", "--sport", "nba")
    doctor = run("doctor")

    assert synced["data"]["answers"][0]["data"]["changes"]["quotes"] == 2
    assert "499 credits left" in doctor.stdout
    assert (doctor.returncode, odds_api.used) == (0, 1)


def test_sync_with_a_wrong_key_exits_with_1_and_does_not_print_it(monkeypatch):
    monkeypatch.setenv("ODDSDESK_ODDS_API_KEY", KEY + "x")

    finished = run("sync", "--sport", "nba", apart=True)

    assert finished.returncode == 1
    assert "not_configured" in finished.stderr
    assert KEY not in finished.stdout + finished.stderr


@pytest.mark.slow
def test_record_makes_the_closing_poll_and_ends_cleanly():
    with running("record", "--sport", "NBA", "--json") as recorder:
        first = json.loads(recorder.stdout.readline())
        recorder.terminate()
        _, said = recorder.communicate(timeout=60)

    assert (first["purpose"], first["quotes"], recorder.returncode) == ("closing", 2, 0)
    assert "reserved for closes" in said
    stopped = run_json("call", "set_recording", "enabled=false")
    assert stopped["data"]["recorder_running"] is False


def test_record_with_nothing_to_follow_says_what_to_pass():
    assert "--sport" in run_json("record")["message"]


@pytest.mark.anyio
@pytest.mark.slow
async def test_a_server_records_what_a_chat_client_asks_it_to_follow():
    async with connect() as client:
        await ask(client, "set_recording", sport="NBA", enabled=True)
        with anyio.fail_after(60):
            while not (fair := await ask(client, "get_fair_price", event_id="game-1"))["ok"]:
                await anyio.sleep(0.2)

    assert fair["data"]["reference"] == ["draftkings", "fanduel"]


def test_a_dry_run_of_a_full_sync_says_its_size_and_calls_nobody(polymarket):
    finished = run("sync", "--full", "--dry-run")

    assert "A full sync of Polymarket reads about 19,000 open events" in finished.stdout
    assert (finished.returncode, polymarket.requests) == (0, [])
