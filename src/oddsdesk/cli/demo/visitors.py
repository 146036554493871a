"""Prepares the demo's home for someone who opens it in a browser."""

from oddsdesk.cli.demo.briefing import EVENT, LIVE_LINE, SPEAKER
from oddsdesk.cli.demo.slate import GAMES
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.live import LiveBatch, take_segments
from oddsdesk.surfaces.python import Desk

_OVER_FAIR = 1.03


def prepare_for_visitors(context: Context) -> None:
    """Add a boost that waits for approval, and a receipt for something that was said."""
    said = {"id": "ferries", "speaker": SPEAKER, "text": LIVE_LINE.removeprefix(f"{SPEAKER}: ")}
    take_segments(context, LiveBatch.of({"event_id": EVENT, "segments": [said]}))
    with Desk(context.home) as desk:
        (game,) = desk.call("list_events", query=GAMES[1].away)["data"]
        bet = {"event_id": game["event_id"], "market_type": "h2h", "outcome": "home"}
        fair = desk.call("get_fair_price", **bet)["data"]["outcomes"][0]["fair_odds"]
        odds, note = round(fair * _OVER_FAIR, 2), "For the Herons' home opener."
        desk.call("propose_boost", **bet, boosted_odds=odds, max_stake=25, note=note)
