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
from tests.support.programs import ERAS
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
