import json

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.envelope import refusal_envelope
from oddsdesk.operations.table import OPERATIONS
from tests.support.clock import at
from tests.support.payloads import game, h2h, load, market


def size(answer):
    return len(json.dumps(answer, separators=(",", ":")))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "event_id: Field required"),
        ({"event_id": "x", "market": "h2h"}, "market: unknown name"),
        ({"event_id": "x", "line": float("nan")}, "line: Input should be a finite number"),
        ({"event_id": "x", "line": True}, "line cannot be true or false"),
        ({"event_id": "x", "as_of": "last night"}, "as_of: must be a time"),
        ({"event_id": "x", "devig": "magic"}, "'power'"),
        ({"event_id": "x" * 10_000}, "at most 300"),
    ],
)
def test_a_bad_argument_is_refused_by_name(desk, arguments, cause):
    answer = desk.call("get_fair_price", **arguments)

    assert answer["error"] == "invalid_argument"
    assert cause in answer["message"]


@pytest.mark.parametrize("tool", OPERATIONS)
def test_no_odd_value_in_any_argument_causes_an_internal_error(desk, tmp_path, tool):
    event_id = load(desk, tmp_path, {at(-40): game(dict.fromkeys("ab", h2h(1.9, 1.9)))})
    fields = OPERATIONS[tool].arguments.model_fields
    usual = {
        name: given
        for name, given in (("event_id", event_id), ("as_of", at(-35)))
        if name in fields
    }

    for value in ("\ud800", "\x00", "'; DROP TABLE events; --", "%", 1e308, -1, [[]], {"a": 1}):
        for name in fields:
            assert desk.call(tool, **usual | {name: value}).get("error") != "internal", (
                name,
                value,
            )


def test_null_and_empty_arguments_count_as_absent(desk):
    assert desk.call("list_events", sport=None, query="", limit="5")["ok"]


def test_a_cursor_belongs_to_its_query_and_its_moment(desk, clock, tmp_path):
    load(desk, tmp_path, {at(-40): [game({}, key=f"g{n}", home=f"Team {n:02}") for n in range(12)]})
    first = desk.call("list_events")
    cursor = first["page"]["next_cursor"]
    clock.set(at(1000))

    second = desk.call("list_events", cursor=cursor)

    assert [row["home"] for row in first["data"] + second["data"]] == [
        f"Team {n:02}" for n in range(12)
    ]
    assert (second["as_of"], second["page"]) == (first["as_of"], {})
    assert desk.call("list_events", cursor=cursor, sport="NBA")["error"] == "invalid_argument"
    assert desk.call("list_events", cursor="junk")["error"] == "invalid_argument"
    assert desk.call("list_events", limit=101)["error"] == "invalid_argument"


def test_large_rows_give_a_small_page_and_a_cursor_and_too_many_are_refused(desk, tmp_path):
    field = market("outrights", *((f"Runner with a long name {n}", 40.0) for n in range(45)))
    event_id = load(desk, tmp_path, {at(-40): game({f"book{n}": field for n in range(50)})})

    for tool in ("get_odds", "get_ticks", "get_opening_closing"):
        answer = desk.call(tool, event_id=event_id)
        assert (size(answer) < 10_000, "next_cursor" in answer["page"]) == (True, True)
    assert size(desk.call("get_consensus", event_id=event_id)) < 10_000
    assert desk.call("get_odds", event_id=event_id, limit=50)["error"] == "output_too_large"


def test_a_notice_that_repeats_is_given_once_with_a_way_to_get_each(desk, tmp_path):
    books = dict.fromkeys("ab", h2h(1.9, 1.9)) | {f"broken{n}": h2h(1.2, 1.2) for n in range(30)}
    event_id = load(desk, tmp_path, {at(-40): game(books)})

    (note,) = desk.call("get_fair_price", event_id=event_id)["missing"]

    assert (note["count"], note["reason"], note["market_type"]) == (30, "impossible_margin", "h2h")
    assert note["what"].startswith("broken0, broken1, ")
    assert note["what"].endswith(" and 22 more")
    assert len(desk.call("get_fair_price", event_id=event_id, verbose=True)["missing"]) == 30


def test_a_long_missing_list_is_summarised():
    notes = [{"what": f"book{n}", "why": f"cause {min(n, 11)}", "reason": "odd"} for n in range(20)]

    missing = refusal_envelope(Refusal("not_found", "None.", missing=notes))["missing"]

    assert missing[:9] == notes[:9]
    assert missing[9:] == [{"what": "11 more", "why": "11 odd. verbose=true lists all."}]


def test_a_long_evidence_list_is_summarised_with_a_way_to_get_the_rest(desk, tmp_path):
    event_id = load(
        desk, tmp_path, {at(-60 + n): game({"a": h2h(1.8 + n / 100, 1.9)}) for n in range(20)}
    )

    answer = desk.call("get_ticks", event_id=event_id, limit=100)

    assert (len(answer["evidence"]), answer["meta"]["evidence_count"]) == (8, 20)
    assert len(desk.call("get_ticks", event_id=event_id, limit=100, verbose=True)["evidence"]) == 20
