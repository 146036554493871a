"""The user's own table. Every price here is made up."""

import pytest

from tests.feeds.samples import COLUMNS, pair, refused_rows, row, sheet
from tests.support.clock import at
from tests.support.payloads import AWAY, HOME

CLEAN = sheet(
    row("Montréal", 1.8, home="Montréal", market_type="spreads", line=-3.5),
    row(AWAY, 2.05, home="Montréal", market_type="spreads", line=3.5),
)
SAVED_AS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "a byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "capitals": CLEAN.upper(),
    "a title and empty rows": "Prices, week 10\n,,,\n" + CLEAN.replace("\n", "\n,,,,,,,,,\n\n"),
    "a separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "an unnamed last column": CLEAN.replace("\n", ",\n"),
    "no last newline": CLEAN.rstrip(),
    "a minus sign": CLEAN.replace("-3.5", "\u22123½"),
    "other column names": CLEAN.replace(
        COLUMNS, "League,Home Team,Away Team,Kick-off,Book,Market,Selection,Point,Price,Timestamp"
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_sheet_gives_the_same_quote_however_it_was_saved(importer, way):
    report = importer.take(SAVED_AS[way])

    (quote,) = importer.quotes(market_type="spreads")
    assert report["refused_rows"] == []
    assert [(o["name"].title(), o["line"], o["odds"]) for o in quote["outcomes"]] == [
        ("Montréal", -3.5, 1.8),
        (AWAY, 3.5, 2.05),
    ]
    assert (quote["source"], quote["seen_at"], quote["kept_out"]) == ("pinnacle", at(-60), None)
    assert (importer.event()["sport"], importer.event()["starts_at"]) == ("basketball_nba", at(0))


@pytest.mark.parametrize(
    ("typed", "decimal"),
    [
        (("1.925", "1.952"), [1.925, 1.952]),
        (("1,925", "1,952"), [1.925, 1.952]),
        (("-125", "+105"), [1.8, 2.05]),
        (("(125)", "105"), [1.8, 2.05]),
        (("-125.00", "EVEN"), [1.8, 2]),
        (("-2,500", "1,200"), [1.04, 13]),
        (("4/5", "Evs"), [1.8, 2]),
        (("2/7", "2 1/2"), [1.285714, 3.5]),
    ],
)
def test_odds_are_read_in_the_notation_that_they_show(importer, typed, decimal):
    importer.take(sheet(*pair(*typed)))

    assert importer.odds() == {"pinnacle": decimal}


def test_each_source_has_its_own_notation_and_the_option_settles_only_the_unclear(importer):
    mixed = sheet(
        *pair(1.8, 2.05),
        *pair("4/5", "21/20", source="Sky Bet"),
        *pair(100, 100, source="Novig"),
    )

    assert "novig that could be decimal or American" in importer.refusal(mixed)
    importer.take(mixed, odds_format="american")
    assert importer.odds() == {"pinnacle": [1.8, 2.05], "skybet": [1.8, 2.05], "novig": [2, 2]}


def test_an_odds_format_that_the_sheet_contradicts_is_refused(importer):
    message = importer.refusal(sheet(*pair(-125, 105)), odds_format="decimal")

    assert "holds american odds, not decimal" in message


@pytest.mark.parametrize("typed", [("1,200", "450", "2,500"), ("150,00", "220,00", "190,00")])
def test_unsigned_prices_that_could_be_american_are_not_taken_for_decimal(importer, typed):
    rows = map(row, ("home", "draw", "away"), typed)

    assert "Pass --odds-format" in importer.refusal(sheet(*rows))


def test_a_bare_number_beside_fractions_is_not_taken_for_decimal_odds(importer):
    sides = ("1", "X", "2")
    report = importer.take(
        sheet(
            *map(row, sides, ("4/5", "3", "5")),
            *(row(side, 2, source="Coral") for side in sides),
        )
    )

    assert [line for line, why in refused_rows(report) if "as 2/1" in why] == [3, 4, 5, 6, 7]
    assert importer.kept_out() == {"pinnacle": "incomplete"}


def test_a_thousands_separator_among_decimal_odds_does_not_make_a_long_shot_the_favourite(importer):
    report = importer.take(sheet(*pair("1.01", "1,001")))

    assert refused_rows(report) == [
        (3, "odds: '1,001' may have a thousands separator; write it without one")
    ]


@pytest.mark.parametrize("date", ["05-Feb", "Nov-10", "05. Feb", "5/2/2025", "2025-02-05 00:00:00"])
def test_a_fraction_that_became_a_date_is_refused_with_that_cause(importer, date):
    ((line, why),) = refused_rows(importer.take(sheet(*pair("20/21", date))))

    assert (line, "turned into a date" in why) == (3, True)


def test_a_fraction_that_became_a_dates_serial_number_is_not_a_price(importer):
    report = importer.take(sheet(*pair("20/21", "45693")))

    assert [line for line, _ in refused_rows(report)] == [3]
    assert importer.odds() == {"pinnacle": [1.952381]}


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("2025-03-09 18:00", {}),
        ("2025/03/09 18:00", {}),
        ("9 March 2025 6:00 PM", {}),
        ("Sun, Mar 9, 2025 6pm", {}),
        ("45725.75", {}),
        ("1741543200", {}),
        ("2025-03-09 20:00 UTC+2", {}),
        ("09.03.25 18:00", {"date_order": "dmy"}),
        ("3/9/2025 14:00", {"date_order": "mdy", "timezone": "America/New_York"}),
        ("2025-03-09T18:00:00Z", {"timezone": "Asia/Tokyo"}),
    ],
)
def test_every_spelling_of_a_start_is_the_same_instant(importer, typed, options):
    importer.take(sheet(*pair(1.9, 1.9, starts_at=typed)), **options)

    assert importer.event()["starts_at"] == at(0)


