"""Importing streams, and the past books that they give."""

import gzip
import hashlib
import json
import random
import re

import duckdb
import pytest

from oddsdesk.store.tape import sealing
from tests.support import polymarket as p
from tests.support.sockets import NOTICES
from tests.support.streams import (
    GULLS,
    LIGHTHOUSE,
    T0,
    book,
    change,
    delta,
    in_sequence,
    levels,
    lifecycle,
    lines,
    news,
    past,
    snapshot,
    t,
    trade,
)
from tests.support.venues import SLUG, notes

OPENING = [[(0.40, 20)], [(0.45, 10), (0.47, 30)]]
PLAIN = [
    (0, snapshot()),
    (1000, delta("no", "0.55", "-10.00")),
    (5000, delta("yes", "0.41", "2.5")),
]


def recording(desk, market_id=GULLS):
    return desk.call("list_recordings", market_id=market_id)["data"][0]


def test_a_past_book_has_every_change_up_to_its_moment_and_no_later_one(desk, stream):
    assert stream(*PLAIN)["data"]["venue_rows"] == {"frames": 3, "books": 1}

    assert levels(past(desk, 999)) == OPENING
    assert levels(past(desk, 1000)) == [[(0.40, 20)], [(0.47, 30)]]
    assert levels(past(desk, 5000, outcome="no")) == [[(0.53, 30)], [(0.59, 2.5), (0.60, 20)]]
    assert past(desk, -1)["error"] == "not_found"
    assert past(desk, 5001)["meta"]["gap_reason"] == "stopped"
    assert past(desk, 5001)["alternatives"] == [{"as_of": t(5000)}]


def test_a_missed_frame_is_a_gap_from_the_last_good_one_to_the_next_snapshot(desk, stream):
    report = stream(*PLAIN[:2], (0, None), PLAIN[2], (9000, snapshot()))

    refusal = past(desk, 3000)

    assert report["data"]["venue_rows"]["gaps"] == 1
    assert (refusal["error"], refusal["meta"]["gap_reason"]) == ("not_found", "missed_frames")
    assert all(
        desk.call("get_order_book", market_id=GULLS, **a)["ok"] for a in refusal["alternatives"]
    )
    assert recording(desk)["gaps"] == [
        {"start": t(1000), "end": t(9000), "reason": "missed_frames"}
    ]
    assert levels(past(desk, 9000)) == OPENING


def test_a_second_connection_with_another_sid_is_a_gap(desk, stream):
    again = (snapshot() | {"sid": 2, "seq": 1}, delta("yes", "0.40", "1") | {"sid": 2, "seq": 2})

    stream((0, snapshot()), (100, delta("yes", "0.40", "5")), (5000, again[0]), (6000, again[1]))

    assert past(desk, 3000)["meta"]["gap_reason"] == "disconnected"
    assert levels(past(desk, 6000))[0] == [(0.40, 21)]


def test_an_ok_reply_uses_up_a_number(desk, stream):
    stream(PLAIN[0], (5, {"type": "ok", "sid": 1, "msg": {}}), PLAIN[1])

    assert recording(desk)["gaps"] == []


def test_a_level_below_zero_ends_the_book(desk, stream):
    stream(PLAIN[0], (10, delta("yes", "0.40", "-21")), PLAIN[2])

    assert not past(desk, 5000)["ok"]
    assert recording(desk)["gaps"] == [{"start": t(0), "end": None, "reason": "missed_frames"}]


def test_a_snapshot_with_only_unknown_keys_is_never_an_empty_book(desk, stream, home):
    renamed = snapshot((), ())
    renamed["msg"]["yes_levels"] = [["0.40", "20"]]

    assert stream((0, renamed), PLAIN[1])["error"] == "upstream_changed"
    assert not list(home.rglob("*.parquet"))
    assert stream((0, snapshot((), ())), PLAIN[2])["ok"]
    assert levels(past(desk, 0)) == [[], []]


@pytest.mark.parametrize(
    ("no", "options", "ask", "is_noted"),
    [
        ("0.30", {}, 0.70, False),
        ("0.70", {}, 0.70, False),
        ("0.55", {}, 0.45, True),
        ("0.55", {"yes_prices": True}, 0.55, False),
    ],
)
def test_how_the_no_side_is_quoted_is_found_or_stated(desk, stream, no, options, ask, is_noted):
    report = stream((0, snapshot(no=[(no, "1")])), (5, delta("no", no, "2")), **options)

    assert levels(past(desk, 5))[1] == [(ask, 3)]
    assert any("--yes-prices" in note for note in report["data"]["notes"]) == is_noted


