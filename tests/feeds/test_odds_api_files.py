"""Saved responses of The Odds API. Every price here is made up."""

import gzip
import json

import pytest

from tests.feeds.samples import refused_rows, series_line
from tests.support.clock import at
from tests.support.payloads import HOME, final_score, game, h2h, market
from tests.support.stores import raw_captures

GAME = game({"pinnacle": h2h(1.8, 2.05, seen=at(-60))})
WRAPPED = {"captured_at": at(-50), "response": [GAME]}
SERIES = series_line(at(-55), GAME) + series_line(at(-50), GAME)
SHAPES = {
    "odds": ([GAME], at(-60)),
    "event odds": (GAME, at(-60)),
    "American odds": (game({"pinnacle": h2h(-125, 105, seen=at(-60))}), at(-60)),
    "Unix times": (
        game({"pinnacle": h2h(1.8, 2.05, seen=1741539600)}, starts=1741543200),
        at(-60),
    ),
    "a stamp on the book alone": (
        GAME
        | {
            "bookmakers": [{"key": "pinnacle", "last_update": at(-60), "markets": [h2h(1.8, 2.05)]}]
        },
        at(-60),
    ),
    "historical odds": ({"timestamp": at(-50), "data": [GAME]}, at(-50)),
    "historical event odds": ({"timestamp": at(-50), "data": GAME}, at(-50)),
    "history fetched later": (
        {"captured_at": at(-31), "response": {"timestamp": at(-50), "data": [GAME]}},
        at(-50),
    ),
    "one wrapper": (WRAPPED, at(-50)),
    "an array of wrappers": ([WRAPPED | {"captured_at": at(-55)}, WRAPPED], at(-50)),
    "a series": (SERIES, at(-50)),
    "a gzipped series": (gzip.compress(SERIES.encode()), at(-50)),
    "a series in UTF-16": (SERIES.replace("\n", "\r\n").encode("utf-16"), at(-50)),
    "a byte-order mark": (json.dumps([GAME]).encode("utf-8-sig"), at(-60)),
}


def field(*prices):
    runners = ((f"Runner {number}", price) for number, price in enumerate(prices))
    books = {"bovada": market("outrights", *runners)}
    return [game(books, sport="golf_masters_tournament_winner", home=None, away=None)]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_prices_at_its_capture_time(importer, shape):
    content, captured_at = SHAPES[shape]

    report = importer.take(content)

    assert report["refused_rows"] == []
    assert importer.odds() == {"pinnacle": [1.8, 2.05]}
    assert [e["captured_at"] for e in importer.ask("get_odds")["evidence"]] == [captured_at]
    assert importer.event()["starts_at"] == at(0)


def test_props_are_one_quote_for_each_player(importer):
    outcomes = [
        ("Over", -125, 20.5, "Guard One"),
        ("Over", 105, 20.5, "Guard Two"),
        ("Under", -125, 20.5, "Guard Two"),
        ("Under", 105, 20.5, "Guard One"),
    ]
    importer.take(game({"fanduel": market("player_points", *outcomes)}))

    assert importer.odds(market_type="player_points", subject="One") == {"fanduel": [1.8, 2.05]}
    assert importer.odds(market_type="player_points", subject="Two") == {"fanduel": [2.05, 1.8]}


def test_scores_finish_the_event_that_the_odds_named(importer, clock):
    importer.take([GAME])
    clock.set(at(150))
    assert importer.event()["status"] == "live"

    importer.take([final_score(101, 99)])

    assert importer.event()["status"] == "finished"


def test_decimal_golf_odds_stay_decimal_though_half_are_100_or_more(importer):
    prices = [2, 4, 6, 8, 101, 151, 251, 1001]

    importer.take(field(*prices))

    assert importer.odds(market_type="outrights") == {"bovada": prices}


def test_a_field_with_no_odds_on_favourite_is_american_where_only_that_adds_up(importer):
    importer.take(field(100, 200, 400, 900))

    assert importer.odds(market_type="outrights") == {"bovada": [2, 3, 5, 10]}


