import hashlib
import json
import re
from pathlib import Path

import pytest
import rfc8785
from sqlalchemy import func, update

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY
from oddsdesk.proof.canonical import canonical, read_object
from oddsdesk.proof.signatures import SigningKey, fault_of, sign
from oddsdesk.services.evidence.files import verify_evidence
from oddsdesk.services.evidence.statements import fault_in
from oddsdesk.services.signing import public_key
from oddsdesk.store.mentions.tables import segments, transcripts
from tests.support.clock import at
from tests.support.games import at_books, at_kalshi, at_polymarket
from tests.support.served import bearer
from tests.support.speech import BRIEFING, call_as, kalshi_id, kalshi_mentions, key_of, say

WALL = kalshi_id("Sea Wall")


@pytest.fixture
def heard(context, save):
    save(kalshi_mentions("Sea Wall"))
    say(context, "We built a sea", rights="licensed")
    return say(context, "wall in the fog.", "Good night.")["detections"][0]["receipt_id"]


@pytest.fixture
def game(desk, tmp_path):
    head = "sport,home,away,starts_at,source,market_type,outcome,odds,seen_at"
    books = {"north": (1.8, 2.1), "south": (1.85, 2.0), "secret": (1.5, 2.7)}
    rows = [
        f"League,Gulls,Foxes,{at()},{book},h2h,{side},{odds},{at(-35)}"
        for book, prices in books.items()
        for side, odds in zip(("home", "away"), prices, strict=True)
    ]
    (tmp_path / "prices.csv").write_text("\n".join([head, *rows]))
    assert desk.import_file(tmp_path / "prices.csv")["ok"]
    return desk.call("list_events", query="Gulls")["data"][0]["event_id"]


@pytest.fixture
def verify(tmp_path):
    def verify(value, key=None, head=None):
        (tmp_path / "saved.json").write_text(json.dumps(value, indent=2), encoding="utf-16")
        return verify_evidence(tmp_path / "saved.json", key, head)

    return verify


def pack(desk, **arguments):
    return desk.call("get_evidence_pack", **arguments)["data"]["pack"]


def resigned(key, statement, **changes):
    kept = {n: v for n, v in statement.items() if n not in ("kind", "public_key", "signature")}
    return sign(key, statement["kind"], kept | changes)


def test_a_receipt_is_the_same_from_the_log_and_the_count_and_verifies_anywhere(
    desk, context, heard, verify
):
    answer = desk.call("verify_receipt", receipt=heard)
    receipt = answer["data"]["receipt"]
    (counted,) = desk.call("get_mentions", market_id=WALL)["data"]["mentions"]

    assert counted["receipt_id"] == heard
    assert [each["text"] for each in receipt["segments"]] == ["We built a sea", "wall in the fog."]
    assert desk.call("verify_receipt", receipt=json.dumps(receipt))["data"]["holds"]
    assert verify(answer, public_key(context).upper())["recomputed_from"] == "text"
    with pytest.raises(Refusal, match="another key"):
        verify(receipt, "0" * 64)


def test_a_receipt_that_another_key_signed_does_not_hold_here(desk, heard):
    receipt = desk.call("verify_receipt", receipt=heard)["data"]["receipt"]

    forged = desk.call("verify_receipt", receipt=resigned(SigningKey.generate(), receipt))["data"]

    assert (forged["holds"], forged["why"]) == (False, "it is signed with another key")


def test_a_receipt_outlives_a_correction_and_says_that_it_no_longer_stands(desk, context, heard):
    def checked():
        data = desk.call("verify_receipt", receipt=heard)["data"]
        return data["holds"], data["stands"]

    say(context, {"corrects": "wall in the fog.", "text": "wall in the bog."})
    assert checked() == (True, True)
    say(context, {"corrects": "wall in the fog.", "text": "walk in the bog."})
    assert checked() == (True, False)


def test_no_changed_receipt_id_gives_a_receipt(desk, heard):
    for place, character in enumerate(heard):
        changed = heard[:place] + "AB"[character == "A"] + heard[place + 1 :]
        assert desk.call("verify_receipt", receipt=changed)["error"] == "not_found"


@pytest.mark.parametrize(
    "value",
    [
        {"text": "".join(map(chr, range(256))) + "\u2028\U0001f6a2"},
        {"b": None, "B": True, "a_b": 2**53 - 1, "ab": -1, "a": False, "\n": "", "": 0},
        {"\U0001f6a2": 1, "\uff21": 2},
        {"a": 1.0, "b": 1e21},
        {"a": {"\U0001f6a2": 1.0, "\uff21": 2}},
    ],
)
def test_the_canonical_form_is_the_standards(value):
    assert canonical(value) == rfc8785.dumps(value)


@pytest.mark.parametrize("text", ['{"a": 9007199254740992}', '{"a": "\\ud800"}'])
def test_what_has_no_canonical_form_is_not_read(text):
    with pytest.raises(ValueError, match=r"integer|UTF-8|surrogate"):
        read_object(text)


