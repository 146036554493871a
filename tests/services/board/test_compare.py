"""`compare_venues`: finding, pricing and overruling. The comparison itself is in tests/matching."""

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.matches.overrides import override
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.games import GAME, SLUG, at_kalshi, at_polymarket, polymarket_market
from tests.support.venues import notes

TICKER = "KXKEEPER-25-ADA"


@pytest.fixture
def keepers(hold):
    """One true match, among busier markets in nearly the same words."""
    asked = k.market(TICKER, "Ada Quill", title="Who will win the 2025 lighthouse keeper election?")
    hold({"markets": [asked], "series": [k.series("KXKEEPER")]})
    questions = {
        "ada": "Will Ada Quill win the lighthouse keeper race in 2025?",
        "round": "Will Ada Quill win the first round of the 2025 lighthouse keeper election?",
        "choice": "Will Ada Quill be the harbour's choice?",
        **{
            f"rival-{n}": f"Will Rival{n} Quill win the 2025 lighthouse keeper election?"
            for n in range(40)
        },
    }
    hold([p.market(slug, text, volumeNum=len(slug) ** 6) for slug, text in questions.items()])


def compare(desk, market_id=TICKER, **arguments):
    return desk.call("compare_venues", market_id=market_id, **arguments)


def test_the_match_comes_first_with_both_sides_priced_after_fees(desk, keepers):
    answer = compare(desk, size=20)
    match, near, *_ = answer["data"]
    yes, no = match["prices"]

    assert (match["market_id"], match["relation"]) == (p.market_id("ada"), "same")
    assert (near["market_id"], near["relation"], near["prices"]) == (
        p.market_id("round"),
        "related",
        [],
    )
    assert (yes["this"]["ask"], yes["this"]["filled"], yes["other"]["ask"]) == (0.45, 10, 0.52)
    assert yes["other"]["price_with_fee"] == pytest.approx(0.52 + 0.05 * 0.52 * 0.48)
    assert (no["outcome"], no["this"]["ask"]) == ("No", 0.6)
    assert {each["feed"] for each in answer["evidence"]} == {"kalshi", "polymarket"}
    assert compare(desk, "ada")["data"][0]["market_id"] == f"kalshi:{TICKER}"


def test_no_match_is_said_and_is_not_an_empty_list(desk, keepers):
    answer = compare(desk, "rival-3")

    assert [row["relation"] for row in answer["data"]] == ["different"]
    assert "surely the same question" in notes(answer)


def test_the_second_side_of_a_game_is_the_inverse_and_its_prices_are_turned(desk, hold):
    hold(at_kalshi(), at_polymarket())

    (row,) = compare(desk, f"{GAME}-LAL")["data"]
    back = {each["market_id"][-3:]: each["relation"] for each in compare(desk, SLUG)["data"]}

    assert (row["relation"], back) == ("inverse", {"BOS": "same", "LAL": "inverse"})
    assert [
        (each["outcome"], each["other"]["outcome"], each["other"]["ask"]) for each in row["prices"]
    ] == [
        ("Yes", "Lakers", 0.61),
        ("No", "Celtics", 0.41),
    ]
    assert row["differences"][0].startswith('postponement: Kalshi says "If the game is postponed')


def test_a_match_is_found_where_the_venues_share_few_words(desk, hold):
    seat = k.market("KXSEAT-25-D", None, title="Will Democrats win the House race for CO-3?")
    rivals = [
        p.market(
            f"seat-{n}", f"Will the Democratic Party win the CO-{n:02} House seat?", volumeNum=n**5
        )
        for n in range(1, 40)
    ]
    hold({"markets": [seat]}, rivals, at_kalshi(), [polymarket_market(gameStartTime=at(0))])

    for ticker, slug in (("KXSEAT-25-D", "seat-3"), (f"{GAME}-BOS", SLUG)):
        first = compare(desk, ticker)["data"][0]
        assert (first["market_id"], first["relation"]) == (p.market_id(slug), "same")
        assert compare(desk, slug)["data"][0]["market_id"] == f"kalshi:{ticker}"


def test_games_that_were_kept_apart_have_no_matching_contracts(desk, hold, context):
    hold(at_kalshi(), at_polymarket())

    override(context, GAME, SLUG, "different")

    assert compare(desk, f"{GAME}-BOS", other_id=SLUG)["data"][0]["relation"] == "unsure"


def test_the_operator_overrules_either_way_and_the_doubts_stay_in_view(desk, keepers, context):
    override(context, "ada", TICKER, "different")
    override(context, TICKER, "choice", "link")

    first = compare(desk)["data"][0]

    assert (first["market_id"], first["relation"]) == (p.market_id("choice"), "same")
    assert first["reasons"][0].startswith("operator")
    assert any("choice" in each for each in first["differences"])
    assert compare(desk, other_id="ada")["data"][0]["relation"] == "different"


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (TICKER, "the same thing"),
        ("evt_0", "Nothing held"),
        (SLUG, "which side"),
        (GAME, "not a game"),
    ],
)
def test_a_link_that_makes_no_sense_is_refused(keepers, hold, context, other, message):
    hold(at_kalshi(), at_polymarket())

    with pytest.raises(Refusal, match=message):
        override(context, TICKER, other, "link")
