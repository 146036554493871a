"""`price_bet` on made-up games whose right answers can be worked out by hand."""

import pytest

from tests.support import games
from tests.support.clock import at
from tests.support.payloads import game, h2h, load, market, spread, total
from tests.support.programs import run_json

NFL, EPL = "americanfootball_nfl", "soccer_epl"
DAY = 1440
EVEN = h2h(1.9, 1.9)


def match(key, home, away, books, **details):
    """A game between other teams, with markets that were written for the usual ones."""
    event = game(books, key=key, **details)
    names = {event["home_team"]: home, event["away_team"]: away}
    event |= {"home_team": home, "away_team": away}
    for book in event["bookmakers"]:
        book["markets"] = [
            each
            | {
                "outcomes": [
                    o | {"name": names.get(o["name"], o["name"])} for o in each["outcomes"]
                ]
            }
            for each in book["markets"]
        ]
    return event


@pytest.fixture
def slate(desk, tmp_path):
    return lambda *events: load(desk, tmp_path, {at(-31): list(events)})


@pytest.fixture
def football(slate):
    usual = [h2h(1.6, 2.45), spread(-3), total(44.5)]
    otters = {"pinnacle": EVEN, "fanduel": h2h(2.1, 1.75), "betmgm": h2h(2.05, 1.8)}
    slate(
        game({"pinnacle": usual, "fanduel": [spread(-3, 1.95, 1.87)], "betmgm": usual}, sport=NFL),
        match("game-2", "Eastgate Otters", "Millbrook Stags", otters, sport=NFL),
    )


@pytest.fixture
def soccer(slate):
    slate(game({"pinnacle": [h2h(1.62, 5.7, 4.2), total(2.5, 1.78, 2.15)]}, sport=EPL))


def priced(desk, **arguments):
    answer = desk.call("price_bet", **arguments)
    assert answer["ok"], answer
    return answer["data"]


def refused(desk, **arguments):
    answer = desk.call("price_bet", **arguments)
    return answer["error"], answer["message"]


def codes(row):
    return [caveat["code"] for caveat in row["caveats"]]


def test_a_quoted_bet_has_its_fair_price_its_push_and_its_best_offer(desk, football):
    bet = priced(desk, event_id="game-1", market_type="spreads", outcome="home", line=-3)

    assert (bet["probability"], bet["fair_odds"], bet["basis"]) == (0.5, 2, "quoted")
    assert 0.06 < bet["push_probability"] < 0.11
    assert (bet["best_offer"]["source"], bet["odds"], bet["edge_pct"]) == ("fanduel", 1.95, -2.5)
    assert bet["reference"] == ["pinnacle"]


def test_a_line_that_nobody_deals_is_modelled_and_both_sides_sum_to_one(desk, football):
    gulls = priced(desk, outcome="Gulls", line=-2.5, odds=-110)
    foxes = priced(desk, outcome="Foxes", line=2.5)

    assert (gulls["basis"], gulls["best_offer"], codes(gulls)) == ("modelled", None, ["modelled"])
    assert 0.52 < gulls["probability"] < 0.56
    assert gulls["probability"] + foxes["probability"] == pytest.approx(1)
    assert gulls["edge_pct"] == pytest.approx(
        100 * (gulls["probability"] * 210 / 110 - 1), abs=1e-3
    )


def test_it_agrees_with_the_board(desk, football):
    market = {"event_id": "game-2", "reference": "all"}
    for row in desk.call("get_board", **market)["data"]["outcomes"]:
        bet = priced(desk, **market, outcome=row["name"])

        assert (bet["fair_odds"], bet["best_offer"]) == (row["fair_odds"], row["offers"][0])


def test_a_line_past_the_checked_distance_is_refused_with_one_that_is_priced(desk, football):
    answer = desk.call("price_bet", outcome="Gulls", line=-17.5)

    assert answer["error"] == "insufficient_reference"
    assert [choice["line"] for choice in answer["alternatives"]] == [-3]


def test_a_handicap_is_priced_from_the_winner_and_the_total(desk, soccer):
    half, quarter, whole = (priced(desk, outcome="Gulls", line=n) for n in (-0.5, -0.75, -1))

    assert half["probability"] == pytest.approx(priced(desk, outcome="Gulls")["probability"])
    assert half["probability"] > quarter["probability"] > whole["probability"]
    assert (quarter["push_probability"], whole["basis"]) == (0, "modelled")


