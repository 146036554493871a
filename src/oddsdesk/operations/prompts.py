"""Defines the prompts for common jobs, and the suggestions for their arguments."""

import json
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from oddsdesk.model.names import fold
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.answers import Arguments

MAX_SUGGESTED = 100
"""The most suggestions that MCP allows in one answer."""


class Lookup(NamedTuple):
    tool: str
    field: str
    listing: Mapping[str, object] | None = None
    """The arguments of a tool that takes no `query`, whose rows are searched here."""

    def asking(self, arguments: type[Arguments], typed: str) -> Arguments:
        """Build the lookup's arguments. A listing is read whole, as a match may be on any page."""
        if self.listing:
            return arguments.of(self.listing).model_copy(update={"limit": sys.maxsize})
        return arguments.of({"query": typed})

    def values(self, rows: Iterable[Mapping[str, str]], typed: str) -> list[str]:
        return [
            row[self.field]
            for row in rows
            if row[self.field]
            and (not self.listing or fold(typed) in fold(f"{row[self.field]} {row['title'] or ''}"))
        ]


LOOKUPS = {
    "sport": [Lookup("list_sports", "sport", {"verbose": False})],
    "game": [Lookup("list_events", "name")],
    "event_id": [
        Lookup("get_calendar", "event_id", {"status": "all"}),
        Lookup("list_events", "event_id"),
    ],
    "question": [Lookup("search_markets", "title")],
    "market_id": [Lookup("search_markets", "market_id")],
}

_ARGUMENTS = {
    "sport": "A league, such as NFL.",
    "game": "A team or a match.",
    "bet": "The outcome, with its line if it has one.",
    "odds": "Decimal, American or fractional.",
    "question": "What the market is about.",
    "market_id": "A market's id, ticker or URL.",
    "idea": "When to buy or sell, how many, and at what price.",
    "stake": "Dollars, fees included.",
    "size": "How many contracts.",
    "max_stake": "The most that one customer may stake.",
}


@dataclass(frozen=True)
class Prompt:
    name: str
    description: str
    tools: tuple[str, ...]
    """The tools that must all be offered for the prompt to be offered."""
    template: str
    narrowing: str = ""
    """A last sentence, which is left out unless its optional arguments are given."""

    @property
    def arguments(self) -> dict[str, str]:
        return _arguments_in(self.template + self.narrowing)

    @property
    def required(self) -> Collection[str]:
        return _arguments_in(self.template)

    def text(self, given: Mapping[str, str]) -> str:
        if absent := [name for name in self.required if not given.get(name)]:
            raise Refusal("invalid_argument", f"This prompt needs {', '.join(absent)}.")
        quoted = {
            name: json.dumps(text, ensure_ascii=False) for name, text in given.items() if text
        }
        narrowing = self.narrowing if quoted.keys() >= self.arguments.keys() else ""
        return f"{self.template} {narrowing}".strip().format_map(quoted)


def _arguments_in(template: str) -> dict[str, str]:
    return {name: about for name, about in _ARGUMENTS.items() if f"{{{name}}}" in template}


_IN_A_SPORT = "Keep to the sport {sport}."

