"""Maps sports between their keys and their common names."""

from functools import cache

from oddsdesk.model.names import as_key, fold
from oddsdesk.model.tables import shipped_table


def sport_names() -> dict[str, list[str]]:
    """Return each sport's title, followed by its other common names."""
    return shipped_table("oddsdesk.model", "data/sports.toml")


def sport_key(typed: str) -> str:
    """Return the sport key for a common name. Any other name becomes a key of its own."""
    return _keys_by_name().get(fold(typed), as_key(typed))


def known_sport(name: str) -> str | None:
    return _keys_by_name().get(fold(name))


def always_three_way(sport: str) -> bool:
    """Whether the sport's winner market is incomplete without the draw, as in soccer."""
    return sport.split("_")[0] == "soccer"


@cache
def _keys_by_name() -> dict[str, str]:
    return {fold(name): key for key, names in sport_names().items() for name in names}
