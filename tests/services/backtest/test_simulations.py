"""`run_simulation` and `get_simulation`, on made-up streams."""

import json

import anyio
import pytest

from oddsdesk.services.backtest import replaying
from oddsdesk.services.backtest.phrases import phrases_in, spoken_for
from oddsdesk.store.tape import sealing
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.programs import ERAS, connect
from tests.support.speech import (
    CHAIR,
    import_text,
    kalshi_id,
    kalshi_mentions,
    polymarket_mentions,
    say,
    text_of,
)
from tests.support.streams import (
    GULLS,
    LIGHTHOUSE,
    book,
    change,
    delta,
    news,
    snapshot,
    t,
    trade,
)
from tests.support.venues import SLUG, every_page, notes

LATER = (9000, delta("yes", "0.01", "1"))


def order(ms, price=0.47, size=15, market_id=GULLS, **fields):
    return {"at": t(ms), "market_id": market_id, "price": price, "size": size} | fields


def simulate(desk, *orders, **arguments):
    answer = desk.call("run_simulation", orders=list(orders), **{"latency_ms": 0} | arguments)
    assert answer["ok"], answer
    return answer["data"]


def got(data):
    return [(fill["at"], fill["price"], fill["size"]) for fill in data["fills"]]


def test_a_run_uses_the_listings_fee_and_result_and_shows_the_effect_of_latency(
    desk, stream, listed
):
    listed(**k.settled(-40))
    stream((0, snapshot()), (1200, delta("no", "0.55", "-10")), LATER)

    data = simulate(desk, order(1000, market_id="kxgulls-25-gul"), latency_ms=100, fee_rate=0)
    card = data["scorecard"]

    assert got(data) == [(t(1100), 0.45, 10), (t(1100), 0.47, 5)]
    assert (card["fees"], card["slippage"], card["profit"]) == (0.2605, 0.1, 7.8895)
    assert [(row["latency_ms"], row["slippage"]) for row in card["by_latency"]] == [
        (0, 0.1),
        (100, 0.1),
        (250, 0.3),
        (1000, 0.3),
    ]
    assert "fee_rate was not used" in " ".join(card["assumptions"])
    assert "is the listing's" in " ".join(card["assumptions"])


def test_an_unknown_fee_must_be_supplied(desk, stream):
    stream((0, snapshot()), LATER)

    assert "Pass fee_rate" in desk.call("run_simulation", orders=[order(5)])["message"]
    assert simulate(desk, order(5, size=10), fee_rate=0.07)["fills"][0]["fee"] == 0.1733


def test_orders_outside_the_tape_get_no_fill_and_the_gap_is_listed(desk, stream):
    stream((0, snapshot()), (100, LATER[1]), (0, None), (500, LATER[1]), (800, snapshot()), LATER)

    card = simulate(desk, *map(order, (-5, 300, 9001)), fee_rate=0)["scorecard"]

    assert [(each["reason"], each["order_ids"]) for each in card["unfilled"]] == [
        ("before_first_snapshot", [1]),
        ("in_gap", [2, 3]),
    ]
    assert card["gaps"] == [
        {"market_id": GULLS, "start": t(100), "end": t(800), "reason": "missed_frames"},
        {"market_id": GULLS, "start": t(9000), "end": t(9001), "reason": "stopped"},
    ]


def test_a_gap_at_either_edge_of_a_run_is_listed(desk, stream):
    other = "KXGULLS-25-FOX"
    stream((0, snapshot()), (100, LATER[1]), (0, None), (500, LATER[1]), (800, snapshot()), LATER)
    stream((4000, snapshot(ticker=other)), (5000, delta("yes", "0.01", "1", other)))
    orders = order(900), order(4500, market_id=other)

    card = simulate(desk, *orders, start=t(300), fee_rate=0)["scorecard"]

    assert [(g["market_id"][-3:], g["start"], g["end"], g["reason"]) for g in card["gaps"]] == [
        ("FOX", t(5000), t(9000), "stopped"),
        ("FOX", t(300), t(4000), "stopped"),
        ("GUL", t(300), t(800), "missed_frames"),
    ]


