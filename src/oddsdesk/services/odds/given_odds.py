"""Reports how the odds that a caller gave were interpreted."""

import math

from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.responses import OddsFormat
from oddsdesk.pricing.written_odds import WrittenOdds


class OddsReading(TypedDict):
    read_as: OddsFormat
    decimal: float


def reading_of(odds: WrittenOdds, odds_format: OddsFormat) -> OddsReading:
    return OddsReading(read_as=odds.format_under(odds_format), decimal=odds.as_decimal(odds_format))


def format_caveats(odds: WrittenOdds, odds_format: OddsFormat, market_odds: float) -> list[Caveat]:
    """Warn if a number that fits both formats is nearer to the market's odds in the other one."""
    other: OddsFormat = "decimal" if odds_format == "american" else "american"
    taken, alternative = odds.as_decimal(odds_format), odds.as_decimal(other)
    if abs(math.log(taken / market_odds)) <= abs(math.log(alternative / market_odds)):
        return []
    text = (
        f"{odds.number:g} was read as {odds.format_under(odds_format)} odds, which is far from the "
        f"market's decimal {market_odds:.2f}. Pass odds_format={other} if you meant "
        f"{odds.number:{'+' if other == 'american' else ''}g} in {other} odds."
    )
    return [Caveat(code="odds_format_doubtful", text=text)]
