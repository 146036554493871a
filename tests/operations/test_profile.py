"""The profile: what it accepts, which calls it fills, and who may change it."""

import pytest

from oddsdesk.operations.table import GATE, OPERATIONS
from oddsdesk.operations.visibility import visible
from tests.support.clock import at
from tests.support.payloads import game, h2h, load
from tests.support.programs import ask, connect_in_process

BOOKS = {
    "pinnacle": h2h(1.95, 1.95),
    "betmgm": h2h(1.9, 1.9),
    "fanduel": h2h(1.87, 1.95),
    "draftkings": h2h(2.1, 1.77),
    "betfair_ex_uk": h2h(2.08, 1.9),
}
EMPTY = {
    "my_sources": [],
    "reference": [],
    "commissions": {},
    "odds_format": None,
    "timezone": None,
    "stake": None,
}


@pytest.fixture
def event_id(desk, tmp_path):
    return load(desk, tmp_path, {at(-31): game(BOOKS)})


def home_offers(board):
    return {offer["source"]: offer for offer in board["data"]["outcomes"][0]["offers"]}


@pytest.mark.anyio
async def test_a_profile_set_over_mcp_fills_later_calls_and_says_so(event_id):
    async with connect_in_process() as client:
        before = await ask(client, "get_board", event_id=event_id)
        saved = await ask(
            client, "set_profile", my_sources=["DraftKings", "FanDuel"], odds_format="american"
        )
        after = await ask(client, "get_board", event_id=event_id)

    assert saved["data"]["my_sources"] == ["draftkings", "fanduel"]
    assert "profile" not in before["meta"]
    assert after["meta"]["profile"] == {
        "sources": ["draftkings", "fanduel"],
        "odds_format": "american",
    }
    assert {name: each["odds_american"] for name, each in home_offers(after).items()} == {
        "draftkings": 110,
        "fanduel": -115,
    }
    assert after["data"]["reference"] == before["data"]["reference"]


def test_an_argument_outranks_the_profile(desk, event_id):
    plain = desk.call("get_board", event_id=event_id)
    desk.call("set_profile", my_sources="fanduel", reference="pinnacle,betmgm", stake=25)

    filled = desk.call("get_board", event_id=event_id, sources=None, stake="")
    given = desk.call("get_board", event_id=event_id, sources="all", reference="all", stake=100)

    assert (filled["data"]["stake"], filled["data"]["reference"]) == (25, ["betmgm", "pinnacle"])
    assert given == plain


@pytest.mark.parametrize("tool", ["get_fair_price", "get_odds", "get_opening_closing", "get_ticks"])
def test_my_sources_and_reference_leave_the_record_of_the_market_whole(desk, event_id, tool):
    before = desk.call(tool, event_id=event_id)
    desk.call("set_profile", my_sources="fanduel", reference="pinnacle,betmgm")

    assert before["ok"]
    assert desk.call(tool, event_id=event_id) == before


def test_my_sources_choose_the_best_price_and_not_the_consensus(desk, event_id):
    (before,) = desk.call("get_consensus", event_id=event_id)["data"]
    desk.call("set_profile", my_sources="fanduel,betmgm", reference="pinnacle,betmgm")
    (after,) = desk.call("get_consensus", event_id=event_id)["data"]

    assert after["outcomes"][0]["best_odds"] == 1.9
    assert after["outcomes"][0]["fair_odds"] == before["outcomes"][0]["fair_odds"]
    assert after["reference"] == before["reference"]


def test_a_refusal_says_that_the_profile_was_used(desk, event_id):
    desk.call("set_profile", reference="bovada,betrivers")

    answer = desk.call("find_outliers", event_id=event_id)

    assert answer["error"] == "insufficient_reference"
    assert answer["meta"]["profile"] == {"reference": ["bovada", "betrivers"]}


