"""Tables in other people's layouts. Every price here is made up."""

import json
import random
from datetime import date, datetime, time
from pathlib import Path

import duckdb
import openpyxl
import pytest
import xlwt

from oddsdesk.feeds.formats import spill
from oddsdesk.services.ingest import captures
from tests.feeds.samples import every_answer, pair, refused_rows, sheet
from tests.support.clock import at
from tests.support.programs import run

CASES = Path(__file__).parent / "cases"
GULLS, FOXES = "Harbour Gulls", "Valley Foxes"
NFL_AT_A_BOOK = {"sport": "NFL", "source": "Bovada"}
WINNER = {("h2h", None): [1.666667, 2.3]}


@pytest.fixture(autouse=True)
def _after_every_game(clock):
    clock.set("2025-12-01T00:00:00Z")


def held(desk, event=None):
    """Each source's prices by market type and the home side's line."""
    events = [event] if event else desk.call("list_events")["data"]
    found = {}
    for each in events:
        for market_type in ("h2h", "spreads", "totals", "h2h_h1"):
            answer = desk.call("get_odds", event_id=each["event_id"], market_type=market_type)
            for quote in answer.get("data", ()):
                assert quote["kept_out"] is None
                odds = [outcome["odds"] for outcome in quote["outcomes"]]
                found.setdefault(quote["source"], {})[market_type, quote["line"]] = odds
    return found


def score_of(event):
    return event.get("home_score"), event.get("away_score")


def case(importer, name, **constants):
    report = importer.take((CASES / name).read_bytes(), name, set=constants)
    assert report["refused_rows"] == []
    return report


NFLVERSE = WINNER | {("spreads", -3): [1.869565, 1.952381], ("totals", 43.5): [1.925926, 1.892857]}
HARVESTED = {
    "betclic_fr": {("h2h", None): [1.8, 3.6, 4.4], ("totals", 2.5): [1.9, 1.88]},
    "winamax": {("h2h", None): [1.83, 3.5, 4.3], ("totals", 2.5): [1.92, 1.86]},
}
RIGHT = {
    "row_a_book.csv": (
        {},
        {
            "draftkings": {("h2h", None): [1.8, 3.6, 4.4]},
            "fanduel": {("h2h", None): [1.83, 3.5, 4.3]},
        },
    ),
    "column_a_book.csv": (
        {},
        {"unibet": {("h2h", None): [1.62, 2.3]}, "pinnacle": {("h2h", None): [1.65, 2.36]}},
    ),
    "away_at_home.csv": (
        {"sport": "NBA", "start": "2025-09-08 17:00"},
        {"draftkings": {("h2h", None): [1.65, 2.3]}, "fanduel": {("h2h", None): [1.68, 2.26]}},
    ),
    "row_a_team_home_flag.csv": (NFL_AT_A_BOOK, {"bovada": WINNER}),
    "row_a_team_matchup.csv": (
        NFL_AT_A_BOOK | {"home_side": "first"},
        {"bovada": {("h2h", None): [1.714286, 2.2]}},
    ),
    "nflverse_games.csv": ({}, {"nflverse": NFLVERSE}),
    "nflverse_closing_lines.csv": ({}, {"nflverse": NFLVERSE}),
    "sportsbook_reviews.csv": (
        {"sport": "NBA", "season": "2023-24"},
        {"sportsbook_reviews": WINNER},
    ),
    "tennis_data.csv": (
        {},
        {"bet365": {("h2h", None): [1.57, 2.38]}, "pinnacle": {("h2h", None): [1.61, 2.47]}},
    ),
    "aussportsbetting.csv": (
        NFL_AT_A_BOOK,
        {
            "bovada": {
                ("h2h", None): [1.65, 2.3],
                ("spreads", -3): [1.87, 1.95],
                ("totals", 43.5): [1.93, 1.89],
            }
        },
    ),
    "oddsharvester.csv": ({}, HARVESTED),
    "oddsharvester.json": ({}, HARVESTED),
}


@pytest.mark.parametrize("name", RIGHT)
def test_each_shape_gives_its_prices_home_first(importer, desk, name):
    constants, right = RIGHT[name]

    case(importer, name, **constants)

    assert held(desk) == right


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("no_teams.csv", ["--map home=COLUMN", "--set sport=", "--set starts_at="]),
        ("no_start.csv", ["--set starts_at=", "observed_at in 'snapshot_ts'"]),
        ("no_game.csv", ["--map game=COLUMN", "subject in 'player_name'"]),
        ("row_a_game.csv", ["--set source=", "Not used: 'market_home_prob'"]),
        ("row_a_team_matchup.csv", ["--set home_side=first"]),
        ("sportsbook_reviews.csv", ["--set season=", "--set sport="]),
    ],
)
def test_a_refusal_names_what_was_found_and_the_options_to_add(importer, name, options):
    message = importer.refusal((CASES / name).read_bytes())

    assert [each for each in options if each not in message] == []


