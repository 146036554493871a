"""States what the client assumes of Polymarket beyond its wire types."""

from oddsdesk.venues.checks import (
    Assumption,
    VenueChecks,
    lists_only_ended_markets,
    lists_open_markets,
)

CHECKS = VenueChecks(
    rare_fields={
        "Event.category",
        "Event.gameId",
        "Event.seriesSlug",
        "Event.startTime",
        "Market.gameStartTime",
        "Market.line",
        "Market.oneDayPriceChange",
        "Market.positionIds",
        "Market.resolutionStatus",
        "Market.sportsMarketType",
        "Resolution.payouts",
        "Resolution.price",
    },
    assumptions={
        "events": [
            Assumption("Open events nest their open markets.", lists_open_markets),
            Assumption(
                "Open markets name the assets of a known protocol.",
                lambda facts: any(contract.assets for contract, _ in facts.contracts),
            ),
        ],
        "markets": [Assumption("`closed=true` lists closed markets.", lists_only_ended_markets)],
    },
)
