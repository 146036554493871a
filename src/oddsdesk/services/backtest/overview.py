"""Lists simulations with the markets that they traded."""

from collections.abc import Iterator
from contextlib import suppress

from typing_extensions import TypedDict

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.backtest.reports import SimulationReport
from oddsdesk.services.backtest.simulations import KEPT, Simulation, first_page
from oddsdesk.services.context import Context
from oddsdesk.services.display import contract_name


class TradedMarket(TypedDict):
    market_id: str
    title: str
    outcomes: list[str]


class RunRow(Simulation):
    markets: list[TradedMarket]


def list_simulations(context: Context, query: Paged) -> Answer[list[RunRow]]:
    """List the namespace's simulations that the caller may read, newest first."""
    pager = Pager(query, context.clock())
    with context.store.read() as db:
        keys = db.simulations.newest(KEPT)

    def items() -> Iterator[Item[RunRow]]:
        for position in range(pager.mark or 0, len(keys)):
            with suppress(Refusal):
                run = first_page(context, keys[position]).data
                row = RunRow(**run, markets=markets_traded(context, keys[position]))
                yield Item(row, mark=position)

    return pager.answer(items(), pager.now)


def markets_traded(context: Context, simulation_id: str) -> list[TradedMarket]:
    with context.store.read() as db:
        saved = db.simulations.get(simulation_id, SimulationReport)
        ids = list(dict.fromkeys(fill.market_id for fill in saved[0].fills)) if saved else []
        held = {each.contract.market_id: each for each, _ in db.contracts.with_terms(ids)}
    markets = []
    for market_id in ids:
        market = TradedMarket(market_id=market_id, title=market_id, outcomes=[])
        if listed := held.get(market_id):
            market["title"] = contract_name(listed).full
            market["outcomes"] = list(listed.contract.outcomes)
        markets.append(market)
    return markets
