import json
import logging
from contextlib import closing

import pytest

from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.context import Context
from oddsdesk.services.gate.verification import verify_log
from oddsdesk.services.upkeep.backup import back_up
from oddsdesk.services.upkeep.retention import prune
from tests.support.clock import at
from tests.support.gate import approver
from tests.support.payloads import h2h
from tests.support.stores import drop_trigger, everything_stored, in_dialect, on_one_machine


def assert_refused_and_logged(gate, arguments, code):
    boosts = gate.boosts()

    answer = gate.publish(arguments)

    entry = gate.log()[-1]
    assert answer["error"] == code
    assert (entry["action"], entry["outcome"], entry["error"]) == ("publish_boost", "refused", code)
    assert entry["proposal_id"] == arguments["proposal_id"]
    assert gate.boosts() == boosts
    return answer


def test_an_approved_boost_is_stored_audited_and_written_to_the_journal(gate):
    approved = gate.approved()

    data = gate.publish(approved)["data"]

    (line,) = gate.journal()
    audited = gate.log()[data["receipt"]["audit"]["seq"] - 1]
    assert (data["approved_by"], data["ends_at"]) == ("lead", at(0))
    assert (line["type"], line["data"]["receipt"]) == ("boost.published", data["receipt"])
    assert (audited["action"], audited["hash"]) == (
        "publish_boost",
        data["receipt"]["audit"]["hash"],
    )
    assert gate.boosts() == [approved["proposal_id"]]


def test_without_approval_there_is_no_token_and_no_publish(gate):
    proposal_id = gate.pending()

    assert (
        gate.desk.call("approve_proposal", proposal_id=proposal_id)["error"] == "approval_pending"
    )
    assert gate.log()[-1]["error"] == "approval_pending"
    assert_refused_and_logged(gate, {"proposal_id": proposal_id, "token": "x"}, "not_approved")


def test_a_wrong_token_is_refused_even_before_any_was_issued(gate):
    proposal_id = gate.pending()
    gate.decide("approve", proposal_id)
    guess = {"proposal_id": proposal_id, "token": "odt_" + "0" * 48}

    assert_refused_and_logged(gate, guess, "invalid_token")
    gate.token(proposal_id)
    assert_refused_and_logged(gate, guess, "invalid_token")


def test_another_proposals_token_is_refused(gate):
    one, other = gate.approved(), gate.approved()

    assert_refused_and_logged(gate, one | {"token": other["token"]}, "invalid_token")


def test_a_replay_is_refused_and_gets_the_first_receipt(gate):
    approved = gate.approved()
    receipt = gate.publish(approved)["data"]["receipt"]

    answer = assert_refused_and_logged(gate, approved, "token_used")

    assert answer["meta"]["receipt"] == receipt
    again = gate.desk.call("approve_proposal", proposal_id=approved["proposal_id"])
    assert again["error"] == "token_used"


def test_an_expired_token_is_refused_and_a_new_one_works(gate, clock):
    approved = gate.approved()
    clock.set(at(-25))

    assert_refused_and_logged(gate, approved, "expired")
    assert gate.publish(approved | {"token": gate.token(approved["proposal_id"])})["ok"]


def test_asking_again_replaces_the_token(gate):
    first = gate.approved()
    second = first | {"token": gate.token(first["proposal_id"])}

    assert_refused_and_logged(gate, first, "invalid_token")
    assert gate.publish(second)["ok"]


@pytest.mark.parametrize("decision", ["deny", "withdraw"])
def test_a_denied_proposal_is_refused_even_with_a_token_from_before(gate, decision):
    approved = gate.approved()

    gate.decide(decision, approved["proposal_id"])

    assert_refused_and_logged(gate, approved, "approval_denied")


def test_a_price_that_moved_out_of_the_envelope_after_approval_is_refused(gate, clock):
    approved = gate.approved()
    clock.set(at(-29))
    gate.price(dict.fromkeys("ab", h2h(1.85, 1.95)))

    answer = assert_refused_and_logged(gate, approved, "outside_envelope")

    assert answer["meta"]["arithmetic"]["over_fair_pct"] > 5
    assert gate.log()[-1]["details"]["fair_odds"] == answer["meta"]["arithmetic"]["fair_odds"]


def test_a_limit_that_was_lowered_after_approval_holds(gate, configure):
    approved = gate.approved()
    configure(gate_max_event_liability=1000)

    assert_refused_and_logged(gate, approved, "outside_envelope")


def test_a_start_that_moved_into_the_past_ends_an_approved_proposal(gate, clock):
    approved = gate.approved()
    clock.set(at(-29))
    gate.price(starts=at(-29, seconds=-1))

    assert_refused_and_logged(gate, approved, "expired")


