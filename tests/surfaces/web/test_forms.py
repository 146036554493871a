"""What the pages write, and who may write it."""

import re

import pytest

from oddsdesk.model.time import MINUTE
from oddsdesk.services import logins
from oddsdesk.services.upkeep.config_file import store_setting
from oddsdesk.surfaces.http.guard import MAX_BODY_BYTES
from oddsdesk.surfaces.web.cookies import COOKIE
from oddsdesk.surfaces.web.pages.table import PAGES
from tests.support import bets
from tests.support.clock import at
from tests.support.gate import PASSPHRASE
from tests.support.pages import address, charts, hidden_in, log_in, rows, submit, words
from tests.support.payloads import AWAY, HOME, game, load, spread

SHEET = (
    b"date,selection,odds,stake,result\r\n"
    b"2025-03-01,Gulls,2.5,10,win\r\n2025-03-02,Foxes,2,4,loss\r\n"
)
ODDS = (
    b"sport,home,away,starts_at,source,market_type,outcome,odds\n"
    b"NBA,Gulls,Foxes,2025-03-10,a,h2h,Gulls,1.9\nNBA,Gulls,Foxes,2025-03-10,a,h2h,Foxes,1.9\n"
)
AS_APPROVER = {"name": "lead", "passphrase": PASSPHRASE}


def upload(served, content):
    token = {"csrf": hidden_in(served.http.get("/bets").text)["csrf"]}
    return served.http.post("/bets", data=token, files={"file": ("bets.csv", content)})


def test_a_price_becomes_a_bet_or_an_alert_on_its_own_side_of_the_line(
    served, page, desk, tmp_path
):
    load(desk, tmp_path, {at(-31): game(dict.fromkeys("ab", spread(-3.5, 1.87, 1.95)))})
    slip = address(page("/"), "1.950")

    refused = submit(served, slip, do="bet", stake="ten", odds="+101", source="a")
    logged = submit(served, slip, do="bet", stake="$1,000", odds="1.95", source="a")
    submit(served, slip, do="alert", min_odds="2.1")

    assert (refused.status_code, logged.status_code) == (400, 303)
    assert 'value="+101"' in refused.text
    assert 'id="error-stake"' in refused.text
    (bet,) = desk.call("get_bets")["data"]
    assert bets.some(bet, "outcome", "line", "odds", "stake") == (AWAY, 3.5, 1.95, 1000)
    assert f"Spread: {AWAY} +3.5 at 2.100 or better {AWAY} @ {HOME}" in words(page("/alerts"))
    assert "1,000.00" in rows(page("/positions"), f"{AWAY} +3.5")[0]


def test_an_upload_adds_only_bets_and_only_to_its_callers_ledger(served, desk):
    log_in(served, namespace="guest")

    shown = upload(served, SHEET).text

    assert "2 added" in words(shown)
    assert charts(shown)["Profit in dollars, by when bets were placed"] == {"Profit": [15, 11]}
    assert "0 added, 0 updated and 2 already held" in words(upload(served, SHEET).text)
    assert [upload(served, it).status_code for it in (ODDS, b"", b"\0\xff")] == [400] * 3
    assert (desk.call("get_bets")["data"], desk.call("list_events")["data"]) == ([], [])


def test_an_export_of_ten_thousand_bets_fits_and_a_larger_file_is_told_the_limit(served, desk):
    lines = (f"2025-03-01,Team {n},2,10,win,{'a long note ' * 12}\n" for n in range(10_000))
    export = f"date,selection,odds,stake,result,note\n{''.join(lines)}".encode()
    assert len(export) > MAX_BODY_BYTES
    assert served.http.post("/bets", files={"file": export}).status_code == 413  # No login.
    log_in(served)

    assert "10,000 added" in words(upload(served, export).text)

    refused = upload(served, b"," * 17 * 2**20)
    assert (refused.status_code, "16 MiB at most" in refused.text) == (413, True)


@pytest.mark.parametrize("kind", ["multipart/form-data", "multipart/form-data; boundary=x"])
def test_a_malformed_form_is_refused(served, kind):
    log_in(served)

    assert (
        served.http.post("/bets", content=b"?", headers={"content-type": kind}).status_code == 403
    )


def test_a_span_of_days_is_whole_days_in_the_readers_zone(page, desk):
    desk.call("set_profile", timezone="America/New_York")
    for stake, time in enumerate(("01T04:59", "01T05:00", "02T04:59", "02T05:00"), start=1):
        bets.log(desk, outcome="Gulls", odds=2, stake=stake, placed_at=f"2025-03-{time}:00Z")

    shown = rows(page("/bets?start=2025-03-01&end=2025-03-01"), "Gulls")

    assert [row.partition("Stake ")[2][:4] for row in shown] == ["3.00", "2.00"]


