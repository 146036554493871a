"""Driven by the table of operations, so that a new one is tested without being named here."""

import json
import re
import shutil
from contextlib import closing, contextmanager
from functools import cache, partial

import mcp_types as types
import pytest
from mcp.shared.exceptions import MCPError

from oddsdesk import Desk
from oddsdesk.operations.resources import RESOURCES
from oddsdesk.operations.schemas import input_schema
from oddsdesk.operations.table import ACCOUNT, OPERATIONS, TOOLSETS
from oddsdesk.operations.visibility import visible
from oddsdesk.services.account import keys
from oddsdesk.services.context import Context
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.gate import Gate
from tests.support.payloads import game, h2h, load, load_table
from tests.support.programs import ERAS, ask
from tests.support.served import serving
from tests.support.speech import BRIEFING, CHAIR, kalshi_id, kalshi_mentions, say
from tests.support.streams import GULLS, snapshot, t
from tests.support.venues import TICKER

HOSTED = visible("hosted", (), read_only=False)
GRANTED = {name: each for name, each in HOSTED.items() if each.toolset != ACCOUNT}
USUAL = {
    "event_id": "game-1",
    "market_id": f"kalshi:{TICKER}",
    "as_of": at(-30),
    "market_type": "h2h",
    "outcome": "home",
    "boosted_odds": 2.05,
    "max_stake": 10,
    "speaker": CHAIR,
    "phrase": "Ferry",
    "receipt": "rcp_none",
    "simulation_id": "sim_none",
    "wait_seconds": 0,
}


schema_of = cache(input_schema)


def arguments_for(operation, known):
    """Once with only what is required, and once more with each id that it also takes."""
    schema = schema_of(operation)
    required = schema.get("required", [])
    assert not set(required) - set(known), f"give {operation.name} a usual value of each argument"
    least = {
        name: known[name] for name in (*required, *{"wait_seconds"} & schema["properties"].keys())
    }
    ids = [name for name in schema["properties"] if name.endswith("_id") and name in known]
    return [least, *(least | {name: known[name]} for name in ids if name not in least)]


def every_answer(served, key, known, operations=GRANTED):
    return {
        f"{name} {list(arguments)}": served.ask(key, name, **arguments)
        for name, operation in operations.items()
        for arguments in arguments_for(operation, known)
    }


def comparable(answers):
    """Hashes, and ids made at random, differ between two desks that hold the same."""
    assert '"error": "internal"' not in json.dumps(answers)  # Two failures would be equal too.
    return json.loads(re.sub(r"[0-9a-f]{12,}", "", json.dumps(answers)))


@pytest.fixture
def known(desk, context, tmp_path):
    """The operator's own desk: odds that may not be passed on, and a boost that is approved."""
    gate = Gate(desk, context, tmp_path)
    gate.price()
    return USUAL | gate.approved()


@pytest.fixture
def another_desk(tmp_path, clock, migrated_home):
    @contextmanager
    def opened():
        home = shutil.copytree(migrated_home, tmp_path / "another")
        with (
            Desk(home, clock=clock) as desk,
            closing(Context(home, clock)) as context,
            serving(context) as served,
        ):
            yield desk, served

    return opened


def bad_keys(served, clock):
    revoked, expired = served.key(), served.key(expires_at=clock.now)
    keys.revoke_key(served.context, revoked)
    return [None, revoked, expired, served.key()[:-4] + "0000"]


def test_rest_gives_nothing_without_a_working_key(served, known, clock):
    for key in bad_keys(served, clock):
        for name, operation in HOSTED.items():
            response = served.rest(key, name, **arguments_for(operation, known)[0])

            assert (response.status_code, set(response.json())) == (401, {"ok", "error", "message"})
            assert "oddsdesk key create" in response.json()["message"]
            assert response.headers["www-authenticate"].startswith("Bearer")


@pytest.mark.anyio
@pytest.mark.parametrize("era", ERAS)
async def test_mcp_lists_tools_and_gives_nothing_else_without_a_working_key(
    served, known, clock, era
):
    for key in bad_keys(served, clock):
        async with served.mcp(key, era) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == list(HOSTED)
            for name, operation in HOSTED.items():
                result = await client.session.send_request(
                    *call_of(name, arguments_for(operation, known)[0])
                )
                assert set(result.structured_content) == {"ok", "error", "message"}
                assert result.structured_content["error"] == "unauthenticated"
            for request in other_requests(client, known):
                with pytest.raises(MCPError, match="Authorization: Bearer"):
                    await request()


