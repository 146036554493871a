import json
import socket

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from oddsdesk.model.access import LISTEN
from oddsdesk.services.account import keys
from oddsdesk.services.signing import public_key
from oddsdesk.surfaces.push import stream
from tests.support.served import bearer
from tests.support.speech import BRIEFING, CHAIR, say


def heard(socket):
    return json.loads(socket.recv(30))


def order(socket, **wanted):
    socket.send(json.dumps({"op": "subscribe", **wanted}))
    return heard(socket)


def test_a_segment_sent_to_the_route_reaches_a_stream_with_a_receipt(served):
    segments = [{"id": 1, "speaker": CHAIR, "text": "Two ferries are late."}]
    batch = {"event_id": BRIEFING, "segments": segments}
    with served.stream(served.key(), f"events={BRIEFING}&types=phrase_detected") as socket:
        opening = heard(socket)
        sent = [
            served.http.post("/v1/take_segments", json=batch, headers=bearer(key))
            for key in (
                None,
                served.key(),
                served.key("rival", [LISTEN]),
                served.key("local", [LISTEN]),
            )
        ]
        mention = heard(socket)

    assert [each.status_code for each in sent] == [401, 403, 403, 200]
    assert (opening["type"], opening["unknown"]) == ("subscribed", [])
    assert (mention["type"], mention["phrase"], mention["count"]) == ("phrase_detected", "Ferry", 1)
    assert mention["receipt_id"] == sent[-1].json()["data"]["detections"][0]["receipt_id"]


def test_a_connection_cut_mid_event_loses_and_repeats_no_mention(served, context):
    key = served.key()
    with served.stream(key) as first:
        heard(first)
        say(context, "ferry one", "ferry two", "ferry three")
        last = heard(first)
        first.socket.shutdown(socket.SHUT_RDWR)
    say(context, *(f"ferry {n}" for n in range(150)))
    with served.stream(key, f"cursor={last['cursor']}") as second:
        heard(second)
        say(context, "the last ferry")
        counts = [heard(second)["count"] for _ in range(153)]

    assert [last["count"], *counts] == list(range(1, 155))


def test_an_order_replaces_the_filter_and_a_faulty_one_leaves_it(served, context):
    with served.stream(served.key(), "events=later") as socket:
        assert heard(socket)["unknown"] == ["later"]
        say(context, "ferry, unheard")
        say(context, "pier", event_id="later", watch=["pier"])
        assert heard(socket)["phrase"] == "pier"

        assert (
            order(socket, events=[BRIEFING.lower()], types=["event_ended"])["type"] == "subscribed"
        )
        assert order(socket, types=["gossip"])["error"] == "invalid_argument"
        socket.send(b"\xff")
        assert heard(socket)["error"] == "invalid_argument"
        say(context, "another ferry", end="complete")

        assert heard(socket)["type"] == "event_ended"


def test_a_stream_holds_no_restricted_text_and_nothing_of_a_hidden_venue(served, context):
    with (
        served.stream(served.key("rival")) as rival,
        served.stream(served.key("rival", sources=["polymarket"])) as narrow,
    ):
        heard(rival), heard(narrow)
        say(context, "the confidential ferry plan", watch=["plan"], end="complete")

        assert [(row["phrase"], row["excerpt"]) for row in (heard(rival), heard(rival))] == [
            ("Ferry", None),
            (None, None),
        ]
        assert heard(narrow)["type"] == "event_ended"


def test_a_stream_is_refused_before_it_opens(served):
    key = served.key()

    def status(key, query="", **options):
        with pytest.raises(InvalidStatus) as refused:
            served.stream(key, query, **options)
        assert json.loads(refused.value.response.body)["ok"] is False
        return refused.value.response.status_code

    assert status(None) == 401
    assert status(served.key(toolsets=["odds"])) == 403
    assert status(served.key(credits=0)) == 402
    assert status(key, origin="https://evil.example") == 403
    assert {status(key, query) for query in ("cursor=d999", "cursor=x", f"key={key}", "a=1")} == {
        400
    }


def test_revoking_a_key_closes_its_stream(served):
    key = served.key()
    with served.stream(key) as socket:
        heard(socket)
        keys.revoke_key(served.context, key)
        with pytest.raises(ConnectionClosed, match=r"1008.*revoked"):
            heard(socket)


def test_a_slow_reader_is_dropped_with_a_reason_and_holds_up_nobody(served, context, monkeypatch):
    monkeypatch.setattr(stream, "SEND_SECONDS", 0.05)
    narrow = socket.socket()
    # With room for less than two messages, TCP would send only five a second.
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", served.port))
    key, counts = served.key(), []
    with (
        served.stream(key, sock=narrow, max_queue=1) as slow,
        served.stream(key, max_queue=None) as quick,
    ):
        heard(slow), heard(quick)
        for batch in range(10):
            say(context, {"id": batch, "speaker": CHAIR, "text": "ferry " * 200})
            counts += [heard(quick)["count"] for _ in range(200)]
        with pytest.raises(ConnectionClosed, match=r"1013.*cursor"):
            list(slow)

    assert counts == list(range(1, 2001))


def test_the_public_key_is_at_a_well_known_route(served, context):
    known = served.http.get("/.well-known/oddsdesk-key.json").json()

    assert known == {"algorithm": "Ed25519", "public_key": public_key(context)}
