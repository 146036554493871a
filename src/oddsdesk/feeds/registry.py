"""Lists the code of each odds feed. `model/feeds.py` declares the same feeds as data."""

from collections.abc import Iterable

from oddsdesk.feeds.base import LiveFeed
from oddsdesk.feeds.espn.client import EspnFeed
from oddsdesk.feeds.odds_api.client import OddsApiFeed
from oddsdesk.model.settings import Settings

LIVE_FEEDS: list[LiveFeed] = [OddsApiFeed(), EspnFeed()]


def configured_feeds(settings: Settings, among: Iterable[LiveFeed] = LIVE_FEEDS) -> list[LiveFeed]:
    """Return the feeds that the operator has set up, in order of priority."""
    found = (feed for feed in among if feed.options(settings).is_configured)
    return sorted(found, key=lambda feed: feed.about.priority)


def feeds_to_ask(settings: Settings, among: Iterable[LiveFeed] = LIVE_FEEDS) -> list[LiveFeed]:
    """Return the configured feeds, or else the first, which can still say what a call costs."""
    feeds = list(among)
    return configured_feeds(settings, feeds) or feeds[:1]
