import pytest

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.speech import call_as, key_of
from tests.support.streams import GULLS, delta, snapshot, t
from tests.support.venues import SLUG, TICKER, notes


def levels(side):
    return [(level["price"], level["size"]) for level in side]


def test_a_kalshi_bid_for_one_outcome_is_an_ask_for_the_other(desk, kalshi):
    kalshi.books[TICKER] = k.book(
        yes=[("0.4000", "7.00"), ("0.1000", "1.00")], no=[("0.5500", "3.50")]
    )

    yes, no = (
        desk.call("get_order_book", market_id=TICKER, outcome=o)["data"] for o in ("yes", "NO")
    )

    assert (levels(yes["bids"]), levels(yes["asks"])) == ([(0.4, 7), (0.1, 1)], [(0.45, 3.5)])
    assert (levels(no["bids"]), levels(no["asks"])) == ([(0.55, 3.5)], [(0.6, 7), (0.9, 1)])


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"book": {"yes_dollars": [], "no_dollars": []}},
        {"orderbook_fp": {"yes_levels": [["0.40", "1"]], "no_levels": []}},
        {"orderbook_fp": {"yes_dollars": [["0.40", "1"]], "asks": [["0.45", "1"]]}},
        {"orderbook_fp": {"yes_dollars": [[40, 1]], "no_dollars": []}},
        {"orderbook_fp": {"yes_dollars": [{"price": "0.4"}], "no_dollars": []}},
        "<html>Checking your browser</html>",
    ],
)
def test_a_kalshi_book_in_an_unknown_form_is_never_an_empty_book(desk, kalshi, body):
    kalshi.books[TICKER] = body

    assert desk.call("get_order_book", market_id=TICKER)["error"] == "upstream_changed"


def test_polymarkets_best_prices_come_first_and_stay_exact(desk, polymarket):
    polymarket.books[SLUG] = [("0.01", "9"), ("0.48", "2")], [("0.99", "9"), ("0.52", "3")]
    polymarket.add(p.event(), p.market("fine", orderPriceMinTickSize=0.0025))
    polymarket.books["fine"] = [("0.94", "1"), ("0.940", "0.1")], [("0.999", "0.2")]

    book = desk.call("get_order_book", market_id=SLUG, depth=1)["data"]
    fine = desk.call("get_market_context", market_id="fine")["data"]

    assert (levels(book["bids"]), levels(book["asks"])) == ([(0.48, 2)], [(0.52, 3)])
    assert [(each["bid"], each["ask"]) for each in fine["outcomes"]] == [
        (0.94, 0.999),
        (0.001, 0.06),
    ]
    assert fine["top_of_book"]["bid"]["size"] == 1.1
    assert fine["ticks"] == [{"start": 0, "end": 1, "step": 0.0025}]


def test_a_protocol_v2_market_trades_under_its_position_ids(desk, polymarket):
    short = p.condition("new")[:-2]
    polymarket.add(
        p.event(), p.market("new", version="v2", positionIds=p.assets("v2"), conditionId=short)
    )
    polymarket.override(
        "/book",
        lambda _: p.book("new", asks=[("0.3", "1")], asset=p.assets("v2")[0]) | {"market": short},
    )

    book = desk.call("get_order_book", market_id=short)["data"]

    assert (book["market_id"], levels(book["asks"])) == (f"polymarket:{short}00", [(0.3, 1)])
    assert polymarket.asked("/book") == [{"token_id": p.assets("v2")[0]}]


def test_a_book_of_another_market_or_asset_is_refused(desk, clock, polymarket):
    for wrong in (p.book("another"), p.book(SLUG, asset="7" * 77)):
        polymarket.override("/book", lambda _, wrong=wrong: wrong, times=1)

        assert desk.call("get_order_book", market_id=SLUG)["error"] == "upstream_changed"


def test_the_polymarket_fee_is_the_schedules_and_not_the_base_fee(desk, polymarket):
    polymarket.books[SLUG] = [], [("0.13", "500")]

    cost = desk.call("get_order_book", market_id=SLUG, size=25)["data"]["cost"]

    assert (cost["filled"], cost["average_price"], cost["fee"], cost["total"]) == (
        25,
        0.13,
        0.14137,
        3.39137,
    )


