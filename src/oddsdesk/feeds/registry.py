"""Lists the code of each odds feed. `model/feeds.py` declares the same feeds as data."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from oddsdesk.feeds.base import LiveFeed
from oddsdesk.feeds.espn.client import EspnFeed
from oddsdesk.feeds.odds_api.client import OddsApiFeed
from oddsdesk.model.settings import Settings

if TYPE_CHECKING:
    from collections.abc import Callable

    from oddsdesk.feeds.formats.tables import Table
    from oddsdesk.model.responses import ParsedResponse, ReadOptions

    TableFormat = tuple[Callable[[list[str]], bool], Callable[[Table, ReadOptions], ParsedResponse]]

LIVE_FEEDS: list[LiveFeed] = [OddsApiFeed(), EspnFeed()]


def configured_feeds(settings: Settings, among: Iterable[LiveFeed] = LIVE_FEEDS) -> list[LiveFeed]:
    """Return the feeds that the operator has set up, in order of priority."""
    found = (feed for feed in among if feed.options(settings).is_configured)
    return sorted(found, key=lambda feed: feed.about.priority)


def feeds_to_ask(settings: Settings, among: Iterable[LiveFeed] = LIVE_FEEDS) -> list[LiveFeed]:
    """Return the configured feeds, or else the first, which can still say what a call costs."""
    feeds = list(among)
    return configured_feeds(settings, feeds) or feeds[:1]


def table_formats() -> "list[TableFormat]":
    """Return each table feed's header test and parser. Only an import needs to load them."""
    from oddsdesk.feeds.football_data import parse as football_data
    from oddsdesk.feeds.football_data import wire as football_data_wire
    from oddsdesk.feeds.own_csv import parse as own_csv
    from oddsdesk.feeds.own_csv import wire as own_csv_wire

    return [
        (own_csv_wire.is_header, own_csv.parse),
        (football_data_wire.is_header, football_data.parse),
    ]
