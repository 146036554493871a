"""`oddsdesk doctor --venues`, against stand-ins as they are and with their answers changed."""

import gzip
import json
import threading

import pytest

from oddsdesk.feeds.espn.scoreboard import ScoreboardParser
from oddsdesk.feeds.formats.documents import Document
from oddsdesk.feeds.formats.wire_survey import WireSurvey, watching
from oddsdesk.model.responses import ReadOptions
from oddsdesk.model.time import system_clock
from oddsdesk.services.checks import feeds, streams
from oddsdesk.services.checks.results import RouteCheck
from oddsdesk.services.checks.run import check_routes
from tests.support import games
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support import polymarket_us as us
from tests.support.clock import from_now
from tests.support.espn import Game
from tests.support.loopback import Reply
from tests.support.odds_api import KEY
from tests.support.paths import SPORTSBOOKS
from tests.support.programs import run, run_json
from tests.support.venue_server import unix
from tests.support.venues import SLUG


@pytest.fixture
def at_kalshi(kalshi):
    """With every field that the real venue always has, and more than a page of events."""
    whole = {"title": "Who wins?", "close_time": from_now(600)}
    for number in (25, 26, 27):
        event = k.event(f"KXGULLS-{number}", category="Sports")
        kalshi.add(
            event, k.market(f"KXGULLS-{number}-GUL", volume_24h_fp=f"{30 - number}", **whole)
        )
        kalshi.books[f"KXGULLS-{number}-GUL"] = k.book([("0.40", "20")], [("0.55", "10")])
        for minutes in (1, 60, 1440):
            kalshi.candles[f"KXGULLS-{number}-GUL", minutes] = [k.candle(from_now(-9), "0.4200")]
        kalshi.trades += [
            k.trade(number + n, from_now(-n), ticker=f"KXGULLS-{number}-GUL") for n in (5, 60)
        ]
    game = games.GAME
    kalshi.add(k.event(game, "Boston at Los Angeles L"), k.market(f"{game}-LAL", **whole))
    kalshi.milestones = [{"id": "m", "start_date": from_now(60), "related_event_tickers": [game]}]
    paid = k.settled(-200_000) | {"settlement_value_dollars": "1.0000"}
    kalshi.add(k.event("KXGULLS-24"), k.market("KXGULLS-24-GUL", **paid))
    kalshi.series["KXGULLS"] |= {"contract_terms_url": "", "settlement_sources": [{"name": "A"}]}
    return kalshi


@pytest.fixture
def at_polymarket(polymarket, polymarket_socket):
    whole = {"archived": False, "groupItemTitle": "", "resolutionSource": "", "lastTradePrice": 0.5}
    for volume, slug in enumerate(("second", "third", SLUG)):
        event = p.event(f"{slug}-vote", negRisk=False, volume24hr=volume)
        polymarket.add(event, p.market(slug, volume24hr=volume, spread=0.04, **whole))
        polymarket.prices |= {(slug, width): [(from_now(-9), 0.5)] for width in p.DAYS_KEPT}
        polymarket.trades += [p.trade(from_now(-minutes), slug=slug) for minutes in range(1, 8)]
    game = p.event(games.SLUG, "Celtics vs. Lakers", ["Games"], startTime=from_now(60))
    polymarket.add(game, games.polymarket_market())
    paid = {"closed": True, "umaResolutionStatus": "resolved", "outcomePrices": '["1", "0"]'}
    polymarket.add(p.event("old", closed=True), p.market("old", closedTime=from_now(-9), **paid))
    polymarket.payouts["old"] = "resolved", [1_000_000, 0]
    return polymarket