def test_a_bare_snapshot_counts_from_the_next_stamp(desk, tmp_path):
    frames = [snapshot() | {"seq": 1}, delta("yes", "0.40", "1", ts_ms=T0 + 50) | {"seq": 2}]
    (tmp_path / "bare").write_text("\n".join(map(json.dumps, frames)))
    (tmp_path / "untimed").write_text(json.dumps(frames[0]))

    assert "--captured-at" in desk.import_file(tmp_path / "untimed")["message"]
    assert desk.import_file(tmp_path / "bare")["ok"]
    assert (past(desk, 49)["ok"], levels(past(desk, 50))[0]) == (False, [(0.40, 21)])


def _as_text_frames(text):
    wrappers = map(json.loads, text.splitlines())
    return "\n".join(json.dumps(w | {"frame": json.dumps(w["frame"])}) for w in wrappers).encode()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"# a note\n{text}\nPONG\n".encode(),
        lambda text: (text + '\n{"received_ms": 17').encode(),
        lambda text: json.dumps([*map(json.loads, text.splitlines())], indent=2).encode(),
        lambda text: re.sub(r'(?<="received_ms": )\d+', r'"\g<0>"', text).encode(),
        _as_text_frames,
    ],
)
def test_a_stream_as_users_save_it_gives_the_same_book(desk, tmp_path, saved):
    (tmp_path / "saved").write_bytes(saved("\n".join(lines(PLAIN))))

    assert desk.import_file(tmp_path / "saved")["ok"]
    assert levels(past(desk, 4999)) == [[(0.40, 20)], [(0.47, 30)]]
    assert recording(desk)["end"] == t(5000)


def test_a_refused_stream_leaves_nothing_and_a_repeat_changes_nothing(
    desk, stream, home, monkeypatch
):
    monkeypatch.setattr(sealing, "ROWS_A_FILE", 2)

    assert "from the future" in stream(*PLAIN, (10**9, PLAIN[2][1]))["message"]
    assert not list(home.rglob("*.parquet"))
    assert [stream(*PLAIN)["data"]["status"] for _ in "12"] == ["imported", "unchanged"]
    assert stream(*PLAIN, replace=True)["data"]["status"] == "imported"
    assert recording(desk)["span_count"] == 1


