from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsdesk.pricing.limits import Exposure, Limits, assess
from tests.support.clock import at
from tests.support.gate import EVEN
from tests.support.loopback import Reply
from tests.support.payloads import final_score, game, h2h, load, spread


def test_a_boost_at_the_limit_is_proposed_with_its_arithmetic_and_evidence(gate):
    answer = gate.propose()

    data = answer["data"]
    assert (data["status"], data["max_total_stake"], data["liability"]) == ("pending", 1000, 1100)
    assert (data["arithmetic"]["fair_odds"], data["arithmetic"]["over_fair_pct"]) == (2, 5)
    assert data["arithmetic"]["reference"] == ["a", "b"]
    assert f"oddsdesk approve {data['proposal_id']}" in data["how_to_approve"]
    assert len(answer["evidence"]) == 1


@pytest.mark.parametrize(
    ("changes", "shown", "highest"),
    [
        ({"boosted_odds": 2.1001}, "over the fair 2, and the limit is 5%", 2.1),
        ({"max_stake": 100.01}, "the cap is 100", 2.1),
        ({"max_total_stake": 10_000}, "10,000 x (2.1 - 1) = 11,000", 2.0),
    ],
)
def test_a_refusal_shows_the_arithmetic_and_an_offer_that_passes(gate, changes, shown, highest):
    answer = gate.propose(**changes)

    assert answer["error"] == "outside_envelope"
    assert shown in answer["message"]
    assert answer["alternatives"][0]["boosted_odds"] == highest
    assert gate.propose(**answer["alternatives"][0])["ok"]


@given(
    fair=st.decimals("1.01", 500, places=6),
    total=st.decimals("0.01", 100_000, places=2),
    used=st.decimals(0, 12_000, places=2),
)
def test_the_highest_odds_pass_and_the_next_step_does_not(fair, total, used):
    limits = Limits(Decimal(5), Decimal(100), Decimal(10_000), Decimal(50_000), 20)

    def assessed(odds):
        return assess(odds, Decimal(1), total, fair, limits, Exposure(used, used, 0))

    highest = assessed(Decimal(2)).highest_odds

    assert highest is None or not assessed(highest).breaches
    assert assessed((highest or 1) + Decimal("0.0001")).breaches


@pytest.mark.parametrize("name", ["boosted_odds", "max_stake", "max_total_stake"])
@pytest.mark.parametrize("value", [float("nan"), "NaN", float("inf"), "-inf", 0, -5, True])
def test_a_value_that_is_no_amount_is_refused_and_logged(gate, name, value):
    assert gate.propose(**{name: value})["error"] == "invalid_argument"
    assert gate.log()[-1]["error"] == "invalid_argument"
    assert gate.liability() == 0


@pytest.mark.parametrize("chosen", [{"devig": "shin"}, {"reference": "a"}, {"as_of": at(-30)}])
def test_the_caller_cannot_choose_how_the_fair_price_is_made(gate, chosen):
    assert "unknown name" in gate.propose(**chosen)["message"]


def test_with_no_approver_a_proposal_is_refused_with_the_command_that_adds_one(gate):
    gate.sql("DELETE FROM approvers")

    answer = gate.propose()

    assert answer["error"] == "not_configured"
    assert "oddsdesk approver add NAME" in answer["message"]


def test_an_event_that_has_begun_cannot_be_boosted(gate, clock):
    clock.set(at(0))
    gate.price()

    assert gate.propose()["error"] == "outside_envelope"


def test_books_must_have_been_seen_in_the_last_15_minutes_by_the_clock(gate, clock):
    clock.set(at(-15))
    assert gate.propose()["ok"]

    clock.set(at(-15, seconds=1))

    assert gate.propose()["error"] == "stale_reference"


@pytest.mark.parametrize(
    "books",
    [
        {"a": EVEN["a"]},
        {"unibet_nl": EVEN["a"], "unibet_se": EVEN["b"]},
        {"a": EVEN["a"], "kalshi": EVEN["b"]},
        {"a": EVEN["a"], "b": h2h(1.2, 1.2)},
    ],
)
def test_fewer_than_two_sound_books_are_no_reference(gate, clock, books):
    clock.set(at(-29))
    gate.price(books)

    assert gate.propose()["error"] == "insufficient_reference"


@pytest.mark.parametrize(
    "settings",
    [
        {"gate_house_sources": "Unibet, c, d"},
        {"gate_reference_books": "a,b,c", "gate_house_sources": "c"},
    ],
)
def test_only_the_operators_books_count_and_never_the_houses_own(gate, clock, configure, settings):
    clock.set(at(-29))
    gate.price(EVEN | dict.fromkeys(["unibet_se", "c", "d"], h2h(2.8, 1.45)))
    assert gate.propose(boosted_odds=2.9)["ok"]

    configure(**settings)

    assert gate.propose(boosted_odds=2.9)["meta"]["arithmetic"]["reference"] == ["a", "b"]


def test_a_handicap_is_boosted_on_the_outcomes_own_line(gate, clock):
    clock.set(at(-29))
    gate.price({"a": spread(-3.5, 1.6, 2.4), "b": spread(-3.5, 1.6, 2.4), "c": spread(3.5)})
    away = {"market_type": "spreads", "outcome": "away", "boosted_odds": 2.6}

    published = gate.publish(gate.approved(**away, line=3.5))["data"]

    assert (published["outcome"], published["line"]) == ("Ridgeway Foxes", 3.5)
    assert gate.propose(**away)["error"] == "ambiguous_line"
    assert gate.propose(**away, line=-3.5)["error"] == "insufficient_reference"


