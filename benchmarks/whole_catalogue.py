"""Matches made-up catalogues of 10,000 and 300,000 markets, each in a process of its own."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.catalogue import fill
from benchmarks.harness import Figure, in_fresh_process, peak_megabytes
from oddsdesk.services.context import Context
from oddsdesk.services.matches.whole_catalogue import match_all
from tests.support import kalshi as k
from tests.support import polymarket as p

SMALL, LARGE = 10_000, 300_000


def run(scratch: Path) -> Iterator[Figure]:
    small = _measure(scratch, SMALL)
    yield Figure(f"Seconds to match {SMALL:,} markets", small["seconds"], _found(small), 30)
    large = _measure(scratch, LARGE)
    bound = LARGE * math.log(LARGE) / (SMALL * math.log(SMALL))
    growth, detail = large["seconds"] / small["seconds"], f"{large['seconds']:.0f} s"
    yield Figure(f"{LARGE:,} markets, times as long", growth, detail, round(bound, 1))
    yield Figure("Peak memory, MB", large["megabytes"], _found(large), at_most=400)


def synced(home: Path, count: int) -> Path:
    with k.Kalshi() as kalshi, p.Polymarket() as polymarket:
        fill(kalshi, polymarket, count)
        settings = {"ODDSDESK_HOME": str(home), "ODDSDESK_OFFLINE": "0"}
        settings |= kalshi.environment | polymarket.environment
        settings["ODDSDESK_VENUES"] = "kalshi,polymarket"
        command = [sys.executable, "-m", "oddsdesk", "sync", "--full"]
        subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    return home


def match(home: str) -> dict[str, float]:
    with closing(Context(Path(home))) as context:
        began = time.perf_counter()
        done = match_all(context, again=False, progress=lambda done, total: None)
        return {**done, "seconds": time.perf_counter() - began, "megabytes": peak_megabytes()}


def _measure(scratch: Path, count: int) -> dict[str, float]:
    found = in_fresh_process(__name__, "match", synced(scratch / str(count), count))
    if found["read"] != count:
        raise RuntimeError(f"{found['read']:,} of {count:,} markets were read")
    return found


def _found(measured: dict[str, float]) -> str:
    return f"{measured['sure']:,} sure and {measured['likely']:,} likely pairs"
