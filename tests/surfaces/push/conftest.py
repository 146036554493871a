import pytest

from tests.support.speech import kalshi_mentions, say


@pytest.fixture(autouse=True)
def _briefing(context, save):
    """A live event with markets on "Ferry" and "Tide"."""
    assert save(kalshi_mentions("Ferry", "Tide"))["ok"]
    say(context, "Good morning.")
