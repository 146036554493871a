"""Made-up contracts on the demo's next game, in the shapes of the venues' responses."""

from oddsdesk.matching.matchups import MONTHS, NEW_YORK
from oddsdesk.model.time import Instant, rfc3339, to_datetime

TEAMS = """\
[leagues.demo_league]
kalshi = ["DEMO"]
polymarket = ["demo"]

[teams.demo_league]
"Harbour City Gulls" = ["HAR"]
"Ridgeway Foxes" = ["RID"]
"""
_OVERTIME = "Made up. The final score counts, including overtime."


def listings(starts_at: Instant) -> dict[str, object]:
    """By file name. Kalshi names the towns, and Polymarket the nicknames."""
    local = to_datetime(starts_at).astimezone(NEW_YORK)
    game = f"KXDEMOGAME-{local:%y}{MONTHS[local.month - 1].upper()}{local:%d%H%M}RIDHAR"
    markets = [
        {
            "ticker": f"{game}-{code}",
            "event_ticker": game,
            "status": "active",
            "yes_sub_title": town,
            "yes_bid_dollars": bid,
            "yes_ask_dollars": ask,
            "yes_bid_size_fp": "900",
            "yes_ask_size_fp": "900",
            "rules_primary": f"{_OVERTIME} If it is canceled or postponed for over two days, the "
            "market resolves to a fair price.",
        }
        for code, town, bid, ask in (
            ("HAR", "Harbour City", "0.60", "0.61"),
            ("RID", "Ridgeway", "0.38", "0.41"),
        )
    ]
    series = {"ticker": "KXDEMOGAME", "title": "Demo", "fee_type": "quadratic", "fee_multiplier": 1}
    event = {
        "event_ticker": game,
        "series_ticker": "KXDEMOGAME",
        "title": "Ridgeway at Harbour City",
    }
    slug = f"demo-rid-har-{local:%Y-%m-%d}"
    moneyline = {
        "conditionId": "0x" + "fa" * 32,
        "slug": slug,
        "question": "Foxes vs. Gulls",
        "outcomes": ["Foxes", "Gulls"],
        "clobTokenIds": ["1" * 20, "2" * 20],
        "sportsMarketType": "moneyline",
        "description": f"{_OVERTIME} If it is postponed, the market stays open until it is played. "
        "If it is canceled, the market resolves 50-50.",
        "closed": False,
        "bestBid": 0.38,
        "bestAsk": 0.39,
        "feeSchedule": {"rate": 0.03, "exponent": 1, "takerOnly": True},
    }
    listed = {"id": "1", "slug": slug, "title": "Foxes vs. Gulls", "startTime": rfc3339(starts_at)}
    return {
        "made-up-kalshi.json": {"series": [series], "events": [event | {"markets": markets}]},
        "made-up-polymarket.json": [{**listed, "markets": [moneyline]}],
    }
