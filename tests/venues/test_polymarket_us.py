"""What is particular to Polymarket US. The contract suite has what it shares with other venues."""

import json

import pytest

from oddsdesk.model.settings import Settings
from oddsdesk.services.markets.sync import sync_venue
from tests.support import games
from tests.support import polymarket_us as us
from tests.support.clock import at
from tests.support.streams import levels
from tests.support.venue_server import unix
from tests.support.venues import ids, notes

SLUG = f"aec-{us.GAME}"
WINNER = f"polymarket_us:{SLUG}"


@pytest.fixture
def game(polymarket_us):
    polymarket_us.add(us.event(), us.winner())
    polymarket_us.books[SLUG] = [("0.59", "1000")], [("0.60", "1000")]
    return polymarket_us


def link_of(desk, server, market, event=None):
    server.add(event or us.event(), market)
    answer = desk.call("get_market_context", market_id=f"polymarket_us:{market['slug']}")
    link = answer["data"].get("link")
    return link and (link["market_type"], link["outcome"], link["line"])


def ruled(condition):
    return {"description": f"This market will settle to Yes if {condition}. {us.RULES}"}


@pytest.mark.parametrize(
    ("market", "link"),
    [
        (us.winner(), ("h2h", games.HOME, None)),
        (us.winner(marketSides=us.winner()["marketSides"][::-1]), ("h2h", games.HOME, None)),
        (us.spread(5.5, question="Lakers win by over 5.5"), ("spreads", games.AWAY, 5.5)),
        (us.spread(-2.5, **ruled("Boston wins by more than 2.5")), ("spreads", games.AWAY, -2.5)),
        (us.total(220.5, **ruled("they combine for over 220.5")), ("totals", "Over", 220.5)),
        (us.spread(5.5, **ruled("the Lakers win by more than 5.5")), None),
        (us.spread(5.5, **ruled("the Celtics cover a -5.5 point spread")), None),
        (us.spread(5.5) | {"line": -5.5}, None),
        (us.spread(5), None),
        (us.total(220.5, **ruled("they combine for over 210.5")), None),
        (us.spread(5.5, "basketball_team_first_half_spread"), None),
        (us.total(110.5, "football_team_points_full_game_total"), None),
    ],
)
def test_only_a_clear_market_on_the_whole_game_is_linked(desk, polymarket_us, market, link):
    assert link_of(desk, polymarket_us, market) == link


def test_a_soccer_game_has_a_market_for_each_result(desk, polymarket_us):
    home, away = ({"name": f"{name} FC", "alias": name} for name in ("Arsenal", "Chelsea"))
    event = us.event("epl-ars-che-2025-03-09", (home, away))

    def link(name, team):
        slug, kind = f"atc-{event['slug']}-{name.lower()}", "soccer_team_full_time_winner"
        market = us.market(slug, kind, ("Yes", team), ("No", team), title=name, description="")
        return link_of(desk, polymarket_us, market, event)[1]

    assert (link("Chelsea", away), link("Draw", None)) == ("Chelsea", "Draw")


def test_a_college_is_named_with_its_nickname(desk, save):
    teams = [{"name": "Bulldogs", "alias": "Bulldogs", "safeName": n} for n in ("Georgia", "Yale")]
    event = us.event("cbb-uga-yale-2025-03-09", teams)

    save({"event": event | {"markets": [us.spread(3.5, marketSides=_sides(*teams))]}})

    (row,) = desk.call("search_markets", query="yale")["data"]
    assert row["title"] == "Spread: Georgia Bulldogs +3.5 vs Yale Bulldogs -3.5"


def _sides(long, short):
    return us.market("any", "", ("+3.50", long), ("-3.50", short))["marketSides"]


def test_a_sync_pages_by_offset_past_short_pages(desk, context, polymarket_us):
    slugs = [f"nba-bos-lal-2025-04-0{day}" for day in range(1, 6)]
    for slug in slugs:
        polymarket_us.add(us.event(slug, startTime=at(40_000)), us.winner(slug))
    polymarket_us.page_size = 2

    sync_venue(context, "polymarket_us", full=True)

    assert sorted(ids(desk.call("search_markets"))) == [f"polymarket_us:aec-{s}" for s in slugs]


def test_an_ignored_offset_stops_the_sync(context, game):
    game.ignored.add("offset")

    with pytest.raises(Exception, match="same cursor or page twice"):
        sync_venue(context, "polymarket_us", full=True)


@pytest.mark.parametrize(
    ("price", "size", "fee"), [("0.10", 1000, 6.26), ("0.65", 1000, 15.81), ("0.50", 120, 2.08)]
)
def test_the_fee_is_rounded_half_to_even(desk, game, price, size, fee):
    game.books[SLUG] = [], [(price, "5000")]

    assert desk.call("get_order_book", market_id=WINNER, size=size)["data"]["cost"]["fee"] == fee


def test_a_market_without_a_coefficient_has_an_unknown_fee(desk, game):
    del game.markets[SLUG]["feeCoefficient"]

    assert desk.call("get_order_book", market_id=WINNER, size=10)["data"]["cost"]["fee"] is None


def test_the_short_side_is_bought_from_the_bids(desk, game):
    book = desk.call("get_order_book", market_id=WINNER, outcome="Celtics")

    assert levels(book) == [[(0.4, 1000)], [(0.41, 1000)]]


def test_a_halted_book_offers_nothing(desk, game):
    game.states[SLUG] = "HALTED"

    assert levels(desk.call("get_order_book", market_id=WINNER)) == [[], []]


