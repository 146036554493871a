"""The recorded streams rebuild as their sources say."""

import gzip
import json
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from oddsdesk.model.time import rfc3339
from tests.support.paths import PRIVATE_DATA
from tests.support.programs import ask, connect_in_process
from tests.support.streams import levels

pytestmark = pytest.mark.private_data

KALSHI, POLYMARKET = PRIVATE_DATA / "kalshi/ws", PRIVATE_DATA / "polymarket/ws"
PROD, DEMO = (
    KALSHI / "prod_orderbook_12_markets.jsonl",
    KALSHI / "demo_orderbook_5_markets.jsonl.gz",
)


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return [json.loads(line) for line in file]


def book_at(desk, market_id, as_of):
    return levels(desk.call("get_order_book", market_id=market_id, as_of=as_of, depth=1000))


def kalshi_book(yes, no):
    bids = [(float(price), float(size)) for price, size in yes if Decimal(size)]
    asks = [(float(1 - Decimal(price)), float(size)) for price, size in no if Decimal(size)]
    return [sorted(bids, reverse=True), sorted(asks)]


def polymarket_book(its):
    bids, asks = ([(float(x["price"]), float(x["size"])) for x in its[s]] for s in ("bids", "asks"))
    return [sorted(bids, reverse=True), sorted(asks)]


@pytest.mark.parametrize(("path", "count"), [(PROD, 12), (DEMO, 5)])
def test_kalshis_streams_have_no_gap_and_end_at_the_sum_of_their_deltas(desk, path, count):
    summed = defaultdict(lambda: {"yes": Counter(), "no": Counter()})
    for message in (line.get("frame", line)["msg"] for line in read(path)):
        for side in ("yes", "no"):
            added = (
                [(message["price_dollars"], message["delta_fp"])]
                if message.get("side") == side
                else []
            )
            for price, size in message.get(f"{side}_dollars_fp", added):
                summed[message["market_ticker"]][side][price] += Decimal(size)

    report = desk.import_file(path)["data"]
    rows = desk.call("list_recordings", limit=100)["data"]

    assert (report["refused_row_count"], len(rows)) == (0, count)
    assert not any("--yes-prices" in note for note in report["notes"])
    for row in rows:
        sides, got = (
            summed[row["market_id"].partition(":")[2]],
            book_at(desk, row["market_id"], row["end"]),
        )
        assert (row["gaps"], row["trades"]) == ([], 0)
        assert got == kalshi_book(sides["yes"].items(), sides["no"].items())
        assert got[0][0][0] < got[1][0][0]


def test_the_demo_streams_snapshots_are_the_rest_books(desk, tmp_path):
    opening = [frame for frame in read(DEMO) if frame.get("seq", 0) < 10]
    (tmp_path / "opening").write_text("\n".join(map(json.dumps, opening)))
    desk.import_file(tmp_path / "opening", captured_at="2025-01-01T00:00:00Z")

    for line in read(KALSHI / "demo_rest_orderbooks_same_session.jsonl"):
        sides = line["body"]["orderbook_fp"]
        assert book_at(desk, line["url"].split("/")[-2], "2025-01-01T00:00:00Z") == kalshi_book(
            sides["yes_dollars"], sides["no_dollars"]
        )


def test_polymarkets_changes_give_exactly_the_two_rest_books(desk, tmp_path):
    lines = read(POLYMARKET / "book_changes_with_rest_checks.jsonl")
    checks = [line for line in lines if "event_type" not in line]
    (tmp_path / "frames").write_text("\n".join(json.dumps(x) for x in lines if x not in checks))
    desk.import_file(tmp_path / "frames")

    assert len(checks) == 2
    for check in checks:
        assert book_at(desk, check["market"], rfc3339(check["timestamp"])) == polymarket_book(check)


def test_a_later_polymarket_snapshot_differs_only_in_the_bid_that_no_frame_carried(desk, tmp_path):
    saved = json.loads((POLYMARKET / "snapshot_updates_later_snapshot.json").read_text())
    later = saved.pop("oracle_snapshot")
    (tmp_path / "frames").write_text(json.dumps(saved, indent=1))
    desk.import_file(tmp_path / "frames")

    bids, asks = book_at(desk, later["market"], desk.call("list_recordings")["data"][0]["end"])

    assert asks == polymarket_book(later)[1]
    assert set(bids) ^ set(polymarket_book(later)[0]) == {(0.172, 135), (0.172, 349)}


def test_frames_of_markets_with_no_snapshot_make_no_book(desk):
    report = desk.import_file(POLYMARKET / "single_frames.jsonl")["data"]

    assert report["venue_rows"] == {"frames": 4, "books": 1}


@pytest.mark.anyio
@pytest.mark.slow
async def test_a_simulation_on_the_real_stream_runs_through_an_mcp_client(desk):
    desk.import_file(PROD)
    market = "kalshi:KXMLBGAME-26AUG072140LADAZ-LAD"
    at = "2026-08-07T06:46:40Z"
    (best, depth), (second, _), *_ = book_at(desk, market, at)[1]
    orders = [{"at": at, "market_id": market, "price": second, "size": round(depth + 5, 2)}]

    async with connect_in_process() as client:
        refused = await ask(client, "run_simulation", orders=orders, cash=10**6)
        answer = await ask(
            client, "run_simulation", orders=orders, cash=10**6, fee_rate=0.035, latency_ms=0
        )

    assert "fee_rate" in refused["message"]
    assert [(f["price"], f["size"]) for f in answer["data"]["fills"]] == [
        (best, depth),
        (second, 5),
    ]


@pytest.fixture
def clock(clock):
    clock.set("2026-12-01T00:00:00Z")
    return clock
