"""Public archives of trades and books, made up in their layouts."""

import json

import duckdb
import pytest

from oddsdesk.model.time import parse_instant
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.stores import everything_stored
from tests.support.venues import SLUG, TICKER, notes

MARKET = p.market()
CONDITION, (YES, NO) = MARKET["conditionId"], json.loads(MARKET["clobTokenIds"])
EXCHANGE = "0x4bFb41d5B3570DeFd03C39a9A4D8dE6Bd8B8982E"


@pytest.fixture
def table(tmp_path):
    """Writes rows as CSV or Parquet. `casts` gives columns their archive's types."""

    def table(name, rows, **casts):
        path, staged = tmp_path / name, tmp_path / "rows.json"
        path.parent.mkdir(exist_ok=True)
        staged.write_text(json.dumps(rows))
        typed = ", ".join(f'CAST("{it}" AS {kind}) AS "{it}"' for it, kind in casts.items())
        columns = f"* REPLACE ({typed})" if casts else "*"
        duckdb.connect().execute(f"COPY (SELECT {columns} FROM '{staged}') TO '{path}'")
        return path

    return table


def kalshi_trade(number, ticker=TICKER, **fields):
    usual = {"count": 10, "yes_price": 40, "no_price": 60, "taker_side": "yes"}
    return (
        {"trade_id": f"t{number}", "ticker": ticker, "created_time": at(-90 + number)}
        | usual
        | fields
    )


def trades(desk, market_id):
    rows = desk.call("get_trades", market_id=market_id)["data"]
    return [(row["price"], row["size"], row["taker_side"]) for row in rows]


@pytest.mark.parametrize("name", ["trades.parquet", "trades.csv"])
def test_kalshis_trades_are_in_cents_and_only_the_chosen_event_is_kept(desk, table, name):
    rows = [kalshi_trade(1), kalshi_trade(2, taker_side="no"), kalshi_trade(3, "KXSEALS-25-SEA")]
    path = table(name, rows)

    for _ in range(2):
        assert desk.import_file(path, market_id="KXGULLS-25")["ok"]

    assert trades(desk, TICKER) == [(0.4, 10, "sell"), (0.4, 10, "buy")]
    assert not desk.call("get_trades", market_id="KXSEALS-25-SEA")["ok"]


def test_an_archive_of_many_markets_asks_for_a_choice(desk, table):
    path = table("t.parquet", [kalshi_trade(1, f"KXA-25-N{n}") for n in range(201)])

    assert "201 markets. Choose some with --market-id" in desk.import_file(path)["message"]
    assert "no rows of the markets" in desk.import_file(path, market_id=TICKER)["message"]


def test_a_cut_off_archive_is_refused(desk, table):
    path = table("t.parquet", [kalshi_trade(1)])
    path.write_bytes(path.read_bytes()[:-40])

    assert "cut off" in desk.import_file(path)["message"]


def test_archived_markets_and_trades_replay_to_the_result(desk, table):
    listing = {
        "ticker": TICKER,
        "event_ticker": "KXGULLS-25",
        "title": "Who wins?",
        "yes_sub_title": "Gulls",
        "status": "finalized",
        "result": "yes",
        "volume": 20,
        "yes_bid": 0,
        "yes_ask": 100,
        "last_price": 99,
        "open_time": at(-900),
        "close_time": at(-60),
        "_fetched_at": at(-50),
    }
    assert desk.import_file(table("markets.parquet", [listing]))["ok"]
    desk.import_file(table("trades.parquet", [kalshi_trade(1), kalshi_trade(2)]))

    rules = [{"series": "KXGULLS", "price_below": 0.4, "size": 5}]
    answer = desk.call("run_simulation", data="trades", rules=rules, fee_rate=0)

    assert answer["data"]["scorecard"]["profit"] == 3


def poly_trade(**fields):
    usual = {"timestamp": at(-90), "market_id": CONDITION, "maker": "0xabc1", "taker": "0xabc2"}
    traded = {"nonusdc_side": "token1", "taker_direction": "BUY", "price": 0.4, "token_amount": 20}
    return usual | traded | {"transactionHash": "0x1f"} | fields


@pytest.mark.parametrize("is_numbered", [False, True])
def test_poly_data_is_turned_to_the_first_outcome_and_names_no_trader(
    desk, home, table, save, is_numbered
):
    save([MARKET])
    second = {
        "nonusdc_side": "token2",
        "price": 0.7,
        "timestamp": at(-80),
        "transactionHash": "0x2f",
    }
    rows = [poly_trade(), poly_trade(**second), poly_trade(taker=EXCHANGE)]
    path = table(
        "processed/trades.csv", [it | {"market_id": 7} for it in rows] if is_numbered else rows
    )
    if is_numbered:
        assert "--set markets=PATH" in desk.import_file(path)["message"]
        table("markets.csv", [{"id": 7, "condition_id": CONDITION}])

    assert desk.import_file(path, market_id=SLUG)["ok"]

    assert trades(desk, SLUG) == [(0.3, 20, "sell"), (0.4, 20, "buy")]
    assert "0xabc" not in str(everything_stored(home))


