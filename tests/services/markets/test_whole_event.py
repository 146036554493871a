"""`get_event`, and an event in place of its one market."""

import json

import pytest

from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.events import listing, serve
from tests.support.paths import SPORTSBOOKS
from tests.support.programs import ask, connect_in_process, run
from tests.support.venues import every_page

TIDE = "KXTIDE-25"
ABOVE = {"Above 10": (9, 11), "Above 2": (89, 91), "Above 4": (59, 61), "Above 6": (39, 41)}
RANGES = {"80° to 81°": (49, 51), "79° or below": (19, 21), "82° or above": (29, 31)}


@pytest.fixture
def hold(save):
    def hold(*arguments, **options):
        assert save(listing(TIDE, "How high is it?", *arguments, **options), captured_at=at(-31))[
            "ok"
        ]

    return hold


def event(desk, **arguments):
    answer = desk.call("get_event", **arguments or {"event_id": TIDE})
    assert answer["ok"], answer
    data = answer["data"]
    return data | {
        "rows": [dict(zip(data["columns"], row, strict=True)) for row in data["markets"]]
    }


def test_a_ladder_comes_in_strike_order_with_its_median(desk, hold):
    hold(ABOVE)

    found = event(desk)

    assert [(row["low"], row["probability"]) for row in found["rows"]] == [
        (2, 0.9),
        (4, 0.6),
        (6, 0.4),
        (10, 0.1),
    ]
    (ladder,) = found["ladders"]
    assert (ladder["kind"], ladder["median"], ladder["percentiles"]["25"]) == ("above", 5, 3)
    assert (found["exclusive"], found["sums"], found["contradictions"]) == (False, None, [])
    first = found["id_prefix"] + found["rows"][0]["id"]
    assert event(desk, market_id=first) == found
    assert "M1  2" in run("call", "get_event", f"event_id={TIDE}").stdout


def test_rungs_that_contradict_each_other_are_named_with_the_gap_after_fees(desk, hold):
    hold(ABOVE | {"Above 10": (70, 72)})

    found = event(desk)

    (wrong,) = found["contradictions"]
    assert wrong["market_ids"] == [f"kalshi:{TIDE}-M3", f"kalshi:{TIDE}-M0"]
    fees = 0.07 * (0.41 * 0.59 + 0.3 * 0.7)
    assert (wrong["gap"], wrong["gap_after_fees"]) == (0.29, pytest.approx(0.29 - fees, abs=2e-4))
    chances = [row["probability"] for row in found["rows"]]
    assert chances == sorted(chances, reverse=True)


def test_ranges_are_summed_after_fees(desk, hold):
    hold(RANGES, exclusive=True)

    found = event(desk)

    assert [row["probability"] for row in found["rows"]] == [0.2, 0.5, 0.3]
    assert (found["exhaustive"], found["sums"]["bids"], found["sums"]["asks"]) == (True, 0.97, 1.03)
    fees = 0.07 * sum(p * (1 - p) for p in (0.21, 0.51, 0.31))
    assert found["sums"]["asks_after_fees"] == pytest.approx(1.03 + fees, abs=3e-4)


def test_a_field_that_sums_under_one_is_no_contradiction_but_one_over_is(desk, hold, save):
    hold({"Ward": (20, 21), "Lee": (50, 51)}, exclusive=True)
    found = event(desk)
    assert [row["label"] for row in found["rows"]] == ["Lee", "Ward"]
    assert (found["exhaustive"], found["contradictions"]) == (False, [])

    save(
        listing(TIDE, "How high is it?", {"Ward": (55, 56), "Lee": (50, 51)}, exclusive=True),
        captured_at=at(-30),
    )

    assert [(it["buy"], it["gap"]) for it in event(desk)["contradictions"]] == [("No", 0.05)]


def test_wide_prices_give_no_distribution(desk, hold):
    hold(dict.fromkeys(RANGES, (1, 99)), exclusive=True)

    found = event(desk)

    assert (found["ladders"][0]["median"], "probability" in found["columns"]) == (None, False)


def test_a_long_event_is_paged_whole(desk, hold):
    hold({f"Runner {n} of the long field": (0, 1) for n in range(250)}, exclusive=True)

    pages = every_page(desk, "get_event", event_id=TIDE)

    labels = [row[1] for page in pages for row in page["data"]["markets"]]
    assert labels == [f"Runner {n} of the long field" for n in range(250)]


def test_an_event_that_is_not_held_is_fetched_whole_from_one_of_its_markets(desk, kalshi):
    serve(kalshi, listing(TIDE, "How high is it?", ABOVE))

    assert len(event(desk, market_id=f"{TIDE}-M2")["rows"]) == 4
    assert desk.call("get_event", event_id="KXNONE-25")["error"] == "not_found"
    assert desk.call("get_event")["error"] == "invalid_argument"


def test_an_event_with_one_market_stands_for_it_and_one_with_more_does_not(desk, save, hold):
    hold({"Yes": (40, 42)})
    two = listing("KXTWO-25", "Who?", {"Ward": (1, 2), "Lee": (3, 4)})
    loose = {"markets": [k.market("KXLOOSE-25-A")]}
    assert all(save(each, captured_at=at(-31))["ok"] for each in (two, loose))

    for name in (TIDE, event(desk)["event_id"]):
        about = desk.call("get_market_context", market_id=name)["data"]
        assert about["market_id"] == f"kalshi:{TIDE}-M0"
    assert len(desk.call("get_market_context", market_id="KXTWO-25")["alternatives"]) == 2
    unsure = desk.call("get_market_context", market_id="KXLOOSE-25")
    assert "the event's other markets" in [note["what"] for note in unsure["missing"]]


@pytest.mark.private_data
@pytest.mark.anyio
async def test_a_real_ladder_of_75_rungs_takes_under_4_kb(desk):
    path = SPORTSBOOKS.parent / "kalshi" / "current" / "markets_eth_ranges.json"
    assert desk.import_file(path, captured_at=at(-31))["ok"]

    async with connect_in_process() as client:
        answer = await ask(client, "get_event", event_id="KXETH-26JUL1016")

    data = answer["data"]
    assert len(json.dumps(answer, separators=(",", ":"))) < 4000
    assert [row[1] for row in data["markets"]] == [None, *range(1030, 2491, 20)]
    assert 1770 < data["ladders"][0]["median"] < 1790
    assert sum(row[-1] for row in data["markets"]) == pytest.approx(1, abs=0.005)


def test_ranges_have_no_distribution_while_some_chance_lies_outside_them(desk, hold):
    hold({"No reading": (30, 32)} | RANGES, exclusive=True)

    found = event(desk)

    assert ("probability" in found["columns"], found["ladders"][0]["median"]) == (False, None)
