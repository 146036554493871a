"""Tidepool behind the venues' interface."""

from oddsdesk.venues.tidepool import client, parse

from oddsdesk.matching.listings import ListingReader
from oddsdesk.matching.matchups import sides_in
from oddsdesk.model.games import Matchup
from oddsdesk.venues.base import Adapter


class TidepoolListings(ListingReader):
    def league_code(self, event):
        return event.sport

    def read_matchup(self, event, markets):
        visitor, host = sides_in(event.title)
        return Matchup(
            event_id=event.event_id,
            venue=event.venue,
            code=event.sport,
            game_key=event.key,
            first=visitor,
            second=host,
            starts_at=event.starts_at,
            start_is_date_only=False,
            scheduled_at=None,
            has_winner=True,
            has_draw=False,
        )

    def read_selection(self, game):
        return game.winner(game.side(game.contract.label))


class TidepoolAdapter(Adapter):
    client = client
    listings = TidepoolListings()
    recognise = staticmethod(parse.recognise)
    parse = staticmethod(parse.parse)

    def url_of(self, listed):
        return f"https://tidepool.example/pool/{listed.contract.key}"


ADAPTER = TidepoolAdapter("tidepool")
