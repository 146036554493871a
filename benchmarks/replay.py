"""Replay against nautilus_trader, its memory, and a past book from a long tape."""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks import tapes
from benchmarks.harness import (
    BARE_SERVER,
    DESK_SERVER,
    Figure,
    Session,
    in_fresh_process,
    peak_megabytes,
)
from oddsdesk import Strategy
from oddsdesk.model.tape import ASK, BID, TapeMarket
from oddsdesk.model.time import rfc3339, system_clock
from oddsdesk.replay.rows import as_array
from oddsdesk.replay.tape_writer import TapeWriter
from oddsdesk.services.backtest.inputs import BacktestScope, load_inputs
from oddsdesk.services.backtest.replaying import Replay, ReplayConditions
from oddsdesk.services.context import Context
from oddsdesk.store.tape.sealing import ROWS_A_FILE, Checkpoints, importing
from oddsdesk.venues.kalshi.stream import KalshiStreamReader

SHORT, LONG = 1_000_000, 10_000_000
NAUTILUS_PYTHON = Path(os.environ.get("NAUTILUS_PYTHON", "build/nautilus/bin/python"))


class Watcher(Strategy):
    calls, last = 0, None

    def on_book(self, book):
        self.calls += 1
        self.last = book.bid


class Holder(Watcher):
    """A position is valued at every change, which is the engine's slower path."""

    def on_start(self):
        for ticker in tapes.TICKERS:
            self.buy(ticker, size=1, price=0.99)


def run(scratch: Path) -> Iterator[Figure]:
    _fill(scratch / "short", SHORT)
    rounds = [_round(scratch / "short") for _ in range(3)]
    if NAUTILUS_PYTHON.exists():
        ours, holding, theirs = (
            min(r["seconds"] for r in runs) for runs in zip(*rounds, strict=True)
        )
        ways = (("watching", ours, 10), ("holding a position in every market", holding, 5))
        for name, seconds, target in ways:
            detail = f"{SHORT / seconds:,.0f} events a second against {SHORT / theirs:,.0f}"
            yield Figure(
                f"Replay, {name}, times nautilus_trader", theirs / seconds, detail, at_least=target
            )
    else:
        print("No nautilus_trader: `make nautilus` makes its environment.", file=sys.stderr)
    end = _fill(scratch / "long", LONG)
    short, long = rounds[0][0], in_fresh_process(__name__, "replay", scratch / "long", "Watcher")
    detail = f"{long['megabytes']:.0f} MB against {short['megabytes']:.0f} MB"
    yield Figure(
        "Replay memory, ten times the tape", long["megabytes"] / short["megabytes"], detail, 1.2
    )
    yield _past_book(scratch, end)


def replay(home: str, name: str) -> dict[str, float]:
    """Finding, reading, hashing and decoding the tape files are all in the time."""
    import duckdb  # noqa: F401

    with closing(Context(Path(home))) as context:
        strategy, conditions = globals()[name](), ReplayConditions(fee_rate=0.07)
        inputs = load_inputs(context, BacktestScope(tapes.TICKERS))
        began = time.process_time()
        Replay(context, inputs, conditions, is_limited=False, varies_latency=False).run(
            lambda: strategy
        )
        seconds = time.process_time() - began
    seen = {"calls": strategy.calls, "last": strategy.last}
    return {"seconds": seconds, "megabytes": peak_megabytes(), **seen}


def _round(home: Path) -> list[dict[str, float]]:
    runs = [in_fresh_process(__name__, "replay", home, name) for name in ("Watcher", "Holder")]
    if NAUTILUS_PYTHON.exists():
        command = [
            NAUTILUS_PYTHON,
            "-W",
            "ignore",
            "-m",
            "benchmarks.nautilus_baseline",
            str(SHORT),
        ]
        runs.append(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))
    if any(each["calls"] < SHORT or each["last"] != runs[0]["last"] for each in runs):
        raise RuntimeError(f"the engines did not see the same tape: {runs}")
    return runs


def _fill(home: Path, count: int) -> int:
    """As an import does, but without writing and parsing the frames. Returns the tape's end."""
    tape_writer, checkpoints = TapeWriter(), Checkpoints()
    about = [TapeMarket(f"kalshi:{ticker}") for ticker in tapes.TICKERS]
    book_states, reader = [*map(tape_writer.book_state, about)], KalshiStreamReader(tape_writer)
    reader.book_states = dict(zip(tapes.TICKERS, book_states, strict=True))
    tape_writer.advance(tapes.FIRST_MS)
    for frame in tapes.snapshots():
        reader.read(frame.encode())
    with closing(Context(home)) as context, importing(context.store, "rec_bench") as taking:
        for at, market, is_bid, cents, size in tapes.changes(count):
            tape_writer.advance(at)
            tape_writer.change(
                book_states[market], [(BID if is_bid else ASK, cents * 10**4, size * 10**4)]
            )
            if len(tape_writer.rows) >= ROWS_A_FILE:
                taking.add(as_array(rows := tape_writer.take_rows()), about)
                checkpoints.after_file(tape_writer, Counter(row[1] for row in rows))
        tape_writer.gap(book_states, "stopped", tape_writer.now)
        taking.add(as_array(tape_writer.take_rows()), about)
        with context.store.write() as db:
            taking.finish(db, "generated", about, system_clock())
    return tape_writer.now


def _past_book(scratch: Path, end: int) -> Figure:
    noise, empty, books = random.Random(1), [], []
    with Session(BARE_SERVER, scratch) as bare, Session(DESK_SERVER, scratch / "long") as desk:
        for _ in range(10):
            empty += [bare.time_call("empty") for _ in range(30)]
            for _ in range(30):
                as_of = rfc3339(noise.randrange(tapes.FIRST_MS + 1000, end))
                books.append(
                    desk.time_call(
                        "get_order_book", market_id=noise.choice(tapes.TICKERS), as_of=as_of
                    )
                )
    ours, baseline = median(books) * 1000, median(empty) * 1000
    detail = f"{ours:.1f} ms against {baseline:.2f} ms"
    return Figure("A past book p50, times an empty tool", ours / baseline, detail, at_most=50)
