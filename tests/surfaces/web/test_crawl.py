"""Every kind of link on every page of the demo, as each kind of login."""

from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from oddsdesk.cli.demo.data import APPROVER, PASSPHRASE
from oddsdesk.services.context import Context
from tests.support.gate import PASSPHRASE as GUESTS_PASSPHRASE
from tests.support.gate import approver
from tests.support.pages import address, links, rows, submit, words
from tests.support.served import serving_process

pytestmark = pytest.mark.slow

DEAD_ENDS = ("Forbidden.", "Internal.", "Check what was typed.", "That was not done")


@pytest.fixture(scope="module")
def demo():
    with serving_process(None, "--demo") as served:
        said = next(line for line in served.log if "discarded" in line)
        served.context = Context(Path(said.removeprefix("The demo's home is ").split(", which")[0]))
        with served.context.as_operator("guest").store.write() as db:
            db.approvers.put(approver())
        yield served
        served.context.close()


def kind_of(target):
    parts = urlsplit(target)
    query = dict(parse_qsl(parts.query))
    return parts.path, query.get("tool"), query.get("market_type"), frozenset(query) - {"span"}


@pytest.mark.parametrize("who", ["approver", "guest", "odds", "markets", "mentions,sim,bets,scan"])
def test_no_link_fails_or_leads_to_a_refusal(demo, who):
    typed = {
        "approver": {"name": APPROVER, "passphrase": PASSPHRASE},
        "guest": {"name": "lead", "passphrase": GUESTS_PASSPHRASE, "namespace": "guest"},
    }.get(who) or {"key": demo.key(toolsets=who.split(","))}
    waiting, seen, faults = [submit(demo, "/login", **typed).headers["location"]], set(), {}
    if who == "approver":
        waiting += [
            "/backtests?run=1&group_by=source",
            "/arbitrage?kind=middle",
            "/moves?start=-7d",
        ]

    while waiting:
        if (kind := kind_of(target := waiting.pop())) in seen:
            continue
        seen.add(kind)
        response = demo.http.get(target)
        text = words(response.text)
        if response.status_code != 200 or any(each in text for each in DEAD_ENDS):
            faults[target] = response.status_code, [each for each in DEAD_ENDS if each in text]
        waiting += [target for _, target in links(response.text) if target.startswith("/")]

    assert faults == {}, "".join(line for line in demo.log if "Traceback" in line)[-900:]
    assert len(seen) > 2


def test_a_simulation_of_many_fills_and_a_long_list_of_runs_turn_their_pages(demo):
    key = demo.key()
    (tape, *_) = demo.ask(key, "list_recordings")["data"]
    order = {"market_id": tape["market_id"], "at": tape["start"], "price": 0.99, "size": 1}
    for count in (*range(1, 26), 130):
        run = demo.ask(key, "run_simulation", orders=[order] * count)
        assert run["ok"], run
    submit(demo, "/login", key=key)

    runs = demo.http.get("/simulations").text
    first = demo.http.get(address(runs, next(t for t, _ in links(runs) if tape["title"] in t))).text
    rest = demo.http.get(address(first, "Next page →")).text

    assert (len(rows(first, "taker")), len(rows(rest, "taker"))) == (100, 30)
    assert "won and paid 1.00" in words(rest)
    assert "sim_" in words(demo.http.get(address(runs, "Next page →")).text)