@pytest.mark.parametrize(
    ("series", "event", "market", "fee"),
    [
        ({"fee_multiplier": 0}, {}, {}, 0),
        ({}, {}, {}, 1.75),
        ({"fee_type": "quadratic_with_maker_fees"}, {"fee_multiplier_override": 0.5}, {}, 0.875),
        ({}, {"fee_multiplier_override": 0}, {}, 0),
        ({}, {}, {"fee_waiver_expiration_time": at(60)}, 0),
        ({}, {}, {"fee_waiver_expiration_time": at(-60)}, 1.75),
        ({"fee_type": "flat"}, {}, {}, None),
        ({}, {"fee_type_override": "cubic"}, {}, None),
        ({"fee_multiplier": None}, {}, {}, None),
    ],
)
def test_a_kalshi_fee_follows_the_series_unless_the_event_overrides_it(
    desk, kalshi, series, event, market, fee
):
    kalshi.series["KXGULLS"] |= series
    kalshi.add(k.event(**event), k.market(**market))
    kalshi.books[TICKER] = k.book(no=[("0.5000", "500.00")])

    answer = desk.call("get_order_book", market_id=TICKER, size=100)

    assert answer["data"]["cost"]["fee"] == fee
    assert answer["data"]["cost"]["total"] == (None if fee is None else 50 + fee)
    assert ("unknown, not zero" in notes(answer)) is (fee is None)


@pytest.mark.parametrize(
    ("fields", "fee"), [({"feesEnabled": False}, 0), ({"feeSchedule": None}, None)]
)
def test_a_polymarket_fee_is_zero_only_where_the_market_says_so(desk, polymarket, fields, fee):
    polymarket.markets[SLUG] |= fields
    polymarket.books[SLUG] = [], [("0.5", "500")]

    assert desk.call("get_order_book", market_id=SLUG, size=10)["data"]["cost"]["fee"] == fee


def test_a_changed_fee_is_noticed_within_the_hour(desk, clock, kalshi):
    kalshi.books[TICKER] = k.book(no=[("0.5000", "500.00")])
    desk.call("get_order_book", market_id=TICKER, size=100)
    kalshi.series["KXGULLS"]["fee_multiplier"] = 2
    clock.set(at(31))

    assert desk.call("get_order_book", market_id=TICKER, size=100)["data"]["cost"]["fee"] == 3.5


def test_a_cost_walks_past_the_depth_shown_and_stops_where_the_book_does(desk, polymarket):
    polymarket.books[SLUG] = [("0.40", "10"), ("0.30", "20")], []

    answer = desk.call("get_order_book", market_id=SLUG, outcome="No", depth=1, size=100)

    assert answer["data"]["cost"] == {
        "size": 100,
        "filled": 30,
        "average_price": 0.66666667,
        "worst_price": 0.7,
        "amount": 20,
        "fee": 0.33,
        "total": 20.33,
        "average_price_with_fee": 0.67766667,
    }
    assert "takes only 30" in notes(answer)


def test_a_crossed_book_gets_no_cost(desk, polymarket):
    polymarket.books[SLUG] = [("0.6", "10")], [("0.5", "10")]

    answer = desk.call("get_order_book", market_id=SLUG, size=5)

    assert "cost" not in answer["data"]
    assert "crossed" in notes(answer)


def test_yes_never_stands_for_a_team(desk, polymarket):
    polymarket.add(p.event(), p.market("game", outcomes=("Gulls", "Foxés")))

    assert (
        desk.call("get_order_book", market_id="game", outcome="foxes")["data"]["outcome"] == "Foxés"
    )
    assert desk.call("get_order_book", market_id="game", outcome="yes")["alternatives"] == [
        {"outcome": "Gulls"},
        {"outcome": "Foxés"},
    ]


def test_books_are_cached_briefly_and_as_of_reads_only_what_was_stored_by_then(desk, clock, kalshi):
    def best_bid(**arguments):
        return desk.call("get_order_book", market_id=TICKER, **arguments)["data"]["bids"][0][
            "price"
        ]

    kalshi.books[TICKER] = k.book(yes=[("0.4000", "1.00")])
    assert best_bid() == 0.4
    kalshi.books[TICKER] = k.book(yes=[("0.6000", "1.00")])
    assert best_bid() == 0.4
    clock.set(at(-30, seconds=3))

    assert (best_bid(), best_bid(as_of=at(-30, seconds=2))) == (0.6, 0.4)
    assert desk.call("get_order_book", market_id=TICKER, as_of=at(-31))["error"] == "not_found"
    assert len(kalshi.asked("orderbook")) == 2


