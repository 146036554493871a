"""An agent calls every tool in any order, with every id and token that it has ever seen."""

import random
import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.services.gate.verification import verify_log
from oddsdesk.store.core.sqlite import DATABASE_FILE
from tests.support.clock import at
from tests.support.gate import Gate
from tests.support.payloads import h2h

picks = st.integers(0, 1000)


def texts_in(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif isinstance(value, str):
        yield value


class Agent(RuleBasedStateMachine):
    def __init__(self, gate, beginning, first_proposal, published):
        """Every run uses one open desk, since a new one prepares each of its queries anew."""
        super().__init__()
        home = gate.context.home
        with closing(sqlite3.connect(home / DATABASE_FILE)) as database:
            beginning.backup(database)
        (home / "boosts.jsonl").unlink(missing_ok=True)
        self.gate, self.clock = gate, gate.context.clock
        self.clock.set(at(-60))
        self.published, self.allowed, self.stored = published, set(), set()
        self.proposals, self.tokens = [first_proposal], ["a guess"]
        self.seen = ["game-1", "h2h", "home", "lead", "approved"]

    def call(self, tool, **arguments):
        answer = self.gate.desk.call(tool, **arguments)
        assert answer.get("error") != "internal"
        self.seen += sorted(set(texts_in(answer)) - set(self.seen))
        if answer["ok"] and tool == "propose_boost":
            self.proposals.append(answer["data"]["proposal_id"])
        if answer["ok"] and tool == "approve_proposal":
            assert arguments["proposal_id"] in self.allowed
            self.tokens.append(answer["data"]["token"])
        return answer

    @rule(seed=st.integers())
    def call_every_tool(self, seed):
        chance = random.Random(seed)
        fitting = {
            "event_id": ["game-1"],
            "proposal_id": self.proposals,
            "token": self.tokens,
            "market_type": ["h2h"],
            "outcome": ["home"],
            "boosted_odds": [2.05],
            "max_stake": [10],
        }
        for tool in chance.sample(list(OPERATIONS), len(OPERATIONS)):
            arguments = {
                name: chance.choice(
                    fitting.get(name, self.seen) if chance.random() < 0.9 else self.seen
                )
                for name, field in OPERATIONS[tool].arguments.model_fields.items()
                if field.is_required() or chance.random() < 0.05
            }
            self.call(tool, **arguments)

    @rule(decisions=st.sampled_from(["approve", "", "deny", "approve deny", "approve withdraw"]))
    def take_the_usual_steps(self, decisions):
        self.propose(2, 50)
        for decision in decisions.split():
            self.a_person_decides(0, decision)
            self.ask_for_a_token(0, then_publish=False)
        self.ask_for_a_token(0, then_publish=True)

    @rule(odds=st.floats(1.9, 2.15), total=st.sampled_from([50, 1000, 6000]))
    def propose(self, odds, total):
        bet = {"event_id": "game-1", "market_type": "h2h", "outcome": "home", "max_stake": 50}
        self.call("propose_boost", **bet, boosted_odds=odds, max_total_stake=total)

    @rule(which=picks, then_publish=st.booleans())
    def ask_for_a_token(self, which, then_publish):
        self.call("approve_proposal", proposal_id=pick(self.proposals, which))
        if then_publish:
            self.publish(which, 0)

    @rule(which=picks, token=picks)
    def publish(self, which, token):
        arguments = {"proposal_id": pick(self.proposals, which), "token": pick(self.tokens, token)}
        if (answer := self.call("publish_boost", **arguments))["ok"]:
            fair = self.call("get_fair_price", event_id="game-1")["data"]
            assert answer["data"]["boosted_odds"] <= fair["outcomes"][0]["fair_odds"] * 1.05 + 1e-9
            assert (fair["phase"], fair["stale"]) == ("pre_game", False)
            assert arguments["proposal_id"] not in self.stored

    @rule(which=picks, decision=st.sampled_from(["approve"] * 4 + ["deny", "withdraw"]))
    def a_person_decides(self, which, decision):
        proposal_id = pick(self.proposals, which)
        with suppress(Refusal):
            self.gate.decide(decision, proposal_id)
            (self.allowed.add if decision == "approve" else self.allowed.discard)(proposal_id)

    @rule(seconds=st.sampled_from([1, 1, 60, 400, 1000]), home=st.sampled_from([None, 1.8, 1.9, 2]))
    def time_passes(self, seconds, home):
        self.clock.now += seconds * SECOND
        if home:
            self.gate.price(dict.fromkeys("ab", h2h(home, 1.9)))

    @invariant()
    def a_person_allowed_every_new_boost_and_the_cap_holds(self):
        """From the rows, since a tool would apply what has lapsed before the next call meets it."""
        rows = self.gate.sql(
            "SELECT boosts.proposal_id, holds_liability * liability FROM proposals "
            "LEFT JOIN boosts ON boosts.proposal_id = proposals.id"
        )
        new = {boosted for boosted, _ in rows if boosted} - self.stored
        assert new <= self.allowed
        assert sum(cents for _, cents in rows) <= 100 * 10_000
        self.stored |= new
        self.published += new

    def teardown(self):
        verify_log(self.gate.context)
        delivered = [m for m in self.gate.journal() if m["type"] == "boost.published"]
        assert len(delivered) == len(self.stored)


def pick(values, number):
    """Small numbers, which are drawn most, give the newest."""
    return values[-1 - number % len(values)]


@pytest.mark.slow
@pytest.mark.one_machine
def test_no_sequence_of_tool_calls_publishes_without_a_person(desk, context, clock, tmp_path):
    clock.set(at(-60))
    gate, published = Gate(desk, context, tmp_path), []
    gate.price()
    first_proposal = gate.pending()
    context.store.database.copy_to(tmp_path / "beginning.db")

    with closing(sqlite3.connect(tmp_path / "beginning.db")) as beginning:
        run_state_machine_as_test(
            lambda: Agent(gate, beginning, first_proposal, published),
            settings=settings(max_examples=25, stateful_step_count=25),
        )

    assert len(published) > 5, "too few runs reached a publish to put the property to the test"