def test_fills_on_the_chain_take_their_time_from_the_blocks_and_their_market_from_its_assets(
    desk, table
):
    listing = {
        "id": "7",
        "condition_id": CONDITION,
        "question": "Will it stay?",
        "slug": SLUG,
        "outcomes": '["Yes", "No"]',
        "outcome_prices": '["1", "0"]',
        "volume": 9.5,
        "clob_token_ids": MARKET["clobTokenIds"],
        "active": True,
        "closed": True,
        "end_date": at(-60),
        "_fetched_at": at(-50),
    }
    fill = {"block_number": 5, "transaction_hash": "0x1f", "maker": "0xabc1", "taker": "0xabc2"}
    names = ("log_index", "maker_asset_id", "taker_asset_id", "maker_amount", "taker_amount")
    fills = [(1, YES, "0", 20_000_000, 8_000_000), (2, "0", NO, 7_000_000, 10_000_000)]
    path = table("trades/a.parquet", [fill | dict(zip(names, it, strict=True)) for it in fills])
    table("blocks/a.parquet", [{"block_number": 5, "timestamp": at(-90)}])
    assert "Import the archive's markets first" in desk.import_file(path, market_id=SLUG)["message"]
    assert desk.import_file(table("markets.parquet", [listing]))["ok"]

    assert desk.import_file(path, market_id=SLUG)["ok"]

    assert sorted(trades(desk, SLUG)) == [(0.3, 10, "buy"), (0.4, 20, "buy")]
    assert desk.call("get_market_context", market_id=SLUG)["data"]["outcomes"][0]["payout"] == 1


def touch(desk, market_id, minutes):
    data = desk.call("get_order_book", market_id=market_id, as_of=at(minutes))["data"]
    return data["bids"][0]["price"], data["asks"][0]["price"]


def test_pmxts_events_become_a_tape(desk, table, save):
    save([MARKET], captured_at=at(-100))
    blank = dict.fromkeys(
        ("bids", "asks", "price", "size", "side", "transaction_hash", "new_tick_size")
    )
    book = {"event_type": "book", "bids": '[["0.40","10"]]', "asks": '[["0.45","10"]]'}
    change = {"event_type": "price_change", "price": 0.41, "size": 5, "side": "BUY"}
    rows = [
        blank | {"timestamp_received": at(minutes), "market": CONDITION, "asset_id": YES} | its
        for minutes, its in ((-89.5, change), (-90, book))
    ]
    casts = {"market": "BLOB", "price": "DECIMAL(9, 4)", "timestamp_received": "TIMESTAMPTZ"}

    assert desk.import_file(table("hour.parquet", rows, **casts), market_id=SLUG)["ok"]

    assert [touch(desk, SLUG, minutes) for minutes in (-90, -89.5)] == [(0.4, 0.45), (0.41, 0.45)]


@pytest.fixture
def sampled(desk, tmp_path):
    """Two of Kalshi's books, six hours apart."""
    message = {"market_ticker": TICKER, "yes_dollars_fp": [["0.4000", "100.00"]]}
    message["no_dollars_fp"] = [["0.5500", "100.00"]]
    frames = [
        {
            "received_ms": parse_instant(at(minutes)),
            "frame": {"type": "orderbook_snapshot", "sid": 1, "seq": seq, "msg": message},
        }
        for seq, minutes in enumerate((-400, -40), 1)
    ]
    path = tmp_path / "snapshots.jsonl"
    path.write_text("\n".join(map(json.dumps, frames)))
    assert desk.import_file(path)["ok"]


def test_a_sampled_book_has_its_true_age(desk, sampled):
    answer = desk.call("get_order_book", market_id=TICKER, as_of=at(-41))

    assert (answer["data"]["age_seconds"], answer["data"]["stale"]) == (359 * 60, True), notes(
        answer
    )


@pytest.mark.parametrize(
    ("minutes", "bound", "fills"), [(-399.5, None, 1), (-41, None, 0), (-41, 6 * 3600, 1)]
)
def test_nothing_fills_on_a_sampled_book_older_than_the_bound(desk, sampled, minutes, bound, fills):
    order = {"at": at(minutes), "market_id": TICKER, "price": 0.5, "size": 10}
    more = {"max_book_age_seconds": bound} if bound else {}

    card = desk.call("run_simulation", orders=[order], fee_rate=0, **more)["data"]["scorecard"]

    assert card["fills"] == fills
    assert [each["reason"] for each in card.get("unfilled", ())] == ["stale_book"] * (1 - fills)
