import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import get_origin

import anyio
import pytest
from mcp import Client

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import settings_from
from oddsdesk.operations.remote import Remote
from oddsdesk.operations.table import OPERATIONS, TOOLSETS
from oddsdesk.operations.wire import to_header
from oddsdesk.surfaces.calls import CallRunner
from oddsdesk.surfaces.mcp import build_server
from oddsdesk.surfaces.push.subscriptions import Subscriptions
from oddsdesk.surfaces.push.upstream import Upstream
from tests.support.clock import at
from tests.support.gate import Gate
from tests.support.loopback import HANG_UP, Reply, StandIn
from tests.support.payloads import game, h2h, load
from tests.support.programs import ask, connect, run_json
from tests.support.speech import BRIEFING, kalshi_mentions

KEY = "a-secret-key"
EMPTY = {"ok": True, "as_of": at(0), "data": []}


class OtherDesk(StandIn):
    def __init__(self):
        super().__init__()
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.open = self.most_open = 0

    def reply(self, request):
        return Reply(EMPTY)

    def take(self, request):
        with self.changed:
            self.open += 1
            self.most_open = max(self.open, self.most_open)
        reply = super().take(request)
        self.may_answer.wait(60)
        with self.changed:
            self.open -= 1
        return reply


@pytest.fixture
def other():
    with OtherDesk() as server:
        yield server
        server.may_answer.set()


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    def point(url, key):
        monkeypatch.setenv("ODDSDESK_HOME", str(tmp_path / "laptop"))
        monkeypatch.setenv("ODDSDESK_REMOTE_URL", url)
        monkeypatch.setenv("ODDSDESK_REMOTE_KEY", key)

    return point


def remote(url, key=KEY, **settings):
    return Remote(settings_from({"remote_url": url, "remote_key": key, **settings}))


@pytest.mark.anyio
async def test_a_client_reads_another_desk_and_opens_no_store(served, desk, tmp_path, point_at):
    load(
        desk, tmp_path, {at(-35): game({"a": h2h(1.8, 2.0), "b": h2h(1.9, 1.9), "c": h2h(2, 1.8)})}
    )
    key, asked = served.key(credits=5), {"event_id": "game-1", "reference": ["a", "b"]}
    point_at(served.url, key)

    async with connect() as client:
        listed = [tool.name for tool in (await client.list_tools()).tools]
        answer = await ask(client, "get_fair_price", **asked)

    assert answer["data"] == desk.call("get_fair_price", **asked)["data"]
    assert (answer["meta"]["credits"]["left"], answer["meta"]["remote_calls_left"]) == (4, 19)
    assert "get_usage" in listed
    assert not [name for name in listed if OPERATIONS[name].writes or OPERATIONS[name].waits]
    assert run_json("call", "get_usage")["data"]["credits_spent"] == 1
    assert not (tmp_path / "laptop").exists()


@pytest.mark.anyio
@pytest.mark.slow
async def test_naming_the_gate_lets_a_client_use_one_on_another_machine(
    served, desk, context, tmp_path, point_at
):
    gate = Gate(desk, context, tmp_path)
    gate.price()
    point_at(served.url, served.key())
    boost = {"market_type": "h2h", "outcome": "home", "boosted_odds": 2.1, "max_stake": 50}

    async with connect("--toolsets", "gate") as client:
        proposed = await ask(client, "propose_boost", event_id="game-1", **boost)
        named = {"proposal_id": proposed["data"]["proposal_id"]}
        early = await ask(client, "approve_proposal", **named)
        gate.decide("approve", named["proposal_id"])
        token = (await ask(client, "approve_proposal", **named))["data"]["token"]
        await ask(client, "publish_boost", **named, token=token)

    assert early["error"] == "approval_pending"
    assert gate.boosts() == [named["proposal_id"]]


def test_a_key_of_another_namespace_than_the_one_named_is_refused(served):
    key = served.key("team")

    assert remote(served.url, key, remote_namespace="Team").call("list_events", {})["ok"]
    answer = remote(served.url, key, remote_namespace="other").call("list_events", {})
    assert answer["error"] == "forbidden"


def test_an_address_with_a_route_in_it_is_not_taken_for_absent_data(served):
    desks = [remote(served.url + route, served.key()) for route in ("/mcp", "/v1", "/")]

    answers = [desk.call("get_odds", {"event_id": "absent"}) for desk in desks]

    assert [each["error"] for each in answers] == ["not_configured", "not_configured", "not_found"]
    assert "without /mcp or /v1" in answers[0]["message"]