def call_of(name, arguments):
    """As `call_tool` sends it, less the client's slow check of each output schema."""
    params = types.CallToolRequestParams(name=name, arguments=arguments)
    return types.CallToolRequest(params=params), types.CallToolResult


def other_requests(client, known):
    yield client.list_resources
    yield client.list_resource_templates
    for resource in RESOURCES:
        yield partial(client.read_resource, resource.template.format(**known))


def test_a_key_gets_nothing_from_a_toolset_that_it_lacks(served, known):
    for name, operation in GRANTED.items():
        key = served.key(toolsets=set(TOOLSETS) - {operation.toolset})

        response = served.rest(key, name, **arguments_for(operation, known)[0])

        assert (response.status_code, set(response.json())) == (403, {"ok", "error", "message"})
        assert f"--grant {operation.toolset}" in response.json()["message"]


def test_another_namespace_is_answered_as_an_empty_desk_would(served, known, another_desk):
    with another_desk() as (_, empty):
        expected = every_answer(empty, empty.key("rival"), known)
    assert served.ask(served.key(), "set_profile", odds_format="american", stake=25)["ok"]

    seen = every_answer(served, served.key("rival"), known)
    seen_by_owner = every_answer(served, served.key(), known)

    assert comparable(seen) == comparable(expected)
    told_apart = {
        name.split()[0]
        for name in seen
        if comparable(seen[name]) != comparable(seen_by_owner[name])
    }
    assert told_apart >= {
        name for name, each in HOSTED.items() if each.toolset in ("odds", "history", "gate")
    }


def test_a_key_with_no_source_is_answered_as_an_empty_desk_would(
    served, desk, tmp_path, save, known, another_desk
):
    load_table(desk, tmp_path, ["north,h2h,home,,1.9", "north,h2h,away,,1.9"], sport="NHL")
    assert save({"events": [k.event() | {"markets": [k.market()]}], "cursor": ""})["ok"]
    keys.mark_namespace(served.context, "team", is_own=True)
    with another_desk() as (_, empty):
        keys.mark_namespace(empty.context, "team", is_own=True)
        expected = every_answer(empty, empty.key("team", sources=()), known)

    seen = every_answer(served, served.key("team", sources=()), known)

    assert comparable(seen) == comparable(expected)
    assert served.ask(served.key("team"), "search_markets")["data"]


def test_a_key_without_the_venues_learns_nothing_of_mention_markets_tapes_or_runs(
    served, desk, context, save, stream, known, another_desk
):
    assert save(kalshi_mentions("Ferry"))["ok"]
    assert stream((0, snapshot()), (5000, snapshot()))["ok"]
    order = {"at": t(1000), "market_id": GULLS, "price": 0.45, "size": 1}
    run = served.ask(served.key("team"), "run_simulation", orders=[order], fee_rate=0)["data"]
    say(context, "The ferry is late.", event_id="elsewhere")
    taped = known | {"simulation_id": run["simulation_id"], "as_of": t(1000)}
    asked = [taped, known | {"event_id": BRIEFING, "market_id": kalshi_id("Ferry")}]
    with another_desk() as (_, empty):
        say(empty.context, "The ferry is late.", event_id="elsewhere")
        expected = [every_answer(empty, empty.key("team", sources=["a"]), each) for each in asked]

    seen = [every_answer(served, served.key("team", sources=["a"]), each) for each in asked]

    assert comparable(seen) == comparable(expected)
    its_own = {"simulation_id": run["simulation_id"]}
    assert served.ask(served.key("team"), "get_simulation", **its_own)["data"]["fills"]
    assert served.ask(served.key("rival"), "get_simulation", **its_own)["error"] == "not_found"


def test_a_key_with_no_source_reads_no_transcript(served, context):
    say(context, "The ferry is late.", rights="licensed")
    asked = USUAL | {"event_id": BRIEFING, "proposal_id": "none", "token": "none"}

    blind = every_answer(served, served.key("team", sources=()), asked)
    granted = served.rest(
        served.key("team", sources=["kalshi"]), "get_transcript", event_id=BRIEFING
    )

    assert not re.search(f"ferry|{CHAIR}", json.dumps(blind), re.IGNORECASE)
    assert "--source" in blind["get_transcript ['event_id']"]["message"]
    assert "The ferry is late." in granted.text


