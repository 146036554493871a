"""Importing again, in another order, or after the file has changed. All prices are made up."""

import gzip
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oddsdesk import Desk
from tests.feeds.samples import every_answer, pair, refused_rows, save, series_line, sheet
from tests.support.clock import Clock, at
from tests.support.payloads import game, h2h

GAME = game({"pinnacle": h2h(1.8, 2.05)})
FIRST, SECOND = series_line(at(-60), GAME), series_line(at(-50), GAME)
SEASON = "Div,Date,HomeTeam,AwayTeam,B365H,B365D,B365A\nE0,19/10/24,Gulls,Foxes,2,3.5,3.8\n"
FILES = {
    "a response with no time in it": [GAME],
    "a series with bad lines": FIRST + "502\n" + SECOND + "timed out\n",
    "a sheet": sheet(*pair(1.8, 2.05)),
    "a sheet with no times": sheet(*pair(1.8, 2.05, observed_at="")),
    "a season": SEASON,
}


def bad_lines(importer):
    return sorted(entry["origin_line"] for entry in importer.health(reason="bad_row")["refused"])


@pytest.mark.parametrize("kind", FILES)
def test_the_same_file_again_changes_nothing_even_gzipped_and_renamed(importer, clock, kind):
    importer.take(FILES[kind])
    before = importer.held(), importer.health()["refused"], importer.odds()
    clock.set(at(-29))

    report = importer.take(gzip.compress((importer.folder / "saved").read_bytes()), "copy.gz")

    assert (report["status"], report["prices"]) == ("unchanged", 0)
    assert (importer.held(), importer.health()["refused"], importer.odds()) == before


def test_a_series_that_has_grown_adds_only_its_new_lines(importer):
    importer.take(FIRST + SECOND)

    report = importer.take(FIRST + SECOND + series_line(at(-40), GAME))

    assert (report["captures"], report["captures_already_held"]) == (1, 2)


def test_unreadable_lines_of_a_series_reach_health_wherever_they_are(importer):
    spent = '{"message": "Spent.", "error_code": "OUT_OF_USAGE_CREDITS"}\n'

    report = importer.take("Bad Gateway\n" + FIRST + spent + SECOND + spent + "timed out\n")

    assert [line for line, _ in refused_rows(report)] == bad_lines(importer) == [1, 3, 5, 6]
    assert report["captures"] == 2


def test_unreadable_lines_are_stored_once_as_a_series_grows(importer):
    series = FIRST + SECOND
    importer.take(series)
    for added, expected in [("timed out\n", [3]), (series_line(at(-40), GAME) + "502\n", [3, 5])]:
        series += added
        importer.take(series)
        assert bad_lines(importer) == expected


def test_other_options_change_nothing_until_replace_reads_the_file_anew(importer):
    content = sheet(*pair(1.8, 2.05, starts_at="2025-03-09 14:00"))
    importer.take(content)

    report = importer.take(content, timezone="America/New_York")
    assert (report["status"], "--replace" in report["notes"][-1]) == ("unchanged", True)
    assert importer.event()["starts_at"] == at(-240)

    importer.take(content, timezone="America/New_York", replace=True)
    counts, files = importer.held()
    assert importer.event()["starts_at"] == at(0)
    assert (counts["captures"], counts["prices"], len(files)) == (1, 2, 1)


def test_replace_corrects_a_capture_time(importer):
    importer.take([GAME], captured_at=at(-90))

    importer.take([GAME], captured_at=at(-45), replace=True)

    assert not importer.ask("get_odds", as_of=at(-46))["ok"]
    assert importer.odds(as_of=at(-45)) == {"pinnacle": [1.8, 2.05]}


@pytest.mark.parametrize(("typed", "corrected"), [(1.7, 1.8), (1.8, 1.7)])
def test_a_corrected_sheet_is_flagged_and_replace_makes_it_stand(importer, typed, corrected):
    importer.take(sheet(*pair(typed, 2.05)))

    assert "--replace" in importer.take(sheet(*pair(corrected, 2.05)))["notes"][0]
    importer.take(sheet(*pair(corrected, 2.05)), replace=True)

    assert importer.odds() == {"pinnacle": [corrected, 2.05]}
    assert importer.health()["counts"]["captures"] == 1


def test_a_sheet_that_has_only_grown_is_not_flagged(importer):
    importer.take(sheet(*pair(1.8, 2.05)))

    report = importer.take(sheet(*pair(1.8, 2.05), *pair(1.7, 2.2, observed_at=at(-40))))

    assert report["notes"] == []


def test_replace_spares_another_name_and_the_same_name_with_other_moments(importer):
    importer.take(sheet(*pair(1.9, 1.9, observed_at=at(-90))))
    importer.take(sheet(*pair(1.7, 2.05)))
    importer.take(sheet(*pair(1.8, 2.05), *pair(2, 1.8, source="FanDuel")), "other")

    importer.take(sheet(*pair(1.8, 2.05)), replace=True)

    assert importer.odds(as_of=at(-90)) == {"pinnacle": [1.9, 1.9]}
    assert importer.odds()["fanduel"] == [2, 1.8]


# Few values, so that files often tie on a time and disagree on a price or a start.
times = st.sampled_from([at(-60), at(-50), at(-5), at(5)])
books = st.dictionaries(
    st.sampled_from(["pinnacle", "fanduel", "bovada"]),
    st.sampled_from([(1.8, 2.05), (1.9, 1.9), (2.1, 1.75)]),
    min_size=1,
)
lines = st.builds(
    lambda time, prices, start: series_line(
        time, game({book: h2h(*odds) for book, odds in prices.items()}, starts=start)
    ),
    times,
    books,
    st.sampled_from([at(0), at(10)]),
)
sheets = st.builds(
    lambda time, prices: sheet(
        *(
            row
            for book, odds in prices.items()
            for row in pair(*odds, source=book, observed_at=time)
        )
    ),
    times,
    books,
)
files = st.lists(
    st.lists(lines, min_size=1, max_size=3).map("".join) | sheets, min_size=3, max_size=5
)


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(contents=files, data=st.data())
def test_the_order_of_imports_changes_no_answer(
    tmp_path_factory, migrated_home, new_store, contents, data
):
    folder = tmp_path_factory.mktemp("orders")
    paths = [save(folder, content, f"file-{n}") for n, content in enumerate(contents)]
    shuffled = data.draw(st.permutations(paths).filter(lambda order: order != paths))
    answers = []
    for name, order in (("one", paths), ("other", shuffled)):
        new_store()
        with Desk(shutil.copytree(migrated_home, folder / name), clock=Clock(at(600))) as desk:
            assert all(desk.import_file(path)["ok"] for path in order)
            answers.append(every_answer(desk))

    assert answers[0] == answers[1]
