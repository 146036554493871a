"""Writes the demo's made-up markets as Polymarket's responses."""

from collections.abc import Iterator

from oddsdesk.matching.matchups import NEW_YORK
from oddsdesk.model.time import Instant, rfc3339, to_datetime
from oddsdesk.venues.demo import BRIDGE_QUESTION, BRIDGE_RULES, OVERTIME_RULE

_CONDITION, _ASSETS = "0x" + "de" * 32, ["1" * 77, "2" * 77]


def bridge(now: Instant, closes_at: str) -> Iterator[object]:
    yield {
        "conditionId": _CONDITION,
        "slug": "demo-bridge-reopens",
        "question": BRIDGE_QUESTION,
        "description": BRIDGE_RULES,
        "outcomes": ["Yes", "No"],
        "clobTokenIds": _ASSETS,
        "closed": False,
        "endDate": closes_at,
        "bestBid": 0.61,
        "bestAsk": 0.63,
        "volumeNum": 31500,
        "feeSchedule": {"rate": 0.05, "exponent": 1},
    }
    yield {
        "market": _CONDITION,
        "asset_id": _ASSETS[0],
        "bids": [{"price": "0.59", "size": "700"}, {"price": "0.61", "size": "400"}],
        "asks": [{"price": "0.66", "size": "1500"}, {"price": "0.63", "size": "800"}],
    }


def game(starts_at: Instant) -> object:
    local = to_datetime(starts_at).astimezone(NEW_YORK)
    slug = f"demo-rid-har-{local:%Y-%m-%d}"
    moneyline = {
        "conditionId": "0x" + "fa" * 32,
        "slug": slug,
        "question": "Foxes vs. Gulls",
        "outcomes": ["Foxes", "Gulls"],
        "clobTokenIds": ["1" * 20, "2" * 20],
        "sportsMarketType": "moneyline",
        "description": f"{OVERTIME_RULE} If it is postponed, the market stays open until it is "
        "played. If it is canceled, the market resolves 50-50.",
        "closed": False,
        "bestBid": 0.38,
        "bestAsk": 0.39,
        "feeSchedule": {"rate": 0.03, "exponent": 1, "takerOnly": True},
    }
    listed = {"id": "1", "slug": slug, "title": "Foxes vs. Gulls", "startTime": rfc3339(starts_at)}
    return [{**listed, "markets": [moneyline]}]
