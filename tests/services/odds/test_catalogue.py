import pytest

from tests.support.clock import at
from tests.support.payloads import game, h2h, load, spread

BOOKS = {"alpha": h2h(1.9, 1.9), "bravo": h2h(1.9, 1.9)}


def statuses(desk, **arguments):
    return [(row["home"], row["status"]) for row in desk.call("list_events", **arguments)["data"]]


@pytest.mark.parametrize(
    "tool",
    [
        "list_sports",
        "list_sources",
        "list_events",
        "find_outliers",
        "get_history_coverage",
        "get_pipeline_health",
    ],
)
def test_an_empty_store_says_so_with_the_next_step(desk, tool):
    assert "oddsdesk import" in desk.call(tool)["missing"][0]["why"]


def test_live_and_upcoming_events_come_first_and_then_the_latest_past(desk, tmp_path):
    starts = {"Old": -5000, "Later": 500, "Recent": -1000, "Playing": -60, "Soon": 0}
    for home, minutes in starts.items():
        load(
            desk,
            tmp_path,
            {at(minutes - 600): game(BOOKS, key=home, home=home, starts=at(minutes), sport=home)},
        )

    assert statuses(desk) == [
        ("Playing", "live"),
        ("Soon", "upcoming"),
        ("Later", "upcoming"),
        ("Recent", "finished"),
        ("Old", "finished"),
    ]
    assert statuses(desk, status="Live") == [("Playing", "live")]


def test_an_id_that_slides_two_hours_and_never_comes_back_has_vanished(desk, clock, tmp_path):
    clock.set(at(1000))
    other = game(BOOKS, key="other", home="Other", starts=at(2000))
    snapshots = {at(slide - 15): [game(BOOKS, starts=at(slide)), other] for slide in (0, 60, 120)}
    event_id = load(desk, tmp_path, snapshots | {at(121): [other]})

    answer = desk.call("get_fair_price", event_id=event_id)

    assert statuses(desk) == [("Other", "upcoming"), ("Harbour City Gulls", "vanished")]
    assert (answer["data"]["phase"], answer["missing"][0]["what"]) == (
        "pre_game",
        "the game itself",
    )


def test_a_game_that_was_only_polled_before_and_after_is_finished(desk, clock, tmp_path):
    clock.set(at(1000))
    load(desk, tmp_path, {at(-3): game(BOOKS), at(200): []})

    assert statuses(desk) == [("Harbour City Gulls", "finished")]


def test_events_are_matched_by_instant_and_not_by_date(desk, tmp_path):
    load(desk, tmp_path, {"2024-03-09T00:00:00Z": game(BOOKS, starts="2024-03-10T05:30:00Z")})

    california_day = {
        "starts_after": "2024-03-09T00:00:00-08:00",
        "starts_before": "2024-03-09T23:59:59-08:00",
    }

    assert len(statuses(desk, **california_day)) == 1
    assert statuses(desk, starts_before="2024-03-09T23:59:59Z") == []


@pytest.mark.parametrize("query", ["atletico", "Foxes vs. ATLÉTICO", "atl foxes", "nba atletico"])
def test_a_query_ignores_case_accents_order_and_punctuation(desk, tmp_path, query):
    load(desk, tmp_path, {at(-40): [game({}, home="Atlético Bay"), game({}, key="other")]})

    assert statuses(desk, query=query) == [("Atlético Bay", "upcoming")]


def test_a_sport_is_found_by_its_common_name_or_answered_with_alternatives(desk, tmp_path):
    load(desk, tmp_path, {at(-40): game(BOOKS, sport="soccer_epl")})

    assert len(statuses(desk, sport="premier league")) == 1
    assert desk.call("list_events", sport="soccer")["alternatives"] == [
        {"sport": "soccer_epl", "title": "Premier League"}
    ]


def test_a_name_in_place_of_an_id_is_answered_with_the_id(desk, tmp_path):
    event_id = load(desk, tmp_path, {at(-40): game(BOOKS)})

    answer = desk.call("get_odds", event_id="gulls")

    assert (answer["error"], answer["alternatives"][0]["event_id"]) == ("not_found", event_id)


def test_sports_sources_and_markets_come_with_counts_freshness_and_rights(desk, tmp_path):
    books = {"pinnacle": [h2h(1.9, 1.9), spread(-3)], "bravo": [h2h(1.9, 1.9), spread(-3.5)]}
    event_id = load(desk, tmp_path, {at(-40): game(books)})

    (sport,) = desk.call("list_sports")["data"]
    source = desk.call("list_sources")["data"][1]
    markets = desk.call("list_markets", event_id=event_id)["data"]

    assert (sport["title"], sport["upcoming_count"], sport["age_seconds"]) == ("NBA", 1, 600)
    assert (source["title"], source["quote_count"], source["rights"][0]["redistributable"]) == (
        "Pinnacle",
        2,
        False,
    )
    assert [(m["market_type"], m["line"], m["source_count"]) for m in markets] == [
        ("h2h", None, 2),
        ("spreads", -3.5, 1),
        ("spreads", -3, 1),
    ]


def test_health_reports_a_quote_that_is_stale_only_beside_another_capture(desk, tmp_path):
    rows = [
        f"NBA,Gulls,Foxes,{at(0)},{book},h2h,{side},,1.9,{at(minutes)}"
        for book, minutes in (("alpha", -31), ("bravo", -32), ("asleep", -90))
        for side in ("home", "away")
    ]
    table = tmp_path / "own.csv"
    table.write_text(
        "\n".join(
            ["sport,home,away,starts_at,source,market_type,outcome,line,odds,observed_at", *rows]
        )
    )
    desk.import_file(table)

    health = desk.call("get_pipeline_health")["data"]

    assert [(row["source"], row["reason"]) for row in health["refused"]] == [("asleep", "stale")]
    assert health["feeds"][0]["age_seconds"] == 60