@pytest.fixture
def at_polymarket_us(polymarket_us):
    for day in (7, 8, 9):
        game = f"nba-bos-lal-2025-03-0{day}"
        lines = [us.spread(3.5)] if game == us.GAME else []
        polymarket_us.add(us.event(game, startTime=from_now(60)), us.winner(game), *lines)
        polymarket_us.books[f"aec-{game}"] = [("0.59", "10")], [("0.60", "10")]
        times = unix(from_now(-200)) // 10800 * 10800, unix(from_now(-9))
        polymarket_us.quotes[f"aec-{game}"] = [(second, 0.5, 0.6) for second in times]
    old = us.winner("old", bid="1", ask="0", closed=True, status="MARKET_STATUS_RESOLVED")
    polymarket_us.add(us.event("old", closed=True), old)
    polymarket_us.settlements["aec-old"] = 1
    return polymarket_us


@pytest.fixture
def at_espn(espn, desk):
    """With no football, and a finished and a coming game of baseball."""
    espn.clock, league = system_clock, "baseball/mlb"
    espn.games = [
        Game("7001", league, starts=from_now(-3 * 24 * 60), period=9, periods=9),
        Game("7002", league, starts=from_now(60)),
    ]
    return espn


def problems(answer, *statuses):
    return [
        f"{row['source']} {row['check']} {' '.join(row['routes'])}: {problem['assumption']}"
        for row in answer["data"]
        for problem in row["problems"]
        if problem["status"] in (statuses or ("failed", "warning"))
    ]


def rewritten(old, new):
    return lambda usual: json.loads(json.dumps(usual(), default=float).replace(old, new))


def test_the_stand_ins_pass_and_nothing_is_spent_or_stored(
    odds_api, at_kalshi, kalshi_socket, at_polymarket, at_polymarket_us, context
):
    odds_api.games.append(games.at_books())
    at_kalshi.fail("cutoff", 429, headers={"retry-after": "0"}, times=1)

    answer = run_json("doctor", "--venues")

    assert problems(answer) == []
    assert {(r["source"], r["check"]) for r in answer["data"] if r["status"] == "skipped"} >= {
        ("the-odds-api", "odds"),
        ("polymarket_us", "stream"),
    }
    passed = {(row["source"], row["check"]) for row in answer["data"] if row["status"] == "ok"}
    assert passed >= {("kalshi", "stream"), ("polymarket", "stream"), ("the-odds-api", "events")}
    assert odds_api.used == 0
    with context.store.read() as db:
        assert not db.captures.on_disk()


@pytest.mark.parametrize(
    ("venue", "route", "old", "new", "found"),
    [
        ("kalshi", "events", '"yes_bid_dollars"', '"bid"', "Market.yes_bid_dollars is always"),
        ("kalshi", "events", '"cursor"', '"next"', "has a second page"),
        ("kalshi", "candles", '"5.00"', '{"n": 5}', "Candle.volume_fp is `decimal | null`"),
        ("kalshi", "series", '"quadratic"', '"cubic"', "a known type of fee"),
        ("kalshi", "historical/.*candles", '"candlesticks"', '"bars"', "Candles.candlesticks is"),
        ("polymarket", "", '"bestBid"', '"bestBidPrice"', "It may now be bestBidPrice"),
        ("polymarket", "trades", '"BUY"', '"LONG"', "Trade.side is in a known form"),
        ("polymarket", "/book", '"0.48"', '"0.58"', "under the best ask"),
        ("polymarket_us", "", '"feeCoefficient"', '"fee"', "Open markets state their fee"),
        ("polymarket_us", "book", '"qty"', '"size"', "/markets/ID/book: Level.qty is always"),
        ("polymarket_us", "settlement", ": 1", ": 0", "agrees with the listing's payout"),
    ],
)
def test_a_changed_answer_fails_and_is_named(request, desk, venue, route, old, new, found):
    request.getfixturevalue(f"at_{venue}").override(route, rewritten(old, new))

    answer = run_json("doctor", "--venues")

    assert not answer["ok"]
    assert found in "\n".join(problems(answer))


