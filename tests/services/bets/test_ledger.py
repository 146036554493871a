"""`log_bet` and `get_bets`: results, closing line value, and the ledger as a record."""

import csv

import pytest

from oddsdesk import Desk
from tests.support import games
from tests.support import kalshi as k
from tests.support.bets import AWAY, HOME, bets, log, played, priced, scored, some, summary
from tests.support.clock import at
from tests.support.payloads import load, market
from tests.support.programs import ask, connect_in_process, run
from tests.support.venues import TICKER


@pytest.fixture
def bet(desk, clock, tmp_path):
    """Bets 100 at evens on a game that the home side won 24-17."""
    clock.set(at(3000))
    usual = {"event_id": played(desk, tmp_path), "odds": 2, "stake": 100, "placed_at": at(-60)}
    return lambda outcome=None, **more: log(desk, **usual | {"outcome": outcome} | more)


@pytest.mark.parametrize(
    ("outcome", "more", "expected"),
    [
        ("Gulls", {"odds": -110, "stake": 110}, ("win", 100)),
        ("Gulls", {"odds": -110}, ("win", 90.91)),
        ("away", {"market_type": "spreads", "line": 7}, ("push", 0)),
        ("Foxes +6.75", {}, ("half_loss", -50)),
        ("under", {"market_type": "totals", "line": 41.25}, ("half_win", 50)),
        ("Gulls", {"free_bet": True}, ("win", 100)),
        ("Foxes", {"free_bet": True}, ("loss", 0)),
        ("Foxes", {"status": "cashed_out", "profit": -20}, ("cashed_out", -20)),
        ("Gulls", {"market_type": "h2h_h1"}, ("open", None)),
        ("over", {"market_type": "team_totals", "subject": "Foxes", "line": 17.5}, ("loss", -100)),
    ],
)
def test_a_bet_is_graded_from_the_score_in_exact_money(bet, outcome, more, expected):
    assert some(bet(outcome, **more), "status", "profit") == expected


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"outcome": "over 40.5"}, ("win", 300)),
        ({"outcome": "under 40.5"}, ("loss", -100)),
        ({"outcome": "over 41", "odds": 2.5}, ("win", 60)),
        ({"outcome": "over 41"}, ("win", None)),
        ({"outcome": "over 40.75", "odds": 2}, ("win", 200)),
        ({"outcome": "Ivo Marsh", "market_type": "player_anytime_td"}, ("open", None)),
    ],
)
def test_a_parlay_drops_a_pushed_leg_at_its_own_odds(bet, second, expected):
    row = bet(legs=[{"outcome": "Gulls"}, second], odds=4)

    assert some(row, "status", "profit") == expected
    assert row["clv_pct"] is None


def test_a_stated_result_outranks_the_score_and_the_disagreement_is_shown(desk, bet):
    bet("Gulls"), bet("Foxes", status="win"), bet("Gulls", status="void")

    assert {
        some(it, "status", "graded_status", "profit") for it in bets(desk, status="disputed")
    } == {
        ("win", "loss", 100),
        ("void", "win", 0),
    }
    assert some(summary(desk), "staked", "profit", "disputed") == (200, 200, 2)


@pytest.mark.parametrize(("outcome", "line"), [("Gulls", None), ("Foxes", 3.5), ("Foxes", 4.5)])
def test_closing_line_value_is_the_one_that_get_opening_closing_gives(desk, bet, outcome, line):
    asked = {"outcome": outcome, "line": line, "market_type": "spreads" if line else "h2h"}

    row = bet(**asked)

    theirs = desk.call("get_opening_closing", event_id=row["event_id"], odds=2, **asked)["data"]
    is_quoted = theirs["clv_pct"] is not None
    assert row["clv_pct"] == theirs["clv_pct" if is_quoted else "modelled_clv_pct"]
    assert (row["clv_basis"] == "quoted") == is_quoted == (line != 4.5)


def test_a_parlay_across_games_is_valued_by_the_product_of_its_closes(desk, bet, tmp_path):
    other = played(desk, tmp_path, home="Quay Terns", away="Moor Hares", key="second")

    row = bet(legs=[{"outcome": "Gulls -3.5"}, {"event_id": other, "outcome": "over 43.5"}], odds=5)

    assert row["clv_pct"] == 25


