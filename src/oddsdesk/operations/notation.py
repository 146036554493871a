"""Implements `odds_format`, which adds American or fractional odds beside each decimal price."""

from oddsdesk.model.responses import OddsFormat
from oddsdesk.pricing.formats import to_american, to_fractional


def add_notation(data: object, odds_format: OddsFormat) -> None:
    """Add a field such as `fair_odds_american` beside every field that holds odds."""
    if odds_format == "decimal":
        return
    if isinstance(data, list):
        for item in data:
            add_notation(item, odds_format)
    elif isinstance(data, dict):
        convert = to_american if odds_format == "american" else to_fractional
        for name, value in list(data.items()):
            if name.endswith("odds") and isinstance(value, float) and value > 1:
                data[f"{name}_{odds_format}"] = convert(value)
            else:
                add_notation(value, odds_format)
