import random
import sys
import time
from collections import Counter
from itertools import islice

import pytest

from oddsdesk.model.time import HOUR
from oddsdesk.services.gate.verification import verify_log
from tests.support.caller import calling
from tests.support.paths import ROOT
from tests.support.programs import running
from tests.support.worker import GateWorker

CALLER = [sys.executable, ROOT / "tests" / "support" / "caller.py"]


def race(tool, arguments):
    """32 calls, from eight threads in each of four processes."""
    with (
        running(command=CALLER) as parent,
        calling(parent, tool, [arguments] * 8, processes=4, threads=8) as outcomes,
    ):
        return Counter(outcomes)


def test_32_racing_publishes_of_one_token_give_one_boost(live_gate):
    outcomes = race("publish_boost", live_gate.approved())

    assert outcomes == {"ok": 1, "token_used": 31}
    assert (len(live_gate.boosts()), len(live_gate.journal())) == (1, 1)
    assert verify_log(live_gate.context)["entries"] == 3 + 32 + 1


def test_racing_proposals_cannot_exceed_a_cap_together(live_gate):
    bet = {"event_id": "game-1", "market_type": "h2h", "outcome": "home"}

    outcomes = race("propose_boost", bet | {"boosted_odds": 2.1, "max_stake": 50})

    assert outcomes == {"ok": 9, "outside_envelope": 23}
    assert live_gate.liability() == 9900


@pytest.mark.parametrize("outlet", ["journal", "receiver"])
@pytest.mark.slow
def test_kill_9_at_random_points_of_200_publishes_loses_and_repeats_nothing(request, outlet):
    receiver = request.getfixturevalue(outlet) if outlet == "receiver" else None
    request.getfixturevalue("configure")(gate_token_seconds=3600)
    gate, chance = request.getfixturevalue("live_gate"), random.Random(9)
    approved = [gate.approved(max_stake=1, max_total_stake=1) for _ in range(200)]
    kills, audited = 0, []

    with running(command=CALLER) as parent:
        while waiting := [each for each in approved if each["proposal_id"] not in audited]:
            with calling(parent, "publish_boost", approved[:1] + waiting, threads=2) as outcomes:
                ended = []
                for outcome in islice(outcomes, min(chance.randint(5, 20), len(waiting))):
                    assert outcome in ("ok", "token_used")
                    ended.append(time.monotonic())
                # The kill falls anywhere in a thread's publish, however long those take here.
                time.sleep(chance.uniform(0, 2 * (ended[-1] - ended[0]) / len(ended)))
            kills += 1
            audited = [
                e["proposal_id"]
                for e in gate.log()
                if (e["action"], e["outcome"]) == ("publish_boost", "ok")
            ]
            assert sorted(audited) == sorted(gate.boosts())
    gate.context.clock.now += HOUR
    GateWorker(gate.context).step()

    messages = {m["id"]: m for m in receiver.taken}.values() if receiver else gate.journal()
    assert kills > 5
    assert sorted(m["data"]["proposal_id"] for m in messages) == sorted(audited)
    assert len(set(audited)) == len(audited) == 200
    assert verify_log(gate.context)["entries"] >= 5 * 200
