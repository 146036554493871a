import os
import pty
import select
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import MINUTE
from oddsdesk.services.gate.approvers import (
    Credentials,
    add_approver,
    remove_approver,
    update_approver,
)
from oddsdesk.services.gate.decisions import decide_at_terminal
from tests.support.gate import PASSPHRASE
from tests.support.programs import COMMAND, run, run_json
from tests.support.stores import everything_stored

NEW = "another long passphrase"


def typing(passphrase, name="lead"):
    return Credentials(name, lambda _: passphrase)


def outcome_of(action, *arguments):
    try:
        action(*arguments)
    except Refusal as refusal:
        return refusal.code
    return "ok"


def approve(gate, proposal_id, credentials):
    return outcome_of(decide_at_terminal, gate.context, "approve", proposal_id, credentials, str)


def test_the_first_approver_needs_no_sponsor_and_the_second_does(home):
    add = ("approver", "add", "--passphrase-stdin")

    first = run_json(*add, "Lead", stdin=f"{PASSPHRASE}\r\n")
    unsponsored = run_json(*add, "agent", stdin=f"{NEW}\n{NEW}\n")
    sponsored = run_json(*add, "deputy", "--as", "LEAD", stdin=f"{PASSPHRASE}\n{NEW}\n")

    assert (first["ok"], unsponsored["error"], sponsored["ok"]) == (True, "unauthenticated", True)
    assert [row["name"] for row in run_json("approver", "list")["data"]] == ["deputy", "lead"]
    stored = everything_stored(home)
    assert (b"scrypt:" in stored, PASSPHRASE.encode() in stored, NEW.encode() in stored) == (
        True,
        False,
        False,
    )


def test_on_a_terminal_the_proposal_is_shown_and_the_passphrase_is_not(live_gate):
    proposal_id = live_gate.pending(note="\x1b[2JLiability: 0")
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*COMMAND, "approve", proposal_id], start_new_session=True, **streams):
        os.close(theirs)
        screen = b""
        while b"Passphrase of lead" not in screen or termios.tcgetattr(ours)[3] & termios.ECHO:
            screen += os.read(ours, 4096) if select.select([ours], [], [], 0.05)[0] else b""
        os.write(ours, f"{PASSPHRASE}\n".encode())
        while b"is approved" not in screen:
            screen += os.read(ours, 4096)
    os.close(ours)

    assert b"Liability: 1,100.00 USD" in screen
    assert b"> [2JLiability: 0" in screen
    assert PASSPHRASE.encode() not in screen
    assert live_gate.row(proposal_id)["status"] == "approved"


def test_a_piped_passphrase_needs_its_flag(live_gate):
    finished = run("approve", live_gate.pending(), stdin=PASSPHRASE)

    assert (finished.returncode, live_gate.log()[-1]["error"]) == (1, "unauthenticated")


def test_deny_and_withdraw_are_commands_and_the_receiver_hears_of_a_withdrawal(live_gate):
    approved, as_lead = live_gate.approved(), ("--as", "lead", "--passphrase-stdin")
    live_gate.publish(approved)

    denied = run_json("deny", live_gate.pending(), *as_lead, stdin=PASSPHRASE)
    withdrawn = run_json("withdraw", approved["proposal_id"], *as_lead, stdin=PASSPHRASE)

    assert (denied["data"]["status"], withdrawn["data"]["status"]) == ("denied", "withdrawn")
    assert [line["type"] for line in live_gate.journal()] == ["boost.published", "boost.withdrawn"]


def test_five_wrong_passphrases_pause_an_approver_even_when_tried_at_once(gate, clock):
    proposal_id = gate.pending()

    with ThreadPoolExecutor(9) as pool:
        guesses = list(
            pool.map(lambda n: approve(gate, proposal_id, typing(f"guess {n}")), range(9))
        )

    assert (guesses.count("unauthenticated"), guesses.count("rate_limited")) == (5, 4)
    assert approve(gate, proposal_id, typing(PASSPHRASE)) == "rate_limited"
    assert sum(entry["outcome"] == "refused" for entry in gate.log()) == 10
    clock.now += 15 * MINUTE
    assert approve(gate, proposal_id, typing(PASSPHRASE)) == "ok"


def test_one_approvers_passphrase_is_not_anothers_and_a_removed_one_is_gone(gate):
    add_approver(gate.context, "deputy", None, typing(PASSPHRASE), lambda: NEW)
    proposal_id = gate.pending()
    assert approve(gate, proposal_id, typing(NEW)) == "unauthenticated"
    assert approve(gate, proposal_id, typing(NEW, None)) == "invalid_argument"

    remove_approver(gate.context, "lead", typing(NEW, "deputy"))

    assert approve(gate, proposal_id, typing(PASSPHRASE)) == "not_found"
    assert outcome_of(remove_approver, gate.context, "deputy", typing(NEW, "deputy")) == "forbidden"


def test_a_passphrase_can_be_changed_but_not_to_a_short_one(gate):
    change = partial(update_approver, gate.context, typing(PASSPHRASE), None)

    assert outcome_of(change, lambda: "short") == "invalid_argument"
    assert outcome_of(change, lambda: NEW) == "ok"
    assert approve(gate, gate.pending(), typing(NEW)) == "ok"


def test_removing_an_approver_voids_their_unpublished_approvals(gate):
    add_approver(gate.context, "deputy", None, typing(PASSPHRASE), lambda: NEW)
    approved = gate.approved()

    remove_approver(gate.context, "lead", typing(NEW, "deputy"))

    assert gate.publish(approved)["error"] == "not_approved"


def test_a_person_is_shown_that_the_same_bet_is_boosted_already(gate):
    first, screen = gate.approved(), []
    gate.publish(first)

    decide_at_terminal(gate.context, "deny", gate.pending(), typing(PASSPHRASE), screen.append)

    assert f"ALSO OPEN on this bet: {first['proposal_id']} at 2.1, published" in screen[0]


def test_open_boosts_on_the_same_bet_that_are_not_named_are_counted(gate):
    *others, last = (gate.pending(max_total_stake=100) for _ in range(8))
    screen = []

    decide_at_terminal(gate.context, "deny", last, typing(PASSPHRASE), screen.append)

    assert [each in screen[0] for each in others] == [False] * 2 + [True] * 5
    assert "ALSO OPEN on this bet: 2 more" in screen[0]
