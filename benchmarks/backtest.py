"""`backtest_edges` on four real EPL seasons, beside a pandas script on the same files."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import DESK_SERVER, Figure, Session, seconds_of
from benchmarks.real_lines import SPORTSBOOKS
from oddsdesk import Desk

SEASONS = [
    SPORTSBOOKS / "football_data" / f"{it}_E0.csv" for it in ("1213", "1920", "2122", "2425")
]
ASKED = {"market_type": "h2h", "reference": "pinnacle", "min_edge_pct": 3}
_SCRIPT = [sys.executable, "-m", "benchmarks.pandas_backtest", "3", *map(str, SEASONS)]
_COMMAND = [sys.executable, "-m", "oddsdesk", "call", "backtest_edges", "--json"]


def run(scratch: Path) -> Iterator[Figure]:
    with Desk(scratch) as desk:
        for path in SEASONS:
            desk.import_file(path)
    command = [*_COMMAND, *(f"{name}={value}" for name, value in ASKED.items())]
    printed: dict[str, dict[str, float]] = {}

    def process(name: str, arguments: list[str]) -> float:
        def work() -> None:
            environment = os.environ | {"ODDSDESK_HOME": str(scratch)}
            done = subprocess.run(arguments, capture_output=True, check=True, env=environment)
            printed[name] = json.loads(done.stdout)

        return seconds_of(work)

    def first_call() -> float:
        with Session(DESK_SERVER, scratch) as server:
            server.time_call("list_sports")
            return server.time_call("backtest_edges", **ASKED)

    rounds = [
        (process("pandas", _SCRIPT), first_call(), process("desk", command)) for _ in range(5)
    ]
    script, call, whole = map(min, zip(*rounds, strict=True))
    ours, theirs = printed["desk"]["data"], printed["pandas"]
    apart = max(abs(ours[name] - value) for name, value in theirs.items())
    yield Figure("Largest difference from pandas", apart, f"{ours['bets']} bets", at_most=0.001)
    detail = f"{call:.2f} s against {script:.2f} s; as a command of its own, {whole:.2f} s"
    yield Figure("A server's first backtest, times the pandas script", call / script, detail, 1)
