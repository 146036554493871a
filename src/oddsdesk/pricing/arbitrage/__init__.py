"""Finds the stakes for an arbitrage or a middle that make the worst result as good as it can be."""

from oddsdesk.pricing.arbitrage.legs import (
    ArbitrageLeg,
    ContractLeg,
    OddsLeg,
    back_leg,
    contract_leg,
    lay_leg,
)
from oddsdesk.pricing.arbitrage.middles import MiddleValue, middle_value
from oddsdesk.pricing.arbitrage.results import (
    ResultTable,
    ScoreRange,
    enumerate_results,
    one_winner_results,
)
from oddsdesk.pricing.arbitrage.staking import StakePlan, best_stakes, plan_of

__all__ = [
    "ArbitrageLeg",
    "ContractLeg",
    "MiddleValue",
    "OddsLeg",
    "ResultTable",
    "ScoreRange",
    "StakePlan",
    "back_leg",
    "best_stakes",
    "contract_leg",
    "enumerate_results",
    "lay_leg",
    "middle_value",
    "one_winner_results",
    "plan_of",
]