def test_listing_bad_arguments_and_a_spent_budget_make_no_request(other):
    desk = remote(other.url, remote_max_calls=2)
    desk.listed()

    bad = [desk.call("list_events", given) for given in ({"limit": 11}, {"colour": "red"})]
    good = [desk.call("list_events", {}) for _ in range(3)]

    assert [each.get("error") for each in bad + good] == [
        "invalid_argument",
        "invalid_argument",
        None,
        None,
        "budget_exhausted",
    ]
    assert len(other.requests) == 2


@pytest.mark.parametrize(
    "settings",
    [{"remote_url": "http://desk.example"}, {"remote_max_calls": 101}, {"remote_key": "a\nb"}],
)
def test_settings_outside_the_bounds_are_refused(settings):
    with pytest.raises(Refusal, match=next(iter(settings))):
        settings_from(settings)


@pytest.mark.anyio
@pytest.mark.slow
async def test_a_faulty_remote_setting_never_falls_back_to_local_data(point_at, tmp_path):
    point_at("http://desk.example", KEY)

    async with connect() as client:
        answer = await ask(client, "list_events")

    assert (answer["error"], "remote_url" in answer["message"]) == ("not_configured", True)
    assert not (tmp_path / "laptop").exists()


@pytest.mark.parametrize(
    ("reply", "error", "said"),
    [
        (HANG_UP, "outcome_uncertain", "credit may have been spent"),
        (Reply(b"{", headers={"content-length": 99}), "outcome_uncertain", "may have been spent"),
        (Reply(b"<html>", 503), "outcome_uncertain", "503"),
        (Reply({"ok": True}), "outcome_uncertain", "not as a desk"),
        (Reply(b"", 307, {"location": "/v1/list_sports"}), "not_configured", "redirects"),
        (Reply(EMPTY | {"data": [{}] * 11}), "output_too_large", "10 rows"),
        (Reply(EMPTY | {"data": "x" * 128 * 1024}), "output_too_large", "128 KiB"),
        (Reply({"detail": f"{KEY}: trial over"}, 402), "credits_exhausted", "trial over"),
        (
            Reply({"ok": False, "error": "rate_limited", "message": "Wait"}, 429),
            "rate_limited",
            "W",
        ),
    ],
)
def test_a_failure_is_explicit_and_is_not_tried_again(other, reply, error, said):
    other.scripted = [reply]

    answer = remote(other.url).call("list_events", {})

    assert (answer["error"], len(other.requests)) == (error, 1)
    assert said in answer["message"]
    assert KEY not in json.dumps(answer)


def test_a_series_is_one_row_and_a_cursor_is_not_followed(other):
    series = EMPTY | {"data": {"points": [{}] * 200}, "page": {"next_cursor": "more"}}
    other.scripted = [Reply(series)]

    answer = remote(other.url).call("get_market_history", {"market_id": "kalshi:A"})

    assert answer | {"meta": 0} == series | {"meta": 0}
    assert len(other.requests) == 1


SERIES = "get_market_history", "get_event"
"""Each answers with one thing, whose points or rungs `limit` counts."""


def row_counts():
    """Every argument that counts rows, with others that make a valid call."""
    for name, operation in OPERATIONS.items():
        fields = operation.arguments.model_fields
        least = {n: at(0) for n, field in fields.items() if field.is_required()}
        for counter in fields.keys() & {"limit", "depth"} if name not in SERIES else ():
            yield name, counter, least


def test_no_tool_is_asked_for_more_than_ten_rows_or_may_give_more(other):
    desk = remote(other.url, remote_max_calls=100, toolsets=",".join(TOOLSETS))
    for name, counter, least in row_counts():
        is_list = get_origin(OPERATIONS[name].data_type) is list
        other.scripted = [Reply(EMPTY | {"data": [{}] * 11 if is_list else {"rows": [{}] * 11}})]
        sent = len(other.requests)

        refused, dropped = desk.call(name, least | {counter: 11}), desk.call(name, least)

        assert f"{counter} is at most 10" in refused["message"], name
        assert (dropped["error"], len(other.requests)) == ("output_too_large", sent + 1), name


def test_a_simulations_first_page_is_held_to_ten_rows_too(other):
    other.scripted = [Reply(EMPTY | {"data": {"fills": [{}] * count}}) for count in (10, 11)]
    desk = remote(other.url, toolsets="sim")

    errors = [desk.call("run_simulation", {}).get("error") for _ in range(2)]

    assert errors == [None, "output_too_large"]


