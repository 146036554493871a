"""Running background jobs one step at a time."""

from contextlib import suppress

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.gate.worker import gate_jobs
from tests.support.stores import run_sql


class GateWorker:
    """One process's gate jobs. It keeps its lease between steps."""

    def __init__(self, context):
        self._jobs = gate_jobs(context, poll_seconds=0)

    def step(self):
        for job in self._jobs:
            with suppress(Refusal):  # The loop logs a refusal and goes on.
                job.step()


def age_leases(home, span):
    """Bring every lease nearer to its end. Leases run on real time, which a test cannot set."""
    run_sql(home, f"UPDATE leases SET expires_at = expires_at - {span}")
