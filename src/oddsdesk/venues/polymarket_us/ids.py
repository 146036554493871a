"""Holds the venue's name, and its names for the markets on a whole game."""

from functools import cache

from oddsdesk.model.tables import shipped_table

POLYMARKET_US = "polymarket_us"


@cache
def game_types() -> dict[str, str]:
    """Map each `sportsMarketType` on a whole game to `h2h`, `spreads` or `totals`."""
    table = shipped_table("oddsdesk.venues.polymarket_us", "data/market_types.toml")
    return {name: market_type for market_type, names in table.items() for name in names}
