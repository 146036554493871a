"""Replays a strategy class, from a file or from a program."""

from pydantic import Field

from oddsdesk.replay.strategy import Strategy
from oddsdesk.services.backtest.inputs import BacktestScope, load_inputs
from oddsdesk.services.backtest.replaying import Replay, ReplayConditions
from oddsdesk.services.backtest.simulations import save
from oddsdesk.services.backtest.strategies.files import StrategySource
from oddsdesk.services.backtest.strategies.parameters import read_parameters, with_parameters
from oddsdesk.services.backtest.sweeps import Assignments, assigned, combinations, swept
from oddsdesk.services.context import Context


class StrategyConditions(ReplayConditions):
    params: Assignments = Field([], description="Its class attributes, as size=10.")
    sweep: Assignments = Field([], description="Values to try, as size=10,20.")


def backtest(
    context: Context,
    source: StrategySource,
    scope: BacktestScope,
    conditions: StrategyConditions,
    *,
    is_limited: bool = False,
    varies_latency: bool = True,
) -> str:
    """Replay a file's strategy, save the report and return the simulation's id."""
    strategy = source.load()
    with source.blamed():
        return simulate(
            context,
            strategy,
            scope,
            conditions,
            is_limited=is_limited,
            varies_latency=varies_latency,
        )


def simulate(
    context: Context,
    strategy: type[Strategy],
    scope: BacktestScope,
    conditions: StrategyConditions,
    *,
    is_limited: bool = False,
    varies_latency: bool = True,
) -> str:
    strategy = with_parameters(strategy, read_parameters(strategy, assigned(conditions.params)))
    tried = [read_parameters(strategy, each) for each in combinations(conditions.sweep)]
    if not (scope.market_ids or scope.recording or scope.series):
        scope = scope._replace(market_ids=strategy.markets)
    replay = Replay(
        context,
        load_inputs(context, scope),
        conditions,
        is_limited=is_limited,
        varies_latency=varies_latency,
        more_passes=len(tried),
    )
    report = replay.run(strategy, scope.start)
    if tried:
        makers = [(values, with_parameters(strategy, values)) for values in tried]
        report.add_sweep(swept(replay, makers, scope.start))
    return save(context, report)
