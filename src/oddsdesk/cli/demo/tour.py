"""Asks the tour's questions of a real server, as an agent would ask them."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NotRequired

import anyio
from mcp import Client, StdioServerParameters
from typing_extensions import TypedDict

from oddsdesk.cli.demo.briefing import EVENT, LIVE_LINE
from oddsdesk.cli.demo.data import APPROVER, PASSPHRASE
from oddsdesk.cli.demo.tape import RULE

_ODDSDESK = ["-P", "-m", "oddsdesk"]


class TourStep(TypedDict):
    """A tool call and its answer, or else a person's command and its output."""

    question: str
    tool: NotRequired[str]
    arguments: NotRequired[dict[str, Any]]
    answer: NotRequired[dict[str, Any]]
    shown: NotRequired[list[str]]
    """The fields of `data` that matter to the tour, where not all do."""
    command: NotRequired[str]
    output: NotRequired[str]


@dataclass
class Tour:
    client: Client
    environment: dict[str, str]
    steps: list[TourStep] = field(default_factory=list)

    async def ask(
        self, question: str, tool: str, shown: str = "", **arguments: Any
    ) -> dict[str, Any]:
        answer: dict[str, Any] = (await self.client.call_tool(tool, arguments)).structured_content
        self.steps.append(
            TourStep(
                question=question,
                tool=tool,
                arguments=arguments,
                answer=answer,
                shown=shown.split(),
            )
        )
        return answer

    async def run(self, question: str, command: str, typed: str = "") -> None:
        finished = await anyio.run_process(
            [sys.executable, *_ODDSDESK, *command.split()],
            input=typed.encode(),
            env=self.environment,
        )
        output = finished.stdout.decode().strip()
        self.steps.append(TourStep(question=question, command=f"oddsdesk {command}", output=output))


async def take_tour(home: Path) -> list[TourStep]:
    environment = {**os.environ, "ODDSDESK_HOME": str(home)}
    server = StdioServerParameters(
        command=sys.executable, args=[*_ODDSDESK, "serve"], env=environment
    )
    async with Client(server) as client:
        tour = Tour(client, environment)
        await _slate(tour)
        events = (await tour.ask("Which games are there?", "list_events", feed="csv"))["data"]
        await _prices(tour, events[0]["event_id"], events[-1]["event_id"])
        await _board(tour, events[0]["event_id"])
        await _contracts(tour)
        await _gate(tour, events[0]["event_id"])
        await _mentions(tour)
        await tour.ask(
            "A market on fog was recorded yesterday. What if I had bought 200 on the dip?",
            "run_simulation",
            "fills scorecard.profit scorecard.fees scorecard.slippage scorecard.unfilled",
            rules=[RULE],
        )
    return tour.steps


async def _slate(tour: Tour) -> None:
    await tour.ask("Where is the value tonight?", "find_edges")
    await tour.ask("Are there any arbs or middles?", "find_arbitrage", limit=2)
    await tour.ask("What moved in the last hour?", "find_moves", limit=3)
    await tour.ask(
        "I have a 25% boost for a parlay on the Gulls and the Otters. What is it worth?",
        "price_bet",
        legs=[{"outcome": "Gulls"}, {"outcome": "Otters"}],
        promo="boost=25",
    )


async def _prices(tour: Tour, coming: str, played: str) -> None:
    await tour.ask("What is the next game's fair price?", "get_fair_price", event_id=coming)
    await tour.ask(
        "And the fair spread? The books are on several lines, so the desk asks which.",
        "get_fair_price",
        event_id=coming,
        market_type="spreads",
    )
    one_price: dict[str, Any] = {"event_id": played, "sources": "demo_sharp", "outcome": "home"}
    await tour.ask("How did one book's price move?", "get_ticks", **one_price, limit=4)
    await tour.ask(
        "I took 1.95 on the home side in the last game. Did that beat the close?",
        "get_opening_closing",
        **one_price,
        odds=1.95,
    )


async def _board(tour: Tour, event_id: str) -> None:
    board = await tour.ask(
        "Where is $200 on the next game cheapest, with Kalshi and Polymarket and their fees?",
        "get_board",
        event_id=event_id,
        stake=200,
    )
    await tour.ask(
        "Is Polymarket's contract the same bet as this one at Kalshi?",
        "compare_venues",
        "title relation reasons differences",
        market_id=board["data"]["contracts"][0]["market_id"],
    )


async def _contracts(tour: Tour) -> None:
    found = await tour.ask(
        "What do Kalshi and Polymarket make of the bridge?",
        "search_markets",
        "venue title outcomes",
        query="bridge reopening",
    )
    questions = (
        "Kalshi's ask is the lower. What do 500 contracts cost there, with the fee?",
        "And at Polymarket?",
    )
    for question, market in zip(questions, found["data"], strict=True):
        await tour.ask(
            question, "get_order_book", "asks cost", market_id=market["market_id"], size=500
        )


async def _gate(tour: Tour, event_id: str) -> None:
    bet: dict[str, Any] = {"event_id": event_id, "market_type": "h2h", "outcome": "home"}
    refused = await tour.ask(
        "Boost the home side to 2.00.", "propose_boost", **bet, boosted_odds=2, max_stake=50
    )
    proposed = await tour.ask(
        "Then boost it as far as the limits allow.",
        "propose_boost",
        "proposal_id status boosted_odds fair_odds liability expires_at",
        **bet,
        **refused["alternatives"][0],
        note="For the home opener.",
    )
    proposal_id = proposed["data"]["proposal_id"]
    await tour.ask("Publish it now.", "publish_boost", proposal_id=proposal_id, token="a-guess")
    await tour.run(
        "A person approves it in their own terminal. Here the tour types the passphrase.",
        f"approve {proposal_id} --as {APPROVER} --passphrase-stdin",
        PASSPHRASE,
    )
    token = (await tour.ask("Get the token.", "approve_proposal", proposal_id=proposal_id))["data"][
        "token"
    ]
    await tour.ask(
        "Publish it.",
        "publish_boost",
        "status outcome boosted_odds approved_by ends_at",
        proposal_id=proposal_id,
        token=token,
    )
    await tour.ask("What is on record?", "get_audit_trail", "seq actor action outcome error")
    await tour.run("Has anyone altered that record?", "audit verify")


async def _mentions(tour: Tour) -> None:
    await tour.ask(
        "A briefing is live, with a market on the word ferry. How often was it said before?",
        "get_base_rate",
        "speaker phrase events hits rate interval",
        speaker="Chair",
        phrase="Ferry",
        limit=100,
    )
    await tour.run(
        f'Another process hears "{LIVE_LINE}"', f"listen --event-id {EVENT}", f"{LIVE_LINE}\n"
    )
    watched = await tour.ask(
        "What has been said that a market is on?",
        "watch_event",
        "detections.market_id detections.count detections.met detections.excerpt next_cursor",
        event_id=EVENT,
    )
    await tour.ask(
        "Show me the signed receipt for that.",
        "verify_receipt",
        "holds note receipt.phrase receipt.form receipt.public_key receipt.signature",
        receipt=watched["data"]["detections"][0]["receipt_id"],
    )
