"""States what the client assumes of Polymarket US beyond its wire types."""

from oddsdesk.model.responses import VenueFacts
from oddsdesk.venues.checks import (
    Assumption,
    VenueChecks,
    lists_only_ended_markets,
    lists_open_markets,
)
from oddsdesk.venues.polymarket_us.ids import game_types


def _has_only_whole_games(facts: VenueFacts) -> bool:
    return all(terms.strike.get("type") in game_types() for _, terms in facts.contracts)


def _spreads_follow_the_long_side(facts: VenueFacts) -> bool:
    return all(
        "long_team" in terms.strike
        and terms.strike["long_side"].startswith("-")
        == terms.strike.get("line", "").startswith("-")
        for _, terms in facts.contracts
    )


_FILTER = Assumption("The filter on types leaves out other markets.", _has_only_whole_games)

CHECKS = VenueChecks(
    rare_fields={"Market.volume", "Market.volume24hr"},
    assumptions={
        "events": [
            Assumption("Coming games nest their open markets.", lists_open_markets),
            _FILTER,
        ],
        "spreads": [
            _FILTER,
            Assumption(
                "A spread's long side names a team, and has the sign of the line.",
                _spreads_follow_the_long_side,
            ),
        ],
        "closed markets": [
            Assumption("`closed=true` lists closed markets.", lists_only_ended_markets)
        ],
    },
)
