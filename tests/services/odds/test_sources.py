"""One source under many names, the caveats on its prices, and names that mean no source."""

from pathlib import Path

import pytest

from oddsdesk.model.quotes import Quote
from oddsdesk.model.sources import source_key
from oddsdesk.pricing.screening import screen
from tests.support.clock import at
from tests.support.gate import Gate
from tests.support.payloads import game, h2h, load, load_table

CASES = Path(__file__).parent / "cases"


def rows_of(*names, home=1.9, away=1.9):
    return [f"{n},h2h,{price}" for n in names for price in (f"home,,{home}", f"away,,{away}")]


def codes(row):
    return [caveat["code"] for caveat in row["caveats"]]


def test_one_book_in_two_spellings_is_one_book(desk, clock):
    clock.set("2025-09-21T16:55:00Z")
    desk.import_file(CASES / "one_book_two_spellings.csv")
    event_id = desk.call("list_events")["data"][0]["event_id"]

    assert "this has 1 (fanduel)" in desk.call("get_fair_price", event_id=event_id)["message"]
    for name in ("FanDuel", "fanduel_sportsbook"):
        rows = desk.call("get_odds", event_id=event_id, sources=name)["data"]
        assert [row["source"] for row in rows] == ["fanduel"]


@pytest.mark.parametrize(
    "names",
    [
        ("FanDuel", "FAN DUEL", "FanDuelSportsbook", "www.fanduel.com", "FanDuel (NJ)", "FD"),
        ("draftkings", "Draft Kings Sportsbook - New York", "DraftKings Ontario"),
        ("williamhill_us", "Caesars Sportsbook", "Caesars Sportsbook & Casino NV"),
        ("hardrockbet_az", "Hard Rock Bet", "Hard Rock Sportsbook FL"),
        ("bovada", "Bovada.lv", "Bodog"),
        ("sport888", "888 Sport UK", "888sport.com"),
        ("skybet", "skybet.co.uk"),
        ("Acme Bet", "AcmeBet", "acmebet.com", "Acme Bet Sportsbook PA"),
    ],
)
def test_every_usual_spelling_shares_one_vote(desk, tmp_path, names):
    event_id = load_table(desk, tmp_path, rows_of(*names, "Pinnacle"))

    assert len(desk.call("get_fair_price", event_id=event_id)["data"]["reference"]) == 2
    assert len({row["operator"] for row in desk.call("list_sources")["data"]}) == 2


def test_similar_names_of_different_sources_vote_apart(desk, tmp_path):
    names = ("Betfair Sportsbook", "Betfair Exchange", "William Hill", "Caesars", "BetUS", "Bet A")
    event_id = load_table(desk, tmp_path, rows_of(*names))

    assert len(desk.call("get_fair_price", event_id=event_id)["data"]["reference"]) == len(names)


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("Fanduel Sportsbook", "fanduel_sportsbook"),
        ("Boyle Sports", "boyle_sports"),
        ("Polymarket US", "polymarket_us"),
        ("William Hill", "williamhill"),
    ],
)
def test_a_name_is_stored_under_the_key_that_older_rows_and_grants_have(typed, key):
    assert source_key(typed) == key


def test_rows_stored_as_a_books_are_judged_by_what_their_source_is_now():
    stored = [
        Quote(source=source, seen_at=0, outcomes=("home", "away"), odds=(1.6, 1.6))
        for source in ("betdaq", "underdog_fantasy", "fanduel_sportsbook")
    ]

    verdicts = screen(stored, starts_at=1, sport="basketball_nba", market_type="h2h")

    assert verdicts.reasons == ["impossible_margin", "not_a_book", None]


@pytest.mark.parametrize("house", ["betonline_group", "BetOnline.ag", "LowVig Sportsbook"])
def test_the_house_never_counts_under_any_of_its_names(monkeypatch, request, tmp_path, house):
    monkeypatch.setenv("ODDSDESK_GATE_HOUSE_SOURCES", house)
    gate = Gate(request.getfixturevalue("desk"), request.getfixturevalue("context"), tmp_path)
    gate.price(dict.fromkeys(["a", "b", "lowvig"], h2h(1.9, 1.9)))

    assert gate.propose()["missing"] == [
        {"what": "lowvig", "why": "the house's own prices never count"}
    ]


