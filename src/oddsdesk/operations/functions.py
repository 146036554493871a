"""Gathers the function of every operation, where the checks of layers can see what it reaches.

A server does not load this. It finds each function at its first call, through `signatures.json`.
"""

from oddsdesk.operations.price_list import get_pricing
from oddsdesk.services.account.reports import (
    get_coverage,
    get_usage,
)
from oddsdesk.services.alerts.reading import watch_alerts
from oddsdesk.services.alerts.setting import set_alert
from oddsdesk.services.backtest.bundles import get_replay_bundle
from oddsdesk.services.backtest.recordings import list_recordings
from oddsdesk.services.backtest.simulations import get_simulation, run_simulation
from oddsdesk.services.backtest.strategies.tools import backtest_strategy, draft_strategy, run_paper
from oddsdesk.services.bets.entering import log_bet
from oddsdesk.services.bets.listing import get_bets
from oddsdesk.services.bets.positions import get_positions
from oddsdesk.services.board.board import get_board
from oddsdesk.services.collect.refresh import refresh_odds
from oddsdesk.services.evidence.packs import get_evidence_pack
from oddsdesk.services.evidence.provenance import get_provenance
from oddsdesk.services.evidence.receipts import verify_receipt
from oddsdesk.services.gate.listing import get_audit_trail, list_proposals
from oddsdesk.services.gate.propose import propose_boost
from oddsdesk.services.gate.publish import approve_proposal, publish_boost
from oddsdesk.services.history.coverage import get_history_coverage
from oddsdesk.services.history.opening_closing import get_opening_closing
from oddsdesk.services.history.snapshot import get_snapshot
from oddsdesk.services.history.ticks import get_ticks
from oddsdesk.services.markets.books import get_order_book
from oddsdesk.services.markets.history import get_market_history
from oddsdesk.services.markets.search import search_markets
from oddsdesk.services.markets.trades import get_trades
from oddsdesk.services.markets.whole_event import get_event
from oddsdesk.services.matches.compare import compare_venues
from oddsdesk.services.mentions.base_rate import get_base_rate
from oddsdesk.services.mentions.calendar import get_calendar
from oddsdesk.services.mentions.latency import get_latency
from oddsdesk.services.mentions.live import take_segments
from oddsdesk.services.mentions.log import watch_event
from oddsdesk.services.mentions.market_context import get_market_context
from oddsdesk.services.mentions.mentions import get_mentions
from oddsdesk.services.mentions.ranking import rank_mentions
from oddsdesk.services.mentions.transcript import get_transcript
from oddsdesk.services.odds.catalogue import list_events, list_markets, list_sources, list_sports
from oddsdesk.services.odds.consensus import get_consensus
from oddsdesk.services.odds.fair_price import get_fair_price
from oddsdesk.services.odds.health import get_pipeline_health
from oddsdesk.services.odds.outliers import find_outliers
from oddsdesk.services.odds.prices import get_odds
from oddsdesk.services.odds.set_profile import set_profile
from oddsdesk.services.recording.following import set_recording
from oddsdesk.services.research.backtest import backtest_edges
from oddsdesk.services.research.sql import run_sql
from oddsdesk.services.scans.arbitrage import find_arbitrage
from oddsdesk.services.scans.edges import find_edges
from oddsdesk.services.scans.moves import find_moves
from oddsdesk.services.slips.price_bet import price_bet

__all__ = [
    "approve_proposal",
    "backtest_edges",
    "backtest_strategy",
    "compare_venues",
    "draft_strategy",
    "find_arbitrage",
    "find_edges",
    "find_moves",
    "find_outliers",
    "get_audit_trail",
    "get_base_rate",
    "get_bets",
    "get_board",
    "get_calendar",
    "get_consensus",
    "get_coverage",
    "get_event",
    "get_evidence_pack",
    "get_fair_price",
    "get_history_coverage",
    "get_latency",
    "get_market_context",
    "get_market_history",
    "get_mentions",
    "get_odds",
    "get_opening_closing",
    "get_order_book",
    "get_pipeline_health",
    "get_positions",
    "get_pricing",
    "get_provenance",
    "get_replay_bundle",
    "get_simulation",
    "get_snapshot",
    "get_ticks",
    "get_trades",
    "get_transcript",
    "get_usage",
    "list_events",
    "list_markets",
    "list_proposals",
    "list_recordings",
    "list_sources",
    "list_sports",
    "log_bet",
    "price_bet",
    "propose_boost",
    "publish_boost",
    "rank_mentions",
    "refresh_odds",
    "run_paper",
    "run_simulation",
    "run_sql",
    "search_markets",
    "set_alert",
    "set_profile",
    "set_recording",
    "take_segments",
    "verify_receipt",
    "watch_alerts",
    "watch_event",
]
