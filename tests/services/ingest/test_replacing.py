"""Importing a corrected file in place of its earlier import. All prices are made up."""

import pytest

from tests.feeds.samples import pair, save, series_line, sheet
from tests.support.clock import at
from tests.support.payloads import game, h2h


def games(*homes, odds=(1.8, 2.05), **changes):
    starts = {home: at(ord(home[0])) for home in homes}
    return [r for home in homes for r in pair(*odds, home=home, starts_at=starts[home], **changes)]


def names(desk):
    return sorted(event["home"] for event in desk.call("list_events")["data"])


def states(desk):
    return [each["state"] for each in desk.imports()["data"]]


def test_replace_spares_a_file_of_the_same_name_that_shares_a_quote(importer, desk, tmp_path):
    for month in ("jan", "feb"):
        (tmp_path / month).mkdir()
    importer.take(sheet(*games("Ants", "Bees", "Cats")), "jan/prices.csv")
    importer.take(sheet(*games("Cats"), *games("Dogs", odds=(8.1, 2.05))), "feb/prices.csv")

    report = importer.take(sheet(*games("Cats", "Dogs")), "feb/prices.csv", replace=True)

    assert (report["replaced_imports"], report["prices"]) == ([2], 2)
    assert (report["removed"]["prices"], report["removed"]["events"]) == (2, 0)
    assert names(desk) == ["Ants", "Bees", "Cats", "Dogs"]
    assert states(desk) == ["active", "replaced", "active"]


@pytest.mark.parametrize(("typed", "corrected"), [("", ""), (at(-90), at(-60)), (at(-35), at(-60))])
def test_a_typo_is_no_move_once_replaced_even_with_no_time_or_a_corrected_one(
    importer, clock, typed, corrected
):
    importer.take(sheet(*pair(1.7, 2.05, observed_at=typed)))
    clock.set(at(-20))

    report = importer.take(sheet(*pair(1.8, 2.05, observed_at=corrected)), replace=True)

    assert report["replaced_imports"] == [1]
    assert importer.health()["counts"]["prices"] == 2
    assert importer.odds() == {"pinnacle": [1.8, 2.05]}


def test_replace_takes_a_typo_out_of_every_version_of_a_log_and_restore_undoes_that(importer, desk):
    later = pair(1.9, 1.9, observed_at=at(-40))
    importer.take(sheet(*pair(1.7, 2.05)))
    importer.take(sheet(*pair(1.7, 2.05), *later))

    assert importer.take(sheet(*pair(1.8, 2.05), *later), replace=True)["replaced_imports"] == [
        1,
        2,
    ]
    assert importer.odds(as_of=at(-60)) == {"pinnacle": [1.8, 2.05]}

    undone = desk.restore_import(2)["data"]
    assert (undone["restored_imports"], undone["removed_imports"]) == ([1, 2], [3])
    assert importer.odds(as_of=at(-60)) == {"pinnacle": [1.7, 2.05]}

    assert desk.restore_import(3)["data"]["removed_imports"] == [1, 2]
    assert importer.odds(as_of=at(-60)) == {"pinnacle": [1.8, 2.05]}


def test_restoring_the_first_of_three_versions_takes_out_the_third(importer, desk):
    for odds in (1.6, 1.7, 1.8):
        importer.take(sheet(*pair(odds, 2.05)), replace=True)

    desk.restore_import(1)

    assert states(desk) == ["active", "replaced", "replaced"]
    assert importer.odds() == {"pinnacle": [1.6, 2.05]}


@pytest.mark.parametrize("new_games", [(), ("Eels", "Fawns", "Goats")])
def test_a_version_whose_fractions_became_dates_replaces_only_when_forced(importer, new_games):
    importer.take(sheet(*games("Ants", "Bees", "Cats", "Dogs", odds=("5/2", "1/3"))))
    spoiled = sheet(
        *games("Ants", *new_games, odds=("5/2", "1/3")),
        *games("Bees", "Cats", "Dogs", odds=("05-Feb", "01-Mar")),
    )

    message = importer.refusal(spoiled, replace=True)
    assert all(part in message for part in ("import 1", "6 row(s) were refused", "--force"))

    forced = importer.take(spoiled, replace=True, force=True)
    assert (forced["removed"]["events"], forced["removed"]["prices"]) == (3, 6)


def test_a_file_of_other_games_at_the_same_path_does_not_replace_unforced(importer):
    importer.take(sheet(*games("Ants", "Bees")))

    assert "lacks 2 of" in importer.refusal(sheet(*games("Cats", "Dogs")), replace=True)


def test_a_moved_file_replaces_nothing_and_says_so_until_its_import_is_named(importer, desk):
    importer.take(sheet(*pair(1.7, 2.05)), "old.csv")
    corrected = sheet(*pair(1.8, 2.05))

    rehearsed = importer.take(corrected, "new.csv", replace=True, dry_run=True)
    assert "Nothing was replaced" in rehearsed["notes"][-1]

    assert importer.take(corrected, "new.csv", replaces=[1])["replaced_imports"] == [1]
    assert importer.odds() == {"pinnacle": [1.8, 2.05]}