def test_a_book_is_rebuilt_across_files_from_checkpoints(desk, stream, monkeypatch):
    monkeypatch.setattr(sealing, "ROWS_A_FILE", 20)
    noise, held, timed, expected = random.Random(3), {}, [(0, snapshot((), ()))], {}
    for ms in range(1, 240):
        price, size = f"0.{noise.randint(10, 15)}", noise.choice([0, 1, 2, 3])
        timed.append((ms // 2, delta("yes", price, str(size - held.get(price, 0)))))
        held[price] = size
        expected[ms // 2] = sorted(((float(x), n) for x, n in held.items() if n), reverse=True)
    stream(*timed)

    for ms in range(0, 120, 7):
        answer = past(desk, ms)
        assert levels(answer)[0] == expected[ms]
        assert len(answer["evidence"]) <= 5


def test_duckdb_reads_the_files_and_a_changed_one_is_refused(desk, stream, context, tmp_path):
    stream(*PLAIN, (6000, trade("0.41", "1.50")))
    objects, path = context.store.objects, tmp_path / "tape.parquet"
    (key,) = objects.list("tape")
    path.write_bytes(objects.get(key))

    rows = duckdb.execute("FROM read_parquet(?) WHERE kind = 'sell'", [str(path)]).fetchall()

    assert [row[:5] for row in rows] == [(T0 + 6000, GULLS, "sell", 410_000, 1_500_000)]
    cited = past(desk, 0)["evidence"][0]["capture"]
    assert cited == f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
    objects.put(key, path.read_bytes() + b"\0")
    assert "no longer matches its hash" in past(desk, 0)["message"]


def test_a_kalshi_result_counts_only_once_settled(desk, stream):
    determined = (6000, lifecycle("determined", result="no"))

    stream(*PLAIN, determined)
    assert recording(desk)["result"] is None
    stream(*PLAIN, determined, (7000, lifecycle("settled")))
    assert recording(desk)["result"] == {"outcome": "Yes", "payout": 0}


def test_polymarkets_sizes_are_totals_and_its_two_books_are_one(desk, stream, save):
    stream(
        (0, [book(outcome=1), book()]),
        (10, change(("BUY", "0.480", "7"), ("SELL", "0.52", "0"))),
        (20, change(("SELL", "0.55", "3"), outcomes=[0])),
        (
            30,
            news("market_resolved", assets_ids=p.assets(SLUG), winning_asset_id=p.assets(SLUG)[0]),
        ),
    )
    assert past(desk, 20, LIGHTHOUSE)["data"]["outcome"] == f"asset {p.assets(SLUG)[1]}"
    save(p.event() | {"markets": [p.market()]})

    assert levels(past(desk, 0, SLUG)) == [[(0.48, 10)], [(0.52, 10)]]
    assert levels(past(desk, 20, SLUG)) == [[(0.48, 7)], [(0.55, 3)]]
    assert recording(desk, SLUG)["result"] == {"outcome": "Yes", "payout": 1}


def numbered(seq, size):
    return change(("BUY", "0.48", size), outcomes=[0], epoch="e", seq=seq)


def test_once_polymarkets_seq_has_held_a_jump_is_a_gap_and_a_repeat_is_skipped(desk, stream):
    changes = (10, numbered(105, "6")), (20, numbered(105, "9")), (30, numbered(107, "1"))
    stream(*in_sequence(104), *changes)

    assert levels(past(desk, 20, LIGHTHOUSE))[0] == [(0.48, 6)]
    assert past(desk, 21, LIGHTHOUSE)["meta"]["gap_reason"] == "missed_frames"


@pytest.mark.parametrize(
    "seq_of",
    [
        lambda n: 1000 * n,
        lambda n: 2 * n,
        lambda n: n // 2,
        lambda n: n + n // 10,
        lambda n: 7,
        lambda n: f"opaque-{n}",
    ],
    ids=["venue-wide", "both assets", "shared", "trades count", "constant", "no number"],
)
def test_a_seq_that_follows_another_rule_costs_no_change_and_no_gap(desk, stream, seq_of):
    changes = [(n * 120_000, numbered(seq_of(n), str(n))) for n in range(1, 61)]
    stream((-7_200_000, book(epoch="e", seq=seq_of(0))), *((t - 7_200_000, f) for t, f in changes))

    sizes = [levels(past(desk, ms, LIGHTHOUSE))[0] for ms in (-120_000, 0)]

    assert (sizes, recording(desk, LIGHTHOUSE)["gaps"]) == ([[(0.48, 59)], [(0.48, 60)]], [])


def test_a_seq_that_held_and_then_jumped_must_hold_for_longer(desk, stream):
    again = [(20, frame) for _, frame in in_sequence(200)]
    stream(*in_sequence(100), (10, numbered(102, "1")), *again, (30, numbered(202, "2")))

    assert levels(past(desk, 30, LIGHTHOUSE))[0] == [(0.48, 2)]
    assert [gap["reason"] for gap in recording(desk, LIGHTHOUSE)["gaps"]] == ["missed_frames"]


def test_polymarkets_plain_text_frames_are_neither_gaps_nor_bad_rows(desk, stream):
    notices = [(5, text) for text in NOTICES]

    report = stream((0, book()), *notices, (10, change(("BUY", "0.48", "6"))))

    assert (report["ok"], recording(desk, LIGHTHOUSE)["gaps"]) == (True, [])
    assert "not JSON" not in str(report)
    assert "not JSON" in str(stream((20, book()), (25, "stray words"), (30, book())))


def test_a_line_that_lost_its_beginning_is_a_gap(desk, tmp_path):
    first, cut, last = lines([(0, book()), (100, change(("BUY", "0.49", "1"))), (900, book())])
    (tmp_path / "saved").write_text("\n".join([first, cut[20:], last]))

    desk.import_file(tmp_path / "saved")

    assert past(desk, 500, LIGHTHOUSE)["meta"]["gap_reason"] == "unreadable_frame"


def test_two_sittings_in_one_polymarket_file_have_a_gap_between_them(desk, stream):
    stream((0, book()), (10, change(("BUY", "0.4", "1"))), (900_000, book()))

    assert past(desk, 500_000, LIGHTHOUSE)["meta"]["gap_reason"] == "silence"


@pytest.mark.parametrize(("market_id", "frame"), [(GULLS, snapshot()), (LIGHTHOUSE, book())])
def test_a_market_known_only_from_a_tape_says_once_that_it_has_no_listing(
    desk, stream, market_id, frame
):
    stream((0, frame), (1, frame))

    answer = desk.call("get_market_context", market_id=market_id)

    (note,) = (each for each in answer["missing"] if each["what"] == "the market's listing")
    assert note["why"].startswith("It is not held")
    assert "The listing held" not in notes(answer)


def test_a_stream_that_is_mostly_empty_lines_is_refused(desk, tmp_path):
    (path := tmp_path / "stream.jsonl").write_text(
        next(lines([(0, snapshot())])) + "\n" * 1_000_002
    )

    assert "1,000,000 empty lines" in desk.import_file(path)["message"]
