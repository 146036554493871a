import pytest

from tests.support.webhook import SECRET, Receiver


@pytest.fixture
def receiver(monkeypatch):
    with Receiver() as server:
        monkeypatch.setenv("ODDSDESK_WEBHOOK_URL", server.url)
        monkeypatch.setenv("ODDSDESK_WEBHOOK_SECRET", SECRET)
        yield server