def test_an_answer_with_nothing_signed_is_not_taken_for_a_broken_log(desk, heard, verify):
    with pytest.raises(Refusal, match="nothing signed"):
        verify(desk.call("get_mentions", market_id=WALL))


def test_a_changed_byte_anywhere_fails(desk, context, heard, game):
    statements = [desk.call("verify_receipt", receipt=heard)["data"]["receipt"]]
    say(context, rights="restricted")
    statements += [pack(desk, market_id=WALL), pack(desk, event_id=game)]

    for statement in statements:
        content = canonical(statement)
        assert fault_in(statement, None) is None
        for place, byte in enumerate(content):
            try:
                changed = read_object(content[:place] + bytes([byte ^ 1]) + content[place + 1 :])
            except ValueError:
                continue
            assert fault_of(changed, None)


@pytest.mark.parametrize(("rights", "basis"), [("licensed", "text"), ("unknown", "phrase_facts")])
def test_a_count_is_recomputed_so_even_the_desk_cannot_sign_a_wrong_one(
    desk, context, heard, verify, rights, basis
):
    head = say(context, rights=rights)["head"]
    answer = desk.call("get_evidence_pack", event_id=BRIEFING)
    true, key = answer["data"]["pack"], context.store.signing_key.load()

    found = verify(answer, head=head)

    assert (found["recomputed_from"], found["answer"][0]["count"]) == (basis, 1)
    for change in ({"count": 2}, {"met": False}):
        with pytest.raises(Refusal, match="do not give its count"):
            verify(resigned(key, true, counts=[true["counts"][0] | change]))
    answer["data"]["answer"][0]["count"] = 2
    with pytest.raises(Refusal, match="around it"):
        verify(answer)


def test_a_pack_with_a_segment_left_out_or_reworded_fails(desk, context, heard, verify):
    true, key = pack(desk, market_id=WALL), context.store.signing_key.load()
    *first, last = true["segments"]

    with pytest.raises(Refusal, match="does not end at the signed head"):
        verify(resigned(key, true, segments=first))
    with pytest.raises(Refusal, match="not the one that was hashed"):
        verify(resigned(key, true, segments=[*first, last | {"text": "Good day."}]))


def test_the_same_sentence_has_another_hash_each_time(desk, context):
    say(context, *({"id": n, "text": "The ferry.", "speaker": "Chair"} for n in range(2)))

    entries = pack(desk, event_id=BRIEFING, phrase="Ferry")["segments"]

    assert len({entry["text_hash"] for entry in entries}) == 2


@pytest.mark.parametrize(
    ("table", "old", "new"),
    [
        (segments, "Good night", "A sea wall"),
        (segments, '"speaker":"Chair"', '"speaker":"Pilot"'),
        (transcripts, '"is_complete":false', '"is_complete":true'),
    ],
    ids=["text", "speaker", "coverage"],
)
def test_a_record_altered_in_the_database_gives_no_count_or_receipt(
    desk, context, heard, table, old, new
):
    with context.store.database.transaction(write=True) as connection:
        connection.execute(update(table).values(body=func.replace(table.c.body, old, new)))

    for answer in (
        desk.call("get_mentions", market_id=WALL),
        desk.call("verify_receipt", receipt=heard),
    ):
        assert "does not hold at segment" in answer["message"]


def test_a_fair_price_is_recomputed_from_the_quotes_that_the_caller_may_read(
    desk, context, game, verify
):
    key, asked = key_of("north", "south"), {"event_id": game, "devig": "shin"}
    theirs = call_as(context, key, "get_evidence_pack", **asked)
    fair = call_as(context, key, "get_fair_price", **asked)["data"]["outcomes"]
    true = theirs["data"]["pack"]

    assert [row["probability"] for row in verify(theirs)["answer"]] == [
        o["probability"] for o in fair
    ]
    assert "secret" not in json.dumps(theirs)
    assert len(pack(desk, **asked)["quotes"]) == 3
    with pytest.raises(Refusal, match="do not give its probabilities"):
        verify(resigned(context.store.signing_key.load(), true, devig="multiplicative"))


@pytest.mark.parametrize(
    ("asked", "reference_quotes"),
    [
        ({}, "east north south"),
        ({"reference": "contracts"}, "kalshi polymarket"),
        ({"reference": "east,kalshi", "devig": "shin", "outcome": "Celtics"}, "east kalshi"),
    ],
)
def test_a_linked_games_price_is_recomputed_whoever_votes(
    desk, save, tmp_path, verify, asked, reference_quotes
):
    swapped = f"NBA,Celtics,Lakers,{at()},east,h2h"
    (tmp_path / "mine.csv").write_text(
        "sport,home,away,starts_at,source,market_type,outcome,odds,seen_at\n"
        f"{swapped},home,2.5,{at(-31)}\n{swapped},away,1.55,{at(-31)}"
    )
    assert desk.import_file(tmp_path / "mine.csv")["ok"]
    for response in (at_books(), at_kalshi(), at_polymarket()):
        save(response, captured_at=at(-30))
    (row,) = desk.call("list_events")["data"]
    fair = desk.call("get_fair_price", event_id=row["event_id"], **asked)

    first, *others = (
        pack(desk, event_id=n, **asked) for n in (row["event_id"], *row["linked_ids"])
    )

    assert others == [first] * 3
    assert sorted(quote["source"] for quote in first["quotes"]) == reference_quotes.split()
    assert {each: None for quote in first["quotes"] for each in quote["captures"]}.keys() == {
        each["capture"] for each in fair["evidence"]
    }
    assert [each["probability"] for each in verify(first)["answer"]] == [
        each["probability"] for each in fair["data"]["outcomes"]
    ]