def test_a_later_price_replaces_an_earlier_one_in_another_spelling(desk, tmp_path):
    load_table(desk, tmp_path, rows_of("Fanduel Sportsbook", home=2.1, away=1.75), seen=at(-35))
    event_id = load_table(desk, tmp_path, rows_of("FanDuel", "Pinnacle"))

    (move,) = desk.call("get_opening_closing", event_id=event_id, sources="FD")["data"]["sources"]

    assert desk.call("find_outliers", min_edge_pct=0)["data"] == []
    assert [move[end]["outcomes"][0]["odds"] for end in ("opening", "latest")] == [2.1, 1.9]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Betdaq", ["before_commission"]),
        ("Sporttrade NJ", ["before_commission"]),
        ("Ladbrokes Exchange", ["before_commission"]),
        ("Acme Exchange", ["before_commission", "unknown_source"]),
        ("Polymarket US", ["before_fees"]),
        ("Robinhood", ["before_fees"]),
        ("FanDuel Predicts", ["before_fees"]),
    ],
)
def test_a_source_that_charges_a_fee_never_leads_a_board(desk, tmp_path, name, expected):
    rows = rows_of("Pinnacle", "FanDuel") + rows_of(name, home=2.1, away=1.85)
    event_id = load_table(desk, tmp_path, rows)

    *books, last = desk.call("get_board", event_id=event_id)["data"]["outcomes"][0]["offers"]
    (outlier,) = desk.call("find_outliers", min_edge_pct=0)["data"]
    (consensus,) = desk.call("get_consensus", event_id=event_id)["data"]
    (own,) = desk.call("get_odds", event_id=event_id, sources=[source_key(name)])["data"]

    assert (last["quoted_odds"], last["odds"], last["edge_pct"]) == (2.1, None, None)
    assert [codes(book) for book in books] == [[], []]
    assert [codes(row) for row in (last, outlier, consensus["outcomes"][0], own)] == [expected] * 4


def test_an_unknown_source_has_a_caveat(desk, tmp_path):
    rows = rows_of("Pinnacle", "FanDuel") + rows_of("Corner Shop", home=2.1, away=1.8)

    board = desk.call("get_board", event_id=load_table(desk, tmp_path, rows))["data"]

    best = board["outcomes"][0]["offers"][0]
    assert (best["source"], best["odds"], codes(best)) == ("corner_shop", 2.1, ["unknown_source"])


@pytest.mark.parametrize(("minutes_old", "expected"), [(10, []), (6336, ["stale"])])
def test_an_old_price_is_flagged_wherever_it_is_shown(desk, tmp_path, minutes_old, expected):
    books = dict.fromkeys(["pinnacle", "fanduel"], h2h(1.9, 1.9)) | {"bovada": h2h(2.15, 1.75)}
    event_id = load(desk, tmp_path, {at(-30 - minutes_old): game(books)})

    (outlier,) = desk.call("find_outliers", min_edge_pct=0)["data"]
    (consensus,) = desk.call("get_consensus", event_id=event_id)["data"]
    offer = desk.call("get_board", event_id=event_id)["data"]["outcomes"][0]["offers"][0]

    assert outlier["stale"] == bool(expected)
    assert [codes(row) for row in (outlier, consensus["outliers"][0], offer)] == [expected] * 3


@pytest.fixture
def event_id(desk, tmp_path):
    return load_table(desk, tmp_path, rows_of("Pinnacle", "FanDuel"))


@pytest.mark.parametrize(
    "tool", ["find_outliers", "get_consensus", "get_fair_price", "get_board", "get_opening_closing"]
)
def test_an_unknown_reference_is_refused_with_the_nearest_name(desk, event_id, tool):
    answer = desk.call(tool, event_id=event_id, reference="pinacle")

    assert answer["error"] == "insufficient_reference"
    assert answer["alternatives"][0] == {"source": "pinnacle"}


def test_a_scan_and_an_export_refuse_an_unknown_reference(desk, event_id, tmp_path):
    scan = desk.call("find_outliers", reference="pinacle")
    export = desk.export_fair_prices(tmp_path / "closes.csv", reference="pinacle")

    assert "'pinacle'" in scan["message"]
    assert "'pinacle'" in export["message"]


def test_a_reference_that_can_price_nothing_is_refused(desk, event_id):
    answer = desk.call("find_outliers", reference="pinnacle,bet365")

    assert answer["error"] == "insufficient_reference"
    assert answer["missing"][0]["what"] == "bet365"


@pytest.mark.parametrize(
    "tool",
    ["find_outliers", "get_odds", "get_board", "get_ticks", "get_snapshot", "get_opening_closing"],
)
def test_sources_that_are_all_unknown_are_refused(desk, event_id, tool):
    answer = desk.call(tool, event_id=event_id, sources="pinacle", as_of=at(-30))

    assert answer["error"] == "not_found"
    assert answer["alternatives"][0] == {"source": "pinnacle"}


def test_a_source_that_only_lacks_this_game_is_named_in_missing(desk, event_id, tmp_path):
    load_table(desk, tmp_path, rows_of("Corner Shop"), starts=at(5000))

    answer = desk.call("get_odds", event_id=event_id, sources="Corner Shop")

    assert (answer["data"], answer["missing"][0]["what"]) == ([], "corner shop")
