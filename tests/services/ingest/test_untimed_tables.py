"""When the rows of a table without `observed_at` count as seen. All prices are made up."""

import pytest

from tests.feeds.samples import pair, sheet
from tests.support.clock import at


def quote(source, home, away, /, **changes):
    return pair(home, away, source=source, observed_at="", **changes)


OLD, NEW = quote("Pinnacle", 1.5, 2.7), quote("FanDuel", 1.8, 2.1)


def seen(importer):
    assert importer.kept_out().keys() <= {"pinnacle"}
    return {q["source"]: (q["seen_at"], len(q["outcomes"])) for q in importer.quotes()}


@pytest.mark.parametrize(
    "typed",
    [
        OLD,
        quote("Pinnacle", 1.5, 2.07),
        quote("Pinnacle", 1.05, 2.07),
        quote("Pinnacle", 1.5, "soon"),
        quote("Pinnacle", 1.5, 2.7, home="Guls"),
    ],
)
def test_a_correction_makes_no_row_newer(importer, clock, typed):
    importer.take(sheet(*typed), captured_at=at(-2880))
    importer.take(sheet(*typed, *NEW))
    clock.set(at(-20))

    importer.take(sheet(*OLD, *NEW), replace=True)

    assert seen(importer) == {"pinnacle": (at(-2880), 2), "fanduel": (at(-30), 2)}


@pytest.mark.parametrize(
    "rows", [[*NEW, *OLD], [OLD[1], *NEW, OLD[0]], [*quote("Pinnacle", "1.50", "2.70"), *NEW]]
)
def test_a_row_keeps_its_time_wherever_it_moves_and_however_it_is_spelled(importer, rows):
    importer.take(sheet(*OLD), captured_at=at(-2880))

    report = importer.take(sheet(*rows))

    assert seen(importer) == {"pinnacle": (at(-2880), 2), "fanduel": (at(-30), 2)}
    assert "2 row(s) keep the time of an earlier import, and 2 count from" in report["notes"][0]


def test_a_quote_of_which_one_side_was_typed_over_is_new_as_a_whole(importer):
    importer.take(sheet(*OLD), captured_at=at(-2880))

    importer.take(sheet(*quote("Pinnacle", 1.5, 2.6)))

    assert seen(importer) == {"pinnacle": (at(-30), 2)}


def test_the_same_bytes_can_be_given_another_time(importer):
    importer.take(sheet(*OLD))

    importer.take(sheet(*OLD), captured_at=at(-90), replace=True)

    assert seen(importer) == {"pinnacle": (at(-90), 2)}
