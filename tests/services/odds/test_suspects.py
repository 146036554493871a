"""A quote that is grossly at odds with the rest is kept out and named, in every tool."""

import csv
from pathlib import Path

import pytest

from tests.support.clock import at
from tests.support.gate import Gate
from tests.support.payloads import AWAY, HOME, game, h2h, load, load_table, market, spread, total

CASES = Path(__file__).parent / "cases"
RIGHT, SWAPPED = h2h(1.25, 4.2), h2h(4.2, 1.25)


def suspects(answer):
    return {note["what"] for note in answer["missing"] if note.get("reason") == "suspect"}


def import_case(desk, path):
    assert desk.import_file(path)["ok"]
    return desk.call("list_events")["data"][0]["event_id"]


def field(**changes):
    prices = {"Ash": 2.5, "Birch": 3.5, "Cedar": 4.5, "Elm": 9, "Fir": 21, "Oak": 26, "Yew": 151}
    return market("outrights", *(prices | changes).items())


@pytest.fixture
def kept_out(desk, tmp_path):
    """Import one snapshot, and return the sources that `get_odds` shows as suspect."""

    def find(books, *, seen=-31, **details):
        event_id = load(desk, tmp_path, {at(seen): game(books, **details)})
        rows = desk.call("get_odds", event_id=event_id, market_type="all", limit=100)["data"]
        assert {row["source"] for row in rows} == set(books)
        assert {row["kept_out"] for row in rows} <= {None, "suspect"}
        return {row["source"] for row in rows if row["kept_out"]}

    return find


@pytest.fixture
def swapped(desk, clock):
    clock.set("2025-03-09T19:00:00Z")
    return import_case(desk, CASES / "swapped_sides.csv")


def test_a_swapped_book_does_not_vote_and_is_named_with_its_price(desk, swapped):
    answer = desk.call("get_fair_price", event_id=swapped)

    assert answer["data"]["reference"] == ["pinnacle", "unibet"]
    assert answer["data"]["outcomes"][0]["probability"] == pytest.approx(0.9022, abs=0.0001)
    (note,) = answer["missing"]
    assert (note["what"], note["reason"]) == ("betway", "suspect")
    assert "betway has Valley Foxes at 1.09, but pinnacle has 26 and unibet has 23" in note["why"]


def test_a_swapped_book_is_no_edge_and_no_best_price(desk, swapped):
    outliers = desk.call("find_outliers", event_id=swapped, min_edge_pct=0)
    consensus = desk.call("get_consensus", event_id=swapped)
    board = desk.call("get_board", event_id=swapped)
    moves = desk.call("get_opening_closing", event_id=swapped, outcome="home", odds=1.2)

    assert outliers["data"] == []
    assert consensus["data"][0]["outcomes"][0]["best_odds"] == 1.1
    assert [offer["odds"] for offer in board["data"]["outcomes"][0]["offers"]] == [1.1, 1.09]
    assert moves["data"]["fair"]["closing"]["reference"] == ["pinnacle", "unibet"]
    assert [suspects(each) for each in (outliers, consensus, board, moves)] == [{"betway"}] * 4


def test_the_ticks_and_the_health_report_mark_a_swapped_book(desk, swapped):
    ticks = desk.call("get_ticks", event_id=swapped)["data"]
    (refused,) = desk.call("get_pipeline_health", reason="suspect")["data"]["refused"]

    assert {tick["source"]: tick["kept_out"] for tick in ticks} == {
        "betway": "suspect",
        "pinnacle": None,
        "unibet": None,
    }
    assert refused["source"] == "betway"


def test_an_export_leaves_a_swapped_book_out_and_names_it(desk, swapped, tmp_path):
    report = desk.export_fair_prices(tmp_path / "closes.csv")["data"]

    rows = csv.DictReader((tmp_path / "closes.csv").read_text().splitlines())
    assert {row["source_count"] for row in rows} == {"2"}
    assert [(each["event_id"], each["what"]) for each in report["suspects"]] == [
        (swapped, "betway")
    ]