@pytest.mark.parametrize(("old", "new"), [("offers", "asks"), ("USD", "USc"), ("_OPEN", "_LIVE")])
def test_a_changed_book_is_refused(desk, game, old, new):
    game.override("/book", lambda usual: json.loads(json.dumps(usual()).replace(old, new)))

    assert desk.call("get_order_book", market_id=WINNER)["error"] == "upstream_changed"


@pytest.mark.parametrize(
    ("status", "prices", "settlement", "payout"),
    [
        ("RESOLVED", ("0", "1"), None, 0),
        ("RESOLVED", ("0.53", "0.47"), 0.53, 0.53),
        ("RESOLVING", ("1", "0"), None, None),
    ],
)
def test_a_payout_is_known_only_once_it_is_final(
    desk, polymarket_us, status, prices, settlement, payout
):
    market = us.winner(bid=prices[0], ask=prices[1], status=f"MARKET_STATUS_{status}", closed=True)
    polymarket_us.add(us.event(), market)
    polymarket_us.settlements |= {SLUG: settlement} if settlement else {}

    data = desk.call("get_market_context", market_id=WINNER)["data"]

    assert data["status"] == ("closed" if payout is None else "settled")
    assert data["outcomes"][0].get("payout") == payout


def test_history_is_the_midpoint_and_is_read_a_day_at_a_time(desk, game):
    start = unix(at(-3 * 24 * 60))
    game.quotes[SLUG] = [(start + 3600, 0.4, 0.44), (start + 50 * 3600, 0, 0.7)]

    history = desk.call("get_market_history", market_id=WINNER, start=at(-3 * 24 * 60))["data"]

    first, last = history["points"]
    assert (first["price"], first["bid"], first["ask"]) == (0.42, 0.4, 0.44)
    assert (last["price"], last.get("bid"), last["ask"]) == (None, None, 0.7)


def test_a_long_life_says_that_its_points_are_daily(desk, game):
    today = unix(at(-24 * 60)) // 86400 * 86400
    game.quotes[SLUG] = [(today - 10800 * n, 0.4, 0.44) for n in range(400, 0, -1)]

    answer = desk.call("get_market_history", market_id=WINNER, interval="6h")

    assert answer["data"]["interval"] == "1d"
    assert "points 6h apart" in notes(answer)


def test_trades_are_refused_and_never_look_like_none(desk, game):
    assert "no public route for trades" in desk.call("get_trades", market_id=WINNER)["message"]


def test_saved_responses_are_not_taken_for_the_international_venue(desk, save):
    point = {"timestamp": unix(at(-700)), "longPrice": 0.6, "shortPrice": 0.42}

    save({"markets": [us.winner()]})
    save({"history": [point]}, market_id=WINNER)

    assert ids(desk.call("search_markets")) == [WINNER]
    assert desk.call("get_market_history", market_id=WINNER)["data"]["summary"]["last"] == 0.59


@pytest.mark.parametrize("name", ["Polymarket US", "PolymarketUS"])
def test_a_tables_copy_and_the_venue_count_once(desk, save, tmp_path, name):
    table = tmp_path / "odds.csv"
    rows = [
        f"NBA,{at(0)},{games.HOME},{games.AWAY},{book},h2h,{team},{odds},{at(-65)}"
        for book in ("Pinnacle", name)
        for team, odds in ((games.HOME, 1.65), (games.AWAY, 2.4))
    ]
    header = "sport,commence_time,home_team,away_team,bookmaker,market,outcome,price,last_update"
    table.write_text("\n".join([header, *rows]))
    assert desk.import_file(table)["ok"]
    save({"events": [us.event() | {"markets": [us.winner()]}]}, captured_at=at(-64))
    (event,) = desk.call("list_events")["data"]

    fair = desk.call("get_fair_price", event_id=event["event_id"], reference="all")["data"]
    board = desk.call("get_board", event_id=event["event_id"])

    assert len(fair["reference"]) == 2
    assert sorted(games.offers(board)) == ["pinnacle", "polymarket_us"]
    assert games.offers(board)["polymarket_us"]["market_id"] == WINNER


@pytest.mark.parametrize(
    ("stated", "is_called"),
    [
        ({}, True),
        ({"KALSHI_URL": "http://127.0.0.1:1"}, False),
        ({"KALSHI_URL": "http://127.0.0.1:1", "POLYMARKET_US_URL": "http://127.0.0.1:2"}, True),
        ({"KALSHI_URL": "http://127.0.0.1:1", "VENUES": "polymarket_us"}, True),
    ],
)
def test_redirecting_the_other_venues_leaves_its_real_address_uncalled(
    monkeypatch, stated, is_called
):
    monkeypatch.delenv("ODDSDESK_VENUES")
    for name, value in stated.items():
        monkeypatch.setenv(f"ODDSDESK_{name}", value)

    assert ("polymarket_us" in Settings().venues) == is_called


def test_a_desk_that_leaves_it_out_is_complete_and_says_so_only_if_asked(
    kalshi, polymarket, desk, context
):
    for venue in ("kalshi", "polymarket"):
        sync_venue(context, venue)

    assert desk.call("search_markets")["meta"]["complete"]
    assert "leaves out polymarket_us" in notes(desk.call("search_markets", venue="polymarket_us"))
    assert "polymarket_us" not in desk.call("get_market_context", market_id="a-b-c")["message"]
