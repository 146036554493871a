"""Implements `run_simulation` and `get_simulation`."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Literal, NotRequired

import msgspec
from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import SECOND, rfc3339, system_clock
from oddsdesk.replay.plan import OrderPlan, PlannedOrder
from oddsdesk.services.answers import Answer, Item, Paged, Pager, Text
from oddsdesk.services.backtest.arguments import Orders, ReplayedOn, WideRule, WideRules
from oddsdesk.services.backtest.groups import markets_in
from oddsdesk.services.backtest.inputs import BacktestInputs, load_inputs
from oddsdesk.services.backtest.replaying import Replay, ReplayConditions
from oddsdesk.services.backtest.reports import (
    FillRow,
    Scorecard,
    SimulationMode,
    SimulationReport,
    fill_row,
)
from oddsdesk.services.backtest.sweeps import Assignments, combinations, swept
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import find_outcome
from oddsdesk.services.markets.session import VenueSession

SILENT_AFTER = 30 * SECOND
"""A paper or live run that has not saved for this long has died."""

KEPT = 1000
_OF_ANY_RULE = ("price", "size", "within_seconds")
_SWEPT = ("price_below", "price_above", "move", *_OF_ANY_RULE)


class SimulationRequest(ReplayConditions, ReplayedOn):
    event_id: Text | None = Field(None, description="Whose transcript phrases are heard in.")
    orders: Orders = Field(default_factory=list)
    rules: WideRules = Field(default_factory=list)
    sweep: Assignments = Field([], description="Values of a rule's field to try: move=0.05,0.1")


class SimulationQuery(Paged):
    simulation_id: Text


class EquityPoint(TypedDict):
    at: str
    equity: float


class Simulation(TypedDict):
    simulation_id: str
    mode: SimulationMode
    status: Literal["running", "finished", "failed"]
    start: str
    end: str
    recording_id: NotRequired[str]
    fills: list[FillRow]
    scorecard: Scorecard
    equity_curve: NotRequired[list[EquityPoint]]


def run_simulation(context: Context, request: SimulationRequest) -> Answer[Simulation]:
    if not (request.orders or request.rules):
        raise Refusal("invalid_argument", "Give orders or rules. list_recordings shows the tapes.")
    times = [order.at for order in request.orders]
    if any(not (request.start or at) <= at <= (request.end or at) for at in times):
        raise Refusal("invalid_argument", "An order's time is outside start and end.")
    variants = [_varied(request.rules, values) for values in combinations(request.sweep)]
    session, orders = VenueSession(context), [order.step() for order in request.orders]
    markets = [
        [rule.market_id]
        if rule.market_id
        else markets_in(session, rule.event_id, rule.series, is_taped=request.data == "tape")
        for rule in request.rules
    ]
    named = [*(order.market_id for order in orders), *chain(*markets)]
    inputs, plans = load_inputs(context, request.scope(named, request.event_id)), list[OrderPlan]()

    def make(rules: Sequence[WideRule] = request.rules) -> OrderPlan:
        ruled = (rule.step_on(it) for rule, its in zip(rules, markets, strict=True) for it in its)
        plans.append(OrderPlan([_resolved(inputs, step) for step in (*orders, *ruled)]))
        return plans[-1]

    end = request.end or max([inputs.end, *(at + request.latency_ms for at in times)])
    replay = Replay(context, inputs, request, end=end, more_passes=len(variants))
    report = replay.run(make, request.start)
    report.missing += [*session.missing, *_unsent(plans[0], len(orders), markets)]
    if variants:
        makers = [(values, partial(make, rules)) for values, rules in variants]
        report.add_sweep(swept(replay, makers, request.start))
    return first_page(context, save(context, report))


def _varied(
    rules: Sequence[WideRule], values: Mapping[str, str]
) -> tuple[dict[str, object], list[WideRule]]:
    """Return the rules with these values. A trigger changes only in the rules that have it."""
    varied, read = [], dict[str, object]()
    for rule in rules:
        own = {
            k: v
            for k, v in values.items()
            if k in _SWEPT and (k in _OF_ANY_RULE or getattr(rule, k))
        }
        varied.append(WideRule.of(rule.model_dump() | own))
        read |= {name: getattr(varied[-1], name) for name in own}
    if unused := values.keys() - read.keys():
        raise Refusal(
            "invalid_argument",
            f"No rule has {min(unused)[:60]} to sweep. These can be swept: {', '.join(_SWEPT)}.",
        )
    return read, varied


def _unsent(plan: OrderPlan, first: int, markets: Sequence[Sequence[str]]) -> Iterator[Missing]:
    for number, its in enumerate(markets, 1):
        if count := sum(step in plan.unsent for step in range(first, first + len(its))):
            where = f" in {count} of its {len(its)} markets" if len(its) > 1 else ""
            yield Missing(what=f"rule {number}", why=f"Its trigger never came{where}.")
        first += len(its)


def get_simulation(context: Context, query: SimulationQuery) -> Answer[Simulation]:
    with context.store.read() as db:
        saved = db.simulations.get(query.simulation_id, SimulationReport)
    if saved is None:
        raise Refusal("not_found", "No simulation has this id. run_simulation makes one.")
    report, running_at = saved
    if running_at and system_clock() - running_at > SILENT_AFTER:
        report.failure = "Its process ended without a last report. This is the one before."
    missing = list(report.missing)
    missing += [Missing(what="the rest of the run", why=report.failure)] if report.failure else []
    pager = Pager(query, context.clock())
    rows = (Item(fill_row(fill)) for fill in report.fills[pager.offset :])
    page = pager.answer(rows, report.end, already_offset=True)
    data = Simulation(
        simulation_id=query.simulation_id,
        mode=report.mode,
        status="failed" if report.failure else "running" if running_at else "finished",
        start=rfc3339(report.start),
        end=rfc3339(report.end),
        fills=page.data,
        scorecard=report.scorecard,
    )
    if report.recording:
        data["recording_id"] = report.recording
    if query.cursor is None:
        data["equity_curve"] = [EquityPoint(at=rfc3339(at), equity=v) for at, v in report.curve]
    return Answer(data, report.end, missing, report.evidence, page=page.page)


def save(context: Context, report: SimulationReport) -> str:
    """Store a report and return its id, which is the same for the same run."""
    body = msgspec.json.encode(report)
    key = f"sim_{hashlib.sha256(body).hexdigest()[:16]}"
    with context.store.write() as db:
        db.simulations.save(key, body.decode(), system_clock())
        db.simulations.keep_newest(KEPT)
    return key


def first_page(context: Context, key: str) -> Answer[Simulation]:
    """Return a simulation's first page, with a cursor for `get_simulation`."""
    answer = get_simulation(context, SimulationQuery(simulation_id=key))
    del answer.data["equity_curve"]
    return answer


def _resolved(inputs: BacktestInputs, step: PlannedOrder) -> PlannedOrder:
    market_id = inputs.ids[step.market_id]
    contract = next(m.contract for m in inputs.markets if m.contract.market_id == market_id)
    outcome = contract.outcomes[find_outcome(contract, step.outcome)]
    return step._replace(market_id=market_id, outcome=outcome)