@pytest.mark.parametrize("tool", ["get_fair_price", "get_board"])
def test_two_books_that_contradict_each_other_give_no_fair_price(desk, clock, tmp_path, tool):
    clock.set("2025-03-09T19:00:00Z")
    lines = (CASES / "swapped_sides.csv").read_text().splitlines(keepends=True)
    (tmp_path / "two.csv").write_text("".join(line for line in lines if "Unibet" not in line))

    answer = desk.call(tool, event_id=import_case(desk, tmp_path / "two.csv"))

    assert answer["error"] == "insufficient_reference"
    assert "betway has Valley Foxes at 1.09, but pinnacle has 26" in answer["message"]
    assert suspects(answer) == {"betway", "pinnacle"}


@pytest.mark.parametrize(
    ("books", "expected"),
    [
        ({"a": RIGHT, "b": RIGHT, "c": SWAPPED, "d": SWAPPED}, "abcd"),
        ({"a": RIGHT, "b": RIGHT, "c": RIGHT, "d": SWAPPED, "e": SWAPPED}, "de"),
    ],
)
def test_only_a_majority_stands(kept_out, books, expected):
    assert kept_out(books) == set(expected)


def test_one_companys_sites_cannot_outvote_two_other_books(kept_out):
    sites = dict.fromkeys(["unibet_nl", "unibet_se", "unibet_fr"], SWAPPED)

    assert kept_out({"a": RIGHT, "b": RIGHT} | sites) == set(sites)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        pytest.param(h2h(1.72, 2.15), h2h(2.15, 1.72), id="a narrow favourite swapped"),
        pytest.param(h2h(1.01, 21), h2h(21, 1.01), id="a huge favourite swapped"),
        pytest.param(h2h(2.2, 3.3, 3.4), h2h(3.3, 2.2, 3.4), id="home and away of three"),
        pytest.param(h2h(1.5, 7.5, 3.8), h2h(1.5, 3.8, 7.5), id="draw and away"),
        pytest.param(h2h(1.09, 23, 10), h2h(1.09, 230, 10), id="a slipped decimal"),
        pytest.param(total(44.5, 1.65, 2.25), total(44.5, 2.25, 1.65), id="over and under"),
        pytest.param(total(44.5), total(445), id="a slipped total"),
        pytest.param(spread(-1.5, 2.6, 1.5), spread(-1.5, 1.5, 2.6), id="a spread's prices"),
        pytest.param(spread(-3), spread(3), id="a spread's teams"),
        pytest.param(spread(-3.5), spread(-35), id="a slipped handicap"),
        pytest.param(field(), field(Birch=21, Fir=3.5), id="two runners"),
        pytest.param(field(), field(Oak=260), id="a runner's slipped decimal"),
    ],
)
def test_each_kind_of_gross_error_is_suspect(kept_out, usual, odd):
    assert kept_out({"a": usual, "b": usual, "odd": odd}) == {"odd"}


def test_a_run_line_with_the_wrong_sign_is_suspect_and_a_true_one_is_not(kept_out):
    books = dict.fromkeys("abc", spread(-1.5, 2.6, 1.5))
    books |= {"true": spread(1.5, 1.5, 2.6), "odd": spread(2.5, 2.6, 1.5)}

    assert kept_out(books, sport="baseball_mlb") == {"odd"}


def test_two_books_on_each_side_of_a_wide_spread_give_no_fair_price(desk, tmp_path):
    books = dict.fromkeys("ab", spread(-7)) | dict.fromkeys("cd", spread(7))
    event_id = load(desk, tmp_path, {at(-31): game(books)})

    answer = desk.call("get_fair_price", event_id=event_id, market_type="spreads", line=7)

    assert f"c has {HOME} 7 at 1.91, but a has -7 at 1.91" in answer["message"]


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        pytest.param(h2h(1.9, 1.9), h2h(2.5, 1.55), id="a first mover"),
        pytest.param(h2h(1.01, 17), h2h(1.002, 81), id="a long shot"),
        pytest.param(field(), field(Yew=1001), id="a rank outsider"),
        pytest.param(spread(-1), spread(1), id="either side of a pick'em"),
        pytest.param(spread(-3), spread(-9), id="a line that moved on news"),
        pytest.param(spread(-3), spread(7.5, 1.25, 4), id="an alternate line"),
    ],
)
def test_an_honest_difference_is_not_suspect(kept_out, usual, other):
    assert kept_out({"a": usual, "b": usual, "other": other}) == set()


