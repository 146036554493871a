import pytest

from oddsdesk.surfaces.web import patience
from tests.support.browser import launched
from tests.support.pages import log_in


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    """On a busy machine, a page would otherwise give up on a stand-in venue."""
    monkeypatch.setattr(patience, "SECONDS", 60)


@pytest.fixture
def page(served):
    log_in(served)
    return lambda path: served.http.get(path).raise_for_status().text


@pytest.fixture(scope="module")
def browser():
    with launched() as chromium:
        yield chromium
