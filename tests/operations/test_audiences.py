"""Each kind of user has a short list of tools, which answers their questions in a few calls."""

import json
import os
import re

import pytest

from oddsdesk import Desk
from oddsdesk.cli.demo.briefing import EVENT, SPEAKER
from oddsdesk.cli.demo.data import demo_home
from oddsdesk.cli.options import AudienceName
from oddsdesk.operations.audiences import AUDIENCES
from oddsdesk.operations.table import OPERATIONS
from tests.support.programs import connect


def game(call):
    return {"event_id": call("list_events", query="Gulls", feed="csv")[0]["event_id"]}


def market(call, query="ferry"):
    return {"market_id": call("search_markets", query=query)[0]["market_id"]}


def taped(call):
    return {"market_id": call("list_recordings")[0]["market_id"]}


def past_cost(call):
    tape = call("list_recordings")[0]
    return call("get_order_book", market_id=tape["market_id"], as_of=tape["start"], size=50)["cost"]


def bet(call):
    return call("log_bet", outcome="Gulls -3.5", odds=1.95, stake=50, source="demo_north")


QUESTIONS = {
    "sports": {
        "Where is the value today?": lambda call: call("find_edges"),
        "Any value at my own book?": lambda call: call("find_edges", sources=["demo_slow"]),
        "Is there an arb?": lambda call: call("find_arbitrage", kind="arbitrage"),
        "What moved in the last six hours?": lambda call: call("find_moves", start="-6h"),
        "Is Gulls -3.5 at -105 any good?": lambda call: call(
            "price_bet", outcome="Gulls -3.5", odds=-105
        ),
        "Where are the Gulls cheapest?": lambda call: call("get_board", **game(call)),
        "What is their true chance?": lambda call: call("get_fair_price", **game(call)),
        "How did that line move?": lambda call: call("get_ticks", **game(call)),
        "How am I doing, by book?": lambda call: bet(call) and call("get_bets", group_by="book"),
        "What do I have at risk?": lambda call: bet(call) and call("get_positions"),
        "Tell me of any 3% edge.": lambda call: call("set_alert", kind="edge", min_edge_pct=3),
        "Make my odds American.": lambda call: call("set_profile", odds_format="american"),
    },
    "markets": {
        "What is busiest?": lambda call: call("search_markets", sort="volume"),
        "What are this market's rules?": lambda call: call("get_market_context", **market(call)),
        "What else is in its event?": lambda call: call("get_event", **market(call)),
        "What would 50 have cost then?": past_cost,
        "Is it on the other venue?": lambda call: call("compare_venues", **market(call, "gulls")),
        "Who speaks next?": lambda call: call("get_calendar"),
        "Has it been said yet?": lambda call: call("get_mentions", event_id=EVENT),
        "How often do they say it?": lambda call: call(
            "get_base_rate", speaker=SPEAKER, phrase="ferry"
        ),
        "Tell me if it drops to 40.": lambda call: call(
            "set_alert", kind="price", price_below=0.4, **market(call)
        ),
        "Would buying the dip have paid?": lambda call: call(
            "run_simulation", fee_rate=0.07, rules=[{"price_below": 0.9, "size": 10, **taped(call)}]
        ),
    },
    "operator": {
        "Which prices are out of line?": lambda call: call("find_outliers"),
        "How do the books compare on this game?": lambda call: call("get_consensus", **game(call)),
        "Who is behind the market?": lambda call: call("find_moves", start="-6h"),
        "What stood an hour ago?": lambda call: call("get_snapshot", as_of="-1h", **game(call)),
        "Is any feed unwell?": lambda call: call("get_pipeline_health"),
        "What history do we hold?": lambda call: call("get_history_coverage", **game(call)),
        "Can we prove this fair price?": lambda call: call(
            "get_evidence_pack", market_type="h2h", **game(call)
        ),
        "Where did this game's data come from?": lambda call: call("get_provenance", **game(call)),
    },
}


@pytest.fixture(scope="module")
def demo():
    usual = dict(os.environ)
    with demo_home() as home, Desk(home) as desk:
        desk.call("list_sports")  # It reads its settings now, before they are put back.
        os.environ.clear()
        os.environ.update(usual)
        yield desk


@pytest.mark.parametrize("audience", AUDIENCES)
def test_no_question_takes_over_three_calls_or_15_kb(demo, audience):
    for question, answered in QUESTIONS[audience].items():
        sizes = []

        def call(tool, question=question, sizes=sizes, **arguments):
            assert tool in AUDIENCES[audience].tools.split(), question
            answer = demo.call(tool, **arguments)
            assert answer["ok"], (question, answer)
            sizes.append(len(json.dumps(answer, separators=(",", ":")).encode()))
            return answer["data"]

        assert answered(call), question
        assert (len(sizes) <= 3, sum(sizes) <= 15_000) == (True, True), (question, sizes)


@pytest.mark.anyio
@pytest.mark.parametrize("audience", AudienceName)
async def test_a_server_for_one_kind_of_user_offers_at_most_26_tools_in_22_kb(audience):
    async with connect("--for", audience, era="legacy") as client:
        tools, instructions = (await client.list_tools()).tools, client.instructions

    names = {tool.name for tool in tools}
    text = "".join(tool.name + tool.description + json.dumps(tool.input_schema) for tool in tools)
    assert names == set(AUDIENCES[audience].tools.split())
    assert (len(names) <= 26, len(text.encode()) <= 22_000) == (True, True), len(text)
    assert instructions.partition("\n")[0].count("?") == 1
    assert set(re.findall(r"\w+", instructions)) & OPERATIONS.keys() <= names
