import pytest

from oddsdesk.model.time import rfc3339


@pytest.fixture
def hold(save, clock):
    """Imports responses as captured now, or at `seen`."""

    def hold(*responses, seen=None):
        for response in responses:
            report = save(response, captured_at=seen or rfc3339(clock()))
            assert report["ok"], report
            assert report["data"]["refused_rows"] == []

    return hold
