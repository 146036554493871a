"""Made-up matches under the headers that football-data.co.uk has used."""

import pytest

from tests.feeds.samples import refused_rows, sheet

MATCH = {
    "Div": "E0",
    "Date": "19/10/2024",
    "Time": "12:30",
    "HomeTeam": "Gulls",
    "AwayTeam": "Foxes",
}
EARLY, LATE = [2.0, 3.5, 3.8], [1.9, 3.6, 4.1]


@pytest.fixture(autouse=True)
def _after_every_match(clock):
    clock.set("2026-06-01T00:00:00Z")


def triple(prefix, odds=EARLY):
    return dict(zip((prefix + side for side in "HDA"), odds, strict=True))


def table(cells, *, without=()):
    cells = {name: value for name, value in (MATCH | cells).items() if name not in without}
    return sheet(",".join(map(str, cells.values())), header=",".join(cells))


def test_a_season_from_before_odds_gives_results_on_date_only_starts(importer):
    content = (
        "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,FTR,,,\r\nE0,14/08/93,Gulls,Foxes,0,3,A\r\n,,\r\n"
    )

    report = importer.take(content)

    event = importer.event()
    assert (report["prices"], report["refused_rows"]) == (0, [])
    assert (event["starts_at"], event["start_is_date_only"]) == ("1993-08-14T22:59:59Z", True)
    assert (event["sport"], event["status"]) == ("soccer_epl", "finished")


@pytest.mark.parametrize(
    ("date", "start"),
    [("19/10/2024", "2024-10-19T11:30:00Z"), ("02/11/24", "2024-11-02T12:30:00Z")],
)
def test_times_are_uk_times_and_the_day_comes_first(importer, date, start):
    importer.take(table({"Date": date}))

    assert importer.event()["starts_at"] == start


def test_a_date_order_meant_for_another_file_does_not_move_matches(importer):
    assert "not mdy" in importer.refusal(table({}), date_order="mdy")


@pytest.mark.parametrize(
    ("date", "last_without", "first_with"),
    [
        ("19/10/2024", "2024-10-18T15:59:59Z", "2024-10-18T16:00:00Z"),
        ("02/12/2024", "2024-11-29T16:59:59Z", "2024-11-29T17:00:00Z"),
        ("05/12/2024", "2024-12-03T12:59:59Z", "2024-12-03T13:00:00Z"),
        ("14/12/2016", "2016-12-13T14:59:59Z", "2016-12-13T15:00:00Z"),
        ("06/12/2024", "2024-12-06T12:29:58Z", "2024-12-06T12:29:59Z"),
    ],
    ids=["Saturday", "Monday", "Thursday", "midweek before 2017", "Friday noon"],
)
def test_early_prices_count_from_the_last_moment_at_which_they_could_have_been_collected(
    importer, date, last_without, first_with
):
    importer.take(table({"Date": date} | triple("B365") | triple("B365C", LATE)))

    assert not importer.ask("get_odds", as_of=last_without)["ok"]
    assert importer.odds(as_of=first_with) == {"bet365": EARLY}


def test_closing_prices_count_from_the_start_and_neither_kind_has_a_time(importer):
    importer.take(table(triple("B365") | triple("B365C", LATE)))

    (quote,) = importer.quotes()
    assert importer.odds(as_of="2024-10-19T11:29:59Z") == {"bet365": EARLY}
    assert importer.odds(as_of="2024-10-19T11:30:00Z") == {"bet365": LATE}
    assert (quote["phase"], quote["timed"], quote["seen_at"]) == ("closing", False, None)
    assert "price times" in [note["what"] for note in importer.ask("get_odds")["missing"]]


def test_early_prices_alone_are_not_called_a_close(importer):
    importer.take(table(triple("B365") | triple("WH"), without=["Time"]))

    fair = importer.ask("get_fair_price")
    assert fair["data"]["phase"] == "pre_game"
    assert {"closing prices", "start time"} <= {note["what"] for note in fair["missing"]}


@pytest.mark.parametrize(("highest", "mean"), [("Max", "Avg"), ("BbMx", "BbAv")])
def test_maximums_averages_and_counts_of_books_do_not_vote(importer, highest, mean):
    books = triple("B365") | triple("WH") | {"Bb1X2": 38, "HS": 12, "AS": 7}
    importer.take(table(books | triple(highest, LATE) | triple(mean, LATE)))

    assert importer.ask("get_fair_price")["data"]["reference"] == ["bet365", "williamhill"]
    assert importer.kept_out() == {"market_maximum": "not_a_book", "market_average": "not_a_book"}


@pytest.mark.parametrize(
    ("date", "kept_out"), [("22/07/2025", {}), ("23/07/2025", {"pinnacle": "stale_feed"})]
)
def test_pinnacle_does_not_vote_from_the_day_that_its_feed_closed(importer, date, kept_out):
    importer.take(table({"Date": date} | triple("PSC") | {"PC>2.5": 1.9, "PC<2.5": 1.95}))

    assert importer.kept_out(market_type="h2h") == kept_out
    assert importer.kept_out(market_type="totals") == kept_out