def test_the_summary_covers_every_page_and_says_which_bets_have_no_clv(desk, bet, tmp_path):
    other = played(desk, tmp_path, (10, 20), home="Quay Terns", away="Moor Hares", key="second")
    bet("Gulls -3.5", source="Caesars - Michigan", odds=2.2)
    bet("Terns -3.5", source="caesars", event_id=other)
    bet("Gulls", placed_at=at(30), source="FanDuel")

    answer = desk.call("get_bets", limit=1, group_by="book")

    total = answer["meta"]["summary"]
    assert some(total, "count", "staked", "profit", "roi_pct", "clv_pct") == (3, 300, 120, 40, 5)
    assert total["clv_interval"][0] < 5 < total["clv_interval"][1]
    assert [some(it, "count", "profit") for it in answer["meta"]["groups"]] == [(2, 20), (1, 100)]
    assert [some(it, "reason", "count") for it in answer["missing"]] == [("in_play", 1)]
    filters = (
        {"source": "Caesars"},
        {"sport": "NBA"},
        {"sport": "NFL", "status": "win"},
        {"start": at(0)},
    )
    assert [summary(desk, **each)["count"] for each in filters] == [2, 0, 2, 1]


def test_grades_follow_a_score_that_arrives_is_taken_back_or_time_that_passes(
    desk, clock, tmp_path
):
    listed = priced()
    log(desk, event_id=load(desk, tmp_path, {at(-31): listed}), outcome="Gulls", odds=2, stake=10)
    seen = [some(bets(desk)[0], "status", "clv_missing")]
    for change in (
        lambda: (clock.set(at(-1)), bets(desk), clock.set(at(1))),
        lambda: load(desk, tmp_path, {at(1): scored(listed, 3, 0)}),
        lambda: desk.remove_import(2),
    ):
        change()
        seen.append(some(bets(desk)[0], "status", "clv_missing"))

    assert seen == [("open", "not_started"), ("open", None), ("win", None), ("open", None)]


def test_a_bet_is_amended_removed_and_restored(desk, bet):
    bet_id = bet("Gulls")["bet_id"]

    assert some(log(desk, bet_id=bet_id, outcome="Foxes", stake=30), "outcome", "profit") == (
        AWAY,
        -30,
    )
    log(desk, bet_id=bet_id, status="removed")
    assert (bets(desk), [it["bet_id"] for it in bets(desk, status="removed")]) == ([], [bet_id])
    log(desk, bet_id=bet_id, status="restored")
    assert summary(desk)["profit"] == -30


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"outcome": "Terns"}, "no side of this market"),
        ({"outcome": "over", "market_type": "totals"}, "needs its line"),
        ({"outcome": "Gulls", "market_type": "spreads"}, "needs its line"),
        ({"outcome": "Gulls", "stake": None}, "odds and the stake"),
        ({"outcome": "Gulls", "size": 5}, "and no size"),
        ({"outcome": "Gulls", "status": "cashed_out"}, "cash-out's profit"),
        ({"outcome": "Gulls", "placed_at": "+1h"}, "in the future"),
        ({"outcome": "Gulls", "event_id": "none"}, "No event has this id"),
        ({"bet_id": "bet_none"}, "No bet has this id"),
    ],
)
def test_a_bad_entry_is_refused_and_stores_nothing(desk, bet, given, message):
    refused = desk.call("log_bet", **{"event_id": "game-1", "odds": 2, "stake": 10} | given)

    assert message in refused["message"]
    assert bets(desk) == []


def test_a_contract_on_a_game_has_its_fee_its_close_and_its_settlement(desk, save, clock, tmp_path):
    load(
        desk,
        tmp_path,
        {at(-31): games.at_books(market("h2h", (games.HOME, 1.9), (games.AWAY, 1.9)))},
    )
    save(games.at_kalshi(), captured_at=at(-31))
    log(desk, market_id=f"{games.GAME}-LAL", outcome="no", size=100, price=0.4)
    clock.set(at(300))

    won = games.kalshi_market(f"{games.GAME}-LAL", "Los Angeles L", **k.settled(200, "no"))
    save(games.at_kalshi(games.GAME, "Boston at Los Angeles L", won), captured_at=at(250))

    (row,) = bets(desk)
    assert some(row, "outcome", "fee", "stake", "status", "profit") == (
        games.AWAY,
        1.68,
        41.68,
        "win",
        58.32,
    )
    assert row["clv_pct"] == pytest.approx(100 * (50 / 41.68 - 1), abs=1e-4)


