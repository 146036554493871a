"""Which moment an answer describes."""

import pytest

from tests.support.clock import at
from tests.support.payloads import final_score, game, h2h, load


def priced(home, away, **details):
    return game({"alpha": h2h(home, away), "bravo": h2h(home, away)}, **details)


def phase_and_home_chance(desk, event_id, **arguments):
    data = desk.call("get_fair_price", event_id=event_id, devig="multiplicative", **arguments)[
        "data"
    ]
    return data["phase"], pytest.approx(data["outcomes"][0]["probability"])


EVEN, FAVOURED, CRUISING = (1.9, 1.9), (1.6, 2.4), (1.2, 4.8)


def test_the_close_is_the_quote_before_the_start_and_not_the_one_after(desk, clock, tmp_path):
    clock.set(at(300))
    event_id = load(desk, tmp_path, {at(-1): priced(*FAVOURED), at(1): priced(*CRUISING)})

    assert phase_and_home_chance(desk, event_id) == ("closing", 0.6)
    answer = desk.call("get_fair_price", event_id=event_id)
    assert (answer["as_of"], answer["data"]["age_seconds"], answer["missing"]) == (at(0), 60, [])


def test_in_play_prices_are_given_until_they_stop_or_a_result_arrives(desk, clock, tmp_path):
    clock.set(at(31))
    event_id = load(desk, tmp_path, {at(-1): priced(*FAVOURED), at(30): priced(*CRUISING)})
    assert phase_and_home_chance(desk, event_id) == ("in_play", 0.8)

    load(desk, tmp_path, {at(31): final_score(100, 90)})
    assert phase_and_home_chance(desk, event_id) == ("closing", 0.6)
    assert phase_and_home_chance(desk, event_id, as_of=at(30)) == ("in_play", 0.8)


def test_the_close_follows_a_start_that_moves_two_hours_later(desk, clock, tmp_path):
    clock.set(at(600))
    moved = {"starts": at(120)}
    event_id = load(
        desk,
        tmp_path,
        {
            at(-1): priced(*EVEN),
            at(119): priced(*FAVOURED, **moved),
            at(121): priced(*CRUISING, **moved),
        },
    )

    assert [event["starts_at"] for event in desk.call("list_events")["data"]] == [at(120)]
    assert phase_and_home_chance(desk, event_id) == ("closing", 0.6)


def test_as_of_knows_neither_later_prices_nor_a_later_start_time(desk, clock, tmp_path):
    clock.set(at(600))
    event_id = load(desk, tmp_path, {at(119): priced(*FAVOURED, starts=at(120))})
    load(desk, tmp_path, {at(-10): priced(*EVEN)})

    answer = desk.call("get_fair_price", event_id=event_id, as_of=at(-5))

    assert (answer["as_of"], answer["data"]["starts_at"]) == (at(-5), at(0))
    assert answer["data"]["outcomes"][0]["probability"] == 0.5
    assert [entry["captured_at"] for entry in answer["evidence"]] == [at(-10)]


def test_as_of_before_the_record_or_in_the_future_is_refused(desk, tmp_path):
    event_id = load(desk, tmp_path, {at(-40): priced(*EVEN)})

    early = desk.call("get_fair_price", event_id=event_id, as_of=at(-41))

    assert (early["error"], at(-40) in early["message"]) == ("not_found", True)
    assert (
        desk.call("get_fair_price", event_id=event_id, as_of=at(0))["error"] == "invalid_argument"
    )


def test_where_one_source_closed_the_latest_earlier_prices_are_given(desk, clock, tmp_path):
    clock.set(at(300))
    event_id = load(
        desk, tmp_path, {at(-90): priced(*FAVOURED), at(-1): game({"alpha": h2h(*EVEN)})}
    )

    assert phase_and_home_chance(desk, event_id) == ("pre_game", 0.6)
    assert "fewer than two" in desk.call("get_fair_price", event_id=event_id)["missing"][0]["why"]


def test_prices_from_days_before_the_start_are_not_called_a_close(desk, clock, tmp_path):
    clock.set(at(300))
    event_id = load(desk, tmp_path, {at(-3000): priced(*FAVOURED)})

    assert phase_and_home_chance(desk, event_id) == ("pre_game", 0.6)
    assert (
        desk.call("get_opening_closing", event_id=event_id, outcome="home", odds=2)["data"][
            "clv_pct"
        ]
        is None
    )


def test_a_game_seen_only_in_play_says_that_it_has_no_close(desk, clock, tmp_path):
    clock.set(at(300))
    answer = desk.call("get_fair_price", event_id=load(desk, tmp_path, {at(30): priced(*EVEN)}))

    assert (answer["data"]["phase"], answer["data"]["stale"]) == ("in_play", True)
    assert answer["missing"][0]["what"] == "closing prices"


def test_a_book_absent_from_the_next_snapshot_is_withdrawn_from_then_on(desk, tmp_path):
    three = game(dict.fromkeys(("alpha", "bravo", "gone"), h2h(*EVEN)))
    event_id = load(desk, tmp_path, {at(-40): three, at(-35): priced(*EVEN)})

    def sources(**arguments):
        return [
            row["source"] for row in desk.call("get_odds", event_id=event_id, **arguments)["data"]
        ]

    assert sources() == ["alpha", "bravo"]
    assert sources(as_of=at(-36)) == ["alpha", "bravo", "gone"]


def test_a_saved_file_without_the_market_type_withdraws_nothing(desk, tmp_path):
    event_id = load(desk, tmp_path, {at(-40): priced(*FAVOURED), at(-35): game({})})

    assert phase_and_home_chance(desk, event_id) == ("pre_game", 0.6)
