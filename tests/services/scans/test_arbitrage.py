"""`find_arbitrage` on made-up games whose right answers can be worked out by hand."""

import random
from itertools import combinations
from statistics import NormalDist

import pytest

from tests.support import kalshi
from tests.support.clock import at
from tests.support.games import GAME, at_books, at_kalshi, at_polymarket, kalshi_market
from tests.support.payloads import AWAY, HOME, game, h2h, load, market, spread, total
from tests.support.programs import run
from tests.support.settling import check_every_score, share_won
from tests.support.venues import every_page

NBA, NFL, EPL = "basketball_nba", "americanfootball_nfl", "soccer_epl"
APART = {"fanduel": h2h(2.1, 1.75), "betmgm": h2h(1.75, 2.1)}


@pytest.fixture
def slate(desk, tmp_path):
    def store(books, *, seen=None, **details):
        return load(desk, tmp_path, {seen or at(-31): game(books, **details)})

    return store


def arbs(desk, **arguments):
    answer = desk.call("find_arbitrage", **arguments)
    assert answer["ok"], answer
    return answer


def only(desk, **arguments):
    (row,) = arbs(desk, **arguments)["data"]
    return row


def left_out(desk, **arguments):
    answer = arbs(desk, **arguments)
    assert answer["data"] == []
    return answer["meta"]["left_out"]


def legs(row, *fields):
    return [tuple(leg.get(name) for name in fields) for leg in row["legs"]]


def profits(row):
    return [result["profit"] for result in row["results"]]


def codes(row):
    return [caveat["code"] for caveat in row["caveats"]]


def lay(home, away, draw=None):
    return h2h(home, away, draw) | {"key": "h2h_lay"}


def lakers(ask, size=1000, **fields):
    bid = f"{ask - 0.01:.4f}"
    return kalshi_market(f"{GAME}-LAL", "Los Angeles L", bid, f"{ask:.4f}", size, **fields)


def on_kalshi(*markets):
    return at_kalshi(GAME, "Boston at Los Angeles L", *markets)


def test_two_books_that_disagree_make_a_sure_return(desk, slate):
    slate(APART)

    row = only(desk, stake=200)

    assert (row["kind"], row["return_pct"], row["probability"]) == ("arbitrage", 5, None)
    assert legs(row, "source", "outcome", "odds", "stake") == [
        ("fanduel", HOME, 2.1, 100),
        ("betmgm", AWAY, 2.1, 100),
    ]
    assert row["results"] == [{"highest": -1, "profit": 10}, {"lowest": 1, "profit": 10}]


def test_a_three_way_market_needs_the_draw_too(desk, slate):
    sides = {"fanduel": h2h(3.1, 2.7, 2.7), "betmgm": h2h(2.7, 3.1, 2.7)}
    slate(sides, sport=EPL)
    without_a_good_draw = arbs(desk)["data"]
    slate(sides | {"bovada": h2h(2.7, 2.7, 3.1)}, sport=EPL, seen=at(-30))

    assert without_a_good_draw == []
    assert profits(only(desk, stake=300)) == [10, 10, 10]


@pytest.mark.parametrize(("sport", "worst"), [(NBA, 5), (NFL, 0), ("rugbyleague_nrl", 0)])
def test_a_tie_that_refunds_both_legs_is_the_worst_result(desk, slate, sport, worst):
    slate(APART, sport=sport)

    row = only(desk, min_return_pct=4)

    assert (row["return_pct"], row.get("decided_return_pct", 5)) == (worst, 5)
    assert ("may_push" in codes(row)) is (worst == 0)


def test_a_handicap_of_a_half_covers_the_other_two_results(desk, slate):
    slate({"fanduel": h2h(2.1, 3.5, 3.3), "betmgm": spread(-0.5, 1.75, 2.1)}, sport=EPL)

    row = only(desk)

    assert legs(row, "market_type", "outcome", "line") == [
        ("h2h", HOME, None),
        ("spreads", AWAY, 0.5),
    ]
    assert (row["return_pct"], codes(row)) == (5, ["rules_differ"])


