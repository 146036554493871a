"""`find_arbitrage` beyond games, and the matching of the whole catalogue that it rests on."""

from decimal import Decimal

import pytest

from oddsdesk.model.contracts import ContractFilters
from oddsdesk.operations.caller import Caller
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.account.keys import create_key
from oddsdesk.services.matches.overrides import override
from oddsdesk.services.matches.searches import CatalogueSearches, Searches
from oddsdesk.services.matches.whole_catalogue import match_all, matching_job
from tests.support import games
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.events import listing, serve
from tests.support.programs import ask, connect_in_process, run, run_json
from tests.support.venues import notes

BRIDGE, SURE = "KXBRIDGE-25", "Will the Harbour Bridge reopen in 2025?"
LIKELY = "Will the Harbour Bridge successfully reopen in 2025?"
AT_KALSHI, AT_POLYMARKET = f"kalshi:{BRIDGE}-M0", p.market_id("bridge")


def bridge(question=SURE, bid=0.55, ask=0.57, **fields):
    """Kalshi asks 42 cents for Yes, on 60 contracts."""
    market = p.market("bridge", question, bestBid=bid, bestAsk=ask, endDate=at(14_400), **fields)
    return listing(BRIDGE, SURE, {"Yes": (40, 42)}, size=60), p.event(markets=[market])


def arbs(desk, **arguments):
    answer = desk.call("find_arbitrage", **arguments)
    assert answer["ok"], answer
    return answer


def orders(row):
    return [(leg["market_id"], leg["buy"], leg["contracts"]) for leg in row["legs"]]


def matched(context, **options):
    return match_all(context, progress=lambda done, total: None, **{"again": False} | options)


def test_yes_here_and_no_there_is_sized_to_the_depth_after_both_fees(desk, hold):
    hold(*bridge())

    (row,) = arbs(desk)["data"]

    cost = 60 * (0.42 + 0.45 + 0.07 * 0.42 * 0.58 + 0.05 * 0.45 * 0.55)
    assert orders(row) == [(AT_KALSHI, "Yes", 60), (AT_POLYMARKET, "No", 60)]
    assert row["return_pct"] == pytest.approx(100 * (60 / cost - 1), abs=0.03)
    assert (row["kind"], row["structure"], row["likely"]) == ("arbitrage", "matched", False)
    assert (row["gap"], row["days_to_settle"]) == (15, 10)
    assert {"partial_fill", "unknown_depth"} <= {each["code"] for each in row["caveats"]}


def test_a_gap_that_fees_close_is_no_arbitrage_but_is_a_disagreement(desk, hold):
    hold(*bridge(bid=0.43, ask=0.47))

    none, gaps = arbs(desk), arbs(desk, kind="gap")

    assert (none["data"], none["meta"]["left_out"]) == ([], {"fees_or_depth": 1})
    assert "1 matched pair(s)" in notes(none)
    assert [(row["kind"], row["gap"], row["return_pct"] < 0) for row in gaps["data"]] == [
        ("gap", 4, True)
    ]


def test_an_inverse_pair_buys_yes_at_both(desk, hold):
    hold(*bridge("Will the Harbour Bridge not reopen in 2025?", 0.43, 0.45))

    assert [buy for _, buy, _ in orders(arbs(desk)["data"][0])] == ["Yes", "Yes"]


def test_a_likely_pair_appears_only_when_asked_for_until_a_person_rules(desk, context, hold):
    hold(*bridge(LIKELY, description="It resolves to Yes if cars cross. Bicycles do not count."))

    hidden, (row,) = arbs(desk), arbs(desk, include_likely=True)["data"]
    (compared,) = desk.call("compare_venues", market_id=AT_KALSHI)["data"]

    assert (hidden["data"], "include_likely=true" in notes(hidden)) == ([], True)
    assert (row["likely"], row["caveats"][0]["code"]) == (True, "likely")
    assert (compared["relation"], compared["likely"]) == ("unsure", "same")
    assert compared["prices"][0]["other"]["ask"] == 0.57
    assert compared["sentences"]["other"][-1] == "Bicycles do not count."
    override(context, AT_KALSHI, AT_POLYMARKET, "same")
    assert [row["likely"] for row in arbs(desk)["data"]] == [False]
    override(context, AT_KALSHI, AT_POLYMARKET, "different")
    assert arbs(desk, include_likely=True)["data"] == []


