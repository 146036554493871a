"""`run_sql` over 5 million made-up prices, beside DuckDB on one plain Parquet file."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.harness import Figure, seconds_of
from benchmarks.serving import PRICES, fill
from oddsdesk import Desk
from tests.support.payloads import game, h2h

QUERY = (
    "SELECT source, market_type, count(*), avg(1 / odds), count(DISTINCT event_id) "
    "FROM quotes WHERE excluded IS NULL GROUP BY ALL"
)


def run(scratch: Path) -> Iterator[Figure]:
    updates = []
    for name, prices in (("tenth", PRICES // 10), ("all", PRICES)):
        fill(scratch / name, prices)
        with Desk(scratch / name) as desk:
            built = seconds_of(lambda desk=desk: _ask(desk))
            updates.append(median(_update(desk, scratch, number) for number in range(7)))
            if name == "all":
                yield _against_one_file(desk, scratch / "all", built)
    detail = f"{updates[1] * 1000:.0f} ms against {updates[0] * 1000:.0f} ms"
    yield Figure(
        "A new capture, times with a tenth of the data", updates[1] / updates[0], detail, 2
    )


def _ask(desk: Desk, sql: str = QUERY) -> None:
    if not (answer := desk.call("run_sql", sql=sql))["ok"]:
        raise RuntimeError(answer["message"])


def _against_one_file(desk: Desk, home: Path, built: float) -> Figure:
    plain = home.with_name("plain.parquet")
    with duckdb.connect() as database:
        database.execute(f"COPY (FROM '{home}/objects/research/all/quotes/*.parquet') TO '{plain}'")
        theirs = QUERY.replace("quotes", f"'{plain}'")
        rounds = [
            (
                seconds_of(lambda: database.execute(theirs).fetchall()),
                seconds_of(lambda: _ask(desk)),
            )
            for _ in range(15)
        ]
    baseline, ours = map(median, zip(*rounds, strict=True))
    detail = f"{ours * 1000:.0f} ms against {baseline * 1000:.0f} ms; first built in {built:.0f} s"
    return Figure("An aggregate, times DuckDB on one file", ours / baseline, detail, at_most=2)


def _update(desk: Desk, scratch: Path, number: int) -> float:
    now = datetime.now(UTC) - timedelta(minutes=10 - number)
    start = (now + timedelta(days=1)).date().isoformat() + "T23:00:00Z"
    books = {f"book{n}": h2h(1.8 + number / 100, 2) for n in range(11)}
    games = [
        game(books, key=f"new{n}", home=f"Home {n}") | {"commence_time": start} for n in range(20)
    ]
    (scratch / "new.json").write_text(
        json.dumps({"captured_at": now.isoformat(), "response": games})
    )
    desk.import_file(scratch / "new.json")
    return seconds_of(lambda: _ask(desk, "SELECT 1 FROM quotes LIMIT 1"))
