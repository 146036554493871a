"""The exports of trackers and venues, spreadsheets, and a user's own accounts."""

import csv
from pathlib import Path

import openpyxl
import pytest

from oddsdesk.model.time import parse_instant
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.bets import AWAY, HOME, bets, log, played, some, summary
from tests.support.clock import START, at
from tests.support.programs import run
from tests.support.stores import everything_stored
from tests.support.venue_server import unix
from tests.support.venues import TICKER, notes

CASES = Path(__file__).with_name("cases")
KICK_OFF = (parse_instant("2025-09-21T17:00:00Z") / 1000 - START.timestamp()) / 60


@pytest.fixture(autouse=True)
def _later(clock):
    clock.set(at(KICK_OFF + 3000))


def taken(desk, path, **options):
    report = desk.import_file(path, **options)
    assert report["ok"], report
    return report["data"]


def test_pikkits_export_goes_to_the_ledger_and_not_among_the_prices(desk, tmp_path):
    played(desk, tmp_path, minutes=KICK_OFF)

    assert some(taken(desk, CASES / "pikkit.csv"), "feed", "prices") == ("pikkit", 0)

    rows = bets(desk)
    assert [some(row, "market_type", "outcome", "line", "status", "clv_basis") for row in rows] == [
        ("h2h", HOME, None, "win", "quoted"),
        ("spreads", AWAY, 3.5, "loss", "quoted"),
        ("totals", "Over", 41, "push", "modelled"),
        ("spreads_h1", AWAY, 1.5, "loss", None),
        ("parlay", "2 legs", None, "loss", None),
    ]
    assert some(summary(desk), "count", "staked", "profit", "disputed") == (5, 135, -20, 0)
    assert rows[1]["clv_pct"] == -4.5


def test_action_networks_codes_find_their_game(desk, tmp_path):
    played(desk, tmp_path, minutes=KICK_OFF)

    taken(desk, CASES / "action_network.csv")

    assert {some(row, "outcome", "line", "profit", "clv_basis") for row in bets(desk)} == {
        (AWAY, 3.5, -110, "quoted"),
        ("Under", 43.5, 100, "quoted"),
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kalshi_transactions_cents.csv", ("Yes", 20, 0.4, 0.34, "win", 11.66)),
        ("kalshi_transactions_dollars.csv", ("Yes", 20, 0.4, 0.34, "win", 11.66)),
        ("kalshi_activity.csv", ("No", 20, 0.6, 0.34, "open", None)),
        ("polymarket_history.csv", ("Gulls", 20, 0.4, 0, "win", 12)),
    ],
)
def test_a_venues_export_gives_its_lots(desk, name, expected):
    taken(desk, CASES / name)

    assert [
        some(it, "outcome", "size", "price", "fee", "status", "profit") for it in bets(desk)
    ] == [expected]


def test_identical_lots_stay_apart_and_a_longer_export_adds_only_what_is_new(desk, tmp_path):
    header, lot = (CASES / "kalshi_transactions_cents.csv").read_text().splitlines()
    for count in (2, 3, 1):
        (path := tmp_path / "lots.csv").write_text("\n".join([header, *[lot] * count]))
        added = taken(desk, path)["bets"]["added"]

        assert (added, len(bets(desk))) == {2: (2, 2), 3: (1, 3), 1: (0, 3)}[count]
    assert taken(desk, CASES / "kalshi_transactions_dollars.csv")["bets"]["added"] == 0


def test_two_kinds_of_export_of_one_account_do_not_count_a_market_twice(desk):
    taken(desk, CASES / "kalshi_activity.csv"), taken(desk, CASES / "kalshi_transactions_cents.csv")

    assert summary(desk)["count"] == 1
    assert "1 trade(s): Another export" in notes(desk.call("get_bets"))


def test_a_later_export_settles_a_bet_and_neither_an_older_one_nor_it_undoes_the_users_changes(
    desk, tmp_path
):
    text = (CASES / "pikkit.csv").read_text()
    (older := tmp_path / "older.csv").write_text(text.replace("SETTLED_WIN", "PLACED"))
    taken(desk, older)
    first, second, *_ = bets(desk)
    log(desk, bet_id=first["bet_id"], note="early")
    log(desk, bet_id=second["bet_id"], status="removed")

    counts = [taken(desk, path)["bets"] for path in (CASES / "pikkit.csv", older)]

    assert [some(it, "added", "updated", "removed_earlier") for it in counts] == [
        (0, 1, 1),
        (0, 0, 1),
    ]
    assert (len(bets(desk)), some(bets(desk)[0], "status", "profit", "note")) == (
        4,
        ("win", 40, "early"),
    )


