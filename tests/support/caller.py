"""Processes that make tool calls, forked from one that has loaded the desk, which spares seconds.

Run as a program, it reads a job a line, and kills that job's processes at the next line.
"""

import json
import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from oddsdesk import Desk


@contextmanager
def calling(parent, tool, calls, *, processes=1, threads):
    """Each process makes all the calls. Yields their outcomes, and sends SIGKILL on leaving."""
    print(json.dumps([tool, calls, processes, threads]), file=parent.stdin, flush=True)
    yield (parent.stdout.readline().strip() for _ in range(processes * len(calls)))
    print(file=parent.stdin, flush=True)
    for _ in iter(parent.stdout.readline, "killed\n"):
        assert parent.poll() is None, parent.stderr.read()


def _say(word):
    os.write(sys.stdout.fileno(), f"{word}\n".encode())


def _call(tool, calls, threads, together):
    try:
        with Desk() as desk, ThreadPoolExecutor(threads) as pool:
            desk.call("get_fair_price", event_id="game-1")
            together.wait(timeout=120)
            for call in as_completed([pool.submit(desk.call, tool, **each) for each in calls]):
                _say(call.result().get("error", "ok"))
    except Exception as error:
        for _ in calls:  # Else the test would wait for them for ever.
            _say(repr(error))


def _serve():
    with Desk() as desk:  # Closed again, so that no connection or thread is inherited.
        desk.call("get_fair_price", event_id="game-1")
        desk.call("list_proposals")
    forking = multiprocessing.get_context("fork")
    for line in sys.stdin:
        tool, calls, processes, threads = json.loads(line)
        job = tool, calls, threads, forking.Barrier(processes)
        children = [forking.Process(target=_call, args=job) for _ in range(processes)]
        for child in children:
            child.start()
        sys.stdin.readline()
        for child in children:
            child.kill()
            child.join()
        _say("killed")


if __name__ == "__main__":
    _serve()
