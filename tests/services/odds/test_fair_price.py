from statistics import median

import pytest

from oddsdesk import devig
from tests.support.clock import at
from tests.support.payloads import AWAY, HOME, game, h2h, load, market, spread, total

EVEN = {"alpha": h2h(1.9, 1.9), "bravo": h2h(1.95, 1.95)}


@pytest.fixture
def fair(desk, tmp_path):
    """Loads one snapshot of these books, and asks for the fair price."""

    def ask(books, sport="basketball_nba", **arguments):
        event_id = load(desk, tmp_path, {at(-31): game(books, sport=sport)})
        return desk.call("get_fair_price", event_id=event_id, **arguments)

    return ask


def reasons(answer):
    return {entry["what"]: entry.get("reason") for entry in answer["missing"]}


def chances(answer):
    return {outcome["name"]: outcome["probability"] for outcome in answer["data"]["outcomes"]}


@pytest.mark.parametrize("method", ["power", "multiplicative", "additive", "shin", "odds_ratio"])
def test_the_fair_price_is_the_scaled_median_of_each_books_demargined_price(fair, method):
    prices = [(2.0, 3.4, 3.9), (2.1, 3.1, 3.8), (1.9, 3.3, 4.6)]
    books = {f"book{n}": h2h(home, away, draw) for n, (home, draw, away) in enumerate(prices)}
    medians = [median(column) for column in devig(prices, method).T]

    answer = fair(books, "soccer_epl", devig=method)

    assert list(chances(answer)) == [HOME, "Draw", AWAY]
    assert list(chances(answer).values()) == pytest.approx(
        [m / sum(medians) for m in medians], abs=1e-9
    )
    assert answer["data"]["outcomes"][0]["fair_odds"] == pytest.approx(sum(medians) / medians[0])
    assert answer["data"]["reference"] == ["book0", "book1", "book2"]
    assert (answer["data"]["phase"], answer["data"]["age_seconds"]) == ("pre_game", 60)
    assert [entry["captured_at"] for entry in answer["evidence"]] == [at(-31)]


def test_one_source_is_not_a_consensus(fair):
    answer = fair({"alpha": h2h(1.9, 1.9)})

    assert answer["error"] == "insufficient_reference"
    assert "alpha" in answer["message"]


def test_prices_that_are_old_by_the_clock_are_given_as_stale(desk, tmp_path):
    event_id = load(desk, tmp_path, {at(-46): game(EVEN)})

    assert desk.call("get_fair_price", event_id=event_id)["data"]["stale"] is True
    assert desk.call("get_fair_price", event_id=event_id, as_of=at(-31))["data"]["stale"] is False


def test_home_minus_and_home_plus_the_same_handicap_are_two_lines(fair):
    books = {"a": spread(-1.5, 2.6, 1.5), "b": spread(-1.5, 2.5, 1.55), "c": spread(1.5, 1.5, 2.6)}

    assert fair(books, market_type="spreads")["alternatives"] == [
        {"outcome": HOME, "line": -1.5, "source_count": 2},
        {"outcome": HOME, "line": 1.5, "source_count": 1},
    ]
    assert fair(books, market_type="spreads")["error"] == "ambiguous_line"
    assert fair(books, market_type="spreads", main_line=True)["data"]["reference"] == ["a", "b"]
    lonely = fair(books, market_type="spreads", line=1.5)
    assert lonely["error"] == "insufficient_reference"
    assert [choice["line"] for choice in lonely["alternatives"]] == [-1.5]


def test_a_line_is_the_handicap_of_the_outcome_that_is_named(fair):
    books = {"a": spread(-3.5), "b": spread(-3.5), "c": spread(3.5), "d": spread(3.5)}

    answer = fair(books, market_type="spreads", outcome="foxes", line=3.5)

    assert answer["data"]["reference"] == ["a", "b"]
    assert [(o["name"], o["line"]) for o in answer["data"]["outcomes"]] == [
        (HOME, -3.5),
        (AWAY, 3.5),
    ]


def test_a_line_that_nobody_has_lists_those_that_somebody_has(fair):
    answer = fair({"a": total(210.5), "b": total(210.5)}, market_type="totals", line=211)

    assert answer["error"] == "not_found"
    assert answer["alternatives"] == [{"outcome": "Over", "line": 210.5, "source_count": 2}]


def test_alternate_spreads_pair_each_side_with_its_opposite(fair):
    ladder = market(
        "alternate_spreads",
        (HOME, 2.6, -1.5),
        (HOME, 1.3, 1.5),
        (AWAY, 1.5, 1.5),
        (AWAY, 3.5, -1.5),
    )

    answer = fair({"a": ladder, "b": ladder}, market_type="alternate_spreads", line=-1.5)

    assert chances(answer)[HOME] == pytest.approx(devig([2.6, 1.5])[0])