def test_the_source_of_the_odds_is_left_out_and_its_commission_taken_off(desk, slate):
    slate(game({"pinnacle": h2h(2.2, 1.7), "a": EVEN, "b": EVEN, "matchbook": EVEN}))
    bet = {"outcome": "Gulls", "odds": 2.2}

    assert priced(desk, **bet)["edge_pct"] < 0
    assert priced(desk, **bet, source="Pinnacle")["edge_pct"] == 10
    assert "before_commission" in codes(priced(desk, **bet, source="matchbook"))
    desk.call("set_profile", commissions="matchbook=5")
    assert priced(desk, **bet, source="matchbook")["odds"] == 2.14


def test_legs_of_different_games_are_multiplied_at_one_book(desk, football):
    parlay = priced(desk, legs=[{"outcome": "Gulls", "line": -3}, {"outcome": "Otters"}])

    single = priced(desk, outcome="Gulls", line=-3)
    assert (parlay["fair_odds"], parlay["basis"]) == (4, "quoted")
    assert (parlay["best_offer"]["source"], parlay["odds"]) == ("fanduel", 1.95 * 2.1)
    assert parlay["edge_pct"] == pytest.approx(100 * (1.95 * 2.1 / 4 - 1))
    assert codes(parlay["best_offer"]) == ["multiplied"]
    assert single["push_probability"] > 0
    assert parlay["push_probability"] is None  # Nothing says how often the second game ties.


def test_legs_of_one_game_are_priced_together(desk, soccer):
    legs = [{"outcome": "Gulls"}, {"outcome": "over", "line": 2.5}]

    parlay = priced(desk, game="Gulls v Foxes", legs=legs)

    alone = [leg["probability"] for leg in parlay["legs"]]
    assert alone[0] * alone[1] + 0.03 < parlay["probability"] < min(alone)
    assert (parlay["basis"], parlay["best_offer"], codes(parlay)) == (
        "modelled",
        None,
        ["same_game"],
    )


def test_a_leg_that_another_implies_does_not_lengthen_the_price(desk, football):
    parlay = priced(desk, legs=[{"outcome": "Gulls"}, {"outcome": "Gulls", "line": -3}])

    assert parlay["probability"] == pytest.approx(0.5, abs=1e-5)


@pytest.mark.parametrize(
    ("second", "error", "words"),
    [
        ({"outcome": "over", "line": 44.5}, "insufficient_reference", "not multiplied"),
        ({"outcome": "Gulls", "line": -3}, "invalid_argument", "the same bet"),
        ({"outcome": "Foxes"}, "invalid_argument", "no score wins them all"),
        ({"outcome": "Gulls", "line": -20}, "insufficient_reference", "Leg 2: This bet has no"),
    ],
)
def test_legs_of_one_game_that_no_model_joins_are_refused(desk, football, second, error, words):
    code, message = refused(
        desk, event_id="game-1", legs=[{"outcome": "Gulls", "line": -3}, second]
    )

    assert code == error
    assert words in message


def test_a_prop_is_priced_alone_and_never_multiplied_with_its_game(desk, slate):
    points = market(
        "player_points", ("Over", 1.9, 20.5, "Al Ward"), ("Under", 1.9, 20.5, "Al Ward")
    )
    slate(game({"pinnacle": [EVEN, points]}))
    prop = {"market_type": "player_points", "subject": "ward", "outcome": "over"}

    assert priced(desk, game="Gulls", **prop)["legs"][0]["line"] == 20.5
    assert "not multiplied" in refused(desk, game="Gulls", legs=[prop, {"outcome": "home"}])[1]


def test_two_listings_of_one_team_at_one_time_are_not_multiplied(desk, slate):
    books = {"pinnacle": EVEN}
    slate(game(books), match("game-2", "Harbour City Gulls", "Stags", books, starts=at(5)))
    legs = [{"event_id": key, "outcome": "home"} for key in ("game-1", "game-2")]

    assert "the same team at the same time" in refused(desk, legs=legs)[1]


