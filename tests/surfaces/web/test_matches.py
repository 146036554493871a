"""Markets that ask one question at two venues."""

import pytest

from oddsdesk.services.matches.overrides import override
from oddsdesk.services.matches.whole_catalogue import match_all
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.events import listing
from tests.support.gate import PASSPHRASE
from tests.support.pages import rows, submit, words

AT_KALSHI, AT_POLYMARKET = "kalshi:KXBRIDGE-25-M0", p.market_id("bridge")


@pytest.fixture(autouse=True)
def _likely_pair(save, context):
    asked = "Will the Harbour Bridge successfully reopen in 2025?"
    market = p.market("bridge", asked, bestBid=0.55, bestAsk=0.57, endDate=at(14_400))
    ours = listing("KXBRIDGE-25", asked.replace(" successfully", ""), {"Yes": (40, 42)}, size=60)
    for response in (ours, p.event(markets=[market])):
        save(response, captured_at=at(-31))
    match_all(context, again=False, progress=lambda done, total: None)


@pytest.mark.parametrize("verdict", ["same", "different"])
def test_only_an_approver_rules_on_a_likely_match(served, page, gate, desk, verdict):
    pair = {"one": AT_KALSHI, "other": AT_POLYMARKET}
    assert "likely same" in words(page("/matches"))
    assert submit(served, "/matches", verdict=verdict, **pair).status_code == 403

    submit(served, "/login", name="lead", passphrase=PASSPHRASE)
    assert submit(served, "/matches", verdict=verdict).status_code == 303

    (compared,) = desk.call("compare_venues", market_id=AT_KALSHI, other_id=AT_POLYMARKET)["data"]
    assert compared["relation"] == verdict
    assert "No likely pair is waiting" in page("/matches")


def test_an_inverse_match_names_the_outcome_to_buy(page, context):
    override(context, AT_KALSHI, AT_POLYMARKET, "inverse")

    shown = rows(page(f"/market?market_id={AT_KALSHI}"), "best ask 0.42")

    assert shown[0].startswith("Yes buy Yes")
    assert "best ask 0.45" in shown[0].partition("buy No")[2]
