import pytest

from oddsdesk.model.time import MINUTE, SECOND
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.programs import ask, connect_in_process
from tests.support.speech import call_as, kalshi_id, kalshi_mentions, key_of, say
from tests.support.venues import notes

COMING, DAY = "KXHARBOURMENTION-25MAR12", 1440
FERRY = kalshi_id("Ferry", COMING)
PAST = {"24OCT01": -159, "25JAN02": -66, "25FEB01": -36, "25MAR01": -8}


def add_past(venue, name, days, results, **described):
    listing = kalshi_mentions(*results, event=f"KXHARBOURMENTION-{name}", **described)
    opened = {"open_time": at((days - 9) * DAY)}
    ended = (k.settled(days * DAY, result) | opened for result in results.values())
    venue.add(listing["event"], *map(dict.__or__, listing["markets"], ended))


@pytest.fixture
def venue(kalshi, save):
    """Ferry settled Yes three times in four, once before the cut-off. Gull never did."""
    for n, (name, days) in enumerate(PAST.items()):
        add_past(kalshi, name, days, {"Ferry": "no" if n == 1 else "yes", "Gull": "no"})
    coming = kalshi_mentions("Ferry", "Gull", "Tide", event=COMING)
    kalshi.add(coming["event"], *coming["markets"])
    save(coming)
    return kalshi


def rate(desk, **arguments):
    return desk.call("get_base_rate", speaker="Chair", phrase="ferry", **arguments)["data"]


def test_with_no_transcripts_the_rate_is_by_settlements_and_asked_for_once(desk, venue):
    before, during = (
        k.candle(at(-10 * DAY), bid="0.6000", ask="0.6400"),
        k.candle(at(-9 * DAY), "0.9900"),
    )
    venue.candles["KXHARBOURMENTION-25MAR01-FERRY", 60] = [before, during]

    data = rate(desk)
    beside = desk.call("get_mentions", event_id=COMING)["data"]["markets"][0]["base_rate"]

    assert (data["basis"], data["events"], data["hits"]) == ("settlements", 4, 3)
    assert data["interval"] == {"low": 0.3006, "high": 0.9544}
    assert [each["price_before"] for each in data["per_event"]] == [0.62, None, None, None]
    assert beside.items() <= data.items()
    assert len(venue.asked("/historical/markets$")) == 1
    assert rate(desk, as_of=at(-40 * DAY))["events"] == rate(desk, window_days=40)["events"] == 2


def test_only_like_events_that_were_held_and_are_over_are_in_the_sample(desk, venue):
    add_past(venue, "25FEB10", -27, {"Ferry": "no", "Event does not qualify": "yes"})
    add_past(venue, "25FEB11", -26, {"Ferry": "no"}, speaker="Pilot")
    add_past(venue, "25FEB12", -25, {"Ferry (3+ times)": "no"})
    add_past(venue, "25MAR08", -1, {"Ferry": "yes"})
    unfinished = kalshi_mentions("Gull", event="KXHARBOURMENTION-25MAR08")
    venue.add(unfinished["event"], *unfinished["markets"])

    beside = desk.call("get_market_context", market_id=FERRY)["data"]["mention"]["base_rate"]

    assert rate(desk)["events"] == beside["events"] == 4


def test_transcripts_come_first_and_a_key_needs_the_venue(desk, context, venue, imported):
    assert rate(desk)["events"] == 4
    hidden = call_as(
        context, key_of("polymarket"), "get_base_rate", speaker="Chair", phrase="Ferry"
    )
    imported("Chair: Fog.", "january", date="2025-01-05")

    assert hidden["error"] == "not_found"
    assert (rate(desk)["basis"], rate(desk, basis="settlements")["events"]) == ("transcripts", 4)


