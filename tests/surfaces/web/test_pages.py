"""What the pages say of data that the demo lacks."""

import re
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import typer

from oddsdesk.cli.main import app
from oddsdesk.services.display import Display
from oddsdesk.surfaces import web
from oddsdesk.surfaces.web.pages import boosts
from oddsdesk.surfaces.web.wording import prose, topic
from tests.support import games
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.events import listing
from tests.support.gate import Gate
from tests.support.pages import address, charts, links, log_in, rows, words
from tests.support.payloads import HOME, game, h2h, load, market, spread
from tests.support.speech import BRIEFING, import_text, kalshi_mentions, say

GAME = "/game?event_id=game-1"


def test_a_login_begins_at_a_section_that_the_key_may_see(served):
    assert log_in(served, toolsets=["markets"]).headers["location"] == "/markets"
    assert log_in(served).headers["location"] == "/"


def test_a_mistyped_address_gets_a_page_in_a_browser_and_json_elsewhere(served):
    response = served.http.get("/gmaes", headers={"accept": "text/html,*/*;q=0.8"})

    assert (response.status_code, address(response.text, "Back to the desk")) == (404, "/")
    assert served.http.get("/gmaes").json()["error"] == "not_found"


def test_an_exchange_shows_its_price_and_is_not_said_to_settle_differently(page, desk, tmp_path):
    load(desk, tmp_path, {at(-35): game({"a": h2h(1.8, 2.0), "matchbook": h2h(1.93, 2.04)})})

    shown = page(GAME)

    assert "1.930 before fees. Fee:" in rows(shown, "Matchbook")[1]
    assert "Settles differently" not in shown


@pytest.mark.parametrize(
    ("size", "seen", "warning"),
    [(1000, -31, None), (3, -31, "Stake: only $1.55"), (1000, -300, "Age: it was seen")],
)
def test_a_contract_is_best_only_if_it_is_fresh_and_fills_the_stake(
    page, save, size, seen, warning
):
    cheap = games.kalshi_market(f"{games.GAME}-LAL", "Los Angeles L", "0.4900", "0.5000", size)
    save(games.at_books(), captured_at=at(-31))
    save(games.at_kalshi(games.GAME, "Boston at Los Angeles L", cheap), captured_at=at(seen))

    shown = page(GAME)
    contract, book = rows(shown, "Kalshi")[1], rows(shown, "north")[1]

    assert ("Kalshi best" in contract, "north best" in book) == (not warning, bool(warning))
    assert (warning or "”: 2.000 at the top") in contract.partition("Settles differently")[0]
    assert "Buy Yes on “ Los Angeles L ”" in contract
    assert "Buy No on “ Los Angeles L ”" in rows(shown, "Kalshi")[0]


def test_a_game_that_no_book_lists_charts_each_venues_contract_on_the_chosen_side(
    kalshi, page, save
):
    listing = games.at_kalshi()
    save(listing, captured_at=at(-31))
    event = listing["events"][0]
    kalshi.add(k.event(games.GAME, event["title"]), *event["markets"])
    quiet = {"bid": "0.0000", "ask": "1.0000"}
    kalshi.candles[f"{games.GAME}-LAL", 60] = [
        k.candle(at(-180), "0.2000", **quiet),
        k.candle(at(-60), "0.2400", **quiet),
    ]
    kalshi.books[f"{games.GAME}-LAL"] = k.book([("0.5900", "900.00")], [("0.4000", "900.00")])

    home = page(address(page("/"), "Boston Celtics @ Los Angeles Lakers"))
    away = page(address(home, games.AWAY))

    assert charts(home)["Dollars for one on Los Angeles Lakers, before fees"]["Price"] == [
        0.2,
        0.24,
    ]
    assert charts(away)["Dollars for one on Boston Celtics, before fees"]["Price"] == [0.8, 0.76]
    assert "Not found" not in home


def test_any_runner_of_a_field_can_be_priced(page, desk, tmp_path):
    field = market("outrights", *((f"Boat {n}", 9 + n / 2) for n in range(12)))
    load(desk, tmp_path, {at(-35): game({"a": field, "b": field}, home=None, away=None)})

    assert 'name="runner"' in page(GAME)
    assert "Boat 11" not in page(GAME)
    assert "Boat 11 Fair probability" in words(page(f"{GAME}&runner=boat+11"))


def test_a_game_of_props_opens_on_one_and_every_other_is_reached_by_links(page, desk, tmp_path):
    def props(key):
        sides = ("Over", "Under")
        return market(key, *((s, 1.9, 2.5, f"Player {n:03}") for n in range(105) for s in sides))

    load(desk, tmp_path, {at(-35): game({"a": [props("player_assists"), props("player_shots")]})})

    first = page(GAME)
    last = page(address(page(address(first, "Player shots")), "Player 104"))

    assert "Player 000 Over 2.5 Fair probability" in words(first)
    assert "Player 104 Over 2.5 Fair probability" in words(last)


