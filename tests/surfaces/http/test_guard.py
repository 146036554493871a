import json
import signal
import socket

import pytest

from oddsdesk.model.access import METRICS
from oddsdesk.services.upkeep.config_file import store_setting
from oddsdesk.surfaces.http.guard import MAX_BODY_BYTES
from oddsdesk.surfaces.http.rates import Allowances
from tests.support.programs import ask, run
from tests.support.served import bearer, serving_process

ROUTES = [
    "/mcp",
    "/v1/list_events",
    "/openapi.json",
    "/healthz",
    "/readyz",
    "/metrics",
    "/.well-known/oddsdesk-pricing.json",
    "/nowhere",
]


def statuses(served, method="GET", suffix="", **options):
    return {served.http.request(method, route + suffix, **options).status_code for route in ROUTES}


def test_every_route_refuses_a_foreign_host_or_origin(served):
    key = bearer(served.key())

    for host in ("evil.example", "localhost.evil.example", "localhost@evil.example", ""):
        assert statuses(served, headers=key | {"host": host}) == {421}
    for origin in ("https://evil.example", "null", "http://127.0.0.1:1"):
        assert statuses(served, headers=key | {"origin": origin}) == {403}


def test_the_desks_own_names_and_pages_are_let_in(served, home):
    store_setting(home, "public_url", "https://desk.example")
    store_setting(home, "http_hosts", "inside.example")

    for headers in (
        {"host": "localhost"},
        {"host": "[::1]:8001"},
        {"origin": served.url},
        {"host": "Desk.example", "origin": "https://desk.example"},
        {"host": "inside.example:8001"},
    ):
        assert served.http.get("/healthz", headers=headers).status_code == 200, headers


def test_a_key_in_an_address_is_refused_even_beside_a_good_header(served):
    key = served.key()

    for suffix in (f"?x={key}", "?api_key=1", "?a=1&apiKey=1", "?access_token=1", f"/{key}"):
        assert statuses(served, suffix=suffix, headers=bearer(key)) == {400}
    assert key not in served.http.get(f"/v1/list_events?x={key}").text


def test_a_body_over_the_limit_is_refused_on_every_route_however_it_is_sent(served):
    body = b" " * (MAX_BODY_BYTES + 1)

    assert statuses(served, "POST", content=body) == {413}
    assert served.http.post("/mcp", content=iter([body[:9], body[9:]])).status_code == 413


def test_a_body_that_is_declared_too_large_is_refused_before_it_is_sent(served):
    with socket.create_connection(("127.0.0.1", served.port)) as raw:
        raw.sendall(b"POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9999999999\r\n\r\n")

        assert raw.recv(12) == b"HTTP/1.1 413"


def test_a_key_over_its_rate_is_slowed_on_every_route_and_no_other_key_is(served, home):
    store_setting(home, "http_requests_per_minute", "2")
    hasty, calm = served.key(), served.key()

    answers = [served.rest(hasty, "list_events") for _ in range(3)]

    assert [each.status_code for each in answers] == [200, 200, 429]
    assert 0 < int(answers[-1].headers["retry-after"]) <= 30
    assert statuses(served, headers=bearer(hasty)) == {429}
    assert served.rest(calm, "list_events").status_code == 200


def test_guessing_keys_is_slowed_without_locking_out_a_good_one(served, home):
    store_setting(home, "http_requests_per_minute", "2")

    guesses = [served.rest(f"guess-{n}", "list_events").status_code for n in range(4)]

    assert guesses[-1] == 429
    assert served.rest(served.key(), "list_events").status_code == 200


def test_an_allowance_comes_back_at_its_rate():
    allowances = Allowances()

    assert [allowances.take("key", 3, 100.0) for _ in range(4)] == [0, 0, 0, 20]
    assert [allowances.take("key", 3, 120.0) for _ in range(2)] == [0, 20]


