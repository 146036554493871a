import pytest

from oddsdesk.model.time import system_clock
from oddsdesk.services.upkeep.config_file import store_setting
from tests.support.clock import from_now
from tests.support.gate import Gate
from tests.support.webhook import SECRET, Receiver


@pytest.fixture
def live_gate(desk, context, clock, tmp_path):
    """At the real time, for tests that start processes."""
    clock.now = system_clock()
    ready = Gate(desk, context, tmp_path)
    ready.price(starts=from_now(120))
    return ready


@pytest.fixture
def receiver(monkeypatch):
    with Receiver() as server:
        monkeypatch.setenv("ODDSDESK_WEBHOOK_URL", f"{server.url}/boosts")
        monkeypatch.setenv("ODDSDESK_WEBHOOK_SECRET", SECRET)
        yield server


@pytest.fixture
def configure(home):
    def store(**settings):
        for name, value in settings.items():
            store_setting(home, name, str(value))

    return store
