"""Maps market types between the feed's keys and the names that people use."""

from functools import lru_cache
from typing import Literal

from oddsdesk.model.names import as_key

H2H, SPREADS, TOTALS, OUTRIGHTS = FEATURED = ("h2h", "spreads", "totals", "outrights")

Family = Literal["winner", "handicap", "total", "other"]

_COMMON_NAMES = {
    H2H: ("moneyline", "money_line", "ml", "1x2", "match_odds", "match_result", "head_to_head"),
    SPREADS: ("spread", "point_spread", "handicap", "asian_handicap", "run_line", "puck_line"),
    TOTALS: ("total", "over_under", "o_u", "ou"),
    OUTRIGHTS: ("outright", "futures"),
}
_ONE_WINNER = (OUTRIGHTS, "winner", "correct_score", "halftime_fulltime", "winning_margin")
_KEYS = {name: key for key, names in _COMMON_NAMES.items() for name in names}


def market_key(typed: str) -> str:
    key = as_key(typed)
    return _KEYS.get(key, key)


@lru_cache(maxsize=1024)
def main_market_type(market_type: str) -> str:
    """Return the key of the same bet without the feed's word for a ladder of alternate lines."""
    return market_type.removeprefix("alternate_").removesuffix("_alternate")


def is_lay(market_type: str) -> bool:
    """Whether the prices are an exchange's offers to lay, which nobody can back."""
    return market_type.endswith("_lay")


def names_a_draw(typed: str) -> bool:
    """Whether the typed market type implies a draw, as `1x2` does in any sport."""
    return as_key(typed) == "1x2"


@lru_cache(maxsize=1024)
def family_of(market_type: str) -> Family:
    """Return whether a market type is a winner, a handicap, a total or something else.

    Periods and alternate lines keep their family's word: `h2h_q1`, `alternate_spreads_h1`.
    """
    words = market_type.split("_")
    if H2H in words:
        return "winner"
    if SPREADS in words:
        return "handicap"
    return "total" if TOTALS in words else "other"


def has_one_winner(market_type: str) -> bool:
    """Whether exactly one of the market's named runners can win.

    In other markets several can score, place or qualify, and their chances sum past 1.
    """
    return market_type.startswith(_ONE_WINNER) or market_type.endswith("_winner")


def market_order(market_type: str) -> tuple[int, str]:
    return FEATURED.index(market_type) if market_type in FEATURED else len(FEATURED), market_type
