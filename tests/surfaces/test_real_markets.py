"""Recorded responses of both venues."""

import gzip
import json

import pytest

from oddsdesk import Desk
from tests.support import polymarket as p
from tests.support.paths import PRIVATE_DATA
from tests.support.programs import ask, connect_in_process

pytestmark = [pytest.mark.private_data, pytest.mark.slow, pytest.mark.anyio]

FOLDERS = ("kalshi/current", "polymarket/gamma", "polymarket/clob")
UNWRAPPED = {
    "candlesticks_mlb.json": lambda saved: [its | {"ticker": key} for key, its in saved.items()],
    "candlesticks_pregame_mlb.json": dict.values,
    "combo_markets_with_legs.json": lambda saved: [saved["combos"], [*saved["legs"].values()]],
    "events_mlb_props.json.gz": dict.values,
    "market_and_orderbook_ncaaf.json": dict.values,
    "series_with_fees.json": dict.values,
}
NAMES_NO_MARKET = {
    "orderbook_mlb.json": "KXMLBGAME-BOOK",
    "market_and_orderbook_ncaaf.json": "KXNCAAFGAME-BOOK",
    "prices_history": p.market_id("history"),
}


def read(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def count(value):
    """Markets and books, found without the parsers. A placeholder has no id and is neither."""
    if isinstance(value, dict):
        is_one = value.keys() & {"yes_bid_dollars", "tokens", "orderbook_fp", "bids"}
        return 1 if is_one or value.get("conditionId") else count([*value.values()])
    return sum(map(count, value)) if isinstance(value, list) else 0


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """The home, and each file's report beside the number of markets and books in it."""
    folder, reports = tmp_path_factory.mktemp("venues"), []
    paths = [path for name in FOLDERS for path in sorted((PRIVATE_DATA / name).iterdir())]
    with Desk(folder / "home") as desk:
        for path in (path for path in paths if path.name != "fee_vectors.json"):
            market_id = next(
                (v for k, v in NAMES_NO_MARKET.items() if path.name.startswith(k)), None
            )
            parts = [path]
            if path.name in UNWRAPPED:
                responses = UNWRAPPED[path.name](json.loads(read(path)))
                parts = [folder / f"{path.name}.{n}" for n in range(len(responses))]
                for part, response in zip(parts, responses, strict=True):
                    part.write_text(json.dumps(response))
            for part in parts:
                documents = read(part).splitlines() if ".jsonl" in part.name else [read(part)]
                expected = count([*map(json.loads, documents)])
                reports.append((part.name, desk.import_file(part, market_id=market_id), expected))
    return folder / "home", reports


def test_every_listing_and_book_parses(imported):
    _, reports = imported

    for name, report, expected in reports:
        assert report["ok"], report
        rows = report["data"]["venue_rows"]
        taken = rows.get("markets", 0) + rows.get("books", 0)
        assert (name, taken, report["data"]["refused_row_count"]) == (name, expected, 0)
    assert sum(expected for *_, expected in reports) > 3900


async def test_searches_through_a_client_find_the_expected_markets(imported, monkeypatch):
    monkeypatch.setenv("ODDSDESK_HOME", str(imported[0]))

    async with connect_in_process() as client:
        for arguments, expected in [
            (
                {"query": "lakres nba finals"},
                "Will the Los Angeles Lakers win the 2026 NBA Finals?",
            ),
            ({"query": "Bucks vs. Lakers"}, "Bucks vs. Lakers"),
            ({"query": "fed rates, july?"}, "Fed interest rates after the July 2026 meeting"),
            ({"query": "ethereum prices", "venue": "kalshi"}, "kalshi:KXETH-26JUL1016"),
            ({"category": "mentions", "status": "all"}, "kalshi:KXNBAMENTION-26MAY09OKCLAL"),
            ({"query": "strikeouts", "venue": "kalshi"}, "kalshi:KXMLBKS-26AUG15"),
            ({"query": "seattle tampa bay spread"}, "kalshi:KXMLBSPREAD-26AUG072145TBSEA"),
            ({"query": "kxmlbgame-26aug092020housd-hou"}, "kalshi:KXMLBGAME-26AUG092020HOUSD-HOU"),
        ]:
            first = (await ask(client, "search_markets", **arguments))["data"][0]
            assert expected in f"{first['market_id']} {first['title']}", arguments
        single, both = [
            await ask(client, "search_markets", query="KXMVESPORTSMULTIGAMEEXTENDED", combos=c)
            for c in (False, True)
        ]
        book = await ask(client, "get_order_book", market_id="KXMLBGAME-BOOK", depth=100)
        history = await ask(client, "get_market_history", market_id=p.market_id("history"))

    assert (bool(single["data"]), bool(both["data"])) == (False, True)
    assert (len(book["data"]["bids"]), len(book["data"]["asks"])) == (50, 46)
    assert book["data"]["bids"][0]["price"] < book["data"]["asks"][0]["price"]
    assert 50 < len(history["data"]["points"]) <= 200
