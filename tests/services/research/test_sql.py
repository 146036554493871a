"""`run_sql`, `oddsdesk sql`, `Desk.sql` and `export quotes`. Every price is made up."""

import csv
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from oddsdesk import Desk
from oddsdesk.model.feeds import ODDS_API
from oddsdesk.operations.caller import Caller
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.account.keys import create_key
from oddsdesk.services.research import upkeep
from tests.feeds.samples import Importer, pair, series_line, sheet
from tests.support.clock import at
from tests.support.events import listing
from tests.support.payloads import AWAY, HOME, game, h2h
from tests.support.programs import ask, connect_in_process, run

EVERY_PRICE = "FROM quotes ORDER BY ALL"


@pytest.fixture
def importer(desk, tmp_path):
    return Importer(desk, tmp_path)


def rows(desk, sql, **arguments):
    answer = desk.call("run_sql", sql=sql, **arguments)
    assert answer["ok"], answer
    return answer["data"]["rows"]


def poll(importer, minute, home=1.8):
    books = {"pinnacle": h2h(home, 2.05), "fanduel": h2h(1.82, 2)}
    line = series_line(at(minute), game(books))
    return importer.take(line, f"poll{minute}")["import_id"]


def result(importer, home, away):
    header = "league,start,home,away,book,home_odds,away_odds,home_score,away_score"
    return importer.take(sheet(f"NBA,{at(0)},{HOME},{AWAY},Bovada,,,{home},{away}", header=header))


def afresh(desk, context, sql):
    context.store.objects.delete(*context.store.objects.list("research"))
    return rows(desk, sql, limit=1000)


def test_a_price_has_its_close_and_its_result_from_another_feed(importer, desk, clock):
    poll(importer, -60), poll(importer, -31, 1.75)
    clock.set(at(600))
    result(importer, 100, 90)

    found = rows(
        desk,
        "SELECT outcome, odds, observed_at, is_close, result FROM quotes "
        "WHERE source = 'pinnacle' AND side = 'home' ORDER BY observed_at",
    )

    assert found == [[HOME, 1.8, at(-60), False, "win"], [HOME, 1.75, at(-31), True, "win"]]
    event = importer.event()["event_id"]
    assert rows(desk, "SELECT event_id, home_score FROM events") == [[event, 100]]
    fair = importer.ask("get_fair_price")["data"]["outcomes"][0]["probability"]
    (row,) = rows(desk, "SELECT probability, phase, result FROM fair_prices WHERE side = 'home'")
    assert row == [pytest.approx(fair, abs=1e-6), "closing", "win"]


@pytest.mark.parametrize("table", ["quotes", "events", "fair_prices"])
def test_each_change_leaves_what_a_new_build_would(importer, desk, context, clock, table):
    sql = f"FROM {table} ORDER BY ALL"
    steps = [
        lambda: poll(importer, -60),
        lambda: poll(importer, -50, 1.7),
        lambda: importer.take(sheet(*pair(1.9, 1.9, source="Bovada")), "log"),
        lambda: importer.take(
            sheet(*pair(1.9, 1.9, source="Bovada"), *pair(2, 1.8, observed_at=at(-45))), "log"
        ),
        lambda: clock.set(at(20)),
        lambda: poll(importer, -5, 1.6),
        lambda: poll(importer, 10, 1.5),
        lambda: clock.set(at(600)),
        lambda: result(importer, 90, 100),
        lambda: desk.remove_import(2),
        lambda: desk.purge_import(2),
        lambda: desk.remove_import(4),
        lambda: desk.restore_import(4),
    ]
    for number, step in enumerate(steps):
        step()
        assert rows(desk, sql, limit=1000) == afresh(desk, context, sql), number


def test_a_new_capture_adds_a_file_and_small_files_are_joined(importer, desk, context, monkeypatch):
    def files():
        return {key for key in context.store.objects.list("research") if key.endswith("parquet")}

    monkeypatch.setattr(upkeep, "_MOST_SMALL_FILES", 2)
    seen = []
    for minute in (-60, -50, -40):
        poll(importer, minute)
        assert rows(desk, "SELECT count(*) FROM quotes") == [[4 * (len(seen) + 1)]]
        seen.append(files())

    assert seen[0] < seen[1]
    assert len(seen[2]) == 1


