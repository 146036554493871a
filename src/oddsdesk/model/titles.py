"""Writes markets and bets in a bettor's words. No profile changes these, so the gate uses them."""

from collections.abc import Mapping
from typing import Any

from oddsdesk.model.markets import family_of
from oddsdesk.model.sports import always_three_way
from oddsdesk.model.tables import shipped_table


def market_title(market_type: str, sport: str = "") -> str:
    """Write a market type in words: `spreads_h1` is "Spread 1st half"."""
    words = display_table()["market_words"]
    if always_three_way(sport):
        words = words | display_table()["three_way_market_words"]
    title = " ".join(words.get(part, part) for part in market_type.split("_"))
    return title[:1].upper() + title[1:]


def outcome_title(outcome: str, market_type: str, line: float | None) -> str:
    """Write an outcome with its own line, which has a sign if it is a handicap."""
    if line is None:
        return outcome
    is_signed = line != 0 and family_of(market_type) == "handicap"
    return f"{outcome} {line + 0.0:{'+' if is_signed else ''}g}"


def bet_title(row: Mapping[str, Any]) -> str:
    """Write the bet of a row with `market_type`, `outcome`, and any `subject` and `line`."""
    outcome = outcome_title(row["outcome"], row["market_type"], row.get("line"))
    market = market_title(row["market_type"], row.get("sport", ""))
    return f"{market}: {' '.join(filter(None, (row.get('subject'), outcome)))}"


def display_table() -> dict[str, Any]:
    return shipped_table("oddsdesk.model", "data/display.toml")
