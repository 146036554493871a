import pytest

from tests.support import kalshi as k
from tests.support.clock import at


@pytest.fixture
def listed(save):
    """The listing of `GULLS`, with its fee."""

    def listed(**fields):
        save({"series": k.series()}, captured_at=at(-31))
        save({"event": k.event(), "markets": [k.market(**fields)]}, captured_at=at(-31))

    return listed
