"""Loads each installed venue's adapter at first use, and answers questions that span them."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, cast
from urllib.parse import parse_qs, unquote, urlsplit

from oddsdesk.model.contracts import Contract, Listed, Terms, VenueEvent
from oddsdesk.model.references import KeyFit, MarketReference, PageAddress
from oddsdesk.model.venues import PROFILES, VENUES, VENUES_PACKAGE, Venue, profile_of

if TYPE_CHECKING:
    from oddsdesk.model.games import Matchup
    from oddsdesk.model.settings import Settings
    from oddsdesk.model.speech import MentionMarket
    from oddsdesk.venues.base import Adapter, VenueKey

_WRAPPING = "<>\"'` "
_KEY = re.compile(r"\w[\w.+$-]*")
_HOST = re.compile(r"(?:https?://)?((?:[\w-]+\.)+\w+)/", re.IGNORECASE)


@cache
def adapter_of(venue: Venue) -> "Adapter":
    """Return a venue's adapter. Refuses a name that is no venue's."""
    module = import_module(f"{VENUES_PACKAGE}.{profile_of(venue).name}.adapter")
    return cast("Adapter", module.ADAPTER)


def adapters() -> Sequence["Adapter"]:
    return [adapter_of(venue) for venue in VENUES]


def modules_named(name: str) -> dict[Venue, ModuleType]:
    """Load a module that a venue may have beside its adapter, such as `orders` or `demo`."""
    paths = {venue: f"{VENUES_PACKAGE}.{venue}.{name}" for venue in VENUES}
    return {venue: import_module(path) for venue, path in paths.items() if find_spec(path)}


def venue_keys(settings: "Settings") -> "dict[Venue, VenueKey | None]":
    return {adapter.name: adapter.key(settings) for adapter in adapters()}


def url_of(listed: Listed) -> str | None:
    return adapter_of(listed.contract.venue).url_of(listed)


def may_be_game(event: VenueEvent) -> bool:
    return adapter_of(event.venue).listings.league_code(event) is not None


def matchup_of(event: VenueEvent, markets: Sequence[tuple[Contract, Terms]]) -> "Matchup | None":
    return adapter_of(event.venue).listings.matchup_of(event, markets)


def mention_of(contract: Contract, terms: Terms) -> "MentionMarket | None":
    """Read a mention market. Return None for any other, and for one that cannot be read."""
    try:
        return None if contract.is_combo else adapter_of(contract.venue).mention(contract, terms)
    except ValueError:
        return None


def references_in(typed: str) -> list[MarketReference]:
    """Return what an id, a ticker, a slug or a pasted address may name, likeliest first."""
    typed = typed.strip(_WRAPPING)
    if venue := _site_of(typed):
        found = _from_address(venue, typed)
    else:
        prefix, _, key = (part.strip() for part in typed.rpartition(":"))
        venues = {prefix.lower()} & PROFILES.keys() if prefix else _venues_fitting(key)
        found = [adapter_of(venue).reference(key) for venue in venues]
    return [each for each in found if _KEY.fullmatch(each.key)]


def is_exact(typed: str) -> bool:
    """Whether the text is an address, an id, a ticker or a slug, and not words to search for."""
    typed = typed.strip(_WRAPPING)
    if _site_of(typed) or (" " not in typed and (":" in typed or typed.count("-") > 1)):
        return True
    return any(adapter.key_fit(typed) == KeyFit.UNMISTAKABLE for adapter in adapters())


def _site_of(typed: str) -> Venue | None:
    host = f".{found[1].lower()}" if (found := _HOST.match(typed)) else ""
    return next((name for name, its in PROFILES.items() if host.endswith(f".{its.site}")), None)


def _venues_fitting(key: str) -> list[Venue]:
    fits = {adapter.name: adapter.key_fit(key) for adapter in adapters()}
    best = max(fits.values())
    ranked = sorted(fits, key=lambda venue: -fits[venue])
    return [venue for venue in ranked if best < KeyFit.SURE or fits[venue] == best]


def _from_address(venue: Venue, typed: str) -> list[MarketReference]:
    address = urlsplit(typed if "://" in typed[:8] else f"https://{typed}")
    path = [unquote(part) for part in address.path.split("/") if part]
    query = {name.lower(): values[0] for name, values in parse_qs(address.query).items()}
    return adapter_of(venue).references_at(PageAddress(path, query, address.fragment))