def test_one_operator_under_two_keys_has_one_vote(fair):
    twins = {"unibet_nl": h2h(1.5, 2.6), "unibet_se": h2h(1.5, 2.6)}

    assert fair(twins)["error"] == "insufficient_reference"


def test_twin_keys_do_not_outvote_other_books(fair):
    answer = fair({"unibet_nl": h2h(1.5, 2.6), "unibet_se": h2h(1.5, 2.6), **EVEN})

    assert chances(answer)[HOME] == pytest.approx(0.5)
    assert reasons(answer) == {"unibet_se": "same_operator"}


@pytest.mark.parametrize(
    ("quote", "reason"),
    [
        (market("h2h", (HOME, 1.2)), "incomplete"),
        (h2h(1.0, 9), "impossible_price"),
        (h2h(None, 1.9), "impossible_price"),
        (h2h(2.3, 2.3), "impossible_margin"),
        (h2h(1.3, 1.3), "impossible_margin"),
        (market("h2h", (HOME, 1.5), (HOME, 1.6), (AWAY, 2.6)), "conflicting_prices"),
        (market("h2h", (HOME, 1.5), ("Somebody Else", 2.6)), "unknown_outcome"),
        (h2h(2.3, 2.9, 4.0), "different_outcomes"),
        (h2h(1.5, 2.6, seen=at(-46, seconds=-1)), "stale"),
        (h2h(1.5, 2.6, seen=at(29)), "future_stamp"),
    ],
)
def test_a_faulty_quote_is_kept_out_with_its_reason_in_missing_and_in_health(
    fair, desk, quote, reason
):
    answer = fair({**EVEN, "faulty": quote})
    health = desk.call("get_pipeline_health")["data"]

    assert answer["data"]["reference"] == ["alpha", "bravo"]
    assert reasons(answer) == {"faulty": reason}
    assert health["refused_by_reason"] == {reason: 1}
    assert [(row["source"], row["reason"]) for row in health["refused"]] == [("faulty", reason)]


def test_a_quote_exactly_15_minutes_behind_still_votes(fair):
    assert "slow" in fair({**EVEN, "slow": h2h(1.9, 1.9, seen=at(-46))})["data"]["reference"]


def test_in_play_a_quote_is_stale_after_90_seconds(desk, clock, tmp_path):
    books = {
        **EVEN,
        "just": h2h(1.9, 1.9, seen=at(20, seconds=-90)),
        "late": h2h(1.5, 2.6, seen=at(20, seconds=-91)),
    }
    clock.set(at(20))

    answer = desk.call("get_fair_price", event_id=load(desk, tmp_path, {at(20): game(books)}))

    assert answer["data"]["phase"] == "in_play"
    assert reasons(answer) == {"late": "stale"}


def test_a_line_that_only_a_stale_book_shows_is_not_live(fair):
    answer = fair(
        {"a": spread(-3), "b": spread(-3), "c": spread(-7, seen=at(-90))}, market_type="spreads"
    )

    assert answer["data"]["line"] == -3
    assert reasons(answer) == {"c": "stale"}


def test_a_soccer_market_without_the_draw_is_incomplete(fair):
    books = {"a": h2h(2.2, 3.3, 3.4), "b": h2h(2.2, 3.3, 3.4), "c": h2h(1.55, 2.4)}

    assert reasons(fair(books, "soccer_epl")) == {"c": "incomplete"}


def test_three_way_markets_that_sum_below_1_are_refused_and_never_give_0_87(fair):
    answer = fair({"a": h2h(2.6, 4.1, 4.2), "b": h2h(2.6, 4.2, 4.1)}, "soccer_epl")

    assert answer["error"] == "insufficient_reference"
    assert set(reasons(answer).values()) == {"impossible_margin"}


def test_lay_prices_have_no_fair_price_and_do_not_touch_the_back_market(fair):
    lay = market("h2h_lay", (HOME, 1.5), (AWAY, 3.0))
    books = {"betfair_ex_eu": [h2h(1.98, 1.98), lay], "matchbook": [h2h(1.98, 1.98), lay]}

    assert chances(fair(books))[HOME] == pytest.approx(0.5)
    assert set(reasons(fair(books, market_type="h2h_lay")).values()) == {"lay_price"}


