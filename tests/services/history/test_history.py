import pytest

from tests.support.clock import at
from tests.support.payloads import AWAY, HOME, game, h2h, load, spread


@pytest.fixture
def event_id(desk, clock, tmp_path):
    clock.set(at(300))
    steady = [h2h(1.9, 1.9), spread(-3)]
    moved = [h2h(1.6, 2.4), spread(-4.5)]
    snapshots = {
        at(-600): {"alpha": steady, "bravo": steady, "gone": steady},
        at(-590): {"alpha": steady, "bravo": steady, "gone": steady},
        at(-580): {"alpha": moved, "bravo": steady},
        at(-12): {"alpha": moved, "bravo": moved},
        at(-2): {"alpha": moved, "bravo": moved},
        at(8): {"alpha": [h2h(1.2, 4.8), spread(-9.5)], "bravo": moved},
    }
    return load(desk, tmp_path, {time: game(books) for time, books in snapshots.items()})


def ticks(desk, event_id, *fields, **arguments):
    rows = desk.call("get_ticks", event_id=event_id, limit=100, **arguments)["data"]
    return [tuple(row[field] for field in fields) for row in rows]


def test_ticks_are_the_changes_and_withdrawals_and_not_the_repeats(desk, event_id):
    assert ticks(
        desk, event_id, "at", "source", "change", "previous_odds", "odds", "phase", outcome="home"
    ) == [
        (at(-600), "alpha", "offered", None, 1.9, "pre_game"),
        (at(-600), "bravo", "offered", None, 1.9, "pre_game"),
        (at(-600), "gone", "offered", None, 1.9, "pre_game"),
        (at(-580), "alpha", "changed", 1.9, 1.6, "pre_game"),
        (at(-580), "gone", "withdrawn", 1.9, None, "pre_game"),
        (at(-12), "bravo", "changed", 1.9, 1.6, "pre_game"),
        (at(8), "alpha", "changed", 1.6, 1.2, "in_play"),
    ]


def test_a_moved_line_is_a_withdrawal_and_then_an_offer(desk, event_id):
    span = {"start": at(-585), "end": at(-580), "sources": "alpha"}

    assert ticks(
        desk, event_id, "change", "outcome", "line", market_type="spreads", outcome="away", **span
    ) == [
        ("withdrawn", AWAY, 3),
        ("offered", AWAY, 4.5),
    ]


def test_ticks_stop_at_as_of_and_can_keep_to_one_line(desk, event_id):
    assert set(ticks(desk, event_id, "at", as_of=at(-590))) == {(at(-600),)}
    assert set(ticks(desk, event_id, "line", market_type="spreads", main_line=True)) == {
        (-4.5,),
        (4.5,),
    }
    assert set(ticks(desk, event_id, "line", market_type="spreads", outcome="away", line=3)) == {
        (3,)
    }


@pytest.mark.parametrize("limit", [1, 3, 7])
def test_pages_of_ticks_lose_and_repeat_nothing(desk, event_id, limit):
    query = {"event_id": event_id, "market_type": "all"}
    paged, page = [], {}
    while page is not None:
        answer = desk.call("get_ticks", limit=limit, cursor=page.get("next_cursor"), **query)
        paged, page = paged + answer["data"], answer["page"] or None

    assert paged == desk.call("get_ticks", limit=100, **query)["data"]
    assert len(paged) == 34


def test_a_snapshot_is_what_was_known_then(desk, event_id):
    rows = desk.call("get_snapshot", event_id=event_id, as_of=at(-579))["data"]

    assert [(row["source"], row["outcomes"][0]["odds"], row["age_seconds"]) for row in rows] == [
        ("alpha", 1.6, 60),
        ("bravo", 1.9, 60),
    ]


def test_opening_and_closing_give_the_line_move_by_source_and_fair(desk, event_id):
    data = desk.call("get_opening_closing", event_id=event_id, market_type="spreads")["data"]
    alpha, _, gone = data["sources"]

    for move in (data["fair"], alpha):
        assert (move["opening"]["line"], move["closing"]["line"], move["line_move"]) == (
            -3,
            -4.5,
            -1.5,
        )
        assert move["opening"]["seconds_before_start"] == 36_000
        assert move["closing"]["seconds_before_start"] == 120
    assert (gone["closing"], gone["latest"]["at"]) == (None, at(-590))


def test_closing_line_value_compares_the_odds_taken_with_the_fair_close(desk, event_id):
    data = desk.call(
        "get_opening_closing", event_id=event_id, outcome=HOME, odds=1.9, devig="multiplicative"
    )["data"]

    assert data["clv_pct"] == pytest.approx(14.0)


def test_closing_line_value_is_null_where_that_line_had_no_consensus(desk, event_id):
    bet = {"event_id": event_id, "market_type": "spreads", "outcome": "away", "odds": 2.1}

    answer = desk.call("get_opening_closing", line=3, **bet)

    assert answer["data"]["clv_pct"] is None
    assert answer["missing"] == [
        {"what": "clv_pct", "why": "this line had no consensus at the close; these had: 4.5"}
    ]
    assert desk.call("get_opening_closing", line=4.5, **bet)["data"]["clv_pct"] == pytest.approx(5)


@pytest.mark.parametrize(
    ("sport", "is_modelled"), [("americanfootball_nfl", True), ("darts", False)]
)
def test_a_bet_whose_line_moved_is_valued_by_the_closing_curve(
    desk, tmp_path, clock, sport, is_modelled
):
    lines = {at(-600): -2.5, at(-2): -3.5}
    books = {time: dict.fromkeys("ab", spread(line)) for time, line in lines.items()}
    clock.set(at(300))
    event_id = load(
        desk, tmp_path, {t: game(its, key="moved", sport=sport) for t, its in books.items()}
    )
    bet = {"event_id": event_id, "market_type": "spreads", "odds": 2}

    home, away = (
        desk.call("get_opening_closing", **bet, outcome=side, line=line)["data"]
        for side, line in (("home", -2.5), ("away", 2.5))
    )

    assert home["clv_pct"] is None
    if is_modelled:
        assert 12 < home["modelled_clv_pct"] < 22  # It gains the games that end on 3.
        assert away["modelled_clv_pct"] == pytest.approx(-home["modelled_clv_pct"])
        assert home["bet"]["basis"] == "modelled"
    else:
        assert home["modelled_clv_pct"] is None
        assert [caveat["code"] for caveat in home["bet"]["caveats"]] == ["not_modelled"]


def test_there_is_no_close_before_the_start(desk, event_id):
    data = desk.call(
        "get_opening_closing", event_id=event_id, as_of=at(-5), outcome="home", odds=2
    )["data"]

    assert (data["fair"]["closing"], data["clv_pct"], data["fair"]["latest"]["at"]) == (
        None,
        None,
        at(-12),
    )


def test_coverage_names_the_span_and_its_gaps(desk, event_id):
    for arguments in ({"event_id": event_id}, {"sport": "NBA"}):
        row = desk.call("get_history_coverage", **arguments)["data"][0]

        assert (row["first_at"], row["last_at"], row["capture_count"]) == (at(-600), at(8), 6)
        assert row["gaps"] == [{"start": at(-580), "end": at(-12), "seconds": 568 * 60}]