def test_a_likely_pair_gives_way_to_a_better_match_that_comes_later(desk, context, hold):
    hold(*bridge(LIKELY))
    assert matched(context) == {"read": 2, "sure": 0, "likely": 1}

    hold(p.market("twin", SURE))

    assert matched(context) == {"read": 1, "sure": 1, "likely": 0}
    rows = desk.call("compare_venues", market_id=AT_KALSHI)["data"]
    assert [(row["relation"], row["likely"]) for row in rows] == [("same", None), ("unsure", None)]


def test_only_what_is_reworded_is_matched_again(desk, context, hold):
    hold(*bridge(), seen=at(-33))
    assert matched(context)["read"] == 2

    hold(*bridge(bid=0.6, ask=0.62, volumeNum=10**6), seen=at(-32))
    assert matched(context) == {"read": 0, "sure": 1, "likely": 0}

    hold(bridge("Will the Harbour Bridge reopen in 2026?")[1])
    assert matched(context) == {"read": 1, "sure": 0, "likely": 0}
    assert run_json("match", "--again")["data"]["read"] == 2


def test_a_server_goes_on_matching_once_a_scan_has_asked(desk, context, hold):
    def pairs_after_a_step():
        matching_job(context).step()
        if thread := context.jobs.running("matching"):
            thread.join()
        with context.store.read() as db:
            return len(list(db.matches.open_pairs()))

    hold(*bridge())
    assert pairs_after_a_step() == 0
    arbs(desk)
    hold(p.market("twin", SURE))

    assert pairs_after_a_step() == 2


def test_old_prices_and_unknown_fees_are_left_out_and_counted(desk, hold):
    at_kalshi, at_polymarket = bridge()
    hold({"events": at_kalshi["events"]}, at_polymarket, seen=at(-90))

    assert arbs(desk)["meta"]["left_out"] == {"stale": 1}
    assert arbs(desk, max_age_seconds=7200)["meta"]["left_out"] == {"unknown_fee": 1}
    (gap,) = arbs(desk, kind="gap", max_age_seconds=7200)["data"]
    assert (gap["kind"], gap["caveats"][-1]["code"]) == ("gap", "unknown_fee")


def test_a_pair_with_no_price_on_one_side_is_counted(desk, hold):
    hold(*bridge(bid=None, ask=None))

    assert arbs(desk, kind="gap")["meta"]["left_out"] == {"no_quotes": 1}


def test_a_key_sees_no_pair_with_a_hidden_venue(desk, context, hold):
    hold(*bridge())
    assert len(arbs(desk)["data"]) == 1
    key = create_key(context, "local", ["scan"], ["kalshi"])[1]

    answer = Pipeline(context, place="hosted").call("find_arbitrage", {}, Caller(key))

    assert (answer["data"], answer["meta"]["pairs_searched"]) == ([], 0)