def test_saving_the_profile_as_it_is_shown_changes_no_source(served, page, desk):
    held = desk.call("set_profile", my_sources="betfair_ex_eu,williamhill_us", reference="sharp")
    shown = dict(re.findall(r'id="field-\w+" name="(\w+)" value="([^"]*)"', page("/profile")))

    submit(served, "/profile", **shown)

    assert "Caesars" in shown["my_sources"]
    assert desk.call("set_profile")["data"] == held["data"]


def test_no_form_works_without_its_token_or_its_grant(served, desk):
    log_in(served)
    forms = [path for path, each in PAGES.items() if each.act]
    assert {served.http.post(path, data={"stake": "5"}).status_code for path in forms} == {403}

    log_in(served, toolsets=["history"])

    assert {submit(served, path).status_code for path in forms} == {403}
    assert upload(served, SHEET).status_code == 403


def test_a_read_only_desk_takes_no_upload(served, home):
    log_in(served)
    store_setting(home, "read_only", "true")

    assert upload(served, SHEET).status_code == 403


def test_the_profile_is_saved_whole_and_a_bad_one_changes_nothing(served, desk):
    log_in(served)

    submit(served, "/profile", my_sources="DraftKings, FanDuel", commissions="matchbook=4")
    submit(served, "/profile", my_sources="DraftKings", stake="$250")
    refused = submit(served, "/profile", timezone="Mars/Olympus")

    held = desk.call("set_profile")["data"]
    assert (held["my_sources"], held["commissions"], held["stake"]) == (["draftkings"], {}, 250)
    assert (refused.status_code, "Mars/Olympus" in refused.text) == (400, True)


def test_an_alert_is_set_and_turned_off(served, page, desk):
    submit(served, "/alerts", kind="edge", level="3")
    (alert,) = desk.call("watch_alerts")["data"]["alerts"]

    submit(served, "/alerts", enabled="false")

    assert alert["target"]["min_edge_pct"] == 3
    assert desk.call("watch_alerts")["data"]["alerts"][0]["status"] == "off"


def test_a_decision_after_the_login_has_ended_says_that_it_was_not_made(served, gate):
    proposal_id = gate.pending()
    submit(served, "/login", **AS_APPROVER)
    form = hidden_in(served.http.get("/approvals").text) | {"decision": "approve"}
    logins.log_out(served.context, served.http.cookies[COOKIE])

    response = served.http.post("/decide", data=form)

    assert "Your login had ended, so nothing was changed." in response.text
    assert hidden_in(response.text)["next"] == "/approvals"
    assert gate.row(proposal_id)["status"] == "pending"


def test_a_second_tab_can_log_in_and_that_ends_the_first_login(served, gate):
    second_tab = hidden_in(served.http.get("/login").text)
    first = submit(served, "/login", **AS_APPROVER).cookies[COOKIE]

    assert served.http.post("/login", data=second_tab | AS_APPROVER).status_code == 303
    assert logins.visitor_of(served.context, first) is None


def test_a_ticket_logs_in_once_and_soon_and_cannot_approve(served, gate, clock):
    proposal_id = gate.pending()
    ticket, late = logins.new_ticket(served.context), logins.new_ticket(served.context)
    assert logins.visitor_of(served.context, ticket) is None

    assert [served.http.get(f"/open?ticket={ticket}").status_code for _ in "12"] == [303, 401]

    form = hidden_in(served.http.get("/approvals").text) | {"decision": "approve"}
    assert served.http.post("/decide", data=form).status_code == 403
    assert submit(served, "/matches", one="a", other="b", verdict="same").status_code == 403
    assert gate.row(proposal_id)["status"] == "pending"
    clock.now += 2 * MINUTE
    assert served.http.get(f"/open?ticket={late}").status_code == 401


@pytest.mark.parametrize(("path", "status"), [("/decide", 405), ("/?api_key=x", 400)])
def test_a_browser_is_refused_with_a_page(served, path, status):
    response = served.http.get(path, headers={"accept": "text/html"})

    assert (response.status_code, address(response.text, "Back to the desk")) == (status, "/")


def test_audit_rows_name_their_boost_and_can_be_filtered(page, gate):
    gate.pending(boosted_odds=2.02)
    gate.decide("deny", gate.pending(boosted_odds=2.04))

    assert len(rows(page("/audit"), f"Moneyline: {HOME} at")) == 3
    (denial,) = rows(page("/audit?query=gulls+deny"), "Moneyline")
    assert "at 2.04" in denial
