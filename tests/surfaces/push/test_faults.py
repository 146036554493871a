"""A fault in one topic or one look must not end the news for anybody else."""

import asyncio
import json
import sqlite3
from contextlib import aclosing, closing

import pytest
from websockets.asyncio.server import serve

from oddsdesk.model.settings import settings_from
from oddsdesk.operations.remote import Remote
from oddsdesk.operations.resources import RESOURCES
from oddsdesk.store.core.sqlite import DATABASE_FILE
from oddsdesk.surfaces.push.polling import Polling
from oddsdesk.surfaces.push.prices import PriceFeed
from oddsdesk.surfaces.push.upstream import Upstream
from tests.support.speech import BRIEFING, say

pytestmark = pytest.mark.anyio

PATIENCE_SECONDS = 10


def tamper(home, statement):
    with closing(sqlite3.connect(home / DATABASE_FILE, isolation_level=None)) as database:
        database.execute(statement)


async def test_polling_goes_on_after_any_exception_and_logs_a_run_of_them_once(caplog):
    faults, looked = [KeyError("a"), KeyError("b"), KeyError("c")], asyncio.Event()

    async def look():
        if faults:
            raise faults.pop()
        looked.set()

    with Polling(look, every_seconds=0).needed():
        await asyncio.wait_for(looked.wait(), PATIENCE_SECONDS)

    assert [record.exc_info[0] for record in caplog.records] == [KeyError]


@pytest.mark.one_machine
def test_a_damaged_entry_of_one_event_keeps_no_mention_from_a_stream(served, context, home, caplog):
    with served.stream(served.key()) as socket:
        cursor = json.loads(socket.recv(PATIENCE_SECONDS))["cursor"]
    say(context, "The ferry.")
    say(context, "The pier.", event_id="elsewhere", watch=["pier"])
    say(context, "The tide.")
    tamper(home, "UPDATE detections SET body = '{' WHERE event_id = 'elsewhere'")

    with served.stream(served.key(), f"events={BRIEFING}&cursor={cursor}") as socket:
        _, *mentions = (json.loads(socket.recv(PATIENCE_SECONDS)) for _ in range(3))

    assert [each["phrase"] for each in mentions] == ["Ferry", "Tide"]
    assert "cannot be read" in caplog.text


@pytest.mark.one_machine
async def test_a_market_that_cannot_be_read_keeps_no_move_of_another_from_being_told(context, home):
    def stamp(market_id, value):
        row = f"(recording, market_id, moved_at) VALUES ('rec_1', '{market_id}', {value})"
        tamper(home, f"INSERT INTO live_books {row}")

    prices = PriceFeed(context)
    async with aclosing(prices.moves("kalshi:A")) as one, aclosing(prices.moves("kalshi:B")) as two:
        await anext(one)
        await anext(two)
        stamp("kalshi:A", "CAST(x'ff' AS TEXT)")
        stamp("kalshi:B", 1)

        assert await asyncio.wait_for(anext(two, "ended"), PATIENCE_SECONDS) is None


@pytest.mark.parametrize(
    "odd",
    ["[" * 3000, '{"a":' * 3000, '{"type": "subscribed", "cursor": "d1", "events": 5}'],
    ids=["nested lists", "nested objects", "a field of another type"],
)
async def test_an_odd_message_from_the_remote_desk_does_not_end_its_stream(odd):
    async def remote_desk(socket):
        await socket.recv()
        await socket.send(odd)
        reply = {"type": "subscribed", "cursor": "d1", "events": {"talk": "talk"}, "unknown": []}
        await socket.send(json.dumps(reply))
        await socket.send(json.dumps({"type": "event_ended", "cursor": "d2"}))
        await socket.wait_closed()

    resource = next(each for each in RESOURCES if each.follows == "mentions")
    async with serve(remote_desk, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        given = {"remote_url": url, "remote_key": "made-up", "remote_push": "1"}
        changes = Upstream(Remote(settings_from(given))).changes(resource, "talk", caller=None)
        async with aclosing(changes), asyncio.timeout(PATIENCE_SECONDS):
            assert [await anext(changes, "ended") for _ in range(2)] == [None, None]
