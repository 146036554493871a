import json

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.proof import chain
from oddsdesk.proof.signatures import SigningKey
from oddsdesk.services.gate.verification import export_log, verify_file, verify_log
from tests.support.programs import run, run_json
from tests.support.stores import CONSTRAINT_ERRORS, drop_trigger

ENTRIES = 6


@pytest.fixture
def exported(gate, tmp_path):
    """Six entries and the head, as lines."""
    gate.propose(boosted_odds=3)
    gate.publish(gate.approved(note="Für die Fans \u2028 ☀"))
    with (tmp_path / "log.jsonl").open("w", encoding="utf-8") as file:
        assert export_log(gate.context, file)[0] == ENTRIES
    return (tmp_path / "log.jsonl").read_bytes().splitlines(keepends=True)


@pytest.fixture
def first_bad(tmp_path):
    def check(lines, public_key=None, expected_head=None):
        (tmp_path / "copy.jsonl").write_bytes(b"".join(lines))
        try:
            verify_file(tmp_path / "copy.jsonl", public_key, expected_head)
        except Refusal as refusal:
            return refusal.meta["first_bad_seq"]
        return None

    return check


def relinked(entries, key):
    """The log that a forger would make, with every hash recomputed."""
    previous, lines = chain.GENESIS, []
    for seq, entry in enumerate(entries, start=1):
        fields = {k: v for k, v in entry.items() if k not in ("seq", "previous", "hash")}
        lines.append(chain.linked(seq, previous, fields))
        previous = lines[-1]["hash"]
    lines.append(chain.signed_head(key, "local", len(entries), previous))
    return [json.dumps(line).encode() + b"\n" for line in lines]


def test_every_edited_removed_reordered_or_truncated_entry_is_named(exported, first_bad):
    assert first_bad(exported) is None
    for index, line in enumerate(exported[:ENTRIES]):
        before, after, seq = exported[:index], exported[index + 1 :], index + 1

        assert first_bad([*before, line.replace(b'"actor":"', b'"actor":"x'), *after]) == seq
        assert first_bad([*before, *after]) == seq
        assert first_bad([*before, after[0], line, *after[1:]]) == seq
        assert first_bad([*before, line[:-20]]) == seq
        assert first_bad([*before, line]) == seq + 1
        assert first_bad([*before, exported[-1]]) == seq
        assert first_bad([*before, line, line, *after]) == seq + 1


def test_a_second_value_for_a_field_is_an_edit(exported, first_bad):
    exported[0] = exported[0].replace(b"{", b'{"outcome":"ok",', 1)

    assert first_bad(exported) == 1


def test_a_rewritten_chain_fails_against_the_head_the_key_or_an_expected_head(
    gate, exported, first_bad
):
    genuine = verify_log(gate.context)
    forged = relinked(gate.log()[1:], SigningKey.generate())

    assert first_bad(forged) is None
    assert first_bad([*forged[:-1], exported[-1]]) == ENTRIES
    assert first_bad(forged, public_key=genuine["public_key"]) is not None
    assert first_bad(forged, expected_head=genuine["head"]) is not None


def test_an_older_export_does_not_pass_for_a_newer_one(gate, exported, first_bad):
    older = verify_log(gate.context)["head"]
    gate.pending()

    assert first_bad(exported, expected_head=verify_log(gate.context)["head"]) == ENTRIES + 1
    assert verify_log(gate.context, older)["expected_head_at"] == ENTRIES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_that_windows_saved_again_still_verifies(exported, first_bad, encoding):
    text = b"".join(exported).decode().replace("\n", "\r\n") + "\r\n"

    assert first_bad([text.encode(encoding)]) is None


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_entries SET entry = '{}' WHERE seq = 2",
        "DELETE FROM audit_entries",
        pytest.param(
            "INSERT OR REPLACE INTO audit_entries VALUES ('local', 2, NULL, '{}')",
            marks=pytest.mark.one_machine,
        ),
        pytest.param(
            "INSERT INTO audit_entries VALUES ('local', 2, NULL, '{}') "
            "ON CONFLICT (namespace, seq) DO UPDATE SET entry = '{}'"
        ),
        pytest.param("TRUNCATE audit_entries", marks=pytest.mark.many_machines),
    ],
)
def test_the_database_refuses_to_change_an_entry(gate, exported, statement):
    with pytest.raises(CONSTRAINT_ERRORS, match="append-only"):
        gate.sql(statement)


def test_audit_verify_names_an_entry_that_was_edited_in_the_database(gate, exported):
    drop_trigger(gate.context.home, "audit_entries_no_update")
    gate.sql("UPDATE audit_entries SET entry = replace(entry, 'lead', 'other') WHERE seq >= 3")

    assert run_json("audit", "verify")["meta"] == {"first_bad_seq": 3}
    assert run("doctor").returncode == 1


@pytest.mark.parametrize("also", ["SELECT 1", "DELETE FROM audit_heads"])
def test_the_gate_will_not_sign_over_a_log_that_was_cut(gate, exported, also):
    drop_trigger(gate.context.home, "audit_entries_no_delete")
    gate.sql("DELETE FROM audit_entries WHERE seq > 4")
    gate.sql(also)

    assert "audit verify" in gate.propose()["message"]
    with pytest.raises(Refusal, match="first bad entry is 5"):
        verify_log(gate.context)


def test_an_export_and_a_receipt_verify_with_no_home(gate, tmp_path, monkeypatch):
    answer = gate.publish(gate.approved())
    held = run_json("audit", "verify")["data"]
    (tmp_path / "log.jsonl").write_text(run("audit", "export", apart=True).stdout)
    (tmp_path / "answer.json").write_text(json.dumps(answer, indent=2))
    monkeypatch.setenv("ODDSDESK_HOME", str(tmp_path / "absent"))
    key = ("--public-key", held["public_key"])

    log = run_json("verify", tmp_path / "log.jsonl", *key, "--expect-head", held["head"])
    receipt = run_json("verify", tmp_path / "answer.json", *key)

    assert (log["data"]["entries"], receipt["data"]["kind"]) == (5, "receipt")
    assert not (tmp_path / "absent").exists()


@pytest.mark.parametrize("count", [1, -1], ids=["around the receipt", "everywhere"])
def test_a_boost_with_other_odds_than_its_receipt_signs_is_refused(gate, tmp_path, count):
    answer = json.dumps(gate.publish(gate.approved()))
    (tmp_path / "answer.json").write_text(answer.replace('odds": 2.1', 'odds": 9.1', count))

    with pytest.raises(Refusal, match="receipt"):
        verify_file(tmp_path / "answer.json", None, None)
