import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import anyio
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oddsdesk import Desk
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.mentions.links import link_transcript
from oddsdesk.services.mentions.log import (
    WatchQuery,
    detections_after,
    latest_position,
    watch_event,
)
from tests.support.clock import at
from tests.support.speech import (
    BRIEFING,
    CHAIR,
    kalshi_id,
    kalshi_mentions,
    key_of,
    polymarket_mentions,
    say,
    text_of,
)
from tests.support.venues import notes


@pytest.fixture
def listed(save):
    assert save(kalshi_mentions("Ferry", "Tide (2+ times)", "Sea Wall"))["ok"]


def logged(context, *fields, position=0, **filters):
    rows = detections_after(context, position, **filters).rows
    return [tuple(row[name] for name in fields) for row in rows]


def watch(desk, event_id=BRIEFING, **arguments):
    return desk.call("watch_event", event_id=event_id, **{"wait_seconds": 0} | arguments)


def test_mentions_are_logged_in_order_with_their_running_counts(context, listed):
    say(context, "The tide and the ferries.", "A sea")
    say(context, "wall against high tides.")
    say(context, "What of the ferry?", by="Reporter")

    assert logged(context, "cursor", "phrase", "form", "count", "met") == [
        ("d1", "Tide (2+ times)", "exact", 1, None),
        ("d2", "Ferry", "plural", 1, True),
        ("d3", "Sea Wall", "exact", 1, True),
        ("d4", "Tide (2+ times)", "plural", 2, True),
    ]
    assert latest_position(context) == 4
    assert logged(context, "market_id", position=3) == [(kalshi_id("Tide (2+ times)"),)]


def test_a_resent_segment_counts_once_and_a_repeated_sentence_twice(context, listed):
    first, again = ({"text": "The ferry.", "speaker": CHAIR, "said_at": at(m)} for m in (-32, -31))

    assert [say(context, *batch)["recorded"] for batch in ([first, first], [first, again])] == [
        1,
        1,
    ]
    assert logged(context, "count") == [(1,), (2,)]


def test_an_id_with_other_words_is_refused_and_its_batch_with_it(context, listed):
    say(context, {"id": 1, "text": "Good morning."})

    with pytest.raises(Refusal, match="corrects"):
        say(context, {"id": 2, "text": "The ferry."}, {"id": 1, "text": "The tide."})

    assert (say(context)["segments"], logged(context, "type")) == (1, [("record_began",)])


@pytest.mark.parametrize(
    ("segment", "cause"),
    [
        ({"text": "No id."}, "id or said_at"),
        ({"id": "a"}, "no text"),
        ({"id": "a", "text": "x" * 20_001}, "20000"),
        ({"id": "a", "text": "\0"}, "NUL"),
        ({"id": "a", "text": "\ud800"}, "number 1, .*unicode"),
        ({"id": "a", "text": "Soon.", "said_at": at(60)}, "future"),
        ({"corrects": "absent", "text": "Oh."}, "No segment has the id"),
    ],
)
def test_a_bad_segment_is_refused_with_its_cause(context, segment, cause):
    with pytest.raises(Refusal, match=cause):
        say(context, segment)


def test_a_correction_retracts_what_is_gone_and_repeats_nothing(context, listed):
    original = {"id": "a", "text": "The ferry and the tide.", "speaker": CHAIR}
    correction = {"corrects": "a", "text": "The fairy and the tide, by the sea wall."}

    for segment in (original, correction, original, correction):
        taken = say(context, segment)

    assert taken["segments"] == 2
    assert logged(context, "type", "phrase", "count", position=2) == [
        ("phrase_retracted", "Ferry", 0),
        ("phrase_detected", "Sea Wall", 1),
    ]


def test_an_unknown_speaker_is_not_counted_unless_assumed(context, listed):
    say(context, "One ferry.", by=None)
    say(context, "Another ferry.", by="SPEAKER_01", assume_speaker=True)
    say(context, "A third ferry.", by=None, assume_speaker=True)

    assert logged(context, "attribution", "speaker", "speaker_assumed", "count") == [
        ("unknown", None, False, 0),
        ("unknown", None, False, 0),
        ("speaker", CHAIR, True, 1),
    ]


