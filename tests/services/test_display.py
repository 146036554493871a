"""Odds, times, games and markets as commands and pages write them."""

from zoneinfo import ZoneInfo

import pytest

from oddsdesk.model.sources import source_title
from oddsdesk.model.titles import bet_title
from oddsdesk.services.display import Display, game_title


@pytest.mark.parametrize(
    ("odds", "written"),
    [
        (2.5, ["2.50", "+150", "3/2"]),
        (1.9091, ["1.909", "-110", "10/11"]),
        (2.0, ["2.00", "+100", "1/1"]),
        (1.0, ["1.00", "1.00", "1.00"]),
        (None, ["", "", ""]),
    ],
)
def test_odds_are_written_in_each_format(odds, written):
    assert [Display(form).odds(odds) for form in ("decimal", "american", "fractional")] == written


def test_a_time_is_local_and_names_its_zone_on_both_sides_of_a_clock_change():
    display = Display(zone=ZoneInfo("America/Los_Angeles"))

    assert display.time("2024-03-10T05:30:00Z") == "Sat 09 Mar 21:30 PST"
    assert display.time("2024-03-10T10:30:00Z") == "Sun 10 Mar 03:30 PDT"


@pytest.mark.parametrize(
    ("event_id", "sport", "name", "title"),
    [
        ("evt_1", "baseball_mlb", "Mets vs Cubs", "Cubs @ Mets"),
        ("evt_1", "americanfootball_nfl_preseason", "Jets vs Bills", "Bills @ Jets"),
        ("evt_1", "soccer_epl", "Leeds vs Fulham", "Leeds vs Fulham"),
        ("evt_1", "baseball_mlb_world_series_winner", "World Series", "World Series"),
        ("kalshi:KXMLBGAME-26JUL10", "baseball_mlb", "Cubs vs Mets", "Cubs vs Mets"),
    ],
)
def test_the_away_side_is_first_in_us_leagues_where_it_is_known(event_id, sport, name, title):
    assert game_title({"event_id": event_id, "sport": sport, "event": name}) == title


@pytest.mark.parametrize(
    ("market_type", "more", "title"),
    [
        ("h2h", {}, "Moneyline: A"),
        ("h2h", {"sport": "soccer_epl"}, "Match result: A"),
        ("spreads_h1", {"line": 3.5}, "Spread 1st half: A +3.5"),
        ("spreads", {"line": -0.0}, "Spread: A 0"),
        ("player_pass_yds", {"subject": "B", "line": 249.5}, "Player pass yards: B A 249.5"),
    ],
)
def test_a_bet_is_written_in_words(market_type, more, title):
    assert bet_title({"market_type": market_type, "outcome": "A", **more}) == title


def test_a_source_has_its_title_unless_it_is_unknown():
    titles = [source_title(key) for key in ("draftkings", "unibet_nl", "corner_shop_nj")]

    assert titles == ["DraftKings", "Unibet (NL)", "corner_shop_nj"]
