"""What `set_recording` says of the recorders."""

import pytest

from oddsdesk.model.tape import Recording
from oddsdesk.model.time import SECOND, system_clock
from oddsdesk.services.recording.recorder import DEFAULT_RECORDER, lease_of
from tests.support.programs import ask, connect
from tests.support.venues import TICKER


@pytest.mark.anyio
@pytest.mark.slow
@pytest.mark.parametrize(
    ("stand_in", "followed", "field"),
    [
        ("kalshi_socket", {"market_id": TICKER}, "book_recorder_running"),
        ("odds_api", {"sport": "NBA"}, "recorder_running"),
    ],
)
async def test_a_server_says_that_its_recorder_has_begun_and_then_stopped(
    request, desk, stand_in, followed, field
):
    request.getfixturevalue(stand_in)
    async with connect() as client:
        begun = (await ask(client, "set_recording", enabled=True, **followed))["data"]
        stopped = (await ask(client, "set_recording", enabled=False))["data"]

    assert (begun[field], stopped[field]) == (True, False)
    assert "yet" not in begun["note"]


@pytest.mark.usefixtures("kalshi_socket")
def test_the_lease_of_a_killed_recorder_is_no_running_recorder(desk, context):
    name, died_at = lease_of(DEFAULT_RECORDER), system_clock() - 10 * SECOND
    with context.store.write() as db:
        db.leases.take(name, "rec_killed", died_at, died_at + 600 * SECOND)
        db.recordings.add(Recording("rec_killed", name, alive_at=died_at))

    state = desk.call("set_recording", enabled=True, market_id=TICKER)["data"]

    assert state["book_recorder_running"] is False
    assert "Not all that is followed is being recorded yet" in state["note"]