def test_a_sale_closes_the_oldest_lots_and_cannot_exceed_them(desk, kalshi):
    for minutes, price in ((-90, 0.3), (-80, 0.4)):
        log(desk, market_id=TICKER, size=10, price=price, fee=0, placed_at=at(minutes))
    sale = {"market_id": TICKER, "side": "sell", "price": 0.5, "fee": 0.3}

    log(desk, **sale, size=15)

    assert [some(it, "status", "open_size", "profit") for it in bets(desk)] == [
        ("cashed_out", 0, 1.8),
        ("open", 5, 0.4),
    ]
    assert "Only 5 of this outcome" in desk.call("log_bet", **sale, size=6)["message"]


@pytest.mark.anyio
async def test_an_agent_logs_a_bet_and_asks_how_it_is_doing(desk, bet):
    async with connect_in_process() as client:
        given = {"game": "Foxes @ Gulls", "outcome": "Gulls -3.5", "placed_at": at(-60)}
        await ask(client, "log_bet", **given, odds=-110, stake=110, source="DraftKings")
        answer = await ask(client, "get_bets", odds_format="american")

    assert some(answer["data"][0], "outcome", "odds_american", "profit") == (HOME, -110, 100)


def test_a_namespace_sees_only_its_own_bets_and_only_the_closes_that_it_is_granted(served, bet):
    bet_id = bet("Gulls", note="mine")["bet_id"]
    other, narrow = served.key("other"), served.key(sources=["north"])
    no_bets = served.key(toolsets=["research"])

    assert served.ask(other, "get_bets")["data"] == []
    assert served.ask(other, "log_bet", bet_id=bet_id, status="removed")["error"] == "not_found"
    assert [
        served.ask(key, "get_bets")["data"][0]["clv_basis"] for key in (served.key(), narrow)
    ] == ["quoted", None]
    notes = (
        served.ask(key, "run_sql", sql="SELECT note FROM bets") for key in (narrow, other, no_bets)
    )
    assert [each["data"]["rows"] for each in notes] == [[["mine"]], [], []]


@pytest.mark.one_machine
def test_the_ledger_is_exported_and_backed_up_and_outlives_pruning(desk, bet, tmp_path):
    bet("Gulls", note="=1+1")

    for command in (
        ["export", "bets", "--out", tmp_path / "b.csv"],
        ["prune"],
        ["backup", tmp_path / "copy"],
    ):
        assert (done := run(*map(str, command))).returncode == 0, done.stderr

    (row,) = csv.DictReader((tmp_path / "b.csv").read_text(encoding="utf-8-sig").splitlines())
    assert some(row, "outcome", "profit", "note") == (HOME, "100.0", "'=1+1")
    with Desk(tmp_path / "copy") as copy:
        assert summary(copy)["profit"] == summary(desk)["profit"] == 100
    assert "staked 100.00, profit +100.00" in run("bets").stdout


def test_two_wins_alone_do_not_rule_out_a_loss(desk, bet, tmp_path):
    other = played(desk, tmp_path, (10, 20), home="Quay Terns", away="Moor Hares", key="second")
    bet("Gulls", odds=1.9)
    bet("Hares", odds=1.95, event_id=other)
    of_wins = desk.call("get_bets")["meta"]["summary"]
    bet("Terns", event_id=other)

    assert of_wins["roi_pct"] == 92.5
    # Wilson's interval for two of two begins at 34.24%, which at odds of 1.925 loses 34.1%.
    assert of_wins["roi_interval"][0] == pytest.approx(-34.1, abs=0.1)
    assert desk.call("get_bets")["meta"]["summary"]["roi_interval"][0] < 0


@pytest.mark.parametrize(("by", "title"), [("Book", "FanDuel"), ("market", "Moneyline")])
def test_the_command_names_a_group_as_a_bettor_does(bet, by, title):
    bet("Gulls", source="fanduel")

    assert run("bets", "--group-by", by).stdout.splitlines()[2].split()[0] == title


def test_the_terminal_names_a_bets_game_as_the_scans_do(desk, bet, tmp_path):
    coming = load(
        desk, tmp_path, {at(2990): priced("Quay Terns", "Moor Hares", starts=at(9000), key="next")}
    )
    bet("Gulls")
    bet("Terns", event_id=coming, placed_at=at(2995))

    assert f"{AWAY} @ {HOME}" in run("bets").stdout
    assert "Moor Hares @ Quay Terns" in run("positions").stdout
