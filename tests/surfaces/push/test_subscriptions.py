"""Each segment is written by this process, and each stdio server is another."""

import asyncio
import json
import signal
import warnings
from contextlib import aclosing, asynccontextmanager
from functools import partial
from itertools import islice

import anyio
import mcp_types as types
import pytest
from mcp.shared.exceptions import MCPError

from oddsdesk.model.access import METRICS
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import settings_from
from oddsdesk.net.sockets import pauses
from oddsdesk.operations.remote import Remote
from oddsdesk.operations.resources import RESOURCES
from oddsdesk.services.account import keys
from oddsdesk.surfaces.push import subscriptions, upstream
from oddsdesk.surfaces.push.upstream import FIRST_PAUSE_SECONDS
from tests.support.programs import ERAS, connect, running
from tests.support.served import bearer, serving, serving_process
from tests.support.speech import BRIEFING, say
from tests.support.venues import TICKER

pytestmark = pytest.mark.anyio

MENTIONS = f"oddsdesk://events/{BRIEFING}/mentions"


class Subscriber:
    """A real client of either era, with the updates that it has been sent."""

    def __init__(self, era):
        self.era, self.updates = era, asyncio.Queue()

    @asynccontextmanager
    async def through(self, opening):
        async with opening(era=self.era, message_handler=self._note) as self.client:
            yield self

    async def _note(self, message):
        if isinstance(message, types.ResourceUpdatedNotification):
            self.updates.put_nowait(message.params.uri)

    @asynccontextmanager
    async def subscribed(self, uri=MENTIONS):
        if self.era != "legacy":
            async with self.client.listen(resource_subscriptions=[uri]) as self.listening:
                yield
            return
        with warnings.catch_warnings(action="ignore"):  # The SDK calls the older era deprecated.
            await self.client.subscribe_resource(uri)
        yield
        with warnings.catch_warnings(action="ignore"):
            await self.client.unsubscribe_resource(uri)

    async def update(self):
        return await asyncio.wait_for(self.updates.get(), 30)

    async def refusal(self, uri=MENTIONS):
        with pytest.raises(MCPError) as refused:
            await self.subscribed(uri).__aenter__()
        return refused.value.error.data["error"]


async def until(condition):
    with anyio.fail_after(30):
        while not await anyio.to_thread.run_sync(condition):
            await anyio.sleep(0.02)


def open_requests(served):
    """Less the one that asks."""
    text = served.http.get("/metrics", headers=bearer(served.key(toolsets=[METRICS]))).text
    return int(float(text.split("\noddsdesk_open_requests ")[1].split()[0])) - 1


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_client_is_told_of_a_mention_and_reads_it(served, context, era, transport):
    opening = connect if transport == "stdio" else partial(served.mcp, served.key())
    async with Subscriber(era).through(opening) as agent, agent.subscribed():
        say(context, "pier", event_id="elsewhere", watch=["pier"])
        say(context, "The ferry is late.")

        assert await agent.update() == MENTIONS
        read = json.loads((await agent.client.read_resource(MENTIONS)).contents[0].text)
        assert agent.updates.empty()
    assert '"count": 1' in json.dumps(read["data"])


@pytest.mark.parametrize("era", ERAS)
async def test_a_subscription_needs_a_key_a_grant_and_a_real_resource(served, era):
    async def refusal(key, uri=MENTIONS):
        async with Subscriber(era).through(partial(served.mcp, key)) as agent:
            return await agent.refusal(uri)

    assert await refusal(None) == "unauthenticated"
    assert await refusal(served.key(toolsets=["odds"])) == "forbidden"
    assert await refusal(served.key(), "oddsdesk://events/absent/mentions") == "not_found"
    assert await refusal(served.key(), "oddsdesk://context/kalshi:A") == "not_found"


async def test_an_older_sessions_subscriptions_end_with_it(served, monkeypatch):
    monkeypatch.setattr(subscriptions, "MAX_A_KEY", 1)
    opening = partial(served.mcp, served.key())
    async with Subscriber("legacy").through(opening) as second:
        async with Subscriber("legacy").through(opening) as first:
            never_left = first.subscribed()
            await never_left.__aenter__()
            assert await second.refusal() == "rate_limited"

        async with second.subscribed():
            assert await second.refusal(MENTIONS.lower()) == "rate_limited"


@pytest.mark.parametrize("era", ERAS)
async def test_revoking_a_key_closes_its_mcp_stream(served, context, era):
    key = served.key()
    async with Subscriber(era).through(partial(served.mcp, key)) as agent:
        held = agent.subscribed()
        await held.__aenter__()
        await until(lambda: open_requests(served) == 1)

        keys.revoke_key(context, key)

        await until(lambda: open_requests(served) == 0)
        if era != "legacy":
            await held.__aexit__(None, None, None)