def test_terms_that_were_altered_after_approval_are_not_approved(gate):
    approved = gate.approved()
    gate.sql("""UPDATE proposals SET terms = replace(terms, '"50.0"', '"99.0"')""")

    assert_refused_and_logged(gate, approved, "not_approved")


def test_a_token_reaches_no_log_or_stored_byte_wherever_it_is_put(gate, home, caplog):
    caplog.set_level(logging.DEBUG)
    approved = gate.approved()
    token = approved["token"]
    answers = [
        gate.publish({"proposal_id": token, "token": approved["proposal_id"]}),
        gate.publish(approved | {"tokn": token}),
        gate.publish(approved | {token: 1}),
        gate.desk.call("approve_proposal", proposal_id=token),
        gate.desk.call("get_audit_trail", proposal_id=token),
        *(
            gate.propose(**{name: token})
            for name in ("event_id", "market_type", "outcome", "subject")
        ),
        gate.propose(note=f"the last token was {token}"),
        gate.publish(approved),
    ]

    secret = token.removeprefix("odt_")
    assert answers[-1]["ok"]
    assert secret not in caplog.text
    assert secret.encode() not in everything_stored(home)


def test_a_call_with_invalid_arguments_is_logged_by_their_names_alone(gate):
    gate.desk.call("publish_boost", proposal="prop_1", secret="hunter2")

    entry = gate.log()[-1]
    assert (entry["action"], entry["error"]) == ("publish_boost", "invalid_argument")
    assert entry["details"] == {"argument_names": ["proposal", "secret"]}
    assert "hunter2" not in json.dumps(entry)


def test_if_the_entry_cannot_be_written_the_action_does_not_happen(gate):
    approved = gate.approved()
    refuse = in_dialect(
        sqlite="BEGIN SELECT RAISE(ABORT, 'no'); END",
        postgresql="EXECUTE FUNCTION audit_entries_refuse()",
    )
    gate.sql(f"CREATE TRIGGER broken BEFORE INSERT ON audit_entries {refuse}")

    assert (gate.publish(approved)["error"], gate.propose()["error"]) == ("internal", "internal")
    assert (gate.boosts(), gate.journal(), gate.liability()) == ([], [], 1100)

    drop_trigger(gate.context.home, "broken")
    assert gate.publish(approved)["ok"]


def test_namespaces_share_no_proposal_approver_cap_or_chain(gate, home, clock):
    ours = gate.approved(boosted_odds=2, max_total_stake=10_000)
    bet = {"event_id": "game-1", "market_type": "h2h", "outcome": "home"}
    bet |= {"boosted_odds": 2, "max_stake": 1}
    with closing(Context(home, clock).as_operator("other")) as context:
        call = Pipeline(context).call
        assert call("propose_boost", bet)["error"] == "not_configured"
        with context.store.write() as db:
            db.approvers.put(approver())

        assert call("publish_boost", ours)["error"] == "not_found"
        assert call("propose_boost", bet)["ok"]
        assert len(call("list_proposals", {})["data"]) == 1
        assert [entry["seq"] for entry in call("get_audit_trail", {})["data"]] == [1, 2, 3]
        assert verify_log(context)["head"] != verify_log(gate.context)["head"]


def test_the_trail_and_the_list_are_filtered_and_paged(gate):
    ids = [gate.pending(max_total_stake=50) for _ in range(5)]
    gate.decide("deny", ids[1])

    first = gate.desk.call("list_proposals", status="Pending", limit=3)
    rest = gate.desk.call("list_proposals", status="Pending", cursor=first["page"]["next_cursor"])
    trail = gate.desk.call("get_audit_trail", proposal_id=ids[1])["data"]

    assert [row["proposal_id"] for row in first["data"] + rest["data"]] == [
        ids[n] for n in (4, 3, 2, 0)
    ]
    assert [(e["actor"], e["action"]) for e in trail] == [
        ("agent", "propose_boost"),
        ("approver:lead", "deny"),
    ]


def test_pruning_spares_the_captures_that_a_proposal_cites(gate, clock):
    cited = gate.propose()["evidence"][0]["capture"].removeprefix("sha256:")
    clock.set(at(-29))
    gate.price()

    assert prune(gate.context, 0, dry_run=False)["captures"] == 1
    assert gate.context.store.files.get(cited)


def test_a_backup_carries_on_the_same_log(gate, clock, tmp_path):
    approved = gate.approved()

    back_up(gate.context, tmp_path / "copy")
    head = verify_log(gate.context)["head"]

    with on_one_machine(), closing(Context(tmp_path / "copy", clock)) as copy:
        assert Pipeline(copy).call("publish_boost", approved)["ok"]
        assert verify_log(copy, head)["expected_head_at"] == 3