def test_the_end_of_a_day_is_not_shown_as_a_start_time(page, desk, tmp_path):
    table = tmp_path / "dated.csv"
    table.write_text(
        "sport,home,away,starts_at,source,market_type,outcome,odds\n"
        "NBA,Gulls,Foxes,2025-03-10,a,h2h,Gulls,1.9\nNBA,Gulls,Foxes,2025-03-10,a,h2h,Foxes,1.9\n"
    )
    desk.import_file(table)

    for shown in (page("/games"), page(address(page("/games"), "Foxes @ Gulls"))):
        assert "by 10 Mar 2025, 23:59" in words(shown)


def test_a_boost_is_named_with_its_line_and_leads_to_that_lines_board(
    page, desk, context, tmp_path
):
    gate = Gate(desk, context, tmp_path)
    gate.price(dict.fromkeys("abc", spread(-3)) | dict.fromkeys("de", spread(-4.5)))
    gate.pending(market_type="spreads", outcome="away", line=4.5, boosted_odds=2.05)

    shown = page("/approvals")

    assert rows(shown, "Ridgeway Foxes +4.5")
    board = page(address(shown, "The board"))
    assert "Foxes +4.5 Fair probability" in words(board)
    assert 'name="runner" value="Ridgeway Foxes"' in board  # Else another stake flips the line.
    assert f"{HOME} -4.5" in words(page(f"{GAME}&market_type=spreads"))


def test_an_approved_boost_that_can_still_be_denied_shows_the_price_now(
    page, desk, context, clock, tmp_path
):
    gate = Gate(desk, context, tmp_path)
    gate.price()
    gate.approved()
    clock.set(at(-29))
    gate.price(dict.fromkeys("ab", h2h(1.8, 2.0)))

    shown = words(page("/approvals"))

    assert re.search(r"when proposed 2\.0000 .* Fair odds now 1\.89", shown)
    assert f"starting 9 Mar 2025, 18:00 UTC Bet Moneyline: {HOME} Boosted" in shown
    desk.call("set_profile", timezone="America/New_York")
    assert "starting 9 Mar 2025, 14:00 EDT" in page("/approvals")


def test_a_boost_that_cannot_be_published_is_marked_before_and_after_approval(
    page, desk, context, clock, tmp_path
):
    gate = Gate(desk, context, tmp_path)
    gate.price()
    proposal_id = gate.pending()
    clock.set(at(-29))
    gate.price(dict.fromkeys("ab", h2h(1.6, 2.3)))

    before = words(page("/approvals"))
    gate.decide("approve", proposal_id)
    after = words(page(f"/approvals?decided={proposal_id}"))

    assert "pending cannot publish This boost cannot be published now." in before
    assert "approved cannot publish This boost cannot be published now." in after
    assert "can now publish" not in after


def test_a_withdrawal_that_has_not_arrived_stays_on_the_page_with_a_warning(
    page, desk, context, tmp_path, home
):
    gate = Gate(desk, context, tmp_path)
    gate.price()
    approved = gate.approved()
    (home / "boosts.jsonl").mkdir()  # So that the journal cannot be written.

    gate.publish(approved)
    published = words(page("/approvals"))
    gate.decide("withdraw", approved["proposal_id"])
    withdrawn = words(page("/approvals"))

    assert published.count("published not delivered") == 2  # Its card, and its row in the table.
    assert "Attempt 1 failed: boosts.jsonl cannot be written" in published
    assert withdrawn.count("withdrawn withdrawal not delivered") == 2
    assert "may still be offering this boost" in withdrawn


def test_a_withdrawal_is_confirmed_however_many_proposals_came_after(
    page, desk, context, tmp_path, monkeypatch
):
    monkeypatch.setattr(boosts, "ROWS", 1)
    gate = Gate(desk, context, tmp_path)
    gate.price()
    early = gate.approved()
    gate.publish(early)
    gate.pending()
    gate.decide("withdraw", early["proposal_id"])

    assert f"on {HOME} in {HOME} vs Ridgeway Foxes is withdrawn." in words(
        page(f"/approvals?decided={early['proposal_id']}")
    )
    assert 'role="status"' not in page("/approvals?decided=unknown%00")


def test_every_sport_and_source_is_shown_when_they_fill_more_than_a_page(
    page, served, desk, tmp_path
):
    table = tmp_path / "wide.csv"
    table.write_text(
        "sport,home,away,starts_at,source,market_type,outcome,odds\n"
        + "".join(
            f"league{n:03},Gulls,Foxes,2025-03-10,book{n:03},h2h,{side},1.9\n"
            for n in range(101)
            for side in ("Gulls", "Foxes")
        )
    )
    desk.import_file(table)

    assert page("/").count('<option value="league') == 101
    assert page("/health").count("<td>book") == 101
    log_in(served, credits=2)  # The second page of sources would be the third.
    assert "Credits exhausted" in page("/health")


def test_every_market_of_an_event_is_counted_when_they_fill_more_than_a_page(page, save):
    save(kalshi_mentions(*(f"Pier{n:03}" for n in range(101))), captured_at=at(-31))

    assert len(rows(page(f"/live?event_id={BRIEFING}"), "Pier")) == 101