def test_a_lost_trade_is_a_gap_of_no_length_and_a_repeated_one_fills_once(desk, stream):
    first, later = (trade("0.39", "2") | {"seq": seq} for seq in (1, 3))
    stream((0, snapshot()), (2000, first), (2001, first), (3000, later), LATER)

    data = simulate(desk, order(10, 0.40, time_in_force="gtc"), order(4000, size=1), fee_rate=0)

    assert got(data) == [(t(2000), 0.40, 2), (t(3000), 0.40, 2), (t(4000), 0.45, 1)]
    assert data["scorecard"]["gaps"] == [
        {"market_id": GULLS, "start": t(3000), "end": t(3000), "reason": "missed_frames"}
    ]


def test_a_resting_order_fills_on_a_trade_but_not_on_a_block_trade(desk, stream):
    block = trade("0.40", "500", is_block_trade=True)
    stream((0, snapshot()), (2000, block), (3000, trade("0.40", "26")), LATER)

    data = simulate(desk, order(10, 0.40, time_in_force="gtc"), fee_rate=0)

    assert got(data) == [(t(3000), 0.40, 6)]


def test_overlapping_recordings_are_not_mixed_and_a_late_start_has_its_book(
    desk, stream, monkeypatch
):
    monkeypatch.setattr(sealing, "ROWS_A_FILE", 3)
    stream((0, snapshot()), (1000, delta("no", "0.56", "4")), (2000, LATER[1]))
    stream((500, snapshot(no=[("0.50", "3")])), (1500, delta("no", "0.51", "2")), LATER)

    both = simulate(desk, order(1900, 0.5, 4), order(2500, 0.5, 9), fee_rate=0)
    late = simulate(desk, order(1100, size=1), start=t(1100), end=t(1200), fee_rate=0)

    assert got(both) == [(t(1900), 0.44, 4), (t(2500), 0.49, 2), (t(2500), 0.5, 3)]
    assert both["scorecard"]["gaps"] == []
    assert got(late) == [(t(1100), 0.44, 1)]


def test_two_venues_replay_together_and_polymarkets_tick_follows_its_stream(desk, stream, save):
    stream((0, snapshot()), LATER)
    finer = news("tick_size_change", new_tick_size="0.001")
    stream((0, book(outcome=1, tick_size="0.01")), (200, finer), (900, change(("BUY", "0.1", "1"))))
    save(p.event() | {"markets": [p.market(outcomes=("Gulls", "Foxes"))]})
    foxes = {"market_id": SLUG, "outcome": "foxes", "price": 0.525, "size": 5}

    data = simulate(desk, order(100, **foxes), order(200, size=1), order(300, **foxes), fee_rate=0)

    assert [(f["market_id"], f["outcome"], f["price"], f["fee"]) for f in data["fills"]] == [
        (GULLS, "Yes", 0.45, 0),
        (LIGHTHOUSE, "Foxes", 0.52, 0.0624),
    ]
    assert data["scorecard"]["unfilled"][0]["reason"] == "off_tick"


def test_phrase_rules_act_on_what_had_been_heard_by_then(desk, context, stream, save, clock):
    save(kalshi_mentions("Ferry (2+ times)"))
    market = kalshi_id("Ferry (2+ times)")
    ticker = market.partition(":")[2]
    stream((0, snapshot(ticker=ticker)), (9000, delta("yes", "0.01", "1", ticker)))
    for ms, said in (
        (1000, "A ferry and a gull."),
        (2000, {"id": "other", "text": "The ferry?", "speaker": "Reporter Smith"}),
        (3000, "Two ferries."),
        (4000, {"id": "fix", "corrects": "A ferry and a gull.", "text": "A ferry and a hull."}),
    ):
        clock.set(t(ms))
        say(context, said)
    rule = {"market_id": market, "price": 0.9, "size": 1}
    rules = [rule | {"phrase": each} for each in ("ferry (2+ times)", "gull", "hull", "heron")]

    answer = desk.call("run_simulation", rules=rules, latency_ms=50, fee_rate=0)

    assert [fill["at"] for fill in answer["data"]["fills"]] == [t(1050), t(3050), t(4050)]
    assert "rule 4: Its trigger never came" in notes(answer)


def timed(*texts):
    """A transcript with a segment each second."""
    lines = ({"speaker": CHAIR, "said_at": t(1000 * n), "text": s} for n, s in enumerate(texts, 1))
    return "\n".join(map(json.dumps, lines))