@pytest.mark.parametrize(
    ("name", "starts_at", "score"),
    [
        ("nflverse_games.csv", "2024-09-08T17:00:00Z", (24, 17)),
        ("sportsbook_reviews.csv", "2023-10-29T03:59:59Z", (99, 90)),
        ("oddsharvester.json", "2025-03-08T15:00:00Z", (2, 1)),
        ("tennis_data.csv", "2024-06-24T23:59:59Z", (2, 0)),
    ],
)
def test_a_public_set_has_its_start_its_score_and_its_close(importer, name, starts_at, score):
    case(importer, name, **RIGHT[name][0])

    event = importer.event()
    assert (event["starts_at"], score_of(event)) == (starts_at, score)
    assert {quote["phase"] for quote in importer.quotes()} == {"closing"}


def test_a_timed_row_before_the_start_is_the_close(importer):
    case(importer, "side_and_snapshot_time.csv", sport="NFL")

    fair = importer.ask("get_fair_price", market_type="spreads")["data"]
    assert (fair["phase"], round(fair["outcomes"][0]["probability"], 3)) == ("closing", 0.487)
    assert {q["seen_at"] for q in importer.quotes(market_type="totals")} == {"2024-09-08T16:45:00Z"}


def test_a_description_is_the_player_and_a_day_alone_is_no_time(importer):
    case(importer, "props_description.csv", sport="MLB")

    quotes = importer.quotes(market_type="pitcher_strikeouts")
    assert sorted(q["subject"] for q in quotes) == ["Ivo Marsh"] * 2 + ["Tam Reed"] * 2
    assert {(q["timed"], q["kept_out"]) for q in quotes} == {(False, None)}
    assert not importer.ask("get_odds", as_of="2025-09-26T12:00:00Z")["ok"]


def test_an_opening_price_is_kept_beside_the_close(importer):
    case(importer, "aussportsbetting.csv", **NFL_AT_A_BOOK)

    (source,) = importer.ask("get_opening_closing", outcome="home")["data"]["sources"]
    assert [source[when]["outcomes"][0]["odds"] for when in ("opening", "closing")] == [1.72, 1.65]


def test_a_line_with_no_price_is_a_quote_only_at_a_stated_price(importer, desk):
    case(importer, "sportsbook_reviews.csv", sport="NBA", season="2023", odds="-110")

    even = [1.909091] * 2
    assert held(desk) == {
        "sportsbook_reviews": WINNER | {("spreads", -3): even, ("totals", 203): even}
    }


def test_a_season_runs_into_the_next_year_and_baseball_has_its_prices(importer, desk):
    header = "Date,Rot,VH,Team,Pitcher,Final,Open,Close,RunLine,,Open OU,,Close OU,"
    rows = [
        f"{day},{row}"
        for day in (1230, 102)
        for row in (
            "1,V,Fox,A,3,120,130,1.5,-160,8,-105,8.5,100",
            "2,H,Gul,B,5,-140,-150,-1.5,140,8,-115,8.5,-120",
        )
    ]

    importer.take(sheet(*rows, header=header), set={"sport": "MLB", "season": "2023-24"})

    events = desk.call("list_events")["data"]
    assert sorted(each["starts_at"][:10] for each in events) == ["2023-12-31", "2024-01-03"]
    lines = {("spreads", -1.5): [2.4, 1.625], ("totals", 8.5): [2, 1.833333]}
    assert held(desk, events[0]) == {"sportsbook_reviews": WINNER | lines}


def test_the_winner_of_a_tennis_match_is_not_always_at_home(importer):
    text = (CASES / "tennis_data.csv").read_text().replace("Marsh I.", "Zane I.")

    importer.take(text)

    assert (importer.event()["home"], score_of(importer.event())) == (
        "Reed T.",
        (0, 2),
    )
    assert importer.odds()["bet365"] == [2.38, 1.57]


