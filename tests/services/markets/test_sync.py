import threading

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import MINUTE
from oddsdesk.services.markets.sync import Watcher
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.stores import raw_captures
from tests.support.venues import SLUG, TICKER, ids, notes
from tests.support.worker import age_leases

DAY = 1440


def fill(kalshi, count):
    kalshi.page_size = 2
    for n in range(count):
        kalshi.add(k.event(f"KXGULLS-{n}X", f"Heat {n}"), k.market(f"KXGULLS-{n}X-A"))


def held(desk, **filters):
    return ids(desk.call("search_markets", limit=100, **filters))


def test_the_first_search_needs_no_set_up(desk, kalshi, polymarket):
    polymarket.add(
        p.event("v2", "Harbour"), p.market("v2", version="v2", positionIds=p.assets("x"))
    )

    answer = desk.call("search_markets", query="harbour")

    assert set(ids(answer)) == {f"kalshi:{TICKER}", p.market_id("v2")}
    assert (answer["missing"], answer["meta"]["complete"]) == ([], True)


def test_the_first_list_of_events_starts_the_sync_too(desk, kalshi):
    assert [event["name"] for event in desk.call("list_events")["data"]] == [
        "Harbour regatta winner"
    ]


def test_during_a_sync_a_search_uses_polymarkets_own_and_says_what_is_unread(
    desk, kalshi, polymarket
):
    fill(kalshi, 5)
    go_on = threading.Event()
    kalshi.override("/events", lambda usual: usual(), times=1)
    for venue, path in ((kalshi, "/events"), (polymarket, "keyset")):
        venue.override(path, lambda usual: go_on.wait(30) and usual())
    kalshi.fail("/v1/search", 404)

    found, not_yet = (desk.call("search_markets", query=q) for q in ("lighthouse", "heat 4"))
    go_on.set()

    assert ids(found) == [p.market_id(SLUG)]
    assert (not_yet["data"][0]["lacks"], not_yet["meta"]["complete"]) == (["4"], False)
    assert "Kalshi markets not yet searched: The index holds 2 of about 15,000" in notes(not_yet)
    assert "Polymarket markets not yet searched" in notes(found)


def test_a_short_page_with_a_cursor_is_not_the_end(desk, sync, kalshi, polymarket):
    fill(kalshi, 5)
    polymarket.page_size = 1
    for n in range(3):
        polymarket.add(p.event(f"e{n}"), p.market(f"m{n}"))

    assert (sync("kalshi")["markets"], sync("polymarket")["markets"]) == (6, 4)
    assert len(held(desk)) == 10


@pytest.mark.parametrize("fresh_cursors", [False, True])
def test_a_venue_that_ignores_its_cursor_stops_the_sync_with_an_error(
    desk, sync, kalshi, fresh_cursors
):
    fill(kalshi, 5)
    kalshi.ignored = {"cursor"}
    if fresh_cursors:
        kalshi.override("/events", lambda usual: usual() | {"cursor": str(len(kalshi.requests))})

    with pytest.raises(Refusal, match="twice") as refused:
        sync("kalshi")

    assert (refused.value.code, len(kalshi.asked("/events"))) == ("upstream_changed", 2)
    assert "The sync stopped" in notes(desk.call("search_markets"))


def test_a_sync_resumes_at_the_page_that_failed(desk, sync, kalshi):
    fill(kalshi, 5)
    kalshi.override("/events", lambda usual: usual(), times=2)
    kalshi.fail("/events", 403)
    with pytest.raises(Refusal, match="blocks this network"):
        sync("kalshi")
    failed = kalshi.requests[-1]
    kalshi.recover()
    kalshi.requests.clear()

    assert sync("kalshi")["markets"] == 6
    assert kalshi.requests[0] == failed


def test_only_one_process_syncs_a_venue_until_its_lease_runs_out(desk, home, sync, kalshi):
    seen = []

    def meanwhile(_):
        if not seen:
            seen.append(sync("kalshi"))
            age_leases(home, 10 * MINUTE)
            seen.append(sync("kalshi")["markets"])

    sync("kalshi", watcher=Watcher(meanwhile))

    assert seen == [None, 1]


def test_a_later_sync_asks_only_for_changes(desk, clock, sync, kalshi, polymarket):
    fill(kalshi, 9)
    polymarket.page_size = 2
    for n in range(9):
        polymarket.add(p.event(f"e{n}"), p.market(f"m{n}"))
    sync("kalshi"), sync("polymarket")
    clock.set(at(0))
    kalshi.markets[TICKER] |= k.settled(-5)
    kalshi.add(k.event("KXNEW-1", "Newcomer", last_updated_ts=at(-5)), k.market("KXNEW-1-A"))
    polymarket.add(p.event("new", "Newcomer", updatedAt=at(-5)), p.market("new", createdAt=at(-5)))
    resolved = {"umaResolutionStatus": "resolved", "outcomePrices": '["0", "1"]'}
    polymarket.markets[SLUG] |= resolved | {"closed": True, "updatedAt": at(-5)}

    polymarket.requests.clear()

    reports = sync("kalshi"), sync("polymarket")

    assert [(report["full"], report["complete"]) for report in reports] == [(False, True)] * 2
    orders = [query["order"] for query in polymarket.asked("keyset")]
    assert (reports[0]["markets"], orders.count("createdAt"), orders.count("updatedAt")) == (
        2,
        1,
        1,
    )
    assert len(held(desk, query="newcomer")) == 2
    assert set(held(desk, status="settled")) == {f"kalshi:{TICKER}", p.market_id(SLUG)}
    assert held(desk, status="settled", category="politics") == [p.market_id(SLUG)]


