"""Declares every operation, in the order in which it is listed. `functions.py` has their code."""

from oddsdesk.model.access import LISTEN
from oddsdesk.operations.operation import Operation

ACCOUNT, COLLECT, GATE = "account", "collect", "gate"
STRATEGY = "strategy"
LOCAL_TOOLSETS = {COLLECT, STRATEGY}

_HISTORY_USD, _MENTION_FACTS_USD = "0.05", "0.02"


_OPERATIONS = (
    Operation(
        "list_sports",
        "odds",
        "Use to see which sports this desk holds, with event counts and freshness.",
    ),
    Operation(
        "list_sources",
        "odds",
        "Use to get the names of the books, exchanges and venues held, with freshness and rights.",
    ),
    Operation(
        "list_events",
        "odds",
        "Use first, to find an event_id by team, sport, status or start time.",
        calls_out=True,
        only_renews=True,
    ),
    Operation(
        "list_markets",
        "odds",
        "Use to see which market types, players and lines an event has, and how many sources "
        "quote each.",
    ),
    Operation(
        "get_odds",
        "odds",
        "Use to see each book's own prices for an event, with its margin and age.",
        calls_out=True,
        only_renews=True,
        from_profile=("odds_format",),
    ),
    Operation(
        "get_consensus",
        "odds",
        "Use to compare books or find the best price: for each line, the range of prices, who "
        "has the best, the fair odds and who disagrees.",
        calls_out=True,
        only_renews=True,
        from_profile=("sources", "odds_format"),
    ),
    Operation(
        "get_fair_price",
        "odds",
        "Use for a market's probabilities with the margin removed: the median over two or more "
        "books. After the start it gives the close. Check phase and stale before relying on it.",
        calls_out=True,
        only_renews=True,
        from_profile=("odds_format",),
    ),
    Operation(
        "find_outliers",
        "odds",
        "Use to find prices out of line, in one event or all upcoming ones. deviation_pct says "
        "that a book disagrees; only edge_pct above 0 says that its price beats the fair one.",
        from_profile=("sources", "reference", "odds_format", "commissions"),
    ),
    Operation(
        "get_pipeline_health",
        "odds",
        "Use when data looks thin or old: counts, feed freshness, the credit quota, and every "
        "quote that was kept out, with its reason.",
    ),
    Operation(
        "set_profile",
        "odds",
        "Use when the user says where they bet or how they read odds: later calls take these as "
        "defaults. With no argument it shows the profile.",
        writes=True,
        credits=0,
    ),
    Operation(
        "find_edges",
        "scan",
        "Use first for value or the best prices across many games: offers that beat the fair "
        "price after fees and commission, at any book, venue or line, best first.",
        calls_out=True,
        from_profile=("sources", "reference", "odds_format", "stake", "commissions"),
    ),
    Operation(
        "find_arbitrage",
        "scan",
        "Use to find arbitrages and middles across books and venues, on games and other "
        "questions, with stakes and the worst return after fees.",
        calls_out=True,
        from_profile=("sources", "odds_format", "stake", "commissions"),
    ),
    Operation(
        "find_moves",
        "scan",
        "Use for what moved before games began: the largest changes of probability at a constant "
        "line, who moved first, and who is still behind.",
        calls_out=True,
        from_profile=("sources", "odds_format"),
    ),
    Operation(
        "price_bet",
        "scan",
        "Use to price one bet at any line, or a parlay: the fair odds, the best offer, and the "
        "edge of given odds or the worth of a boost or free bet. A team's name finds its game.",
        calls_out=True,
        from_profile=("sources", "reference", "odds_format", "stake", "commissions"),
    ),
    Operation(
        "get_history_coverage",
        "history",
        "Use before relying on history: what is held for a sport or an event, from when to when, "
        "and the gaps.",
        per_call_usd=_HISTORY_USD,
    ),
    Operation(
        "get_ticks",
        "history",
        "Use to see how a line moved: each price change and withdrawal, oldest first.",
        per_call_usd=_HISTORY_USD,
        from_profile=("odds_format",),
    ),
    Operation(
        "get_snapshot",
        "history",
        "Use to see every book's prices exactly as they were known at a past moment.",
        per_call_usd=_HISTORY_USD,
        from_profile=("odds_format",),
    ),
    Operation(
        "get_opening_closing",
        "history",
        "Use for first-seen and closing prices and line moves, by book and fair. With odds, "
        "outcome and line, it gives a bet's closing line value, modelled if the line moved.",
        per_call_usd=_HISTORY_USD,
        from_profile=("odds_format",),
    ),
    Operation(
        "run_sql",
        "research",
        "Use for any question across many games or markets: one SELECT over all that is held. "
        "With no sql, it lists the tables.",
    ),
    Operation(
        "backtest_edges",
        "research",
        "Use to test the rule of find_edges on history, with no look-ahead: ROI and closing line "
        "value with intervals, and the same at other thresholds.",
        from_profile=("sources", "reference", "odds_format", "stake", "commissions"),
    ),
    Operation(
        "search_markets",
        "markets",
        "Use first for Kalshi and Polymarket: finds markets and their market_id, with last-seen "
        "bids and asks. With `sort` and no query: movers, busiest, newest or ending soon.",
        calls_out=True,
        only_renews=True,
    ),
    Operation(
        "get_market_context",
        "markets",
        "Use before judging a prediction market: its rules, fee, current top of book and event.",
        calls_out=True,
    ),
    Operation(
        "get_event",
        "markets",
        "Use to see a venue's whole event: its markets in strike order, a ladder's distribution "
        "and median, the sum of exclusive outcomes after fees, and contradictions.",
        calls_out=True,
        only_renews=True,
    ),
    Operation(
        "get_market_history",
        "markets",
        "Use to see how a prediction market's price moved: one series with a summary.",
        per_call_usd=_HISTORY_USD,
        calls_out=True,
    ),
    Operation(
        "get_trades",
        "markets",
        "Use to see a prediction market's trades, newest first, with the taker's side.",
        calls_out=True,
    ),
    Operation(
        "get_order_book",
        "markets",
        "Use for tradable prices in a prediction market. With size, it gives the true cost of "
        "buying that many contracts, after depth and fees.",
        calls_out=True,
    ),
    Operation(
        "compare_venues",
        "markets",
        "Use to find a market's question on the other venue: the relation, reasons, differences "
        "in the rules, and prices after fees. Only same and inverse are sure matches.",
        calls_out=True,
    ),
    Operation(
        "get_board",
        "markets",
        "Use to find the cheapest way to back a side of a game: the fair price beside every "
        "book and venue, after fees at your stake, with settlement differences.",
        calls_out=True,
        from_profile=("sources", "reference", "odds_format", "stake", "commissions"),
    ),
    Operation(
        "log_bet",
        "bets",
        "Use to record, amend or remove the user's bet, parlay or trade. paper=true fills on "
        "the current book. It never sends an order.",
        writes=True,
        calls_out=True,
        from_profile=("odds_format",),
    ),
    Operation(
        "get_bets",
        "bets",
        "Use for how the user is doing: bets with results and closing line value. "
        "meta.summary totals all pages.",
        calls_out=True,
        only_renews=True,
        from_profile=("reference", "odds_format"),
    ),
    Operation(
        "get_positions",
        "bets",
        "Use for what the user has open: fair value, what selling would bring after fees, and each "
        "event's best and worst result.",
        calls_out=True,
        from_profile=("reference",),
    ),
    Operation(
        "set_alert",
        "alerts",
        "Use to be told when a price crosses a level, an edge, move or arbitrage appears, or a "
        "phrase is said. It starts the recording that it needs.",
        writes=True,
        calls_out=True,
        from_profile=("odds_format",),
    ),
    Operation(
        "watch_alerts",
        "alerts",
        "Use to get or wait for what alerts fired since the cursor, and to list the alerts.",
        waits=True,
    ),
    Operation(
        "get_calendar",
        "mentions",
        "Use first for markets on what someone will say: live and coming events, with speakers.",
        calls_out=True,
        only_renews=True,
    ),
    Operation(
        "get_transcript",
        "mentions",
        "Use to read what was said at an event. Without rights to the text, only phrase facts.",
        per_call_usd=_MENTION_FACTS_USD,
    ),
    Operation(
        "get_mentions",
        "mentions",
        "Use to count a market's or any phrase by the venue's rules, with receipts. event_id alone "
        "lists its markets' prices, counts and base rates. null is unknown, not zero.",
        per_call_usd=_MENTION_FACTS_USD,
        calls_out=True,
        only_renews=True,
    ),
    Operation(
        "get_base_rate",
        "mentions",
        "Use to see in how many past events a speaker said a phrase, with an interval. With no "
        "transcripts, by settled markets.",
        per_call_usd=_MENTION_FACTS_USD,
        calls_out=True,
        only_renews=True,
    ),
    Operation(
        "rank_mentions",
        "mentions",
        "Use to rank all coming events' phrases by the gap between base rate and cost after fees.",
        per_call_usd=_MENTION_FACTS_USD,
        calls_out=True,
    ),
    Operation(
        "watch_event",
        "mentions",
        "Use to follow a live event: waits for mentions after the cursor. Pass next_cursor back, "
        "and none is lost or repeated.",
        waits=True,
        calls_out=True,
    ),
    Operation(
        "get_latency",
        "mentions",
        "Use to see measured delays of live mentions: said to received to detected.",
    ),
    Operation(
        "get_evidence_pack",
        "evidence",
        "Use to let someone check a count or a fair price offline: signed extracts that give it.",
        per_call_usd="0.25",
        calls_out=True,
    ),
    Operation(
        "get_provenance",
        "evidence",
        "Use to see where a capture, an event or a market came from, its rights and its gaps.",
        per_call_usd="0.10",
    ),
    Operation(
        "verify_receipt",
        "evidence",
        "Use to get a mention's signed receipt from its id, or to check one that you hold.",
    ),
    Operation(
        "refresh_odds",
        COLLECT,
        "Use when held prices are old or absent: fetches a sport or an event now. ESPN is "
        "free; The Odds API spends market types x regions credits of the operator's budget.",
        writes=True,
        calls_out=True,
        credits=0,
    ),
    Operation(
        "set_recording",
        COLLECT,
        "Use to start or stop recording odds, within the credit budget, or a market's, "
        "event's, series' or search's order books.",
        writes=True,
        calls_out=True,
        credits=0,
    ),
    Operation(
        "propose_boost",
        GATE,
        "Use to draft an odds boost for a person to approve; it publishes nothing. It must beat "
        "the price on offer, within the operator's limits. A refusal gives odds that would pass.",
        writes=True,
        calls_out=True,
        credits=0,
    ),
    Operation(
        "approve_proposal",
        GATE,
        "Use after a person has approved a proposal, to get its short-lived token. It approves "
        "nothing itself. Calling it again replaces the token.",
        writes=True,
        credits=0,
    ),
    Operation(
        "publish_boost",
        GATE,
        "Use to publish an approved boost with its token, once. The limits are checked again at "
        "the current price. Only a person can withdraw it.",
        writes=True,
        calls_out=True,
        credits=0,
        needs_token=True,
    ),
    Operation(
        "list_proposals",
        GATE,
        "Use to see proposals and boosts, newest first, with state, delivery and caveats.",
        credits=0,
    ),
    Operation(
        "get_audit_trail",
        GATE,
        "Use to see every attempt at the gate and its outcome, refusals included.",
        credits=0,
    ),
    Operation(
        "list_recordings",
        "sim",
        "Use before simulating: which order books were recorded when, with gaps and results.",
        calls_out=True,
    ),
    Operation(
        "run_simulation",
        "sim",
        "Use to see what orders or rules would have got after fees, on recorded books or a "
        "venue's candles or trades.",
        writes=True,
        calls_out=True,
    ),
    Operation(
        "get_simulation",
        "sim",
        "Use for more of a simulation's fills, and its equity curve.",
    ),
    Operation(
        "get_replay_bundle",
        "sim",
        "Use to get a signed file of an event's or a market's tape, which another desk imports.",
        per_call_usd="0.50",
        calls_out=True,
    ),
    Operation(
        "draft_strategy",
        STRATEGY,
        "Use to turn rules into the text of a strategy file for the user to review. It saves and "
        "runs nothing.",
        calls_out=True,
        credits=0,
    ),
    Operation(
        "backtest_strategy",
        STRATEGY,
        "Use to replay a strategy file that the user has registered, on recorded books.",
        writes=True,
        calls_out=True,
        credits=0,
    ),
    Operation(
        "run_paper",
        STRATEGY,
        "Use to start, check or stop a registered strategy on the live feed, with simulated "
        "orders only. It ends when this server does.",
        writes=True,
        calls_out=True,
        credits=0,
    ),
    Operation(
        "get_coverage",
        ACCOUNT,
        "Use when a call is forbidden or finds nothing: this key's toolsets and sources.",
        credits=0,
    ),
    Operation(
        "get_usage",
        ACCOUNT,
        "Use to see what this key has spent, by tool, and the credits that it has left.",
        credits=0,
    ),
    Operation(
        "get_pricing",
        ACCOUNT,
        "Use to see what each tool costs in credits or by the call, and how to pay with x402.",
        credits=0,
    ),
)

OPERATIONS = {operation.name: operation for operation in _OPERATIONS}
TOOLSETS = tuple(dict.fromkeys(operation.toolset for operation in _OPERATIONS))

REST_ONLY = {
    "take_segments": Operation(
        "take_segments",
        LISTEN,
        "Use to feed a live transcript. A batch is recorded whole, and a resent segment once.",
        writes=True,
        credits=0,
    )
}
"""Operations that agents never get, since one that wrote a transcript could forge a count."""
