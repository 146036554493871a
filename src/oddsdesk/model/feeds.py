"""Declares each odds feed's priority, timing, cost and rights as data.

The store, matching and grants read this table. `feeds/registry.py` lists each feed's code.
"""

from typing import NamedTuple

ODDS_API = "the-odds-api"
ESPN = "espn"
FOOTBALL_DATA = "football-data"
OWN_CSV = "csv"


class Rights(NamedTuple):
    redistributable: bool
    terms: str


class FeedCost(NamedTuple):
    """What a live feed charges, in its own credits. Lists of sports and events are free."""

    per_market_and_region: int = 0
    per_scores_request: int = 0
    books_per_region: int = 1
    """How many named bookmakers are charged as one region."""


class OddsFeed(NamedTuple):
    title: str
    priority: int
    """Among the feeds that list a game, the lowest number gives it its id, names and start."""
    rights: Rights
    is_timed: bool = True
    """Whether prices say when they were seen. An untimed close is stored at the feed's start."""
    is_table: bool = False
    """Whether a file is one capture, however many moments it covers."""
    cost: FeedCost = FeedCost()

    @property
    def is_free(self) -> bool:
        return not (self.cost.per_market_and_region or self.cost.per_scores_request)


ODDS_FEEDS = {
    ODDS_API: OddsFeed(
        "The Odds API",
        priority=10,
        rights=Rights(False, "Keep, show and derive from it; do not pass it on as a data product."),
        cost=FeedCost(per_market_and_region=1, per_scores_request=2, books_per_region=10),
    ),
    ESPN: OddsFeed(
        "ESPN", priority=25, rights=Rights(False, "Undocumented, and with no terms for reuse.")
    ),
    FOOTBALL_DATA: OddsFeed(
        "football-data.co.uk",
        priority=30,
        rights=Rights(False, "For private individuals only."),
        is_timed=False,
        is_table=True,
    ),
    OWN_CSV: OddsFeed("CSV", priority=20, rights=Rights(True, "Your own data."), is_table=True),
}
