"""A boost must beat the price already offered, and a person sees what it costs."""

import json
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from shutil import copytree

import pytest

from oddsdesk.model.proposals import PriceBefore
from oddsdesk.model.time import MINUTE
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approvers import Credentials
from oddsdesk.services.gate.decisions import decide_at_terminal
from oddsdesk.services.gate.queue import one_boost
from tests.support.gate import EVEN, PASSPHRASE
from tests.support.payloads import h2h
from tests.support.stores import run_sql


@pytest.fixture
def reprice(gate, clock):
    def priced(books):
        clock.now += MINUTE
        gate.price(books)

    return priced


def screen_of(gate, proposal_id):
    screen, credentials = [], Credentials("lead", lambda _: PASSPHRASE)
    decide_at_terminal(gate.context, "deny", proposal_id, credentials, screen.append)
    return screen[0]


@pytest.mark.parametrize("odds", [1.5, 1.925])
def test_a_boost_no_better_than_the_books_is_refused_with_odds_that_pass(gate, odds):
    answer = gate.propose(boosted_odds=odds)

    assert answer["error"] == "outside_envelope"
    assert "no better than the 1.925 already offered" in answer["message"]
    assert [each["boosted_odds"] for each in answer["alternatives"]] == [1.93, 2.1]
    assert all(gate.propose(**each)["ok"] for each in answer["alternatives"])


def test_one_slow_book_and_an_exchange_do_not_set_the_price_before(gate, reprice):
    reprice(EVEN | {"slow": h2h(2.15, 1.72), "matchbook": h2h(1.99, 1.99)})

    arithmetic = gate.propose(boosted_odds=1.96)["data"]["arithmetic"]

    assert (arithmetic["odds_before"], arithmetic["odds_before_basis"]) == (1.95, "books")
    assert arithmetic["odds_before_sources"] == ["a", "b", "slow"]


@pytest.mark.parametrize(
    ("house", "odds", "passes"), [(1.8, 1.85, True), (2.02, 2.02, False), (2.02, 2.03, True)]
)
def test_the_houses_own_price_is_the_one_to_beat(gate, reprice, configure, house, odds, passes):
    reprice(EVEN | {"ours": h2h(house, 1.85)})
    configure(gate_house_sources="ours")

    answer = gate.propose(boosted_odds=odds)

    arithmetic = answer.get("data", answer["meta"])["arithmetic"]
    assert answer["ok"] == passes
    assert (arithmetic["odds_before"], arithmetic["odds_before_basis"]) == (house, "house")


def test_no_odds_are_suggested_where_the_house_is_over_the_limit_already(gate, reprice, configure):
    reprice(EVEN | {"ours": h2h(2.15, 1.72)})
    configure(gate_house_sources="ours")

    answer = gate.propose()

    assert "the limit of 2.1 is no boost" in answer["message"]
    assert "alternatives" not in answer


def test_where_only_odds_under_the_books_fit_the_cap_a_smaller_stake_is_suggested(gate):
    (alternative,) = gate.propose(max_total_stake=20_000)["alternatives"]

    assert alternative == {"boosted_odds": 2.1, "max_stake": 50, "max_total_stake": 9090.9}
    assert gate.propose(**alternative)["ok"]


def test_a_boost_that_the_market_has_overtaken_is_not_published(gate, reprice):
    approved = gate.approved()
    reprice(dict.fromkeys("ab", h2h(2.3, 1.6)))

    assert "no better than the 2.3" in gate.publish(approved)["message"]
    assert gate.journal() == []


def test_a_person_sees_the_price_before_the_limit_and_the_expected_cost(gate):
    proposed = gate.propose()["data"]

    screen = screen_of(gate, proposed["proposal_id"])

    assert (proposed["odds_before"], proposed["expected_cost"]) == (1.925, 50)
    assert "Price before the boost: 1.925 now, the median of 2 books" in screen
    assert "Limit: 2.1, which is 5% over the fair odds now" in screen
    assert "Expected cost: 50.00 USD if all 1,000 is staked; 87.50 USD worse than without" in screen


def test_a_boost_under_the_fair_odds_is_shown_as_a_smaller_profit(gate):
    screen = screen_of(gate, gate.pending(boosted_odds=1.98))

    assert "none, but a profit of 10.00 USD if all 1,000 is staked; 27.50 USD worse" in screen


def test_a_key_without_the_houses_book_is_not_told_its_price(gate, reprice, configure, served):
    reprice(EVEN | {"ours": h2h(1.8123, 1.85)})
    configure(gate_house_sources="ours")
    gate.pending()
    key = served.key(sources=["a", "b"])

    rows, trail = (served.ask(key, tool)["data"] for tool in ("list_proposals", "get_audit_trail"))

    assert (rows[0]["fair_odds"], rows[0]["odds_before"]) == (2, None)
    assert "1.8123" not in json.dumps([rows, trail])


@pytest.mark.one_machine
def test_a_proposal_from_the_first_release_keeps_its_hash_and_is_shown(tmp_path, clock):
    home = copytree(Path(__file__).parents[2] / "compatibility/0.1.0/home", tmp_path / "old")
    ((proposal_id, approved_hash),) = run_sql(home, "SELECT id, approved_terms FROM proposals")

    with closing(Context(home, clock)) as context:
        shown = one_boost(context, proposal_id)

    assert shown.terms_hash == approved_hash
    assert dict(shown.figures)["Price before the boost"] == "not recorded"
    assert dict(shown.figures)["Expected cost"] == "40.97 USD if all 1,000 is staked"


def test_a_house_quote_that_the_market_contradicts_is_not_the_price_before(
    gate, reprice, configure
):
    reprice(dict.fromkeys("abc", h2h(9, 1.06)) | {"ours": h2h(1.06, 9)})
    configure(gate_house_sources="ours")

    answer = gate.propose(boosted_odds=2)

    assert "no better than the 9 already offered" in answer["message"]


@pytest.mark.parametrize(
    ("basis", "source", "origin"),
    [
        ("house", "betmgm", "the house's own price at BetMGM"),
        ("books", "williamhill", "the price at William Hill"),
        ("house", "our_book", "the house's own price at our_book"),
    ],
)
def test_a_person_reads_the_books_title_if_it_has_one(basis, source, origin):
    assert PriceBefore(Decimal(2), basis, (source,)).origin == origin