@pytest.mark.slow
async def test_stopping_the_server_ends_streams_and_long_polls_in_good_order(context):
    with serving_process(context) as served:
        key = served.key()
        ask = partial(served.ask, key, "watch_event", event_id=BRIEFING, wait_seconds=55)
        async with (
            Subscriber("auto").through(partial(served.mcp, key)) as agent,
            agent.subscribed(),
        ):
            polling = asyncio.create_task(asyncio.to_thread(ask))
            await until(lambda: open_requests(served) == 2)
            served.process.send_signal(signal.SIGTERM)

            assert [event async for event in agent.listening] == []
            assert (await polling)["data"]["detections"] == []
        assert served.process.wait(30) == 0


@pytest.fixture
def remotely(monkeypatch, tmp_path):
    def point(served, push="1"):
        settings = {"URL": served.url, "KEY": served.key(), "PUSH": push}
        for name, value in settings.items():
            monkeypatch.setenv(f"ODDSDESK_REMOTE_{name}", value)
        monkeypatch.setenv("ODDSDESK_HOME", str(tmp_path / "laptop"))

    return point


@pytest.mark.slow
async def test_remote_mode_pushes_only_when_asked_to(served, remotely):
    remotely(served, push="0")

    async with Subscriber("auto").through(connect) as agent:
        assert await agent.refusal() == "not_configured"


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.slow
async def test_remote_mode_holds_one_socket_from_the_first_subscription_to_the_last(
    served, context, remotely, era
):
    other = "oddsdesk://events/elsewhere/mentions"
    say(context, "hello", event_id="elsewhere", watch=["pier"])
    remotely(served)
    async with Subscriber(era).through(connect) as agent:
        assert open_requests(served) == 0
        async with agent.subscribed(), agent.subscribed(other):
            assert await agent.refusal("oddsdesk://events/absent/mentions") == "not_found"
            say(context, "pier", event_id="elsewhere")
            assert await agent.update() == other
            assert open_requests(served) == 1
        await until(lambda: open_requests(served) == 0)


@pytest.mark.slow
async def test_remote_mode_connects_again_and_is_told_what_it_missed(context, remotely):
    with serving(context) as served:
        remotely(served)
        async with Subscriber("auto").through(connect) as agent, agent.subscribed():
            served.stop()
            say(context, "A ferry, said while the desk was down.")
            with serving(context, port=served.port):
                assert await agent.update() == MENTIONS


async def test_remote_mode_says_when_it_follows_too_many_events(served, context, monkeypatch):
    monkeypatch.setattr(upstream, "MAX_EVENTS", 1)
    say(context, "hello", event_id="elsewhere")
    given = {"remote_url": served.url, "remote_key": served.key(), "remote_push": "1"}
    resource = next(each for each in RESOURCES if each.follows == "mentions")
    follow = partial(upstream.Upstream(Remote(settings_from(given))).changes, resource, caller=None)

    async with aclosing(follow(BRIEFING)) as first, aclosing(follow(BRIEFING)) as again:
        await anext(first)
        await anext(again)
        with pytest.raises(Refusal, match="follows 1 events"):
            await anext(follow("elsewhere"))
    await until(lambda: open_requests(served) == 0)


def test_pauses_grow_from_one_second_to_thirty_with_jitter():
    waits = list(islice(pauses(FIRST_PAUSE_SECONDS), 50))

    assert 1 <= waits[0] <= 2 <= waits[1] <= 4
    assert all(15 <= wait <= 30 for wait in waits[4:])
    assert len(set(waits)) == 50


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.slow
async def test_a_client_is_told_when_a_recorded_price_moves(kalshi_socket, served, era):
    price, key = f"oddsdesk://markets/{TICKER}/price", served.key()

    async def best_bid():
        read = json.loads((await agent.client.read_resource(price)).contents[0].text)
        return "recorder" in read["meta"] and read["data"]["bids"][0]["price"]

    async with Subscriber(era).through(
        partial(served.mcp, served.key(sources=["polymarket"]))
    ) as other:
        assert await other.refusal(price) == "not_found"
    async with Subscriber(era).through(partial(served.mcp, key)) as agent, agent.subscribed(price):
        with running("record", "--market", TICKER):
            assert await agent.update() == price
            assert await best_bid() == 0.40
            kalshi_socket.set_level("yes", "0.42", "5")

            assert await agent.update() == price
            assert await best_bid() == 0.42
