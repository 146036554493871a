"""The many ways in which a person names a market: an id, a ticker, a slug or a pasted address."""

import re
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from oddsdesk.model.contracts import KALSHI, POLYMARKET, VENUES, Listed, Venue

_SHORTEST_ASSET_ID = 20
_WRAPPING = "<>\"'` "
_KEY = re.compile(r"\w[\w.+$-]*")
_CONDITION = re.compile(r"0x[0-9a-f]{62}([0-9a-f]{2})?", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:https?://)?(?:[\w-]+\.)*(kalshi|polymarket)\.com/", re.IGNORECASE)


class MarketReference(NamedTuple):
    venue: Venue
    key: str
    is_event: bool = False
    """It is known to name an event. Otherwise it may name either."""

    @property
    def market_id(self) -> str:
        return f"{self.venue}:{self.key}"


def is_condition(key: str) -> bool:
    return _CONDITION.fullmatch(key) is not None


def is_asset(key: str) -> bool:
    return key.isdigit() and len(key) >= _SHORTEST_ASSET_ID


def reference(venue: Venue, key: str, *, is_event: bool = False) -> MarketReference:
    if venue == KALSHI:
        return MarketReference(venue, key.upper(), is_event)
    # Protocol V2 may write a condition without its last byte, which is zero.
    return MarketReference(venue, key.lower().ljust(66 if is_condition(key) else 0, "0"), is_event)


def references_in(typed: str) -> list[MarketReference]:
    """What the text may name, likeliest first."""
    typed = typed.strip(_WRAPPING)
    if address := _ADDRESS.match(typed):
        found = _from_address(KALSHI if address[1].lower() == KALSHI else POLYMARKET, typed)
    else:
        prefix, _, key = (part.strip() for part in typed.rpartition(":"))
        found = [reference(venue, key) for venue in _venues(prefix.lower(), key)]
    return [each for each in found if _KEY.fullmatch(each.key)]


def is_exact(typed: str) -> bool:
    """An address, an id, a ticker or a slug, as against words that happen to be one."""
    typed = typed.strip(_WRAPPING)
    is_keylike = " " not in typed and (":" in typed or typed.count("-") > 1 or is_condition(typed))
    is_ticker = typed.upper().startswith("KX") and "-" in typed
    return bool(_ADDRESS.match(typed)) or is_keylike or is_ticker or is_asset(typed)


def url_of(listed: Listed) -> str | None:
    contract, event = listed.contract, listed.event
    if contract.venue == KALSHI:
        return f"https://kalshi.com/markets/{contract.key.lower()}"
    page = f"event/{event.slug}" if event else "market"
    return contract.slug and f"https://polymarket.com/{page}/{contract.slug}"


def _venues(prefix: str, key: str) -> list[Venue]:
    if prefix:
        return [venue for venue in VENUES if venue == prefix]
    if is_condition(key) or key.isdigit():
        return [POLYMARKET]
    is_ticker = key.isupper() or key.lower().startswith("kx")
    return [KALSHI] if is_ticker else [POLYMARKET, KALSHI]


def _from_address(venue: Venue, typed: str) -> list[MarketReference]:
    address = urlsplit(typed if "://" in typed[:8] else f"https://{typed}")
    path = ["", "", *(unquote(part) for part in address.path.split("/") if part)]
    if venue == POLYMARKET:
        return [reference(venue, path[-1], is_event=path[-2] != "market" and path[-3] != "event")]
    query = {name.lower(): values[0] for name, values in parse_qs(address.query).items()}
    named = [
        value for name, value in query.items() if name.replace("_", "").endswith("marketticker")
    ]
    return [reference(venue, key) for key in (*named, address.fragment, path[-1])]