@pytest.mark.one_machine
def test_another_engine_reads_the_same_files(importer, desk, home):
    poll(importer, -60), rows(desk, EVERY_PRICE), poll(importer, -50), rows(desk, EVERY_PRICE)

    theirs = duckdb.connect().sql(
        f"SELECT count(*) FROM '{home}/objects/research/all/quotes/*.parquet'"
    )

    assert theirs.fetchall() == [(8,)]


def test_lost_files_are_made_again(importer, desk, context, home):
    poll(importer, -60)
    before = rows(desk, EVERY_PRICE)
    shutil.rmtree(home / "research")
    assert rows(desk, EVERY_PRICE) == before
    shutil.rmtree(home / "research")
    objects = context.store.objects
    objects.delete(*(key for key in objects.list("research") if key.endswith("parquet")))

    assert rows(desk, EVERY_PRICE) == before


def test_contracts_follow_their_listings(importer, desk):
    for minute, bid in ((-40, 40), (-35, 45)):
        importer.take(listing("KXTIDE-25", "High?", {"Yes": (bid, 50)}), captured_at=at(minute))

        assert rows(desk, "SELECT venue, bid FROM contracts") == [["kalshi", bid / 100]]


def test_a_key_sees_only_its_sources_and_what_may_be_passed_on(importer, context):
    poll(importer, -60)
    importer.take(sheet(*pair(1.9, 1.9, source="Bovada"), *pair(1.85, 1.95, source="Coral")))
    hosted, sql = Pipeline(context, place="hosted"), "SELECT DISTINCT feed, source FROM quotes"

    def seen(sources):
        caller = Caller(key=create_key(context, "guest", ["research"], sources)[1])
        ask = lambda sql: hosted.call("run_sql", {"sql": sql}, caller)["data"]["rows"]  # noqa: E731
        return sorted(ask(sql)), ask("SELECT count(*) FROM fair_prices")[0][0]

    assert seen(["all"]) == ([["csv", "bovada"], ["csv", "coral"]], 2)
    assert seen(["coral", "pinnacle"]) == ([["csv", "coral"]], 0)
    assert [ODDS_API, "pinnacle"] in rows(importer.desk, sql)


GUARDED = [
    "FROM read_text('{secret}')",
    "FROM '{secret}'",
    'FROM "{secret}"',
    'WITH "{secret}" AS (FROM "{secret}") FROM "{secret}"',
    "FROM glob('{folder}/*')",
    "FROM query('FROM read_text(''{secret}'')')",
    "COPY (SELECT 1) TO '{folder}/written.csv'",
    "SELECT 1; COPY (SELECT 1) TO '{folder}/written.csv'",
    "ATTACH '{folder}/written.db'",
    "FROM read_csv('{url}/prices.csv')",
    "INSTALL httpfs",
    "LOAD httpfs",
    "SET enable_external_access = true",
    "PRAGMA threads = 1",
    "CALL enable_logging(storage = 'file', storage_path = '{folder}/written')",
    "FROM duckdb_views",
    "SELECT view_definition FROM information_schema.views",
    "SELECT current_setting('allowed_paths')",
    "DROP VIEW quotes",
]


def test_a_query_reaches_no_file_no_address_and_no_setting(importer, desk, tmp_path, odds_api):
    poll(importer, -60)
    (secret := tmp_path / "secret.csv").write_text("word\nhidden\n")

    for sql in GUARDED:
        answer = desk.call(
            "run_sql", sql=sql.format(secret=secret, folder=tmp_path, url=odds_api.url)
        )
        assert answer.get("error") == "invalid_argument", sql
        assert "hidden" not in answer["message"]

    assert (list(tmp_path.glob("written*")), odds_api.requests) == ([], [])
    assert len(rows(desk, EVERY_PRICE)) == 4