def test_a_team_means_its_next_game_unless_that_is_unclear(desk, slate):
    books = {"pinnacle": EVEN}
    slate(
        match("a", "Kansas Jays", "Otters", books),
        match("b", "Kansas Jays", "Stags", books, starts=at(3 * DAY)),
        match("c", "Kansas State Cats", "Miners", books),
        match("d", "Pilots", "Herons", books, sport="baseball_mlb"),
        match("e", "Pilots", "Herons", books, starts=at(300), sport="baseball_mlb"),
    )

    assert priced(desk, outcome="Jays")["legs"][0]["event"] == "Kansas Jays vs Otters"
    assert priced(desk, game="Jays at Stags", outcome="home")["legs"][0]["starts_at"] == at(3 * DAY)
    unclear = desk.call("price_bet", legs=[{"outcome": t} for t in ("Kansas", "Jays", "Pilots")])
    assert [choice["leg"] for choice in unclear["alternatives"]] == [1, 1, 1, 3, 3]
    assert refused(desk, outcome="Wolves")[0] == "not_found"


@pytest.mark.parametrize(
    ("promo", "odds", "worth"),
    [
        ("free_bet", 2.1, {"kind": "free_bet", "odds": 2.1, "worth": 27.5, "worth_pct": 55}),
        ("Bonus bet", 2.1, {"kind": "free_bet", "odds": 2.1, "worth": 27.5, "worth_pct": 55}),
        ("boost", 2.5, {"kind": "boost", "odds": 2.5, "worth": 12.5, "worth_pct": 25}),
        *(
            (
                text,
                1.8,
                {"kind": "boost", "odds": 2.2, "worth": 5, "worth_pct": 10, "added_worth": 10},
            )
            for text in ("boost=50", "50% profit boost", "profit_boost:50")
        ),
    ],
)
def test_a_promotion_is_worth_its_expected_profit(desk, football, promo, odds, worth):
    assert priced(desk, outcome="Otters", odds=odds, promo=promo, stake=50)["promo"] == worth


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"outcome": "over", "line": 44.5},
        {"outcome": "Gulls", "promo": "boost"},
        {"outcome": "Gulls", "promo": "boost=-25", "odds": 2},
        {"outcome": "Gulls", "promo": "free bet 50"},
        {"outcome": "Gulls", "source": "fanduel"},
        {"outcome": "Gulls", "line": -3.1},
        {"outcome": "Gulls", "market_type": "h2h", "line": 1},
        {"outcome": "Gulls", "legs": [{"outcome": "Otters"}]},
        {"legs": "[1]"},
        {"legs": [{"outcome": "Gulls"}] * 13},
    ],
)
def test_a_slip_that_names_no_clear_bet_is_refused(desk, football, arguments):
    assert refused(desk, **arguments)[0] == "invalid_argument"


def test_a_past_moment_sees_no_later_price_and_a_begun_game_says_so(desk, tmp_path, clock):
    clock.set(at(200))
    load(
        desk,
        tmp_path,
        {at(-60): game({"pinnacle": EVEN}), at(-1): game({"pinnacle": h2h(1.7, 2.2)})},
    )

    assert priced(desk, outcome="Gulls", as_of=at(-50))["probability"] == 0.5
    closed = priced(desk, event_id="game-1", outcome="Gulls")
    assert (closed["probability"] > 0.55, codes(closed)) == (True, ["started"])


def test_the_venues_alone_price_a_bet_after_fees(desk, save):
    for listing in (games.at_kalshi(), games.at_polymarket()):
        assert save(listing, captured_at=at(-31))["ok"]

    bet = priced(desk, outcome="Lakers")

    assert bet["reference"] == ["kalshi", "polymarket"]
    assert bet["best_offer"]["market_id"]
    assert bet["best_offer"]["odds"] < bet["best_offer"]["quoted_odds"]


@pytest.mark.parametrize(
    ("typed", "bet"),
    [
        ("Gulls -2.5", ("spreads", "Harbour City Gulls", -2.5)),
        ("foxes PK", ("spreads", "Ridgeway Foxes", 0)),
        ("Foxes ML", ("h2h", "Ridgeway Foxes", None)),
        ("u44.5", ("totals", "Under", 44.5)),
    ],
)
def test_an_outcome_may_carry_its_line(desk, football, typed, bet):
    (leg,) = priced(desk, game="Gulls", outcome=typed)["legs"]

    assert (leg["market_type"], leg["outcome"], leg["line"]) == bet
    assert refused(desk, game="Gulls", outcome=typed, line=7)[0] == "invalid_argument"


