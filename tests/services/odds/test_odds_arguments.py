"""Every odds argument follows one convention, on every surface."""

import pytest

from tests.support.clock import at
from tests.support.payloads import game, h2h, load
from tests.support.programs import ask, run_json

CLOSE = {"outcome": "home", "devig": "multiplicative"}


@pytest.fixture
def bet(desk, clock, tmp_path):
    """The arguments of a bet on a side whose fair close is 2.5."""
    clock.set(at(300))
    books = dict.fromkeys("ab", h2h(2.4, 1.6))
    return CLOSE | {"event_id": load(desk, tmp_path, {at(-2): game(books)})}


@pytest.mark.parametrize(
    ("odds", "odds_format", "read_as", "decimal", "clv_pct"),
    [
        (175, "american", "american", 2.75, 10),
        ("+175", "american", "american", 2.75, 10),
        ("+175", None, "american", 2.75, 10),
        (100, "american", "american", 2, -20),
        (-100, None, "american", 2, -20),
        (-110, None, "american", 1.909091, -23.6364),
        ("\N{MINUS SIGN}110", "decimal", "american", 1.909091, -23.6364),
        (2.75, "american", "decimal", 2.75, 10),
        ("7/4", None, "fractional", 2.75, 10),
    ],
)
def test_closing_line_value_reads_each_format(
    desk, bet, odds, odds_format, read_as, decimal, clv_pct
):
    data = desk.call("get_opening_closing", odds=odds, odds_format=odds_format, **bet)["data"]

    assert (data["bet"]["odds"], data["clv_pct"]) == (decimal, clv_pct)
    assert data["bet"]["odds_reading"] == {"read_as": read_as, "decimal": decimal}
    assert data["bet"]["caveats"] == []


@pytest.mark.parametrize(
    "odds",
    [
        *(1, 0, 0.5, -1.5, -99.9, "0/1", "1/0", "evens", "nan", "-inf", -1e12, 10**400, [2]),
        *("+50", " 50", "+99.9", "+2.5"),
    ],
)
def test_what_is_odds_in_no_format_is_refused_with_the_convention(desk, gate, odds):
    closing = desk.call("get_opening_closing", event_id="game-1", odds=odds, **CLOSE)

    for answer in (closing, gate.propose(boosted_odds=odds)):
        assert answer["error"] == "invalid_argument"
        assert "between 1 and 100 are decimal; -100 or below is American" in answer["message"]


@pytest.mark.parametrize("as_of", [None, at(-1)])
def test_a_bare_150_stays_decimal_with_a_caveat_where_the_market_is_short(desk, bet, as_of):
    data = desk.call("get_opening_closing", odds=150, as_of=as_of, **bet)["data"]

    (caveat,) = data["bet"]["caveats"]
    assert (data["bet"]["odds"], caveat["code"]) == (150, "odds_format_doubtful")
    assert "odds_format=american if you meant +150" in caveat["text"]


def test_on_a_long_shot_the_american_reading_is_the_doubtful_one(desk, clock, tmp_path):
    clock.set(at(300))
    books = dict.fromkeys("ab", h2h(126, 1.002))
    bet = CLOSE | {"event_id": load(desk, tmp_path, {at(-2): game(books)}), "odds": 150}

    decimal = desk.call("get_opening_closing", **bet)["data"]["bet"]
    american = desk.call("get_opening_closing", odds_format="american", **bet)["data"]["bet"]

    assert decimal["caveats"] == []
    assert "odds_format=decimal" in american["caveats"][0]["text"]


@pytest.mark.anyio
async def test_signed_odds_mean_the_same_over_mcp_rest_and_the_command_line(served, bet):
    key, pairs = served.key(), [f"{name}={value}" for name, value in bet.items()]
    async with served.mcp(key) as client:
        answers = [
            await ask(client, "get_opening_closing", odds=odds, **bet) for odds in ("+175", -125)
        ]
    request = served.rest(key, "get_opening_closing", **bet).request
    for odds in ("+175", "%2B175", "-125"):
        address = f"{request.url}&odds={odds}"
        answers.append(served.http.get(address, headers=request.headers).json())
    answers.append(run_json("call", "get_opening_closing", "odds=+175", *pairs))

    assert [answer["data"]["clv_pct"] for answer in answers] == [10, -28, 10, 10, -28, 10]


def test_pages_of_sources_go_on_under_american_odds(desk, bet):
    asked = bet | {"odds": "+175", "limit": 1}
    cursor = desk.call("get_opening_closing", **asked)["page"]["next_cursor"]

    data = desk.call("get_opening_closing", cursor=cursor, **asked)["data"]

    assert (data["sources"][0]["source"], data["clv_pct"]) == ("b", 10)


def test_a_boost_in_american_odds_is_held_and_published_in_decimal(gate):
    proposed = gate.propose(boosted_odds=105, odds_format="american")["data"]
    gate.publish(gate.approved(boosted_odds=-102))

    assert (proposed["boosted_odds"], proposed["boosted_odds_american"]) == (2.05, 105)
    assert (proposed["liability"], proposed["odds_reading"]["read_as"]) == (1050, "american")
    assert gate.journal()[0]["data"]["boosted_odds"] == 1.980392


def test_a_boost_refused_for_a_bare_105_says_how_it_was_read(gate):
    answer = gate.propose(boosted_odds=105)

    assert answer["meta"]["odds_reading"] == {"read_as": "decimal", "decimal": 105}
    assert "odds_format=american if you meant +105" in answer["message"]


def test_a_long_shots_alternative_passes_for_a_caller_who_uses_american_odds(gate, clock):
    clock.set(at(-29))
    gate.price(dict.fromkeys("ab", h2h(126, 1.002)))
    asked = {"boosted_odds": 90_000, "odds_format": "american"}
    asked |= {"max_stake": 1, "max_total_stake": 10}

    (alternative,) = gate.propose(**asked)["alternatives"]

    assert gate.propose(**asked | alternative)["data"]["boosted_odds"] > 126
