"""A slip that is sent as it was filled in records the price that was clicked."""

import html
import re

import pytest

from tests.support import bets, games
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.pages import address, hidden_in, links, words
from tests.support.payloads import HOME, game, h2h, load


@pytest.fixture
def send(served):
    """Presses a slip's button, and returns the page that follows."""

    def send(markup, do):
        (form,) = (it for it in re.findall("(?s)<form.*?</form>", markup) if f'value="{do}"' in it)
        typed = re.findall(r'id="field-\w+" name="(\w+)" value="([^"]*)"', form)
        chosen = re.findall(r'(?s)<select [^>]*name="(\w+)".*?value="([^"]*)" selected', form)
        action = html.unescape(re.search('action="([^"]*)"', form)[1])
        fields = hidden_in(form) | dict(typed + chosen) | {"do": do}
        return served.http.post(action, data=fields, follow_redirects=True).raise_for_status().text

    return send


def slip_at(markup, source):
    return next(target for _, target in links(markup) if source in target and "/slip" in target)


@pytest.mark.parametrize("odds_format", ["american", "decimal", "fractional"])
@pytest.mark.parametrize("odds", [1.92, 1.909091, 151])
def test_the_books_own_odds_are_logged_at_that_book(page, send, desk, tmp_path, odds_format, odds):
    other = max(round(1 / (1.04 - 1 / odds), 3), 1.001)
    load(desk, tmp_path, {at(-31): game({"betfair_sb_uk": h2h(other, odds)})})
    desk.call("set_profile", odds_format=odds_format, stake=25)

    said = words(send(page(slip_at(page("/"), "betfair_sb_uk")), "bet"))

    (bet,) = bets.bets(desk)
    assert bets.some(bet, "odds", "stake", "source") == (odds, 25, "betfair_sb_uk")
    assert re.search(r"logged : \$25.00 at \S+ with Betfair Sportsbook", said)


def test_a_contract_is_logged_at_the_odds_shown_with_its_slippage(page, send, desk, save):
    ticker = f"{games.GAME}-BOS"
    save(games.at_books(), captured_at=at(-31))
    boston = games.kalshi_market(ticker, "Boston", "0.3900", "0.4000")
    save(games.at_kalshi(games.GAME, "Boston at Los Angeles L", boston), captured_at=at(-32))
    book = k.book([("0.3900", "900.00")], [("0.5500", "900.00"), ("0.6000", "50.00")])
    save(book, market_id=ticker, captured_at=at(-31))
    only = {"event_id": "game-1", "stake": 30}
    shown = games.offers(desk.call("get_board", **only), 1)["kalshi"]
    assert (shown["market_id"], shown["quoted_odds"]) == (f"kalshi:{ticker}", 2.5)

    slip = page(slip_at(page("/?stake=$30"), ticker))
    send(slip, "bet")
    send(slip, "alert")

    (bet,) = bets.bets(desk)
    assert "Buy Yes on “Boston” Boston at Los Angeles L · Boston" in words(slip)
    assert bet["odds"] == pytest.approx(shown["odds"], abs=0.003)
    assert 29.5 < bet["stake"] <= 30
    assert "Yes: an ask of 0.39 or less Boston at Los Angeles L · Boston" in words(page("/alerts"))


def test_a_leg_of_an_arbitrage_is_logged_at_its_own_stake(page, send, desk, tmp_path):
    load(desk, tmp_path, {at(-31): game({"a": h2h(2.1, 1.8), "b": h2h(1.85, 2.05)})})
    leg = next(it for it in desk.call("find_arbitrage")["data"][0]["legs"] if it["odds"] == 2.1)

    send(page(address(page("/arbitrage"), "2.100")), "bet")

    assert bets.some(bets.bets(desk)[0], "outcome", "stake") == (HOME, leg["stake"])


@pytest.mark.parametrize(
    ("shown", "level", "sources"), [("2.100", 2.111, ()), ("1.850", 1.859, "b")]
)
def test_an_alert_waits_for_a_better_price(page, send, desk, tmp_path, shown, level, sources):
    load(desk, tmp_path, {at(-31): game({"a": h2h(2.1, 1.8), "b": h2h(1.85, 2.05)})})

    send(page(address(page("/"), shown)), "alert")

    target = desk.call("watch_alerts")["data"]["alerts"][0]["target"]
    assert target["min_odds"] == pytest.approx(level, abs=0.0011)
    assert list(target.get("sources", ())) == list(sources)


def test_a_bet_and_an_alert_are_undone(page, send, gate, desk):
    slip = page(address(page("/"), "1.950"))

    assert "The bet is removed." in send(send(slip, "bet"), "undo")
    assert "The alert is off." in send(send(slip, "alert"), "undo")

    assert (bets.bets(desk), len(bets.bets(desk, status="removed"))) == ([], 1)
    assert desk.call("watch_alerts")["data"]["alerts"][0]["status"] == "off"


@pytest.mark.parametrize("typed", ["nan", "1e999", "-1", "0", "1e-320", "%00", "<b>"])
def test_a_mistyped_address_still_gives_a_slip(page, gate, typed):
    terms = "&".join(f"{name}={typed}" for name in ("stake", "size", "ask", "odds", "line"))

    for named in (f"market_id=a{typed}", "event_id=game-1&market_type=h2h"):
        assert "Log bet" in page(f"/slip?{named}&outcome=Yes&{terms}")