@pytest.mark.parametrize(
    ("ignored", "found"),
    [("slug", "lists those and no others"), ("sportsMarketTypes", "The filter on types")],
)
def test_an_ignored_filter_fails(desk, at_polymarket_us, ignored, found):
    at_polymarket_us.ignored.add(ignored)
    at_polymarket_us.events[us.GAME]["markets"].append(us.total(50.5, "first_half_total"))

    assert found in "\n".join(problems(run_json("doctor", "--venues"), "failed"))


def test_kalshis_newest_markets_may_have_no_bid_and_its_latest_trades_one_event(desk, at_kalshi):
    older = dict(at_kalshi.events)
    at_kalshi.events.clear()
    for hour in range(6):
        unbid = k.market(f"KXHOUR-{hour}-A", bid="0.0000", close_time=from_now(600))
        at_kalshi.add(k.event(f"KXHOUR-{hour}"), unbid)
    at_kalshi.events |= older
    at_kalshi.trades += [k.trade(n, from_now(-1)) for n in range(100, 320)]
    at_kalshi.series["KXGULLS"]["fee_type"] = "flat"

    assert problems(run_json("doctor", "--venues")) == []


@pytest.mark.parametrize(
    ("venue", "route", "old", "new", "found"),
    [
        ("kalshi", "events", '"milestones"', '"fixtures"', "A game's start has a time of day."),
        ("polymarket", "events", '"startTime"', '"begins"', "states its league, sides and start."),
    ],
)
def test_games_that_the_board_would_lose_are_named(request, desk, venue, route, old, new, found):
    request.getfixturevalue(f"at_{venue}").override(route, rewritten(old, new))

    assert found in "\n".join(problems(run_json("doctor", "--venues"), "warning"))


def test_an_empty_interval_is_named_and_trades_between_two_pages_are_no_fault(desk, at_polymarket):
    def after_more_trades(usual):
        newest = max(trade["timestamp"] for trade in at_polymarket.trades)
        at_polymarket.trades += [p.trade(from_now(0)) | {"timestamp": newest + 1}] * 5
        return usual()

    at_polymarket.override("trades", after_more_trades)
    del at_polymarket.prices[SLUG, 43200]

    (only,) = problems(run_json("doctor", "--venues"))

    assert only.endswith("A busy market has prices 12 hours apart.")


def test_other_frames_do_not_pass_for_the_answer_to_a_ping(
    desk, at_polymarket, polymarket_socket, monkeypatch
):
    usual = polymarket_socket.answer
    monkeypatch.setattr(streams, "_WAIT_SECONDS", 1)
    polymarket_socket.answer = lambda peer, message: message == "PING" or usual(peer, message)

    assert problems(run_json("doctor", "--venues")) == [
        "polymarket stream WebSocket: A ping is answered."
    ]


def test_a_stream_whose_frames_changed_fails(desk, at_polymarket, polymarket_socket, monkeypatch):
    frame = {"event_type": "book", "market": p.condition(SLUG), "asset_id": p.assets(SLUG)[0]}
    monkeypatch.setattr(polymarket_socket, "answer", lambda peer, message: peer.send(frame))

    assert problems(run_json("doctor", "--venues")) == [
        "polymarket stream WebSocket: Frames can be read, in order."
    ]


def test_a_feed_whose_events_changed_fails(desk, odds_api):
    odds_api.games.append(games.at_books() | {"home_team": 7})

    (first, *_) = problems(run_json("doctor", "--venues"))

    assert first.startswith("the-odds-api events")
    assert "Event.home_team is `str | null`" in first


def test_a_free_route_that_has_begun_to_cost_credits_fails(desk, odds_api):
    headers = {"x-requests-last": 1, "x-requests-remaining": 499}
    sport = {"key": "basketball_nba", "title": "NBA", "has_outrights": False}
    odds_api.scripted = [Reply([sport], 200, headers)]

    assert "/v4/sports: The route costs no credit." in problems(run_json("doctor", "--venues"))[0]