def test_a_cursor_holds_while_the_profile_fills_the_same_arguments(desk, event_id):
    desk.call("set_profile", my_sources="fanduel,draftkings")
    query = {"event_id": event_id, "min_deviation_pct": 0}
    first = desk.call("find_outliers", **query, limit=1)
    rest = query | {"cursor": first["page"]["next_cursor"]}

    desk.call("set_profile", timezone="Europe/London")
    rows = first["data"] + desk.call("find_outliers", **rest)["data"]
    assert rows == desk.call("find_outliers", **query)["data"]

    desk.call("set_profile", my_sources="betmgm")
    assert "same profile" in desk.call("find_outliers", **rest)["message"]


def test_a_change_keeps_the_other_parts_and_clear_forgets_them(desk):
    desk.call("set_profile", commissions="betfair_ex_uk=2", timezone="america/new york", stake=50)

    assert desk.call("set_profile", commissions="Matchbook=4%", clear="stake")["data"] == EMPTY | {
        "commissions": {"betfair_ex_uk": 2, "matchbook": 4},
        "timezone": "America/New_York",
    }
    assert desk.call("set_profile", clear="commissions", commissions={"novig": 0})["data"][
        "commissions"
    ] == {"novig": 0}
    assert desk.call("set_profile", clear=True)["data"] == EMPTY
    assert desk.call("set_profile")["data"] == EMPTY


@pytest.mark.parametrize(
    ("bad", "offered"),
    [
        ({"my_sources": "fanduel,draftkigns"}, {"source": "draftkings"}),
        ({"reference": "pinacle"}, {"source": "pinnacle"}),
        ({"timezone": "Chicago"}, {"timezone": "America/Chicago"}),
        ({"timezone": "EST"}, {"timezone": "America/New_York"}),
        ({"commissions": "matchbok=2"}, {"source": "matchbook"}),
        ({"commissions": "fanduel=2"}, {"source": "betfair_ex_uk"}),
        ({"commissions": "matchbook=0.02"}, {"commissions": "matchbook=2"}),
        ({"commissions": "matchbook=50"}, {"commissions": "matchbook=2"}),
        ({"commissions": "matchbook=-1"}, {"commissions": "matchbook=2"}),
    ],
)
def test_a_bad_value_is_refused_with_alternatives_and_changes_nothing(desk, event_id, bad, offered):
    before = desk.call("set_profile", stake=50)["data"]

    answer = desk.call("set_profile", **bad, stake=10, clear="all")

    assert answer["error"] == "invalid_argument"
    assert offered in answer["alternatives"]
    assert desk.call("set_profile")["data"] == before


@pytest.mark.parametrize("text", ["matchbook", "matchbook=two", "matchbook=nan", "stx=1,stx=2", 2])
def test_commissions_that_cannot_be_read_are_refused(desk, text):
    assert desk.call("set_profile", commissions=text)["error"] == "invalid_argument"


def test_the_profile_says_what_it_still_lacks(desk, event_id):
    answer = desk.call("set_profile", my_sources="betfair_ex_uk,bovada,kalshi,fanduel")

    assert [entry["what"] for entry in answer["missing"]] == ["bovada", "betfair_ex_uk"]


def test_each_namespace_has_its_own_profile(served):
    mine, theirs = served.key(), served.key("acme")

    served.ask(theirs, "set_profile", stake=5)

    assert served.ask(theirs, "set_profile")["data"]["stake"] == 5
    assert served.ask(mine, "set_profile")["data"] == EMPTY


@pytest.mark.parametrize("toolsets", [(), ("odds",)])
def test_read_only_and_remote_modes_leave_the_write_out(toolsets):
    assert "set_profile" in visible("local", toolsets, read_only=False)
    assert "set_profile" not in visible("local", toolsets, read_only=True)
    assert "set_profile" not in visible("remote", toolsets, read_only=False)


def test_an_operation_takes_from_the_profile_only_arguments_that_it_has():
    for operation in OPERATIONS.values():
        assert set(operation.from_profile) <= {*operation.arguments.model_fields, "commissions"}
        assert not (operation.toolset == GATE and operation.from_profile)
