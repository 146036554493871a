import pytest

from tests.support.clock import at
from tests.support.payloads import AWAY, HOME, game, h2h, load, spread

BOOKS = {
    **dict.fromkeys(("alpha", "bravo", "delta"), h2h(1.9, 1.9)),
    "generous": h2h(2.2, 1.8),
    "greedy": h2h(1.5, 1.875),
}
UNKNOWN = "This source is not a known one, so it may charge a fee."
ARITHMETIC = {"devig": "multiplicative"}


@pytest.fixture
def event_id(desk, tmp_path):
    return load(desk, tmp_path, {at(-31): game(BOOKS)})


def test_a_deviation_is_not_an_edge(desk, event_id):
    rows = desk.call("find_outliers", event_id=event_id, min_deviation_pct=11, **ARITHMETIC)["data"]

    assert [(r["source"], r["outcome"], r["deviation_pct"], r["edge_pct"]) for r in rows] == [
        ("greedy", AWAY, 12.5, -6.25),
        ("generous", HOME, pytest.approx(11.1111), 10.0),
    ]
    assert (rows[0]["odds"], rows[0]["demargined_odds"], rows[0]["fair_odds"]) == (1.875, 2.25, 2)


def test_min_edge_finds_only_prices_above_fair(desk, event_id):
    rows = desk.call("find_outliers", min_edge_pct=0, **ARITHMETIC)["data"]

    assert [(row["event_id"], row["source"], row["odds"]) for row in rows] == [
        (event_id, "generous", 2.2)
    ]


def test_a_stale_price_is_never_offered_as_an_edge(desk, tmp_path):
    load(desk, tmp_path, {at(-31): game(BOOKS | {"generous": h2h(2.2, 1.8, seen=at(-60))})})

    answer = desk.call("find_outliers", min_edge_pct=0)

    assert answer["data"] == []
    assert [entry["reason"] for entry in answer["missing"]] == ["stale"]


def test_with_no_event_named_only_events_that_were_upcoming_are_searched(desk, clock, event_id):
    clock.set(at(300))

    now = desk.call("find_outliers")

    assert (now["data"], now["missing"][0]["what"]) == ([], "upcoming events")
    assert desk.call("find_outliers", as_of=at(-20), sport="NBA")["meta"]["total"] == 4
    assert {row["phase"] for row in desk.call("find_outliers", event_id=event_id)["data"]} == {
        "closing"
    }


def test_the_consensus_gives_the_range_the_best_price_and_who_disagrees(desk, event_id):
    (row,) = desk.call("get_consensus", event_id=event_id, **ARITHMETIC)["data"]

    assert row["outcomes"][0] == {
        "name": HOME,
        "line": None,
        "probability": 0.5,
        "fair_odds": 2,
        "min_odds": 1.5,
        "best_odds": 2.2,
        "best_sources": ["generous"],
        "best_edge_pct": 10,
        "caveats": [{"code": "unknown_source", "text": UNKNOWN}],
    }
    assert {outlier["source"] for outlier in row["outliers"]} == {"generous", "greedy"}


def test_sources_narrows_what_is_shown_and_not_who_votes(desk, event_id):
    (row,) = desk.call("get_consensus", event_id=event_id, sources=["greedy"])["data"]

    assert (row["sources"], len(row["reference"])) == (["greedy"], 5)
    assert row["outcomes"][0]["best_odds"] == 1.5


def test_the_consensus_has_a_row_a_line_and_no_fair_odds_for_a_lone_book(desk, tmp_path):
    event_id = load(
        desk, tmp_path, {at(-31): game({"a": spread(-3), "b": spread(-3), "c": spread(-2.5)})}
    )

    rows = desk.call("get_consensus", event_id=event_id, market_type="all")["data"]

    assert [(row["line"], row["outcomes"][0]["fair_odds"]) for row in rows] == [
        (-3, 2),
        (-2.5, None),
    ]


def test_get_odds_gives_each_books_margin_and_age(desk, event_id):
    (row,) = desk.call("get_odds", event_id=event_id, sources="greedy")["data"]

    assert (row["margin_pct"], row["age_seconds"], row["seen_at"]) == (20, 60, at(-31))
    assert [(outcome["name"], outcome["odds"]) for outcome in row["outcomes"]] == [
        (HOME, 1.5),
        (AWAY, 1.875),
    ]