def test_phrases_are_ranked_by_their_gap_after_fees(desk, context, venue):
    answer = desk.call("rank_mentions")

    gull, ferry = answer["data"]
    assert (gull["side"], gull["price"], gull["cost"], gull["gap"]) == ("no", 0.6, 0.6168, 0.3832)
    assert (ferry["side"], ferry["cost"], ferry["gap"]) == ("yes", 0.467325, 0.2827)
    assert (ferry["gap_low"], ferry["base_rate"]["events"]) == (-0.1667, 4)
    assert [each["code"] for each in ferry["caveats"]] == ["inside_interval"]
    assert "Fewer than 3" in notes(answer)
    first = desk.call("rank_mentions", limit=1)
    assert desk.call("rank_mentions", cursor=first["page"]["next_cursor"])["data"] == [ferry]
    assert desk.call("rank_mentions", window_days=30)["data"] == []
    assert desk.call("rank_mentions", days=1)["data"] == []
    say(context, "Good day.", event_id=COMING)
    assert "has begun" in notes(desk.call("rank_mentions"))


def test_a_live_events_prices_are_seconds_old(desk, context, clock, venue):
    say(context, "Good day.", event_id=COMING)
    say(context, "The ferry.", event_id=COMING)
    market = venue.markets[FERRY.removeprefix("kalshi:")]

    def price_after(bid, tool, rows):
        market.update(yes_bid_dollars=bid, yes_ask_dollars="0.9900")
        clock.now += 5 * SECOND
        row = desk.call(tool, event_id=COMING)["data"][rows][0]
        return row["met"], row["bid"], row["price_age_seconds"], row["price_stale"]

    assert price_after("0.9700", "watch_event", "detections") == (True, 0.97, 0, False)
    assert price_after("0.9800", "get_mentions", "markets") == (True, 0.98, 0, False)
    venue.fail("/markets$", status=400)
    clock.now += MINUTE
    assert price_after("0.5000", "get_mentions", "markets") == (True, 0.98, 65, True)


def test_speech_alone_keeps_the_prices_of_pushed_detections_current(context, clock, venue):
    venue.markets[FERRY.removeprefix("kalshi:")]["yes_bid_dollars"] = "0.4400"
    clock.now += MINUTE
    say(context, "Good day.", event_id=COMING)
    if renewal := context.jobs.running("prices of 1"):
        renewal.join()

    assert say(context, "The ferry.", event_id=COMING)["detections"][0]["bid"] == 0.44


@pytest.mark.parametrize(
    ("event", "times"),
    [
        ("KXHARBOURMENTION-25FEB11", {}),
        ("KXHARBOURMENTION-25FEB", {"expected_expiration_time": "2025-02-11T14:00:00Z"}),
        ("KXHARBOURMENTION-25FEB", {"close_time": "2025-02-11T14:00:00Z"}),
    ],
)
def test_an_undated_market_sees_no_later_event_and_suggests_its_own(
    desk, save, imported, event, times
):
    listing = kalshi_mentions("Ferry", event=event)
    save(listing | {"markets": [listing["markets"][0] | times]})
    for name, day in {"itself": "2025-02-10", "old": "2021-01-05", "later": "2025-03-01"}.items():
        imported("Chair: The ferry.", name, date=day)

    answer = desk.call("get_mentions", event_id=event)

    assert answer["data"]["markets"][0]["base_rate"]["events"] == 1
    assert [name in notes(answer) for name in ("link itself", "link old", "link later")] == [
        True,
        False,
        False,
    ]


@pytest.mark.anyio
async def test_a_client_gets_the_rate_and_the_ranking(venue):
    async with connect_in_process() as client:
        settled = await ask(client, "get_base_rate", speaker="Chair", phrase="Gull")
        ranked = await ask(client, "rank_mentions")

    assert (settled["data"]["basis"], settled["data"]["rate"]) == ("settlements", 0)
    assert (ranked["data"], "is over" in notes(ranked)) == ([], True)


def test_an_event_that_is_priced_as_decided_is_not_ranked(desk, clock, venue):
    clock.set(at(2 * DAY))
    assert {row["caveats"][-1]["code"] for row in desk.call("rank_mentions")["data"]} == {
        "may_have_begun"
    }
    for word in ("FERRY", "TIDE"):
        venue.markets[f"{COMING}-{word}"].update(yes_bid_dollars="0.0000", yes_ask_dollars="0.0100")
    clock.now += 2 * MINUTE

    answer = desk.call("rank_mentions")

    assert (answer["data"], "priced as decided" in notes(answer)) == ([], True)