def test_a_draw_makes_up_for_a_quarter_line(desk, slate):
    books = {"fanduel": h2h(3.0, 2.4, 3.0), "betmgm": spread(0.5, 1.5, 2.5)}
    slate(books | {"bovada": spread(0.25, 1.55, 2.4), "pinnacle": h2h(2.7, 2.5, 3.3)}, sport=EPL)

    row = only(desk)

    assert legs(row, "outcome", "line") == [(HOME, None), ("Draw", None), (AWAY, -0.25)]
    assert row["return_pct"] == pytest.approx(
        100 / (1 / 3 + 1 / 2.4 + (1 - 0.5 / 2.4) / 3.3) - 100, abs=0.03
    )


@pytest.mark.parametrize(("sport", "count"), [(NBA, 1), ("tennis_atp_us_open", 0), ("darts", 0)])
def test_a_winner_hedges_a_handicap_only_where_one_score_settles_both(desk, slate, sport, count):
    slate({"fanduel": h2h(2.1, 1.75), "betmgm": spread(-1.5, 1.75, 2.1)}, sport=sport)

    assert len(arbs(desk)["data"]) == count


def test_regulation_time_is_never_set_against_overtime(desk, slate):
    regulation = [h2h(2.6, 2.4, 4.2), total(5.5, 2.1, 1.75)]
    slate(
        {"unibet": regulation, "fanduel": [h2h(1.9, 1.9), total(5.5, 1.75, 2.1)]},
        sport="icehockey_nhl",
    )

    assert arbs(desk)["data"] == []


def test_props_pair_by_player_and_statistic_with_their_ladders(desk, slate):
    def prop(key, player, over, under=None):
        sides = [("Over", over, 20.5, player), ("Under", under, 20.5, player)]
        return market(key, *sides[: 2 if under else 1])

    ladders = [
        prop("player_points_alternate", "A Guard", 2.1),
        prop("player_rebounds_alternate", "A Guard", 2.2),
    ]
    others = {"bovada": prop("player_points", "A Centre", 2.3, 1.6)}
    slate({"fanduel": prop("player_points", "A Guard", 1.75, 2.1), "betmgm": ladders} | others)

    row = only(desk)

    assert (row["subject"], row["return_pct"]) == ("A Guard", 5)
    assert legs(row, "source", "market_type") == [
        ("betmgm", "player_points"),
        ("fanduel", "player_points"),
    ]


def test_yes_and_no_pair_and_a_half_does_not_pair_with_the_game(desk, slate):
    def both_score(yes, no):
        return market("btts", ("Yes", yes), ("No", no))

    half = total(2.5, 2.1, 1.75) | {"key": "totals_h1"}
    books = {
        "fanduel": [both_score(2.1, 1.75), half],
        "betmgm": [both_score(1.75, 2.1), total(2.5, 1.75, 2.1)],
    }
    slate(books, sport=EPL)

    assert legs(only(desk), "outcome", "line") == [("Yes", None), ("No", None)]


def test_a_middle_has_its_chance_and_its_expected_return(desk, slate):
    slate(
        {
            "pinnacle": spread(-3, 1.9, 1.9),
            "fanduel": spread(-2.5, 1.92, 1.8),
            "betmgm": spread(-3.5, 1.9, 1.92),
        },
        sport=NFL,
    )

    row = only(desk)

    assert (row["kind"], row["return_pct"], row["best_return_pct"]) == ("middle", -4, 92)
    assert row["results"][1] == {"lowest": 3, "highest": 3, "profit": 92}
    assert 0.07 < row["probability"] < 0.11
    assert row["expected_return_pct"] == pytest.approx(-4 + 96 * row["probability"], abs=0.001)
    assert left_out(desk, kind="arbitrage") == left_out(desk, min_return_pct=-3) == {}


def test_a_middle_that_no_model_covers_says_that_its_chance_is_unknown(desk, slate):
    slate({"fanduel": total(40.5, 1.95, 1.85), "betmgm": total(42.5, 1.85, 1.95)}, sport="darts")

    row = only(desk)

    assert (row["probability"], codes(row)) == (None, ["no_probability"])


def test_a_middle_that_cannot_lose_is_found_as_either_kind(desk, slate):
    slate({"fanduel": total(220.5, 2.05, 1.8), "betmgm": total(221.5, 1.8, 2.05)})

    assert [only(desk, **each)["kind"] for each in ({}, {"kind": "middle"})] == [
        "arbitrage",
        "middle",
    ]


