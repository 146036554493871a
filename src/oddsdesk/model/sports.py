"""Maps sports between their keys and their common names."""

import re
from functools import cache

from oddsdesk.model.names import as_key, fold
from oddsdesk.model.tables import shipped_table

_SEASON = re.compile(r"(?<!\d)(19|20)\d\d([-/\u2013](19|20)?\d\d)?(?!\d)")


def sport_names() -> dict[str, list[str]]:
    """Return each sport's title, followed by its other common names."""
    return shipped_table("oddsdesk.model", "data/sports.toml")


def sport_key(typed: str) -> str:
    """Return the sport key for a common name. Any other name becomes a key of its own."""
    return known_sport(typed) or as_key(typed)


def known_sport(name: str) -> str | None:
    """Return the key of a listed sport, whose name may have a season: "Serie A 2024/25"."""
    return _keys_by_name().get(fold(name)) or _keys_by_name().get(fold(without_season(name)))


def without_season(name: str) -> str:
    return _SEASON.sub("", name).strip() or name


def always_three_way(sport: str) -> bool:
    """Whether the sport's winner market is incomplete without the draw, as in soccer."""
    return sport.split("_")[0] == "soccer"


@cache
def _keys_by_name() -> dict[str, str]:
    return {fold(name): key for key, names in sport_names().items() for name in names}