def test_the_engine_is_locked_even_without_the_check_of_the_text(tmp_path):
    from oddsdesk.services.research.sandbox import _setup

    (secret := tmp_path / "secret.csv").write_text("word\nhidden\n")
    with duckdb.connect() as database:
        database.execute(_setup({}, None))
        for sql in (f"FROM '{secret}'", "SET enable_external_access = true", "LOAD httpfs"):
            with pytest.raises((duckdb.PermissionException, duckdb.InvalidInputException)):
                database.execute(sql)


def test_a_runaway_query_is_stopped_and_holds_up_no_other_call(importer, desk, home, monkeypatch):
    poll(importer, -60)
    endless = "SELECT count(*) FROM range(1000000000000) t(n) WHERE hash(n) = 1"
    monkeypatch.setenv("ODDSDESK_SQL_SECONDS", "600")
    patient = Desk(home)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(patient.call, "run_sql", sql=endless)
        assert (rows(patient, "SELECT 1"), patient.call("list_events")["ok"]) == ([[1]], True)
        assert not waiting.done()
        patient.close()
    monkeypatch.setenv("ODDSDESK_SQL_SECONDS", "0.5")

    with Desk(home) as hasty:
        assert "ran for 0.5 seconds" in hasty.call("run_sql", sql=endless)["message"]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT list(n) FROM range(500000000) t(n)",
        "SELECT length(string_agg(repeat(n::text, 900000000))) FROM range(9) t(n)",
    ],
)
def test_a_query_that_needs_too_much_memory_is_stopped(home, migrated_home, monkeypatch, sql):
    monkeypatch.setenv("ODDSDESK_SQL_MEMORY_MEGABYTES", "64")
    with Desk(home) as desk:
        assert "needs over 64 MB" in desk.call("run_sql", sql=sql)["message"]
        assert rows(desk, "SELECT 1") == [[1]]


def test_rows_are_bounded_by_count_and_by_size(desk):
    counted = desk.call("run_sql", sql="FROM range(1000000000000)", limit=3)["data"]
    wide = desk.call("run_sql", sql="SELECT repeat('x', 1000) FROM range(50)")["data"]

    assert (counted["rows"], counted["truncated"]) == ([[0], [1], [2]], True)
    assert (len(wide["rows"]), wide["truncated"]) == (8, True)
    assert desk.call("run_sql", sql="SELECT repeat('x', 200000)")["error"] == "output_too_large"


@pytest.mark.anyio
async def test_an_agent_lists_the_columns_and_then_asks(importer):
    poll(importer, -60)
    async with connect_in_process() as client:
        listed = (await ask(client, "run_sql"))["data"]["rows"]
        names = [column for table, column, *_ in listed if table == "quotes" and column]
        answer = await ask(client, "run_sql", sql="FROM quotes")

    assert (answer["data"]["columns"], answer["meta"]["table_rows"]) == (names, {"quotes": 4})


@pytest.mark.slow
def test_a_result_becomes_a_frame_with_every_row(desk):
    found = desk.sql("SELECT n, now() AS seen FROM range(5000) t(n)")

    assert (found["ok"], found["data"]["truncated"]) == (True, True)
    frames = found.to_pandas(), found.to_polars(), found.to_arrow()
    assert [frame.shape for frame in frames] == [(5000, 2)] * 3
    with pytest.raises(ValueError, match="no table prices"):
        desk.sql("FROM prices").to_pandas()


def test_the_commands_print_rows_and_export_them_as_text(importer, tmp_path):
    importer.take(
        sheet(*pair(1.8, 2.05, home="=Gulls"), *pair(1.9, 1.9, source="Coral", home="=Gulls"))
    )
    out = tmp_path / "quotes.csv"

    printed = run("sql", "SELECT source, max(odds) AS best FROM quotes GROUP BY 1").stdout
    run("export", "quotes", "--out", out, "--sources", "Pinnacle", "--sport", "NBA")

    assert "pinnacle  2.05" in printed
    with out.open() as file:
        written = [(it["outcome"], it["odds"], it["observed_at"]) for it in csv.DictReader(file)]
    assert written == [("'=Gulls", "1.8", at(-60)), (AWAY, "2.05", at(-60))]
