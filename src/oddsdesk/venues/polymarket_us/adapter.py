"""Implements the venue interface for Polymarket US."""

from oddsdesk.model.contracts import Listed
from oddsdesk.venues.base import Adapter, VenueKey
from oddsdesk.venues.polymarket_us import client, games, ids, parse


class PolymarketUsAdapter(Adapter):
    search = staticmethod(client.search)
    resolution = staticmethod(client.resolution)
    client = client
    listings = games.PolymarketUsListings()
    recognise = staticmethod(parse.recognise)
    parse = staticmethod(parse.parse)

    recognises_strictly = True
    has_trades = False
    history_price = "the midpoint of the best bid and ask, or null"

    def url_of(self, listed: Listed) -> str | None:
        return f"https://{self.profile.site}/event/{listed.event.slug}" if listed.event else None

    def why_polled(self, key: VenueKey | None) -> str:
        return "Its stream needs an account's key, so its books are polled."


ADAPTER = PolymarketUsAdapter(ids.POLYMARKET_US)
