import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsdesk.outlets.clients.jsonc_text import parse, with_value

GAPS = st.sampled_from(["", " ", "\n", "\r\n\t", '/* }, " */', ' // {"a": 1},\n', "/**/"])
TEXTS = st.text('ab/*,}]"\\é', max_size=5)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=5,
)
OBJECTS = st.dictionaries(TEXTS, VALUES, max_size=3)


def typed_loosely(value, draw):
    """The value, with comments between any two tokens and a trailing comma where one may go."""
    if isinstance(value, dict | list):
        if isinstance(value, dict):
            items = [f"{typed_loosely(k, draw)}:{typed_loosely(v, draw)}" for k, v in value.items()]
        else:
            items = [typed_loosely(item, draw) for item in value]
        body = ",".join(items) + ("," if items and draw(st.booleans()) else "") + draw(GAPS)
        text = f"{{{body}}}" if isinstance(value, dict) else f"[{body}]"
    else:
        text = json.dumps(value)
    return draw(GAPS) + text + draw(GAPS)


@settings(deadline=None, database=None)
@given(OBJECTS, OBJECTS, st.data())
def test_adding_a_member_removes_no_character_and_changes_no_other_value(top, servers, data):
    text = typed_loosely(top | {"servers": servers}, data.draw)

    edited = with_value(text, ["servers", "new"], {"args": ["x"]})

    assert parse(edited) == top | {"servers": servers | {"new": {"args": ["x"]}}}
    remaining = iter(edited)
    assert all(character in remaining for character in text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", '{\n  "new": [\n    1\n  ]\n}'),
        ("// only this", '// only this\n{\n  "new": [\n    1\n  ]\n}\n'),
        ('{"a": "http://x"}', '{"a": "http://x", "new": [1]}'),
        (
            '{\r\n\t"a": 1 // about a  \r\n}',
            '{\r\n\t"a": 1, // about a  \r\n\t"new": [\r\n\t\t1\r\n\t]\r\n}',
        ),
        (
            '{\n    "a": 1,\n    // "b": 2,\n}\n',
            '{\n    "a": 1,\n    // "b": 2,\n    "new": [\n        1\n    ],\n}\n',
        ),
    ],
)
def test_a_new_member_takes_the_layout_of_the_file(before, after):
    assert with_value(before, ["new"], [1]) == after


def test_of_a_repeated_key_the_one_that_counts_is_edited():
    edited = with_value('{"s": {"a": 1}, "s": {"a": 2}}', ["s", "a"], 3)

    assert edited == '{"s": {"a": 1}, "s": {"a": 3}}'