def test_a_source_that_a_key_lacks_changes_none_of_its_answers(
    served, desk, tmp_path, save, known, another_desk
):
    def series(hidden):
        return {
            at(-90): game({"a": h2h(1.8, 2.0), "b": h2h(1.85, 2.0)} | hidden(1.5, 2.6), key="g"),
            at(-60): game({"a": h2h(1.8, 2.0), "b": h2h(1.85, 2.0)} | hidden(1.0, 2.6), key="g"),
            at(-31): game({"a": h2h(1.9, 1.9), "b": h2h(1.85, 2.0)} | hidden(2.6, 1.5), key="g"),
        }

    load(desk, tmp_path, series(lambda *odds: {"secret": h2h(*odds), "other": h2h(*odds)}))
    assert save({"events": [k.event() | {"markets": [k.market()]}], "cursor": ""})["ok"]
    asked, grants = known | {"event_id": "g"}, {"namespace": "team", "sources": ("a", "b")}
    with another_desk() as (other, without):
        Gate(other, without.context, tmp_path).price()
        load(other, tmp_path, series(lambda *odds: {}))
        keys.mark_namespace(without.context, "team", is_own=True)
        expected = every_answer(without, without.key(**grants), asked)
    keys.mark_namespace(served.context, "team", is_own=True)

    seen = every_answer(served, served.key(**grants), asked)

    assert comparable(seen) == comparable(expected)
    assert seen["get_fair_price ['event_id']"]["data"]["reference"] == ["a", "b"]
    assert "secret" in served.ask(served.key(), "get_fair_price", event_id="g")["data"]["reference"]


def test_a_cursor_from_a_wider_key_shows_nothing_more(served, desk, tmp_path):
    books = {"a": h2h(1.8, 2.0), "hidden": h2h(1.5, 2.6), "secret": h2h(1.5, 2.6)}
    load(desk, tmp_path, {at(-60): game(books)})
    asked = {"event_id": "game-1", "limit": 1}
    cursor = served.ask(served.key(), "get_odds", **asked)["page"]["next_cursor"]

    narrow = served.rest(served.key(sources=["a"]), "get_odds", **asked, cursor=cursor)

    assert not re.search("hidden|secret", narrow.text)


def test_feeds_that_forbid_it_go_only_to_namespaces_marked_as_own(served, desk, tmp_path, known):
    load_table(desk, tmp_path, ["north,h2h,home,,1.9", "north,h2h,away,,1.9"], starts=at(60))
    key = served.key("team")

    def sources():
        return {row["source"] for row in served.ask(key, "list_sources")["data"]}

    before = sources()
    keys.mark_namespace(served.context, "team", is_own=True)

    assert "north" in before
    assert sources() - before == {"a", "b"}


def test_an_own_namespace_still_cannot_use_or_see_another_ones_boost(served, known):
    keys.mark_namespace(served.context, "team", is_own=True)
    key, theirs = served.key("team"), {name: known[name] for name in ("proposal_id", "token")}

    assert served.ask(key, "list_proposals")["data"] == []
    assert served.ask(key, "get_audit_trail")["data"] == []
    assert served.ask(key, "publish_boost", **theirs)["error"] == "not_found"
    assert served.ask(served.key(), "publish_boost", **theirs)["ok"]


@pytest.mark.anyio
async def test_tools_for_the_operator_alone_are_not_served(served):
    key = served.key()
    async with served.mcp(key) as client:
        for name in set(OPERATIONS) - set(HOSTED):
            assert served.rest(key, name).status_code == 404
            with pytest.raises(MCPError, match="Unknown tool"):
                await client.call_tool(name, {})


@pytest.mark.anyio
@pytest.mark.parametrize("era", ERAS)
async def test_a_revoked_key_stops_working_within_its_session(served, known, era):
    key = served.key()
    async with served.mcp(key, era) as client:
        before = await ask(client, "get_fair_price", event_id="game-1")
        same_on_rest = served.ask(key, "get_fair_price", event_id="game-1")
        keys.revoke_key(served.context, key)
        after = await ask(client, "get_fair_price", event_id="game-1")

    assert before == same_on_rest
    assert before["data"]["outcomes"][0]["probability"] == 0.5
    assert after["error"] == "unauthenticated"


def test_a_key_in_the_servers_environment_is_never_used_for_a_caller(context, monkeypatch):
    key, _ = keys.create_key(context, "local", TOOLSETS, ["all"])
    monkeypatch.setenv("ODDSDESK_REMOTE_KEY", key)

    with closing(Context(context.home)) as fresh, serving(fresh) as served:
        assert served.rest(None, "list_events").status_code == 401
        assert served.rest(key, "list_events").status_code == 200