def test_a_number_in_a_name_is_no_line(desk, slate):
    slate(match("a", "Hannover 96", "Schalke 04", {"pinnacle": h2h(2.1, 3.6, 3.6)}, sport=EPL))

    for name in ("Hannover 96", "Schalke 04"):
        (leg,) = run_json("price", name, "--as-of", at(-30))["data"]["legs"]
        assert (leg["outcome"], leg["line"]) == (name, None)


@pytest.mark.parametrize("two_way", [["pinnacle"], ["pinnacle", "x", "y", "z"]])
def test_a_moneyline_is_not_priced_from_regulation_time_whichever_is_commoner(desk, slate, two_way):
    regulation = dict.fromkeys("abc", h2h(2.5, 2.5, 5))
    slate(game(regulation | dict.fromkeys(two_way, EVEN), sport="icehockey_nhl"))

    moneyline = priced(desk, outcome="Gulls")

    assert (moneyline["probability"], codes(moneyline)) == (0.5, [])
    for market_type in ("1x2", "h2h_3_way"):
        bet = priced(desk, outcome="Gulls", market_type=market_type)
        assert (bet["probability"], codes(bet)) == (0.4, ["three_way"])
    assert priced(desk, game="Gulls", outcome="tie")["probability"] == 0.2


def test_a_three_way_bet_is_not_priced_from_a_moneyline(desk, football):
    assert refused(desk, outcome="Gulls", market_type="1x2")[0] == "not_found"


def test_draw_no_bet_is_the_winner_with_a_draw_refunded(desk, slate):
    slate(game({"pinnacle": h2h(2, 4, 4)}, sport=EPL))

    bet = priced(desk, outcome="Gulls", market_type="Draw no bet")

    assert (bet["fair_odds"], bet["push_probability"]) == (1.5, 0.25)


def test_one_books_handicap_does_not_hide_the_sharp_winner_and_total(desk, slate):
    sharp = [h2h(2, 4, 4), total(2.5)]
    slate(game({"pinnacle": sharp, "betway": spread(-0.5, 2.1, 1.75)}, sport=EPL))

    bet = priced(desk, outcome="Gulls -0.5")

    assert (bet["fair_odds"], bet["reference"], bet["edge_pct"]) == (2, ["pinnacle"], 5)
    assert [row["edge_pct"] for row in desk.call("find_edges")["data"]] == [5]


@pytest.mark.parametrize(("higher", "push"), [("ab", 0.02), ("cd", None)])
def test_with_no_model_only_one_sources_ladder_says_how_often_a_line_pushes(
    desk, slate, higher, push
):
    books = {name: [total(220.5, 100 / 51, 100 / 49)] for name in "ab"}
    ladder = market("alternate_totals", ("Over", 100 / 49, 221.5), ("Under", 100 / 51, 221.5))
    slate(game(books | {name: [*books.get(name, []), ladder] for name in higher}))

    bet = priced(desk, game="Gulls", outcome="over 221")
    (middle,) = desk.call("find_arbitrage", kind="middle")["data"]

    assert bet["push_probability"] == middle["probability"] == pytest.approx(push)


def test_a_refusal_asks_only_for_what_this_tool_takes(desk, slate):
    points = market("player_points", ("Over", 1.9, 9.5, "Al Ward"), ("Under", 1.9, 9.5, "Al Ward"))
    slate(game({"a": [total(220.5), points], "b": total(221.5)}))

    prop = desk.call("price_bet", game="Gulls", outcome="over 9.5", subject="Ward")

    assert prop["alternatives"] == [{"market_type": "player_points"}]
    assert refused(desk, game="Gulls", outcome="over")[1] == "2 lines are live. Name one."


def test_a_teams_game_in_play_is_named_and_a_distant_one_is_found(desk, tmp_path):
    books = {"pinnacle": EVEN}
    later = match("b", "Harbour City Gulls", "Stags", books, starts=at(60 * DAY))
    begun = load(desk, tmp_path, {at(-90): [game(books, starts=at(-60)), later]})

    answer = desk.call("price_bet", outcome="Gulls")

    assert answer["data"]["legs"][0]["starts_at"] == at(60 * DAY)
    assert begun in answer["missing"][0]["why"]
    assert desk.call("price_bet", outcome="Foxes")["alternatives"][0]["event_id"] == begun