GAME = f"2025-03-09 18:00,{GULLS},{FOXES}"
ONE_GAME = {
    "odds after the side": f"date,home_team,away_team,home_odds,away_odds\n{GAME},-150,130",
    "odds before the side": f"StartTimeUTC,HomeTeam,AwayTeam,OddsHome,OddsAway\n{GAME},-150,130",
    "capitals run together": f"GAMEDATE,HOMETEAM,VISITOR,HOMEML,AWAYML\n{GAME},\u2212150,+130",
    "numbered sides": f"kickoff,team1,team2,1,2\n{GAME},-150,130",
    "two notations": f"start,home,away,home_decimal,away_decimal,home_american,away_american\n{GAME},1.67,2.3,-150,130",  # noqa: E501
    "a day and a time": f"date,time_et,match,home_ml,away_ml\n2025-03-09,2:00 PM,{FOXES} at {GULLS},-150,130",  # noqa: E501
    "a zone in the time": f"start,fixture,home_ml,away_ml\n2025-03-09 14:00 ET,{GULLS} v {FOXES},-150,130",  # noqa: E501
    "a marked opponent": f"start,team,opp,ml,opp_ml\n2025-03-09 18:00,{FOXES},@{GULLS},130,-150",
    "rows of one id": f"id,start,team,side,price\n7,{at(0)},{FOXES},away,130\n7,{at(0)},{GULLS},home,-150",  # noqa: E501
    "rows in pairs": f"start,team,H/A,moneyline\n{at(0)},{FOXES},A,130\n{at(0)},{GULLS},H,-150",
    "a result beside the side": f"start,home,away,side,outcome,odds\n{GAME},home,win,-150\n{GAME},away,loss,130",  # noqa: E501
    "a model beside the odds": f"start,home,away,model_home_odds,home_odds,away_odds,wind\n{GAME},-300,-150,130,7",  # noqa: E501
}


@pytest.mark.parametrize("layout", ONE_GAME)
def test_one_game_is_the_same_in_every_layout(importer, desk, layout):
    report = importer.take(ONE_GAME[layout] + "\n", set=NFL_AT_A_BOOK)

    event = importer.event()
    assert (event["home"], event["starts_at"], report["refused_rows"]) == (GULLS, at(0), [])
    assert held(desk) == {"bovada": WINNER}


def test_books_markets_and_periods_are_read_from_the_names_of_columns(importer, desk):
    header = (
        "league,start,home,away,dk_spread,dk_spread_home_odds,dk_spread_away_odds,"
        "pinnacle_over_2.5,pinnacle_under_2.5,pinnacle_1h_home_ml,pinnacle_1h_away_ml"
    )

    importer.take(sheet(f"NHL 2024/25,{GAME},-1.5,150,-170,1.9,1.95,1.8,2.1", header=header))

    assert importer.event()["sport"] == "icehockey_nhl"
    assert held(desk) == {
        "draftkings": {("spreads", -1.5): [2.5, 1.588235]},
        "pinnacle": {("totals", 2.5): [1.9, 1.95], ("h2h_h1", None): [1.8, 2.1]},
    }


def test_a_line_may_be_part_of_the_outcome_or_the_market(importer, desk):
    rows = [
        f"{GAME},Point Spread,{GULLS} -3.5,1.9",
        f"{GAME},Point Spread,{FOXES} +3.5,1.95",
        *(f"{GAME},Over/Under 44.5,{side},1.91" for side in ("Over", "Under")),
    ]

    importer.take(sheet(*rows, header="start,home,away,bet_type,pick,price"), set=NFL_AT_A_BOOK)

    assert held(desk)["bovada"] == {("spreads", -3.5): [1.9, 1.95], ("totals", 44.5): [1.91, 1.91]}


SPREADS = "date,home,away,home_ml,away_ml,spread,home_spread_odds,away_spread_odds"


@pytest.mark.parametrize("sign", [1, -1])
def test_the_moneylines_show_whose_handicap_a_lone_spread_is(importer, desk, sign):
    importer.take(sheet(f"{GAME},-150,130,{3 * sign},-110,-110", header=SPREADS), set=NFL_AT_A_BOOK)

    assert ("spreads", -3) in held(desk)["bovada"]


def test_a_spread_that_is_always_the_favourites_is_refused(importer):
    rows = f"{GAME},-150,130,-3,-110,-110", "2025-03-02,Ants,Bees,200,-240,-6,-110,-110"

    assert "neither always" in importer.refusal(sheet(*rows, header=SPREADS), set=NFL_AT_A_BOOK)


def test_an_unknown_column_of_times_must_be_named_or_set_aside(importer):
    table = sheet(f"{GAME},-150,130,{at(-90)}", header="start,home,away,home_ml,away_ml,wann")

    assert "--map observed_at=wann" in importer.refusal(table, set=NFL_AT_A_BOOK)
    aside = importer.take(table, set=NFL_AT_A_BOOK, map=["ignore=wann"], dry_run=True)
    importer.take(table, set=NFL_AT_A_BOOK, map={"observed_at": "wann"})
    assert aside["sample"][0]["observed_at"] is None
    assert importer.quotes()[0]["seen_at"] == at(-90)


