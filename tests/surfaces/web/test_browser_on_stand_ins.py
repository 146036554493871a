"""In Chromium, what needs data that the demo lacks, a set clock or a venue that hangs."""

import threading

import pytest

from oddsdesk.pricing.formats import to_fractional
from oddsdesk.services.matches.whole_catalogue import match_all
from oddsdesk.surfaces.web import patience
from tests.support import bets, games
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.browser import SIZES, faults_of
from tests.support.clock import at
from tests.support.events import listing
from tests.support.gate import PASSPHRASE
from tests.support.pages import submit
from tests.support.payloads import game, h2h, load
from tests.support.speech import BRIEFING, kalshi_mentions, say

pytestmark = pytest.mark.slow


@pytest.fixture
def tab(browser, served, gate):
    """An approver's, in New York. The test fails on any error in a script."""
    submit(served, "/login", name="lead", passphrase=PASSPHRASE)
    cookies = [{"name": n, "value": v, "url": served.url} for n, v in served.http.cookies.items()]
    with browser.new_context(base_url=served.url, timezone_id="America/New_York") as context:
        context.add_cookies(cookies)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        yield page
    assert faults == []


def test_one_click_logs_a_bet_once_or_sets_an_alert_and_can_be_undone(tab, desk):
    tab.goto("/")
    tab.get_by_label("A click on a price").select_option("logs a bet")
    price, slip = tab.locator("td.best a.price").first, tab.get_by_role("dialog")

    price.click()
    slip.get_by_text("With a usual stake").wait_for()
    assert bets.bets(desk) == []

    desk.call("set_profile", stake=25)
    tab.reload()
    price.dblclick()
    slip.get_by_text("$25.00 at 1.95 with b").wait_for()
    assert faults_of(tab, "logged") == []
    price.click()
    slip.get_by_role("button", name="Undo").click()
    slip.get_by_text("The bet is removed.").wait_for()
    assert (bets.bets(desk), len(bets.bets(desk, status="removed"))) == ([], 1)

    tab.get_by_label("A click on a price").select_option("sets an alert")
    price.press("Enter")
    slip.get_by_text("for 1.96 or better at any of your books").wait_for()
    tab.keyboard.press("Escape")
    assert desk.call("watch_alerts")["data"]["alerts"][0]["target"]["min_odds"] == 1.96
    assert price.evaluate("link => link === document.activeElement")


def test_a_newcomer_takes_the_browsers_zone_and_keeps_the_rest_of_the_profile(tab, desk):
    desk.call("set_profile", stake=25)
    tab.goto("/")

    tab.get_by_role("button", name="American").click()

    tab.get_by_text("Sun 09 Mar, 14:00").wait_for()
    assert tab.locator("td.best a.price").first.inner_text() == "-105"
    assert desk.call("set_profile")["data"]["stake"] == 25


def test_the_screen_takes_new_prices_in_place(tab, gate, clock):
    tab.clock.install()
    tab.goto("/")
    tab.get_by_label("A click on a price").select_option("sets an alert")
    price = tab.locator("td.best a.price").first
    price.focus()
    clock.set(at(-29))
    gate.price({"a": h2h(1.9, 1.9), "b": h2h(1.92, 1.98)})

    tab.clock.fast_forward(21_000)

    price.get_by_text("1.980").wait_for()
    assert price.evaluate("link => link === document.activeElement")
    assert tab.get_by_label("A click on a price").input_value() == "alert"


def test_a_new_line_does_not_move_the_one_being_read(tab, context):
    say(context, *(f"This is line {n}." for n in range(60)), rights="public_domain")
    tab.set_viewport_size(SIZES["phone"])
    tab.goto(f"/live?event_id={BRIEFING}")
    line = tab.get_by_text("This is line 40.")
    line.evaluate("it => it.scrollIntoView()")
    before = line.bounding_box()["y"]

    say(context, "A later line.")

    tab.get_by_text("A later line.").wait_for()
    assert line.bounding_box()["y"] == pytest.approx(before, abs=1)


