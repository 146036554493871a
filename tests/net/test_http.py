"""Which requests are repeated, and what bounds one."""

from contextlib import closing
from email.utils import formatdate

import pytest
import stamina

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, system_clock
from oddsdesk.net.http import Http, RequestLimits, TooLarge, retry_after_seconds
from tests.support.loopback import HANG_UP, Reply, StandIn

NAME = "A server"
PAST, FUTURE = "Wed, 21 Oct 2015 07:28:00 GMT", "Fri, 01 Jan 2100 00:00:00 GMT"
READS = {
    "paid": lambda http, url: http.get(NAME, url, {}),
    "free": lambda http, url: http.get_free(NAME, url, {}, dict, 3),
}


class Greeting(StandIn):
    def reply(self, request):
        return Reply(b"hello, long-secret")


@pytest.fixture
def server():
    with Greeting() as started, stamina.set_testing(True, attempts=100, cap=True):
        yield started


@pytest.fixture
def http():
    with closing(Http()) as opened:
        yield opened


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize(
    ("asked", "status", "sent"),
    [("1", 200, 2), (PAST, 200, 2), ("soon", 200, 2), ("60", 503, 1), (FUTURE, 503, 1)],
)
def test_a_read_is_repeated_unless_the_server_asks_for_a_long_pause(
    http, server, read, asked, status, sent
):
    server.scripted = [Reply(status=503, headers={"retry-after": asked})]

    assert (READS[read](http, server.url).status, len(server.requests)) == (status, sent)


def test_retry_after_is_read_as_seconds_or_as_a_date():
    in_a_day = formatdate(system_clock() / SECOND + 86_400, usegmt=True)

    assert retry_after_seconds(in_a_day) == pytest.approx(86_400, rel=0.01)
    assert [retry_after_seconds(each) for each in ("3", PAST, "", "-1")] == [3, 0, None, None]


def test_only_a_free_read_is_repeated_after_a_hang_up(http, server):
    server.scripted = [HANG_UP, HANG_UP]

    with pytest.raises(Refusal) as refused:
        READS["paid"](http, server.url)

    assert (refused.value.code, len(server.requests)) == ("outcome_uncertain", 1)
    assert (READS["free"](http, server.url).status, len(server.requests)) == (200, 3)


def test_a_post_is_never_repeated(http, server):
    server.scripted = [Reply(status=503, headers={"retry-after": "0"}), HANG_UP]

    assert http.post_json(NAME, server.url, b"{}").status == 503
    with pytest.raises(Refusal, match="was sent"):
        http.post_json(NAME, server.url, b"{}")
    assert len(server.requests) == 2


def test_a_body_is_bounded_and_its_secrets_are_blanked(http, server):
    assert http.get(NAME, server.url, {}, ["long-secret"]).body == b"hello, ***"
    with pytest.raises(TooLarge):
        http.request(NAME, "GET", server.url, limits=RequestLimits(max_bytes=5))


def test_a_paid_read_is_repeated_after_a_429(http, server):
    server.scripted = [Reply(status=429, headers={"retry-after": "1"})]

    assert (READS["paid"](http, server.url).status, len(server.requests)) == (200, 2)


def test_a_large_page_may_take_its_time_while_it_flows(http, server):
    server.scripted = [Reply(b"x" * 70, pause_seconds=0.01)]
    limits = RequestLimits(seconds=0.5, flowing_seconds=60)

    assert http.get_free(NAME, server.url, {}, dict, 1, limits).body == b"x" * 70


@pytest.mark.parametrize(
    ("pause_seconds", "flowing_seconds"), [(5, 60), (0.01, 0.6)], ids=["stalls", "never ends"]
)
def test_a_page_that_does_not_come_whole_is_given_up_and_asked_for_again(
    http, server, pause_seconds, flowing_seconds
):
    server.scripted = [Reply(b"x" * 10_000, pause_seconds=pause_seconds)]
    limits = RequestLimits(seconds=0.5, flowing_seconds=flowing_seconds, retry_seconds=60)

    assert http.get_free(NAME, server.url, {}, dict, 4, limits).body == b"hello, long-secret"


def test_a_page_that_is_too_large_is_not_downloaded_again(http, server):
    with pytest.raises(Refusal):
        http.get_free(NAME, server.url, {}, dict, 4, RequestLimits(max_bytes=5))

    assert len(server.requests) == 1
