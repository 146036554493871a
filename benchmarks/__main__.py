"""`python -m benchmarks [NAME]...` prints each figure beside its target. Linux only."""

import importlib
import sys
import tempfile
from pathlib import Path

NAMES = (
    "audit",
    "devig",
    "importing",
    "serving",
    "team",
    "markets",
    "first_minute",
    "search",
    "matching",
    "whole_catalogue",
    "agreement",
    "base_rates",
    "mention_rates",
    "long_transcripts",
    "push",
    "replay",
    "recording",
    "curves",
    "scans",
    "screen",
    "edges",
    "closing_value",
    "backtest",
    "sql",
    "large_table",
    "bets",
    "alerts",
    "upgrade",
    "soak",
)


def main() -> None:
    for name in sys.argv[1:] or NAMES:
        with tempfile.TemporaryDirectory() as scratch:
            for figure in importlib.import_module(f"benchmarks.{name}").run(Path(scratch)):
                print(figure, flush=True)


main()