def test_a_loss_that_cost_nothing_was_a_free_bet(desk, tmp_path):
    text = (CASES / "pikkit.csv").read_text().replace("25,-25.00", "25,0.00", 1)
    (path := tmp_path / "free.csv").write_text(text)

    taken(desk, path)

    assert (bets(desk)[1]["free_bet"], *some(summary(desk), "staked", "profit")) == (True, 110, 5)


SHEETS = {
    "plain": "Date,League,Game,Market,Pick,Line,Odds,Stake,Book\n"
    "2025-09-21,NFL,Foxes @ Gulls,Spread,Gulls,-3.5,-110,1100,FanDuel\n",
    "typed": "My bets\n\nDATE;MATCH;SELECTION;PRICE;WAGER;BOOKIE;RESULT\n"
    "21.09.2025;Gulls v Foxes;Gulls -3,5;1,909091;€1.100,00;fanduel;W\n;;;;1.100;;\n",
    "as odds": "sport,home,away,starts_at,source,market_type,outcome,line,odds,stake\n"
    'NFL,Harbour Gulls,Valley Foxes,2025-09-21 17:00,FanDuel,spreads,home,-3.5,10/11,"$1,100"\n',
}


@pytest.mark.parametrize("name", [*SHEETS, "workbook"])
def test_a_spreadsheet_gives_the_same_bet_however_it_is_typed(desk, tmp_path, name):
    played(desk, tmp_path, minutes=KICK_OFF)
    (path := tmp_path / "mine").write_text(SHEETS.get(name, ""))
    if name == "workbook":
        book = openpyxl.Workbook()
        for row in csv.reader(SHEETS["plain"].splitlines()):
            book.active.append(row)
        book.save(path)

    taken(desk, path)

    assert [some(it, "source", "outcome", "line", "profit", "clv_basis") for it in bets(desk)] == [
        ("fanduel", HOME, -3.5, 1000, "quoted")
    ]


def test_a_bad_row_is_refused_alone_and_a_dry_run_stores_nothing(desk, tmp_path):
    rows = [
        "date,bet,odds,stake,result",
        *(f"2025-09-21,Gulls,{it}" for it in ("2,10,won", "2,ten,won", "2,10,maybe")),
    ]
    (path := tmp_path / "mine.csv").write_text("\n".join(rows))

    report = taken(desk, path, dry_run=True)

    assert [some(it, "line", "reason")[0] for it in report["refused_rows"]] == [3, 4]
    assert (report["bets"]["added"], bets(desk)) == (1, [])


def test_a_sheet_that_lacks_a_column_is_told_the_option(desk, tmp_path):
    (path := tmp_path / "mine.csv").write_text("when,bet,odds,stake\n2025-09-21,Gulls,2,10\n")

    assert "--map placed_at=COLUMN" in desk.import_file(path)["message"]
    assert taken(desk, path, map={"placed_at": "when"})["bets"]["added"] == 1


def test_a_title_finds_the_market_that_was_trading_then(desk, save, tmp_path):
    def listed(slug, first, last, prices):
        times = {
            "startDate": at(KICK_OFF + first),
            "endDate": at(KICK_OFF + last),
            "closedTime": at(KICK_OFF + last),
        }
        ended = {"closed": True, "umaResolutionStatus": "resolved", "outcomePrices": prices}
        return p.market(slug, "Foxes vs. Gulls", ("Foxes", "Gulls"), **times | ended)

    save([listed("first", -9000, -8000, '["0","1"]'), listed("second", -900, 200, '["1","0"]')])
    header, _, bought = (CASES / "polymarket_history.csv").read_text().splitlines()
    (path := tmp_path / "history.csv").write_text(f"{header}\n{bought}")

    taken(desk, path)

    assert some(bets(desk)[0], "status", "profit") == ("loss", -8)


def fill(number, side, price, count="10.00"):
    own = {
        "fill_id": f"f{number}",
        "ticker": TICKER,
        "created_time": at(number),
        "fee_cost": "0.10",
    }
    return own | {"outcome_side": side, "yes_price_dollars": price, "count_fp": count}


def test_a_kalshi_key_is_read_only_if_asked_and_a_sale_is_a_purchase_of_the_other_side(
    desk, kalshi_socket, open_kalshi, monkeypatch, context, clock
):
    open_kalshi.fills = [fill(2, "no", "0.5000", "4.00"), fill(1, "yes", "0.4000")]
    assert (bets(desk), open_kalshi.asked(".*/fills")) == ([], [])

    assert run("config", "set", "bet_accounts", "kalshi").returncode == 0

    assert [some(it, "size", "open_size", "profit") for it in bets(desk)] == [(10, 6, 0.26)]
    clock.now += 600_000
    assert len(bets(desk)) == 1


