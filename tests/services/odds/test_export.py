import csv

import duckdb
import pytest

from tests.support.clock import at
from tests.support.payloads import AWAY, HOME, final_score, game, h2h, load, spread


@pytest.fixture
def event_id(desk, clock, tmp_path):
    clock.set(at(300))
    closing = game({book: [h2h(1.6, 2.4), spread(-3)] for book in "ab"})
    return load(desk, tmp_path, {at(-2): closing, at(200): final_score(103, 100)})


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_csv_has_a_row_an_outcome_with_the_close_and_the_result(desk, event_id, tmp_path):
    report = desk.export_fair_prices(
        tmp_path / "fair.csv", market_type="all", devig="multiplicative"
    )

    rows = rows_of(tmp_path / "fair.csv")

    assert report["data"]["rows"] == 4
    assert {(row["event_id"], row["phase"], row["source_count"]) for row in rows} == {
        (event_id, "closing", "2")
    }
    assert [
        (r["outcome"], r["line"], round(float(r["probability"]), 9), r["result"]) for r in rows
    ] == [
        (HOME, "", 0.6, "win"),
        (AWAY, "", 0.4, "loss"),
        (HOME, "-3.0", 0.5, "push"),
        (AWAY, "3.0", 0.5, "push"),
    ]


def test_parquet_has_typed_columns(desk, event_id, tmp_path):
    desk.export_fair_prices(tmp_path / "fair.parquet", market_type="spreads")

    query = "SELECT event_id, line, source_count, typeof(starts_at), subject FROM read_parquet(?)"

    assert duckdb.execute(query, [str(tmp_path / "fair.parquet")]).fetchone() == (
        event_id,
        -3.0,
        2,
        "TIMESTAMP WITH TIME ZONE",
        None,
    )


def test_a_name_that_looks_like_a_formula_stays_text(desk, tmp_path):
    event = game(dict.fromkeys("ab", h2h(1.9, 1.9)), home="=1+1")
    event["bookmakers"][0]["markets"][0]["outcomes"][1]["name"] = "=1+1"
    load(desk, tmp_path, {at(-40): event})

    desk.export_fair_prices(tmp_path / "fair.csv")

    assert rows_of(tmp_path / "fair.csv")[0]["home"] == "'=1+1"


def test_an_export_with_nothing_to_write_keeps_the_old_file(desk, event_id, tmp_path):
    (tmp_path / "fair.csv").write_text("precious")

    answer = desk.export_fair_prices(tmp_path / "fair.csv", market_type="totals")

    assert answer["error"] == "insufficient_reference"
    assert (tmp_path / "fair.csv").read_text() == "precious"
    assert desk.export_fair_prices(tmp_path / "fair.xlsx")["error"] == "invalid_argument"