@pytest.mark.parametrize(
    ("tool", "arguments", "part"),
    [
        ("get_fair_price", {"event_id": "golf"}, "outcomes"),
        ("get_simulation", {"simulation_id": "sim_1"}, "equity_curve"),
    ],
)
def test_one_markets_outcomes_and_an_equity_curve_are_not_rows(other, tool, arguments, part):
    other.scripted = [Reply(EMPTY | {"data": {part: [{}] * 60}})]

    assert len(remote(other.url).call(tool, arguments)["data"][part]) == 60


@pytest.mark.anyio
async def test_a_resource_has_ten_rows_and_a_cursor(served, save):
    assert save(kalshi_mentions(*(f"Ferry{letter}" for letter in "abcdefghijkl")))["ok"]
    desk = remote(served.url, key := served.key())
    server = build_server(CallRunner(desk), Subscriptions(desk, lambda: Upstream(desk)))

    async with Client(server) as client:
        (read,) = (await client.read_resource(f"oddsdesk://events/{BRIEFING}/mentions")).contents
    page = json.loads(read.text)
    rest = served.ask(key, "get_mentions", event_id=BRIEFING, cursor=page["page"]["next_cursor"])

    assert (len(page["data"]["markets"]), len(rest["data"]["markets"])) == (10, 2)


@pytest.mark.parametrize(
    ("given", "sent"), [({}, 8), ({"wait_seconds": "55"}, 8), ({"wait_seconds": 0}, 0)]
)
def test_a_wait_ends_before_the_timeout(other, given, sent):
    desk = remote(other.url, toolsets="mentions")

    desk.call("watch_event", {"event_id": "e"} | given)

    assert "ends after 8 seconds" in desk.listed()["watch_event"].description
    assert float(other.requests[0].query["wait_seconds"]) == sent


def test_a_receipt_given_as_an_object_is_sent_as_json_unless_no_address_could_hold_it(other):
    desk, receipt = remote(other.url), {"kind": "receipt", "met": True}

    desk.call("verify_receipt", {"receipt": receipt})
    too_long = desk.call("verify_receipt", {"receipt": {"text": "a" * 70_000}})

    assert [json.loads(each.query["receipt"]) for each in other.requests] == [receipt]
    assert (too_long["error"], too_long["meta"]["remote_calls_left"]) == ("invalid_argument", 19)


def test_an_offer_from_a_gateway_in_front_of_the_desk_is_passed_through(other):
    offer = {"x402Version": 2, "accepts": [{"scheme": "exact", "amount": "50000"}]}
    other.scripted = [Reply({}, 402, {"PAYMENT-REQUIRED": to_header(offer)})]

    answer = remote(other.url).call("list_events", {})

    assert (answer["error"], answer["accepts"]) == ("payment_required", offer["accepts"])


def test_a_timeout_is_uncertain_and_a_refused_connection_is_not(other):
    other.may_answer.clear()
    slow = remote(other.url)
    slow.timeout_seconds = 1
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refused = remote(f"http://127.0.0.1:{closed.getsockname()[1]}").call("list_events", {})

    assert slow.call("list_events", {})["error"] == "outcome_uncertain"
    assert "Nothing was sent" in refused["message"]


def test_calls_made_together_go_one_at_a_time_and_stop_at_twenty(other):
    desk = remote(other.url)

    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda _: desk.call("list_events", {}), range(24)))

    assert (sum(each["ok"] for each in answers), len(other.requests)) == (20, 20)
    assert other.most_open == 1


@pytest.mark.anyio
@pytest.mark.slow
async def test_a_call_cancelled_after_sending_is_reported_in_the_next_answer(other, point_at):
    point_at(other.url, KEY)
    other.may_answer.clear()

    async with connect() as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "list_sports", {})
            await anyio.to_thread.run_sync(other.wait_for, lambda: other.requests)
            tasks.cancel_scope.cancel()
        await client.list_tools()  # The server has now read the cancellation.
        other.may_answer.set()
        answer = await ask(client, "list_events")

    (lost,) = answer["missing"]
    assert (lost["what"], lost["reason"]) == ("list_sports", "outcome_uncertain")
    assert "credit may have been spent" in lost["why"]


def test_the_search_command_asks_the_other_desk(other, point_at, tmp_path):
    other.scripted.append(Reply(EMPTY | {"meta": {}}))
    point_at(other.url, KEY)

    assert run_json("search", "fed", "rate")["ok"]

    assert other.requests[-1].query["query"] == "fed rate"
    assert not (tmp_path / "laptop").exists()
