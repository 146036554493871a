"""Importing a real NFL series, against parsing its JSON and doing nothing else."""

import gzip
import json
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, in_fresh_process, peak_megabytes, seconds_of
from oddsdesk import Desk
from tests.support.paths import SPORTSBOOKS

SERIES = SPORTSBOOKS / "the_odds_api" / "series_nfl_2025-11-24_to_12-02.jsonl.gz"


def run(scratch: Path) -> Iterator[Figure | str]:
    if not SERIES.exists():
        yield f"Import: not measured, because {SERIES} is absent"
        return
    lines = gzip.decompress(SERIES.read_bytes()).splitlines(keepends=True)
    rounds = [
        (
            seconds_of(lambda: deque(map(json.loads, lines), maxlen=0)),
            *in_fresh_process(__name__, "measure", SERIES, scratch / f"home-{attempt}"),
        )
        for attempt in range(5)
    ]
    baseline, ours, memory = map(min, zip(*rounds, strict=True))
    detail = f"{ours:.2f} s against {baseline:.2f} s"
    yield Figure("Import, times json.loads", ours / baseline, detail, at_most=4.5)

    longer = scratch / "longer.jsonl.gz"
    with gzip.open(longer, "wb", compresslevel=1) as file:
        for year in range(2016, 2026):  # The same week in ten seasons, with ids of their own.
            for line in lines:
                moved = line.replace(b'"2025-', b'"%d-' % year)
                file.write(moved.replace(b'"id":"', b'"id":"%d' % year))
    _, more_memory = in_fresh_process(__name__, "measure", longer, scratch / "home-longer")
    detail = f"{more_memory:.0f} MB against {memory:.0f} MB"
    yield Figure("Import memory, ten times the series", more_memory / memory, detail, at_most=1.1)


def measure(series: str, home: str) -> tuple[float, float]:
    with Desk(home) as desk:
        desk.call("list_events")  # Start-up: loads the libraries and creates the schema.
        reports = []
        elapsed = seconds_of(lambda: reports.append(desk.import_file(series)))
    if not reports[0]["ok"] or reports[0]["data"]["refused_row_count"]:
        raise RuntimeError(f"the import failed: {reports[0]}")
    return elapsed, peak_megabytes()