@pytest.mark.parametrize(("stated", "odds"), [("american", [5, 10]), ("decimal", [400, 900])])
def test_prices_that_could_be_either_format_need_the_option(importer, stated, odds):
    assert "Pass --odds-format" in importer.refusal(field(400, 900))

    importer.take(field(400, 900), odds_format=stated)

    assert importer.odds(market_type="outrights") == {"bovada": odds}


def test_an_odds_format_that_the_prices_contradict_is_refused(importer):
    assert "holds decimal odds, not american" in importer.refusal([GAME], odds_format="american")


@pytest.mark.parametrize("now", [at(-30), at(600)], ids=["at once", "hours later"])
@pytest.mark.parametrize("ahead", [["unibet_nl"], ["unibet_nl", "unibet_se"]])
def test_stamps_an_hour_ahead_are_kept_out_and_make_no_book_stale(importer, clock, ahead, now):
    clock.set(now)
    books = {book: h2h(1.9, 1.9, seen=at(-70)) for book in ("pinnacle", "fanduel", "bovada")}

    importer.take([game(books | {book: h2h(1.5, 2.6, seen=at(-10)) for book in ahead})])

    assert importer.kept_out() == dict.fromkeys(ahead, "future_stamp")


def test_captured_at_dates_a_bare_response_but_not_one_that_states_its_time(importer):
    importer.take([GAME], captured_at=at(-58))
    assert not importer.ask("get_odds", as_of=at(-59))["ok"]
    assert importer.odds(as_of=at(-58)) == {"pinnacle": [1.8, 2.05]}

    report = importer.take(WRAPPED, captured_at=at(-40))
    assert importer.ask("get_odds")["evidence"][0]["captured_at"] == at(-50)
    assert "--captured-at is unused" in report["notes"][0]


def test_a_capture_from_the_future_is_refused(importer):
    assert "in the future" in importer.refusal(WRAPPED | {"captured_at": at(30)})


def test_a_books_key_in_other_letters_is_not_a_second_vote(importer):
    importer.take([game({"pinnacle": h2h(1.8, 2.05), " PINNACLE": h2h(1.8, 2.05)})])

    assert importer.ask("get_fair_price")["error"] == "insufficient_reference"


def test_a_malformed_book_or_event_is_refused_at_its_line_and_the_rest_is_kept(importer):
    good = game({"pinnacle": h2h(1.8, 2.05), "fanduel": market("h2h", (HOME,))})
    text = json.dumps([good, {"id": "game-2", "sport_key": "basketball_nba"}], indent=1)

    (book_line, book), (event_line, event) = refused_rows(importer.take(text))

    assert ("fanduel" in text.splitlines()[book_line], "`price`" in book) == (True, True)
    assert ("game-2" in text.splitlines()[event_line], "`commence_time`" in event) == (True, True)
    assert importer.odds() == {"pinnacle": [1.8, 2.05]}


def test_each_bad_wrapper_of_an_array_is_refused_at_its_own_line(importer):
    bad = json.dumps({"captured_at": "yesterday", "response": []})

    report = importer.take(f"[\n{json.dumps(WRAPPED)},\n{bad},\n{bad}\n]")

    assert [line for line, _ in refused_rows(report)] == [3, 4]


@pytest.mark.parametrize(
    "request_made",
    [
        {"url": "/v4/sports/upcoming/odds?regions=us&apiKey=made0up0key"},
        {"params": {"apiKey": "made0up0key"}},
        {"params": {"api_key": "made0up0key"}},
        {"log": "params={'apiKey': 'made0up0key'}"},
        {"log": json.dumps({"apiKey": "made0up0key"})},
    ],
)
def test_a_key_that_a_collector_saved_is_not_stored(importer, home, request_made):
    importer.take(WRAPPED | request_made)

    (capture,) = raw_captures(home).values()
    assert json.loads(capture) == json.loads(
        json.dumps(WRAPPED | request_made).replace("made0up0key", "***")
    )
