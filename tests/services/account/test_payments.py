import base64
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from oddsdesk.model.refusal import Refusal
from oddsdesk.net.http import RequestLimits
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.wire import from_header, to_header
from oddsdesk.services.account.payments import PRICING_ROUTE
from oddsdesk.services.upkeep.config_file import store_setting
from oddsdesk.surfaces.http.server import serve_http
from tests.support.clock import at
from tests.support.facilitator import PAYEE, Facilitator, pay
from tests.support.loopback import HANG_UP, Reply
from tests.support.payloads import game, h2h, load
from tests.support.programs import ERAS, connect
from tests.support.stores import run_sql

needs_payer = pytest.mark.slow
GAME = {"event_id": "game-1"}
PENDING = Reply({"success": False, "errorReason": "settlement_pending", "transaction": "0x1"})


@pytest.fixture
def facilitator(desk, home, tmp_path):
    load(desk, tmp_path, {at(-35): game({"a": h2h(1.8, 2.0)})})
    with Facilitator() as server:
        store_setting(home, "x402_pay_to", PAYEE)
        store_setting(home, "x402_facilitator_url", server.url)
        yield server


@pytest.fixture
def key(served, facilitator):
    return served.key(credits=0)


@pytest.fixture
def payment(served, key):
    return pay(from_header(served.rest(key, "get_ticks", **GAME).headers["payment-required"]))


def buy(served, key, payment, tool="get_ticks", **arguments):
    return served.rest(key, tool, {"payment-signature": to_header(payment)}, **GAME | arguments)


def test_it_is_off_by_default(served):
    prices = served.http.get(PRICING_ROUTE).json()

    assert served.ask(served.key(credits=0), "get_ticks", **GAME)["error"] == "credits_exhausted"
    assert (prices["x402"], prices["per_call"]) == ({"enabled": False}, {})


def test_only_a_priced_call_with_a_grant_and_no_credits_is_asked_to_pay(served, key, facilitator):
    response = served.rest(key, "get_ticks", **GAME)
    offer, body = from_header(response.headers["payment-required"]), response.json()

    assert (response.status_code, body["error"], body["price_usd"]) == (
        402,
        "payment_required",
        0.05,
    )
    assert (offer["x402Version"], offer["accepts"][0]["amount"]) == (2, "50000")
    listed = served.http.get(body["pricing_url"]).json()["per_call"]
    sold = ("get_replay_bundle", "get_evidence_pack", "get_provenance", "get_ticks", "get_mentions")
    assert [listed[tool] for tool in sold] == [0.50, 0.25, 0.10, 0.05, 0.02]
    assert served.ask(key, "get_odds", **GAME)["error"] == "credits_exhausted"
    assert served.ask(served.key(credits=1), "get_ticks", **GAME)["ok"]
    assert facilitator.requests == []


@pytest.mark.parametrize("name", ["get_tick", "list_proposals"])
def test_a_price_for_no_tool_that_can_be_sold_stops_the_start(context, home, name):
    store_setting(home, "x402_prices", f"get_odds=0.01,{name}=0.3")

    with (
        socket.create_server(("127.0.0.1", 0)) as taken,  # So that it could not go on to serve.
        pytest.raises(Refusal, match=f"x402_prices names {name},"),
    ):
        serve_http(Pipeline(context), *taken.getsockname())


def test_the_operator_sets_prices(served, key, home):
    store_setting(home, "x402_prices", "get_odds=0.015,get_ticks=0")

    assert served.ask(key, "get_odds", **GAME)["accepts"][0]["amount"] == "15000"
    assert served.ask(key, "get_ticks", **GAME)["error"] == "credits_exhausted"


@pytest.mark.parametrize("header", ["not base64", to_header([]), to_header({"x402Version": 1})])
def test_what_is_not_a_payment_is_never_sent_on(served, key, facilitator, header):
    response = served.rest(key, "get_ticks", {"payment-signature": header}, **GAME)

    assert (response.status_code, facilitator.requests) == (402, [])


