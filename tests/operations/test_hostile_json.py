"""JSON that is made to break a parser gets a refusal that says what is wrong."""

import json
from functools import reduce

import pytest

from oddsdesk.operations.schemas import input_schema
from oddsdesk.operations.table import OPERATIONS
from tests.support.clock import at
from tests.support.programs import ask, connect

NESTED = {
    "open lists": "[" * 3000,
    "open objects": '{"a":' * 3000,
    "whole lists": "[" * 3000 + "]" * 3000,
    "in a field": '[{"at":' + "[" * 500 + "]" * 500 + "}]",
}


@pytest.mark.parametrize("argument", ["orders", "rules"])
@pytest.mark.parametrize("text", NESTED.values(), ids=NESTED)
def test_nested_json_text_is_refused_as_too_deep(desk, argument, text):
    answer = desk.call("run_simulation", **{argument: text})

    assert answer["error"] == "invalid_argument"
    assert "nested deeper than" in answer["message"]


@pytest.mark.anyio
@pytest.mark.slow
async def test_an_mcp_client_gets_that_refusal():
    async with connect() as client:
        answer = await ask(client, "run_simulation", orders=NESTED["open lists"])

    assert answer["error"] == "invalid_argument"


def test_a_nested_value_is_refused_in_every_argument_of_every_tool(desk):
    nested = reduce(lambda inner, _: [{"a": inner}], range(1500), [])
    for tool in desk.tools:
        for argument in input_schema(OPERATIONS[tool])["properties"]:
            answer = desk.call(tool, **{argument: nested})

            assert answer["error"] == "invalid_argument", (tool, argument)
            assert f"{argument} is nested deeper than" in answer["message"]


@pytest.mark.parametrize("number", ["9" * 5000, "1e999"], ids=["5,000 digits", "infinite"])
def test_a_saved_book_whose_time_is_out_of_range_is_refused(desk, tmp_path, number):
    book = {"market": f"0x{'a' * 64}", "asset_id": "1" * 30, "bids": [], "asks": []}
    path = tmp_path / "book.json"
    path.write_text(json.dumps(book | {"timestamp": "TIME"}).replace('"TIME"', number))

    answer = desk.import_file(path, captured_at=at(-40))

    assert not answer["ok"]
    assert "out of range" in answer["message"]
