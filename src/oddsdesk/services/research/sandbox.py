"""Sends a query to a process that is locked to some files, and kills it if it runs too long."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import msgspec

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.research import SQL_TYPES, Column, sql_text
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.services.context import Context

AT_ONCE = 2
_LOOK_SECONDS = 0.1
_IDLE_SECONDS = 120.0
_PASSED_ON = ("SYSTEMROOT", "LD_LIBRARY_PATH")


class Result(msgspec.Struct):
    columns: list[str] = []
    rows: list[list[Any]] = []
    truncated: bool = False
    fault: str | None = None
    message: str = ""


class Bounds(NamedTuple):
    rows: int
    answer_bytes: int
    seconds: float
    out: Path | None = None
    """Where the whole result is written as Parquet."""


class QueryTable(NamedTuple):
    columns: Sequence[Column]
    paths: Sequence[Path] = ()
    """With no files, the table only shows its columns."""


class _Process:
    def __init__(self) -> None:
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("sandboxed.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "TZ": "UTC"},
        )
        self.replies, self.idle_since = SimpleQueue[bytes](), monotonic_seconds()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def is_alive(self) -> bool:
        return self._reader.is_alive()

    def send(self, job: Mapping[str, object]) -> None:
        with suppress(OSError, ValueError):  # The reader reports a process that has ended.
            if self._process.stdin:
                self._process.stdin.write(msgspec.json.encode(job) + b"\n")
                self._process.stdin.flush()

    def end(self) -> None:
        self._process.kill()
        self._reader.join()

    def _read(self) -> None:
        with suppress(OSError), self._process:
            for line in self._process.stdout or ():
                self.replies.put(line)
        self.replies.put(b'{"fault": "memory"}')


class _Pool:
    """Keeps processes between queries, since starting one takes longer than most queries."""

    def __init__(self) -> None:
        self.places, self.idle = threading.Semaphore(AT_ONCE), list[_Process]()

    def take(self) -> _Process:
        with suppress(IndexError):
            if (process := self.idle.pop()).is_alive:
                return process
        return _Process()

    def watch(self, stopping: threading.Event) -> None:
        """End the processes that have long been idle, and all when the desk closes."""
        while True:
            is_closing = stopping.wait(_IDLE_SECONDS / 4)
            for process in list(self.idle):
                if is_closing or monotonic_seconds() - process.idle_since > _IDLE_SECONDS:
                    with suppress(ValueError):
                        self.idle.remove(process)
                        process.end()
            if is_closing:
                return


def run_query(
    context: Context, sql: str, tables: Mapping[str, QueryTable], bounds: Bounds
) -> Result:
    jobs, megabytes = context.jobs, context.settings.sql_memory_megabytes
    pool = jobs.shared("sql", _Pool)
    jobs.start("sql", lambda: pool.watch(jobs.stopping))
    job = {
        "setup": _setup(tables, bounds.out),
        "sql": sql,
        "tables": list(tables),
        "bytes": megabytes * 2**20,
        **bounds._asdict() | {"out": bounds.out and str(bounds.out), "seconds": None},
    }
    deadline = monotonic_seconds() + bounds.seconds
    while not pool.places.acquire(timeout=_LOOK_SECONDS):
        context.progress(0, 0)
        if monotonic_seconds() > deadline:
            raise Refusal("rate_limited", f"{AT_ONCE} other queries are running. Try again.")
    try:
        result = _answer(context, pool, job, bounds.seconds)
    finally:
        pool.places.release()
    if result.fault == "memory":
        raise Refusal(
            "invalid_argument",
            f"The query needs over {megabytes:,} MB and was stopped. Filter or group it further, "
            "or raise the setting sql_memory_megabytes.",
        )
    if result.fault:
        message = result.message.replace(str(context.home), "").rstrip(". \n")
        raise Refusal("invalid_argument", f"{message}. With no sql, run_sql lists the columns.")
    return result


def _answer(context: Context, pool: _Pool, job: Mapping[str, object], seconds: float) -> Result:
    process, deadline = pool.take(), monotonic_seconds() + seconds
    stopping = context.jobs.stopping  # A closed desk has new jobs, which are not stopping.
    try:
        process.send(job)
        while monotonic_seconds() < deadline and not stopping.is_set():
            with suppress(Empty):
                result = msgspec.json.decode(
                    process.replies.get(timeout=_LOOK_SECONDS), type=Result
                )
                break
            context.progress(0, 0)
        else:
            raise Refusal(
                "invalid_argument",
                f"The query ran for {seconds:g} seconds and was stopped. Filter it further, or "
                "raise the setting sql_seconds.",
            )
    except BaseException:
        process.end()
        raise
    if result.fault == "memory":
        process.end()
    else:
        process.idle_since = monotonic_seconds()
        pool.idle.append(process)
    return result


def _setup(tables: Mapping[str, QueryTable], out: Path | None) -> str:
    """Return the statements that make the views, and then lock the engine to their files."""
    paths = [path for table in tables.values() for path in table.paths]
    allowed = ", ".join(map(sql_text, [*paths, *filter(None, [out])]))
    statements = ["SET TimeZone = 'UTC'", f"SET allowed_paths = [{allowed}]"]
    statements += ["SET enable_external_access = false", "SET lock_configuration = true"]
    for name, (columns, its) in tables.items():
        if its:
            read = f"read_parquet([{', '.join(map(sql_text, its))}], hive_partitioning = false)"
            statements.append(f"CREATE VIEW {name} AS FROM {read}")
        else:
            typed = ", ".join(f'"{each.name}" {SQL_TYPES[each.kind]}' for each in columns)
            statements.append(f"CREATE TABLE {name} ({typed})")
    return "; ".join(statements)
