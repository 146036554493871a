import re

import pytest

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.venues import SLUG, TICKER, notes


@pytest.mark.parametrize(
    ("typed", "market_id"),
    [
        (f"kalshi:{TICKER}", f"kalshi:{TICKER}"),
        (f" {TICKER.lower()} ", f"kalshi:{TICKER}"),
        (
            f"https://kalshi.com/markets/kxgulls/races/kxgulls-25?op_market_ticker={TICKER}",
            f"kalshi:{TICKER}",
        ),
        (SLUG, p.market_id(SLUG)),
        (p.condition(SLUG).upper(), p.market_id(SLUG)),
        (p.assets(SLUG)[1], p.market_id(SLUG)),
        (f"polymarket.com/event/lighthouse-vote/{SLUG}?tid=1#top", p.market_id(SLUG)),
        (f"https://polymarket.com/de/market/{SLUG}/", p.market_id(SLUG)),
    ],
)
def test_a_market_is_found_by_any_of_its_names_at_the_venue_and_then_offline(
    desk, kalshi, polymarket, monkeypatch, typed, market_id
):
    live = desk.call("get_market_context", market_id=typed)["data"]
    monkeypatch.setenv("ODDSDESK_OFFLINE", "1")

    assert live["market_id"] == market_id
    for name in (typed, live["url"]):
        assert desk.call("get_market_context", market_id=name)["data"] == live


def test_an_events_address_gets_its_one_market_or_all_as_alternatives(desk, kalshi, polymarket):
    kalshi.add(k.event(), k.market("KXGULLS-25-FOX", "Foxes", volume=1))

    at_kalshi, at_polymarket = (
        desk.call("get_order_book", market_id=url)
        for url in (
            "https://kalshi.com/markets/kxgulls/races/kxgulls-25",
            "https://polymarket.com/event/lighthouse-vote",
        )
    )

    assert [each["label"] for each in at_kalshi["alternatives"]] == ["Gulls", "Foxes"]
    assert at_polymarket["data"]["market_id"] == p.market_id(SLUG)


@pytest.mark.parametrize(
    "typed", ["KXNO-SUCH", "no-such", "../../portfolio/balance", "a b?c=d", "kalshi:.."]
)
def test_an_unknown_name_is_not_found_and_never_becomes_a_path(desk, kalshi, polymarket, typed):
    assert desk.call("get_market_context", market_id=typed)["error"] == "not_found"
    assert [
        seen for seen in kalshi.requests + polymarket.requests if "such" not in seen.path.lower()
    ] == []


def test_the_context_has_the_rules_the_strike_the_fee_and_the_books_prices(desk, kalshi):
    strike = {"strike_type": "custom", "custom_strike": {"Word": "Tide / Tides"}}
    kalshi.add(k.event(), k.market(rules_secondary="Plurals count.", **strike))
    kalshi.series["KXGULLS"] |= {"fee_type": "quadratic_with_maker_fees", "fee_multiplier": 0.5}
    kalshi.books[TICKER] = k.book(yes=[("0.4100", "2.00")])

    data = desk.call("get_market_context", market_id=TICKER)["data"]

    assert (data["title"], data["event"]["category"]) == ("Harbour regatta winner", "Sports")
    assert data["rules"].endswith("resolves to Yes.\n\nPlurals count.")
    assert data["strike"] == {"type": "custom", "Word": "Tide / Tides"}
    assert (data["fee"]["taker_rate"], data["fee"]["maker_rate"]) == (0.035, 0.00875)
    assert (data["outcomes"][0]["bid"], data["outcomes"][0]["ask"]) == (0.41, None)
    assert [each["kind"] for each in data["recordings"]] == ["book"]


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize(
    ("status", "stated", "payouts"),
    [
        ("resolved", [0, 1_000_000], [0, 1]),
        ("resolved", [1_000_000, 0], [1, 0]),
        ("resolved", [500_000, 500_000], [0.5, 0.5]),
        ("resolved", None, [None, None]),
        ("proposed", [0, 1_000_000], [None, None]),
    ],
)
def test_a_polymarket_result_counts_only_once_it_is_resolved(
    desk, polymarket, version, status, stated, payouts
):
    polymarket.markets[SLUG] |= {"closed": True, "version": version, "positionIds": p.assets(SLUG)}
    polymarket.payouts[SLUG] = status, stated

    data = desk.call("get_market_context", market_id=SLUG)["data"]

    assert [each["payout"] for each in data["outcomes"]] == payouts
    assert "has no book" in desk.call("get_order_book", market_id=SLUG)["message"]


def test_a_market_that_the_venue_has_dropped_says_so(desk, clock, kalshi):
    desk.call("get_market_context", market_id=TICKER)
    del kalshi.markets[TICKER]
    clock.set(at(0))

    assert "no longer lists" in notes(desk.call("get_market_context", market_id=TICKER))


def test_a_saved_result_that_states_a_price_settles_its_market(desk, save):
    save(p.market(closed=True), captured_at=at(-40))
    result = {"condition_id": p.condition(SLUG), "status": "resolved", "price": str(10**18)}

    assert save({"data": [result], "pagination": {}}, captured_at=at(-35))["ok"]
    assert desk.call("get_market_context", market_id=SLUG)["data"]["outcomes"][0]["payout"] == 1


@pytest.mark.parametrize("title", ["Harbour regatta winner?", "¿?", "../../x?y=1#z " * 30])
def test_a_kalshi_link_has_the_share_form_and_leads_back_to_its_market(desk, kalshi, title):
    ticker = "KXGULLS-25-T9.5+"
    kalshi.add(k.event(title=title), k.market(ticker))

    url = desk.call("get_market_context", market_id=ticker)["data"]["url"]

    assert re.fullmatch(
        r"https://kalshi\.com/markets/kxgulls/[a-z0-9-]{1,30}/kxgulls-25"
        r"\?op_market_ticker=KXGULLS-25-T9\.5%2B",
        url,
    )
    assert desk.call("get_market_context", market_id=url)["data"]["market_id"] == f"kalshi:{ticker}"


def test_an_event_has_its_archived_markets_beside_its_live_ones(desk, kalshi):
    archived = "KXGULLS-25-OUT"
    kalshi.add(k.event(), k.market(archived, **k.settled(-200 * 1440, "no")))

    answer = desk.call("get_market_context", market_id="KXGULLS-25")

    assert {each["market_id"]: each["status"] for each in answer["alternatives"]} == {
        f"kalshi:{TICKER}": "open",
        f"kalshi:{archived}": "settled",
    }