def test_liability_is_capped_for_an_event_and_in_all(gate, clock):
    clock.set(at(-29))
    daily = [game(EVEN, key=f"g{n}", starts=at((n + 1) * 24 * 60)) for n in range(6)]
    load(gate.desk, gate.folder, {at(-29): daily})
    full = {"boosted_odds": 2, "max_total_stake": 10_000}
    tiny = {"max_stake": 0.01, "max_total_stake": 0.01}
    gate.pending(event_id="g0", **full)
    assert "on this event" in gate.propose(event_id="g0", outcome="away", **tiny)["message"]

    for n in range(1, 5):
        gate.pending(event_id=f"g{n}", **full)

    assert "in all, is over the cap of 50,000" in gate.propose(event_id="g5", **tiny)["message"]


def test_twenty_proposals_may_be_pending(gate):
    waiting = [gate.pending(max_total_stake=50) for _ in range(20)]
    assert "20 proposals are pending" in gate.propose(max_total_stake=50)["message"]

    gate.decide("deny", waiting[0])

    assert gate.propose(max_total_stake=50)["ok"]


def test_liability_counts_until_denial_withdrawal_expiry_or_the_end_of_the_event(
    gate, clock, configure
):
    configure(gate_proposal_seconds=600)
    denied, _, withdrawn, standing = (
        gate.pending(),
        gate.pending(),
        gate.approved(),
        gate.approved(),
    )
    gate.publish(withdrawn)
    gate.publish(standing)
    assert gate.liability() == 4400

    gate.decide("deny", denied)
    gate.decide("withdraw", withdrawn["proposal_id"])
    assert gate.liability() == 2200

    clock.set(at(100))
    assert gate.liability() == 1100

    load(gate.desk, gate.folder, {at(100): final_score(100, 90)})
    assert gate.liability() == 0
    assert gate.row(standing["proposal_id"])["status"] == "published"


def test_the_operator_sets_the_limits_and_the_currency(gate, configure):
    configure(currency="EUR", gate_max_boost_pct="10", gate_default_total_stake="250.50")

    data = gate.propose(boosted_odds=2.2)["data"]

    assert (data["currency"], data["liability"]) == ("EUR", 300.6)


def test_a_live_feed_is_asked_at_propose_and_again_at_publish(odds_api, gate, clock):
    odds_api.games = [game(EVEN)]
    clock.set(at(-10))
    approved = gate.approved()
    clock.set(at(-9))
    odds_api.games = [game(dict.fromkeys("ab", h2h(1.7, 2.2)))]

    assert gate.publish(approved | {"token": "a guess"})["error"] == "invalid_token"
    assert gate.publish(approved)["error"] == "outside_envelope"
    assert len(odds_api.polls) == 2


def test_a_live_feed_that_fails_stops_a_publish_until_it_is_back(odds_api, gate):
    odds_api.games = [game(EVEN)]
    approved = gate.approved()
    odds_api.scripted = [Reply(b"", 500)]

    assert gate.publish(approved)["error"] == "stale_reference"
    assert gate.publish(approved)["ok"]


def test_prices_that_an_agent_fetched_from_other_regions_are_no_part_of_the_reference(
    odds_api, gate, clock
):
    odds_api.games = [game(dict.fromkeys(["a", "b", "pinnacle", "williamhill"], EVEN["a"]))]
    clock.set(at(-29))
    gate.desk.call("refresh_odds", sport="NBA", regions="eu,uk")
    clock.set(at(-28))

    assert gate.propose()["data"]["arithmetic"]["reference"] == ["a", "b"]


def test_the_regions_of_the_operators_books_are_refreshed_too(odds_api, gate, clock, configure):
    configure(gate_reference_books="pinnacle,fanduel")
    odds_api.games = [game(dict.fromkeys(["a", "fanduel", "pinnacle"], EVEN["a"]))]
    clock.set(at(-29))

    assert gate.propose()["data"]["arithmetic"]["reference"] == ["fanduel", "pinnacle"]


def test_a_misspelt_house_source_stops_proposals(gate, configure):
    configure(gate_house_sources="draftking")

    assert "names draftking" in gate.propose()["message"]


def test_a_sister_site_of_the_house_does_not_count(gate, clock, configure):
    configure(gate_house_sources="Betsson")
    clock.set(at(-29))
    gate.price({"a": EVEN["a"], "nordicbet": EVEN["b"]})

    assert gate.propose()["error"] == "insufficient_reference"


def test_with_no_result_liability_is_held_for_a_day_and_again_if_the_game_comes_back(gate, clock):
    large = {"boosted_odds": 2, "max_total_stake": 9900}
    gate.publish(gate.approved(**large))
    clock.set(at(23 * 60))
    assert gate.liability() == 9900
    clock.set(at(25 * 60))
    assert gate.liability() == 0

    gate.price(starts=at(30 * 60))

    assert "9,900 already open on this event" in gate.propose(**large)["message"]


def test_a_line_that_most_books_have_left_since_approval_is_refused(gate, clock):
    clock.set(at(-29))
    gate.price(dict.fromkeys("abcde", spread(-3)))
    approved = gate.approved(market_type="spreads", line=-3)
    clock.set(at(-28))
    gate.price(dict.fromkeys("ab", spread(-3)) | dict.fromkeys("cde", spread(-9)))

    assert "3 of the 5 books" in gate.publish(approved)["message"]