def test_rows_are_checked_here_where_the_venue_ignores_a_filter(desk, sync, kalshi, polymarket):
    kalshi.add(k.event("KXOLD-1"), k.market("KXOLD-1-A", **k.settled(-60)))
    polymarket.add(p.event("old", closed=True), p.market("old", closed=True))
    kalshi.ignored, polymarket.ignored = {"status"}, {"closed", "condition_ids", "order"}
    sync("kalshi"), sync("polymarket")

    assert set(held(desk)) == {f"kalshi:{TICKER}", p.market_id(SLUG)}
    assert desk.call("get_market_context", market_id=p.market_id("absent"))["error"] == "not_found"


def test_a_malformed_market_is_refused_alone_and_a_changed_format_stops_the_sync(
    desk, sync, kalshi
):
    kalshi.add(k.event(), k.market("KXGULLS-25-BAD", bid="1.4000"))
    assert (sync("kalshi")["refused_rows"], held(desk)) == (1, [f"kalshi:{TICKER}"])
    assert "KXGULLS-25-BAD" in desk.call("get_pipeline_health")["data"]["refused"][0]["why"]
    for market in kalshi.markets.values():
        market["yes_bid"] = market.pop("yes_bid_dollars")

    with pytest.raises(Refusal, match="yes_bid_dollars") as refused:
        sync("kalshi", full=True)

    assert refused.value.code == "upstream_changed"


def test_stale_rows_are_read_again_or_else_show_their_age(desk, clock, sync, kalshi):
    kalshi.add(k.event(), k.market("KXGULLS-25-FOX"))
    sync("kalshi")
    kalshi.markets[TICKER]["yes_bid_dollars"] = "0.4400"
    kalshi.markets["KXGULLS-25-FOX"]["status"] = "closed"
    clock.set(at(0))
    (fresh,) = desk.call("search_markets")["data"]
    kalshi.fail(status=403)
    clock.set(at(20))
    answer = desk.call("search_markets")

    assert (fresh["outcomes"][0]["bid"], fresh["age_seconds"], fresh["stale"]) == (0.44, 0, False)
    assert (answer["data"][0]["age_seconds"], answer["data"][0]["stale"]) == (1200, True)
    assert "current prices at Kalshi: Kalshi answered 403" in notes(answer)


def test_a_market_that_vanishes_loses_its_prices_and_is_later_forgotten(
    desk, clock, sync, kalshi, save
):
    kalshi.add(k.event(), k.market("KXGULLS-25-GONE"), k.market("KXGULLS-25-READ"))
    save(k.market("KXGULLS-25-SAVED", **k.settled(-60)))
    sync("kalshi")
    desk.call("get_order_book", market_id="KXGULLS-25-READ")
    kalshi.markets = {TICKER: k.market(close_time=at(99 * DAY))}
    clock.set(at(2 * DAY))
    sync("kalshi")
    (gone,) = desk.call("search_markets", query="KXGULLS-25-GONE")["data"]
    assert (gone["status"], gone["outcomes"][0]["bid"]) == ("unknown", None)
    assert held(desk) == [f"kalshi:{TICKER}"]
    clock.set(at(20 * DAY))

    sync("kalshi")

    assert {key.rpartition("-")[2] for key in held(desk, status="all")} == {"GUL", "READ", "SAVED"}


def test_raw_pages_past_the_allowance_go_and_imports_and_books_stay(
    desk, home, clock, sync, kalshi, save
):
    (home / "config.toml").write_text("catalogue_capture_megabytes = 1\n")
    kept = [desk.call("get_order_book", market_id=TICKER)["evidence"][0]["capture"]]
    save(p.market())
    kept += [desk.call("get_market_context", market_id=SLUG)["evidence"][0]["capture"]]
    for n in range(60):
        kalshi.add(
            k.event(f"KXGULLS-{n}X"), k.market(f"KXGULLS-{n}X-A", rules_primary="x" * 40_000)
        )
    kalshi.page_size = 10

    sync("kalshi")

    on_disk = {sha256: len(raw) for sha256, raw in raw_captures(home).items()}
    assert 400_000 < sum(on_disk.values()) < 1_010_000
    assert {capture.removeprefix("sha256:") for capture in kept} <= on_disk.keys()
    assert len(held(desk, venue="kalshi")) == 61


def test_offline_no_venue_is_called(desk, kalshi, polymarket, monkeypatch):
    monkeypatch.setenv("ODDSDESK_OFFLINE", "1")

    assert "offline" in notes(desk.call("search_markets", query="harbour"))
    assert "offline" in desk.call("get_order_book", market_id=TICKER)["message"]
    assert kalshi.requests + polymarket.requests == []


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("KXOLD-1-A", "kalshi:KXOLD-1-A"),
        ("<https://kalshi.com/markets/kxold/race/kxold-1>", "kalshi:KXOLD-1-A"),
        ("https://polymarket.com/event/long-over", p.market_id("old")),
    ],
)
def test_a_search_for_a_name_that_no_sync_brings_asks_the_venue(
    desk, sync, kalshi, polymarket, typed, expected
):
    sync("kalshi"), sync("polymarket")
    kalshi.add(k.event("KXOLD-1"), k.market("KXOLD-1-A", **k.settled(-200 * DAY)))
    polymarket.add(p.event("long-over", closed=True), p.market("old", closed=True))

    answer = desk.call("search_markets", query=typed)

    assert (ids(answer), answer["missing"]) == ([expected], [])


def test_a_search_says_when_the_venues_own_answer_is_still_to_come(desk, sync, polymarket):
    sync("polymarket")
    go_on = threading.Event()
    polymarket.override("public-search", lambda usual: go_on.wait(30) and usual())

    answer = desk.call("search_markets", query="lighthouse", status="settled", venue="polymarket")
    go_on.set()

    assert (answer["data"], "It is not in yet" in notes(answer)) == ([], True)