def test_a_date_that_could_be_either_day_is_refused_until_another_shows_the_order(importer):
    doubtful = {"starts_at": "09/03/2025 18:00"}

    assert "line 2: '09/03/2025 18:00'" in importer.refusal(sheet(*pair(1.9, 1.9, **doubtful)))
    importer.take(sheet(*pair(1.9, 1.9, **doubtful, observed_at="28/02/2025 12:00")))
    assert importer.event()["starts_at"] == at(0)


def test_a_date_order_that_the_sheet_contradicts_is_refused(importer):
    rows = [*pair(2, 2, starts_at="09/03/2025 18:00"), *pair(2, 2, starts_at="19/03/2025 18:00")]

    assert "line 4 ('19/03/2025 18:00')" in importer.refusal(sheet(*rows), date_order="mdy")


@pytest.mark.parametrize("local", ["2024-11-03 01:30", "2025-03-09 02:30"])
def test_a_local_time_that_happened_twice_or_never_is_refused(importer, local):
    rows = [*pair(1.9, 1.9), row("home", 1.8, observed_at=local)]

    ((line, why),) = refused_rows(importer.take(sheet(*rows), timezone="America/New_York"))

    assert (line, "America/New_York skips or repeats" in why) == (4, True)


def test_a_start_with_no_time_of_day_is_marked_and_counts_from_the_end_of_that_day(importer):
    importer.take(sheet(*pair(1.9, 1.9, starts_at="2025-03-09")))

    event = importer.event()
    assert (event["starts_at"], event["start_is_date_only"]) == ("2025-03-09T23:59:59Z", True)


def test_a_sheet_with_no_observed_at_counts_from_the_capture_time(importer):
    importer.take(sheet(*pair(1.9, 1.9, observed_at="")), captured_at=at(-45))

    assert [quote["seen_at"] for quote in importer.quotes()] == [at(-45)]


@pytest.mark.parametrize(("apart", "kept_out"), [(60, {}), (61, {"pinnacle": "incomplete"})])
def test_rows_within_a_minute_form_one_quote_known_from_the_last(importer, apart, kept_out):
    later = at(-60, seconds=apart)
    importer.take(sheet(row("home", 1.9), row("away", 1.9, observed_at=later)))

    assert importer.kept_out() == kept_out
    assert [quote["seen_at"] for quote in importer.quotes()] == [later]


@pytest.mark.parametrize(
    ("market_type", "lines"), [("totals", [221.5]), ("alternate_totals", [220.5, 221.5])]
)
def test_a_second_line_seconds_later_is_a_move_unless_on_a_ladder(importer, market_type, lines):
    rows = (
        row(side, 1.9, market_type=market_type, line=line, observed_at=at(-60, seconds=seconds))
        for line, seconds in ((220.5, 0), (221.5, 10))
        for side in ("Over", "Under")
    )
    importer.take(sheet(*rows))

    assert sorted(quote["line"] for quote in importer.quotes(market_type=market_type)) == lines


