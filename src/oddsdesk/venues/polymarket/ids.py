"""Recognises Polymarket's condition ids, asset ids and slugs."""

import re

from oddsdesk.model.references import MarketReference

POLYMARKET = "polymarket"

_SHORTEST_ASSET_ID = 20
_CONDITION = re.compile(r"0x[0-9a-f]{62}([0-9a-f]{2})?", re.IGNORECASE)


def is_condition(key: str) -> bool:
    return _CONDITION.fullmatch(key) is not None


def is_asset(key: str) -> bool:
    return key.isdigit() and len(key) >= _SHORTEST_ASSET_ID


def reference(key: str) -> MarketReference:
    # Protocol V2 may write a condition without its last byte, which is zero.
    return MarketReference(POLYMARKET, key.lower().ljust(66 if is_condition(key) else 0, "0"))
