"""Runs a strategy file for a tool in its own process, so it cannot hang or garble the server.

It reads one job from standard input, and ends when that is closed.
"""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from typing import Any

import msgspec

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.backtest.strategies.jobs import Job, News
from oddsdesk.services.backtest.strategies.replaying import StrategyConditions, backtest
from oddsdesk.services.context import Context

_GRACE_SECONDS = 5.0


def main() -> None:
    channel = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # What the strategy prints goes to the server's log.
    job, stop = msgspec.json.decode(sys.stdin.buffer.readline(), type=Job), threading.Event()

    def say(**news: Any) -> None:
        channel.write(msgspec.json.encode(News(**news)) + b"\n")

    def end_with_the_server() -> None:
        os.read(0, 1)
        stop.set()
        threading.Event().wait(_GRACE_SECONDS if job.is_paper else 0)
        os._exit(1)

    threading.Thread(target=end_with_the_server, daemon=True).start()
    with channel, closing(Context()) as context:
        try:
            _work(context, job, stop, say)
        except Refusal as refusal:
            say(error=refusal.code, message=refusal.message, alternatives=refusal.alternatives)


def _work(context: Context, job: Job, stop: threading.Event, say: Callable[..., None]) -> None:
    conditions = StrategyConditions.of(job.conditions)
    if not job.is_paper:
        context = context.reporting_to(lambda done, total: say(progress=(done, total)))
        say(simulation_id=backtest(context, job.source, job.scope, conditions, is_limited=True))
        return
    from oddsdesk.services.backtest.strategies.forward import Forward

    paper = Forward(context, job.source, job.scope, conditions, lambda t: print(t, file=sys.stderr))
    paper.save()
    say(simulation_id=paper.id)
    paper.run(stop)


if __name__ == "__main__":
    main()