@pytest.fixture
def bought_on(desk, stream, save):
    """When a rule on each phrase bought."""
    save(kalshi_mentions("Ferry"))
    ticker = kalshi_id("Ferry").partition(":")[2]
    stream((0, snapshot(ticker=ticker)), (9000, delta("yes", "0.01", "1", ticker)))

    def bought_on(*phrases):
        rule = {"market_id": kalshi_id("Ferry"), "price": 0.9, "size": 1}
        rules = [rule | {"phrase": each} for each in phrases]
        answer = desk.call("run_simulation", rules=rules, latency_ms=0, fee_rate=0)
        return [fill["at"] for fill in answer["data"]["fills"]], text_of(answer)

    return bought_on


@pytest.mark.parametrize("said_at", [{}, {"said_at": t(1000)}])
def test_an_official_text_over_a_live_one_moves_no_fill(
    context, bought_on, clock, tmp_path, said_at
):
    clock.set(t(3000))
    say(context, {"id": 1, "speaker": CHAIR, "text": "A ferry."} | said_at)
    clock.set(t(60_000))
    import_text(context, tmp_path, timed("A gull.", "A ferry.", "A heron."), anew=True)

    times, answer = bought_on("Ferry", "gull", "heron")

    assert times == [t(3000)]
    assert "counts from its import" in answer
    assert "with no delay to hear" not in answer


def test_a_half_replaced_text_is_never_heard(context, bought_on, clock, tmp_path):
    clock.set(t(3000))
    say(context, "Good morning.", "A gull.")
    clock.set(t(5000))
    import_text(context, tmp_path, timed("A gull.", "Good night."), anew=True)

    assert bought_on("gull (2+ times)", "night")[0] == [t(5000)]


@pytest.mark.parametrize("first", [timed("A gull.", "Oh.", "Oh.", "Oh."), "Chair: A gull."])
def test_an_import_that_was_replaced_is_heard_as_it_stands(
    context, bought_on, clock, tmp_path, first
):
    say(context)  # A listener that heard nothing.
    clock.set(t(10**8))
    import_text(context, tmp_path, first)
    import_text(context, tmp_path, timed("Good morning.", "A ferry.", "A heron."), anew=True)

    times, answer = bought_on("Ferry", "gull", "heron")

    assert times == [t(2000), t(3000)]
    assert "has no time" not in answer


def test_captions_move_with_a_start_that_is_corrected(context, bought_on, tmp_path):
    captions = "WEBVTT\n\n00:00:02.000 --> 00:00:03.000\n<v Chair>A ferry.\n"

    reports = [import_text(context, tmp_path, captions, date=t(ms)) for ms in (0, 4000, 4000)]

    assert [each["status"] for each in reports] == ["imported", "replaced", "unchanged"]
    assert bought_on("Ferry")[0] == [t(6000)]


def test_a_strategy_is_not_told_that_a_market_on_the_first_phrase_is_met(context, save):
    save(polymarket_mentions('"Fog"', '"Rain"', when="first during the Harbour Briefing"))
    say(context, "Rain, then fog.", event_id="harbour-briefing")
    spoken = spoken_for(context, [p.market_id("say-0")], None)

    heard = phrases_in(context, spoken, [spoken[0].markets[0].written])

    assert [(each.market_id, each.count, each.met) for each in heard] == [
        (p.market_id("say-0"), 1, False),
        (None, 1, True),
    ]


@pytest.mark.parametrize("rights", ["restricted", "public_domain"])
def test_another_namespace_cannot_read_a_closed_text_through_rules(
    served, context, stream, save, clock, rights
):
    save(kalshi_mentions("Ferry"))
    ticker = kalshi_id("Ferry").partition(":")[2]
    stream((0, snapshot(ticker=ticker)), (9000, delta("yes", "0.01", "1", ticker)))
    clock.set(t(1000))
    say(context, "The ferry met a cormorant.", rights=rights)

    def error(namespace, phrase):
        rule = {"market_id": ticker, "price": 0.9, "size": 1, "phrase": phrase}
        key = served.key(namespace)
        return served.ask(key, "run_simulation", rules=[rule], fee_rate=0).get("error")

    assert (error("other", "ferry"), error("local", "cormorant")) == (None, None)
    assert error("other", "cormorant") == ("forbidden" if rights == "restricted" else None)


