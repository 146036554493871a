"""A boost that cannot be published, or has not been delivered, says so."""

from oddsdesk import Desk
from oddsdesk.model.time import MINUTE, SECOND
from tests.support.clock import from_now
from tests.support.gate import PASSPHRASE
from tests.support.loopback import Reply
from tests.support.payloads import h2h, spread
from tests.support.programs import run
from tests.support.worker import GateWorker

SHORTER = dict.fromkeys("ab", h2h(1.6, 2.3))


def codes(row):
    return [caveat["code"] for caveat in row["caveats"]]


def at_terminal(decision, proposal_id):
    return run(decision, proposal_id, "--passphrase-stdin", stdin=PASSPHRASE)


def test_a_boost_is_marked_while_the_price_forbids_it_before_and_after_approval(gate, clock):
    proposal_id = gate.pending()
    clock.now += MINUTE
    gate.price(SHORTER)

    pending = gate.row(proposal_id)
    gate.decide("approve", proposal_id)
    token = gate.desk.call("approve_proposal", proposal_id=proposal_id)["data"]
    named = {"proposal_id": proposal_id, "token": token["token"]}

    for row in (pending, gate.row(proposal_id), token):
        assert (row["publishable"], codes(row)) == (False, ["cannot_publish"])
        assert gate.publish(named)["message"] in row["caveats"][0]["text"]
    clock.now += MINUTE
    gate.price()
    assert (gate.row(proposal_id)["publishable"], codes(gate.row(proposal_id))) == (True, [])
    assert gate.publish(named)["ok"]


def test_a_line_that_the_books_have_left_is_marked(gate, clock):
    clock.now += MINUTE
    gate.price(dict.fromkeys("abcde", spread(-3)))
    proposal_id = gate.pending(market_type="spreads", line=-3)
    clock.now += MINUTE
    gate.price(dict.fromkeys("ab", spread(-3)) | dict.fromkeys("cde", spread(-5)))

    assert "moved to another line" in gate.row(proposal_id)["caveats"][0]["text"]


def test_old_prices_stop_a_boost_unless_publishing_would_fetch_new_ones(gate, clock, request):
    proposal_id = gate.pending()
    clock.now += 16 * MINUTE
    assert gate.row(proposal_id)["publishable"] is False

    odds_api = request.getfixturevalue("odds_api")
    with Desk(gate.context.home, clock=clock) as live:
        (row,) = live.call("list_proposals")["data"]

    assert (row["publishable"], row["caveats"], odds_api.requests) == (None, [], [])


def test_a_boost_and_its_withdrawal_are_marked_until_they_arrive(receiver, gate, clock):
    receiver.scripted = [Reply(status=500)]
    approved = gate.approved()

    published = gate.publish(approved)["data"]
    gate.decide("withdraw", approved["proposal_id"])
    listing = gate.desk.call("list_proposals")
    clock.now += 2 * SECOND
    GateWorker(gate.context).step()

    (withdrawn,), arrived = listing["data"], gate.row(approved["proposal_id"])
    assert (published["delivery"]["status"], codes(published)) == ("retrying", ["not_delivered"])
    assert withdrawn["delivery"]["undelivered"] == ["boost.published", "boost.withdrawn"]
    assert (codes(withdrawn), listing["meta"]["undelivered"]) == (["withdrawal_not_delivered"], 1)
    assert (arrived["delivery"]["status"], codes(arrived)) == ("delivered", [])


def test_the_terminal_warns_before_and_after_approving_and_a_repeat_says_the_same(live_gate, clock):
    proposal_id = live_gate.pending()
    clock.now += 1
    live_gate.price(SHORTER, starts=from_now(120))

    first, second = (at_terminal("approve", proposal_id) for _ in range(2))

    assert (first.returncode, second.returncode) == (0, 0)
    assert first.stdout.count("WARNING: This boost cannot be published now.") == 2
    assert "Your passphrase will APPROVE this boost." in first.stdout
    assert first.stdout.splitlines()[-2:] == second.stdout.splitlines()[-2:]


def test_the_terminal_warns_of_a_withdrawal_that_failed(receiver, live_gate):
    approved = live_gate.approved()
    live_gate.publish(approved)
    receiver.scripted = [Reply(status=503)]

    *_, warning = at_terminal("withdraw", approved["proposal_id"]).stdout.splitlines()

    assert warning.startswith("WARNING: The receiver has not been told of the withdrawal")
    assert "answered 503" in warning