def test_what_was_stored_gives_way_to_a_slow_venues_prices(kalshi, tab, save, monkeypatch):
    listed = games.at_kalshi()
    save(games.at_books(key="game-2"), captured_at=at(-31))
    save(listed, captured_at=at(-90))
    kalshi.add(k.event(games.GAME, listed["events"][0]["title"]), *listed["events"][0]["markets"])
    kalshi.books[f"{games.GAME}-LAL"] = k.book([("0.4900", "900.00")], [("0.5000", "900.00")])
    released, take = threading.Event(), kalshi.take
    monkeypatch.setattr(kalshi, "take", lambda request: released.wait(60) and take(request))
    monkeypatch.setattr(patience, "SECONDS", 0.05)
    board = tab.locator("main")

    try:
        tab.goto("/game?event_id=game-2")
        assert "this is what was stored" in board.inner_text()
        assert "1.667 at the top of the book" in board.inner_text()
    finally:
        released.set()

    tab.get_by_text("2.000 at the top of the book").wait_for()
    assert "this is what was stored" not in board.inner_text()


def test_a_chart_writes_fractions_as_the_tables_do(tab, desk, tmp_path):
    odds = [1.909091, 1.87, 2.05, 1.833333, 2, 1.884956]
    books = {f"book{n}": h2h(each, round(1 / (1.05 - 1 / each), 3)) for n, each in enumerate(odds)}
    load(desk, tmp_path, {at(-30): game(books, key="game-2", starts=at(3000))})
    desk.call("set_profile", odds_format="fractional")

    tab.goto("/game?event_id=game-2")

    assert tab.locator(".key:not(.fair) b").all_inner_texts() == [*map(to_fractional, odds)]


def test_a_file_past_the_limit_is_refused_before_it_is_sent(tab, tmp_path):
    (tmp_path / "large.csv").write_bytes(b"," * (16 * 2**20 + 1))
    tab.goto("/bets")

    tab.get_by_label("File").set_input_files(tmp_path / "large.csv")

    assert "16 MiB at most" in tab.get_by_label("File").evaluate("it => it.validationMessage")


def test_filled_pages_fit_their_screen_and_are_accessible(tab, desk, context, save, tmp_path):
    asked = "Will the Harbour Bridge successfully reopen in 2025?"
    above = {"Above 2": (89, 91), "Above 4": (59, 61), "Above 6": (39, 41), "Above 10": (70, 72)}
    for response in (
        listing("KXBRIDGE-25", asked.replace(" successfully", ""), {"Yes": (40, 42)}),
        p.event(
            markets=[p.market("bridge", asked, bestBid=0.55, bestAsk=0.57, endDate=at(14_400))]
        ),
        listing("KXTIDE-25", "How high is the tide?", above),
        kalshi_mentions("Ferry"),
    ):
        save(response, captured_at=at(-31))
    match_all(context, again=False, progress=lambda done, total: None)
    say(context, "The ferry leaves at noon.", rights="public_domain")
    (mention,) = desk.call("get_mentions", event_id=BRIEFING, phrase="ferry")["data"]["mentions"]
    even = dict.fromkeys(("pinnacle", "betmgm"), h2h(1.95, 1.95))
    past = [
        game(even | {"fanduel": h2h(it, 1.75)}, key="past", starts=at(-3000)) for it in (2.1, 2)
    ]
    ended = bets.scored(past[1], 24, 17)
    load(desk, tmp_path, {at(-3200): past[0], at(-3005): past[1], at(-2800): ended})
    pages = {
        "ladder": ("/event?event_id=KXTIDE-25", "contradict each other"),
        "receipt": (f"/receipt?receipt={mention['receipt_id']}", "The signature holds"),
        "matches": ("/matches", "Confirm as the same"),
        "backtest": ("/backtests?run=1&group_by=source", "+110.0%"),
    }

    for size, scheme in (("desktop", "light"), ("phone", "dark")):
        tab.set_viewport_size(SIZES[size])
        tab.emulate_media(color_scheme=scheme)
        for name, (path, text) in pages.items():
            tab.goto(path)
            assert text in tab.locator("main").inner_text()
            assert faults_of(tab, f"{name}-filled-{size}") == []
