"""The desk's guards, through a plain HTTP client. `test_browser.py` has what needs a browser."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from oddsdesk.model.proposals import Approver
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY, MINUTE
from oddsdesk.services.account import keys
from oddsdesk.services.gate.approvers import Credentials, authenticate
from oddsdesk.services.gate.audit_log import Attempt
from oddsdesk.services.logins import log_in_as_approver
from oddsdesk.services.upkeep.config_file import store_setting
from oddsdesk.surfaces.web.cookies import COOKIE, MARK_COOKIE
from oddsdesk.surfaces.web.pages.table import PAGES
from tests.support.clock import at
from tests.support.gate import PASSPHRASE, approver
from tests.support.payloads import game, h2h, load
from tests.support.served import bearer

GAME = "/game?event_id=game-1"


def hidden_fields(served, path):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', served.http.get(path).text)
    return dict(found)


def log_in(served, **typed):
    typed = typed or {"name": "Lead", "passphrase": PASSPHRASE}
    return served.http.post("/login", data=hidden_fields(served, "/login") | typed)


def decide(served, decision, **changes):
    form = hidden_fields(served, "/approvals") | {"decision": decision} | changes
    return served.http.post("/decide", data=form)


def is_logged_in(served):
    return served.http.get("/audit").status_code == 200


def test_every_page_needs_a_login_which_a_bearer_key_is_not(served):
    for path in PAGES:
        response = served.http.get(path, headers=bearer(served.key()))

        assert (response.status_code, response.text) == (303, "")
        assert response.headers["location"].startswith("/login?next=")
    assert served.http.get("/live/version").status_code == 401


def test_a_login_cookie_opens_neither_rest_nor_mcp(served, gate):
    cookie = log_in(served).headers["set-cookie"]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_events"}}
    call["params"]["_meta"] = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    routing = {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call"}

    over_mcp = served.http.post("/mcp", json=call, headers=routing | {"mcp-name": "list_events"})

    assert is_logged_in(served)
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert served.rest(None, "list_events").status_code == 401
    assert served.rest(served.http.cookies["oddsdesk_login"], "list_events").status_code == 401
    assert over_mcp.json()["result"]["structuredContent"]["error"] == "unauthenticated"


def test_behind_https_the_cookie_is_secure(served, home):
    store_setting(home, "public_url", "https://desk.example")

    assert "Secure" in served.http.get("/login").headers["set-cookie"]


@pytest.mark.parametrize(
    ("wanted", "target"),
    [(GAME, GAME), ("//evil.example", "/"), ("https://evil.example/", "/"), ("/\\evil", "/")],
)
def test_a_login_leads_only_to_the_desks_own_pages(served, gate, wanted, target):
    response = log_in(served, name="lead", passphrase=PASSPHRASE, next=wanted)

    assert response.headers["location"] == target


def test_a_wrong_login_gives_no_name_away_and_cannot_fill_the_audit_log(served, gate):
    guesses = [("nobody", ""), ("lead", "elsewhere"), *[("lead", "")] * 7]

    refusals = [log_in(served, name=n, namespace=at_, passphrase="guess") for n, at_ in guesses]

    assert len({re.search('role="alert">(.*)<', each.text)[1] for each in refusals}) == 1
    assert log_in(served).status_code == 401
    assert [entry["outcome"] for entry in gate.log()] == ["refused"] * 5


def statuses(served, mark, *passphrases):
    """Of logins from a browser that has only this mark."""
    found = []
    for passphrase in passphrases:
        served.http.cookies = {MARK_COOKIE: mark}
        found.append(log_in(served, name="lead", passphrase=passphrase).status_code)
    return found


def test_a_strangers_guesses_pause_neither_a_known_browser_nor_the_terminal(
    served, gate, context, clock
):
    mark = log_in(served).cookies[MARK_COOKIE]

    assert statuses(served, "", *["guess"] * 5, PASSPHRASE) == [401] * 6

    assert statuses(served, mark, "a slip", PASSPHRASE) == [401, 303]
    assert authenticate(
        Attempt(context, "terminal", "approve"), Credentials("lead", lambda _: PASSPHRASE)
    )
    clock.now += 15 * MINUTE - 1
    assert statuses(served, "", PASSPHRASE) == [401]
    clock.now += 1
    assert statuses(served, "", PASSPHRASE) == [303]


def test_a_copied_mark_opens_nothing_and_gives_five_guesses_that_time_does_not_renew(
    served, gate, clock
):
    mark = log_in(served).cookies[MARK_COOKIE]

    statuses(served, mark, *["guess"] * 12)
    clock.now += DAY
    statuses(served, mark, *["guess"] * 12)

    assert [entry["outcome"] for entry in gate.log()].count("refused") == 5 + 5 + 5
    assert statuses(served, mark, PASSPHRASE) == [401]
    assert served.http.get("/audit", headers={"cookie": f"{COOKIE}={mark}"}).status_code == 303


def test_a_made_up_mark_or_one_of_an_earlier_passphrase_gives_no_tries(served, gate, context):
    earlier = log_in(served).cookies[MARK_COOKIE]
    with context.store.write() as db:
        db.approvers.put(approver(salt=b"of a new passphrase"))
    seal = log_in(served).cookies[MARK_COOKIE].partition(".")[2]
    statuses(served, "", *["guess"] * 5)

    for mark in (earlier, f"another.{seal}", ".", seal):
        assert statuses(served, mark, PASSPHRASE) == [401]


def test_guesses_in_parallel_get_no_extra_tries(gate, context):
    def guess(_):
        with pytest.raises(Refusal, match="not accepted"):
            log_in_as_approver(context, "", "lead", "guess")

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(guess, range(12)))

    assert len(gate.log()) == 5


@pytest.mark.parametrize("ending", ["logout", "time", "passphrase", "removal"])
def test_a_login_ends(served, gate, context, clock, ending):
    log_in(served)
    token = served.http.cookies["oddsdesk_login"]
    assert is_logged_in(served)

    if ending == "logout":
        served.http.post("/logout", data=hidden_fields(served, "/audit"))
    elif ending == "time":
        clock.set(at(12 * 60))
    else:
        with context.store.write() as db:
            db.approvers.remove("lead")
            db.approvers.put(Approver("lead" if ending == "passphrase" else "other", "new"))

    kept = {"cookie": f"oddsdesk_login={token}"}
    assert served.http.get("/audit", headers=kept).status_code == 303


def test_an_approver_approves_and_later_withdraws(served, gate):
    proposal_id = gate.pending()
    log_in(served)

    assert decide(served, "approve").status_code == 303
    assert gate.publish({"proposal_id": proposal_id, "token": gate.token(proposal_id)})["ok"]
    assert decide(served, "withdraw").status_code == 303

    decisions = [entry for entry in gate.log() if entry["details"].get("channel") == "browser"]
    assert [(each["actor"], each["action"]) for each in decisions] == [
        ("approver:lead", "approve"),
        ("approver:lead", "withdraw"),
    ]


def test_a_form_sent_again_shows_the_same_result_and_changes_nothing(served, gate, clock):
    proposal_id = gate.pending()
    log_in(served)
    form = hidden_fields(served, "/approvals") | {"decision": "approve"}
    first = served.http.post("/decide", data=form)
    token, approved = gate.token(proposal_id), gate.row(proposal_id)
    clock.now += MINUTE

    second = served.http.post("/decide", data=form)
    assert gate.row(proposal_id) == approved
    assert gate.publish({"proposal_id": proposal_id, "token": token})["ok"]
    third = served.http.post("/decide", data=form)

    assert [each.headers.get("location") for each in (first, second, third)] == [
        f"/approvals?decided={proposal_id}"
    ] * 3
    outcomes = [entry["outcome"] for entry in gate.log() if entry["action"] == "approve"]
    assert outcomes == ["ok", "unchanged", "unchanged"]


@pytest.mark.parametrize(
    ("changes", "status"),
    [({"csrf": ""}, 403), ({"csrf": "é" * 64}, 403), ({"terms": "other"}, 400)],
)
def test_a_forged_or_outdated_form_decides_nothing(served, gate, changes, status):
    proposal_id = gate.pending()
    log_in(served)

    assert decide(served, "approve", **changes).status_code == status
    assert served.http.get("/answer?tool=approve_proposal").status_code == 403
    assert gate.row(proposal_id)["status"] == "pending"


def test_a_login_needs_its_own_forms_token(served, gate):
    response = served.http.post("/login", data={"name": "lead", "passphrase": PASSPHRASE})

    assert (response.status_code, is_logged_in(served)) == (403, False)


def test_a_key_sees_the_queue_but_cannot_approve(served, gate):
    proposal_id = gate.pending()
    log_in(served)
    form = hidden_fields(served, "/approvals")
    log_in(served, key=served.key())

    response = decide(served, "approve", proposal_id=proposal_id, terms=form["terms"])

    assert (response.status_code, gate.row(proposal_id)["status"]) == (403, "pending")
    assert (gate.log()[-1]["error"], gate.log()[-1]["actor"][:10]) == ("forbidden", "agent:key_")
    assert "Fair odds now" in served.http.get("/approvals").text


def test_a_key_sees_only_its_grants_pays_for_pages_and_is_logged_out_when_revoked(
    served, desk, tmp_path
):
    books = {"north": h2h(1.8, 2.0), "south": h2h(1.9, 1.9), "secret": h2h(1.5, 2.6)}
    load(desk, tmp_path, {at(-35): game(books)})
    key = served.key(sources=["north", "south"], credits=100)
    log_in(served, key=key)

    page = served.http.get(GAME).text

    assert ("north" in page, "secret" in page) == (True, False)
    assert served.ask(key, "get_usage")["data"]["credits_left"] < 100
    keys.revoke_key(served.context, key)
    assert not is_logged_in(served)


def test_an_approver_of_another_namespace_gets_only_its_gate(served, gate, context):
    proposal_id = gate.pending()
    with context.as_operator("guest").store.write() as db:
        db.approvers.put(approver())
    log_in(served, name="lead", passphrase=PASSPHRASE, namespace="guest")

    pages = [served.http.get(path).text for path in ("/approvals", "/audit", GAME, "/")]

    assert not [page for page in pages if "Gulls" in page or proposal_id in page]
    assert decide(served, "approve", proposal_id=proposal_id).status_code == 404


def test_on_an_empty_desk_every_page_says_what_to_do(served):
    log_in(served, key=served.key())

    for path in PAGES:
        for query in ("", "?event_id=x%00&market_id=x&simulation_id=x&cursor=x&line=x&tool=x"):
            response = served.http.get(path + query)

            assert response.status_code < 500
            assert re.search('class="[a-z ]*(empty|notice)"', response.text), path
            assert "default-src 'none'" in response.headers["content-security-policy"]