def test_an_unknown_column_of_players_must_be_named(importer):
    rows = (f"{GAME},points,{name},20.5,-110,-110" for name in ("Ivo Marsh", "Tam Reed"))
    table = sheet(*rows, header="start,home,away,market,who,line,over,under")

    assert "--map subject=who" in importer.refusal(table, set=NFL_AT_A_BOOK)


def test_any_column_can_be_named_and_so_can_an_unknown_book(importer, desk):
    table = sheet(f"{GAME},-150,130", header="Anstoß,Heim,Gast,Q1x,Q2x")
    names = ["start=Anstoß", "home=Heim", "away=Gast", "acme_home_odds=Q1x", "acme_away_odds=Q2x"]

    importer.take(table, set=["sport=NFL"], map=names)

    assert held(desk) == {"acme": WINNER}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"map": {"odds": "Cost"}}, "has no column 'Cost'"),
        ({"map": {"colour": "odds"}}, "cannot take --map colour"),
        ({"set": {"colour": "red"}}, "cannot take --set colour"),
        ({"sheet": "Odds"}, "is no workbook"),
    ],
)
def test_an_option_that_does_not_fit_the_table_is_refused(importer, options, cause):
    assert cause in importer.refusal(sheet(*pair(1.8, 2.05)), **options)


def test_a_score_seen_in_play_or_before_the_game_is_not_the_result(importer):
    rows = (f"{GAME},{at(minute)},-150,130,{score}" for minute, score in ((-5, "0,0"), (40, "7,3")))
    header = "start,home,away,fetched_at,home_ml,away_ml,home_score,away_score"

    importer.take(sheet(*rows, header=header), set=NFL_AT_A_BOOK)

    assert score_of(importer.event()) == (None, None)


NAMES = ["league", "date", "time", "home", "away", "book", "home_odds", "away_odds", "fetched_utc"]
VALUES = [
    "NFL",
    date(2025, 3, 9),
    time(18),
    GULLS,
    FOXES,
    "Bovada",
    -150.0,
    130,
    datetime.fromisoformat("2025-03-09"),
]


def as_xlsx(path, titles=("Odds",)):
    book = openpyxl.Workbook()
    book.active.append(["Notes for readers"])
    for title in titles:
        page = book.create_sheet(title)
        for row in (["Week 10"], [], NAMES, VALUES):
            page.append(row)
    book.save(path)


