"""A catalogue too large to read unasked: what is read first, and what answers say of the rest."""

import threading
from contextlib import closing
from dataclasses import replace

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, system_clock
from oddsdesk.services.context import Context
from oddsdesk.services.markets.lists import is_usable
from oddsdesk.services.markets.sync import Watcher
from oddsdesk.venues.kalshi import catalogue as kalshi_lists
from oddsdesk.venues.polymarket import catalogue as polymarket_lists
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.programs import run
from tests.support.stores import raw_captures, run_sql
from tests.support.venues import TICKER, ids, notes

DAY = 1440


@pytest.fixture
def large(kalshi, polymarket, monkeypatch):
    """Each venue has more than a sync reads, which here is one page of two rows from each list."""

    def one_page_each(lists):
        def requests(walk):
            once = {(it.path, str(it.query)): it for it in lists.catalogue_requests(walk)}.values()
            return [
                replace(each, most_markets=each.most_markets and 2)
                for each in once
                if each.query.get("series_ticker", "KXNBAGAME") == "KXNBAGAME"
                and each.query.get("order_by") != "event-volume"
            ]

        return requests

    for name, lists in (("kalshi", kalshi_lists), ("polymarket", polymarket_lists)):
        monkeypatch.setattr(
            f"oddsdesk.venues.{name}.client.catalogue_requests", one_page_each(lists)
        )
    kalshi.page_size = polymarket.page_size = 2
    for n, word in enumerate(("puffin", "tern", "skua", "petrel", "gannet")):
        volume = 1000 * n
        kalshi.add(
            k.event(f"KXBIRD-{n}", word),
            k.market(f"KXBIRD-{n}-A", volume=volume, volume_24h_fp=f"{volume}.00"),
        )
        polymarket.add(
            p.event(word, word, volume24hr=volume), p.market(word, word, volume24hr=volume)
        )


def stored(home):
    return {market_id for (market_id,) in run_sql(home, "SELECT market_id FROM contracts")}


def test_a_first_sync_brings_the_busiest_and_the_games_and_a_search_the_rest(
    desk, home, sync, large, kalshi, polymarket
):
    kalshi.add(k.event("KXNBAGAME-25MAR09BOSDEN"), k.market("KXNBAGAME-25MAR09BOSDEN-BOS"))
    polymarket.add(p.event("game", tags=["Games"], startTime=at(0)), p.market("game"))

    reports = sync("kalshi"), sync("polymarket")

    held = stored(home)
    assert [report["complete"] for report in reports] == [False, False]
    assert held >= {"kalshi:KXBIRD-4-A", "kalshi:KXNBAGAME-25MAR09BOSDEN-BOS"}
    assert held >= {p.market_id("gannet"), p.market_id("game")}
    assert not held & {"kalshi:KXBIRD-1-A", p.market_id("tern")}
    answer = desk.call("search_markets", query="tern")
    assert set(ids(answer)) == {"kalshi:KXBIRD-1-A", p.market_id("tern")}
    assert answer["meta"]["complete"] is False
    sizes = answer["meta"]["partial_catalogues"]
    assert [(each["open_events_held"], each["open_events_estimated"]) for each in sizes] == [
        (5, 15_000),
        (3, 19_000),
    ]
    assert "3 of about 19,000 open events" in notes(answer)
    assert "`oddsdesk sync --full` reads all (1,700 MB)" in notes(answer)
    desk.call("search_markets", query="tern")
    assert len(polymarket.asked("public-search")) == 1


def test_without_kalshis_undocumented_search_the_latest_trades_find_what_is_busy(
    desk, home, sync, large, kalshi
):
    kalshi.fail("/v1/", 404)
    kalshi.trades = [k.trade(1, at(-31), ticker="KXBIRD-3-A")]

    sync("kalshi")

    assert "kalshi:KXBIRD-3-A" in stored(home)
    answer = desk.call("search_markets", query="petrel", venue="kalshi")
    assert (ids(answer), "Kalshi's own search" in notes(answer)) == (["kalshi:KXBIRD-3-A"], True)


def test_the_search_of_kalshis_site_is_not_called_once_the_main_address_is_changed(
    desk, kalshi, monkeypatch
):
    def may_be_called():
        with closing(Context()) as context:
            return is_usable(context, "kalshi", kalshi_lists.search("tern", open_only=True))

    assert may_be_called()
    monkeypatch.delenv("ODDSDESK_KALSHI_SEARCH_URL")
    assert not may_be_called()
    monkeypatch.delenv("ODDSDESK_KALSHI_URL")
    assert may_be_called()