@pytest.mark.parametrize(
    ("prices", "exclusive", "structure", "buys", "pays"),
    [
        ({"Above 2": (50, 52), "Above 4": (62, 64)}, False, "ladder", ["Yes", "No"], (1, 2)),
        (
            {"Gulls": (60, 62), "Foxes": (55, 57), "Stags": (0, 2)},
            True,
            "exclusive",
            ["No"] * 2,
            (1, 2),
        ),
        (
            {"Below 3": (20, 22), "3 to 5": (30, 32), "Above 5": (30, 32)},
            True,
            "exhaustive",
            ["Yes"] * 3,
            (1, 1),
        ),
    ],
)
def test_a_set_inside_one_event_pays_in_every_result(
    desk, hold, prices, exclusive, structure, buys, pays
):
    hold(listing("KXTIDE-25", "How high is it?", prices, exclusive=exclusive))

    (row,) = arbs(desk, category="weather")["data"]

    (count,) = {leg["contracts"] for leg in row["legs"]}
    assert (row["structure"], [leg["buy"] for leg in row["legs"]]) == (structure, buys)
    assert 98 < row["stake"] <= 100
    returns = [100 * (count * each / row["stake"] - 1) for each in pays]
    assert [row["return_pct"], row["best_return_pct"]] == pytest.approx(returns, abs=0.03)
    assert arbs(desk, event_id=row["event_id"])["data"] == [row]


@pytest.mark.parametrize(("starts", "found"), [(0, ["game"]), (-60, [])])
def test_a_games_own_set_is_found_once_and_not_in_play(desk, hold, starts, found):
    sides = {"Los Angeles L": (60, 62), "Boston": (52, 54)}
    listed = listing(games.GAME, "Boston at Los Angeles L", sides, exclusive=True)
    milestone = {"id": "m", "start_date": at(starts), "related_event_tickers": [games.GAME]}
    for market, code in zip(listed["events"][0]["markets"], ("LAL", "BOS"), strict=True):
        market["ticker"] = f"{games.GAME}-{code}"
    hold(listed | {"milestones": [milestone]})

    assert [row["structure"] for row in arbs(desk, kind="arbitrage")["data"]] == found


