"""`find_edges` on recorded odds, checked against the files themselves."""

import gzip
import json

import pytest

from tests.support.kalshi import series
from tests.support.paths import SPORTSBOOKS
from tests.support.programs import ask, connect_in_process
from tests.support.venues import every_page

pytestmark = pytest.mark.private_data

ODDS = SPORTSBOOKS / "the_odds_api"


def recorded(path):
    with gzip.open(path) as file:
        return [json.loads(line) for line in file]


def all_edges(desk, **arguments):
    pages = every_page(desk, "find_edges", limit=100, **arguments)
    return [row for page in pages for row in page["data"]]


def dealers(snapshot, row):
    """Return the books that the file shows on the row's side and line."""
    return {
        book["key"]
        for game in snapshot["response"]
        if game["home_team"] in row["event"] and game["away_team"] in row["event"]
        for book in game["bookmakers"]
        for market in book["markets"]
        for outcome in market["outcomes"]
        if (outcome["name"], outcome.get("point")) == (row["outcome"], row["line"])
    }


@pytest.mark.slow
def test_a_lone_half_point_off_three_is_found_in_the_nfl_week(desk, clock, save):
    lone = []
    for snapshot in recorded(ODDS / "series_nfl_2025-11-24_to_12-02.jsonl.gz"):
        if not snapshot["captured_at"].startswith("2025-11-25T2"):
            continue
        clock.set(snapshot["captured_at"])
        assert save(snapshot["response"], captured_at=snapshot["captured_at"])["ok"]
        for row in all_edges(desk, market_type="spreads"):
            assert row["source"] not in row["reference"]
            at_three = dealers(snapshot, row | {"line": -3})
            if row["line"] == -2.5 and dealers(snapshot, row) == {row["source"]} and at_three:
                lone.append(row)

    assert lone
    assert {row["basis"] for row in lone} <= {"modelled", "interpolated"}
    assert all(1 <= row["edge_pct"] < 10 for row in lone)


@pytest.mark.slow
def test_nothing_that_loses_after_fees_is_an_edge_on_the_mlb_day(desk, clock, save):
    at_books = recorded(ODDS / "series_mlb_2026-07-10.jsonl.gz")
    at_venue = recorded(SPORTSBOOKS / "same_games" / "kalshi_mlb_worldcup_2026-07-10.jsonl.gz")
    lost_to_fees = 0
    for moment in ("2026-07-10T13:25:00", "2026-07-10T16:25:00", "2026-07-10T19:25:00"):
        books = [each for each in at_books if each["captured_at"] <= moment][-1]
        since = moment.replace(":25:", ":20:")
        recent = [each for each in at_venue if since <= each["captured_at"] <= moment]
        markets = {key: market for each in recent for key, market in each["markets"].items()}
        clock.set(f"{moment}Z")
        assert save(books["response"], captured_at=books["captured_at"])["ok"]
        # The recording lacks the series, which states the usual fee of 7% of p(1 - p).
        for listing in ({"markets": [*markets.values()]}, {"series": [series("KXMLBGAME")]}):
            assert save(listing, captured_at=recent[-1]["captured_at"])["ok"]
        everything = all_edges(desk, min_edge_pct=-100, market_type="h2h")
        shown = all_edges(desk, min_edge_pct=0, market_type="h2h")

        assert shown == [row for row in everything if row["edge_pct"] >= 0]
        for row in (row for row in everything if row["market_id"]):
            ask_price = 1 / row["quoted_odds"]
            assert row["odds"] <= 1 / (ask_price + 0.07 * ask_price * (1 - ask_price)) + 1e-5
            lost_to_fees += row["odds"] < row["fair_odds"] < row["quoted_odds"]

    assert lost_to_fees > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["odds_ncaaf_2025-11-15", "odds_epl_eu_2024-10-13"])
def test_skipping_hopeless_offers_loses_no_edge(desk, clock, name):
    assert desk.import_file(ODDS / f"{name}.json.gz", captured_at=_last_update(name, clock))["ok"]

    everything = all_edges(desk, min_edge_pct=-100)

    for least in (-3, 0):
        expected = [row for row in everything if row["edge_pct"] >= least]
        assert all_edges(desk, min_edge_pct=least) == expected != []


def _last_update(name, clock):
    games = json.loads(gzip.decompress((ODDS / f"{name}.json.gz").read_bytes()))
    seen = max(book["last_update"] for game in games for book in game["bookmakers"])
    clock.set(seen)
    return seen


@pytest.mark.anyio
async def test_the_best_prices_tonight_at_my_books_take_two_calls_and_10_kb(desk, clock):
    seen = _last_update("odds_ncaaf_2025-11-15", clock)
    assert desk.import_file(ODDS / "odds_ncaaf_2025-11-15.json.gz", captured_at=seen)["ok"]
    mine = ["draftkings", "fanduel", "betmgm"]

    async with connect_in_process() as client:
        profile = await ask(client, "set_profile", my_sources=mine, odds_format="american")
        best = await ask(
            client, "find_edges", as_of=seen, starts_before="2025-11-16T05:00:00Z", min_edge_pct=-2
        )

    edges = [row["edge_pct"] for row in best["data"]]
    assert len(json.dumps(profile)) + len(json.dumps(best)) < 10_000
    assert (len(edges), edges) == (10, sorted(edges, reverse=True))
    assert edges[0] > 1
    assert all(row["source"] in mine and "odds_american" in row for row in best["data"])
