"""Replays a strategy file."""

from oddsdesk.services.backtest.inputs import BacktestScope, load_inputs
from oddsdesk.services.backtest.replaying import Replay, ReplayConditions
from oddsdesk.services.backtest.simulations import save
from oddsdesk.services.backtest.strategies.files import StrategySource
from oddsdesk.services.context import Context


def backtest(
    context: Context,
    source: StrategySource,
    scope: BacktestScope,
    conditions: ReplayConditions,
    *,
    is_limited: bool = False,
    varies_latency: bool = True,
) -> str:
    """Replay the strategy, save the report and return the simulation's id."""
    strategy = source.load()
    if not (scope.market_ids or scope.recording):
        scope = scope._replace(market_ids=strategy.markets)
    inputs = load_inputs(context, scope)
    replay = Replay(
        context, inputs, conditions, is_limited=is_limited, varies_latency=varies_latency
    )
    with source.blamed():
        return save(context, replay.run(strategy, scope.start))
