from asyncio import CancelledError
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from oddsdesk.operations.caller import Caller
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.account import keys
from tests.support.clock import at
from tests.support.payloads import game, h2h, load, spread
from tests.support.served import bearer
from tests.support.speech import BRIEFING, kalshi_mentions, say
from tests.support.stores import run_sql
from tests.support.streams import GULLS, snapshot, t


@pytest.fixture(autouse=True)
def _priced(desk, tmp_path):
    books = {"a": [h2h(1.8, 2.0), spread(-3)], "b": [spread(-3.5)], "c": [spread(-3)]}
    load(desk, tmp_path, {at(-35): game(books)})


def left(served, key):
    return served.ask(key, "get_usage")["data"]["credits_left"]


@pytest.mark.parametrize(
    ("tool", "arguments", "outcome", "cost"),
    [
        ("get_odds", {"event_id": "game-1"}, None, 1),
        ("list_events", {"query": "nobody"}, None, 1),
        ("get_fair_price", {"event_id": "game-1"}, "insufficient_reference", 1),
        ("get_fair_price", {"event_id": "game-1", "market_type": "spreads"}, "ambiguous_line", 0),
        ("get_odds", {"event_id": "absent"}, "not_found", 0),
        ("list_events", {"limit": 0}, "invalid_argument", 0),
        ("get_coverage", {}, None, 0),
        ("get_pricing", {}, None, 0),
    ],
)
def test_a_completed_page_costs_a_credit_and_nothing_else_does(
    served, tool, arguments, outcome, cost
):
    key = served.key(credits=5)

    answer = served.ask(key, tool, **arguments)

    assert answer.get("error") == outcome
    assert answer.get("meta", {}).get("credits") == ({"charged": 1, "left": 4} if cost else None)
    assert left(served, key) == 5 - cost


def test_a_head_request_gets_no_page_and_so_costs_nothing(served):
    key = served.key(credits=5)

    response = served.http.head("/v1/list_events", headers=bearer(key))

    assert (response.status_code, response.headers["allow"], left(served, key)) == (405, "GET", 5)


def test_a_read_with_arguments_in_a_body_is_refused_and_not_answered_without_them(served):
    key = served.key(credits=5)

    response = served.http.request(
        "GET", "/v1/list_events", headers=bearer(key), json={"sport": "nfl"}
    )

    assert (response.json()["error"], left(served, key)) == ("invalid_argument", 5)


def test_a_spent_key_can_still_read_its_account_and_works_again_when_topped_up(served):
    key = served.key(credits=1)
    served.ask(key, "list_events")

    refused = served.rest(key, "list_events")
    usage = served.ask(key, "get_usage")["data"]
    keys.add_credits(served.context, key, 2)

    assert (refused.status_code, refused.json()["error"]) == (402, "credits_exhausted")
    assert usage["tools"] == [{"tool": "list_events", "calls": 1, "credits": 1, "paid_usd": 0}]
    assert served.ask(key, "list_events")["meta"]["credits"]["left"] == 1


def test_a_spent_key_starts_nothing_that_writes(served, stream, home):
    assert stream((0, snapshot()), (5000, snapshot()))["ok"]
    order = {"at": t(1000), "market_id": GULLS, "price": 0.45, "size": 1}

    def after_use(key):
        served.ask(key, "run_simulation", orders=[order], fee_rate=0)
        served.ask(key, "get_replay_bundle", market_id=GULLS)
        return [len(run_sql(home, f"SELECT * FROM {n}")) for n in ("simulations", "downloads")]

    assert [after_use(served.key(credits=credits)) for credits in (0, 1, 2)] == [
        [0, 0],
        [1, 0],
        [1, 1],
    ]


def test_usage_is_the_keys_own_and_covers_the_days_asked(served, clock):
    key, colleague = served.key(), served.key()
    served.ask(key, "list_events")
    clock.set(at(24 * 60))
    served.ask(key, "list_sports")

    def spent(by, days):
        return served.ask(by, "get_usage", days=days)["data"]["credits_spent"]

    assert (spent(key, 1), spent(key, 2), spent(colleague, 2)) == (1, 2, 0)


def test_racing_calls_get_exactly_as_many_answers_as_there_were_credits(served):
    key = served.key(credits=30)

    with ThreadPoolExecutor(40) as threads:
        answers = list(threads.map(lambda _: served.ask(key, "list_events"), range(150)))

    assert Counter(each.get("error") for each in answers) == {None: 30, "credits_exhausted": 120}
    balances = [each["meta"]["credits"]["left"] for each in answers if each["ok"]]
    assert sorted(balances) == list(range(30))
    assert served.ask(key, "get_usage")["data"]["credits_spent"] == 30


def test_coverage_says_what_a_key_may_read_and_what_it_lacks(served):
    narrow = served.ask(served.key(toolsets=["odds"], sources=["A", "c"]), "get_coverage")
    new = served.ask(served.key("rival", (), ()), "get_coverage")

    assert (narrow["data"]["toolsets"], narrow["data"]["sources_with_data"]) == (
        ["odds"],
        ["a", "c"],
    )
    assert [entry["what"] for entry in new["missing"]] == ["toolsets", "sources"]
    served_feeds = {row["feed"]: row["served"] for row in new["data"]["feeds"]}
    assert (served_feeds["the-odds-api"], served_feeds["csv"]) == (False, True)


@pytest.fixture
def watching(context, save):
    """A hosted pipeline, and a key as it was when its request came in."""
    assert save(kalshi_mentions("Ferry"))["ok"]
    say(context, "The ferry is late.")
    _, key = keys.create_key(context, "local", ["mentions"], ["all"], credits=5)
    return Pipeline(context, place="hosted"), key


@pytest.mark.parametrize(
    "end",
    [keys.revoke_key, lambda *named: keys.change_grants(*named, [], ["all"], remove=True)],
    ids=["revoked", "narrowed"],
)
def test_a_key_that_ends_during_a_wait_gets_nothing_and_pays_nothing(context, watching, end):
    pipeline, key = watching
    assert pipeline.call("watch_event", {"event_id": BRIEFING}, Caller(key))["data"]["detections"]
    end(context, key.id)

    answer = pipeline.call("watch_event", {"event_id": BRIEFING}, Caller(key))

    assert (answer["error"], set(answer)) == ("unauthenticated", {"ok", "error", "message"})
    assert keys.current_keys(context, [key.id])[0].credits == 4


@pytest.mark.parametrize("tool", ["watch_event", "get_mentions"])
def test_a_cancelled_call_is_not_charged(context, watching, tool):
    def cancelled(done, total):
        raise CancelledError

    pipeline, key = watching

    with pytest.raises(CancelledError):
        pipeline.call(tool, {"event_id": BRIEFING}, Caller(key, progress=cancelled))

    assert keys.current_keys(context, [key.id])[0].credits == 5
