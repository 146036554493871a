"""Starts a server's background jobs, after the start that its host is timing."""

import logging
import threading
from dataclasses import replace

from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.worker import BackgroundJob, start_jobs

_AFTER_START_SECONDS = 1.0
_WOKEN_BY = ("set_recording", "set_alert")


def with_jobs(pipeline: Pipeline, *, demo: bool) -> Pipeline:
    """Return the pipeline. Its jobs begin in a second, or before a call that wakes one."""
    context, lock, begun = pipeline.context, threading.Lock(), threading.Event()
    stop = context.jobs.stopping

    def begin() -> None:
        with lock:
            if not (begun.is_set() or stop.is_set()):
                begun.set()
                start_jobs(context, _jobs_of(pipeline, demo=demo), stop)

    def begin_later() -> None:
        stop.wait(_AFTER_START_SECONDS)
        begin()

    context.jobs.start("the start of the jobs", begin_later)
    return replace(pipeline, before_call=lambda tool: begin() if tool in _WOKEN_BY else None)


def _jobs_of(pipeline: Pipeline, *, demo: bool) -> list[BackgroundJob]:
    from oddsdesk.services.alerts.watcher import Watcher
    from oddsdesk.services.collect.recorder import Recorder
    from oddsdesk.services.gate.worker import gate_jobs
    from oddsdesk.services.matches.whole_catalogue import matching_job
    from oddsdesk.services.recording.recorder import DEFAULT_RECORDER, book_recorder_job
    from oddsdesk.services.research.sql import research_job

    context, listed, jobs = pipeline.context, pipeline.listed(), []
    if "set_recording" in listed:
        stop, tell = context.jobs.stopping, logging.getLogger(__name__).warning
        jobs += [Recorder(context).job(), book_recorder_job(context, DEFAULT_RECORDER, stop, tell)]
    if "publish_boost" in listed:
        jobs += gate_jobs(context)
    if "find_arbitrage" in listed:
        jobs.append(matching_job(context))
    if "run_sql" in listed:
        jobs.append(research_job(context))
    if "set_alert" in listed:
        jobs += Watcher(context).jobs()
    if demo:
        from oddsdesk.cli.demo.data import renewal_job

        jobs.append(renewal_job(context))
    return jobs
