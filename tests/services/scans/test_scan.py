"""What every scan shares: the games that it covers, its pages, and why it is empty."""

from contextlib import closing

import pytest

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.answers import Item
from oddsdesk.services.context import Context
from oddsdesk.services.recent import KEPT_FOR, RecentResults
from oddsdesk.services.scans.arguments import ScanQuery
from oddsdesk.services.scans.scan import run_scan
from tests.support.clock import at
from tests.support.games import at_books, at_kalshi, at_polymarket
from tests.support.payloads import game, h2h, load


class Quotes:
    """A scan that lists each game's quotes, and counts how often it has run."""

    def __init__(self):
        self.runs = 0

    def __call__(self, context, **arguments):
        return run_scan(context, ScanQuery.of(arguments), self._search)

    def _search(self, scan):
        self.runs += 1
        with scan.read(scan.query.market_type) as slate:
            rows = [
                {"home": each.event.home, "source": item.quote.source, "odds": item.quote.odds[0]}
                for each in slate.games
                for view in each.views
                for item in view.usable
            ]
        return scan.result([Item(row) for row in rows], if_none="None has a quote.")


@pytest.fixture
def quotes():
    return Quotes()


def one_game(home, minutes, *, odds=1.9, sport="basketball_nba"):
    event = game({"north": h2h(odds, 1.9)}, key=home, starts=at(minutes), sport=sport)
    event["home_team"] = event["bookmakers"][0]["markets"][0]["outcomes"][1]["name"] = home
    return event


@pytest.fixture
def slate(desk, tmp_path):
    games = [one_game("Begun", -40), one_game("Early", 0), one_game("Late", 600)]
    load(desk, tmp_path, {at(-41): [*games, one_game("Ice", 60, sport="icehockey_nhl")]})


def homes(answer):
    return [row["home"] for row in answer.data]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, ["Early", "Ice", "Late"]),
        ({"sport": "NBA"}, ["Early", "Late"]),
        ({"starts_before": at(60)}, ["Early", "Ice"]),
        ({"starts_after": at(1)}, ["Ice", "Late"]),
        ({"include_started": True, "starts_before": at(0)}, ["Begun", "Early"]),
        ({"as_of": at(-41), "sport": "NBA"}, ["Begun", "Early", "Late"]),
        ({"as_of": at(-42)}, []),
        ({"event_id": "Late"}, ["Late"]),
    ],
)
def test_games_are_chosen_by_sport_event_and_start(context, slate, quotes, arguments, expected):
    assert homes(quotes(context, **arguments)) == expected


def test_a_begun_game_is_left_out_and_the_answer_says_how_to_add_it(context, slate, quotes):
    answer = quotes(context, event_id="Begun")

    assert (answer.data, answer.meta["left_out"]) == ([], {"started": 1})
    assert "include_started=true" in answer.missing[0]["why"]


def test_an_empty_desk_says_how_to_fill_it(context, quotes):
    assert "oddsdesk import" in quotes(context).missing[0]["why"]


def test_a_window_that_ends_before_it_begins_is_refused(context, quotes):
    with pytest.raises(Refusal, match="starts_after is later"):
        quotes(context, starts_after=at(1), starts_before=at(0))


def test_a_game_is_scanned_once_whether_or_not_books_list_it(context, hold, quotes):
    hold(at_kalshi(), at_polymarket())
    at_venues = quotes(context, sport="NBA")
    hold(at_books())
    everywhere = quotes(context)

    assert sorted(row["source"] for row in at_venues.data) == ["kalshi", "polymarket"]
    assert (len(everywhere.data), everywhere.meta["events_searched"]) == (4, 1)


def test_a_later_page_does_not_scan_again(context, slate, quotes):
    first = quotes(context, limit=2)
    second = quotes(context, limit=2, cursor=first.page["next_cursor"])

    assert (homes(first), homes(second), quotes.runs) == (["Early", "Ice"], ["Late"], 1)


def test_after_a_restart_a_later_page_is_of_the_first_pages_moment(
    context, slate, quotes, desk, tmp_path, home, clock
):
    first = quotes(context, limit=1)
    clock.set(at(5))
    load(desk, tmp_path, {at(4): [one_game("Ice", 60, odds=2.0, sport="icehockey_nhl")]})

    with closing(Context(home, clock)) as restarted:
        second = quotes(restarted, limit=1, cursor=first.page["next_cursor"])

    assert second.data == [{"home": "Ice", "source": "north", "odds": 1.9}]


def test_a_cursor_is_refused_once_its_rows_cannot_be_found_again(
    context, slate, quotes, desk, tmp_path, home, clock
):
    first = quotes(context, limit=1)
    load(desk, tmp_path, {at(-35): [one_game("Ice", 60, odds=2.0, sport="icehockey_nhl")]})

    with closing(Context(home, clock)) as restarted, pytest.raises(Refusal, match="have changed"):
        quotes(restarted, limit=1, cursor=first.page["next_cursor"])


def test_a_cursor_shows_another_key_nothing_that_it_is_not_granted(context, slate, quotes):
    cursor = quotes(context, limit=1).page["next_cursor"]
    key = Key("id", context.namespace, frozenset(), frozenset({"south"}), None, 0, is_own=True)

    with pytest.raises(Refusal, match="have changed"):
        quotes(context.acting_for(key), limit=1, cursor=cursor)


def test_old_odds_are_priced_in_credits_and_none_is_spent(context, slate, quotes, odds_api, clock):
    clock.set(at(-10))

    answer = quotes(context)

    cost = answer.meta["refresh"]
    assert cost["sports"] == ["basketball_nba", "icehockey_nhl"]
    assert f"for {cost['credits']} credits" in answer.missing[0]["why"]
    assert odds_api.requests == []


def test_recent_results_are_bounded_in_size_and_age():
    recent = RecentResults(max_bytes=10)
    for key in "abc":
        recent.put(key, key.upper(), size=4, now=0)

    assert [recent.get(key, now=0) for key in "abc"] == [None, "B", "C"]
    assert recent.get("c", now=KEPT_FOR + 1) is None