def as_xls(path):
    book = xlwt.Workbook()
    page, dated = book.add_sheet("Odds"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for column, (name, value) in enumerate(zip(NAMES, VALUES, strict=True)):
        page.write(0, column, name)
        page.write(1, column, value, *[dated] * isinstance(value, date | time))
    book.save(path)


def as_parquet(path):
    columns = ", ".join(f'? AS "{name}"' for name in NAMES)
    duckdb.connect().sql(f"SELECT {columns}", params=VALUES).write_parquet(str(path))


def as_json(shape, encoding="utf-8"):
    record = dict(zip(NAMES, VALUES, strict=True))
    record["odds"] = {side: record.pop(f"{side}_odds") for side in ("home", "away")}
    text = json.dumps(record, default=str)
    return lambda path: path.write_text(shape.replace("*", text), encoding)


CONTAINERS = {
    "xlsx": as_xlsx,
    "xls": as_xls,
    "parquet": as_parquet,
    "a JSON array": as_json("[*]"),
    "JSON in UTF-16": as_json("[*]", "utf-16"),
    "JSON with a byte-order mark": as_json("[*]", "utf-8-sig"),
    "JSON lines": as_json("*\n*\n"),
    "JSON under a key": as_json('{"count": 1, "rows": [*]}'),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_every_container_gives_the_same_quote(importer, desk, tmp_path, kind):
    CONTAINERS[kind](tmp_path / "table")

    importer.take((tmp_path / "table").read_bytes())

    assert (importer.event()["starts_at"], held(desk)) == (at(0), {"bovada": WINNER})
    assert importer.quotes()[0]["seen_at"] == "2025-03-09T00:00:00Z"


@pytest.mark.parametrize("kind", ["xlsx", "xls", "parquet", "a JSON array"])
def test_a_container_that_is_cut_off_is_refused(importer, tmp_path, kind):
    CONTAINERS[kind](tmp_path / "table")
    whole = (tmp_path / "table").read_bytes()

    message = importer.refusal(whole[:-1] if "JSON" in kind else whole[: len(whole) // 2])

    assert "cut off" in message or "cannot be read" in message


def test_one_of_several_sheets_must_be_chosen(importer, tmp_path):
    as_xlsx(tmp_path / "table", ("2024", "Late games"))
    book = (tmp_path / "table").read_bytes()

    assert "'2024', 'Late games'. Choose one with --sheet" in importer.refusal(book)
    assert importer.take(book, sheet="late games")["prices"] == 2


def test_a_table_larger_than_memory_gives_the_same_answers_in_any_order(
    importer, desk, monkeypatch
):
    rows = [
        each
        for minute in range(-90, -40, 10)
        for source in ("Pinnacle", "FanDuel")
        for home in ("Ants", "Bees")
        for each in pair(1.9 + minute / 1000, 2, home=home, source=source, observed_at=at(minute))
    ]
    first = importer.take(sheet(*rows), "sorted")
    expected = [answer.get("data") for answer in every_answer(desk)]
    desk.remove_import(first["import_id"])
    monkeypatch.setattr(spill, "HELD_IN_MEMORY", 7)
    monkeypatch.setattr(captures, "_FACTS_AT_ONCE", 3)
    random.Random(1).shuffle(rows)

    second = importer.take(sheet(*rows, "x"), "shuffled")

    assert (second["prices"], second["captures"], len(refused_rows(second))) == (40, 1, 1)
    assert [answer.get("data") for answer in every_answer(desk)][3:] == expected[3:]


def test_a_dry_run_shows_each_column_and_some_prices(desk):
    options = "--set", "sport=MLB", "--set", "book=Bovada", "--dry-run"

    printed = run("import", CASES / "row_a_game.csv", *options).stdout

    for words in ("home_moneyline  h2h home odds", "Not used: market_home_prob.", "1.6667"):
        assert words in printed
    assert desk.call("list_events")["data"] == []


def sampled(desk, tmp_path, text, **options):
    (path := tmp_path / "table.csv").write_text(text)
    report = desk.import_file(path, dry_run=True, **options)
    assert report["ok"], report
    return report["data"]


@pytest.mark.parametrize("sides", [{}, {"home": "team2", "away": "team1"}])
def test_a_price_and_a_score_stay_with_their_team_whichever_is_at_home(desk, tmp_path, sides):
    text = (
        "date,team1,team1_moneyline,team1_score,team2,team2_moneyline,team2_score\n"
        "2021-01-20,Gulls,165,99,Foxes,-195,101\n"
    )

    data = sampled(desk, tmp_path, text, set={"sport": "NBA", "source": "north"}, map=sides)

    assert {row["outcome"]: round(row["odds"], 2) for row in data["sample"]} == {
        "Gulls": 2.65,
        "Foxes": 1.51,
    }
    assert data["sample"][0]["score"] == ("101-99" if sides else "99-101")
    assert ("taken for the home side" in " ".join(data["notes"])) == (not sides)


def test_a_time_that_cannot_be_read_is_never_passed_over(desk, tmp_path):
    text = (
        "sport,book,start,home,away,home_odds,away_odds,updated_at\nNBA,north,2025-03-09 "
        "18:00,Gulls,Foxes,2.1,1.8,"
    )

    read = sampled(desk, tmp_path, text + "Mar-03-2025 04:46:PM")
    (tmp_path / "table.csv").write_text(text + "2025 week 9 late")

    assert read["sample"][0]["observed_at"] == "2025-03-03T16:46:00Z"
    assert "'updated_at' that cannot be read" in desk.import_file(tmp_path / "table.csv")["message"]


def test_books_that_list_markets_that_list_outcomes_are_spread_out(desk, tmp_path):
    outcomes = [
        {"name": "Gulls", "price": 1.9, "point": -2.5},
        {"name": "Foxes", "price": 1.95, "point": 2.5},
    ]
    market = {"key": "spreads", "last_update": "2025-03-09T17:00:00Z", "outcomes": outcomes}
    books = [{"key": "fanduel", "title": "FanDuel", "markets": [market]}]
    text = "sport_key,commence_time,home_team,away_team,bookmakers\n"
    text += f'NBA,2025-03-09T18:00Z,Gulls,Foxes,"{books}"'

    rows = sampled(desk, tmp_path, text)["sample"]

    assert [
        (it["source"], it["market_type"], it["outcome"], it["line"], it["odds"]) for it in rows
    ] == [
        ("fanduel", "spreads", "Gulls", -2.5, 1.9),
        ("fanduel", "spreads", "Foxes", 2.5, 1.95),
    ]
