"""Builds the addresses that pages link to."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from math import floor, isclose
from typing import Any
from urllib.parse import urlencode

from oddsdesk.pricing.written_odds import parse_odds
from oddsdesk.services.display import Display

BET_FIELDS = ("event_id", "market_type", "subject", "outcome", "line")

_PAGES_REMEMBERED = 30


def link(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def turns(query: Mapping[str, str], next_cursor: str | None, name: str) -> dict[str, object]:
    """Return the queries of the pages on either side. Links keep the cursors that led here."""
    here, trail_name, found = query.get(name), f"{name}_trail", dict[str, object]()
    trail = query.get(trail_name, "").split()
    if here:
        back = {name: trail[-1] if trail else None, trail_name: " ".join(trail[:-1])}
        found["previous"] = {**query, **back}
    if next_cursor:
        kept = [*trail, here][-_PAGES_REMEMBERED:] if here else []
        found["next"] = {**query, name: next_cursor, trail_name: " ".join(kept)}
    return found


def slip_link(
    display: Display, bet: Mapping[str, Any], offer: Mapping[str, Any], stake: str | None
) -> str:
    """Return the address of the slip for an offer, which is a bet at a book or a contract.

    `stake` is what was typed on the page. A leg of an arbitrage has its own.
    """
    terms = {"stake": offer.get("stake", stake)}
    odds, filled = offer.get("odds"), offer.get("filled_stake")
    if market_id := offer.get("market_id"):
        size = offer.get("contracts") or (floor(filled * odds + 1e-4) if filled and odds else None)
        ask = round(1 / offer["quoted_odds"], 4)
        terms |= {"outcome": offer.get("buy"), "ask": ask, "size": size or None}
        return link("/slip", market_id=market_id, **terms)
    terms |= {name: bet.get(name) for name in BET_FIELDS}
    written = _unrounded(display, odds or offer["quoted_odds"])
    best = "1" if offer.get("is_best") else None
    return link("/slip", **terms, source=offer["source"], odds=written, best=best)


@lru_cache(maxsize=4096)
def _unrounded(display: Display, odds: float) -> str:
    """Write odds as the reader does, unless that rounds them. A book's 1.92 is not quite -109."""
    if odds >= 100:  # With no sign, these could be read as American.
        return Display("american").odds(odds)
    written = display.odds(odds)
    with suppress(ValueError):
        if isclose(parse_odds(written).as_decimal("decimal"), odds, rel_tol=1e-6):
            return written
    return f"{odds:.8g}"