def test_a_lay_counts_once_its_commission_is_known(desk, slate):
    slate(
        {"fanduel": h2h(2.2, 3.1, 3.1), "matchbook": [h2h(1.96, 3.6, 3.6), lay(2.0, 4.6, 4.6)]},
        sport=EPL,
    )
    unknown = arbs(desk)
    desk.call("set_profile", commissions="matchbook=4")

    row = only(desk)

    assert unknown["data"] == []
    assert [n["what"] for n in unknown["missing"] if "at matchbook" in n["why"]] == [
        "1 possible arbitrage(s)"
    ]
    assert legs(row, "side", "outcome", "quoted_odds", "odds") == [
        ("back", HOME, 2.2, 2.2),
        ("lay", HOME, 2.0, 1.96),
    ]
    assert row["legs"][1]["backer_stake"] == pytest.approx(
        row["legs"][0]["stake"] * 2.2 / 1.96, abs=0.02
    )
    assert codes(row) == ["unknown_depth"]


def test_a_lay_under_the_exchanges_own_back_price_is_suspect(desk, slate):
    slate({"fanduel": h2h(1.95, 1.87), "matchbook": [h2h(1.98, 1.98), lay(1.8, 2.02)]})
    desk.call("set_profile", commissions="matchbook=2")

    assert left_out(desk) == {"suspect": 1}


def test_swapped_sides_and_a_mistyped_ladder_make_no_arbitrage(desk, slate):
    usual = {key: [h2h(1.4, 3.0), total(220.5)] for key in ("fanduel", "bovada")}
    slate(usual | {"betmgm": [h2h(3.0, 1.4), market("alternate_totals", ("Over", 19.1, 220.5))]})

    assert left_out(desk).keys() == {"suspect", "too_good"}


def test_one_book_is_not_set_against_itself(desk, slate):
    slate({"fanduel": [h2h(2.1, 1.75), spread(-1.5, 1.75, 2.1)]})

    assert left_out(desk) == {}


def test_a_price_that_the_market_has_left_behind_never_counts(desk, slate):
    slate(APART | {"betmgm": h2h(1.75, 2.1, seen=at(-60))})

    assert left_out(desk, max_age_seconds=10**6) == {"outdated": 2}


def test_old_prices_count_only_when_asked_for_and_carry_their_ages(desk, slate):
    slate(APART | {"betmgm": h2h(1.75, 2.1, seen=at(-65))}, seen=at(-60))

    assert left_out(desk) == {"stale": 4}
    assert codes(only(desk, max_age_seconds=3600)) == ["ages_differ", "stale", "stale"]
    assert codes(only(desk, as_of=at(-59))) == ["ages_differ"]


def test_a_game_that_has_begun_makes_no_arbitrage(desk, slate):
    slate(APART, starts=at(-32))

    assert left_out(desk) == {"begun": 1}
    assert desk.call("find_arbitrage", include_started=True)["error"] == "invalid_argument"