@pytest.mark.parametrize("named", [2, 7, -1, 10**30])
def test_naming_an_import_that_does_not_exist_stores_nothing(importer, desk, tmp_path, named):
    importer.take(sheet(*pair(1.7, 2.05)))
    before = importer.held()

    answer = desk.import_file(save(tmp_path, sheet(*pair(1.8, 2.05))), replaces=[named])

    assert (answer["error"], importer.held(), states(desk)) == ("not_found", before, ["active"])


def test_a_corrected_series_replaces_its_wrong_line(importer):
    def series(odds):
        return "".join(
            series_line(at(minute), game({"pinnacle": h2h(price, 2.05)}))
            for minute, price in [(-60, odds), (-50, 1.75)]
        )

    importer.take(series(1.7))
    importer.take(series(1.8), replace=True)

    assert importer.odds(as_of=at(-60)) == {"pinnacle": [1.8, 2.05]}
    assert importer.health()["counts"]["prices"] == 4


def ticks(importer):
    found = importer.ask("get_ticks", outcome="home", limit=50)["data"]
    return sorted((tick["at"], tick["source"], tick["odds"]) for tick in found)


def test_other_games_once_saved_at_the_same_path_stay(importer, desk):
    others = games("Bees", "Cats", "Dogs", "Eels", "Fawns", "Goats")
    importer.take(sheet(*games("Ants"), *games("Hares"), *others[:2]))
    importer.take(sheet(*others, *games("Ibexes", odds=(8.1, 2.05))))

    report = importer.take(sheet(*others, *games("Ibexes")), replace=True)

    assert (report["replaced_imports"], report["removed"]["prices"]) == ([2], 2)
    assert {"Ants", "Hares"} < set(names(desk))


def test_another_book_once_saved_at_the_same_path_stays(importer):
    early = pair(1.9, 1.9, source="FanDuel", observed_at=at(-90))
    importer.take(sheet(*pair(1.8, 2.05)))
    importer.take(sheet(*early, *pair(1.87, 2, source="FanDuel", observed_at=at(-40))))

    importer.take(
        sheet(*early, *pair(1.78, 2, source="FanDuel", observed_at=at(-40))), replace=True
    )

    assert importer.odds() == {"pinnacle": [1.8, 2.05], "fanduel": [1.78, 2]}


def test_a_large_import_does_not_hide_the_loss_of_a_small_one(importer):
    large = games("Bees", "Cats", "Dogs", "Eels", "Fawns", "Goats")
    importer.take(sheet(*games("Ants")), "small")
    importer.take(sheet(*large), "large")

    assert "lacks 1 of" in importer.refusal(sheet(*large, *games("Hares")), replaces=[1, 2])


@pytest.mark.parametrize("typed", [{"observed_at": at(-35)}, {"home": "Guls"}])
def test_a_typo_goes_although_the_correction_was_first_imported_without_replace(importer, typed):
    good = [*pair(1.9, 1.9, source="FanDuel"), *pair(1.9, 1.9, source="Betway")]
    importer.take(sheet(*good, *pair(1.7, 2.3, **typed)))
    importer.take(sheet(*good, *pair(1.7, 2.3)))

    report = importer.take(sheet(*good, *pair(1.7, 2.3)), replace=True)

    assert report["replaced_imports"] == [1, 2]
    assert [tick for tick in ticks(importer) if "pinnacle" in tick] == [(at(-60), "pinnacle", 1.7)]


def test_so_does_a_typo_in_a_table_without_times(importer, clock):
    def table(odds):
        return sheet(
            *pair(1.9, 1.9, observed_at=""), *pair(odds, 2, source="Betway", observed_at="")
        )

    importer.take(table(1.78))
    clock.set(at(-20))
    importer.take(table(1.87))
    importer.take(table(1.87), replace=True)

    assert ticks(importer) == [(at(-30), "pinnacle", 1.9), (at(-20), "betway", 1.87)]


@pytest.mark.parametrize("is_series", [False, True])
def test_a_rolling_log_loses_its_typo_and_keeps_the_days_that_it_had_dropped(
    importer, desk, is_series
):
    def log(odds):
        if is_series:
            return "".join(series_line(t, game({"pinnacle": h2h(o, 2)})) for t, o in odds)
        return sheet(*(row for t, o in odds for row in pair(o, 2, observed_at=t)))

    def seen():
        return [importer.odds(as_of=time)["pinnacle"][0] for time, _ in days]

    typed, corrected = [1.81, 1.82, 1.38, 1.84, 1.85], [1.81, 1.82, 1.83, 1.84, 1.85]
    days = [(at(-90 + 10 * n), odds) for n, odds in enumerate(typed)]
    for first in range(3):
        importer.take(log(days[first : first + 3]))

    report = importer.take(log([(days[2][0], 1.83), *days[3:]]), replace=True)

    assert report["replaced_imports"] == [1, 2, 3]
    assert (seen(), importer.health()["counts"]["prices"]) == (corrected, 10)
    desk.restore_import(3)
    assert (seen(), importer.health()["counts"]["prices"]) == (typed, 10)
    desk.restore_import(4)
    assert all(desk.purge_import(n)["ok"] for n in (1, 2, 3))
    assert (seen(), importer.health()["counts"]["prices"]) == (corrected, 10)
    assert desk.remove_import(5)["data"]["removed"]["prices"] == 4
