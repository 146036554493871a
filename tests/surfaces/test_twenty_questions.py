"""What users ask most, put to the demo desk through a real client in at most three calls each."""

from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal

from tests.support import programs

GULLS, FOXES = "Harbour City Gulls", "Ridgeway Foxes"


@pytest.fixture(scope="module")
def call():
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(programs.connect("--demo")) as client,
    ):
        yield lambda tool, **given: portal.call(partial(programs.ask, client, tool, **given))


@pytest.fixture
def ask(call):
    calls = []

    def ask(tool, **arguments):
        calls.append(tool)
        assert len(calls) <= 3, calls
        answer = call(tool, **arguments)
        assert answer["ok"], answer
        return answer["data"]

    return ask


def next_game(ask):
    return {"event_id": ask("list_events", query="gulls", status="upcoming")[0]["event_id"]}


def last_game(ask):
    return {"event_id": ask("list_events", query="herons", status="finished")[0]["event_id"]}


def market(ask, query, **filters):
    found = ask("search_markets", query=query, venue="kalshi", **filters)
    return {"market_id": found[0]["market_id"]}


def test_which_games_are_coming(ask):
    games = ask("list_events", sport="demo league", status="upcoming")

    assert [game["home"] for game in games] == [
        GULLS,
        "Eastgate Otters",
        "Kingsferry Pilots",
        "Saltmarsh Herons",
    ]


def test_what_are_the_odds_at_each_book_in_american_notation(ask):
    rows = ask("get_odds", **next_game(ask), odds_format="american")

    (slow,) = (row["outcomes"][0] for row in rows if row["source"] == "demo_slow")
    assert (slow["name"], slow["odds"], int(slow["odds_american"])) == (GULLS, 1.84, -119)


def test_what_is_the_chance_that_my_team_wins(ask):
    home, away = ask("get_fair_price", **next_game(ask))["outcomes"]

    assert (home["name"], away["name"]) == (GULLS, FOXES)
    assert home["probability"] == pytest.approx(0.61, abs=0.01)
    assert home["probability"] + away["probability"] == pytest.approx(1)


def test_what_is_the_fair_spread(ask):
    price = ask("get_fair_price", **next_game(ask), market_type="spreads", main_line=True)

    assert [each["line"] for each in price["outcomes"]] == [-3.5, 3.5]


def test_which_book_has_the_best_price(ask):
    (row,) = ask("get_consensus", **next_game(ask))

    assert row["outcomes"][0]["best_sources"] == ["demo_slow"]


def test_is_any_price_better_than_fair(ask):
    rows = ask("find_outliers", min_edge_pct=5)

    assert [(row["source"], row["outcome"]) for row in rows] == [
        ("demo_slow", GULLS),
        ("demo_slow", "Millbrook Stags"),
    ]


def test_is_a_prediction_market_cheaper_than_the_books_after_fees(ask):
    _, away = ask("get_board", **next_game(ask), stake=200)["outcomes"]

    best = away["offers"][0]
    assert best["source"] == "polymarket"
    assert best["odds"] == pytest.approx(1 / (0.39 + 0.03 * 0.39 * 0.61), abs=0.001)


def test_how_has_the_line_moved(ask):
    fair = ask("get_opening_closing", **last_game(ask), market_type="spreads")["fair"]

    assert fair["line_move"] == fair["closing"]["line"] - fair["opening"]["line"] < 0


def test_what_were_the_odds_at_an_earlier_moment(ask):
    asked = last_game(ask) | {"sources": ["demo_sharp"], "outcome": "home"}
    tick = ask("get_ticks", **asked)[2]

    (row,) = ask("get_snapshot", **asked, as_of=tick["at"])

    assert row["outcomes"][0]["odds"] == tick["odds"]


def test_did_my_bet_beat_the_closing_line(ask):
    answer = ask("get_opening_closing", **last_game(ask), outcome="home", odds=1.95)

    closing = answer["fair"]["closing"]["outcomes"][0]["probability"]
    assert answer["clv_pct"] == pytest.approx(100 * (1.95 * closing - 1), abs=0.01)


def test_what_do_the_venues_say_about_a_topic(ask):
    rows = ask("search_markets", query="bridge reopening")

    assert {row["venue"]: row["outcomes"][0]["ask"] for row in rows} == {
        "kalshi": 0.62,
        "polymarket": 0.63,
    }


def test_how_does_this_market_settle_and_what_is_its_fee(ask):
    context = ask("get_market_context", **market(ask, "bridge"))

    assert "open to traffic" in context["rules"]
    assert context["fee"]["taker_rate"] == 0.07


def test_how_has_this_markets_price_moved(ask):
    summary = ask("get_market_history", **market(ask, "bridge"))["summary"]

    assert summary["last"] == 0.61
    assert summary["change"] == pytest.approx(0.61 - summary["first"])


def test_what_would_500_contracts_really_cost(ask):
    cost = ask("get_order_book", **market(ask, "bridge"), size=500)["cost"]

    assert cost["amount"] == pytest.approx(120 * 0.62 + 300 * 0.64 + 80 * 0.67)
    assert cost["total"] == pytest.approx(cost["amount"] + cost["fee"])


def test_is_the_same_question_cheaper_on_the_other_venue(ask):
    other = ask("compare_venues", **market(ask, "bridge"), size=500)[0]

    yes = other["prices"][0]
    assert (other["venue"], other["relation"]) == ("polymarket", "same")
    assert yes["other"]["price_with_fee"] < yes["this"]["price_with_fee"]


def test_what_is_live_and_what_has_been_said_so_far(ask):
    (event,) = ask("get_calendar", status="live")

    rows = ask("get_mentions", event_id=event["event_id"])["markets"]

    assert [(row["count"], row["met"]) for row in rows] == [(0, None)] * 3


def test_how_often_has_the_speaker_said_it_before(ask):
    rate = ask("get_base_rate", speaker="Chair", phrase="ferry", limit=100)

    assert rate["rate"] == pytest.approx(sum(row["hit"] for row in rate["per_event"]) / 12, 0.001)
    assert rate["interval"]["low"] < rate["rate"] < rate["interval"]["high"]


def test_can_i_prove_that_it_was_said(ask):
    past = ask("get_base_rate", speaker="Chair", phrase="ferry")["per_event"]
    event_id = next(row["event_id"] for row in past if row["hit"])
    (mention,) = ask("get_mentions", event_id=event_id, phrase="ferry")["mentions"]

    assert ask("verify_receipt", receipt=mention["receipt_id"])["holds"]


def test_what_if_i_had_bought_the_dip(ask):
    dip = {"market_id": ask("list_recordings")[0]["market_id"], "price_below": 0.45}

    run = ask("run_simulation", rules=[dip | {"price": 0.47, "size": 100}])

    paid = sum(fill["price"] * fill["size"] + fill["fee"] for fill in run["fills"])
    assert run["scorecard"]["profit"] == pytest.approx(100 - paid)


def test_can_we_offer_a_boost(ask):
    boost = {"market_type": "h2h", "outcome": "home", "boosted_odds": 1.7, "max_stake": 25}

    assert ask("propose_boost", **next_game(ask), **boost)["status"] == "pending"