def test_a_later_row_replaces_only_its_own_sources_prices(importer):
    importer.take(sheet(*pair(1.9, 1.9), *pair(1.87, 1.95, source="FanDuel")), "first")
    importer.take(sheet(*pair(1.8, 2.05, observed_at=at(-55))), "second")

    assert importer.odds() == {"pinnacle": [1.8, 2.05], "fanduel": [1.87, 1.95]}
    assert importer.odds(as_of=at(-56))["pinnacle"] == [1.9, 1.9]


def test_a_subject_column_keeps_players_apart(importer):
    rows = (
        row(side, 1.9, market_type="player_points", line=20.5, subject=player)
        for player in ("Guard One", "Guard Two")
        for side in ("Over", "Under")
    )
    importer.take(sheet(*rows, header=f"{COLUMNS},player"))

    quotes = importer.quotes(market_type="player_points")
    assert {q["subject"]: q["kept_out"] for q in quotes} == {"Guard One": None, "Guard Two": None}


def test_each_bad_row_is_refused_with_its_line_and_cause_and_the_rest_is_kept(importer):
    bad = {
        row("home", "#REF!"): "odds: '#REF!' is not a price",
        row("home", 0.95): "odds: '0.95' is not a price",
        row("home", ""): "odds: no value",
        row("Gulls", 1.9): "outcome: 'Gulls' is neither team",
        row("home", 1.9, line="three"): "line: 'three' is not a number",
        row("home", 1.9, away=HOME): "home and away are the same",
        row("home", 1.9, starts_at="9 March 18:00"): "lacks a day, a month or a year",
        row("home", 1.9, starts_at="2025-03-09 14:00 EST"): "names the zone EST",
        row("home", 1.9, starts_at="1:" + "9" * 40): "is not a date",
        row("home", 1.9, observed_at=at(30)): "is in the future",
        row("home", 1.9, observed_at="2025-03-08"): "has no time of day",
        row("home", 1.9, observed_at=""): "observed_at: no value",
        row("home", 1.9, source="b" * 201): "over 200 characters",
        row("home", 1.9).replace("1.9", "1,9"): "more cells than the header",
    }

    report = importer.take("A title\n" + sheet(*bad, *pair(1.8, 2.05)), "mine.csv")

    assert [line for line, _ in refused_rows(report)] == list(range(3, 3 + len(bad)))
    for (_, why), cause in zip(refused_rows(report), bad.values(), strict=True):
        assert cause in why
    assert importer.odds() == {"pinnacle": [1.8, 2.05]}
    stored = importer.health(reason="bad_row")["refused"]
    assert {(e["origin"], e["origin_line"], e["why"]) for e in stored} == {
        ("mine.csv", *entry) for entry in refused_rows(report)
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("odds,", "value,"), "lacks the column odds"),
        (sheet(*pair(2, 2), header=f"{COLUMNS},Odds"), "two columns named odds"),
        (sheet(), "a header and no rows"),
        (sheet(row("home", "n/a")), "no usable row. In line 2"),
        (sheet(*pair(1.9, 1.9))[:-30], "cut off in its last line (3)"),
        (sheet('"' + row("home", 1.9), row("away", 1.9)), "line 2 that is never closed"),
    ],
    ids=range(6),
)
def test_a_sheet_that_cannot_be_used_is_refused_with_the_cause(importer, content, cause):
    assert cause in importer.refusal(content)


def test_a_past_game_with_no_observed_at_is_untimed_and_not_in_play(importer, clock):
    clock.set(at(3 * 1440))
    rows = [*pair(1.8, 2.05, observed_at=""), *pair(1.85, 2, observed_at="", source="FanDuel")]

    assert "--captured-at" in importer.take(sheet(*rows))["notes"][0]

    fair = importer.ask("get_fair_price")
    assert fair["data"]["phase"] == "pre_game"
    assert "price times" in [entry["what"] for entry in fair["missing"]]
    assert [(q["timed"], q["seen_at"]) for q in importer.quotes()] == [(False, None)] * 2
    assert not importer.ask("get_odds", as_of=at(-1))["ok"]


def test_a_typographic_minus_sign_in_utf_8_is_not_taken_for_windows_1252(importer):
    times = {"starts_at": "2025-03-09 18:00", "observed_at": "2025-03-09 17:00"}
    rows = [
        *pair("1.80", 2.05, **times),
        *pair("\u2212200", "\u2212100", source="FanDuel", **times),
    ]

    importer.take(sheet(*rows))

    assert importer.odds()["fanduel"] == [1.5, 2]
