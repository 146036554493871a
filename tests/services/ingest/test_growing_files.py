"""Files that grow between imports. All prices are made up."""

import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oddsdesk import Desk
from tests.feeds.samples import every_answer, pair, row, save, series_line, sheet
from tests.support.clock import Clock, at
from tests.support.payloads import game, h2h
from tests.support.stores import run_sql

SEASON = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,B365H,B365D,B365A,MaxH,MaxD,MaxA\n"
MATCHES = [
    "E0,19/10/24,Gulls,Foxes,1,0,2,3.5,3.8,2.1,3.6,3.9\n",
    "E0,26/10/24,Foxes,Owls,2,2,2.5,3.2,2.9,2.6,3.3,3\n",
]


def counts(importer):
    return importer.health()["counts"]


def test_a_log_that_is_imported_daily_holds_each_row_once(importer, home):
    rows, added = [], []
    for day in range(6):
        for book in range(10):
            rows += pair(1.8, 2.05, source=f"book{book}", observed_at=at(-1440 * (6 - day)))
        report = importer.take(sheet(*rows))
        added.append((report["quotes"], report["prices"], report["prices_already_held"]))

    assert added == [(10, 20, 20 * day) for day in range(6)]
    assert counts(importer)["prices"] == 120
    assert run_sql(home, "SELECT count(*) FROM sightings")[0][0] == 60
    assert run_sql(home, "SELECT count(*) FROM listings")[0][0] == 6


def test_a_price_seen_again_later_is_new_and_an_earlier_moment_stays_as_it_was(importer):
    first = pair(1.8, 2.05, observed_at=at(-90))
    importer.take(sheet(*first))

    report = importer.take(sheet(*first, *pair(1.8, 2.05, observed_at=at(-40))))

    assert report["prices"] == 2
    assert [importer.quotes(as_of=at(m))[0]["seen_at"] for m in (-41, -40)] == [at(-90), at(-40)]
    assert not importer.ask("get_odds", as_of=at(-91))["ok"]


def test_a_log_that_drops_its_oldest_rows_loses_none_and_repeats_none(importer):
    one, two, three = (pair(1.8, 2.05, observed_at=at(minute)) for minute in (-90, -60, -40))
    importer.take(sheet(*one, *two))

    assert importer.take(sheet(*two, *three))["prices"] == 2
    assert counts(importer)["prices"] == 6


@pytest.mark.parametrize(("removed", "prices"), [([1], 6), ([2], 6), ([3], 4), ([3, 2], 2)])
def test_removing_a_version_keeps_the_rows_that_another_holds(importer, desk, removed, prices):
    rows = []
    for minute in (-90, -60, -40):
        rows += pair(1.8, 2.05, observed_at=at(minute))
        importer.take(sheet(*rows))

    reported = sum(desk.remove_import(n)["data"]["removed"]["prices"] for n in removed)
    assert all(desk.purge_import(n)["ok"] for n in removed)

    assert (counts(importer)["prices"], reported) == (prices, 6 - prices)
    assert importer.odds(as_of=at(-90)) == {"pinnacle": [1.8, 2.05]}


def test_a_quote_that_is_kept_out_is_listed_once_with_its_line_in_the_file_that_is_cited(
    importer, desk
):
    lone = row("home", 1.9, source="FanDuel")
    importer.take(sheet(lone))
    importer.take(sheet(*pair(1.8, 2.05, observed_at=at(-40)), lone))
    assert [entry["origin_line"] for entry in importer.health()["refused"]] == [4]

    desk.remove_import(2)

    assert [entry["origin_line"] for entry in importer.health()["refused"]] == [2]


def test_rows_without_times_keep_the_time_of_the_import_that_first_held_them(importer, clock):
    rows = []
    for minute, odds in [(-30, 1.8), (-20, 1.7), (-10, 1.6)]:
        clock.set(at(minute))
        rows += pair(odds, 2.2, observed_at="")
        assert importer.take(sheet(*rows))["prices"] == 2

    seen = [importer.odds(as_of=at(minute))["pinnacle"][0] for minute in (-30, -20, -10)]
    assert (seen, counts(importer)["prices"]) == ([1.8, 1.7, 1.6], 6)


