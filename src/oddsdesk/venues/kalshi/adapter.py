"""Implements the venue interface for Kalshi."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote

from oddsdesk.model.bets import Bet
from oddsdesk.model.contracts import Contract, Listed
from oddsdesk.model.names import fold
from oddsdesk.model.references import KeyFit, MarketReference, PageAddress
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import ResponseSubject, VenueFacts
from oddsdesk.model.settings import Settings
from oddsdesk.venues.accounts import Get
from oddsdesk.venues.base import Adapter, VenueKey
from oddsdesk.venues.kalshi import catalogue, client, fees, games, ids, mentions, parse
from oddsdesk.venues.requests import VenueRequest

if TYPE_CHECKING:
    from oddsdesk.feeds.bets.rows import Layout
    from oddsdesk.venues.archives import Archive
    from oddsdesk.venues.streams import StreamReader

_LONGEST_LABEL = 30


class KalshiAdapter(Adapter):
    search = staticmethod(catalogue.search)
    series_client = client
    client = client
    listings = games.KalshiListings()
    recognise = staticmethod(parse.recognise)
    parse = staticmethod(parse.parse)
    series_fee = staticmethod(fees.schedule_of)
    mention = staticmethod(mentions.mention_of)

    stops_at_close = True
    has_minimum_sizes = False
    history_price = "the period's last trade, or null"
    books_a_request = 100

    def url_of(self, listed: Listed) -> str:
        """Return the Share form. Its tickers name the page, and the words between are a label."""
        ticker, event = listed.contract.key, listed.event
        event_key = event.key if event else ticker.rpartition("-")[0] or ticker
        series = (event and event.series) or event_key.partition("-")[0]
        words = re.findall("[a-z0-9]+", fold(event.title if event else ""))
        label = "-".join(words[:3])[:_LONGEST_LABEL] or "market"
        path = "/".join(quote(part.lower(), safe="") for part in (series, label, event_key))
        return f"https://kalshi.com/markets/{path}?op_market_ticker={quote(ticker, safe='')}"

    def references_at(self, address: PageAddress) -> list[MarketReference]:
        named = [
            value
            for name, value in address.query.items()
            if name.replace("_", "").endswith("marketticker")
        ]
        return [ids.reference(key) for key in (*named, address.fragment, *address.path[-1:])]

    def key_fit(self, key: str) -> KeyFit:
        if key.upper().startswith("KX"):
            return KeyFit.UNMISTAKABLE if "-" in key else KeyFit.SURE
        return KeyFit.SURE if key.isupper() else KeyFit.POSSIBLE

    def books(self, contracts: Sequence[Contract]) -> list[VenueRequest]:
        return [client.books(contracts)]

    def import_notes(
        self, facts: VenueFacts, subject: ResponseSubject | None, *, timed_by_stamps: bool
    ) -> list[str]:
        note = (
            "It counts as of its latest change of metadata, and its prices may be later. "
            "--captured-at gives their time."
        )
        return [note] if timed_by_stamps and facts.contracts else []

    def key(self, settings: Settings) -> VenueKey | None:
        from oddsdesk.venues.kalshi.key import kalshi_key

        return kalshi_key(settings)

    def bet_layouts(self) -> "Sequence[Layout]":
        from oddsdesk.venues.kalshi import bets

        return bets.LAYOUTS

    def account(self, get: Get, name: str, settings: Settings) -> Iterator[list[Bet]]:
        from oddsdesk.venues.kalshi import bets

        if self.key(settings) is None:
            raise Refusal("not_configured", "Set kalshi_key_id and kalshi_key_file.")
        return bets.account_pages_of(get)

    def archives(self) -> "tuple[Archive, ...]":
        from oddsdesk.venues.kalshi.archives import ARCHIVES

        return ARCHIVES

    def stream(self) -> "type[StreamReader]":
        from oddsdesk.venues.kalshi.stream import KalshiStreamReader

        return KalshiStreamReader

    def why_polled(self, key: VenueKey | None) -> str | None:
        why = "Its stream needs a key (kalshi_key_id, kalshi_key_file), so its books are polled."
        return None if key else why


ADAPTER = KalshiAdapter(ids.KALSHI)
