"""A made-up free feed, which the product does not know, works through the interface alone."""

import json

import pytest

from oddsdesk.feeds.base import FeedOptions, FeedReply, LiveFeed
from oddsdesk.feeds.registry import LIVE_FEEDS
from oddsdesk.model.events import Listing, game_name
from oddsdesk.model.feeds import ODDS_FEEDS, OddsFeed, Rights
from oddsdesk.model.names import event_id_of
from oddsdesk.model.quotes import AWAY, HOME, OddsSnapshot, Quote
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import ParsedResponse, SportListing
from oddsdesk.model.scopes import regions_scope
from oddsdesk.model.time import MINUTE, parse_instant
from oddsdesk.pricing.assembly import Price, assemble
from oddsdesk.services.collect.recorder import Recorder
from oddsdesk.services.upkeep.doctor import diagnose
from tests.support.gate import Gate
from tests.support.loopback import Reply, StandIn
from tests.support.payloads import game, h2h

KEY, SPORT = "gazette", "basketball_nba"
GAME = game({"draftkings": [h2h(1.5, 2.7)], "fanduel": [h2h(1.5, 2.75)]})
STARTS_AT = parse_instant(GAME["commence_time"])
EVENT_ID = event_id_of(KEY, "7")


class GazetteServer(StandIn):
    def __init__(self, clock):
        super().__init__()
        self.clock, self.is_down = clock, False
        self.books = {"betmgm": [1.52, 2.65], "betrivers": [1.51, 2.7]}

    def reply(self, request):
        books = self.books if request.path == "/odds" else {}
        return Reply({"printed_at": self.clock(), "books": books}, 500 if self.is_down else 200)


class GazetteFeed(LiveFeed):
    key, how_to_enable, why_skipped = KEY, "Turn the Gazette on.", "Off."

    def __init__(self, url):
        self.url, self.is_on = url, True

    def options(self, settings):
        return FeedOptions(self.is_on, ["h2h"], poll_seconds=1800, closing_lead_seconds=60)

    def covers(self, sport):
        return sport == SPORT

    def address(self, request):
        return f"/{request.kind}"

    def send(self, http, settings, request):
        response = http.get(self.about.title, self.url + self.address(request), {})
        down = Refusal("upstream_unavailable", "The Gazette is down.")
        return FeedReply(response.body, refusal=None if response.status == 200 else down)

    def read(self, request, body, received_at):
        return parse(body)

    def saved_parser(self, options):
        return lambda document: parse(document.body) if b"printed_at" in document.body else None


def parse(body):
    page, home, away = json.loads(body), GAME["home_team"], GAME["away_team"]
    at = page["printed_at"]
    listing = Listing(
        event_id=EVENT_ID,
        feed_key="7",
        known_at=at,
        sport=SPORT,
        name=game_name(home, away),
        home=home,
        away=away,
        starts_at=STARTS_AT,
    )
    quotes = [
        Quote(book, at, *market)
        for book, (one, other) in page["books"].items()
        for market in assemble(
            SPORT, "h2h", book, [Price(HOME, one, None, None), Price(AWAY, other, None, None)]
        )
    ]
    snapshot = OddsSnapshot(EVENT_ID, "h2h", regions_scope(()), at, "timed", home, quotes)
    return ParsedResponse(
        raw=body,
        feed=KEY,
        captured_at=at,
        sports=[SportListing(SPORT, "NBA")],
        listings=[listing],
        snapshots=[snapshot] if quotes else [],
    )


@pytest.fixture
def gazette(clock, monkeypatch):
    monkeypatch.delenv("ODDSDESK_OFFLINE", raising=False)
    monkeypatch.setitem(ODDS_FEEDS, KEY, OddsFeed("The Gazette", 15, Rights(False, "Private.")))
    with GazetteServer(clock) as server:
        server.feed = GazetteFeed(server.url)
        LIVE_FEEDS.append(server.feed)
        yield server
        LIVE_FEEDS.remove(server.feed)


@pytest.fixture
def both(odds_api, gazette):
    odds_api.games = [GAME]


def books_of(answer):
    return sorted(quote["source"] for quote in answer["data"])


def test_a_free_feed_is_refreshed_with_no_key_and_no_credits(desk, gazette):
    data = desk.call("refresh_odds", sport="NBA", scores=True)["data"]

    assert (data["cost"], data["regions"], data["changes"]["quotes"]) == (0, [], 2)
    assert [request.path for request in gazette.requests] == ["/sports", "/odds", "/scores"]
    assert books_of(desk.call("get_odds", event_id=EVENT_ID)) == ["betmgm", "betrivers"]


