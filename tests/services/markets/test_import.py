import json

import pytest

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.venues import SLUG, TICKER, ids, notes


@pytest.mark.parametrize("order", [1, -1])
def test_the_order_of_imports_changes_nothing(desk, save, order):
    files = [
        ({"series": k.series(fee_multiplier=0.5)}, {}),
        ({"event": k.event(), "markets": [k.market(bid="0.1000")]}, {"captured_at": at(-90)}),
        ({"market": k.market(bid="0.2000")}, {"captured_at": at(-60)}),
        (k.book(no=[("0.5000", "100.00")]), {"market_id": TICKER, "captured_at": at(-70)}),
    ]
    for response, options in files[::order]:
        assert save(response, **options)["ok"]

    (row,) = desk.call("search_markets", query="regatta", category="sailing")["data"]

    assert (row["outcomes"][0]["bid"], row["age_seconds"]) == (0.2, 1800)
    assert desk.call("get_order_book", market_id=TICKER, size=100)["data"]["cost"]["fee"] == 0.875


@pytest.mark.parametrize("times", [(at(-31), at(-31)), (at(-32), at(-31)), (None, None)])
def test_two_markets_may_have_the_same_bytes(desk, save, times):
    def statuses():
        given = zip(("KXONE-1", "KXTWO-1"), times, strict=True)
        saved = (save(k.book(), market_id=ticker, captured_at=time) for ticker, time in given)
        return [each["data"]["status"] for each in saved]

    assert (statuses(), statuses()) == (["imported"] * 2, ["unchanged"] * 2)
    assert all(desk.call("get_order_book", market_id=t)["ok"] for t in ("KXONE-1", "KXTWO-1"))


def test_a_second_import_changes_nothing_and_replace_corrects_the_first(desk, save):
    save(k.market(), captured_at=at(-31))
    assert save(k.market(), captured_at=at(-31))["data"]["status"] == "unchanged"
    save(k.book(), market_id="KXWRONG-1")

    save(k.market(), captured_at=at(-90), replace=True)
    save(k.book(), market_id="KXRIGHT-1", replace=True)

    assert desk.call("search_markets")["data"][0]["age_seconds"] == 3600
    assert [desk.call("get_order_book", market_id=t)["ok"] for t in ("KXWRONG-1", "KXRIGHT-1")] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    "bad",
    [
        k.market("KXGULLS-25-BAD", bid="NaN"),
        k.market("KXGULLS-25-BAD", close_time="soon"),
        k.market("KXGULLS-25-BAD", volume=-1),
        {"ticker": "KXGULLS-25-BAD"},
        None,
    ],
)
def test_a_malformed_market_is_refused_alone(desk, save, bad):
    report = save({"markets": [bad, k.market()], "cursor": ""})["data"]

    assert (report["refused_row_count"], report["venue_rows"]["markets"]) == (1, 1)
    assert ids(desk.call("search_markets")) == [f"kalshi:{TICKER}"]


@pytest.mark.parametrize(
    "fields",
    [
        {"outcomes": '["A", "B", "C"]'},
        {"outcomes": "["},
        {"clobTokenIds": "[1e76, 2e76]"},
        {"bestAsk": 52},
    ],
)
def test_a_malformed_polymarket_market_is_refused_alone(save, fields):
    report = save([p.market("bad") | fields, p.market()])["data"]

    assert (report["venue_rows"], '"bad"' in report["refused_rows"][0]["reason"]) == (
        {"markets": 1},
        True,
    )


@pytest.mark.parametrize(
    "response",
    [
        {
            "markets": [
                {"ticker": TICKER, "event_ticker": "KXGULLS-25", "status": "active", "yes_bid": 40}
            ]
        },
        {"ticker": TICKER, "orderbook_v3": {"yes": []}},
        {"market": p.condition(SLUG), "asset_id": "1", "buys": [], "sells": []},
        [{"slug": SLUG, "question": "Renamed?", "condition": p.condition(SLUG), "closed": False}],
        {"ticker": TICKER, "candlesticks": [k.candle(at(-60)) | {"yes_bid": {"close": 40}}]},
    ],
)
def test_a_changed_wire_format_is_named_as_such(desk, save, response):
    assert save(response)["error"] == "upstream_changed"
    assert desk.call("get_pipeline_health")["data"]["counts"]["captures"] == 0


def test_a_series_that_is_cut_off_lists_no_market(desk, tmp_path):
    lines = [
        json.dumps({"captured_at": at(-40), "response": k.market(f"KXA-1-{n}")}) for n in range(250)
    ]
    (tmp_path / "cut.jsonl").write_text("\n".join(lines)[:-20])

    assert "cut off" in desk.import_file(tmp_path / "cut.jsonl")["message"]
    assert desk.call("search_markets")["data"] == []


def test_a_response_that_names_no_market_needs_one(desk, save):
    history = {"history": [{"t": k.unix(at(-60)), "p": 0.3}]}
    assert "--market-id" in save(history)["message"]
    assert "--market-id polymarket:" in save(history, market_id=TICKER)["message"]
    assert save(history, market_id=SLUG)["error"] == "not_found"
    save(p.market())

    save(history, market_id=p.assets(SLUG)[1])

    assert desk.call("get_market_history", market_id=SLUG)["data"]["points"] == [
        {"at": at(-60), "price": 0.7}
    ]


def test_the_second_outcomes_book_is_mirrored_once_the_listing_says_whose_it_is(desk, save):
    save(p.book(SLUG, bids=[("0.2", "5")], outcome=1))
    unnamed = desk.call("get_order_book", market_id=p.market_id(SLUG), size=1)
    save(p.market())

    book = desk.call("get_order_book", market_id=SLUG)["data"]

    assert (unnamed["data"]["outcome"], unnamed["data"]["asks"][0]["price"]) == (
        f"asset {p.assets(SLUG)[1]}",
        0.8,
    )
    assert "unknown, not zero" in notes(unnamed)
    assert (book["outcome"], book["bids"][0]["price"]) == ("Yes", 0.2)


def test_a_time_written_beside_a_book_dates_it(desk, save):
    save(k.book() | {"ticker": TICKER, "captured_at": at(-90)})

    assert desk.call("get_order_book", market_id=TICKER)["data"]["age_seconds"] == 3600


def test_the_report_says_what_it_assumed_of_a_time_or_an_outcome(save):
    def said(response, **options):
        return " ".join(save(response, **options)["data"]["notes"])

    history = {"history": [{"t": k.unix(at(-60)), "p": 0.3}]}

    assert "its prices may be later" in said({"market": k.market()})
    assert said({"market": k.market(bid="0.3000")}, captured_at=at(-40)) == ""
    assert said(p.market()) == ""
    assert "the first outcome's prices" in said(history, market_id=SLUG)
    assert "the second outcome's" in said(history, market_id=p.assets(SLUG)[1], replace=True)


@pytest.mark.parametrize("head", ["HTTP/2 200\r\nserver: x\r\n\r\n", "// saved on Monday\n"])
def test_text_before_a_response_is_named_as_the_cause(desk, tmp_path, head):
    (tmp_path / "saved.json").write_text(head + json.dumps([p.market()], indent=1))

    assert "before its JSON" in desk.import_file(tmp_path / "saved.json")["message"]
