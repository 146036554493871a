from contextlib import contextmanager

import pytest

from oddsdesk.model.time import system_clock
from oddsdesk.services.recording.recorder import record_books
from tests.support.recording import hurry
from tests.support.sockets import in_a_thread


@pytest.fixture
def clock():
    return system_clock


@pytest.fixture
def recording(desk, context, monkeypatch):
    hurry(monkeypatch)

    @contextmanager
    def recording(**followed):
        answer, told = desk.call("set_recording", enabled=True, **followed), []
        assert answer["ok"], answer
        with in_a_thread(lambda stop: record_books(context, "default", stop, told.append)):
            yield told

    return recording