def test_in_play_a_book_that_reacts_first_stands_and_a_swapped_one_does_not(kept_out, clock):
    clock.set(at(40))
    books = dict.fromkeys("abc", RIGHT) | {"first": h2h(2.1, 1.75), "odd": SWAPPED}

    assert kept_out(books, seen=40) == {"odd"}


def test_a_swapped_opening_price_is_not_a_move(desk, tmp_path):
    books = dict.fromkeys("abc", RIGHT)
    event_id = load(desk, tmp_path, {at(-90): game(books | {"c": SWAPPED}), at(-40): game(books)})

    answer = desk.call("get_opening_closing", event_id=event_id, sources="c")

    assert answer["data"]["sources"][0]["opening"]["at"] == at(-40)
    assert suspects(answer) == {"c"}


def test_a_contradiction_at_the_start_leaves_no_close(desk, clock, tmp_path):
    clock.set(at(300))
    agreed, split = {"a": RIGHT, "b": RIGHT}, {"a": RIGHT, "b": SWAPPED}
    event_id = load(desk, tmp_path, {at(-10): game(agreed), at(-1): game(split)})

    answer = desk.call("get_fair_price", event_id=event_id)

    assert answer["data"]["phase"] == "pre_game"
    assert "the last prices contradict each other" in answer["missing"][0]["why"]


def test_a_suspect_is_named_however_many_other_quotes_are_kept_out(desk, tmp_path):
    old = {f"old{number}": h2h(1.25, 4.2, seen=at(-90)) for number in range(12)}
    books = old | {"a": RIGHT, "b": RIGHT, "z": SWAPPED}

    answer = desk.call("get_fair_price", event_id=load(desk, tmp_path, {at(-31): game(books)}))

    assert suspects(answer) == {"z"}


def test_the_gate_takes_no_reference_from_books_that_contradict_each_other(desk, context, tmp_path):
    gate = Gate(desk, context, tmp_path)
    gate.price({"a": RIGHT, "b": SWAPPED})

    answer = gate.propose()

    assert answer["error"] == "insufficient_reference"
    assert "contradict each other" in answer["message"]


@pytest.mark.parametrize("counted", ["d,e", "a,b,d,e"])
def test_books_that_the_gate_does_not_count_can_only_refuse_a_reference(
    monkeypatch, request, tmp_path, counted
):
    monkeypatch.setenv("ODDSDESK_GATE_REFERENCE_BOOKS", counted)
    gate = Gate(request.getfixturevalue("desk"), request.getfixturevalue("context"), tmp_path)
    gate.price(dict.fromkeys("abc", RIGHT) | dict.fromkeys("de", SWAPPED))

    answer = gate.propose(boosted_odds=4.5)

    assert (answer["error"], suspects(answer)) == ("insufficient_reference", {*counted.split(",")})


def test_a_spread_with_one_sign_on_both_sides_is_kept_out_for_that(desk, clock):
    clock.set("2025-03-09T19:00:00Z")
    event_id = import_case(desk, CASES / "same_sign_spread.csv")

    answer = desk.call("get_fair_price", event_id=event_id, market_type="spreads")

    assert answer["error"] == "insufficient_reference"
    assert {note["reason"] for note in answer["missing"]} == {"same_sign"}
    assert set(desk.call("get_pipeline_health")["data"]["refused_by_reason"]) == {"same_sign"}


def test_a_spread_whose_sides_have_different_handicaps_is_only_incomplete(desk, tmp_path):
    rows = [f"a,spreads,{HOME},-3.5,1.9", f"a,spreads,{AWAY},4.5,1.9"]

    answer = desk.call("get_odds", event_id=load_table(desk, tmp_path, rows), market_type="spreads")

    assert {row["kept_out"] for row in answer["data"]} == {"incomplete"}