def test_a_changed_digit_fails_although_it_reads_as_the_same_double(desk, save, tmp_path):
    for response in (at_kalshi(), at_polymarket()):
        save(response, captured_at=at(-30))
    text = json.dumps(pack(desk, event_id=desk.call("list_events")["data"][0]["event_id"]))
    assert "1.6666666666666667" in text

    (path := tmp_path / "pack.json").write_text(text.replace("66666667", "66666668"))

    with pytest.raises(Refusal, match="changed"):
        verify_evidence(path, None, None)


@pytest.mark.parametrize(
    ("name", "value"), [("sha256", "0" * 64), ("bytes", 1), ("public_key", "0" * 64)]
)
def test_what_is_said_around_a_pack_must_be_true_of_it(desk, heard, verify, name, value):
    answer = desk.call("get_evidence_pack", market_id=WALL)
    answer["data"][name] = value

    with pytest.raises(Refusal, match="around it"):
        verify(answer)


def test_the_hash_of_a_closed_file_is_the_operators_alone(desk, context, imported):
    """It is not salted, so it would confirm a guess at the text."""
    imported("Chair: The ferry.")
    sha256 = hashlib.sha256(b"Chair: The ferry.").hexdigest()

    def shown(key):
        by_hash = call_as(context, key, "get_provenance", capture=sha256)
        by_event = call_as(context, key, "get_provenance", event_id=BRIEFING)
        return by_hash["ok"], sha256 in json.dumps(by_event)

    assert shown(key_of(is_own=True)) == (True, True)
    assert shown(key_of()) == (False, False)


@pytest.mark.one_machine
def test_a_large_pack_is_a_link_that_costs_no_second_credit(desk, served, clock, imported, verify):
    imported("\n\n".join(f"Chair: Ferry number {n}." for n in range(99)), rights="licensed")
    asked = {"event_id": BRIEFING, "phrase": "Ferry / Boat"}

    local = desk.call("get_evidence_pack", **asked)["data"]
    with pytest.raises(Refusal, match=re.escape(local["link"])):
        verify({"ok": True, "data": local})
    key, path = served.key(credits=1), Path(local["link"])
    link = served.ask(key, "get_evidence_pack", **asked)["data"]["link"]
    others = served.key("other"), served.key(sources=["kalshi"]), served.key(toolsets=["sim"]), None

    replies = [served.http.get(link, headers=bearer(each)) for each in (key, *others)]

    assert (local["pack"], verify_evidence(path, None, None)["answer"][0]["count"]) == (None, 99)
    assert [reply.status_code for reply in replies] == [200, 404, 404, 403, 401]
    assert replies[0].content == path.read_bytes()
    clock.now += DAY
    assert served.http.get(link, headers=bearer(key)).status_code == 404


def test_provenance_follows_an_answers_evidence_within_the_callers_sight(
    desk, context, heard, game
):
    cited = desk.call("get_mentions", market_id=WALL)["evidence"]
    by_feed = {each["feed"]: each["capture"] for each in cited}

    listing = desk.call("get_provenance", capture=by_feed["kalshi"])["data"]
    record = desk.call("get_provenance", capture=by_feed["transcript"])["data"]
    prices = call_as(context, key_of("north"), "get_provenance", event_id=game)["data"]
    hidden = call_as(context, key_of("north"), "get_provenance", capture=by_feed["kalshi"])

    assert (listing["captures"][0]["origin"], listing["rights"][0]["feed"]) == (
        "response.json",
        "kalshi",
    )
    assert (record["transcripts"][0]["segments"], record["transcripts"][0]["rights"]) == (
        3,
        "licensed",
    )
    assert [(each["feed"], each["origin"]) for each in prices["captures"]] == [("csv", None)]
    assert hidden["error"] == "not_found"


def test_provenance_shows_a_silence_as_a_gap(desk, context):
    say(context, *({"text": "Fog.", "said_at": at(minutes)} for minutes in (-50, -49, -31)))

    gaps = desk.call("get_provenance", event_id=BRIEFING)["data"]["gaps"]

    assert gaps == [{"start": at(-49), "end": at(-31), "seconds": 18 * 60}]