@pytest.mark.parametrize("rest_at", [at(-60), at(-59.5)])
@pytest.mark.parametrize("draw", [9.5, 10, 11, 12])
def test_a_log_that_was_cut_in_mid_quote_keeps_only_the_whole_quote(importer, draw, rest_at):
    half = pair(2.02, 1.98, sport="NHL")
    importer.take(sheet(*half))

    report = importer.take(sheet(*half, row("draw", draw, sport="NHL", observed_at=rest_at)))

    assert importer.odds() == {"pinnacle": [2.02, draw, 1.98]}
    assert (report["replaced_imports"], counts(importer)["prices"]) == ([1], 3)


def test_a_season_that_is_downloaded_again_adds_only_its_new_matches(importer, desk):
    importer.take(SEASON + MATCHES[0], "E0.csv")

    report = importer.take(SEASON + "".join(MATCHES), "E0 (1).csv")
    assert (report["prices"], counts(importer)["prices"]) == (6, 12)
    assert len(importer.health()["refused"]) == 2

    desk.remove_import(2)
    assert (counts(importer)["prices"], importer.event()["name"]) == (6, "Gulls vs Foxes")


def test_removing_the_first_import_of_a_series_keeps_the_lines_that_the_second_holds(
    importer, desk
):
    first, second = (series_line(at(m), game({"pinnacle": h2h(1.8, 2.05)})) for m in (-60, -50))
    importer.take(first)
    importer.take(first + second)

    assert desk.remove_import(1)["data"]["removed"]["prices"] == 0
    assert desk.purge_import(1)["data"]["captures"] == 0
    assert importer.odds(as_of=at(-60)) == {"pinnacle": [1.8, 2.05]}
    assert desk.remove_import(2)["data"]["removed"]["prices"] == 4
    assert counts(importer)["prices"] == 0


# Few values, so that files often share a quote or disagree on it.
quotes = st.builds(
    lambda book, minute, odds, home: pair(*odds, source=book, observed_at=at(minute), home=home),
    st.sampled_from(["pinnacle", "fanduel"]),
    st.sampled_from([-60, -50]),
    st.sampled_from([(1.8, 2.05), (1.9, 1.9), (1.1, 1.1)]),
    st.sampled_from(["Gulls", "Owls"]),
)
tables = st.lists(quotes, min_size=1, max_size=5).map(lambda q: sheet(*(r for p in q for r in p)))


@pytest.mark.slow
@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    contents=st.lists(tables, min_size=4, max_size=4, unique=True),
    switches=st.lists(st.integers(1, 4), max_size=8),
)
def test_after_any_removals_and_restorations_the_desk_is_as_if_it_had_only_the_active_files(
    tmp_path_factory, migrated_home, new_store, contents, switches
):
    folder = tmp_path_factory.mktemp("switches")
    paths = {n: save(folder, content, f"file-{n}") for n, content in enumerate(contents, 1)}
    active = set(paths)

    def opened(name):
        new_store()
        return Desk(shutil.copytree(migrated_home, folder / name), clock=Clock(at(600)))

    with opened("switched") as desk:
        prices = sum(desk.import_file(path)["data"]["prices"] for path in paths.values())
        for n in switches:
            change = (desk.remove_import if n in active else desk.restore_import)(n)["data"]
            prices += change["added"]["prices"] - change["removed"]["prices"]
            active ^= {n}
        assert all(desk.purge_import(n)["ok"] for n in paths.keys() - active)
        switched = every_answer(desk), desk.call("get_pipeline_health")["data"]
    with opened("fresh") as desk:
        assert all(desk.import_file(paths[n])["ok"] for n in sorted(active, reverse=True))
        fresh = every_answer(desk), desk.call("get_pipeline_health")["data"]

    assert switched == fresh
    assert prices == fresh[1]["counts"]["prices"]