@pytest.mark.parametrize("body", [b"[]", b"{", b"\xff", b'{"note": "\\ud800"}', b"[" * 100_000])
def test_a_body_that_is_not_an_object_of_arguments_is_refused(served, body):
    response = served.http.post("/v1/propose_boost", content=body, headers=bearer(served.key()))

    assert (response.status_code, response.json()["error"]) == (400, "invalid_argument")


def test_reads_are_get_and_writes_are_post_as_openapi_says(served):
    paths = served.http.get("/openapi.json").json()["paths"]
    key = bearer(served.key())

    assert paths["/v1/get_odds"]["get"]["operationId"] == "get_odds"
    assert paths["/v1/publish_boost"]["post"]["operationId"] == "publish_boost"
    assert served.http.get("/v1/publish_boost", headers=key).status_code == 405
    assert served.http.post("/v1/get_odds", headers=key).headers["allow"].count("GET") == 1


@pytest.mark.anyio
async def test_mcp_answers_with_a_slash_at_the_end_of_its_address(served):
    async with served.mcp(served.key(), route="/mcp/") as client:
        assert (await ask(client, "list_events"))["ok"]


def test_metrics_need_their_own_grant_and_count_calls(served):
    key, watcher = served.key(), served.key(toolsets=[METRICS])
    served.rest(key, "list_events")
    served.rest(key, "get_odds", event_id="absent")
    served.http.post("/v1/take_segments", headers=bearer(key))

    refused = [served.http.get("/metrics", headers=bearer(each)) for each in (None, key)]
    text = served.http.get("/metrics", headers=bearer(watcher)).text

    assert [each.status_code for each in refused] == [401, 403]
    assert 'oddsdesk_calls_total{outcome="ok",tool="list_events"} 1.0' in text
    assert 'oddsdesk_calls_total{outcome="forbidden",tool="take_segments"} 1.0' in text
    assert 'oddsdesk_requests_total{route="/v1/get_odds",status="404"} 1.0' in text


def test_with_broken_settings_the_server_is_alive_but_not_ready_and_shows_no_path(served, home):
    ready = served.http.get("/readyz")
    (home / "config.toml").write_text("broken")

    answers = [served.http.get(route) for route in ("/healthz", "/readyz", "/v1/list_events")]

    assert [each.status_code for each in (ready, *answers)] == [200, 200, 503, 503]
    assert not any(str(home) in each.text for each in answers)


@pytest.mark.anyio
@pytest.mark.one_machine
async def test_without_its_database_rest_answers_503_and_an_mcp_session_goes_on(served, home):
    key = served.key()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        store_setting(home, "database_url", f"postgresql://127.0.0.1:{deaf.getsockname()[1]}/desk")

        routes = ("/healthz", "/readyz", "/v1/list_events", "/metrics")
        answers = [served.http.get(route, headers=bearer(key)) for route in routes]
        async with served.mcp(key) as client:
            refused = await client.call_tool("list_events", {})

    assert [each.status_code for each in answers] == [200, 503, 503, 503]
    assert "not ready" in refused.content[0].text


@pytest.mark.slow
def test_the_command_binds_loopback_logs_json_with_no_secret_and_ends_cleanly(context):
    with serving_process(context) as served:
        key = served.key()
        served.rest(key, "list_events", query="a private query")
        served.http.get(f"/v1/list_events?key={key}")
        taken = run("serve", "--http", "--port", served.port, apart=True)
        served.process.send_signal(signal.SIGTERM)

        assert served.process.wait(30) == 0

    requests = [line for line in map(json.loads, served.log) if line["message"] == "request"]
    assert served.url.startswith("http://127.0.0.1:")
    assert [(line["status"], line["namespace"]) for line in requests] == [
        (200, "local"),
        (400, None),
    ]
    assert not [line for line in served.log if key in line or "private" in line]
    assert (taken.returncode, "Cannot listen" in taken.stderr) == (1, True)
