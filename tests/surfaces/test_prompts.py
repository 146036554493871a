import re

import pytest
from mcp.shared.exceptions import MCPError
from mcp_types import PromptReference, ResourceTemplateReference

from oddsdesk.model.names import event_id_of
from oddsdesk.operations.prompts import LOOKUPS, offered_prompts
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.services.answers import MAX_LIMIT
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.payloads import AWAY, HOME, game, h2h, load
from tests.support.programs import ERAS, connect
from tests.support.speech import kalshi_mentions, say
from tests.support.venues import TICKER

pytestmark = pytest.mark.anyio


def test_a_prompt_names_exactly_the_tools_that_it_needs():
    for prompt in offered_prompts(OPERATIONS).values():
        assert set(re.findall(r"\w+", prompt.template)) & set(OPERATIONS) == set(prompt.tools)
        typed = dict.fromkeys(prompt.arguments, "typed")
        assert prompt.text(typed).count('"typed"') == len(typed) > 0
        assert set(typed) & set(LOOKUPS), "nothing in it can be completed"
    assert list(offered_prompts({"list_events", "get_consensus"})) == ["price_a_game"]


@pytest.mark.parametrize("era", ERAS)
async def test_a_prompt_quotes_what_was_typed_and_asks_for_what_was_not(served, era):
    async with served.mcp(None, era) as client:
        listed = {each.name: each for each in (await client.list_prompts()).prompts}
        filled = await client.get_prompt("price_a_game", {"game": 'Gulls "{odds}"'})
        with pytest.raises(MCPError, match="needs size"):
            await client.get_prompt("true_cost", {"question": "rain"})

    assert [argument.name for argument in listed["true_cost"].arguments] == ["question", "size"]
    assert r'game "Gulls \"{odds}\"" with' in filled.messages[0].content.text


async def test_an_optional_argument_narrows_a_prompt_and_may_be_left_out(served):
    async with served.mcp(None) as client:
        listed = (await client.list_prompts()).prompts
        texts = [
            (await client.get_prompt("how_am_i_doing", given)).messages[0].content.text
            for given in (None, {"sport": ""}, {"sport": "NFL"})
        ]

    leading = ["value_today", "what_moved", "which_market", "how_am_i_doing"]
    assert [each.name for each in listed[:4]] == leading
    assert [(each.name, each.required) for each in listed[3].arguments] == [("sport", False)]
    assert texts[1:] == [texts[0], f'{texts[0]} Keep to the sport "NFL".']


async def test_the_first_releases_prompts_take_the_same_arguments(served):
    released = {
        "price_a_game": "game",
        "cheapest_way": "game bet stake",
        "closing_line_value": "game bet odds",
        "true_cost": "question size",
        "will_it_be_said": "question",
        "replay_an_idea": "market_id idea",
        "draft_a_boost": "game bet odds max_stake",
    }

    async with served.mcp(None) as client:
        for name, arguments in released.items():
            filled = await client.get_prompt(name, {each: each for each in arguments.split()})

            assert all(f'"{each}"' in filled.messages[0].content.text for each in arguments.split())


@pytest.mark.parametrize(
    ("audience", "leading", "absent"),
    [
        ("sports", ["value_today", "what_moved", "how_am_i_doing"], "which_market"),
        ("markets", ["which_market", "how_am_i_doing", "market_movers"], "value_today"),
        ("operator", ["what_moved", "out_of_line", "price_a_game"], "how_am_i_doing"),
    ],
)
async def test_each_kind_of_user_is_offered_only_prompts_whose_tools_it_has(
    audience, leading, absent
):
    async with connect("--for", audience) as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        listed = (await client.list_prompts()).prompts
        for prompt in listed:
            filled = await client.get_prompt(prompt.name, {a.name: "x" for a in prompt.arguments})
            assert (
                set(re.findall(r"\w+", filled.messages[0].content.text)) & set(OPERATIONS) <= tools
            )
        with pytest.raises(MCPError, match="Unknown prompt"):
            await client.get_prompt(absent, {"question": "rain"})

    assert [each.name for each in listed[:3]] == leading


async def test_completions_are_free_and_within_the_keys_grants(served, desk, tmp_path, save):
    load(desk, tmp_path, {at(-35): game({"a": h2h(1.8, 2.0)})})
    save({"events": [k.event() | {"markets": [k.market()]}], "cursor": ""})
    prompt = PromptReference(name="price_a_game")
    template = ResourceTemplateReference(uri="oddsdesk://context/{market_id}")

    async def suggested(key):
        async with served.mcp(key) as client:
            games = await client.complete(prompt, {"name": "game", "value": "ridgeway"})
            markets = await client.complete(template, {"name": "market_id", "value": "regatta"})
        return games.completion.values + markets.completion.values

    name, market_id = await suggested(served.key(credits=0))

    assert (HOME in name, AWAY in name, market_id) == (True, True, f"kalshi:{TICKER}")
    assert await suggested(served.key("rival")) == [market_id]
    assert await suggested(served.key(toolsets=["odds"])) == [name]
    async with served.mcp(None) as client:
        with pytest.raises(MCPError, match="Authorization: Bearer"):
            await client.complete(prompt, {"name": "game", "value": ""})


async def test_an_event_id_is_completed_from_transcripts_too(served, context):
    say(context, "Fog.", event_id="harbour-0309", title="Ferry Briefing", end="complete")
    say(context, "Fog.", event_id="rally")
    template = ResourceTemplateReference(uri="oddsdesk://events/{event_id}/transcript")

    async def suggested(key, typed):
        async with served.mcp(key) as client:
            found = await client.complete(template, {"name": "event_id", "value": typed})
        return found.completion.values

    assert await suggested(served.key(), "") == ["rally", "harbour-0309"]
    assert await suggested(served.key(), "ferry") == ["harbour-0309"]
    assert await suggested(served.key(toolsets=["odds"]), "harbour") == []


async def test_an_event_id_is_completed_from_past_the_calendars_largest_page(served, save):
    listings = [kalshi_mentions("Ferry", event=f"KXTALK-{n:03}") for n in range(MAX_LIMIT)]
    listings.append(kalshi_mentions("Ferry", event="KXTALK-LAST", speaker="Pilot"))
    save({"events": [each["event"] | {"markets": each["markets"]} for each in listings]})
    template = ResourceTemplateReference(uri="oddsdesk://events/{event_id}/mentions")

    async with served.mcp(served.key(toolsets=["mentions"])) as client:
        found = await client.complete(template, {"name": "event_id", "value": "pilot"})

    assert found.completion.values == [event_id_of("kalshi", "KXTALK-LAST")]
