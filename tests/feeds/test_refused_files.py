"""Files that are unknown, cut off or past a limit."""

import gzip
import json

import pytest

from oddsdesk.feeds.formats import limits
from tests.feeds.samples import COLUMNS, series_line
from tests.support.clock import at
from tests.support.payloads import game, h2h

GAME = game({"pinnacle": h2h(1.8, 2.05)})
LINE = series_line(at(-60), GAME)
# Long enough that part of it is written before the end is reached.
LONG = "".join(series_line(at(-60, seconds=second), GAME) for second in range(250)).encode()
UNUSABLE = {
    "is empty": b" \n",
    "is a web page": b"<!DOCTYPE html><title>300 Multiple Choices</title>",
    "is a workbook": b"PK\x03\x04\x14\x00",
    "is not in a format that oddsdesk knows": b"name,score\nGulls,3\n",
    "is not text": bytes(range(1, 256)),
    "is JSON, but not a response": {"events": [{"id": 1}]},
    "is an error from The Odds API (INVALID_KEY)": {"message": "No.", "error_code": "INVALID_KEY"},
    "cannot be read at line 3": b'[\n{"id": 1},\n]',
    "is cut off: its JSON does not end": json.dumps([GAME], indent=1)[:-40],
    "is cut off in its last line (250)": LONG[:-40],
    "is cut off: its gzip stream": gzip.compress(LONG)[:-20],
    "is a damaged gzip file": gzip.compress(LONG)[:-8] + bytes(8),
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_an_unknown_or_truncated_file_is_refused_by_name_and_stores_nothing(importer, cause):
    assert cause in importer.refusal(UNUSABLE[cause])


def test_a_truncated_copy_takes_nothing_from_the_file_that_was_imported_whole(importer):
    importer.take(LONG)

    assert "cut off" in importer.refusal(LONG[:-40], replace=True)
    assert importer.odds() == {"pinnacle": [1.8, 2.05]}


@pytest.mark.parametrize(
    ("opening", "filler"),
    [("[\n1,\n", b" "), ("[", b" "), (LINE * 2, b" ")],
    ids=["response", "one-line response", "line of a series"],
)
def test_a_capture_that_unpacks_past_the_size_limit_is_refused(importer, opening, filler):
    mebibytes = limits.MAX_CAPTURE_BYTES // limits.MIB + 1
    packed = gzip.compress(opening.encode()) + gzip.compress(filler * limits.MIB) * mebibytes

    assert "over the limit of 64 MiB" in importer.refusal(packed)


def test_a_series_of_too_many_lines_is_refused_before_any_line_is_parsed(importer):
    too_deep = "[" * 99 + "]" * 99 + "\n"

    message = importer.refusal(LINE * 2 + too_deep + "\n" * limits.MAX_SERIES_LINES)

    assert "over the limit of 1,000,000 lines" in message


def test_a_file_past_the_series_size_is_refused_unread(desk, tmp_path):
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(limits.MAX_SERIES_BYTES + 1)

    assert "8,192 MiB" in desk.import_file(tmp_path / "sparse")["message"]


@pytest.mark.parametrize("depth", [limits.MAX_NESTING + 1, 200_000])
def test_nesting_past_the_limit_is_refused(importer, depth):
    assert "deeper than the limit of 32" in importer.refusal("[" * depth + "]" * depth)


def test_nesting_at_the_limit_and_brackets_in_names_are_taken(importer):
    depth = limits.MAX_NESTING - 1
    extra = {"extra": json.loads("[" * depth + "]" * depth), "note": '"' + "[" * 99}

    assert importer.take(GAME | extra)["prices"] == 2


def test_a_name_past_the_limit_costs_only_its_event(importer):
    report = importer.take([GAME, game({}, key="game-2", home="x" * (limits.MAX_NAME_LENGTH + 1))])

    assert (report["events"], report["refused_row_count"]) == (1, 1)


def test_a_table_that_unpacks_past_its_limit_is_refused(importer, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", 2 * limits.MIB)
    packed = gzip.compress(f"{COLUMNS}\n".encode() + b"a,b\n" * limits.MIB)

    assert "MiB for one table" in importer.refusal(packed)


def test_a_table_of_endless_empty_rows_is_refused(importer, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EMPTY_ROWS", 1000)

    assert "1,000 empty rows" in importer.refusal(f"{COLUMNS}\n" + "\n" * 2000)
