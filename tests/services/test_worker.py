import logging
import threading

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY, MINUTE
from oddsdesk.services.worker import BackgroundJob, Lease, run_until_stopped, start_jobs
from tests.support.sockets import eventually
from tests.support.worker import age_leases

FOR_EVER = 3600


def take(context, lease):
    with context.store.write() as db:
        return lease.take(db)


def test_a_job_outlives_failures_and_logs_each_once_while_it_lasts(context, caplog):
    down = Refusal("upstream_unavailable", "The venue is down.")
    busy = Refusal("upstream_unavailable", "The database is busy.")
    outcomes = [down, down, busy, KeyError("bug"), KeyError("bug"), None, KeyError("bug"), None]

    def step():
        if failure := outcomes.pop(0):
            raise failure

    job = BackgroundJob("job", step, rest_seconds=0, retry_seconds=0, is_done=lambda: not outcomes)
    run_until_stopped(context, job, threading.Event())

    assert [(each.levelno, each.message, bool(each.exc_info)) for each in caplog.records] == [
        (logging.WARNING, "The job 'job' will try again: The venue is down.", False),
        (logging.WARNING, "The job 'job' will try again: The database is busy.", False),
        *[(logging.ERROR, "The job 'job' failed and will try again", True)] * 2,
    ]


def test_a_job_without_retries_raises_and_releases_its_lease(context):
    lease = Lease("job", DAY)

    def step():
        assert take(context, lease)
        raise Refusal("internal", "The disk is full.")

    job = BackgroundJob("job", step, retry_seconds=None, lease=lease)
    with pytest.raises(Refusal, match="disk is full"):
        run_until_stopped(context, job, threading.Event())

    assert take(context, Lease("job", DAY))


def test_a_resting_job_is_woken_by_name_and_releases_its_lease_when_stopped(context):
    lease, rival, steps, stop = Lease("job", DAY), Lease("job", DAY), [], threading.Event()
    job = BackgroundJob(
        "job", lambda: steps.append(take(context, lease)), rest_seconds=FOR_EVER, lease=lease
    )

    (thread,) = start_jobs(context, [job], stop)
    eventually(lambda: steps)
    assert context.jobs.wake("job")
    eventually(lambda: steps == [True, True])
    assert not take(context, rival)
    stop.set()
    thread.join()

    assert take(context, rival)
    assert not context.jobs.wake("job")


def test_work_that_is_due_cuts_the_rest_short(context):
    steps = []

    def step():
        steps.append(1)
        return context.clock()

    start_jobs(
        context,
        [BackgroundJob("job", step, FOR_EVER, is_done=lambda: len(steps) == 3)],
        context.jobs.stopping,
    )

    assert eventually(lambda: len(steps) == 3)


def test_a_lease_runs_out_in_real_time_whatever_the_desks_clock_says(context, clock, home):
    first, second = Lease("job", MINUTE), Lease("job", MINUTE)
    assert take(context, first)

    clock.now += 10_000 * DAY
    assert not take(context, second)

    age_leases(home, MINUTE)
    assert take(context, second)
    assert not take(context, first)