def test_fills_are_paged_and_the_same_run_has_the_same_id(desk, stream):
    stream((0, snapshot()), LATER)
    orders = [order(ms, size=1) for ms in range(25)]

    first = desk.call("run_simulation", orders=orders, fee_rate=0.07)
    key = first["data"]["simulation_id"]
    rest = desk.call(
        "get_simulation", simulation_id=key, cursor=first["page"]["next_cursor"], limit=100
    )
    pages = every_page(desk, "get_simulation", simulation_id=key)

    fills = [fill for page in pages for fill in page["data"]["fills"]]
    assert fills == first["data"]["fills"] + rest["data"]["fills"]
    assert len(fills) == 25
    assert pages[0]["data"]["equity_curve"][0] == {"at": t(0), "equity": 10_000}
    assert desk.call("run_simulation", orders=orders, fee_rate=0.07) == first


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({}, "Give orders or rules"),
        ({"orders": [order(1, price=45)]}, "orders 1 price"),
        ({"orders": [order(1)] * 1001}, "at most 1000"),
        ({"orders": [7]}, "list of objects"),
        ({"orders": "import os"}, "malformed"),
        ({"orders": [order(1, outcome="maybe")]}, "no such outcome"),
        ({"orders": [order(1)], "start": t(5)}, "outside start and end"),
        ({"orders": [order(1, market_id="kalshi:KXOTHER-1")]}, "No market"),
        ({"rules": [{"market_id": GULLS, "price": 0.5, "size": 1}]}, "exactly one"),
        (
            {"rules": [{"market_id": GULLS, "price": 0.5, "size": 1, "phrase": "x"}]},
            "No transcript",
        ),
    ],
)
def test_bad_requests_are_refused_with_the_cause(desk, stream, arguments, said):
    stream((0, snapshot()), LATER)

    assert said in desk.call("run_simulation", **arguments)["message"]


def test_too_much_tape_is_refused_before_it_is_read(desk, stream, context, monkeypatch):
    stream((0, snapshot()), LATER)
    monkeypatch.setattr(replaying, "MAX_ROWS_A_CALL", 3)
    context.store.objects.delete(*context.store.objects.list("tape"))

    assert "Narrow it" in desk.call("run_simulation", orders=[order(1)])["message"]


def test_simulations_are_private_and_tapes_follow_a_keys_sources(served, stream):
    stream((0, snapshot()), LATER)
    owner, stranger = served.key("local"), served.key("other")
    blind = served.key("local", sources=["polymarket"])
    request = {"orders": [order(1)], "fee_rate": 0}

    key = served.ask(owner, "run_simulation", **request)["data"]["simulation_id"]

    asked = [
        served.ask(each, "get_simulation", simulation_id=key) for each in (owner, stranger, blind)
    ]
    assert [answer["ok"] for answer in asked] == [True, False, False]
    assert served.ask(blind, "list_recordings")["data"] == []
    assert served.ask(blind, "run_simulation", **request)["error"] == "not_found"
    assert not served.ask(blind, "get_order_book", market_id=GULLS, as_of=t(5))["ok"]


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("era", ERAS)
async def test_a_run_reports_progress_and_a_cancelled_one_is_not_saved(
    stream, context, monkeypatch, era
):
    monkeypatch.setattr(sealing, "ROWS_A_FILE", 1)
    stream((0, snapshot()), *((ms, LATER[1]) for ms in range(1, 30)))
    request, told = {"orders": [order(1)], "fee_rate": 0}, []

    async def note(done, total, _):
        told.append((done, total))

    async def cancel(*_):
        scope.cancel()

    async with connect(era=era) as client:
        with anyio.CancelScope() as scope:
            await client.call_tool(
                "run_simulation", request | {"cash": 5}, progress_callback=cancel
            )
        await client.call_tool("run_simulation", request, progress_callback=note)

    assert scope.cancelled_caught
    assert told == sorted(set(told))
    assert len(told) > 50
    with context.store.database.transaction(write=False) as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM simulations").scalar() == 1