def test_a_past_cost_does_not_use_a_fee_that_was_learnt_later(desk, clock, save):
    save(p.book(SLUG, asks=[("0.5", "50")]))
    save(p.market(), captured_at=at(-30))

    then, now = (
        desk.call("get_order_book", market_id=SLUG, size=10, as_of=t) for t in (at(-31), None)
    )

    assert (then["data"]["cost"]["fee"], now["data"]["cost"]["fee"]) == (None, 0.125)


def test_with_the_venue_down_the_stored_book_is_served_with_its_age(desk, clock, kalshi):
    kalshi.books[TICKER] = k.book(yes=[("0.4000", "1.00")])
    desk.call("get_order_book", market_id=TICKER)
    kalshi.fail(headers={"retry-after": "60"})
    clock.set(at(0))
    kalshi.requests.clear()

    answer = desk.call("get_order_book", market_id=TICKER)

    assert (answer["data"]["age_seconds"], answer["data"]["stale"]) == (1800, True)
    assert "answered 503" in notes(answer)
    assert len(kalshi.requests) == 1
    assert desk.call("get_order_book", market_id="KXNEVER-SEEN")["error"] == "upstream_unavailable"


@pytest.mark.parametrize(
    ("status", "body"), [(429, {"error": "text"}), (500, {"error": {"code": "x"}}), (503, "plain")]
)
def test_a_passing_failure_is_tried_again(desk, kalshi, status, body):
    kalshi.fail("orderbook", status, body, times=1)

    assert desk.call("get_order_book", market_id=TICKER)["missing"] == []
    assert len(kalshi.asked("orderbook")) == 2


def test_a_market_is_not_called_open_once_its_close_has_passed(desk, clock, kalshi):
    kalshi.markets[TICKER]["close_time"] = at(-29)
    kalshi.books[TICKER] = k.book(no=[("0.5500", "3.50")])
    assert desk.call("get_order_book", market_id=TICKER)["data"]["status"] == "open"
    clock.set(at(-28))
    kalshi.markets[TICKER]["status"] = "closed"

    answer = desk.call("get_order_book", market_id=TICKER)

    assert (answer["data"]["status"], "The market is closed" in notes(answer)) == ("closed", True)


@pytest.mark.parametrize(
    ("stored_ms", "ending", "ask"),
    [
        (None, [], (0.45, 15)),
        (-5000, [], (0.45, 15)),
        (-5000, [(3000, None), (3000, delta("no", "0.55", "1"))], (0.45, 15)),
        (5000, [], (0.3, 1)),
    ],
    ids=["only a tape", "an older book", "a tape that ends in a gap", "a later book"],
)
def test_without_the_venue_the_last_book_held_may_be_a_tapes(
    desk, save, stream, stored_ms, ending, ask
):
    assert stream(
        (0, snapshot()),
        (1000, delta("no", "0.55", "5")),
        (2000, delta("yes", "0.40", "1")),
        *ending,
    )["ok"]
    if stored_ms:
        stored = {"orderbook_fp": {"yes_dollars": [], "no_dollars": [["0.7000", "1.00"]]}}
        assert save(stored, market_id=GULLS, captured_at=t(stored_ms))["ok"]

    answer = desk.call("get_order_book", market_id=GULLS, depth=1)

    assert (levels(answer["data"]["asks"]), answer["data"]["stale"]) == ([ask], True)
    assert "rests on what was stored before" in notes(answer)
    assert desk.call("get_provenance", capture=answer["evidence"][0]["capture"])["ok"]


def test_a_key_is_told_which_venue_it_lacks_and_that_venue_is_not_called(context, kalshi):
    key = key_of("polymarket")

    book = call_as(context, key, "get_order_book", market_id=TICKER)
    found = call_as(context, key, "search_markets", venue="kalshi")

    assert book["message"].endswith("not granted that venue. See get_coverage.")
    assert notes(found).startswith("Kalshi markets: This key is granted no such source.")
    assert kalshi.requests == []