def test_espn_is_checked_in_a_sport_in_season_as_far_as_a_games_close(
    at_espn, tmp_path, monkeypatch
):
    monkeypatch.setattr(feeds, "_SECONDS_AFTER_A_429", 0)
    at_espn.scripted = [Reply(b"", 429)]

    answer = run_json("doctor", "--report", tmp_path / "report.json")

    text = (tmp_path / "report.json").read_text()
    checks = {each["check"]: each for each in json.loads(text)["checks"] if each["fields"]}
    assert (problems(answer), at_espn.closes) == ([], ["7001"])
    assert checks["odds"]["fields"]["BoardPrice.odds"] == "string"
    assert checks["closes"]["fields"]["GameOdds.close"] == "object"
    assert [value for value in ("7001", "Lakers", "-170") if value in text] == []


def test_espn_without_closes_and_espn_blocked_are_named(at_espn):
    at_espn.games[0].close = None
    (no_close,) = problems(run_json("doctor", "--venues"))
    at_espn.status = 403
    (blocked,) = problems(run_json("doctor", "--venues"))

    assert no_close.endswith("/ID/odds: A finished game keeps its closing prices.")
    assert blocked.endswith("open to this network, but it answered 403.")


@pytest.mark.private_data
@pytest.mark.parametrize("league", ["mlb", "nfl", "epl", "wnba", "worldcup"])
def test_a_real_scoreboard_breaks_no_assumption(league):
    (path,) = (SPORTSBOOKS / "espn").glob(f"scoreboard_{league}_*")
    body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    with watching(survey := WireSurvey()):
        ScoreboardParser(ReadOptions(system_clock()))(Document(body, body))

    assert (survey.faults, survey.types["Competitor.homeAway"]) == ({}, {"string"})


def test_a_report_has_names_and_types_and_no_values(odds_api, desk, at_polymarket, tmp_path):
    maps = {"holders": {"alice": 1}, p.WALLET: 2, p.assets(SLUG)[0]: 3, "a1b2c3d4e5f6": 4}
    for trade in at_polymarket.trades:
        trade |= maps | {"side": "private-side"}
    at_polymarket.markets[SLUG]["feeSchedule"] = {"bob": {"rate": 0.05}}
    report = tmp_path / "report.json"

    printed = run("doctor", "--report", report).stdout

    text = report.read_text()
    checks = {each["check"]: each for each in json.loads(text)["checks"] if each["fields"]}
    trades = checks["trades"]
    assert checks["stream"]["fields"]["response.bids"] == "array"
    assert trades["fields"].items() >= {"Trade.price": "number", "Trade.holders": "object"}.items()
    assert trades["problems"][0] == "Trade.side is in a known form, but this string is not."
    hidden = KEY, "private", "alice", "bob", "a1b2", SLUG, "0x", "10000", "127.0.0.1", "0.48"
    assert [value for value in (*hidden, *maps.keys() - {"holders"}) if value in text] == []
    assert "failed   trades (/v2/trades)" in printed
    assert run_json("doctor", "--report", report)["error"] == "invalid_argument"


def test_a_route_that_hangs_is_named_when_the_time_is_up(context, at_polymarket_us):
    release = threading.Event()
    at_polymarket_us.override("events", lambda usual: release.wait(30) and usual())

    rows = [check.row() for check in check_routes(context, seconds=0.3)]
    release.set()

    (hung,) = (row for row in rows if row["status"] == "failed")
    assert (hung["source"], hung["check"]) == ("polymarket_us", "events")
    assert "time is up" in hung["problems"][0]["assumption"]


def test_an_optional_route_that_hangs_fails_since_the_later_ones_go_unchecked():
    assert RouteCheck("kalshi", "search", is_optional=True).row()["status"] == "failed"


def test_an_offline_desk_checks_nothing_and_says_so(desk):
    answer = run_json("doctor", "--venues")

    assert {row["status"] for row in answer["data"]} == {"skipped"}
    assert all("offline" in problem for problem in problems(answer, "skipped"))