def test_cheap_outcomes_that_may_all_lose_are_no_arbitrage(desk, hold):
    hold(listing("KXRACE-25", "Who wins?", {"Gulls": (20, 22), "Foxes": (30, 32)}, exclusive=True))

    answer = arbs(desk)

    assert (answer["data"], answer["meta"]["sets_searched"]) == ([], 1)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"kind": "gap", "sport": "NBA"}, "invalid_argument"),
        ({"category": "Weather", "as_of": at(-31)}, "invalid_argument"),
        ({"category": "Knitting"}, "not_found"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(desk, hold, arguments, error):
    hold(*bridge())

    assert desk.call("find_arbitrage", **arguments)["error"] == error


def test_the_live_book_decides_and_not_the_listing(desk, hold, kalshi, polymarket):
    at_kalshi, at_polymarket = bridge()
    hold(at_kalshi, at_polymarket)
    serve(kalshi, at_kalshi)
    polymarket.add(p.event(), *at_polymarket["markets"])
    polymarket.books["bridge"] = [("0.30", "900"), ("0.55", "25")], [("0.57", "900")]

    (row,) = arbs(desk)["data"]

    assert orders(row) == [(AT_KALSHI, "Yes", 25), (AT_POLYMARKET, "No", 25)]
    assert Decimal(str(row["legs"][1]["limit_price"])) == Decimal("0.45")


@pytest.mark.anyio
async def test_where_the_venues_disagree_is_one_call_and_one_command(desk, hold):
    hold(*bridge())
    old = {"max_age_seconds": 10**9}

    async with connect_in_process() as client:
        answer = await ask(client, "find_arbitrage", kind="gap", **old)
    printed = run("arbs", "--kind", "gap", "--max-age-seconds", 10**9).stdout

    assert [row["gap"] for row in answer["data"]] == [15]
    assert printed.startswith(f"{SURE} (matched, mids 15 points apart")
    assert f"60 Yes up to 0.42, {AT_KALSHI}" in printed


def test_a_leg_with_no_title_or_label_of_its_own_has_its_events_title(desk, hold):
    hold(listing(BRIDGE, SURE, {"": (40, 42)}, size=60), bridge()[1])

    assert [leg["title"] for leg in arbs(desk)["data"][0]["legs"]] == [SURE, SURE]
    assert run("arbs", "--max-age-seconds", 10**9).stdout.count(SURE) == 3


def test_one_link_covers_the_matching_outcomes_of_two_events(desk, context, hold):
    names = {"Quill": (40, 42), "Bo Venn": (20, 22), "Virginia": (5, 7), "Other": (1, 3)}
    hold(listing("KXKEEPER-25", "Who keeps the light?", names))
    theirs = [
        p.market(f"m{n}", f"Will {name} get the top job at the harbour?", groupItemTitle=name)
        for n, name in enumerate(["Ada Quill", "Bo Venn", "West Virginia", "Other"])
    ]
    hold(p.event("job", "Harbour job", markets=theirs))

    def relations():
        pairs = ((f"KXKEEPER-25-M{n}", f"m{n}") for n in range(4))
        rows = (desk.call("compare_venues", market_id=a, other_id=b)["data"][0] for a, b in pairs)
        return [row["relation"] == "same" for row in rows]

    assert not any(relations())
    printed = run("link", "KXKEEPER-25", "polymarket.com/event/job").stdout

    assert relations() == [True, True, False, False]
    assert ("Ada Quill (Polymarket)" in printed, "Not paired:" in printed) == (True, True)
    assert len(arbs(desk)["data"]) == 2
    run("unlink", "KXKEEPER-25", "polymarket.com/event/job", "--forget")
    assert not any(relations())


def test_two_ladders_are_linked_rung_by_rung(desk, context, hold):
    rungs = {"Above 2": (50, 52), "Above 4": (30, 32), "Above 6": (10, 12)}
    hold(listing("KXTIDE-25", "How high is it?", rungs))
    theirs = [p.market(f"m{n}", f"Water over {n} at the quay?") for n in (4, 5, 6)]
    hold(
        p.event("water", "Water", markets=[*theirs, p.market("low", "Water under 2 at the quay?")])
    )

    result = override(context, "KXTIDE-25", "polymarket.com/event/water", "link")

    with context.store.read() as db:
        assert {each[1:3] for each in db.overrides.all()} == {
            ("kalshi:KXTIDE-25-M1", p.market_id("m4")),
            ("kalshi:KXTIDE-25-M2", p.market_id("m6")),
        }
    assert result["verdict"] == "same"


def test_searches_in_memory_find_what_the_index_finds_in_the_same_order(context, hold):
    colours, places = ("red", "green", "blue"), ("harbour", "valley", "river", "forest")
    markets = [
        p.market(f"m{n}", f"Will {colours[n % 3]} win at {places[n % 4]}?", volumeNum=7**n % 9001)
        for n in range(60)
    ]
    hold(*bridge()[:1], p.event(markets=markets))
    at_polymarket = ContractFilters("polymarket", "open")
    searches = [
        (((colour,), (place, "ocean"), *more), at_polymarket)
        for colour in (*colours, "purple")
        for place in places
        for more in ((), (("win",),))
    ]

    with context.store.read() as db:
        by_index, in_memory = (
            [(kind.count(db, each, 4), kind.rows(db, each, 3)) for each in searches]
            for kind in (Searches(), CatalogueSearches())
        )

    assert in_memory == by_index
    assert {count for count, _ in in_memory} == {0, 4}


def test_a_set_is_found_whatever_the_order_of_its_ids_and_by_its_ticker(desk, save):
    ranges = {"79° or below": (19, 21), "80° to 81°": (29, 31), "82° or above": (29, 31)}
    listed = listing("KXWIDE-25", "How high is it?", ranges, exclusive=True)
    listed["events"][0]["markets"].reverse()
    assert save(listed, captured_at=at(-31))["ok"]

    assert [row["structure"] for row in arbs(desk, event_id="KXWIDE-25")["data"]] == ["exhaustive"]


def test_a_gap_is_listed_however_much_the_spreads_would_cost(desk, hold):
    hold(*bridge(bid=0.2, ask=0.9))

    assert [row["gap"] for row in arbs(desk, kind="gap")["data"]] == [14]
    assert arbs(desk, kind="gap", min_return_pct=-5)["data"] == []
