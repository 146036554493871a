"""Only `model/time.py` reads the machine's time."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent

READINGS = """import datetime as dates
import time
from time import monotonic

time.time()
time.perf_counter_ns()
dates.datetime.now(dates.UTC)
dates.date.today()
"""


def test_the_linter_refuses_other_ways_of_reading_the_time():
    command = [sys.executable, "-m", "ruff", "check", "--output-format=concise"]
    checked = subprocess.run(
        [*command, "--stdin-filename=src/oddsdesk/services/new.py"],
        input=READINGS,
        cwd=ROOT,
        capture_output=True,
        text=True,
    )

    refused = [line.split(":")[1] for line in checked.stdout.splitlines() if "TID251" in line]
    assert refused == ["3", "5", "6", "7", "8"]


def test_no_module_asks_an_event_loop_for_the_time():
    """The linter cannot see `loop.time()`, because it does not know the types of variables."""
    sources = {path: path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py")}
    assert sources
    calls = [
        f"{path.name}:{node.lineno}"
        for path, source in sources.items()
        if "asyncio" in source
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "time"
    ]

    assert calls == []
