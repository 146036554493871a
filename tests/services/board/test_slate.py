"""The slate loader reads any number of games at the cost of one, and agrees with `get_board`."""

from datetime import datetime, timedelta

import pytest

from oddsdesk.model.names import event_id_of
from oddsdesk.model.time import DAY, parse_instant
from oddsdesk.services.board.offers import load_markets, price_markets
from oddsdesk.services.games import Linker
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.lines import lines_of
from oddsdesk.services.odds.slate import SlateLoader
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.games import AWAY, HOME, at_books, at_kalshi, at_polymarket, offers
from tests.support.payloads import market
from tests.support.statements import counting

MINUTES_APART = 2 * 24 * 60
MARKETS = (
    market("h2h", (HOME, 1.6), (AWAY, 2.4)),
    market("totals", ("Over", 1.9, 220.5), ("Under", 1.9, 220.5)),
    market("spreads", (HOME, 1.9, -3.5), (AWAY, 1.9, 3.5)),
)


def ticker(number):
    day = datetime.fromisoformat(at(0)) + timedelta(minutes=number * MINUTES_APART)
    return f"KXNBAGAME-{day:%y%b%d}BOSLAL".upper()


def hold_games(hold, save, numbers):
    """Hold games whose first prices have two books, and whose last before the start have one."""

    def listed(books):
        return [
            at_books(
                *MARKETS[: 3 if n else 2],
                key=f"game-{n}",
                starts=at(n * MINUTES_APART),
                books=books,
            )
            for n in numbers
        ]

    events = [at_kalshi(ticker(number)) for number in numbers]
    catalogue = {"events": [each["events"][0] for each in events], "series": events[0]["series"]}
    hold(listed(["north", "south"]), catalogue, seen=at(-50))
    for number in numbers:
        book = k.book([("0.59", "900")], [("0.40", "900")])
        assert save(book, market_id=f"kalshi:{ticker(number)}-LAL", captured_at=at(-49))["ok"]
    hold(listed(["north"]), catalogue, seen=at(-32))


@pytest.fixture(autouse=True)
def _opened(context):
    """A store checks its schema in its first transaction, which must not be counted."""
    with context.store.read():
        pass


def priced_slate(context, ids, *, now, as_of=None, reference=None):
    with context.store.read() as db:
        linker = Linker(db, now, as_of)
        slate = SlateLoader(linker)
        games = slate.load(linker.as_known(linker.find_all(ids)), "all", reference)
        lines = [line for game in games for view in game.views for line in lines_of(view)]
        loaded = load_markets(slate, lines)
    prices = {game.event: BetPrices(game.views, reference=reference) for game in games}
    return price_markets(context, loaded, prices, stake=100)


@pytest.mark.parametrize("most", [10, pytest.param(100, marks=pytest.mark.slow)])
def test_more_games_and_market_types_take_no_more_statements(context, hold, save, clock, most):
    hold_games(hold, save, range(most))
    ways = {
        "now": {"now": clock()},
        "as_of": {"now": clock(), "as_of": parse_instant(at(-45))},
        "closes": {"now": clock() + 300 * DAY, "reference": ["books"]},
    }

    for way, arguments in ways.items():
        costs = []
        for count in (1, 10, most):
            ids = [f"game-{number}" for number in range(count)]
            with counting() as seen:
                slate = priced_slate(context, ids, **arguments)
            costs.append(seen)
            winners = [each for each in slate if each.market.view.market_type == "h2h"]
            assert (len(winners), len(slate)) == (count, 3 * count - 1)
            for each in winners:
                (kalshi,) = (offer for offer, _ in each.offers["home"] if offer.source == "kalshi")
                assert each.fair["home"].basis == "quoted", way
                # The fee schedule was last read after `as_of`, so it is unknown for then.
                after_fee = pytest.approx(1 / (0.6 + 0.07 * 0.6 * 0.4), abs=1e-5)
                assert kalshi.odds == (None if way == "as_of" else after_fee)
                assert kalshi.order.depth.extent == ("book" if way == "as_of" else "top")
        one, ten, all_games = (cost["statements"] for cost in costs)
        # The whole slate saves the statement that reads games near its own but outside it.
        assert one >= ten >= all_games > 0, way
        assert [cost["transactions"] for cost in costs] == [1, 1, 1]


def test_games_that_only_a_venue_lists_take_no_more_statements(context, hold, clock):
    events = [at_kalshi(ticker(number)) for number in range(10)]
    hold({"events": [each["events"][0] for each in events], "series": events[0]["series"]})
    ids = [event_id_of("kalshi", ticker(number)) for number in range(10)]

    with counting() as one:
        priced_slate(context, ids[:1], now=clock(), as_of=clock())
    with counting() as ten:
        slate = priced_slate(context, ids, now=clock(), as_of=clock())

    assert [each.offers["home"][0].offer.source for each in slate] == ["kalshi"] * 10
    assert ten == one


def test_a_board_is_one_transaction_and_rounds_the_slates_offers(desk, context, hold, clock):
    hold(at_books(), at_kalshi(), at_polymarket())

    with counting() as seen:
        board = offers(desk.call("get_board", event_id="game-1"))
    (exact,) = priced_slate(context, ["game-1"], now=clock())

    assert seen["transactions"] == 2  # The pipeline reads the profile in the other.
    assert [(offer.source, round(offer.odds, 6)) for offer, _ in exact.offers["home"]] == [
        (source, offer["odds"]) for source, offer in board.items()
    ]
    assert exact.offers["home"][0].offer.odds != board["kalshi"]["odds"]


@pytest.mark.parametrize(("stake", "best"), [(100, ["kalshi"]), (5000, ["north", "south"])])
def test_the_best_offers_are_the_highest_that_fill_the_stake(desk, hold, stake, best):
    hold(at_books(), at_kalshi())

    board = offers(desk.call("get_board", event_id="game-1", stake=stake))

    assert [source for source, offer in board.items() if offer["is_best"]] == best