def test_a_feed_that_is_off_is_not_called(desk, both, gazette):
    gazette.feed.is_on = False

    assert desk.call("refresh_odds", sport="NBA")["ok"]
    assert gazette.requests == []


def test_a_feed_is_not_asked_for_a_sport_that_it_lacks(desk, gazette):
    assert desk.call("refresh_odds", sport="NFL")["error"] == "not_configured"
    assert [request.path for request in gazette.requests] == ["/sports"]


@pytest.mark.parametrize(("priority", "leader"), [(15, "the-odds-api"), (5, KEY)])
def test_two_feeds_make_one_game_led_by_priority(desk, both, monkeypatch, priority, leader):
    monkeypatch.setitem(ODDS_FEEDS, KEY, ODDS_FEEDS[KEY]._replace(priority=priority))
    desk.call("refresh_odds", sport="NBA")

    (event,) = desk.call("list_events")["data"]
    assert (event["feed"], len(event["linked_ids"])) == (leader, 1)
    books = books_of(desk.call("get_odds", event_id=EVENT_ID))
    assert books == ["betmgm", "betrivers", "draftkings", "fanduel"]


def test_one_feeds_failure_is_reported_beside_the_others_prices(desk, both, gazette):
    gazette.is_down = True

    answer = desk.call("refresh_odds", sport="NBA")

    assert answer["data"]["changes"]["quotes"] == 2
    assert [(each["what"], each["why"]) for each in answer["missing"]] == [
        (KEY, "The Gazette is down.")
    ]


def test_a_free_feed_is_recorded_at_its_own_pace_up_to_the_close(desk, context, clock, gazette):
    clock.now = STARTS_AT - 100 * MINUTE
    answer, recorder = desk.call("set_recording", sport="NBA", enabled=True), Recorder(context)
    while (due_at := recorder.step()) < STARTS_AT:
        clock.now = max(clock.now, due_at)
    clock.now = STARTS_AT + MINUTE

    assert (answer["missing"], answer["data"]["quota"]["forecast_spend"]) == ([], 0)
    assert [each["feed"] for each in answer["data"]["feeds"]] == [KEY]
    assert [request.path for request in gazette.requests].count("/odds") == 4 + 1
    close = desk.call("get_fair_price", event_id=EVENT_ID)["data"]
    assert (close["phase"], close["age_seconds"]) == ("closing", 60)


def test_an_event_is_followed_once_however_many_feeds_list_it(desk, both):
    desk.call("refresh_odds", sport="NBA")

    followed = desk.call("set_recording", event_id=EVENT_ID, enabled=True)["data"]["following"]
    left = desk.call("set_recording", event_id=EVENT_ID, enabled=False)["data"]["following"]

    assert (len(followed), left) == (1, [])


def test_a_saved_response_of_the_feed_is_imported(desk, gazette, clock, tmp_path):
    path = tmp_path / "page.json"
    path.write_text(json.dumps({"printed_at": clock(), "books": gazette.books}))

    desk.import_file(path)

    assert books_of(desk.call("get_odds", event_id=EVENT_ID)) == ["betmgm", "betrivers"]


@pytest.mark.parametrize("redistributable", [True, False])
def test_its_rights_decide_whether_another_namespace_sees_it(
    desk, gazette, served, monkeypatch, redistributable
):
    rights = Rights(redistributable, "As agreed.")
    monkeypatch.setitem(ODDS_FEEDS, KEY, ODDS_FEEDS[KEY]._replace(rights=rights))
    desk.call("refresh_odds", sport="NBA")
    key = served.key("customer")

    assert served.ask(key, "get_odds", event_id=EVENT_ID)["ok"] is redistributable
    access = {"feed": KEY, "served": redistributable, "terms": "As agreed."}
    assert access in served.ask(key, "get_coverage")["data"]["feeds"]


def test_doctor_checks_it(context, gazette):
    def finding():
        (check,) = (each for each in diagnose(context) if each["check"] == KEY)
        return check["status"], check["detail"]

    assert finding() == ("ok", "Reachable, with 1 sports.")
    gazette.is_down = True
    assert finding() == ("failed", "The Gazette is down.")
    gazette.feed.is_on = False
    assert finding() == ("skipped", "Off.")


def test_the_gate_refreshes_it_and_refuses_while_it_is_down(desk, context, tmp_path, gazette):
    gate = Gate(desk, context, tmp_path)
    gate.desk.call("refresh_odds", sport="NBA")
    boost = {"event_id": EVENT_ID, "boosted_odds": 1.6}

    gazette.is_down = True
    assert gate.propose(**boost)["error"] == "stale_reference"
    gazette.is_down = False
    gate.pending(**boost)

    assert [request.path for request in gazette.requests].count("/odds") == 3
