import json
from urllib.parse import quote

import jsonschema
import pytest
from mcp.shared.exceptions import MCPError

from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.programs import ERAS, ask, connect, connect_in_process
from tests.support.venues import SLUG

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.slow
async def test_a_new_user_goes_from_a_search_to_a_cost_and_the_resources(kalshi, polymarket, era):
    polymarket.books[SLUG] = [("0.48", "9")], [("0.52", "200")]
    polymarket.prices[SLUG, 43200] = [(at(-1080), 0.5)]
    polymarket.trades = [p.trade(at(-40))]

    async with connect_in_process(era) as client:
        schemas = {tool.name: tool.output_schema for tool in (await client.list_tools()).tools}
        answers = {"search_markets": await ask(client, "search_markets", query="lighthouses")}
        market_id = answers["search_markets"]["data"][0]["market_id"]
        answers["list_events"] = await ask(client, "list_events")
        answers["get_order_book"] = await ask(
            client, "get_order_book", market_id=market_id, size=100
        )
        for tool in ("get_market_context", "get_market_history", "get_trades"):
            answers[tool] = await ask(client, tool, market_id=market_id)
        templates = (await client.list_resource_templates()).resource_templates
        uris = [each.uri_template.format(market_id=quote(market_id)) for each in templates[:2]]
        context, brief = [
            json.loads((await client.read_resource(u)).contents[0].text) for u in uris
        ]
        with pytest.raises(MCPError, match="No market has this name"):
            await client.read_resource("oddsdesk://context/kalshi:KXNO-SUCH")

    for tool, answer in answers.items():
        assert answer["data"]
        assert answer["evidence"]
        jsonschema.validate(answer, schemas[tool])
    assert answers["get_order_book"]["data"]["cost"]["total"] == 53.248
    assert (brief["data"]["outcomes"][0]["ask"], "rules" in brief["data"]) == (0.52, False)
    # Strings, which a JavaScript client does not round.
    assert context["data"]["asset_ids"] == p.assets(SLUG)


@pytest.mark.slow
async def test_a_resource_is_hidden_with_its_toolset():
    async with connect("--toolsets", "odds") as client:
        assert (await client.list_resource_templates()).resource_templates == []
        with pytest.raises(MCPError, match="Unknown resource"):
            await client.read_resource(f"oddsdesk://context/{SLUG}")