_NUMBERS = count()
_TEXTS = st.lists(st.sampled_from(["ha", "sea", "wall", "and so on " * 3]), min_size=1, max_size=5)


@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(_TEXTS.map(" ".join), st.integers(0, 40)), min_size=10, max_size=16))
def test_the_log_ends_where_one_reading_of_the_final_text_would(context, steps):
    stepwise, at_once = (f"event-{next(_NUMBERS)}" for _ in range(2))
    options = {"watch": ["ha ha", "sea / sea wall", "wall ha sea"], "assume_speaker": True}
    final = []
    for step, (text, slot) in enumerate(steps):
        segment = (
            {"id": f"fix-{step}", "corrects": slot} if slot < len(final) else {"id": len(final)}
        )
        final[slot : slot + 1] = [text]
        say(context, segment | {"text": text}, event_id=stepwise, **options)
    say(context, *({"id": n, "text": t} for n, t in enumerate(final)), event_id=at_once, **options)

    def standing(event_id):
        rows = logged(context, "type", "phrase", event_ids=[event_id], limit=1000)
        detected = Counter(phrase for kind, phrase in rows if kind == "phrase_detected")
        return detected - Counter(phrase for kind, phrase in rows if kind == "phrase_retracted")

    assert standing(stepwise) == standing(at_once)


def test_a_cursor_loses_and_repeats_nothing_across_restarts(context, home, clock, listed):
    seen, cursor = [], None
    for turn in range(3):
        say(context, f"Ferry {turn}, ferry, ferry.")
        say(context, f"Ferry {turn}.", event_id="elsewhere", watch=["Ferry"])
        with Desk(home, clock=clock) as restarted:
            for _ in range(2):
                data = watch(restarted, cursor=cursor, limit=2)["data"]
                seen, cursor = seen + data["detections"], data["next_cursor"]

    assert [row["count"] for row in seen] == list(range(1, 10))
    assert len({row["receipt_id"] for row in seen}) == 9


def test_a_watcher_who_came_first_is_woken_by_the_first_mention(desk, context, listed):
    before = watch(desk)
    assert (before["data"]["status"], before["data"]["coverage"]) == ("not_recorded", "none")

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(watch, desk, cursor=before["data"]["next_cursor"], wait_seconds=50)
        time.sleep(0.05)
        say(context, "The ferry.")

    assert [row["phrase"] for row in waiting.result()["data"]["detections"]] == ["Ferry"]


def test_the_end_wakes_a_watcher_and_closes_the_record(desk, context, listed):
    say(context, "Good night.", end="complete")
    say(context, "Good night.", end="complete")

    data = watch(desk, wait_seconds=50)["data"]

    assert (data["status"], data["coverage"], data["detections"]) == ("ended", "complete", [])
    assert logged(context, "type") == [("record_began",), ("event_ended",)]
    with pytest.raises(Refusal, match="only corrections"):
        say(context, "One more thing.")


def test_an_ending_comes_again_only_with_more_speech_or_coverage(context):
    say(context, "Good morning.", end="partial")
    for end in ("partial", "partial", "complete", "complete"):
        say(context)  # As a listener begins.
        say(context, "Good morning.", "Good night.")
        say(context, end=end)

    assert logged(context, "type", "segment", "coverage", position=1) == [
        ("event_ended", 1, "partial"),
        ("event_ended", 2, "partial"),
        ("event_ended", 2, "complete"),
    ]


def test_an_import_with_no_mention_in_it_is_logged_once(context, listed, imported):
    for _ in range(2):
        imported("Chair: Good night.")

    assert logged(context, "type") == [("record_began",), ("event_ended",)]


def test_each_venues_event_is_told_of_the_first_words_once(context, save, listed):
    save(polymarket_mentions('"Fog"', when="during the Harbour Briefing on March 9"))
    say(context, title="Harbour Briefing")
    say(context, "Fog.")
    say(context, "Rain.")

    assert logged(context, "type") == [("phrase_detected",), ("record_began",)]
    assert logged(context.acting_for(key_of("kalshi")), "type") == [("record_began",)]
    assert logged(context.acting_for(key_of("polymarket")), "type") == [("phrase_detected",)]


