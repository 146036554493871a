"""PostgreSQL refuses NUL, long keys and large integers. SQLite must not take them, or a home
could not move, and on either a refused file must leave the desk able to take the next.
"""

import hashlib
import json

import pytest
from sqlalchemy import Integer, select

from oddsdesk.store.core.tables import metadata
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.payloads import final_score, game, market

LONG = hashlib.shake_128(b"It does not compress.").hexdigest(2000)
RESPONSES = {
    "odds": [game({"a": market("player_points", ("Over", 0.5, 9.5, "Ann"), seen=at(-60))})],
    "scores": [final_score(3, 1)],
    "sports": [
        {"key": "nba", "group": "B", "title": "NBA", "active": True, "has_outrights": False}
    ],
    "kalshi series": {"series": [k.series()]},
    "kalshi events": {"events": [k.event() | {"markets": [k.market()]}], "cursor": ""},
    "polymarket": [p.event() | {"markets": [p.market()]}],
}


def variants(value):
    """The same JSON with one text or number made awkward, in every way."""
    if isinstance(value, dict):
        yield from (value | {name: new} for name in value for new in variants(value[name]))
    elif isinstance(value, list):
        for n, item in enumerate(value):
            yield from ([*value[:n], new, *value[n + 1 :]] for new in variants(item))
    elif isinstance(value, str):
        yield from (f"{value[:1]}\0{value[1:]}", value + LONG)
        if value.replace(".", "").isdigit():
            yield from (str(2**40), str(2**70))
    elif type(value) in (int, float):
        yield from (2**40, 2**70)


def unportable(connection):
    for table in metadata.sorted_tables:
        indexed = {*table.primary_key, *(c for index in table.indexes for c in index.columns)}
        for row in connection.execute(select(table)):
            for column, value in zip(table.columns, row, strict=True):
                is_text = isinstance(value, str)
                if (
                    (is_text and "\0" in value)
                    or (is_text and column in indexed and len(value.encode()) > 2000)
                    or (type(column.type) is Integer and abs(value or 0) >= 2**31)
                ):
                    yield str(column)


@pytest.mark.parametrize("name", RESPONSES)
def test_an_awkward_value_is_refused_or_stored_as_both_databases_can(save, context, name):
    options = {"captured_at": at(-35)}
    first = save(RESPONSES[name], **options)
    assert first["ok"], first
    faults = []

    for response in variants(RESPONSES[name]):
        answer = save(response, **options)
        if answer.get("error") == "internal" or "PostgreSQL" in answer.get("message", ""):
            faults.append(json.dumps(response).replace(LONG, "LONG"))

    with context.store.database.transaction(write=False) as connection:
        assert sorted(set(unportable(connection))) == []
    assert faults == []
    assert save(RESPONSES[name], captured_at=at(-34))["ok"]


def test_an_awkward_cell_of_a_table_is_refused_or_stored_as_both_can(desk, context, tmp_path):
    header = "sport,home,away,starts_at,source,market_type,outcome,line,odds,subject,observed_at"
    row = f"NBA,Gulls,Terns,{at(0)},a,player_points,Over,9.5,1.9,Ann,{at(-35)}".split(",")
    path = tmp_path / "table.csv"
    outcomes = set()

    for other in (row, *variants(row)):
        path.write_text("\n".join([header, ",".join(row), ",".join(other)]))
        answer = desk.import_file(path)
        outcomes.add(answer["ok"] or answer["message"].startswith(str(path)))

    assert outcomes == {True}
    assert desk.call("list_events")["data"]
    with context.store.database.transaction(write=False) as connection:
        assert sorted(set(unportable(connection))) == []
