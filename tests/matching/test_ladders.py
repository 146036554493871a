"""Which markets of an event are one ladder. A false one would make a false arbitrage."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from oddsdesk.matching.event_structure import structure_of
from oddsdesk.matching.ladders import ladders_in
from oddsdesk.model.contracts import Contract, Terms, VenueEvent


def markets(*titles, label=False, rules="", **fields):
    named = ({"title": "What is it?", "label": t} if label else {"title": t} for t in titles)
    return [
        (Contract(str(n), "kalshi", "open", **texts | fields), Terms(rules=rules))
        for n, texts in enumerate(named)
    ]


def hardest_first(*titles, **options):
    return [each.hardest_first for each in ladders_in(markets(*titles, **options), exclusive=False)]


@pytest.mark.parametrize(
    "titles",
    [
        ("Will gold be above $3,000 on May 5?", "Will gold be above $900 on May 5?"),
        ("Will gold be below $900 on May 5?", "Will gold be below $3,000 on May 5?"),
        ("Will gold reach $1.2m in 2027?", "Will gold reach $950k in 2027?"),
        ("Will gold dip to $800 in May?", "Will gold dip to $900 in May?"),
        ("Will there be at least 2 storms?", "Will there be at least 1 storm?"),
        ("Ferry back by December 31, 2026?", "Ferry back by March 1, 2027?"),
        ("Ferry back before 2027?", "Ferry back before Jul 2027?"),
    ],
)
def test_the_first_implies_the_second_in_either_order(titles):
    assert hardest_first(*titles) == [["0", "1"]]
    assert hardest_first(*titles[::-1]) == [["1", "0"]]


@pytest.mark.parametrize(
    "titles",
    [
        ("Will gold be above $900 on May 5?", "Will gold be above $950 on May 6?"),
        ("Will the song chart at #1 or higher?", "Will the song chart at #10 or higher?"),
        *(
            (f"Will {what} by March 31, 2026?", f"Will {what} by June 30, 2026?")
            for what in (
                "the truce hold",
                "Velmora avoid a recession",
                "the Gulls be undefeated",
                "there be fewer than 5 storms",
                "Acme be the largest firm",
            )
        ),
        ("Will gold be above $900?", "Will silver be above $950?"),
        ("Will gold be above $900?", "Will gold be below $950?"),
        ("Will gold not go above $900?", "Will gold not go above $950?"),
        (
            "Will the best seed to reach the final be a 9?",
            "Will the best seed to reach the final be a 8?",
        ),
        ("Will Ward be the first to reach 100 wins?", "Will Ward be the first to reach 200 wins?"),
        ("Will Ward still be mayor by May 1, 2027?", "Will Ward still be mayor by June 1, 2027?"),
        ("Will the truce hold through May 1, 2027?", "Will the truce hold through June 1, 2027?"),
        ("Ferry back by March 31?", "Ferry back by December 31?"),
        ("Ferry back in March 2027?", "Ferry back in April 2027?"),
    ],
)
def test_markets_that_only_look_alike_are_no_ladder(titles):
    assert hardest_first(*titles) == []


def test_a_deadline_with_no_year_takes_it_from_the_rules():
    held = [
        markets(f"Ferry back by {day}?", rules=f"It resolves to Yes if it sails by {day}, {year}.")[
            0
        ]
        for day, year in (("March 31", 2027), ("December 31", 2026))
    ]
    held[1][0].market_id = "1"

    assert ladders_in(held, exclusive=False)[0].hardest_first == ["1", "0"]


@pytest.mark.parametrize(
    ("labels", "covers"),
    [
        (("79° or below", "80° to 81°", "82° or above"), True),
        (("<$100b", "$100\N{EN DASH}200b", "$200b+"), True),
        (("0", "1", "2 or more"), True),
        (("79° or below", "82° to 83°", "84° or above"), False),
        (("80° to 81°", "82° to 83°", "84° or above"), False),
        (("Below 2.0%", "2.0% to 2.4%", "2.8% or above"), False),
    ],
)
def test_ranges_are_exhaustive_only_if_they_leave_no_value_out(labels, covers):
    event = VenueEvent("e", "kalshi", "E", "E", "What is it?", exclusive=True)

    structure = structure_of(event, markets(*labels[::-1], label=True))

    (ladder,) = structure.ladders
    assert [rung.market_id for rung in ladder.rungs] == ["2", "1", "0"]
    assert ladder.hardest_first == []
    assert bool(structure.why_exhaustive) == covers


@pytest.mark.parametrize(
    ("labels", "rules", "listed", "is_exhaustive"),
    [
        (("Ward", "Other"), 'If nobody listed wins, it resolves to "Other".', 2, True),
        (("Ward", "Lee"), "Exactly one market will resolve to Yes.", 2, True),
        (("Ward", "Lee"), 'If nobody listed wins, it resolves to "Other".', 2, False),
        (("Ward", "Other"), 'If nobody listed wins, it resolves to "Other".', 3, False),
        (("Ward", "Other"), 'If nobody listed wins, it resolves to "Other".', None, False),
        (("Ward", "Other"), "It resolves to Yes if this one wins.", 2, False),
    ],
)
def test_a_field_is_exhaustive_only_if_its_rules_say_so_and_all_is_held(
    labels, rules, listed, is_exhaustive
):
    event = VenueEvent("e", "kalshi", "E", "E", "Who?", exclusive=True, markets_listed=listed)

    structure = structure_of(event, markets(*labels, label=True, rules=rules))

    assert bool(structure.why_exhaustive) == is_exhaustive


def test_a_count_is_given_by_its_whole_values():
    (ladder,) = ladders_in(markets("Over 2.5 goals?", "Over 3.5 goals?"), exclusive=False)

    assert [rung.low for rung in ladder.rungs] == [Decimal(3), Decimal(4)]


def test_a_ladder_whose_prices_all_run_the_other_way_was_misread():
    titles = "Will approval reach 40% in 2026?", "Will approval reach 30% in 2026?"

    def priced(*cents):
        its = zip(titles, cents, strict=True)
        held = [markets(title, bid=n * 10_000, ask=n * 10_000)[0] for title, n in its]
        held = [(replace(it, market_id=str(n)), terms) for n, (it, terms) in enumerate(held)]
        return ladders_in(held, exclusive=False)

    assert (len(priced(80, 10)), len(priced(45, 40))) == (0, 1)


@pytest.mark.parametrize(
    ("titles", "rules"),
    [
        (("Will the rate be below 3.75%?", "Will the rate be above 3.75%?"), ""),
        (("Will Venn win by less than 5%?", "Will Venn win by 5% or more?"), ""),
        (
            ("Will Acme list at less than $80B?", "Will Acme list at $80B or more?"),
            'If no listing occurs by June, this market will resolve to "No IPO".',
        ),
    ],
)
def test_ranges_that_may_all_lose_are_not_exhaustive(titles, rules):
    assert structure_of(None, markets(*titles, rules=rules)).why_exhaustive is None
    assert structure_of(None, markets("Is it less than 5%?", "Is it 5% or more?")).why_exhaustive
