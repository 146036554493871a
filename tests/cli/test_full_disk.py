"""A limit on the size of files stands for a full disk: the kernel refuses the same writes."""

import json
import os
import resource

import pytest

from tests.support.clock import at
from tests.support.payloads import game, h2h, load
from tests.support.programs import COMMAND, finish, run_json
from tests.support.streams import lines, snapshot

pytestmark = [pytest.mark.slow, pytest.mark.one_machine]


def on_a_full_disk(*arguments, room=1024):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    # Python would save its bytecode cut short, and fail to load it ever after.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    finished = finish(*COMMAND, *map(str, arguments), "--json", preexec_fn=limit, env=environment)
    assert "Traceback" not in finished.stderr
    answer = json.loads(finished.stdout)
    assert finished.returncode == (0 if answer["ok"] else 1)
    return answer


@pytest.fixture
def event_id(desk, tmp_path):
    """In a home that no process has open."""
    event_id = load(desk, tmp_path, {at(-35): game(dict.fromkeys("ab", h2h(1.6, 2.4)))})
    desk.close()
    return event_id


def test_reads_answer_and_doctor_names_the_cause(event_id):
    command = ("call", "get_fair_price", f"event_id={event_id}")

    assert on_a_full_disk(*command)["data"] == run_json(*command)["data"]

    checks = {check["check"]: check for check in on_a_full_disk("doctor")["data"]}
    assert checks["home"]["status"] == "failed"
    assert "is full (File too large)" in checks["home"]["detail"]
    assert [checks[name]["status"] for name in ("database", "captures")] == ["ok", "ok"]


@pytest.mark.parametrize(
    "command",
    [
        "import {folder}/stream.jsonl",
        "key create --namespace local --grant odds",
        "config set odds_api_regions us",
        "export fair-prices --out {folder}/out.csv",
        "export fair-prices --out {folder}/out.parquet",
        "backup {folder}/copy",
    ],
)
def test_a_write_is_refused_with_the_cause_and_leaves_nothing(event_id, tmp_path, command):
    (tmp_path / "stream.jsonl").write_text("\n".join(lines([(0, snapshot()), (9, snapshot())])))
    before = set(tmp_path.iterdir())

    answer = on_a_full_disk(*command.format(folder=tmp_path).split(), room=8)

    assert "is full (File too large)" in answer["message"]
    assert set(tmp_path.iterdir()) == before
    assert run_json("doctor")["ok"]


def test_a_first_run_is_refused_with_the_cause_and_works_later():
    assert "is full" in on_a_full_disk("call", "list_events")["message"]
    assert run_json("doctor")["ok"]


def test_prune_frees_what_it_lists_and_says_so(event_id, home):
    (capture,) = home.glob("objects/captures/*/*.gz")

    answer = on_a_full_disk("prune", "--older-than", "0")

    assert answer["message"].startswith("Removed 1 file(s), but the database has no room")
    assert (answer["meta"]["files"], capture.exists()) == ([str(capture)], False)
    assert run_json("prune", "--older-than", "0")["data"]["captures"] == 1
    assert run_json("doctor")["ok"]


def test_the_demo_names_the_disk_of_its_temporary_home():
    assert "temporary files is full" in on_a_full_disk("demo", room=0)["message"]