def test_an_imported_line_shows_its_offset_and_never_the_time_of_import(page, context, tmp_path):
    lines = '{"text": "Fog.", "start": 64}\n{"text": "The ferry."}'
    import_text(context, tmp_path, lines, rights="licensed")

    shown = re.findall(
        r'class="said"[^>]*>\s*<p class="quiet">(.*?)<', page(f"/live?event_id={BRIEFING}")
    )

    assert shown == ["Chair (assumed)", "1:04 in · Chair (assumed)"]


def test_an_event_with_no_transcript_has_its_title_and_old_prices_say_so(page, save):
    listing = kalshi_mentions("Ferry")
    save(listing, captured_at=at(-600))

    shown = page(f"/live?event_id={BRIEFING}")

    assert f"<h1>{listing['event']['title']}</h1>" in shown
    assert "price 9 h old" in rows(shown, "Ferry")[0]


def test_a_stored_book_and_the_other_venues_price_show_their_age(page, save):
    save(games.at_kalshi(), captured_at=at(-600))
    save(games.at_polymarket(), captured_at=at(-300))
    ticker = f"{games.GAME}-LAL"
    save(
        k.book([("0.5900", "10.00")], [("0.4000", "7.00")]), market_id=ticker, captured_at=at(-600)
    )

    shown = page(f"/market?market_id={ticker}")

    assert "The book of Yes, 9 h old stale" in words(shown)
    assert re.search("fills 7 9 h old .* 4 h old", rows(shown, "Yes")[0])


def test_every_command_that_a_page_advises_exists():
    templates = "".join(path.read_text() for path in Path(web.__file__).parent.rglob("*.html"))
    advised = re.findall("(?:`|<code>)oddsdesk ([^`<]+)", templates)

    assert advised
    for line in advised:
        command, typed = typer.main.get_command(app), line.split()
        while hasattr(command, "commands"):
            command = command.commands[typed.pop(0)]
        flags = {flag for each in command.params for flag in each.opts}
        assert {word for word in typed if word.startswith("--")} <= flags, line


def test_the_pages_follow_the_profile(desk, tmp_path, page):
    books = {"draftkings": h2h(2.5, 1.55), "fanduel": h2h(2.4, 1.6), "betmgm": h2h(2.4, 1.6)}
    load(desk, tmp_path, {at(-31): game(books)})
    profile = {"odds_format": "american", "timezone": "America/New_York", "stake": 25}
    assert desk.call("set_profile", my_sources="draftkings", **profile)["ok"]

    board = page(GAME)

    assert f"Ridgeway Foxes @ {HOME}" in words(page("/"))
    assert "9 Mar 2025, 14:00" in words(board)
    assert [re.search(r"[+-]\d{3}", row)[0] for row in rows(board, "DraftKings best")] == [
        "-182",
        "+150",
    ]
    assert rows(board, "FanDuel best") == []
    assert re.search('name="stake" value="" [^>]*placeholder="25"', board)
    assert "Times are America/New_York and odds are American" in words(board)


def test_a_ladder_of_ranges_names_each_rung(page, save):
    ranges = {"80° to 81°": (49, 51), "79° or below": (19, 21), "82° or above": (29, 31)}
    save(listing("KXHEAT-25", "How hot is it?", ranges, exclusive=True), captured_at=at(-31))

    assert rows(page("/event?event_id=KXHEAT-25"), "°") == [
        "79° or below 0.19 0.21 20.0%",
        "80° to 81° 0.49 0.51 50.0%",
        "82° or above 0.29 0.31 30.0%",
    ]


def test_a_retracted_mention_is_marked_in_the_list_and_on_its_receipt(page, save, context):
    save(kalshi_mentions("Ferry"), captured_at=at(-31))
    wrong = {"id": "a", "text": "The ferry is <b>fine</b>.", "speaker": "Chair"}
    say(context, wrong, "Ferry two.", rights="public_domain")
    receipt = [it for text, it in links(page(f"/live?event_id={BRIEFING}")) if text == "Receipt"][1]
    assert "The <mark>ferry</mark> is &lt;b&gt;" in page(receipt)

    say(context, {"corrects": "a", "text": "The fairy is fine."})

    shown = re.findall('(?s)id="receipt-.*?</article>', page(f"/live?event_id={BRIEFING}"))
    assert ["retracted" in words(each) for each in shown] == [True, False, True]
    assert "Retracted. A later correction" in page(receipt)


@pytest.mark.parametrize(
    ("what", "why", "shown"),
    [
        ("exit_size", "set_recording starts one.", "Exit size: Your agent starts one."),
        ("betfair_sb_uk", "It is baseball_mlb.", "Betfair Sportsbook (UK): It is MLB."),
        ("a move", "None since 2025-03-09T17:00:00Z.", "A move: None since 9 Mar 2025, 13:00."),
        ("end", "Not 2025-13-09T17:00:00Z.", "End: Not 2025-13-09T17:00:00Z."),
        ("h2h", "See list_events.json.", "Moneyline: See list_events.json."),
    ],
)
def test_a_note_is_put_in_the_pages_words(what, why, shown):
    display = Display(zone=ZoneInfo("America/New_York"))

    assert f"{topic(display, what)}: {prose(display, why)}" == shown