_PROMPTS = (
    Prompt(
        "value_today",
        "Where is the value? Today's edges, arbitrages and middles.",
        ("find_edges", "find_arbitrage"),
        "Call find_edges and find_arbitrage with starts_before=today. Give the best few of each, "
        "with the source, the odds after fees, what the fair price rests on, the age and every "
        "caveat. If one finds nothing, say why.",
        _IN_A_SPORT,
    ),
    Prompt(
        "what_moved",
        "What moved? The largest moves before the games, who led and who is behind.",
        ("find_moves",),
        "Call find_moves with start=-6h. For the largest few, give the chance then and now, who "
        "moved first, and the prices that have not followed. Name the markets that it could not "
        "measure. If nothing was recorded, say so: that does not mean that nothing moved.",
        _IN_A_SPORT,
    ),
    Prompt(
        "which_market",
        "Which market do I mean? It is found from everyday words, with its twin on another venue.",
        ("search_markets", "get_market_context", "compare_venues"),
        "Call search_markets with the words {question}. If several questions fit, or the best row "
        "lacks one of my words, list them and ask me. For the one that I mean, say from "
        "get_market_context how it settles, and from compare_venues whether another venue lists "
        "it, at what price after fees, and how the rules differ. Say if a match is only likely.",
    ),
    Prompt(
        "how_am_i_doing",
        "How am I doing? Your profit and closing line value, and what is still open.",
        ("get_bets", "get_positions"),
        "Call get_bets with group_by=source, and get_positions. Give my profit, ROI and closing "
        "line value with their intervals, how many bets have no closing line value and why, and "
        "the best and worst that my open bets can come to.",
        _IN_A_SPORT,
    ),
    Prompt(
        "price_my_bet",
        "The fair price of a bet at any line, and the edge of the odds on offer.",
        ("price_bet",),
        "I am offered {odds} on {bet} in {game}. Call price_bet with those names. Say which game "
        "it took, and give the fair odds, the edge, the best other offer and the caveats.",
    ),
    Prompt(
        "market_movers",
        "The prediction markets whose prices changed most in the last day.",
        ("search_markets", "get_market_history"),
        "Call search_markets with sort=change_24h. Give the first few with their change, volume, "
        "bid and ask, and from get_market_history say when the largest move happened. Say which "
        "markets were not searched.",
        "Keep to markets on {question}.",
    ),
    Prompt(
        "out_of_line",
        "The books whose prices are furthest from the consensus.",
        ("find_outliers", "get_pipeline_health"),
        "Call find_outliers. Give the largest deviations with their source and age, and say which "
        "also beat the fair price. From get_pipeline_health, name any feed that is old and any "
        "quote that was kept out.",
        _IN_A_SPORT,
    ),
    Prompt(
        "price_a_game",
        "A game's fair price, and who offers the best odds.",
        ("list_events", "get_consensus"),
        "Find the game {game} with list_events, and ask me if several fit. From get_consensus, "
        "give each outcome's fair odds and its best price and source. Say how old the prices are "
        "and what the answer leaves out.",
    ),
    Prompt(
        "cheapest_way",
        "Where a bet pays most, across books, Kalshi and Polymarket, after fees.",
        ("list_events", "get_board"),
        "Find the game {game} with list_events, and ask me if several fit. Call get_board for "
        "{bet} with a stake of {stake}. Give the fair odds and the best offers after fees, with "
        "each one's age, how much of the stake it fills, and its differences.",
    ),
    Prompt(
        "closing_line_value",
        "How a bet's odds compare with the fair closing price.",
        ("list_events", "get_opening_closing"),
        "I took {bet} at {odds} in the game {game}. Find the game with list_events, then call "
        "get_opening_closing with that outcome and line, and those odds as I wrote them. Give the "
        "fair close, the closing line value, whether that is modelled because the line moved, "
        "and how long before the start the close was seen.",
    ),
    Prompt(
        "true_cost",
        "What a position on Kalshi or Polymarket costs after depth and fees.",
        ("search_markets", "get_market_context", "get_order_book"),
        "Find the market on {question} with search_markets, and ask me if several fit. From "
        "get_market_context, say how it settles. From get_order_book with a size of {size}, give "
        "how much would fill, the average price, the fee and the total.",
    ),
    Prompt(
        "will_it_be_said",
        "A mention market's price beside its count so far and its base rate.",
        ("search_markets", "get_market_context"),
        "Find the mention market on {question} with search_markets, and ask me if several fit. "
        "From get_market_context, give its bid and ask, what counts, the count so far with its "
        "coverage, and the base rate with its interval and number of events. A null count is "
        "unknown, not zero.",
    ),
    Prompt(
        "replay_an_idea",
        "What a trading idea would have got, on a recorded order book or on candles.",
        ("list_recordings", "run_simulation"),
        "See with list_recordings when {market_id} was recorded. Write {idea} as orders or rules, "
        "and call run_simulation. If it was not recorded, pass data=candles and say that the "
        "result is approximate. If the fee is unknown, ask me for its rate. Give the profit "
        "after fees, what did not fill, the effect of latency, the gaps and the assumptions.",
    ),
    Prompt(
        "draft_a_boost",
        "A boost within the operator's limits, for a person to approve.",
        ("list_events", "propose_boost"),
        "Find the game {game} with list_events. Use propose_boost to offer {bet} at {odds}, with a "
        "max_stake of {max_stake}. If that is refused, tell me why and the highest odds allowed. "
        "If not, show me the arithmetic and how a person approves it, and stop there.",
    ),
)


def offered_prompts(tools: Collection[str]) -> dict[str, Prompt]:
    return {each.name: each for each in _PROMPTS if all(tool in tools for tool in each.tools)}