def test_an_over_only_ladder_has_nothing_to_demargin(fair):
    ladder = market(
        "player_shots", ("Over", 1.4, 0.5, "Number Nine"), ("Over", 3.0, 1.5, "Number Nine")
    )

    answer = fair({"a": ladder, "b": ladder}, market_type="player_shots", line=0.5)

    assert answer["error"] == "insufficient_reference"
    assert reasons(answer) == {"a": "one_sided", "b": "one_sided"}


def test_a_prop_needs_its_player_and_takes_part_of_the_name(fair):
    sides = [
        (side, price, 20.5, who)
        for who in ("Tall Céntre", "Tall Guard")
        for side, price in (("Over", 1.8), ("Under", 2.0))
    ]
    books = dict.fromkeys("ab", market("player_points", *sides))

    assert fair(books, market_type="player_points")["alternatives"] == [
        {"subject": "Tall Céntre"},
        {"subject": "Tall Guard"},
    ]
    assert fair(books, market_type="player_points", subject="tall")["error"] == "invalid_argument"
    assert (
        fair(books, market_type="player_points", subject="CENTRE")["data"]["subject"]
        == "Tall Céntre"
    )


def test_a_field_sums_to_1_over_the_runners_that_two_books_price(fair):
    field = [("Ash", 2.5), ("Birch", 3.0), ("Cedar", 5.0), ("Damson", 7.0)]
    books = {
        "a": market("outrights", *field),
        "b": market("outrights", *field, ("Elder", 200.0)),
        "c": market("outrights", ("Ash", 1.7), ("Birch", 2.0)),
    }

    answer = fair(books)

    assert list(chances(answer)) == ["Ash", "Birch", "Cedar", "Damson"]
    assert sum(chances(answer).values()) == pytest.approx(1)
    assert reasons(answer) == {"c": "incomplete", "Elder": None}
    assert fair(books, outcome="Elder")["error"] == "insufficient_reference"


def test_a_method_that_leaves_a_long_shot_no_chance_drops_that_vote(fair):
    answer = fair(dict.fromkeys("ab", h2h(1.01, 501, 21)), "soccer_epl", devig="additive")

    assert answer["error"] == "insufficient_reference"
    assert set(reasons(answer).values()) == {"method_fails"}


def test_the_reference_chooses_who_votes_and_an_unknown_name_is_reported(fair):
    answer = fair({**EVEN, "pinnacle": h2h(1.5, 2.8)}, reference=["Pinnacle", "alpha", "pinacle"])

    assert answer["data"]["reference"] == ["alpha", "pinnacle"]
    assert reasons(answer) == {"pinacle": None}


def test_a_prediction_venue_votes_only_to_make_up_two(fair):
    assert fair({"alpha": h2h(1.9, 1.9), "kalshi": h2h(1.98, 1.98)})["data"]["reference"] == [
        "alpha",
        "kalshi",
    ]


def test_a_prediction_venue_does_not_vote_beside_two_books(fair):
    books = {**EVEN, "kalshi": h2h(1.98, 1.98)}

    assert fair(books)["data"]["reference"] == ["alpha", "bravo"]
    assert fair(books, reference="books,contracts")["data"]["reference"] == [
        "alpha",
        "bravo",
        "kalshi",
    ]


def test_prices_follow_their_teams_when_the_feed_swaps_home_and_away(desk, tmp_path):
    books = dict.fromkeys("ab", spread(-3.5, 1.8, 2.0))
    event_id = load(desk, tmp_path, {at(-40): game(books), at(-35): game({}, home=AWAY, away=HOME)})

    answer = desk.call("get_fair_price", event_id=event_id, market_type="spreads")

    assert [(o["name"], o["line"]) for o in answer["data"]["outcomes"]] == [
        (AWAY, 3.5),
        (HOME, -3.5),
    ]
    assert chances(answer)[HOME] == pytest.approx(devig([1.8, 2.0])[0])


def test_a_market_type_that_the_event_lacks_lists_those_that_it_has(fair):
    answer = fair({"a": [total(200.5), spread(-2)]})

    assert answer["error"] == "not_found"
    assert answer["alternatives"] == [{"market_type": "spreads"}, {"market_type": "totals"}]


@pytest.mark.parametrize(
    ("notation", "expected"), [("american", [-150, 150]), ("fractional", ["2/3", "3/2"])]
)
def test_odds_format_adds_a_notation_beside_the_decimal_odds(fair, notation, expected):
    outcomes = fair(
        dict.fromkeys("ab", h2h(1.6, 2.4)), devig="multiplicative", odds_format=notation
    )["data"]["outcomes"]

    assert [outcome[f"fair_odds_{notation}"] for outcome in outcomes] == expected
    assert outcomes[1]["fair_odds"] == 2.5