@pytest.mark.parametrize(
    ("cells", "odds"),
    [
        (triple("BF"), {"betfair_sb_uk": EARLY}),
        (triple("BFD"), {"betfred": EARLY}),
        (triple("VC") | triple("VCC", LATE), {"betvictor": LATE}),
        (triple("P"), {"pinnacle": EARLY}),
        ({"B365CH": 2.0, "B365CD": 3.5, "B36CA": 3.8}, {"bet365": EARLY}),
    ],
)
def test_columns_with_alike_or_misprinted_names_go_to_the_right_book(importer, cells, odds):
    importer.take(table(cells))

    assert importer.odds() == odds


def test_three_columns_with_one_books_name_are_its_home_draw_and_away(importer):
    report = importer.take(table(triple("LB")).replace("LBH,LBD,LBA", "LB,LB,LB"))

    assert importer.odds() == {"ladbrokes": EARLY}
    assert "The columns LB, LB, LB were read as LBH, LBD, LBA." in report["notes"]


def test_columns_of_an_unknown_book_are_named_in_the_report(importer):
    report = importer.take(table(triple("B365") | triple("ZZ")))

    assert "The columns ZZH, ZZD and ZZA name no known book." in report["notes"]


@pytest.mark.parametrize("column", ["B365AH", "BbAHh", "AHh"])
def test_the_handicap_is_the_home_teams_in_every_era(importer, column):
    importer.take(table({column: -0.75, "B365AHH": 1.9, "B365AHA": 2.0}))

    (quote,) = importer.quotes(market_type="spreads")
    assert [(o["line"], o["odds"]) for o in quote["outcomes"]] == [(-0.75, 1.9), (0.75, 2.0)]


def test_the_closing_handicap_has_its_own_line(importer):
    early = {"AHh": -0.5, "PAHH": 1.9, "PAHA": 2.0}
    importer.take(table(early | {"AHCh": -0.75, "PCAHH": 2.05, "PCAHA": 1.85}))

    assert [quote["line"] for quote in importer.quotes(market_type="spreads")] == [-0.75]


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (triple("B365", [2.0, "#", 3.8]), "impossible_price"),
        (triple("B365", [1, 3.5, 3.8]), "impossible_price"),
        (triple("B365", [2.0, "", 3.8]), "incomplete"),
        (triple("B365", [3.0, 3.5, 3.8]), "impossible_margin"),
        ({"AHh": -225, "B365AHH": 1.9, "B365AHA": 2.0}, "impossible_line"),
        ({"AHh": 0.758, "B365AHH": 1.9, "B365AHA": 2.0}, "impossible_line"),
    ],
)
def test_a_junk_cell_costs_one_quote_and_is_traced_to_its_line(importer, cells, reason):
    importer.take(table(cells | triple("WH")))

    (entry,) = importer.health()["refused"]
    assert (entry["reason"], entry["source"], entry["origin_line"]) == (reason, "bet365", 2)
    assert importer.odds(market_type="h2h")["williamhill"] == EARLY


def test_a_new_leagues_file_gives_its_league_and_closing_prices(importer):
    header = "Country,League,Season,Date,Time,Home,Away,HG,AG,Res,PSCH,PSCD,PSCA"
    match = "USA ,MLS ,2012/2013,10/03/2013,23:00,São Gulls ,Foxes,2,0,H,1.9,3.6,4.1"

    importer.take(sheet(match, header=header).encode("cp1252"))

    assert (importer.event()["sport"], importer.event()["home"]) == ("soccer_usa_mls", "São Gulls")
    assert importer.odds() == {"pinnacle": LATE}


def test_a_fixture_is_upcoming_and_then_the_same_event_in_the_seasons_file(importer, clock):
    clock.set("2024-10-18T12:00:00Z")
    importer.take(table(triple("B365") | triple("B365C", [""] * 3)), "fixtures.csv")
    assert (importer.event()["status"], importer.odds()) == ("upcoming", {"bet365": EARLY})

    clock.set("2024-10-21T12:00:00Z")
    importer.take(table({"FTHG": 1, "FTAG": 0} | triple("B365") | triple("B365C", LATE)))
    assert (importer.event()["status"], importer.odds()) == ("finished", {"bet365": LATE})


def test_closing_prices_of_a_match_to_come_are_refused_once_for_their_row(importer, clock):
    clock.set("2024-10-18T18:00:00Z")

    report = importer.take(table(triple("B365") | triple("B365C") | {"PC>2.5": 2, "PC<2.5": 2}))

    assert refused_rows(report) == [(2, "it has closing prices for a match that had not begun")]
    assert importer.odds() == {"bet365": EARLY}


def test_the_league_comes_from_the_rows_and_not_from_the_files_name(importer):
    importer.take(table({"Div": "SP1"}), "SP2.csv")

    assert importer.event()["sport"] == "soccer_spain_la_liga"


def test_junk_and_shifted_rows_are_refused_and_the_rest_is_kept(importer):
    junk = ",,,,,#REF!,,\nE0,31/02/2024,15:00,A,B,2,3,4\nE0,20/10/2024,15:00,A,B,9,2,3,4\n"

    report = importer.take(table(triple("B365")) + junk)

    assert refused_rows(report) == [
        (3, "it lacks a division, a date or a team"),
        (4, "31/02/2024 15:00 is not a date"),
        (5, "it has more cells than the header, so its columns have shifted"),
    ]
    assert importer.odds() == {"bet365": EARLY}