def test_the_profile_supplies_my_books_stake_and_notation(desk, slate):
    slate(APART | {"bovada": h2h(1.7, 2.2)})
    desk.call("set_profile", my_sources="fanduel,betmgm", stake=50, odds_format="american")

    assert legs(only(desk), "source", "stake", "odds_american") == [
        ("fanduel", 25, 110),
        ("betmgm", 25, 110),
    ]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"kind": "sure"}, "invalid_argument"),
        ({"min_return_pct": -90}, "invalid_argument"),
        ({"market_type": "corners"}, "not_found"),
        ({"sources": "nowhere"}, "not_found"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(desk, slate, arguments, error):
    slate(APART)

    assert desk.call("find_arbitrage", **arguments)["error"] == error


def test_contracts_are_whole_pay_their_fee_and_stop_where_the_book_gets_dear(desk, hold):
    book = kalshi.book(
        [("0.5400", "500.00")], [("0.4500", "20.00"), ("0.4400", "15.50"), ("0.3800", "900.00")]
    )
    hold(
        at_books(), on_kalshi(lakers(0.55, 20)), {"orderbooks": [{"ticker": f"{GAME}-LAL"} | book]}
    )

    row = only(desk)
    contracts = row["legs"][0]

    assert (contracts["buy"], contracts["contracts"], contracts["limit_price"]) == ("Yes", 35, 0.56)
    cost = 20 * (0.55 + 0.07 * 0.55 * 0.45) + 15 * (0.56 + 0.07 * 0.56 * 0.44)
    assert contracts["stake"] == pytest.approx(cost, abs=0.011)
    assert {"partial_fill", "rules_differ"} <= set(codes(row))
    check_every_score(row, commissions={}, has_draw=False, can_tie=False, most=5)


def test_a_gap_that_the_fee_closes_is_no_arbitrage(desk, hold):
    hold(at_books(), on_kalshi(lakers(0.57)))

    assert 0.57 + 1 / 2.4 < 1
    assert arbs(desk)["data"] == []


def test_the_venues_alone_make_an_arbitrage_unless_the_order_is_too_small(desk, hold):
    hold(on_kalshi(lakers(0.54)), at_polymarket())

    assert sorted(legs(only(desk), "source", "buy")) == [
        ("kalshi", "Yes"),
        ("polymarket", "Celtics"),
    ]
    assert left_out(desk, stake=4) == {"near_miss": 1}


def test_two_sides_of_one_market_are_never_an_arbitrage_but_two_markets_can_be(desk, hold, clock):
    hold(on_kalshi(kalshi_market(f"{GAME}-LAL", "Los Angeles L", "0.6000", "0.5000")))
    crossed = arbs(desk)["data"]
    clock.set(at(-29))
    hold(on_kalshi(lakers(0.54), kalshi_market(f"{GAME}-BOS", "Boston", "0.4000", "0.4100")))

    assert crossed == []
    assert [key[-3:] for (key,) in legs(only(desk), "market_id")] == ["LAL", "BOS"]


@pytest.mark.parametrize(
    ("tie", "ask", "count"),
    [
        ("If the game ends in a tie, the market resolves 50-50.", 0.35, 1),
        ("If the game ends in a tie, the market resolves 50-50.", 0.55, 0),
        ("", 0.35, 0),
    ],
)
def test_a_contract_that_would_lose_on_a_tie_makes_no_arbitrage(desk, hold, tie, ask, count):
    ticker, home, away = "KXNFLGAME-25MAR09DALGB", "Green Bay Packers", "Dallas Cowboys"
    prices = market(
        "h2h", (home, round(0.95 / (ask + 0.09), 2)), (away, round(0.95 / (0.91 - ask), 2))
    )
    contract = kalshi_market(
        f"{ticker}-GB",
        "Green Bay",
        f"{ask - 0.01:.4f}",
        f"{ask:.4f}",
        rules_primary=f"Made up. {tie}",
    )
    hold(
        at_books(prices, home=home, away=away, sport=NFL, books=["fanduel"]),
        at_kalshi(ticker, "Dallas at Green Bay", contract),
    )

    answer = arbs(desk)

    assert (len(answer["data"]), answer["meta"]["left_out"].get("near_miss", 0)) == (
        count,
        1 - count,
    )


def test_no_on_one_of_three_results_is_a_lay(desk, hold):
    ticker, home, away = "KXEPLGAME-25MAR09MCIWOL", "Manchester City", "Wolves"
    prices = market("h2h", (home, 2.0), ("Draw", 3.6), (away, 3.6))
    contract = kalshi_market(f"{ticker}-MCI", "Man City", "0.5500", "0.5600")
    hold(
        at_books(prices, home=home, away=away, sport=EPL),
        at_kalshi(ticker, "Man City vs Wolverhampton", contract),
    )

    row = only(desk)

    assert legs(row, "side", "outcome", "buy") == [("back", home, None), ("lay", home, "No")]
    check_every_score(row, commissions={}, has_draw=True, can_tie=True, most=5)


def test_a_fresh_contract_is_not_set_against_the_books_of_an_hour_ago(desk, hold):
    hold(at_books(), seen=at(-90))
    hold(on_kalshi(lakers(0.55)))

    assert left_out(desk, max_age_seconds=7200) == {"seen_apart": 2}


def test_the_command_prints_each_leg_and_each_result(slate, clock):
    slate(APART)

    printed = run("arbs", "--as-of", at(-30), "--odds-format", "american").stdout

    assert f"{AWAY} @ {HOME}" in printed
    assert "Arbitrage: +5.00% on $100.00 at worst" in printed
    assert f"FanDuel  Moneyline: {HOME}  +110  $50.00  60s" in printed
    assert "up to -1: +5.00; 1 or more: +5.00" in printed


def random_game(draw, key, sport):
    """Return four sources' prices around one view of the game, at lines of their own."""
    deviation, points, step = (1.7, 2.6, 0.25) if sport == EPL else (13, 44, 0.5)
    margin, books = draw.uniform(-0.2, 0.2) * deviation, {}

    def odds(*chances, cut=1.03):
        noisy = [chance * draw.uniform(0.92, 1.08) for chance in chances]
        return [round(sum(noisy) / chance / cut, 2) for chance in noisy]

    def two_way(mean, line):
        chance = 1 - NormalDist(mean, deviation).cdf(line)
        return odds(chance, 1 - chance)

    def near(value):
        return step * (round(value / step) + draw.randint(-1, 1))

    for book in ("fanduel", "betmgm", "bovada", "matchbook"):
        wins = 1 - NormalDist(margin, deviation).cdf(0)
        winner = (
            odds(wins * 0.73, (1 - wins) * 0.73, 0.27) if sport == EPL else odds(wins, 1 - wins)
        )
        handicap, line = near(margin), near(points)
        books[book] = [
            h2h(*winner),
            spread(0.0 - handicap, *two_way(margin, handicap)),
            total(line, *two_way(points, line)),
        ]
    books["matchbook"].append(lay(*(round(price * 1.04, 2) for price in winner)))
    details = {"key": key, "sport": sport, "starts": at(60 * 24 * 3 * int(key))}
    return game(books, **details)


def has_a_sure_pair(event):
    """Whether equal payouts on two prices at different books profit on every score, by 0.2%."""
    prices = [
        (
            book["key"],
            each["price"],
            {"market_type": it["key"], "outcome": each["name"], "line": each.get("point")},
        )
        for book in event["bookmakers"][:3]
        for it in book["markets"]
        for each in it["outcomes"]
    ]
    has_draw, ties = event["sport_key"] == EPL, event["sport_key"] != NBA
    scores = [(h, a) for n in range(60) for h, a in ((n, 0), (0, n), (n, n)) if ties or h != a]

    def pays(price, leg, score):
        share = share_won(leg, HOME, *score, has_draw=has_draw)
        return (1 + share * (price - 1 if share > 0 else 1)) / price

    return any(
        all(pays(p, one, s) + pays(q, other, s) > (1 / p + 1 / q) * 1.002 for s in scores)
        for (a, p, one), (b, q, other) in combinations(prices, 2)
        if a != b and 1 / p + 1 / q < 1
    )


@pytest.mark.parametrize("sport", [EPL, NFL, NBA])
def test_every_find_settles_as_it_says_and_no_sure_pair_is_missed(desk, tmp_path, sport):
    draw = random.Random(sport)
    events = [random_game(draw, str(number), sport) for number in range(30)]
    load(desk, tmp_path, {at(-31): events})
    desk.call("set_profile", commissions="matchbook=2")

    pages = every_page(desk, "find_arbitrage", limit=100, min_return_pct=-8)
    rows = [row for page in pages for row in page["data"]]

    for row in rows:
        settling = {"has_draw": sport == EPL, "can_tie": sport != NBA}
        check_every_score(row, commissions={"matchbook": 2}, most=30, **settling)
        assert row["stake"] <= 100
        assert row["return_pct"] >= -8
    sure = {event["commence_time"] for event in events if has_a_sure_pair(event)}
    assert len(sure) >= 3
    assert sure <= {row["starts_at"] for row in rows if row["kind"] == "arbitrage"}
    assert {row["kind"] for row in rows} == {"arbitrage", "middle"}
    assert any(leg["side"] == "lay" for row in rows for leg in row["legs"])
    assert any(len(row["legs"]) == 3 for row in rows) is (sport == EPL)
