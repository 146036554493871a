"""The chat clients' views, through a real MCP client and the extension's own host bridge."""

import subprocess

import anyio
import pytest
from mcp.client import advertise

from oddsdesk.surfaces.mcp_apps import EXTENSION, VIEWED
from tests.support import bets, games
from tests.support import kalshi as k
from tests.support.browser import NODE_MODULES, keep, launched
from tests.support.clock import at
from tests.support.pages import charts
from tests.support.payloads import AWAY, game, h2h, load, market

HOSTILE = "<img src=x onerror=alert(1)>"
SHOWS_VIEWS = {"extensions": [advertise(EXTENSION, {"mimeTypes": ["text/html;profile=mcp-app"]})]}
HOST = """
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";
window.show = async (html, result) => {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.sandbox = "allow-scripts";
  frame.width = 300;
  frame.style.verticalAlign = "top";
  const options = { hostContext: { theme: "dark" } };
  const bridge = new AppBridge(null, { name: "host", version: "1" }, {}, options);
  bridge.onsizechange = ({ height }) => (frame.height = height);
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: {} });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
};
"""


@pytest.fixture
def priced(desk, tmp_path):
    odds = {"pinnacle": (1.95, 1.95), "betmgm": (1.9, 1.9), "fanduel": (2.1, 1.75)}
    books = {
        name: market("h2h", (HOSTILE, home), (AWAY, away)) for name, (home, away) in odds.items()
    }
    load(desk, tmp_path, {at(-31): game(books, home=HOSTILE)})


async def called(served, calls, era="auto", **options):
    async with served.mcp(served.key(), era, **options) as client:
        listed = {tool.name: tool.meta.get("ui") for tool in (await client.list_tools()).tools}
        results = [await client.call_tool(name, arguments) for name, arguments in calls.items()]
        uri = listed["get_board"] and listed["get_board"]["resourceUri"]
        return listed, results, uri and (await client.read_resource(uri)).contents[0]


@pytest.mark.parametrize("era", ["auto", "legacy"])
def test_only_a_client_that_shows_views_gets_them_and_the_answer_is_the_same(served, priced, era):
    calls = {"get_board": {"event_id": "game-1"}}

    plain_tools, (plain,), _ = anyio.run(lambda: called(served, calls, era))
    tools, (viewed,), shell = anyio.run(lambda: called(served, calls, era, **SHOWS_VIEWS))

    assert viewed.structured_content["ok"], viewed.structured_content
    assert not any(plain_tools.values())
    assert "oddsdesk/view" not in (plain.meta or {})
    assert {name for name, view in tools.items() if view} == set(VIEWED)
    assert viewed.structured_content["data"] == plain.structured_content["data"]
    assert "2.100" in viewed.meta["oddsdesk/view"]
    assert "&lt;img src=x" in viewed.meta["oddsdesk/view"]
    assert HOSTILE not in viewed.meta["oddsdesk/view"]
    assert shell.mime_type == "text/html;profile=mcp-app"


def test_a_books_history_is_drawn_as_its_ticks_say(served, desk, tmp_path):
    snapshots = {
        at(-300): game({"betmgm": h2h(1.9, 1.9), "fanduel": h2h(1.8, 2.0)}),
        at(-200): game({"betmgm": h2h(1.9, 1.9), "fanduel": h2h(1.85, 2.0)}),
        at(-100): game({"betmgm": h2h(1.9, 1.9)}),
    }
    load(desk, tmp_path, snapshots)
    calls = {"get_ticks": {"event_id": "game-1"}}

    _, (result,), _ = anyio.run(lambda: called(served, calls, **SHOWS_VIEWS))

    assert list(charts(result.meta["oddsdesk/view"]).values()) == [
        {"BetMGM": [1.9, 1.9, 1.9], "FanDuel": [1.8, 1.85, None]},
        {"BetMGM": [1.9, 1.9], "FanDuel": [2.0, None]},
    ]


@pytest.mark.slow
def test_each_view_is_shown_through_the_host_bridge(kalshi, served, desk, priced):
    ticker, listing = f"{games.GAME}-LAL", games.at_kalshi()["events"][0]
    kalshi.add(k.event(games.GAME, listing["title"]), *listing["markets"])
    kalshi.candles[ticker, 60] = [k.candle(at(-180), "0.2000"), k.candle(at(-60), "0.2400")]
    bets.log(desk, event_id="game-1", market_type="h2h", outcome="home", odds=2.1, stake=20)
    calls = {
        "get_board": {"event_id": "game-1"},
        "find_edges": {},
        "get_market_history": {"market_id": ticker, "interval": "1h"},
        "get_bets": {},
        "get_ticks": {"event_id": "game-1", "outcome": "home"},
    }
    _, results, shell = anyio.run(lambda: called(served, calls, **SHOWS_VIEWS))
    command = [NODE_MODULES / ".bin" / "esbuild", "--bundle"]
    host = subprocess.run(
        command, input=HOST, cwd=NODE_MODULES.parent, text=True, capture_output=True, check=True
    )

    with launched() as browser:
        page, faults = browser.new_page(viewport={"width": 1560, "height": 1300}), []
        page.on("pageerror", faults.append)
        page.evaluate(host.stdout + "; null")
        for result in results:
            sent = result.model_dump(mode="json", by_alias=True, exclude_none=True)
            page.evaluate("([html, result]) => show(html, result)", [shell.text, sent])
        board, edges, history, summary, ticks = map(page.frame_locator("iframe").nth, range(5))

        assert HOSTILE in board.locator("h1").inner_text()
        assert board.locator("img").count() == 0
        assert board.locator("tr.best .strong").all_inner_texts() == ["1.950", "2.100"]
        assert edges.locator("td.up").first.inner_text() == "+5.0%"
        assert history.locator(".key b").first.inner_text() == "0.24"
        assert summary.locator("dt:text-is('Open') + dd").inner_text() == "1"
        ticks.locator(".key", has_text="FanDuel").get_by_text("2.10", exact=True).wait_for()
        page.wait_for_function("document.querySelector('iframe').height > 200")
        history.locator(".u-over").hover(position={"x": 20, "y": 50})
        history.locator(".key b").first.get_by_text("0.2", exact=True).wait_for()
        keep(page, "views")
    assert faults == []
