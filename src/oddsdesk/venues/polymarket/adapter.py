"""Implements the venue interface for Polymarket."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from oddsdesk.model.bets import Bet
from oddsdesk.model.contracts import Listed
from oddsdesk.model.references import KeyFit, MarketReference, PageAddress
from oddsdesk.model.responses import ResponseSubject, VenueFacts
from oddsdesk.model.settings import Settings
from oddsdesk.model.trading import History
from oddsdesk.venues.accounts import Get
from oddsdesk.venues.base import Adapter
from oddsdesk.venues.polymarket import catalogue, client, games, ids, mentions, parse, privacy
from oddsdesk.venues.polymarket.client import HISTORY_KEPT_FOR

if TYPE_CHECKING:
    from oddsdesk.feeds.bets.rows import Layout
    from oddsdesk.venues.archives import Archive
    from oddsdesk.venues.streams import StreamReader


class PolymarketAdapter(Adapter):
    search = staticmethod(catalogue.search)
    resolution = staticmethod(client.resolution)
    client = client
    listings = games.PolymarketListings()
    recognise = staticmethod(parse.recognise)
    parse = staticmethod(parse.parse)
    without_personal_fields = staticmethod(privacy.without_personal_fields)
    mention = staticmethod(mentions.mention_of)
    reference = staticmethod(ids.reference)
    is_market_key = staticmethod(ids.is_condition)
    is_asset = staticmethod(ids.is_asset)

    has_assets = True
    history_kept_for = HISTORY_KEPT_FOR

    def url_of(self, listed: Listed) -> str | None:
        page, slug = (
            f"event/{listed.event.slug}" if listed.event else "market",
            listed.contract.slug,
        )
        return slug and f"https://polymarket.com/{page}/{slug}"

    def references_at(self, address: PageAddress) -> list[MarketReference]:
        *_, grandparent, parent, slug = "", "", "", *address.path
        is_event = parent != "market" and grandparent != "event"
        return [ids.reference(slug)._replace(is_event=is_event)]

    def key_fit(self, key: str) -> KeyFit:
        if ids.is_condition(key) or ids.is_asset(key):
            return KeyFit.UNMISTAKABLE
        return KeyFit.SURE if key.isdigit() else KeyFit.LIKELY

    def import_notes(
        self, facts: VenueFacts, subject: ResponseSubject | None, *, timed_by_stamps: bool
    ) -> list[str]:
        which = "second" if subject and subject.outcome else "first"
        note = f"It was read as the {which} outcome's prices. An asset id names the outcome."
        return [note] if any(isinstance(record, History) for record in facts.records) else []

    def bet_layouts(self) -> "Sequence[Layout]":
        from oddsdesk.venues.polymarket import bets

        return bets.LAYOUTS

    def account(self, get: Get, name: str, settings: Settings) -> Iterator[list[Bet]]:
        from oddsdesk.venues.polymarket import bets

        return bets.account_pages_of(get, name)

    def archives(self) -> "tuple[Archive, ...]":
        from oddsdesk.venues.polymarket.archives import ARCHIVES

        return ARCHIVES

    def stream(self) -> "type[StreamReader]":
        from oddsdesk.venues.polymarket.stream import PolymarketStreamReader

        return PolymarketStreamReader


ADAPTER = PolymarketAdapter(ids.POLYMARKET)