@needs_payer
def test_a_payment_buys_one_answer(served, key, facilitator, payment):
    first, again = buy(served, key, payment), buy(served, served.key(credits=0), payment)

    assert first.json()["data"][0]["source"] == "a"
    assert from_header(first.headers["payment-response"])["success"]
    assert [request.path for request in facilitator.requests[:2]] == ["/verify", "/settle"]
    assert (again.status_code, "has been used" in again.json()["message"]) == (402, True)
    assert facilitator.settled == [50_000]
    assert served.ask(key, "get_usage")["data"]["paid_usd"] == 0.05


@needs_payer
def test_racing_uses_of_one_payment_buy_one_answer(served, key, facilitator, payment):
    with ThreadPoolExecutor(12) as threads:
        statuses = threads.map(lambda _: buy(served, key, payment).status_code, range(12))

        assert Counter(statuses) == {200: 1, 402: 11}
    assert facilitator.settled == [50_000]


@needs_payer
@pytest.mark.anyio
@pytest.mark.parametrize("era", ERAS)
async def test_an_mcp_client_pays_from_the_refusal_alone(served, key, facilitator, era):
    async with served.mcp(key, era) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        offer = (await client.call_tool("get_ticks", GAME)).structured_content
        paid = await client.call_tool("get_ticks", GAME, meta={"x402/payment": pay(offer)})

    assert {"status", "price_usd", "x402Version", "accepts", "pricing_url", "hint"} <= set(offer)
    assert tools["get_ticks"].meta["oddsdesk/per_call_usd"] == 0.05
    assert (paid.is_error, paid.meta["x402/payment-response"]["success"]) == (False, True)


@needs_payer
@pytest.mark.anyio
async def test_remote_mode_passes_the_offer_and_the_payment_through(served, key, monkeypatch):
    monkeypatch.setenv("ODDSDESK_REMOTE_URL", served.url)
    monkeypatch.setenv("ODDSDESK_REMOTE_KEY", key)

    async with connect() as client:
        offer = (await client.call_tool("get_ticks", GAME)).structured_content
        paid = await client.call_tool("get_ticks", GAME, meta={"x402/payment": pay(offer)})

    assert (offer["error"], offer["price_usd"]) == ("payment_required", 0.05)
    assert paid.meta["x402/payment-response"]["success"]


@needs_payer
def test_a_failed_call_is_not_charged_and_leaves_the_payment_good(
    served, key, facilitator, payment
):
    assert buy(served, key, payment, event_id="absent").status_code == 404
    assert facilitator.settled == []
    assert buy(served, key, payment).status_code == 200


@needs_payer
def test_paying_widens_neither_grants_nor_rights(served, facilitator, payment):
    ungranted, stranger = served.key(toolsets=["odds"], credits=0), served.key("rival", credits=0)

    statuses = [buy(served, key, payment).status_code for key in (None, ungranted, stranger)]

    assert (statuses, facilitator.settled) == ([401, 403, 404], [])


@needs_payer
def test_a_forged_or_smaller_payment_buys_nothing_and_spoils_no_real_one(
    served, key, facilitator, payment
):
    offer = served.ask(key, "get_ticks", **GAME)
    small = pay(offer | {"accepts": [offer["accepts"][0] | {"amount": "1"}]})
    forged = payment | {
        "payload": payment["payload"] | {"signature": small["payload"]["signature"]}
    }

    for bad in (small, small | {"accepted": payment["accepted"]}, forged):
        assert buy(served, key, bad).status_code == 402
    assert facilitator.settled == []
    assert buy(served, key, payment).status_code == 200


@needs_payer
@pytest.mark.parametrize(
    ("settlement", "error", "status_of_retry"),
    [
        (Reply({"success": False, "errorReason": "insufficient_funds"}), "payment_required", 200),
        (HANG_UP, "outcome_uncertain", 402),
        (PENDING, "outcome_uncertain", 402),
        (Reply(b"<html>", 502), "outcome_uncertain", 402),
    ],
)
def test_an_answer_that_was_not_paid_for_is_withheld(
    served, key, facilitator, payment, settlement, error, status_of_retry
):
    facilitator.settle_with = settlement
    answer = buy(served, key, payment).json()
    facilitator.settle_with = None

    assert (answer["error"], "data" in answer) == (error, False)
    assert buy(served, key, payment).status_code == status_of_retry


