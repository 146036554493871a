"""Loads each prediction venue's profile from `data/venue.toml` in its folder.

Reading these files imports none of a venue's code, so settings, schemas and arithmetic can follow
the installed venues at almost no cost. `venues.registry` loads the code.
"""

import tomllib
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec import Struct

from oddsdesk.model.refusal import Refusal

VENUES_PACKAGE = "oddsdesk.venues"

RoundingMode = Literal["ROUND_CEILING", "ROUND_FLOOR", "ROUND_HALF_EVEN", "ROUND_HALF_UP"]


class FeeRounding(Struct, frozen=True, forbid_unknown_fields=True):
    """How a venue rounds the fee of each fill, and then the total of an order."""

    in_words: str
    fill_step: Decimal
    fill_mode: RoundingMode
    balance_step: Decimal | None = None
    """The step to which an order's cost, with its fees, is rounded up."""
    broker_step: Decimal | None = None
    """The balance's step for an account that is held through a broker."""
    order_step: Decimal | None = None
    """The step to which the sum of an order's fees is rounded, in the same mode as a fill's."""


class PhraseRules(Struct, frozen=True, forbid_unknown_fields=True):
    """Which forms of a phrase count in a mention market whose own rules do not say."""

    ordinals: bool = True
    closed_compounds: bool = False
    full_name_once: bool = False


class CatalogueSize(Struct, frozen=True, forbid_unknown_fields=True):
    """Roughly how large a venue's list of open events is. No venue states this itself."""

    events: int
    megabytes: int


class VenueAddress(Struct, frozen=True, forbid_unknown_fields=True):
    default: str
    description: str


class VenueProfile(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    """The folder's name, which begins the venue's market ids and settings."""
    folder: str
    title: str
    rank: int
    """Lower ranks are listed first, and name a game that several venues list."""
    site: str
    """The host of the market pages whose addresses people paste."""
    redistributable: bool
    terms: str
    requests_per_second: int
    """The rate at which it is called without a key, for as long as it accepts that."""
    addresses: dict[str, VenueAddress]
    """The venue's addresses. `url` becomes the setting `NAME_url`; a stream's is `ws_url`."""
    fees: FeeRounding
    phrases: PhraseRules = PhraseRules()
    signed_requests_per_second: int | None = None
    """The rate for reads signed with a user's key, at a venue where that is higher."""
    catalogue: CatalogueSize | None = None
    upper_case_keys: bool = False
    """Whether its keys and league codes are written in upper case, and not in lower."""
    codes_name_leagues: bool = False
    """Whether its league codes are the usual abbreviations, each for that league's games alone."""
    is_optional: bool = False
    """Whether a desk is complete without it, so that one set up for the others stays as it was."""

    def in_case(self, key: str) -> str:
        return key.upper() if self.upper_case_keys else key.lower()

    def league_codes(self) -> dict[str, list[str]]:
        """Return the venue's codes for each league, by the league's key."""
        path = Path(self.folder, "data", "leagues.toml")
        return _table(path) if path.exists() else {}


def _table(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _installed() -> list[VenueProfile]:
    found = (
        _table(path) | {"name": path.parents[1].name, "folder": str(path.parents[1])}
        for place in import_module(VENUES_PACKAGE).__path__
        for path in Path(place).glob("*/data/venue.toml")
    )
    profiles = (msgspec.convert(table, VenueProfile) for table in found)
    return sorted(profiles, key=lambda profile: (profile.rank, profile.name))


PROFILES = {profile.name: profile for profile in _installed()}
VENUES = tuple(PROFILES)

if TYPE_CHECKING:
    Venue = str
else:
    Venue = Literal[VENUES]


def profile_of(venue: str) -> VenueProfile:
    if venue not in PROFILES:
        raise Refusal("not_found", f"{venue[:40]} is not a venue. These are: {', '.join(VENUES)}.")
    return PROFILES[venue]
