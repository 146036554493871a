"""Implements the opt-in strategy tools. None takes code, and none can send an order."""

import time
from typing import Literal

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import monotonic_seconds, system_clock
from oddsdesk.replay.drafting import draft
from oddsdesk.services.answers import Answer, Arguments, Text
from oddsdesk.services.backtest.arguments import Orders, ReplayedOn, Rules
from oddsdesk.services.backtest.inputs import BacktestScope
from oddsdesk.services.backtest.replaying import ReplayConditions
from oddsdesk.services.backtest.simulations import SILENT_AFTER, Simulation, first_page
from oddsdesk.services.backtest.strategies.files import registered_source
from oddsdesk.services.backtest.strategies.jobs import Job, run_job
from oddsdesk.services.backtest.strategies.replaying import StrategyConditions
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import find_market, find_outcome
from oddsdesk.services.markets.session import VenueSession

MAX_PAPER_RUNS = 5

_STOP_SECONDS, _LOOK_SECONDS = 10.0, 0.05


class DraftRequest(Arguments):
    orders: Orders = Field(default_factory=list)
    rules: Rules = Field(default_factory=list)


class Draft(TypedDict):
    text: str
    next_step: str


class _Where(ReplayConditions):
    market_id: Text | None = Field(None, description="Default: the file's own markets.")
    event_id: Text | None = None

    def job(self, context: Context, name: str, scope: BacktestScope, *, is_paper: bool) -> Job:
        conditions = self.model_dump(include=set(StrategyConditions.model_fields))
        scope = scope._replace(
            market_ids=[self.market_id] if self.market_id else [], event_id=self.event_id
        )
        return Job(registered_source(context, name), scope, conditions, is_paper)


class BacktestRequest(_Where, StrategyConditions, ReplayedOn):
    strategy: Text = Field(description="A registered name.")
    recording_id: Text | None = None
    series: Text | None = None


class PaperRequest(_Where):
    action: Literal["start", "status", "stop"]
    strategy: Text | None = Field(None, description="A registered name, to start.")
    simulation_id: Text | None = Field(None, description="Default: the one that is running.")


def draft_strategy(context: Context, request: DraftRequest) -> Answer[Draft]:
    session, steps = VenueSession(context), []
    for step in (each.step() for each in (*request.orders, *request.rules)):
        contract = find_market(session, step.market_id, None).contract
        outcome = contract.outcomes[find_outcome(contract, step.outcome)]
        steps.append(step._replace(market_id=contract.market_id, outcome=outcome))
    if not steps:
        raise Refusal("invalid_argument", "Give orders or rules, as for run_simulation.")
    next_step = (
        "Nothing was saved or run. The user reads this, saves it as a .py file, and runs "
        "`oddsdesk strategy register FILE.py` in their own terminal."
    )
    return Answer(Draft(text=draft(steps), next_step=next_step), context.clock())


def backtest_strategy(context: Context, request: BacktestRequest) -> Answer[Simulation]:
    scope = request.scope((), None)._replace(recording=request.recording_id, series=request.series)
    job = request.job(context, request.strategy, scope, is_paper=False)
    return first_page(context, run_job(context, job))


def run_paper(context: Context, request: PaperRequest) -> Answer[Simulation]:
    if request.action == "start":
        return first_page(context, _start(context, request))
    answer = first_page(context, key := request.simulation_id or _the_running_one(context))
    if answer.data["mode"] != "paper":
        raise Refusal("invalid_argument", "That is not a paper run.")
    if request.action == "status":
        return answer
    with context.store.write() as db:
        db.simulations.ask_to_stop(key)
    deadline = monotonic_seconds() + _STOP_SECONDS
    while key in _running(context) and monotonic_seconds() < deadline:
        time.sleep(_LOOK_SECONDS)
    answer = first_page(context, key)
    if answer.data["status"] == "running":
        answer.missing = [*answer.missing, Missing(what="its end", why="It has not stopped yet.")]
    return answer


def _start(context: Context, request: PaperRequest) -> str:
    if len(_running(context)) >= MAX_PAPER_RUNS:
        raise Refusal("invalid_argument", f"{MAX_PAPER_RUNS} runs are going already. Stop one.")
    return run_job(
        context, request.job(context, request.strategy or "", BacktestScope(), is_paper=True)
    )


def _running(context: Context) -> list[str]:
    with context.store.read() as db:
        return db.simulations.running(system_clock() - SILENT_AFTER)


def _the_running_one(context: Context) -> str:
    if len(running := _running(context)) != 1:
        raise Refusal(
            "invalid_argument" if running else "not_found",
            f"{len(running)} runs are going. Name a simulation_id.",
            alternatives=[{"simulation_id": key} for key in running],
        )
    return running[0]
