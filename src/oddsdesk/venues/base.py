"""Defines the interface that a prediction venue implements.

A venue is a folder of this package with `data/venue.toml` (see `model.venues.VenueProfile`) and
`adapter.py`, whose `ADAPTER` is an `Adapter`. The defaults here describe the simplest venue: one
book for each market, the fee in the listing, no key and no stream.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from oddsdesk.feeds.formats.documents import Document
from oddsdesk.matching.listings import ListingReader
from oddsdesk.model.bets import Bet
from oddsdesk.model.contracts import Contract, FeeSchedule, Listed, Series, Terms, VenueEvent
from oddsdesk.model.references import KeyFit, MarketReference, PageAddress
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import ResponseSubject, VenueFacts
from oddsdesk.model.settings import Settings
from oddsdesk.model.speech import MentionMarket
from oddsdesk.model.trading import ResponseKind
from oddsdesk.model.venues import Venue, profile_of
from oddsdesk.venues.accounts import Get
from oddsdesk.venues.requests import VenueClient, VenueRequest

if TYPE_CHECKING:
    from oddsdesk.feeds.bets.rows import Layout
    from oddsdesk.venues.archives import Archive
    from oddsdesk.venues.streams import StreamReader


class VenueKey(Protocol):
    """A user's key, which signs requests."""

    def headers(self, method: str, url: str) -> dict[str, str]: ...


class SeriesClient(Protocol):
    """Builds the requests of a venue whose titles and fees come from events and series."""

    def event(self, key: str) -> VenueRequest: ...
    def series(self, key: str) -> VenueRequest: ...
    def open_events_of(self, series_key: str) -> VenueRequest: ...
    def markets_of(self, series_key: str) -> list[VenueRequest]: ...
    def fee_changes(self) -> list[VenueRequest]: ...


class Adapter(ABC):
    client: VenueClient
    listings: ListingReader
    series_client: SeriesClient | None = None

    has_assets = False
    """Whether each outcome has an id and a book of its own."""
    stops_at_close = False
    """Whether trading stops at the close that a listing states."""
    recognises_strictly = False
    """Whether `recognise` needs a field that no other venue has, and so is asked first."""
    has_minimum_sizes = True
    has_trades = True
    history_price = "the venue's indicative price"
    history_kept_for: Mapping[int, int] = {}
    """How long the venue surely keeps each history step that it does not keep for ever."""
    books_a_request = 1

    def __init__(self, name: Venue) -> None:
        self.name, self.profile = name, profile_of(name)
        self.title = self.profile.title

    @abstractmethod
    def recognise(self, body: bytes) -> ResponseKind | None:
        """Return the kind of a saved response, or None if it is not this venue's."""

    @abstractmethod
    def parse(
        self, kind: ResponseKind, document: Document, subject: ResponseSubject | None
    ) -> VenueFacts:
        """Read a response, whether it is live or saved."""

    @abstractmethod
    def url_of(self, listed: Listed) -> str | None:
        """Return the address of the market's page."""

    def reference(self, key: str) -> MarketReference:
        """Return a typed key as the venue writes it."""
        return MarketReference(self.name, self.profile.in_case(key))

    def references_at(self, address: PageAddress) -> list[MarketReference]:
        """Return what a page of the venue's site may be about, likeliest first."""
        return [self.reference(key) for key in address.path[-1:]]

    def key_fit(self, key: str) -> KeyFit:
        return KeyFit.POSSIBLE

    def is_market_key(self, key: str) -> bool:
        """Whether a key can stand in a market id as it is, which a slug may not."""
        return True

    def is_asset(self, key: str) -> bool:
        return False

    def has_book(self, contract: Contract) -> bool:
        """Whether enough is known of the market to ask for its book."""
        return bool(contract.assets) or not self.has_assets

    def books(self, contracts: Sequence[Contract]) -> list[VenueRequest]:
        """Return the requests for at most 100 markets' books."""
        return [self.client.book(contract) for contract in contracts]

    def search(self, query: str, *, open_only: bool) -> VenueRequest | None:
        """Return the request for the venue's own search, if it has one."""
        return None

    def resolution(self, contract: Contract) -> VenueRequest | None:
        """Return the request for a market's result, if that is stated apart from its listing."""
        return None

    def series_fee(self, series: Series | None, event: VenueEvent) -> FeeSchedule | None:
        """Return the fee schedule at a venue with a `series_client`. Elsewhere it is in `Terms`."""
        return None

    def mention(self, contract: Contract, terms: Terms) -> MentionMarket | None:
        """Read a market on whether a phrase is said. Raises ValueError for an unreadable phrase."""
        return None

    def without_personal_fields(self, kind: ResponseKind, raw: bytes) -> bytes:
        return raw

    def import_notes(
        self, facts: VenueFacts, subject: ResponseSubject | None, *, timed_by_stamps: bool
    ) -> list[str]:
        """Return what whoever imports a saved response should know about how it was read."""
        return []

    def key(self, settings: Settings) -> VenueKey | None:
        """Load the user's key, if one is set. Refuses one that cannot be used."""
        return None

    def stream(self) -> "type[StreamReader] | None":
        """Return the reader of the venue's stream. Import it here, since few calls need it."""
        return None

    def bet_layouts(self) -> "Sequence[Layout]":
        """Return the layouts in which the venue exports a user's trades."""
        return ()

    def account(self, get: Get, name: str, settings: Settings) -> Iterator[list[Bet]]:
        """Yield the pages of a user's trades, newest first, as `Layout.bet` would read them."""
        raise Refusal("not_configured", f"An account at {self.title} cannot be read.")

    def archives(self) -> "Sequence[Archive]":
        """Return the public archives of the venue. Import them here, since few calls need them."""
        return ()

    def why_polled(self, key: VenueKey | None) -> str | None:
        """Say why a recorder polls the venue's books, or return None if it can stream them."""
        return None if self.stream() else "It has no stream here, so its books are polled."
