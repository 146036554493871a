import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsdesk.model.amounts import ONE, micros
from oddsdesk.model.contracts import FeeSchedule, Series
from oddsdesk.model.trading import Level
from oddsdesk.pricing.books import BookFill, book_of, other_outcome, walk
from oddsdesk.pricing.fees import taker_fee
from oddsdesk.venues.kalshi.fees import schedule_of
from tests.support.paths import PRIVATE_DATA

LEVELS = st.lists(st.builds(Level, st.integers(1, ONE - 1), st.integers(0, 1000 * ONE)), max_size=8)


def fill(size, price):
    return BookFill((Level(micros(Decimal(price)), micros(Decimal(size))),))


def kalshi_fee(size, price, multiplier, **options):
    series = Series("KX", "", fee_type="quadratic", fee_multiplier=Decimal(multiplier))
    return taker_fee(schedule_of(series, None), fill(size, price), **options)


@pytest.mark.parametrize(
    ("size", "price", "multiplier", "direct", "through_a_broker"),
    [
        ("100", "0.50", "1", "1.75", "1.75"),
        ("10", "0.27", "1", "0.138", "0.14"),
        ("1", "0.52", "0.5", "0.0088", "0.01"),
        ("227.27", "0.001", "1", "0.01593", "0.02273"),
    ],
)
def test_kalshi_rounds_the_cost_with_its_fee_up(size, price, multiplier, direct, through_a_broker):
    assert kalshi_fee(size, price, multiplier) == Decimal(direct)
    assert kalshi_fee(size, price, multiplier, whole_cents=True) == Decimal(through_a_broker)


@pytest.mark.private_data
def test_kalshis_recorded_fees_are_reproduced_but_for_one_under_its_older_rounding():
    fills = json.loads((PRIVATE_DATA / "kalshi/current/fee_vectors.json").read_text())

    errors = [
        kalshi_fee(f["count_fp"], f["price_dollars"], f["multiplier"]) - Decimal(f["fee_cost"])
        for f in fills
    ]

    assert sorted(errors) == [Decimal("-0.0001")] + [0] * 30


@pytest.mark.private_data
def test_polymarkets_recorded_fees_are_reproduced():
    fills = json.loads((PRIVATE_DATA / "polymarket/clob/fee_vectors.json").read_text())

    fees = [
        taker_fee(FeeSchedule("polymarket", Decimal(f["rate"])), fill(f["shares"], f["price"]))
        for f in fills
    ]

    assert (len(fees), fees) == (21, [Decimal(each["fee"]) for each in fills])


@given(LEVELS, LEVELS, st.integers(1, 5000 * ONE))
def test_a_walk_takes_the_cheapest_and_no_more_than_is_offered(bids, asks, size):
    book = book_of(bids, asks)

    taken = walk(book.asks, size)

    assert taken.size == min(size, sum(level.size for level in asks))
    assert taken.levels[:-1] == tuple(sorted(book.asks))[: max(len(taken.levels) - 1, 0)]
    assert other_outcome(book) == book_of(*other_outcome(book))
    assert other_outcome(other_outcome(book)) == book
