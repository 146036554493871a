"""A user with no key turns ESPN on, and an agent asks its questions through a real client."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.clock import Clock, from_now
from tests.support.espn import Game
from tests.support.games import at_kalshi, at_polymarket, kalshi_market, offers
from tests.support.programs import ask, connect_in_process

pytestmark = pytest.mark.anyio


@pytest.fixture
def clock():
    return Clock(from_now(0))


def list_at_the_venues(kalshi, polymarket, starts):
    # A venue dates a game that starts in the small hours by the evening before.
    day = datetime.fromisoformat(starts).astimezone(ZoneInfo("America/New_York"))
    day -= timedelta(hours=3, seconds=1)
    ticker, ends = f"KXNBAGAME-{day:%y%b%d}BOSLAL".upper(), {"close_time": from_now(3000)}
    listing = at_kalshi(
        ticker,
        "Boston at Los Angeles L",
        kalshi_market(f"{ticker}-LAL", "Los Angeles L", **ends),
        kalshi_market(f"{ticker}-BOS", "Boston", "0.3900", "0.4200", **ends),
    )
    (event,) = listing["events"]
    markets = event.pop("markets")
    kalshi.add(event, *markets)
    kalshi.books[f"{ticker}-LAL"] = [("0.5900", "900.00")], [("0.4000", "900.00")]
    slug = f"nba-bos-lal-{day:%Y-%m-%d}"
    (event,) = at_polymarket(slug, starts=starts)
    (market,) = event.pop("markets")
    polymarket.add(event | {"endDate": starts}, market | {"endDate": starts})
    polymarket.books[slug] = [("0.39", "900")], [("0.41", "900")]


async def test_two_calls_put_draftkings_beside_the_venues_and_one_more_gives_results(
    home, espn, kalshi, polymarket, monkeypatch
):
    starts = from_now(120)
    played = Game("400", home="Miami Heat", away="Utah Jazz", starts=from_now(-600))
    espn.games = [Game(starts=starts), played]
    list_at_the_venues(kalshi, polymarket, starts)
    monkeypatch.delenv("ODDSDESK_ESPN")
    home.mkdir()
    (home / "config.toml").write_text("espn = true\n")

    async with connect_in_process() as client:
        (game,) = (await ask(client, "list_events", sport="NBA", query="Lakers"))["data"]
        board = await ask(client, "get_board", event_id=game["event_id"])
        (result,) = (await ask(client, "list_events", sport="NBA", status="finished"))["data"]

    lakers = offers(board)
    assert sorted(lakers) == board["data"]["reference"] == ["draftkings", "kalshi", "polymarket"]
    assert lakers["draftkings"]["odds"] == pytest.approx(1 + 100 / 150, abs=1e-4)
    assert board["data"]["outcomes"][0]["probability"] == pytest.approx(0.59, abs=0.02)
    assert (result["home"], result["home_score"], result["away_score"]) == ("Miami Heat", 110, 104)


@pytest.mark.parametrize("arguments", [{"sport": "NBA"}, {}])
async def test_one_scan_fetches_draftkings_and_judges_it_by_the_venues(
    espn, kalshi, polymarket, arguments
):
    starts = from_now(120)
    espn.games = [Game(starts=starts)]
    list_at_the_venues(kalshi, polymarket, starts)

    async with connect_in_process() as client:
        best = await ask(client, "find_edges", min_edge_pct=-50, reference="contracts", **arguments)
        bet = await ask(client, "price_bet", outcome="Lakers")

    assert "draftkings" in {row["source"] for row in best["data"]}
    assert bet["data"]["reference"] == ["draftkings", "kalshi", "polymarket"]