def test_a_wallets_trades_are_kept_without_its_names(desk, polymarket, home, monkeypatch):
    own = {
        "condition_id": p.market()["conditionId"],
        "name": "Mara Quill",
        "profile_image": "quill.png",
    }
    bought = own | {
        "type": "TRADE",
        "side": "BUY",
        "size": 10,
        "usdc_size": 4,
        "outcome": "Yes",
        "timestamp": unix(at(0)),
    }
    polymarket.activity = [own | {"type": "REWARD", "timestamp": unix(at(1))}, bought, bought]
    polymarket.page_size = 2
    monkeypatch.setenv("ODDSDESK_BET_ACCOUNTS", f"polymarket:0x{'a' * 40}")

    assert [some(it, "size", "price") for it in bets(desk)] == [(10, 0.4)] * 2
    assert "quill" not in str(everything_stored(home)).lower()


def test_an_account_that_fails_is_noted_and_the_ledger_still_answers(desk, kalshi, monkeypatch):
    kalshi.add(k.event(), k.market())
    monkeypatch.setenv("ODDSDESK_BET_ACCOUNTS", "kalshi")

    assert "new trades at kalshi: Set kalshi_key_id" in notes(desk.call("get_bets"))


def imported(desk, tmp_path, text, **options):
    (path := tmp_path / "mine.csv").write_text(text)
    return desk.import_file(path, **options)


def test_unsigned_odds_of_100_or_more_are_never_taken_on_trust(desk, tmp_path):
    event_id = played(desk, tmp_path, minutes=KICK_OFF)
    text = "date,bet,odds,stake,result\n2025-09-21,Gulls,308,100,W"

    assert "--odds-format" in imported(desk, tmp_path, text)["message"]
    assert imported(desk, tmp_path, text, odds_format="american")["ok"]
    assert summary(desk)["profit"] == 308
    row = log(
        desk, event_id=event_id, outcome="Gulls", odds=150, stake=1, placed_at=at(KICK_OFF - 60)
    )
    assert (row["clv_missing"], row["caveats"][0]["code"]) == (
        "odds_doubtful",
        "odds_format_doubtful",
    )


def test_a_date_is_not_taken_for_the_night_before_and_a_zone_settles_it(desk, tmp_path):
    for hours, score in ((-15, (5, 1)), (9, (1, 5))):  # At 02:00 UTC on the 21st and the 22nd.
        played(desk, tmp_path, score, KICK_OFF + 60 * hours, sport="baseball_mlb", key=f"g{hours}")
    text, seen = "date,game,bet,odds,stake\n2025-09-21,Foxes @ Gulls,Gulls ML -150,-150,30", []

    for zone in (None, "America/New_York"):
        imported(desk, tmp_path, text, timezone=zone)
        seen += [some(row, "status", "clv_missing") for row in bets(desk)]

    assert seen == [("open", "several_games"), ("loss", None)]


def test_two_sheets_may_number_their_rows_alike(desk, tmp_path):
    for team in ("Gulls", "Terns"):
        imported(desk, tmp_path, f"id,date,bet,odds,stake\n1,2025-09-21,{team},2.5,10")

    assert summary(desk)["count"] == 2


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("period,market,pick", "1H,spread,Gulls -1.5", ("spreads_h1", "open", None)),
        ("period,pick", "1st half,Gulls -1.5", ("spreads_h1", "open", None)),
        ("period,pick", "Full Game,Gulls -1.5", ("spreads", "win", 15)),
        ("team,market,pick,line", "Gulls,Total,Over,30.5", ("team_totals", "loss", -10)),
        ("pick,result,to win", "Gulls,won,7.5", ("h2h", "win", 7.5)),
        ("pick,result,profit", "Foxes,lost,10", ("h2h", "loss", -10)),
        ("pick,result,profit", "Foxes,lost,13", "cannot have a profit"),
        ("type,pick", "Lay,Foxes", "lay bet"),
    ],
)
def test_a_column_that_changes_the_bet_is_not_passed_over(desk, tmp_path, columns, cells, expected):
    played(desk, tmp_path, minutes=KICK_OFF)

    report = imported(
        desk, tmp_path, f"date,game,odds,stake,{columns}\n2025-09-21,Foxes @ Gulls,2.5,10,{cells}"
    )

    if isinstance(expected, str):
        assert expected in report["message"]
    else:
        assert some(bets(desk)[0], "market_type", "status", "profit") == expected


def test_a_pick_that_is_described_as_live_has_no_closing_line_value(desk, tmp_path):
    played(desk, tmp_path, minutes=KICK_OFF)

    imported(
        desk,
        tmp_path,
        (CASES / "action_network.csv").read_text().replace("FOX +3.5", "(Live) FOX +3.5"),
    )

    assert {some(it, "outcome", "clv_missing") for it in bets(desk)} == {
        (AWAY, "in_play"),
        ("Under", None),
    }
