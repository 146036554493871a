"""What every venue must do, asked of the real ones and of a made-up one."""

from functools import partial

import pytest

from oddsdesk import Desk
from tests.support.games import offers
from tests.support.programs import ask
from tests.support.sockets import eventually
from tests.support.streams import levels
from tests.support.venues import ids

VENUES = ("kalshi", "polymarket", "polymarket_us", "tidepool")
BOOK = [[(0.59, 1000)], [(0.6, 100), (0.62, 1000)]]
# For 100 at 0.60 and 37 at 0.62. Unrounded, that is 32.7172 times the venue's rate.
FEES = {"kalshi": 2.2903, "polymarket": 1.63586, "polymarket_us": 2.27, "tidepool": 1.08}
RATES = {"kalshi": 0.07, "polymarket": 0.05, "polymarket_us": 0.0695, "tidepool": 0.033}

WORDS = {
    "kalshi": "boston",
    "polymarket": "celtics",
    "polymarket_us": "lakers",
    "tidepool": "lakers",
}

each_venue = pytest.mark.parametrize("venue", VENUES)


@pytest.fixture(scope="module")
def call(all_venues):
    """Calls a tool once every venue's catalogue has been read."""

    def call(tool, key=all_venues.own, **arguments):
        return all_venues.ask(key, tool, **arguments)

    eventually(lambda: call("search_markets")["meta"]["complete"])
    return call


@pytest.fixture
def market_id(all_venues, venue):
    return all_venues.market_ids[venue]


@pytest.fixture(scope="module")
def recorded(call, all_venues):
    """Records every venue's book for a moment, and returns a time that all the tapes cover."""
    market_ids = all_venues.market_ids.values()
    with all_venues.running("record", *(f"--market={each}" for each in market_ids)) as recorder:
        for market_id in market_ids:
            book = partial(call, "get_order_book", market_id=market_id)
            eventually(lambda book=book: "recorder" in book()["meta"])
        moment = book()["as_of"]
        recorder.terminate()
        assert recorder.wait(60) == 0
    return moment


@each_venue
@pytest.mark.anyio
async def test_a_market_is_found_by_words_and_by_its_address(call, all_venues, venue, market_id):
    async with all_venues.mcp(all_venues.own) as client:
        by_words = await ask(client, "search_markets", query=WORDS[venue], venue=venue)
        by_address = await ask(client, "search_markets", query=by_words["data"][0]["url"])

    assert ids(by_words) == ids(by_address) == [market_id]


@pytest.mark.anyio
async def test_the_schemas_list_the_installed_venues(all_venues):
    async with all_venues.mcp(all_venues.own) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

    assert str(list(VENUES)) in str(schemas["search_markets"]["properties"]["venue"])
    assert "tidepool" in str(schemas["list_events"]["properties"]["feed"])


@each_venue
def test_a_book_has_one_form(call, market_id):
    assert levels(call("get_order_book", market_id=market_id)) == BOOK


@each_venue
def test_a_cost_has_the_fee_as_the_venue_rounds_it(call, venue, market_id):
    cost = call("get_order_book", market_id=market_id, size=137)["data"]["cost"]

    assert (cost["filled"], cost["fee"]) == (137, FEES[venue])


@each_venue
def test_a_market_is_linked_to_the_sportsbooks_game(call, market_id):
    link = call("get_market_context", market_id=market_id)["data"]["link"]

    assert link["event_id"] == call("get_fair_price", event_id="game-1")["data"]["event_id"]
    assert (link["market_type"], link["outcome"]) == ("h2h", "Los Angeles Lakers")


@each_venue
def test_the_board_has_the_venue_after_its_fee(call, venue, market_id):
    offer = offers(call("get_board", event_id="game-1", stake=50))[venue]

    assert offer["market_id"] == market_id
    assert offer["odds"] == pytest.approx(1 / (0.6 + RATES[venue] * 0.6 * 0.4), abs=5e-4)


@each_venue
def test_a_market_is_compared_with_every_other_venue(call, all_venues, market_id):
    rows = call("compare_venues", market_id=market_id)["data"]

    others = set(all_venues.market_ids.values()) - {market_id}
    assert {row["market_id"]: row["relation"] for row in rows} == dict.fromkeys(others, "same")


@each_venue
def test_a_recorded_book_is_read_back_from_its_tape(call, recorded, market_id):
    assert ids(call("list_recordings", market_id=market_id)) == [market_id]
    assert levels(call("get_order_book", market_id=market_id, as_of=recorded)) == BOOK


@each_venue
def test_a_replayed_order_pays_the_fee_of_the_live_book(call, recorded, venue, market_id):
    order = {"market_id": market_id.partition(":")[2], "at": recorded, "price": 0.62, "size": 137}

    result = call("run_simulation", orders=[order], latency_ms=0)["data"]

    assert [fill["size"] for fill in result["fills"]] == [100, 37]
    assert sum(fill["fee"] for fill in result["fills"]) == pytest.approx(FEES[venue], abs=1e-9)


@each_venue
def test_a_key_sees_only_the_venue_that_it_is_granted(call, all_venues, recorded, venue, market_id):
    key = all_venues.key(sources=[venue])

    assert ids(call("search_markets", key)) == ids(call("list_recordings", key)) == [market_id]
    for other in set(all_venues.market_ids.values()) - {market_id}:
        assert call("get_order_book", key, market_id=other)["error"] == "not_found"
        assert call("get_order_book", key, market_id=other, as_of=recorded)["error"] == "not_found"


@each_venue
@pytest.mark.parametrize("sort", ["relevance", "volume"])
def test_a_hidden_venue_takes_no_place_on_a_page(call, all_venues, venue, market_id, sort):
    key = all_venues.key(sources=set(VENUES) - {venue})

    answer = call("search_markets", key, sort=sort, limit=len(VENUES) - 1)

    assert set(ids(answer)) == set(all_venues.market_ids.values()) - {market_id}
    assert not answer["page"].get("next_cursor")


def test_a_correction_does_not_give_away_a_word_of_a_hidden_venue(call, all_venues):
    key = all_venues.key(sources=["kalshi", "polymarket"])

    assert call("search_markets", query="harbourfrnt")["meta"]["corrected"]
    assert "corrected" not in call("search_markets", key, query="harbourfrnt")["meta"]


def test_a_venue_that_forbids_passing_on_is_kept_from_other_namespaces(call, all_venues):
    rows = call("search_markets", all_venues.key("customer"))["data"]

    assert {row["venue"] for row in rows} == set(VENUES) - {"tidepool"}


def test_a_desk_without_the_venue_hides_what_was_stored_of_it(call, all_venues, recorded):
    *known, unknown = all_venues.market_ids.values()

    with Desk(all_venues.context.home) as desk:
        assert sorted(ids(desk.call("search_markets"))) == known
        assert sorted(ids(desk.call("list_recordings"))) == known
        assert desk.call("get_order_book", market_id=unknown)["error"] == "not_found"
        assert "tidepool" not in offers(desk.call("get_board", event_id="game-1"))
        for tool in ("list_events", "list_sources", "list_sports"):
            assert "tidepool" not in str(desk.call(tool)["data"]), tool
        assert desk.call("get_pipeline_health")["ok"]
