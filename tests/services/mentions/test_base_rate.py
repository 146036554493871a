import re

import pytest

from oddsdesk.model.time import MINUTE
from tests.support.clock import at
from tests.support.paths import PRIVATE_DATA
from tests.support.speech import say
from tests.support.venues import notes


@pytest.fixture
def past(imported):
    imported("Chair: Ferry, ferries, ferry.", "jan", date="2025-01-05", series="Briefing")
    imported("Chair: Fog.\nReporter: The ferry?", "feb", date="2025-02-05", series="Briefing")
    imported("Chair: One ferry today.", "mar", date="2025-03-05", series="Rally")
    imported("Pilot: The ferry.", "pilot", date="2025-03-05", speaker="Pilot")


def rate(desk, phrase="Ferry", speaker="Chair", **arguments):
    return desk.call("get_base_rate", speaker=speaker, phrase=phrase, **arguments)


def test_a_rate_has_its_sample_its_interval_and_each_events_count(desk, past):
    data = rate(desk)["data"]

    assert (data["events"], data["hits"], data["rate"]) == (3, 2, pytest.approx(2 / 3))
    assert data["interval"] == {"low": 0.2077, "high": 0.9385}
    assert [(e["event_id"], e["count"], e["words"]) for e in data["per_event"]] == [
        ("mar", 1, 3),
        ("feb", 0, 1),
        ("jan", 3, 3),
    ]


@pytest.mark.parametrize(
    ("arguments", "events", "hits"),
    [
        ({"phrase": "Ferry (3+ times)"}, 3, 1),
        ({"phrase": "1 ferry / fog"}, 3, 2),
        ({"series": "briefing"}, 2, 1),
        ({"window_days": 40}, 2, 1),
        ({"as_of": "2025-02-05T18:00:00Z"}, 1, 1),
        ({"as_of": "2025-02-06", "window_days": 10}, 1, 0),
    ],
)
def test_the_sample_follows_series_window_and_as_of(desk, past, arguments, events, hits):
    data = rate(desk, **arguments)["data"]

    assert (data["events"], data["hits"]) == (events, hits)


def test_no_events_is_no_rate(desk, past):
    answer = rate(desk, series="Debate")

    assert (answer["data"]["rate"], answer["data"]["interval"]) == (None, None)
    assert "Briefing, Rally" in notes(answer)
    assert rate(desk, speaker="Mayor")["error"] == "not_found"


def test_a_surname_that_two_speakers_share_asks_which(desk, imported):
    for n, name in enumerate(("Herring Gull", "Common Gull", "Gull")):
        imported("The ferry.", f"event-{n}", speaker=name)

    assert len(rate(desk, speaker="Gull")["alternatives"]) == 3
    assert rate(desk, speaker="Herring Gull")["data"]["events"] == 1


def test_a_live_event_joins_once_complete_and_a_later_correction_is_no_look_ahead(
    desk, context, clock
):
    say(context, "The ferry.")
    assert (rate(desk)["data"]["events"], "not complete" in notes(rate(desk))) == (0, True)
    say(context, end="complete")
    assert rate(desk)["data"]["hits"] == 1

    clock.now += 10 * MINUTE
    say(context, {"corrects": "The ferry.", "text": "The fairy."})

    assert rate(desk)["data"]["hits"] == 0
    assert rate(desk, as_of=at(-25))["data"]["hits"] == 1


def test_an_index_made_by_older_rules_is_made_anew(desk, context, past):
    with context.store.write() as db:
        for name in ("jan", "feb"):
            db.transcripts.put_index(db.transcripts.get(name), {"ferry": bytes(4)}, 9, "older")

    found = rate(desk)["data"]["per_event"]

    assert [(each["count"], each["words"]) for each in found] == [(1, 3), (0, 1), (3, 3)]


def test_an_evening_in_the_west_is_not_past_when_its_date_ends_in_utc(desk, imported):
    imported("Chair: The ferry.", "evening", date="2025-03-04")
    imported("Chair: Fog.", "noon", date="2025-03-04T12:00-05:00")
    imported("Chair: Fog.", "late", date="2025-03-04T23:30Z")

    moments = ("2025-03-04", "2025-03-05", "2025-03-05T01:30:00Z", "2025-03-05T12:00:00Z")

    assert [rate(desk, as_of=each)["data"]["events"] for each in moments] == [0, 2, 1, 3]


def test_an_event_ends_with_its_day_if_its_last_words_have_no_time(desk, imported):
    lines = '{"text": "Fog.", "said_at": "2025-03-04T10:00:00Z"}\n{"text": "The ferry."}'
    imported(lines, date="2025-03-04")

    assert rate(desk, as_of="2025-03-04T10:05:00Z")["data"]["events"] == 0


@pytest.mark.parametrize("was_live", [False, True])
def test_a_text_that_was_not_whole_at_as_of_is_not_counted_in_place_of_the_final_one(
    desk, context, clock, imported, was_live
):
    if was_live:
        say(context, "Good morning.", end="partial")
    else:
        clock.now += 10 * MINUTE
        imported("Chair: The wrong file.", date="2025-03-01")
    clock.now += 10 * MINUTE

    imported("Chair: Good morning.\nChair: The ferry.", anew=True)

    assert rate(desk, as_of=at(-25))["data"]["hits"] == 1


def test_an_event_at_which_the_speaker_was_never_heard_is_no_miss(desk, context):
    say(context, "The ferry.", by=None, end="complete")

    assert [rate(desk)["data"]["events"] for _ in range(2)] == [0, 0]


@pytest.mark.private_data
def test_real_press_conferences_are_counted_as_a_plain_search_of_the_chairs_turns(desk, imported):
    expected = {}
    for path in sorted((PRIVATE_DATA / "mentions" / "fomc_history").iterdir())[-4:]:
        imported(path.read_bytes(), f"fomc-{path.stem}", speaker="Jerome Powell", date=path.stem)
        turns = re.findall(r"^CHAIR POWELL:(.*)$", path.read_text(), re.MULTILINE)
        speech = re.sub(r"\[.*?\]", "", " ".join(turns))
        expected[path.stem] = len(re.findall(r"\blabor markets?\b", speech, re.IGNORECASE))

    found = rate(desk, "Labor Market", "Powell")["data"]["per_event"]

    assert {each["date"]: each["count"] for each in found} == expected
    assert min(expected.values()) > 5


@pytest.mark.slow
@pytest.mark.private_data
def test_counts_agree_with_the_venues_results(tmp_path):
    from benchmarks.agreement import outcomes

    found = outcomes(tmp_path)

    assert len(found) == 846
    assert sum(each.agrees for each in found) >= 0.99 * len(found)
