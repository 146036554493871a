"""Two `oddsdesk serve --http` processes with homes of their own, on one database and one bucket."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import quote

import pytest

from oddsdesk.model.time import system_clock
from oddsdesk.services.gate.verification import verify_log
from tests.support.clock import from_now
from tests.support.gate import Gate
from tests.support.programs import run
from tests.support.served import serving_process
from tests.support.servers import PASSWORD

pytestmark = pytest.mark.many_machines


@pytest.fixture
def gate(desk, context, clock, tmp_path):
    clock.now = system_clock()
    ready = Gate(desk, context, tmp_path)
    ready.price(starts=from_now(120))
    return ready


@pytest.fixture
def approved(gate):
    return gate.approved()


@pytest.fixture
def servers(gate, approved, tmp_path):
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ODDSDESK_SIGNING_KEY_FILE", str(gate.context.store.signing_key.path))
        patch.setenv("ODDSDESK_HTTP_REQUESTS_PER_MINUTE", "100000")
        started = []
        for name in ("first", "second"):
            patch.setenv("ODDSDESK_HOME", str(tmp_path / name))
            started.append(stack.enter_context(serving_process(gate.context)))
        yield started


def race(servers, count, key, tool, **arguments):
    with ThreadPoolExecutor(32) as pool:
        return list(pool.map(lambda n: servers[n % 2].ask(key, tool, **arguments), range(count)))


def outcomes(answers):
    return Counter(answer.get("error", "ok") for answer in answers)


def test_500_racing_calls_get_100_answers_for_100_credits_and_a_token_publishes_once(
    servers, gate, approved, tmp_path
):
    key = servers[0].key(credits=100)

    answers = race(servers, 500, key, "get_fair_price", event_id="game-1")

    assert outcomes(answers) == {"ok": 100, "credits_exhausted": 400}
    assert sorted(a["meta"]["credits"]["left"] for a in answers if a["ok"]) == list(range(100))
    assert {n % 2 for n, answer in enumerate(answers) if answer["ok"]} == {0, 1}

    answers = race(servers, 32, servers[0].key(), "publish_boost", **approved)

    assert outcomes(answers) == {"ok": 1, "token_used": 31}
    assert gate.boosts() == [approved["proposal_id"]]
    assert sum(len(j.read_text().splitlines()) for j in tmp_path.glob("*/boosts.jsonl")) == 1
    assert verify_log(gate.context)["entries"] >= 3 + 32


def test_both_recover_by_themselves_from_a_restart_and_a_crash(servers, approved, database_server):
    key = servers[0].key(credits=100)

    def ask():
        return race(servers, 20, key, "get_fair_price", event_id="game-1")

    def readiness():
        return [server.http.get("/readyz").status_code for server in servers]

    assert outcomes(ask()) == {"ok": 20}
    database_server.stop()
    database_server.start()  # Every pooled connection is dead, and no call has found that out.
    assert outcomes(ask()) == {"ok": 20}

    database_server.stop("immediate")
    try:
        refused, unready = ask(), readiness()
    finally:
        database_server.start()

    assert (outcomes(refused), unready) == ({"internal": 20}, [503, 503])
    assert all("not ready" in answer["message"] for answer in refused)
    assert str(database_server.port) not in str(refused)
    assert sorted(answer["meta"]["credits"]["left"] for answer in ask()) == list(range(40, 60))
    assert readiness() == [200, 200]
    assert servers[1].ask(key, "publish_boost", **approved)["ok"]
    log = "".join(servers[0].log + servers[1].log)
    assert "PostgreSQL: " in log
    assert not any(each in log for each in (PASSWORD, quote(PASSWORD, safe=""), "Traceback"))


def test_a_server_without_the_signing_key_does_not_start(approved, tmp_path, monkeypatch):
    monkeypatch.setenv("ODDSDESK_HOME", str(tmp_path / "keyless"))

    finished = run("serve", "--http", "--port", 0, apart=True)

    assert (finished.returncode, "signing key" in finished.stderr) == (1, True)
