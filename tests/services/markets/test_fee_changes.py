"""A fee change that Kalshi has announced applies from its own time."""

import pytest

from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.venues import TICKER, notes


@pytest.fixture(autouse=True)
def book(kalshi):
    kalshi.books[TICKER] = k.book(no=[("0.5000", "100.00")])


def of_series(minutes, multiplier, ticker="KXGULLS", fee_type="quadratic"):
    change = {"series_ticker": ticker, "fee_type": fee_type, "fee_multiplier": multiplier}
    return change | {"id": "made-up", "scheduled_ts": at(minutes)}


def of_event(minutes, multiplier, ticker="KXGULLS-25"):
    override = {
        "fee_type_override": multiplier and "quadratic",
        "fee_multiplier_override": multiplier,
    }
    names = {"id": "made-up", "event_ticker": ticker, "series_ticker": "KXGULLS"}
    return names | override | {"scheduled_ts": at(minutes)}


def cost(desk, **arguments):
    return desk.call("get_order_book", market_id=TICKER, size=100, **arguments)


def fees_at(desk, clock, *times):
    return [(clock.set(time), cost(desk))[1]["data"]["cost"]["fee"] for time in times]


def test_a_series_fee_changes_at_the_announced_second(desk, clock, kalshi):
    kalshi.series_fee_changes = [
        of_series(-28, 2),
        of_series(-29, 0.5),
        of_series(-29, 9, "KXOTHER"),
    ]

    fees = fees_at(desk, clock, at(-30), at(-29, seconds=-1), at(-29), at(-28))

    assert fees == [1.75, 1.75, 0.875, 3.5]
    assert len(kalshi.asked("fee_changes")) == 2


def test_an_events_override_is_set_and_then_cleared(desk, clock, kalshi):
    kalshi.page_size = 1
    kalshi.event_fee_changes = [
        of_event(-29, 3, "KXGULLS-26"),
        of_event(-28, 2),
        of_event(-27, None),
    ]

    assert fees_at(desk, clock, at(-30), at(-29), at(-28), at(-27)) == [1.75, 1.75, 3.5, 1.75]


def test_a_change_from_before_the_schedule_was_read_does_not_outrank_it(desk, clock, kalshi):
    kalshi.series_fee_changes = [of_series(-900, 2)]

    assert fees_at(desk, clock, at(-30)) == [1.75]


def test_late_news_of_a_change_and_of_its_withdrawal_is_read_within_minutes(desk, clock, kalshi):
    fees = fees_at(desk, clock, at(-30))
    kalshi.series_fee_changes = [of_series(-26, 2), of_series(-18, 3)]
    fees += fees_at(desk, clock, at(-24))
    kalshi.series_fee_changes.pop()

    assert fees + fees_at(desk, clock, at(-18)) == [1.75, 3.5, 3.5]


def test_a_past_cost_has_the_fee_of_its_time_and_cites_the_announcement(desk, clock, kalshi):
    kalshi.series_fee_changes = [of_series(-29, 2)]
    fees_at(desk, clock, at(-30), at(-20))

    before, after = (cost(desk, as_of=at(-29, seconds=offset)) for offset in (-1, 1))

    assert (before["data"]["cost"]["fee"], after["data"]["cost"]["fee"]) == (1.75, 3.5)
    (cited,) = (each for each in after["evidence"] if each not in before["evidence"])
    assert desk.call("get_provenance", capture=cited["capture"])["ok"]


def test_a_change_to_an_unknown_fee_type_makes_the_fee_unknown(desk, clock, kalshi):
    kalshi.series_fee_changes = [of_series(-29, 1, fee_type="flat")]

    assert fees_at(desk, clock, at(-30), at(-29)) == [1.75, None]


@pytest.mark.parametrize("fault", ["down", "renamed", "malformed"])
def test_announcements_that_cannot_be_read_are_noted_and_cost_nothing_else(desk, kalshi, fault):
    if fault == "down":
        kalshi.fail("fee_changes", 403)
    elif fault == "renamed":
        kalshi.override("fee_changes", lambda _: {"changes": []})
    else:
        kalshi.series_fee_changes = [of_series(-29, -1)]

    answers = [cost(desk), cost(desk)]

    assert [answer["data"]["cost"]["fee"] for answer in answers] == [1.75, 1.75]
    assert all("announced fee changes" in notes(answer) for answer in answers)
    assert len(kalshi.asked("fee_changes")) == 1
