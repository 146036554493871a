"""Relative times. The made-up game is on 9 March 2025, when New York's clocks went forward."""

from zoneinfo import ZoneInfo

import pytest

from oddsdesk.model.time import parse_instant, rfc3339
from oddsdesk.services.times import TimeOrigin
from tests.support.clock import Clock, at
from tests.support.payloads import game, h2h, load


def resolved(text, name, now, zone="America/New_York"):
    return rfc3339(TimeOrigin(Clock(now), lambda: ZoneInfo(zone)).resolve(text, name=name))


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("now", "start", "2025-03-09T18:00:00Z"),
        ("-90m", "start", "2025-03-09T16:30:00Z"),
        ("-1.5H", "end", "2025-03-09T16:30:00Z"),
        ("-24h", "start", "2025-03-08T18:00:00Z"),
        ("+3d", "end", "2025-03-12T18:00:00Z"),
        ("Today", "start", "2025-03-09T05:00:00Z"),
        ("today", "end", "2025-03-10T03:59:59.999Z"),
        ("tomorrow", "starts_after", "2025-03-10T04:00:00Z"),
        ("tomorrow", "starts_before", "2025-03-11T03:59:59.999Z"),
        ("yesterday", "as_of", "2025-03-09T04:59:59.999Z"),
        ("today", "as_of", "2025-03-09T18:00:00Z"),
        ("2025-03-01", "end", "2025-03-01T00:00:00Z"),
    ],
)
def test_a_relative_time_is_read_in_the_zone(text, name, expected):
    assert resolved(text, name, at(0)) == expected


@pytest.mark.parametrize(
    ("zone", "now", "hours"),
    [
        ("America/New_York", "2025-03-10T02:00:00Z", 23),
        ("America/New_York", "2025-11-02T12:00:00Z", 25),
        ("America/Santiago", "2025-09-07T12:00:00Z", 23),  # This day has no midnight.
        ("Australia/Sydney", "2025-07-01T15:00:00Z", 24),
    ],
)
def test_today_holds_now_and_is_as_long_as_the_local_day(zone, now, hours):
    start, end = (parse_instant(resolved("today", name, now, zone)) for name in ("start", "end"))

    assert start <= parse_instant(now) <= end
    assert end + 1 - start == hours * 3_600_000


@pytest.mark.parametrize("text", ["3d", "-3", "-3y", "tonight", "+999999w", "- 3d"])
def test_an_unclear_time_is_refused_with_examples(desk, text):
    answer = desk.call("list_events", starts_before=text)

    assert answer["error"] == "invalid_argument"
    assert "-90m" in answer["message"]


@pytest.fixture
def games(desk, tmp_path):
    starts = {"early": at(0), "night": at(8 * 60), "monday": at(24 * 60), "later": at(5 * 24 * 60)}
    books = {"fanduel": h2h(1.9, 1.9)}
    listed = [game(books, key=key, starts=time, home=f"{key} side") for key, time in starts.items()]
    load(desk, tmp_path, {at(-31): listed})


def starts(answer):
    return [row["starts_at"] for row in answer["data"]]


def test_today_ends_at_midnight_in_the_profiles_zone(desk, games):
    in_utc = desk.call("list_events", starts_before="today")
    desk.call("set_profile", timezone="America/New_York")
    in_new_york = desk.call("list_events", starts_before="today")

    assert starts(in_utc) == [at(0)]
    assert starts(in_new_york) == [at(0), at(8 * 60)]
    assert in_new_york["meta"]["profile"] == {"timezone": "America/New_York"}


def test_a_later_page_keeps_the_first_pages_moment(desk, games, clock):
    query = {"starts_after": "now", "starts_before": "+2d", "limit": 1}
    found, answer = [], desk.call("list_events", **query)
    while cursor := answer["page"].get("next_cursor"):
        found += starts(answer)
        clock.now += 2 * 24 * 3_600_000
        answer = desk.call("list_events", **query, cursor=cursor)

    assert found + starts(answer) == [at(0), at(8 * 60), at(24 * 60)]


def test_a_plus_sign_needs_no_escaping_in_a_rest_query(served, games):
    headers = {"authorization": f"Bearer {served.key()}"}

    answer = served.http.get("/v1/list_events?starts_before=+3d", headers=headers).json()

    assert starts(answer) == [at(0), at(8 * 60), at(24 * 60)]
