import pytest

from oddsdesk.model.time import parse_instant
from oddsdesk.services.collect.recorder import Recorder


@pytest.fixture
def record_until(context, clock):
    """Runs a recorder, with the clock jumping to whenever it next has work."""
    recorder = Recorder(context)

    def run(time):
        end = parse_instant(time)
        while (due_at := recorder.step()) is not None and due_at <= end:
            clock.now = max(clock.now, due_at)
        clock.now = end

    return run