@needs_payer
@pytest.mark.parametrize(
    ("then", "error"),
    [
        (Reply({"success": True, "transaction": "0x1"}), None),
        (Reply({"success": False, "errorReason": "nonce_already_used"}), "outcome_uncertain"),
    ],
)
def test_a_transfer_that_was_broadcast_is_asked_after_once_and_never_called_unpaid(
    served, key, facilitator, payment, then, error
):
    facilitator.scripted = [None, PENDING, then]

    answer = buy(served, key, payment).json()

    assert (answer.get("error"), "data" in answer) == (error, error is None)
    assert [request.path for request in facilitator.requests] == ["/verify", "/settle", "/settle"]


@needs_payer
def test_a_settled_payment_gets_its_answer_though_the_database_then_fails(
    served, key, facilitator, payment, home
):
    run_sql(home, "ALTER TABLE key_usage RENAME TO out_of_reach")

    first, again = buy(served, key, payment), buy(served, key, payment)

    assert (first.status_code, again.status_code, facilitator.settled) == (200, 402, [50_000])


def secret_of(private):
    """A key as Coinbase hands it out: Ed25519 in base64, and ECDSA as PEM on one line."""
    if isinstance(private, ed25519.Ed25519PrivateKey):
        pair = private.private_bytes_raw() + private.public_key().public_bytes_raw()
        return base64.b64encode(pair).decode()
    pem = private.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return pem.decode().replace("\n", "\\n")


@needs_payer
@pytest.mark.parametrize("kind", ["Ed25519", "ECDSA"])
def test_each_request_to_a_facilitator_is_signed_with_the_operators_key(
    served, key, facilitator, payment, home, kind
):
    is_edwards = kind == "Ed25519"
    private = (
        ed25519.Ed25519PrivateKey.generate()
        if is_edwards
        else ec.generate_private_key(ec.SECP256R1())
    )
    facilitator.require_jwt("made-up-id", private.public_key())
    unsigned = buy(served, key, payment).json()
    store_setting(home, "x402_facilitator_key_id", "made-up-id")
    store_setting(home, "x402_facilitator_secret", secret_of(private))

    assert (buy(served, key, payment).status_code, facilitator.settled) == (200, [50_000])
    assert "x402_facilitator_secret" in unsigned["message"]
    assert "Nothing was charged" in unsigned["message"]


@needs_payer
def test_a_secret_alone_is_a_bearer_token_and_is_never_repeated(
    served, key, facilitator, payment, home
):
    store_setting(home, "x402_facilitator_secret", "made-up-token")
    facilitator.accepts = lambda sent: sent.headers.get("authorization") == "Bearer made-up-token"
    facilitator.scripted = [Reply({"isValid": False, "invalidReason": "bad made-up-token"})]

    assert "(bad ***)" in buy(served, key, payment).json()["message"]
    assert buy(served, key, payment).status_code == 200


@needs_payer
def test_a_secret_that_is_no_key_is_refused_before_anything_is_sent(
    served, key, facilitator, payment, home
):
    store_setting(home, "x402_facilitator_key_id", "made-up-id")
    store_setting(home, "x402_facilitator_secret", "not a key")

    answer = buy(served, key, payment).json()

    assert (answer["error"], facilitator.requests) == ("not_configured", [])
    assert "not a key" not in str(answer)


@needs_payer
def test_a_settlement_refused_for_its_credentials_leaves_the_payment_unspent(
    served, key, facilitator, payment
):
    facilitator.accepts = lambda sent: sent.path == "/verify"
    assert buy(served, key, payment).status_code == 402
    facilitator.accepts = lambda sent: True

    assert buy(served, key, payment).status_code == 200


@needs_payer
def test_settling_may_take_longer_than_any_other_request(served, key, facilitator, payment):
    facilitator.settle_with = Reply({"success": True}, pause_seconds=RequestLimits().seconds / 16)

    assert buy(served, key, payment).status_code == 200
