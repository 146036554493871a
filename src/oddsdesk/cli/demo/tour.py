"""The tour's questions, asked of a real server as an agent would ask them."""

import os
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from typing_extensions import TypedDict


class Step(TypedDict):
    question: str
    tool: str
    arguments: dict[str, Any]
    answer: dict[str, Any]


async def take_tour(home: Path) -> list[Step]:
    server = StdioServerParameters(
        command=sys.executable,
        args=["-P", "-m", "oddsdesk", "serve"],
        env={**os.environ, "ODDSDESK_HOME": str(home)},
    )
    steps: list[Step] = []
    async with Client(server) as client:

        async def ask(question: str, tool: str, **arguments: Any) -> dict[str, Any]:
            answer: dict[str, Any] = (await client.call_tool(tool, arguments)).structured_content
            steps.append(Step(question=question, tool=tool, arguments=arguments, answer=answer))
            return answer

        events = (await ask("Which games are there?", "list_events"))["data"]
        coming, played = events[0]["event_id"], events[-1]["event_id"]
        await ask("What is the next game's fair price?", "get_fair_price", event_id=coming)
        await ask("Is any price above fair?", "find_outliers", min_edge_pct=0)
        await ask(
            "And the fair spread? The books are on several lines, so the desk asks which.",
            "get_fair_price",
            event_id=coming,
            market_type="spreads",
        )
        await ask(
            "How did one book's price move?",
            "get_ticks",
            event_id=played,
            sources="demo_sharp",
            outcome="home",
            limit=4,
        )
        await ask(
            "I took 1.95 on the home side in the last game. Did that beat the close?",
            "get_opening_closing",
            event_id=played,
            outcome="home",
            odds=1.95,
            sources="demo_sharp",
        )
    return steps