def test_an_event_of_which_one_market_is_held_is_read_whole_when_asked_for(
    desk, sync, large, polymarket
):
    polymarket.add(p.event("race"), p.market("busy", volume24hr=10**6), p.market("quiet"))
    sync("polymarket")
    event_id = desk.call("search_markets", query=p.market_id("busy"))["data"][0]["event_id"]

    answer = desk.call("search_markets", event_id=event_id)

    assert set(ids(answer)) == {p.market_id("busy"), p.market_id("quiet")}


def test_a_comparison_finds_a_quiet_match_through_the_other_venues_search(
    desk, home, sync, large, kalshi, polymarket
):
    question = "Will Ana Marlow win the Harbour Cup?"
    kalshi.add(k.event("KXCUP-25", question), k.market("KXCUP-25-AM", "Ana Marlow"))
    polymarket.add(p.event("cup", question), p.market("cup", question))
    sync("kalshi"), sync("polymarket")
    assert p.market_id("cup") not in stored(home)

    answer = desk.call("compare_venues", market_id="KXCUP-25-AM")

    assert p.market_id("cup") in ids(answer)


def test_kalshis_events_are_searchable_while_its_series_have_not_come(desk, kalshi):
    go_on = threading.Event()
    kalshi.override("v2/series$", lambda usual: go_on.wait(30) and usual())

    answer = desk.call("search_markets", query="regatta")
    go_on.set()

    assert ids(answer) == [f"kalshi:{TICKER}"]


def test_a_full_sync_says_its_size_first_and_only_a_full_sync_resumes_it(
    desk, clock, sync, large, polymarket
):
    said = []
    watcher = Watcher(say=lambda text: said.append((text, len(polymarket.requests))))
    sync("polymarket")
    polymarket.requests.clear()
    polymarket.override("events/keyset", lambda usual: usual(), times=2)
    polymarket.fail("events/keyset", 403, times=1)
    with pytest.raises(Refusal):
        sync("polymarket", full=True, watcher=watcher)
    failed = polymarket.requests[-1].query
    assert not sync("polymarket")["complete"]
    polymarket.requests.clear()

    report = sync("polymarket", full=True, watcher=watcher)

    assert ("19,000 open events (1,700 MB" in said[0][0], said[0][1]) == (True, 0)
    assert said[1][0].endswith("Resuming after 4 markets.")
    assert (polymarket.requests[0].query, report["markets"]) == (failed, 6)
    assert desk.call("search_markets", venue="polymarket")["meta"]["complete"]


def test_a_full_sync_is_repeated_only_on_the_schedule_that_is_set(home, clock, sync, large):
    sync("polymarket", full=True)
    clock.set(at(3 * DAY))
    unasked = sync("polymarket")
    (home / "config.toml").write_text("catalogue_full_hours = 24\n")

    reports = unasked, sync("polymarket"), sync("polymarket")

    assert [(each["full"], each["complete"]) for each in reports] == [
        (False, False),
        (True, True),
        (False, True),
    ]


def test_more_new_markets_than_a_sync_reads_leave_the_catalogue_incomplete(
    clock, sync, large, polymarket
):
    sync("polymarket", full=True)
    for n in range(3):
        polymarket.add(p.event(f"new{n}"), p.market(f"new{n}", createdAt=at(-5)))
    clock.set(at(0))

    assert not sync("polymarket")["complete"]


def test_pages_that_nothing_cites_are_pruned_before_older_ones_that_a_market_cites(
    desk, home, clock, sync, polymarket
):
    (home / "config.toml").write_text("catalogue_capture_megabytes = 1\n")
    polymarket.add(p.event("old", closed=True), p.market("old", closed=True, updatedAt=at(-60)))
    sync("polymarket")
    del polymarket.markets["old"]
    for minutes in range(4):
        clock.set(at(minutes))
        busy = (p.market(f"m{n}", description=str(minutes) * 45_000) for n in range(8))
        polymarket.add(p.event("busy"), *busy)
        sync("polymarket")

    cited = desk.call("search_markets", query=p.market_id("old"))["evidence"][0]["capture"]
    kept = raw_captures(home)
    assert cited.removeprefix("sha256:") in kept
    assert sum(map(len, kept.values())) <= 10**6


def test_the_lease_of_a_running_sync_is_short(home, sync, kalshi):
    left = []

    def look(_):
        left.extend(at - system_clock() for (at,) in run_sql(home, "SELECT expires_at FROM leases"))

    sync("kalshi", watcher=Watcher(look))

    assert 0 < max(left) <= 8 * SECOND


def test_a_sync_after_a_kill_says_what_it_waits_for(desk, home, sync, kalshi):
    sync("kalshi")
    until = system_clock() + SECOND
    run_sql(
        home,
        f"INSERT INTO leases (name, holder, expires_at) VALUES ('sync of kalshi', 'x', {until})",
    )

    finished = run("sync", "--venue", "kalshi")

    assert (finished.returncode, "Waiting for another process" in finished.stderr) == (0, True)
