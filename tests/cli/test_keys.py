import json

import pytest

from tests.support.payloads import load_table
from tests.support.programs import run


def command(*arguments):
    return run(*arguments, "--json")


def done(*arguments):
    result = command(*arguments)
    assert result.returncode == 0, result.stdout
    return json.loads(result.stdout)["data"]


def test_a_key_is_shown_once_and_is_nowhere_in_the_home(served, home):
    made = done("key", "create", "--namespace", "Team", "--grant", "odds", "--source", "all")

    assert served.ask(made["key"], "list_events")["ok"]
    assert done("key", "list") == [{name: made[name] for name in made if name != "key"}]
    assert made["namespace"] == "team"
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert made["key"].encode() not in stored


def test_grants_credits_and_revocation_hold_from_the_next_request(served):
    made = done("key", "create", "--namespace", "team", "--credits", "0")

    def after(*change):
        done("key", *change, made["key_id"])
        return served.ask(made["key"], "list_events").get("error")

    assert after("grant", "--source", "all") == "forbidden"
    assert after("grant", "--grant", "odds,history") == "credits_exhausted"
    assert after("grant", "--credits", "1") is None
    assert after("grant", "--unlimited") is None
    assert after("grant", "--remove", "--grant", "odds") == "forbidden"
    assert after("revoke") == "unauthenticated"


def test_a_source_that_is_misspelt_or_is_a_feed_is_pointed_out(desk, tmp_path):
    load_table(desk, tmp_path, ["north,h2h,home,,1.9", "north,h2h,away,,1.9"])
    sources = "North,nrth,the-odds-api,pinnacle,kalshi,all"

    made = command("key", "create", "--namespace", "team", "--source", sources)
    more = command("key", "grant", json.loads(made.stdout)["data"]["key_id"], "--source", "suoth")

    assert "known as nrth, the_odds_api, so" in " ".join(made.stderr.split())
    assert "known as suoth, so" in more.stderr


def test_a_change_that_would_not_do_what_was_meant_says_so(desk):
    key_id = done("key", "create", "--namespace", "team", "--source", "north,south")["key_id"]

    misspelt = command("key", "grant", key_id, "--remove", "--source", "south,nrth")
    limited = command("key", "grant", key_id, "--credits", "5")
    done("key", "revoke", key_id)
    too_late = command("key", "grant", key_id, "--credits", "5")

    assert (misspelt.returncode, "no source nrth" in misspelt.stdout) == (1, True)
    assert (limited.returncode, "had no limit" in limited.stderr) == (0, True)
    assert (too_late.returncode, "revoked" in too_late.stdout) == (1, True)
    (row,) = done("key", "list")
    assert (row["sources"], row["credits_left"]) == (["north", "south"], 5)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("create", "--namespace", "a b"), 1),
        (("create", "--namespace", "a", "--grant", "collect"), 2),
        (("create", "--namespace", "a", "--expires", "2001-01-01"), 2),
        (("create", "--namespace", "a", "--credits", "-1"), 2),
        (("revoke", "key_absent"), 1),
    ],
)
def test_a_faulty_command_makes_no_key(desk, arguments, status):
    assert command("key", *arguments).returncode == status
    assert done("key", "list") == []


def test_only_the_operators_own_namespace_cannot_be_disowned(desk):
    assert done("namespace", "own", "team") == {"own_namespaces": ["local", "team"]}
    assert done("namespace", "disown", "team") == {"own_namespaces": ["local"]}
    assert command("namespace", "disown", "local").returncode == 1
