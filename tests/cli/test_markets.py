import csv
import json

import duckdb

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.programs import run, run_json
from tests.support.venues import SLUG, TICKER, ids


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_sync_needs_no_key_and_search_prints_what_it_found(desk, kalshi, polymarket):
    synced = run("sync", apart=True)

    assert (synced.returncode, synced.stderr) == (0, "")
    assert "kalshi: 1 markets" in synced.stdout
    assert ids(run_json("search", "harbour", "gulls")) == [f"kalshi:{TICKER}"]


def test_one_venues_failure_does_not_stop_the_others_sync(desk, kalshi, polymarket):
    polymarket.fail(status=451)

    answer = run_json("sync")

    assert answer["error"] == "upstream_unavailable"
    assert [report["ok"] for report in answer["data"]["venues"]] == [True, False]
    assert run_json("sync", "--venue", "Kalshi")["ok"]


def test_markets_are_exported_with_their_text_made_safe(save, tmp_path):
    assert "oddsdesk sync" in run_json("export", "markets", "--out", tmp_path / "m.csv")["message"]
    save([p.market(question="=HYPERLINK(1)"), p.market("ended", closed=True)])

    run_json("export", "markets", "--out", tmp_path / "m.csv")
    run_json("export", "markets", "--out", tmp_path / "m.parquet", "--status", "all")

    (row,) = rows_of(tmp_path / "m.csv")
    assert (row["title"], row["bid"], row["payout"]) == ("'=HYPERLINK(1)", "0.48", "")
    assert len(duckdb.read_parquet(str(tmp_path / "m.parquet")).fetchall()) == 2


def test_history_and_trades_are_exported_whole_from_the_venue_and_then_from_the_store(
    desk, kalshi, tmp_path
):
    kalshi.candles[TICKER, 1] = [k.candle(at(minute), "0.5000") for minute in range(-2500, -100)]
    kalshi.trades = [k.trade(n, at(-n), side="no") for n in range(1200)]
    span = ("--start", at(-2500), "--end", at(0))

    for kind, options, count in (("history", ("--interval", "1m"), 2400), ("trades", (), 1200)):
        live, held = tmp_path / f"{kind}.csv", tmp_path / "held.csv"
        report = run_json("export", kind, "--market-id", TICKER, "--out", live, *span, *options)
        run_json("export", kind, "--out", held)

        assert (report["data"]["rows"], rows_of(held)) == (count, rows_of(live))
    assert (rows_of(live)[0]["at"], rows_of(live)[0]["taker_side"]) == (at(-1199), "sell")


def test_import_takes_a_market_id(desk, tmp_path):
    (tmp_path / "book.json").write_text(json.dumps(k.book()))

    printed = run("import", str(tmp_path / "book.json"), "--market-id", TICKER)

    assert "kalshi, 1 books" in printed.stdout
    assert run_json("call", "get_order_book", f"market_id={TICKER}")["ok"]


def test_doctor_asks_each_endpoint_once_and_tells_blocked_from_changed(desk, kalshi, polymarket):
    kalshi.books[TICKER] = {"orderbook_v3": {}}
    kalshi.fail("cutoff")
    polymarket.fail("/clob", 403, "<html>Not in your country</html>")

    answer = run_json("doctor")

    probes = {
        c["check"]: c["detail"].partition(".")[0]
        for c in answer["data"]
        if c["check"].startswith(("kalshi ", "polymarket "))
    }
    assert {name: state for name, state in probes.items() if state != "reachable"} == {
        "kalshi book": "changed",
        "kalshi cutoff": "unreachable",
        "polymarket book": "blocked",
    }
    paths = [seen.path for seen in kalshi.requests + polymarket.requests]
    assert (answer["ok"], len(paths), len(set(paths))) == (False, len(probes), len(probes))
    assert polymarket.asked("trades")[0]["condition_id"] == p.condition(SLUG)
    assert "min_updated_ts" in kalshi.asked("v2/markets$")[0]
    assert polymarket.asked("markets/keyset")[0]["order"] == "updatedAt"


def test_a_cost_is_printed_to_its_last_place(desk, polymarket):
    polymarket.books[SLUG] = [], [("0.13", "25")]

    printed = run("call", "get_order_book", f"market_id={SLUG}", "size=25")

    assert {"  size: 25", "  fee: 0.14137", "  total: 3.39137"} <= set(printed.stdout.splitlines())


def test_the_next_page_of_a_search_is_reached_as_it_says(save):
    save([p.market("busy", "Busy?", volumeNum=900), p.market("quiet", "Quiet?")])
    first = run("search", "--limit", "1").stdout

    more = first.partition("More: add ")[2].split()

    assert ids(run_json("search", "--limit", 1, *more)) == [p.market_id("quiet")]


def test_a_search_prints_each_markets_exact_prices_its_id_and_what_it_lacks(save):
    save([p.market("tide", "High tide?", bestBid=0.4, bestAsk=0.4125, oneDayPriceChange=-0.03)])

    _, _, prices, under, *_ = run("search", "high", "tide", "zebra").stdout.splitlines()

    assert prices.split()[:7] == ["High", "tide?", "Yes", "0.40", "0.4125", "-0.03", "100"]
    assert prices.endswith("lacks zebra")
    assert under.strip() == p.market_id("tide")
