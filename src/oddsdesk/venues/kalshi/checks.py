"""States what the client assumes of Kalshi beyond its wire types."""

from oddsdesk.model.responses import VenueFacts
from oddsdesk.venues.checks import (
    Assumption,
    VenueChecks,
    lists_only_ended_markets,
    lists_open_markets,
)
from oddsdesk.venues.kalshi.fees import schedule_of


def _states_a_known_fee(facts: VenueFacts) -> bool:
    """`flat` is a documented type. Answers report its fee as unknown."""
    return all(each.fee_type == "flat" or schedule_of(each, None) for each in facts.series)


CHECKS = VenueChecks(
    rare_fields={
        "Book.orderbook",
        "Book.ticker",
        "Candle.volume",
        "Candles.market_ticker",
        "Event.fee_multiplier_override",
        "Event.fee_type_override",
        "Market.cap_strike",
        "Market.custom_strike",
        "Market.early_close_condition",
        "Market.fee_waiver_expiration_time",
        "Market.floor_strike",
        "Market.mve_collection_ticker",
        "Market.mve_selected_legs",
        "Market.strike_type",
        "Trade.taker_side",
    },
    assumptions={
        "events": [Assumption("Open events nest their open markets.", lists_open_markets)],
        "historical markets": [
            Assumption("The archive has only ended markets.", lists_only_ended_markets)
        ],
        "series": [
            Assumption(
                "A series states a known type of fee and its multiplier.", _states_a_known_fee
            )
        ],
    },
)
