"""Starts the process that runs a strategy file for a tool."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import msgspec

from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.settings import HOME_VARIABLE
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.services.backtest.inputs import BacktestScope
from oddsdesk.services.backtest.strategies.files import StrategySource
from oddsdesk.services.context import Context

MAX_SECONDS = 600

_LOOK_SECONDS = 0.2


class Job(msgspec.Struct):
    source: StrategySource
    scope: BacktestScope
    conditions: dict[str, Any]
    is_paper: bool


class News(msgspec.Struct, omit_defaults=True):
    progress: tuple[int, int] | None = None
    simulation_id: str | None = None
    error: Code | None = None
    message: str = ""
    alternatives: list[dict[str, Any]] = []


def run_job(context: Context, job: Job) -> str:
    """Return the simulation's id once a backtest is done, or once a paper run has begun."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {HOME_VARIABLE: str(context.home)},
    )
    inbox = SimpleQueue[News]()
    threading.Thread(target=_attend, args=(process, job, inbox), daemon=True).start()
    try:
        return _outcome(context, inbox)
    except BaseException:
        process.kill()
        raise


def _attend(process: "subprocess.Popen[bytes]", job: Job, inbox: SimpleQueue[News]) -> None:
    """Send the job and relay the replies, keeping the process's input open while both run."""
    with suppress(OSError), process:
        if process.stdin and process.stdout:
            process.stdin.write(msgspec.json.encode(job) + b"\n")
            process.stdin.flush()
            for line in process.stdout:
                inbox.put(msgspec.json.decode(line, type=News))
    inbox.put(News(error="internal", message="The strategy's process ended. The log may say why."))


def _outcome(context: Context, inbox: SimpleQueue[News]) -> str:
    deadline = monotonic_seconds() + MAX_SECONDS
    while monotonic_seconds() < deadline:
        try:
            news = inbox.get(timeout=_LOOK_SECONDS)
        except Empty:
            news = News()
        if news.error:
            raise Refusal(news.error, news.message, alternatives=news.alternatives)
        if news.simulation_id:
            return news.simulation_id
        context.progress(*news.progress or (0, 0))
    raise Refusal(
        "invalid_argument",
        f"The strategy ran for {MAX_SECONDS} seconds and was stopped. `oddsdesk sim` has no limit.",
    )