def test_a_venues_event_that_is_linked_to_a_running_record_is_told_of_each_change(context, listed):
    say(context, "Good morning.", event_id="ours")

    for linked in (True, True, False, False, True):
        link_transcript(context, "ours", BRIEFING, linked=linked)

    tenant = context.acting_for(key_of("kalshi"))
    assert logged(tenant, "type", "event_id") == [
        (kind, "ours") for kind in ("record_began", "links_changed", "links_changed")
    ]


@pytest.mark.anyio
async def test_a_subscriber_is_told_when_an_unlink_takes_a_count_of_zero_away(
    served, context, listed
):
    address = f"oddsdesk://events/{BRIEFING.lower()}/mentions"
    say(context, "Good morning.", event_id="ours", end="complete")
    link_transcript(context, "ours", BRIEFING, linked=True)

    async with (
        served.mcp(served.key("rival")) as client,
        client.listen(resource_subscriptions=[address]) as updates,
    ):
        link_transcript(context, "ours", BRIEFING, linked=False)
        with anyio.fail_after(30):
            await anext(updates)
        read = await client.read_resource(address)

    assert json.loads(read.contents[0].text)["data"]["coverage"] == "none"


@pytest.mark.anyio
async def test_a_subscriber_of_the_venues_event_is_told_of_a_record_with_no_mention(
    served, context, listed
):
    address = f"oddsdesk://events/{BRIEFING.lower()}/mentions"

    async with (
        served.mcp(served.key("rival")) as client,
        client.listen(resource_subscriptions=[address]) as updates,
    ):
        for end, coverage in ((None, "partial"), ("complete", "complete")):
            say(context, "Good morning.", end=end)
            with anyio.fail_after(30):
                await anext(updates)
            read = await client.read_resource(address)
            assert json.loads(read.contents[0].text)["data"]["coverage"] == coverage


def test_a_watcher_of_the_venues_event_is_woken_by_the_first_words_and_by_the_end(context, listed):
    def woken_by(*texts, **options):
        is_waiting = threading.Event()
        watcher = context.reporting_to(lambda *_: is_waiting.set())
        with ThreadPoolExecutor() as pool:
            query = WatchQuery(event_id=BRIEFING.lower(), wait_seconds=55)
            waiting = pool.submit(watch_event, watcher, query)
            assert is_waiting.wait(45)
            say(context, *texts, **options)
            data = waiting.result(timeout=45).data
        return data["status"], data["coverage"], data["detections"]

    assert woken_by("Good morning.") == ("live", "partial", [])
    assert woken_by(end="partial") == ("ended", "partial", [])


def test_a_market_listed_late_gets_the_mentions_before_it(desk, context, save):
    say(context, "The ferry.")
    assert "No market is linked" in notes(watch(desk))

    save(kalshi_mentions("Ferry"))

    assert [row["count"] for row in watch(desk)["data"]["detections"]] == [1]


@pytest.mark.parametrize("cursor", ["d99", "7", "d-1"])
def test_a_cursor_from_elsewhere_is_refused(desk, listed, cursor):
    assert watch(desk, cursor=cursor)["error"] == "invalid_argument"


def test_the_log_shows_a_key_only_its_venues_and_text_only_by_todays_rights(context, save, listed):
    save(polymarket_mentions('"Ferry"', when="during the Harbour Briefing on March 9"))
    say(context, "The mauve ferry.", title="Harbour Briefing", watch=["Mauve"], rights="licensed")
    tenant = context.acting_for(key_of("kalshi"))

    assert len(logged(context, "phrase")) == 3
    assert logged(tenant, "market_id", "excerpt") == [(kalshi_id("Ferry"), "The mauve ferry.")]
    say(context, rights="restricted")
    assert "mauve" not in text_of(detections_after(tenant, 0))
    with pytest.raises(Refusal, match="operator"):
        say(tenant, "Planted words.")


def test_latency_is_measured_on_live_segments_alone(desk, context, save, listed):
    assert desk.call("get_latency")["data"]["said_to_received"]["p50_ms"] is None
    for seconds in (9, 2, 1):
        say(context, {"text": "Ferry, tide, gull.", "said_at": at(-30, seconds=-seconds)})
    save(kalshi_mentions("Gull"))
    watch(desk)

    delays = desk.call("get_latency")["data"]["said_to_received"]

    assert (delays["samples"], delays["p50_ms"], delays["max_ms"]) == (3, 2000, 9000)
